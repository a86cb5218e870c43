//! Data distribution management: regions, and tying an object's updates to them.

use std::ops::Range;

use muster_fom::{DimensionHandle, Model};
use muster_proto::{
    Exception, ObjectHandle, RegionHandle,
    v1::{self, call::Service},
};

use super::wire_regions;
use crate::{Attributes, Federate, Pending, Typing, attributes::name_not_found, typing::Binding};

/// A dimension of the model: its name, or its handle.
pub trait Dimension {
    #[doc(hidden)]
    fn resolve(&self, binding: &Binding) -> Result<DimensionHandle, Exception>;
}

impl Dimension for &str {
    fn resolve(&self, binding: &Binding) -> Result<DimensionHandle, Exception> {
        Model::find_dimension(&binding.model, self).map_err(name_not_found)
    }
}

impl Dimension for DimensionHandle {
    fn resolve(&self, _: &Binding) -> Result<DimensionHandle, Exception> {
        Ok(*self)
    }
}

/// A region that a message was sent in, as it was then. Events carry them while
/// [`ConveyRegionDesignatorSets`](crate::Switch::ConveyRegionDesignatorSets) is on.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct SentRegion {
    /// Its range in each of its dimensions.
    pub ranges: Vec<(DimensionHandle, Range<u64>)>,
}

impl SentRegion {
    pub(crate) fn read_all(conveyed: Option<Box<v1::ConveyedRegions>>) -> Vec<Self> {
        let range = |it: v1::Range| (DimensionHandle::from_raw(it.dimension), it.lower..it.upper);
        let region =
            |it: v1::ConveyedRegion| Self { ranges: it.ranges.into_iter().map(range).collect() };
        conveyed.map_or_else(Vec::new, |it| it.regions.into_iter().map(region).collect())
    }
}

/// # Regions
///
#[doc = example!()]
/// let near = right.create_region([("Depth", 0..50)]).wait()?;
/// right.unsubscribe(Ball::ALL);
/// right.subscribe_with(Ball::ALL, Interest::within([near]).with_current_values()).wait()?;
///
/// let place = left.create_region([("Depth", 10..11)]).wait()?;
/// left.associate_regions(ball, Ball::ALL, [place]);
/// left.move_region(place, [("Depth", 80..81)]);
/// while !matches!(right.wait()?, Event::LeftScope { .. }) {}
/// # Ok::<(), Exception>(())
/// ```
impl<M: Typing> Federate<M> {
    /// Creates a region that is ready for use: `create_region([("X", 0..10), ("Y", 5..6)])`.
    #[doc(alias = "createRegion")]
    pub fn create_region<D: Dimension>(
        &mut self,
        ranges: impl IntoIterator<Item = (D, Range<u64>)>,
    ) -> Pending<RegionHandle> {
        self.ask(|binding, _| {
            let ranges = wire_ranges(ranges, binding)?;
            Ok(Service::CreateRegion(v1::CreateRegion { dimensions: Vec::new(), ranges }))
        })
    }

    /// Gives a region new ranges. Its other dimensions keep theirs.
    #[doc(alias = "setRangeBounds")]
    pub fn move_region<D: Dimension>(
        &mut self,
        region: RegionHandle,
        ranges: impl IntoIterator<Item = (D, Range<u64>)>,
    ) -> Pending<()> {
        self.move_regions([(region, ranges)])
    }

    /// Moves several regions in one step, so that nothing flickers out of scope and back.
    #[doc(alias = "commitRegionModifications")]
    pub fn move_regions<D: Dimension, R: IntoIterator<Item = (D, Range<u64>)>>(
        &mut self,
        moves: impl IntoIterator<Item = (RegionHandle, R)>,
    ) -> Pending<()> {
        self.ask(|binding, _| {
            let wire = |(region, ranges): (RegionHandle, R)| {
                Ok(v1::RegionRanges { region: region.raw(), ranges: wire_ranges(ranges, binding)? })
            };
            let regions = moves.into_iter().map(wire).collect::<Result<_, Exception>>()?;
            Ok(Service::CommitRegionModifications(v1::CommitRegionModifications { regions }))
        })
    }

    /// Deletes a region that nothing uses.
    #[doc(alias = "deleteRegion")]
    pub fn delete_region(&mut self, region: RegionHandle) -> Pending<()> {
        self.ask(|_, _| Ok(Service::DeleteRegion(v1::Region { region: region.raw() })))
    }

    /// A region's range in one dimension.
    #[doc(alias = "getRangeBounds")]
    pub fn region_range(
        &mut self,
        region: RegionHandle,
        dimension: impl Dimension,
    ) -> Pending<Range<u64>> {
        self.ask(|binding, _| {
            let dimension = dimension.resolve(binding)?.raw();
            Ok(Service::GetRangeBounds(v1::RegionDimension { region: region.raw(), dimension }))
        })
    }

    /// A region's dimensions.
    #[doc(alias = "getDimensionHandleSet")]
    pub fn region_dimensions(&mut self, region: RegionHandle) -> Pending<Vec<DimensionHandle>> {
        self.ask(|_, _| Ok(Service::GetDimensionHandleSet(v1::Region { region: region.raw() })))
    }

    /// From now on, updates of these attributes reach those whose regions overlap one of these.
    #[doc(alias = "associateRegionsForUpdates")]
    pub fn associate_regions(
        &mut self,
        object: impl Into<ObjectHandle>,
        attributes: impl Attributes<M>,
        regions: impl IntoIterator<Item = RegionHandle>,
    ) -> Pending<()> {
        self.ask(|binding, _| {
            Ok(Service::AssociateRegionsForUpdates(of_object(
                object.into(),
                &attributes,
                regions,
                binding,
            )?))
        })
    }

    /// Undoes [`associate_regions`](Self::associate_regions).
    #[doc(alias = "unassociateRegionsForUpdates")]
    pub fn unassociate_regions(
        &mut self,
        object: impl Into<ObjectHandle>,
        attributes: impl Attributes<M>,
        regions: impl IntoIterator<Item = RegionHandle>,
    ) -> Pending<()> {
        self.ask(|binding, _| {
            Ok(Service::UnassociateRegionsForUpdates(of_object(
                object.into(),
                &attributes,
                regions,
                binding,
            )?))
        })
    }
}

fn wire_ranges<D: Dimension>(
    ranges: impl IntoIterator<Item = (D, Range<u64>)>,
    binding: &Binding,
) -> Result<Vec<v1::Range>, Exception> {
    let wire = |(dimension, range): (D, Range<u64>)| {
        let dimension = dimension.resolve(binding)?.raw();
        Ok(v1::Range { dimension, lower: range.start, upper: range.end })
    };
    ranges.into_iter().map(wire).collect()
}

fn of_object<M>(
    object: ObjectHandle,
    attributes: &impl Attributes<M>,
    regions: impl IntoIterator<Item = RegionHandle>,
    binding: &Binding,
) -> Result<v1::ObjectRegions, Exception> {
    let attributes = attributes.resolve(binding)?.wire();
    let regions = vec![v1::AttributeRegions { attributes, regions: wire_regions(regions) }];
    Ok(v1::ObjectRegions { object: object.raw(), regions })
}
