//! Our replies, as the standard's responses.

use muster_proto::{
    fedpro::*,
    v1::{self, reply::Outcome},
};
use muster_rti_core::Finding;

use super::{
    Expected, Terms,
    writing::{Write, bounds, from_zero, handles, narrow, time_type_name},
};

impl Terms {
    pub fn answer(&mut self, outcome: Option<Outcome>, expected: Expected) -> Answer {
        if let Expected::Retraction(number) = expected {
            let was_ordered = outcome == Some(Outcome::Flag(true));
            return Answer::Retraction(MessageRetractionReturn {
                retraction_handle_is_valid: was_ordered,
                message_retraction_handle: was_ordered
                    .then(|| RetractionHandle::of(self.federate, number)),
            });
        }
        let Some(outcome) = outcome else { return Answer::Nothing };
        match outcome {
            Outcome::Joined(joined) => {
                (self.federate, self.time_type) = (joined.federate, joined.time_type());
                Answer::Joined(JoinResult {
                    federate_handle: joined.federate.write(),
                    logical_time_implementation_name: time_type_name(self.time_type).into(),
                })
            }
            Outcome::Time(time) => match time.write() {
                Some(time) if expected == Expected::Plain => Answer::Wide(time),
                logical_time => Answer::Time(TimeQueryReturn {
                    logical_time_is_valid: logical_time.is_some(),
                    logical_time,
                }),
            },
            Outcome::Registered(v1::Registered { object: number, .. })
            | Outcome::Object(number)
            | Outcome::Region(number) => Answer::Wide(Wide::of(number)),
            Outcome::Federate(number) | Outcome::Class(number) => {
                Answer::Handle(Handle::of(number))
            }
            Outcome::Attributes(it) => {
                Answer::Attributes(AttributeHandleSet { attribute_handle: handles(it.handles) })
            }
            Outcome::Dimensions(it) => answer_of_finding(Finding::Handles(it.handles)),
            Outcome::Flag(flag) => Answer::Flag(flag),
            Outcome::Range(range) => Answer::Bounds(bounds(&range)),
            Outcome::ResignAction(action) => Answer::Number(from_zero(action) as u32),
            Outcome::Rate(hertz) => Answer::Rate(hertz),
            Outcome::Name(name) => Answer::Text(name),
            Outcome::Exception(_)
            | Outcome::Federations(_)
            | Outcome::Explanation(_)
            | Outcome::Resumed(_) => Answer::Nothing,
        }
    }
}

pub fn answer_of_finding(finding: Finding) -> Answer {
    match finding {
        Finding::Handle(number) => Answer::Handle(Handle::of(number)),
        Finding::Handles(all) => {
            Answer::Dimensions(DimensionHandleSet { dimension_handle: handles(all) })
        }
        Finding::Name(name) => Answer::Text(name),
        Finding::Number(number) => Answer::Number(narrow(number)),
        Finding::Rate(hertz) => Answer::Rate(hertz),
    }
}
