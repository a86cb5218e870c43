//! The geometry of regions.

use muster_fom::{DimensionHandle, Model};
use muster_proto::v1;
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use crate::lineage::Class;

const HEADROOM_STEPS: u64 = 4;

/// From `lower` up to, but without, `upper`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub(crate) struct Span {
    pub(crate) lower: u64,
    pub(crate) upper: u64,
}

impl Span {
    pub(super) const ALL: Self = Self { lower: 0, upper: u64::MAX };

    fn width(self) -> u64 {
        self.upper - self.lower
    }

    pub(super) fn overlaps(self, other: Self) -> bool {
        self.lower < other.upper && other.lower < self.upper
    }
}

/// A span in each of some dimensions, in the order of their handles.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Extent(pub(super) SmallVec<[(DimensionHandle, Span); 3]>);

impl Extent {
    /// One value in each of some dimensions, which are given in order.
    pub(crate) fn point(values: impl IntoIterator<Item = (DimensionHandle, u64)>) -> Self {
        Self(
            values
                .into_iter()
                .map(|(dimension, lower)| (dimension, Span { lower, upper: lower + 1 }))
                .collect(),
        )
    }

    pub(super) fn dimensions(&self) -> impl Iterator<Item = DimensionHandle> {
        self.0.iter().map(|&(dimension, _)| dimension)
    }

    pub(crate) fn to_wire(&self) -> Vec<v1::Range> {
        let range = |&(dimension, Span { lower, upper }): &(DimensionHandle, _)| v1::Range {
            dimension: dimension.raw(),
            lower,
            upper,
        };
        self.0.iter().map(range).collect()
    }

    pub(super) fn span(&self, dimension: DimensionHandle) -> Option<Span> {
        self.0.iter().find(|&&(own, _)| own == dimension).map(|&(_, span)| span)
    }

    /// Whether `other` lies within this, and has not shrunk to a speck in it.
    pub(super) fn is_fit_room_for(&self, other: &Self) -> bool {
        self.0.iter().zip(&other.0).all(|(&(_, own), &(_, other))| {
            let is_snug = own.width() / (1 + 4 * HEADROOM_STEPS) <= other.width();
            own.lower <= other.lower && other.upper <= own.upper && is_snug
        })
    }

    /// Whether they overlap in each dimension that both name.
    pub(super) fn meets(&self, other: &Self) -> bool {
        self.0
            .iter()
            .all(|&(dimension, own)| other.span(dimension).is_none_or(|it| it.overlaps(own)))
    }

    /// With room for a few more steps like the one from `before`. A leap gets none, so the room
    /// stays in proportion to the extent.
    pub(super) fn with_headroom(&self, before: &Self) -> Self {
        let widen = |(&(dimension, now), &(_, then)): (&(_, Span), &(_, Span))| {
            let longest = now.width().saturating_mul(2);
            let room =
                |step: u64| if step <= longest { step.saturating_mul(HEADROOM_STEPS) } else { 0 };
            let lower = now.lower.saturating_sub(room(then.lower.saturating_sub(now.lower)));
            let upper = now.upper.saturating_add(room(now.upper.saturating_sub(then.upper)));
            (dimension, Span { lower, upper })
        };
        Self(self.0.iter().zip(&before.0).map(widen).collect())
    }

    fn span_or_default(&self, model: &Model, dimension: DimensionHandle) -> Option<Span> {
        self.span(dimension).or_else(|| {
            let range = model.dimension(dimension)?.default_range()?;
            Some(Span { lower: range.start, upper: range.end })
        })
    }

    /// Whether the two share a dimension and overlap in all that they share. Each is used at a
    /// class, and has the default range in those of the class's dimensions that it leaves out.
    pub(crate) fn overlaps<C: Class>(
        &self,
        class: C,
        other: &Self,
        other_class: C,
        model: &Model,
    ) -> bool {
        let theirs = other_class.dimensions(model);
        let shared = class.dimensions(model).iter().filter(|it| theirs.binary_search(it).is_ok());
        let mut verdicts = shared.filter_map(|&dimension| {
            let own = self.span_or_default(model, dimension)?;
            Some(own.overlaps(other.span_or_default(model, dimension)?))
        });
        verdicts.next() == Some(true) && verdicts.all(|overlaps| overlaps)
    }

    /// Whether moving from here to `after` begins or ends an overlap with `other` in a dimension.
    pub(crate) fn crosses(&self, after: &Self, other: &Self, model: &Model) -> bool {
        self.0.iter().zip(&after.0).any(|(&(dimension, before), &(_, after))| {
            let other = other.span_or_default(model, dimension);
            other.is_some_and(|other| before.overlaps(other) != after.overlaps(other))
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn extent(lower: u64, upper: u64) -> Extent {
        Extent([(DimensionHandle::from_raw(1), Span { lower, upper })].into_iter().collect())
    }

    #[test]
    fn headroom_lies_ahead_of_a_step_and_does_not_outlast_a_shrinking() {
        let ahead = extent(105, 115).with_headroom(&extent(100, 110));
        assert_eq!(ahead, extent(105, 135));
        assert!(
            ahead.is_fit_room_for(&extent(125, 135)) && !ahead.is_fit_room_for(&extent(104, 114))
        );
        assert_eq!(extent(3, 13).with_headroom(&extent(8, 18)), extent(0, 13));
        assert_eq!(extent(500, 510).with_headroom(&extent(100, 110)), extent(500, 510));
        assert!(!extent(0, u64::MAX).is_fit_room_for(&extent(100, 110)));
    }
}
