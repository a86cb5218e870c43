//! Sets of attributes, with `|`, `&` and `-`.

use std::{
    iter,
    ops::{BitAnd, BitOrAssign, Sub, SubAssign},
};

use muster_fom::AttributeHandle;
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

/// A sparse bit set. The attributes of a class lie in a few runs of handles, so that a set seldom
/// allocates however large the model is.
#[derive(Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(from = "Vec<AttributeHandle>", into = "Vec<AttributeHandle>")]
pub(crate) struct AttributeSet {
    /// Sorted by index, and none is without bits.
    blocks: SmallVec<[Block; 3]>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Block {
    index: u32,
    bits: u32,
}

impl Block {
    fn of(attribute: AttributeHandle) -> Self {
        Self { index: attribute.raw() / u32::BITS, bits: 1 << (attribute.raw() % u32::BITS) }
    }
}

impl AttributeSet {
    pub(crate) fn is_empty(&self) -> bool {
        self.blocks.is_empty()
    }

    pub(crate) fn contains(&self, attribute: AttributeHandle) -> bool {
        let block = Block::of(attribute);
        self.bits_at(block.index) & block.bits != 0
    }

    pub(crate) fn intersects(&self, other: &Self) -> bool {
        self.blocks.iter().any(|block| block.bits & other.bits_at(block.index) != 0)
    }

    pub(crate) fn is_subset(&self, other: &Self) -> bool {
        self.blocks.iter().all(|block| block.bits & !other.bits_at(block.index) == 0)
    }

    pub(crate) fn insert(&mut self, attribute: AttributeHandle) {
        self.add(Block::of(attribute));
    }

    /// Removes and returns what this set shares with `other`.
    pub(crate) fn take(&mut self, other: &Self) -> Self {
        let shared = &*self & other;
        *self -= &shared;
        shared
    }

    pub(crate) fn union_of<'a>(sets: impl IntoIterator<Item = &'a Self>) -> Self {
        let mut union = Self::default();
        sets.into_iter().for_each(|set| union |= set);
        union
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = AttributeHandle> {
        self.blocks.iter().flat_map(|block| {
            let without_lowest = |bits: &u32| Some(bits & (bits - 1)).filter(|&rest| rest != 0);
            iter::successors(Some(block.bits), without_lowest).map(|bits| {
                AttributeHandle::from_raw(block.index * u32::BITS + bits.trailing_zeros())
            })
        })
    }

    pub(crate) fn to_raw(&self) -> Vec<u32> {
        self.iter().map(AttributeHandle::raw).collect()
    }

    fn position(&self, index: u32) -> Result<usize, usize> {
        self.blocks.binary_search_by_key(&index, |block| block.index)
    }

    fn bits_at(&self, index: u32) -> u32 {
        self.position(index).map_or(0, |at| self.blocks[at].bits)
    }

    fn add(&mut self, block: Block) {
        match self.position(block.index) {
            Ok(at) => self.blocks[at].bits |= block.bits,
            Err(at) => self.blocks.insert(at, block),
        }
    }

    fn masked(&self, mask_at: impl Fn(u32) -> u32) -> Self {
        let mask = |block: &Block| Block { bits: block.bits & mask_at(block.index), ..*block };
        let blocks = match &self.blocks[..] {
            // Nearly all sets are so, and collecting would cost more than the rest.
            [] => SmallVec::new(),
            [only] => {
                let block = mask(only);
                SmallVec::from_buf_and_len([block; 3], usize::from(block.bits != 0))
            }
            blocks => blocks.iter().map(mask).filter(|block| block.bits != 0).collect(),
        };
        Self { blocks }
    }
}

/// A derived one would lack the short way of `masked`.
impl Clone for AttributeSet {
    fn clone(&self) -> Self {
        self.masked(|_| u32::MAX)
    }
}

impl FromIterator<AttributeHandle> for AttributeSet {
    fn from_iter<I: IntoIterator<Item = AttributeHandle>>(attributes: I) -> Self {
        let mut set = Self::default();
        attributes.into_iter().for_each(|attribute| set.insert(attribute));
        set
    }
}

impl From<Vec<AttributeHandle>> for AttributeSet {
    fn from(attributes: Vec<AttributeHandle>) -> Self {
        attributes.into_iter().collect()
    }
}

impl From<AttributeSet> for Vec<AttributeHandle> {
    fn from(attributes: AttributeSet) -> Self {
        attributes.iter().collect()
    }
}

impl BitAnd for &AttributeSet {
    type Output = AttributeSet;

    fn bitand(self, other: Self) -> AttributeSet {
        self.masked(|index| other.bits_at(index))
    }
}

impl Sub for &AttributeSet {
    type Output = AttributeSet;

    fn sub(self, other: Self) -> AttributeSet {
        self.masked(|index| !other.bits_at(index))
    }
}

impl BitOrAssign<&Self> for AttributeSet {
    fn bitor_assign(&mut self, other: &Self) {
        other.blocks.iter().for_each(|&block| self.add(block));
    }
}

impl SubAssign<&Self> for AttributeSet {
    fn sub_assign(&mut self, other: &Self) {
        *self = &*self - other;
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    #[test]
    fn agrees_with_an_ordinary_set() {
        let mut random = fastrand::Rng::with_seed(1);
        let mut pair = || {
            let far = random.bool().then_some(u32::MAX);
            let plain: BTreeSet<u32> =
                (0..random.usize(..12)).map(|_| random.u32(..150)).chain(far).collect();
            (plain.iter().copied().map(AttributeHandle::from_raw).collect::<AttributeSet>(), plain)
        };
        for _ in 0..2_000 {
            let ((a, plain_a), (b, plain_b)) = (pair(), pair());
            assert_eq!(
                AttributeSet::union_of([&a, &b]).to_raw(),
                Vec::from_iter(&plain_a | &plain_b)
            );
            assert_eq!((&a & &b).to_raw(), Vec::from_iter(&plain_a & &plain_b));
            assert_eq!((&a - &b).to_raw(), Vec::from_iter(&plain_a - &plain_b));
            assert_eq!(a.intersects(&b), !plain_a.is_disjoint(&plain_b));
            assert_eq!(a.is_subset(&b), plain_a.is_subset(&plain_b));
            assert_eq!(a.contains(AttributeHandle::from_raw(32)), plain_a.contains(&32));
        }
    }
}
