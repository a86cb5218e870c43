//! The ranges that a region will have once it is committed.

use std::collections::BTreeMap;

use muster_fom::DimensionHandle;
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use super::Span;

type Stored = BTreeMap<DimensionHandle, Option<Span>>;

/// A region's dimensions in order, each with the span that was last set. Each move copies one, so
/// the usual one does not allocate.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(from = "Stored", into = "Stored")]
pub(crate) struct Draft(SmallVec<[(DimensionHandle, Option<Span>); 3]>);

impl Draft {
    pub(crate) fn iter(&self) -> impl Iterator<Item = (DimensionHandle, Option<Span>)> {
        self.0.iter().copied()
    }

    pub(crate) fn dimensions(&self) -> impl Iterator<Item = DimensionHandle> {
        self.iter().map(|(dimension, _)| dimension)
    }

    pub(crate) fn span_mut(&mut self, dimension: DimensionHandle) -> Option<&mut Option<Span>> {
        self.0.iter_mut().find(|it| it.0 == dimension).map(|it| &mut it.1)
    }
}

impl From<Stored> for Draft {
    fn from(spans: Stored) -> Self {
        Self(spans.into_iter().collect())
    }
}

impl From<Draft> for Stored {
    fn from(draft: Draft) -> Self {
        draft.iter().collect()
    }
}
