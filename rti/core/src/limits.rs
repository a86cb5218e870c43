//! Ceilings on what federates can make a federation hold. `docs/operating.md` lists them.

use bytes::Bytes;

use crate::{Result, Settings};

pub(crate) const SYNCHRONIZATION_POINTS: Limit = Limit(1_024, "open synchronization points");
pub(crate) const RESERVED_NAMES: Limit = Limit(100_000, "names reserved by one federate");
pub(crate) const SUBSCRIBED_REGIONS: Limit =
    Limit(32_768, "pairs of a class and a region in one federate's subscriptions");
pub(crate) const REGIONS_IN_A_CALL: Limit = Limit(16_384, "regions in one call");
pub(crate) const REGIONS_OF_AN_OBJECT: Limit =
    Limit(64, "regions that one federate associates with one object");
pub(crate) const DIMENSIONS: Limit = Limit(32, "dimensions of a region");
pub(crate) const NAME_BYTES: Limit = Limit(1_024, "bytes in a name, a type, a label or a reason");
pub(crate) const LINKED_OBJECTS: Limit = Limit(64, "objects that are linked together");
pub(crate) const HANDOVER_REQUESTS: Limit =
    Limit(1_000_000, "requests for objects that wait in a federation");
pub(crate) const RETRACTABLE_MESSAGES: Limit =
    Limit(1_000_000, "messages that one federate can still retract");
pub(crate) const HANDOVER_BYTES: Limit = Limit(60 << 20, "bytes of values in one handover");
pub(crate) const REPEATED_TAG_BYTES: Limit =
    Limit(16 << 20, "bytes in the copies of a tag that goes out once for each instance");
const KEPT_TAG_BYTES: Limit = Limit(65_536, "bytes in a tag that the RTI has to keep");

pub(crate) fn federates(settings: &Settings) -> Limit {
    Limit(settings.federates, "federates in a federation")
}

pub(crate) fn objects(settings: &Settings) -> Limit {
    Limit(settings.objects, "objects in a federation")
}

pub(crate) fn regions(settings: &Settings) -> Limit {
    Limit(settings.regions, "regions of one federate")
}

/// A ceiling, and what it counts.
pub(crate) struct Limit(usize, &'static str);

impl Limit {
    pub(crate) fn admit(&self, count: usize) -> Result {
        let Self(most, what) = *self;
        if count > most {
            refuse!(LimitExceeded, "there can be at most {most} {what}, and this makes {count}");
        }
        Ok(())
    }
}

/// A copy of a tag, since the original would pin the whole network buffer that it came in.
pub(crate) fn kept_tag(tag: &[u8]) -> Result<Bytes> {
    KEPT_TAG_BYTES.admit(tag.len())?;
    Ok(Bytes::copy_from_slice(tag))
}
