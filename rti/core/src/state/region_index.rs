//! Finds the regions near an extent without looking at the others.

use std::{
    collections::{BTreeMap, BTreeSet, HashMap, hash_map::Entry},
    iter,
};

use muster_fom::{DimensionHandle, Model};
use muster_proto::RegionHandle;
use rstar::{AABB, RTree, RTreeObject};
use smallvec::SmallVec;

use super::{Extent, Span};

/// How many of a region's dimensions are indexed. The rest are left to the exact test.
const AXES: usize = 3;

type Dimensions = SmallVec<[DimensionHandle; AXES]>;

#[derive(Default)]
pub(crate) struct RegionIndex {
    spaces: BTreeMap<Dimensions, Space>,
}

/// The regions that have one set of dimensions.
#[derive(Default)]
struct Space {
    tree: RTree<Bounds>,
    /// The tree holds equal bounds once, since it could tell them apart only by a scan. This is never
    /// iterated, and its keys are the federates' choice, so it has the standard's keyed hash.
    regions: HashMap<Bounds, Alike>,
}

/// Regions with the same bounds. Most are alone, and then need no allocation.
struct Alike {
    one: RegionHandle,
    others: BTreeSet<RegionHandle>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Bounds([Span; AXES]);

impl Bounds {
    fn of(extent: &Extent, dimensions: &[DimensionHandle]) -> Self {
        // A spare axis has some width, because the tree arranges itself by volume.
        let spare = Span { lower: 0, upper: 1 };
        let span = |&dimension| extent.span(dimension).unwrap_or(Span::ALL);
        Self(std::array::from_fn(|axis| dimensions.get(axis).map_or(spare, span)))
    }

    fn overlaps(&self, other: &Self) -> bool {
        self.0.iter().zip(other.0).all(|(own, other)| own.overlaps(other))
    }
}

impl RTreeObject for Bounds {
    type Envelope = AABB<[f64; AXES]>;

    // Rounding keeps order and an envelope includes its edges, so no overlap is lost.
    fn envelope(&self) -> Self::Envelope {
        let (lower, upper) = (self.0.map(|span| span.lower), self.0.map(|span| span.upper));
        AABB::from_corners(lower.map(|bound| bound as f64), upper.map(|bound| bound as f64))
    }
}

impl RegionIndex {
    pub(super) fn insert(&mut self, region: RegionHandle, extent: &Extent) {
        let dimensions: Dimensions = extent.dimensions().collect();
        let bounds = Bounds::of(extent, &dimensions);
        let space = self.spaces.entry(dimensions).or_default();
        match space.regions.entry(bounds) {
            Entry::Occupied(alike) => _ = alike.into_mut().others.insert(region),
            Entry::Vacant(place) => {
                place.insert(Alike { one: region, others: BTreeSet::new() });
                space.tree.insert(bounds);
            }
        }
    }

    pub(super) fn remove(&mut self, region: RegionHandle, extent: &Extent) {
        let dimensions: Dimensions = extent.dimensions().collect();
        let bounds = Bounds::of(extent, &dimensions);
        let Some(space) = self.spaces.get_mut(&dimensions) else { return };
        let Entry::Occupied(mut entry) = space.regions.entry(bounds) else { return };
        let Alike { one, others } = entry.get_mut();
        if *one != region {
            others.remove(&region);
        } else if let Some(next) = others.pop_first() {
            *one = next;
        } else {
            entry.remove();
            space.tree.remove(&bounds);
        }
        if space.regions.is_empty() {
            self.spaces.remove(&dimensions);
        }
    }

    /// Every region that overlaps `extent`, and perhaps some more. Their order means nothing.
    pub(crate) fn near(
        &self,
        extent: &Extent,
        model: &Model,
    ) -> impl Iterator<Item = RegionHandle> {
        // Regions without a common dimension can meet only through a default range.
        let can_meet = |dimensions: &Dimensions| {
            dimensions.iter().any(|&dimension| extent.span(dimension).is_some())
                || model.dimensions().any(|dimension| dimension.default_range().is_some())
        };
        self.spaces.iter().filter(move |(dimensions, _)| can_meet(dimensions)).flat_map(
            |(dimensions, space)| {
                let wanted = Bounds::of(extent, dimensions);
                let touching = space.tree.locate_in_envelope_intersecting(wanted.envelope());
                let overlapping = touching.filter(move |bounds| bounds.overlaps(&wanted));
                let alike = overlapping.map(|bounds| &space.regions[bounds]);
                alike.flat_map(|it| iter::once(&it.one).chain(&it.others)).copied()
            },
        )
    }
}

#[cfg(test)]
mod tests {
    use fastrand::Rng;
    use muster_fom::Source;

    use super::*;

    fn extent(random: &mut Rng) -> Extent {
        let dimensions: &[u32] = [&[1][..], &[1, 2], &[1, 2, 3], &[2, 3]][random.usize(..4)];
        let span = |&raw| {
            let lower = random.u64(..60);
            (DimensionHandle::from_raw(raw), Span { lower, upper: lower + random.u64(1..6) })
        };
        Extent(dimensions.iter().map(span).collect())
    }

    #[test]
    fn finds_exactly_the_overlaps_among_many_moving_regions() {
        let model = Model::merge(&[Source::new("plain.toml", "name = 'Plain'")]).unwrap();
        let (mut random, mut index) = (Rng::with_seed(1), RegionIndex::default());
        let mut all = BTreeMap::new();
        for _ in 0..1_500 {
            let (region, now) = (RegionHandle::from_raw(random.u64(..400)), extent(&mut random));
            if let Some(before) = all.insert(region, now.clone()) {
                index.remove(region, &before);
            }
            index.insert(region, &now);

            let overlaps = |other: &Extent| {
                let verdict = |&(dimension, span)| Some(other.span(dimension)?.overlaps(span));
                now.0.iter().filter_map(verdict).min() == Some(true)
            };
            let expected = all.iter().filter(|(_, other)| overlaps(other)).map(|(&it, _)| it);
            assert_eq!(BTreeSet::from_iter(index.near(&now, &model)), expected.collect());
        }
        all.iter().for_each(|(&region, extent)| index.remove(region, extent));
        assert!(index.spaces.is_empty());
    }
}
