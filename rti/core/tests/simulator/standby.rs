//! What another node of a cluster would make of the federation: an image of it, and the inputs
//! since that a journal keeps. It has to decide all as the original does.

use std::time::Duration;

use muster_proto::v1::{self, callback::Kind};

use crate::{
    plan::Plan,
    rti::{Event, Rti, Step},
};

/// In inputs. Making an image is slow.
const BETWEEN_IMAGES: usize = 60;

pub struct Standby {
    rti: Option<Rti>,
    inputs: usize,
}

impl Standby {
    /// Near a ceiling, best-effort traffic decides what there is room for.
    pub fn for_plan(plan: &Plan) -> Option<Self> {
        let is_roomy = plan.settings.kept_bytes.min(plan.settings.held_bytes) > 1 << 20;
        (is_roomy && plan.comparison.is_none()).then_some(Self { rti: None, inputs: plan.variant })
    }

    /// `is_fleeting` is what the original said of the event beforehand.
    pub fn follow(
        &mut self,
        original: &mut Rti,
        event: &Event,
        is_fleeting: bool,
        step: &Step,
        now: Duration,
    ) {
        let is_of_paths = matches!(event, Event::Datagrams(..) | Event::PathFailed(..));
        if let Some(rti) =
            self.rti.as_mut().filter(|_| step.answer.is_ok() && !is_fleeting && !is_of_paths)
        {
            // Their lengths differ, and so what damage does to them.
            rti.snapshots.clone_from(&original.snapshots);
            let own = rti.take(event, now);
            assert_eq!(
                (&own.answer, &own.places),
                (&step.answer, &step.places),
                "standby: another answer"
            );
            assert_eq!(decisions(&own), decisions(step), "standby: other callbacks");
            assert_eq!(own.storage.len(), step.storage.len(), "standby: other storage");
        } else {
            assert!(
                !is_fleeting || decisions(step).is_empty(),
                "standby: it cannot do without {event:?}"
            );
        }
        self.inputs += 1;
        if self.inputs.is_multiple_of(BETWEEN_IMAGES) {
            self.rti = Some(original.by_way_of_an_image());
        }
    }
}

/// The callbacks, less all that best-effort traffic leaves its mark on. A journal keeps the
/// original's, so these only have to show the same state.
fn decisions(step: &Step) -> Vec<(u32, Kind)> {
    let decision = |(to, callback): &(u32, Kind)| {
        let mut callback = callback.clone();
        match &mut callback {
            Kind::DirectNews(_) | Kind::Together(_) => return None,
            Kind::ReflectAttributeValues(it) => {
                let is_untimed = it.best_effort && it.stamp.is_none();
                if is_untimed || it.producer == 0 || it.origin() == v1::Origin::Thinned {
                    return None;
                }
            }
            // One with a sequence may have gone ahead, or directly.
            Kind::ReceiveInteraction(it)
                if (it.best_effort && it.stamp.is_none())
                    || it.producer == 0
                    || it.sequence != 0 =>
            {
                return None;
            }
            Kind::AttributeOwnershipAcquisitionNotification(it) => it.values.clear(),
            Kind::RequestFederationRestoreFailed(it) => it.details.clear(),
            _ => {}
        }
        Some((*to, callback))
    };
    step.told.iter().filter_map(decision).collect()
}
