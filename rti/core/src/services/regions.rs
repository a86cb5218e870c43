//! Creating, moving and deleting regions.

use std::collections::BTreeMap;

use muster_fom::DimensionHandle;
use muster_proto::{FederateHandle, RegionHandle, v1};

use crate::{
    Federation, Result, limits,
    state::{Draft, Span},
};

impl Federation {
    pub(crate) fn create_region(
        &mut self,
        from: FederateHandle,
        call: v1::CreateRegion,
    ) -> Result<u64> {
        let mut draft = self.blank_draft(&call)?;
        self.amend(&mut draft, &call.ranges)?;
        let commits = !call.ranges.is_empty();
        if commits {
            self.require_complete(&draft)?;
        }
        limits::regions(&self.settings).admit(self.regions.count_of(from) + 1)?;

        let region = self.regions.create(from, draft);
        if commits {
            self.regions.commit(region);
        }
        Ok(region.raw())
    }

    pub(crate) fn set_range_bounds(
        &mut self,
        from: FederateHandle,
        call: v1::RegionRanges,
    ) -> Result {
        let region = self.own_region(from, call.region)?;
        let mut draft = self.regions[region].draft.clone();
        self.amend(&mut draft, &call.ranges)?;

        self.regions.set_draft(region, draft);
        Ok(())
    }

    pub(crate) fn commit_regions(
        &mut self,
        from: FederateHandle,
        call: v1::CommitRegionModifications,
    ) -> Result {
        limits::REGIONS_IN_A_CALL.admit(call.regions.len())?;
        let drafts = self.amended_drafts(from, &call.regions)?;
        drafts.values().try_for_each(|draft| self.require_complete(draft))?;

        let mut moves = Vec::new();
        for (region, draft) in drafts {
            self.regions.set_draft(region, draft);
            moves.extend(self.regions.commit(region).map(|before| (region, before)));
        }
        self.reroute_after_moves(from, &moves);
        Ok(())
    }

    pub(crate) fn delete_region(&mut self, from: FederateHandle, call: v1::Region) -> Result {
        let region = self.own_region(from, call.region)?;
        self.require_unused(region)?;

        self.regions.delete(region);
        Ok(())
    }

    pub(crate) fn range_bounds(
        &self,
        from: FederateHandle,
        call: v1::RegionDimension,
    ) -> Result<v1::Range> {
        let mut draft = self.readable_draft(from, call.region)?.clone();
        let Some(Span { lower, upper }) = *self.span_in(&mut draft, call.dimension)? else {
            let name = self.dimension_name(DimensionHandle::from_raw(call.dimension));
            refuse!(InvalidRegion, "the region has no range for {name} yet; set one first");
        };
        Ok(v1::Range { dimension: call.dimension, lower, upper })
    }

    pub(crate) fn dimensions_of(
        &self,
        from: FederateHandle,
        call: v1::Region,
    ) -> Result<v1::Handles> {
        let draft = self.readable_draft(from, call.region)?;
        Ok(v1::Handles { handles: draft.dimensions().map(|dimension| dimension.raw()).collect() })
    }

    fn readable_draft(&self, from: FederateHandle, raw: u64) -> Result<&Draft> {
        match self.regions.get(RegionHandle::from_raw(raw)) {
            Some(region) if region.creator == from => Ok(&region.draft),
            _ => refuse!(InvalidRegion, "you have no region {raw}"),
        }
    }

    fn blank_draft(&self, call: &v1::CreateRegion) -> Result<Draft> {
        let mut draft = BTreeMap::new();
        for &raw in call.dimensions.iter().chain(call.ranges.iter().map(|range| &range.dimension)) {
            let dimension = DimensionHandle::from_raw(raw);
            if self.model.dimension(dimension).is_none() {
                refuse!(
                    InvalidDimensionHandle,
                    "the model of {} has no dimension {raw}",
                    self.name
                );
            }
            draft.insert(dimension, None);
        }
        limits::DIMENSIONS.admit(draft.len())?;
        Ok(draft.into())
    }

    fn amended_drafts(
        &self,
        from: FederateHandle,
        changes: &[v1::RegionRanges],
    ) -> Result<BTreeMap<RegionHandle, Draft>> {
        let mut drafts = BTreeMap::new();
        for change in changes {
            let region = self.own_region(from, change.region)?;
            let draft = drafts.entry(region).or_insert_with(|| self.regions[region].draft.clone());
            self.amend(draft, &change.ranges)?;
        }
        Ok(drafts)
    }

    fn amend(&self, draft: &mut Draft, ranges: &[v1::Range]) -> Result {
        for &v1::Range { dimension, lower, upper } in ranges {
            let span = self.span_in(draft, dimension)?;
            let dimension = DimensionHandle::from_raw(dimension);
            let bound = self.model.dimension(dimension).map_or(0, |known| known.upper_bound());
            if lower >= upper || upper > bound {
                refuse!(
                    InvalidRangeBound,
                    "{lower}..{upper} is no range of {}: it takes lower < upper <= {bound}",
                    self.dimension_name(dimension)
                );
            }
            *span = Some(Span { lower, upper });
        }
        Ok(())
    }

    fn span_in<'a>(&self, draft: &'a mut Draft, raw: u32) -> Result<&'a mut Option<Span>> {
        let dimension = DimensionHandle::from_raw(raw);
        let Some(span) = draft.span_mut(dimension) else {
            refuse!(
                RegionDoesNotContainSpecifiedDimension,
                "the region was created without the dimension {}",
                self.dimension_name(dimension)
            );
        };
        Ok(span)
    }

    fn require_complete(&self, draft: &Draft) -> Result {
        if let Some((dimension, _)) = draft.iter().find(|(_, span)| span.is_none()) {
            let name = self.dimension_name(dimension);
            refuse!(InvalidRegion, "set a range for {name} before you commit the region");
        }
        Ok(())
    }

    fn require_unused(&self, handle: RegionHandle) -> Result {
        let (region, raw) = (&self.regions[handle], handle.raw());
        if let Some(object) = region.objects().next() {
            let name = &self.objects[object].name;
            refuse!(
                RegionInUseForUpdateOrSubscription,
                "unassociate region {raw} from {name} first"
            );
        }
        if region.is_for_subscriptions() {
            refuse!(RegionInUseForUpdateOrSubscription, "unsubscribe from region {raw} first");
        }
        Ok(())
    }
}
