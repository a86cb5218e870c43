//! Callbacks in a few words each.

use muster_fom::{InteractionClassHandle, ObjectClassHandle};
use muster_proto::{FederateHandle, v1::direct_news::News};

use super::{Kind, MODEL, attribute_name, parameter_name, v1};

pub fn line(to: &[FederateHandle], callback: &Kind) -> String {
    format!("{}: {}", federates(to.iter().map(|federate| federate.raw())), words(callback))
}

fn words(callback: &Kind) -> String {
    match callback {
        Kind::ReflectAttributeValues(it) => {
            let verb = ["reflect", "thinned", "current"][it.origin as usize];
            format!("{verb} #{} {}{}", it.object, values(&it.values), tag(&it.tag))
                + &stamp(it.stamp.as_deref())
                + &regions(it.regions.as_deref())
        }
        Kind::ReceiveInteraction(it) => {
            let values = it.values.iter().filter_map(|value| parameter_name(value.handle));
            let words: Vec<_> = [interaction_class(it.class)].into_iter().chain(values).collect();
            let target = if it.object == 0 { String::new() } else { format!(" at #{}", it.object) };
            format!("receive {}{target}{}", words.join(" "), tag(&it.tag))
                + &stamp(it.stamp.as_deref())
                + &regions(it.regions.as_deref())
        }
        Kind::SynchronizationPointRegistrationSucceeded(it) => format!("registered {}", it.label),
        Kind::SynchronizationPointRegistrationFailed(it) => {
            format!("not registered {}: {:?}", it.label, it.reason())
        }
        Kind::AnnounceSynchronizationPoint(it) => format!("announce {}{}", it.label, tag(&it.tag)),
        Kind::FederationSynchronized(it) => {
            format!("synchronized {}, failed [{}]", it.label, federates(it.failed.iter().copied()))
        }
        Kind::StartRegistrationForObjectClass(it) => format!("start {}", object_class(it.class)),
        Kind::StopRegistrationForObjectClass(it) => format!("stop {}", object_class(it.class)),
        Kind::TurnInteractionsOn(it) => format!("turn on {}", interaction_class(it.class)),
        Kind::TurnInteractionsOff(it) => format!("turn off {}", interaction_class(it.class)),
        Kind::ObjectInstanceNameReservationSucceeded(it) => format!("reserved {}", it.name),
        Kind::ObjectInstanceNameReservationFailed(it) => format!("not reserved {}", it.name),
        Kind::MultipleObjectInstanceNameReservationSucceeded(it) => {
            format!("reserved all {}", it.names.join(" "))
        }
        Kind::MultipleObjectInstanceNameReservationFailed(it) => {
            format!("reserved none {}", it.names.join(" "))
        }
        Kind::DiscoverObjectInstance(it) => {
            format!("discover #{} as {}", it.object, object_class(it.class))
        }
        Kind::RemoveObjectInstance(it) => {
            format!("remove #{}{}", it.object, tag(&it.tag)) + &stamp(it.stamp.as_ref())
        }
        Kind::AttributesInScope(it) => about("in scope", it),
        Kind::AttributesOutOfScope(it) => about("out of scope", it),
        Kind::ProvideAttributeValueUpdate(it) => about("provide", it),
        Kind::TurnUpdatesOnForObjectInstance(it) => {
            let rate = if it.rate == 0.0 {
                String::new()
            } else {
                format!(" at {} {}", it.rate, it.update_rate_designator)
            };
            format!(
                "turn on #{} {}{}",
                it.object,
                attributes(it.attributes.iter().copied()),
                rate.trim_end()
            )
        }
        Kind::TurnUpdatesOffForObjectInstance(it) => about("turn off", it),
        Kind::RequestAttributeOwnershipAssumption(it) => about("offered", it),
        Kind::RequestDivestitureConfirmation(it) => about("confirm", it),
        Kind::AttributeOwnershipUnavailable(it) => about("unavailable", it),
        Kind::RequestAttributeOwnershipRelease(it) => about("release", it),
        Kind::ConfirmAttributeOwnershipAcquisitionCancellation(it) => about("cancelled", it),
        Kind::AttributeIsNotOwned(it) => about("unowned", it),
        Kind::AttributeOwnershipAcquisitionNotification(it)
            if it.cause != 0 || !it.values.is_empty() =>
        {
            let (cause, from) = (it.cause(), federates([it.previous_owner]));
            format!(
                "gets #{} [{}] from {from}, {cause:?}{}",
                it.object,
                values(&it.values),
                tag(&it.tag)
            )
        }
        Kind::AttributeOwnershipAcquisitionNotification(it) => {
            let acquired = attributes(it.attributes.iter().copied());
            format!("acquired #{} {acquired}{} in epoch {}", it.object, tag(&it.tag), it.epoch)
        }
        Kind::InformAttributeOwnership(it) => {
            let owned = attributes(it.attributes.iter().copied());
            format!("{} owns #{} {owned}", federates([it.owner]), it.object)
        }
        Kind::FederateJoined(it) => format!("joined {}", it.name),
        Kind::FederateLeft(it) => {
            format!("left {}: {}", it.name, it.lost.as_deref().unwrap_or("resigned"))
        }
        Kind::ModelExtended(_) => "model extended".into(),
        Kind::Together(it) => {
            let parts: Vec<_> =
                it.callbacks.iter().map(|it| words(it.kind.as_ref().unwrap())).collect();
            format!("({})", parts.join(" + "))
        }
        Kind::HandoverRequested(it) => {
            format!("{} wants #{}{}", federates([it.requester]), it.object, tag(&it.tag))
        }
        Kind::HandoverRefused(it) => format!("{:?} #{}: {}", it.reason(), it.object, it.details),
        Kind::OwnerChanged(it) => format!("#{} is {}'s", it.object, federates([it.owner])),
        Kind::LeftScope(it) => format!("#{} left", it.object),
        Kind::ReturnedToScope(it) => format!("#{} returned", it.object),
        Kind::CaughtUp(_) => "caught up".into(),
        Kind::ClassSwitched(it) => {
            let class = match it.class.unwrap() {
                v1::class_switched::Class::ObjectClass(raw) => object_class(raw),
                v1::class_switched::Class::InteractionClass(raw) => interaction_class(raw),
            };
            format!("{class} is {}", if it.on { "on" } else { "off" })
        }
        Kind::TimeRegulationEnabled(it) => format!("regulating at {}", time(Some(*it))),
        Kind::TimeConstrainedEnabled(it) => format!("constrained at {}", time(Some(*it))),
        Kind::TimeAdvanceGrant(it) => format!("grant {}", time(Some(*it))),
        Kind::FlushQueueGrant(it) => {
            format!("grant {}, hoping for {}", time(it.time), time(it.optimistic_time))
        }
        Kind::RequestRetraction(it) => {
            format!("retract {}{}", federates([it.producer]), it.retraction)
        }
        Kind::FederateResigned(it) => format!("resigned: {}", it.reason),
        Kind::InitiateFederateSave(it) => format!("save {} at {}", it.label, time(it.time)),
        Kind::FederationSaved(_) => "saved".into(),
        Kind::FederationNotSaved(it) => format!("not saved, {:?}: {}", it.reason(), it.details),
        Kind::FederationSaveStatusResponse(it) => {
            format!("{:?}", Vec::from_iter(it.federates.iter().map(|it| it.status())))
        }
        Kind::RequestFederationRestoreSucceeded(it) => format!("found {}", it.label),
        Kind::RequestFederationRestoreFailed(it) => format!("cannot restore: {}", it.details),
        Kind::FederationRestoreBegun(_) => "restore begun".into(),
        Kind::InitiateFederateRestore(it) => format!("restore as {} ({})", it.name, it.federate),
        Kind::FederationRestored(it) => format!(
            "restored at {}{}",
            time(it.time),
            if it.advancing { ", advancing" } else { "" }
        ),
        Kind::FederationNotRestored(it) => {
            format!("not restored, {:?}: {}", it.reason(), it.details)
        }
        Kind::FederationRestoreStatusResponse(it) => {
            format!("{:?}", Vec::from_iter(it.federates.iter().map(|it| it.status())))
        }
        Kind::ObjectRestored(it) => format!(
            "knows #{}, owns [{}]",
            it.object,
            attributes(it.owned_attributes.iter().copied())
        ),
        Kind::AttributeIsOwnedByRti(it) => about("the RTI's", it),
        Kind::ConfirmAttributeTransportationTypeChange(it)
        | Kind::ReportAttributeTransportationType(it) => {
            format!(
                "#{} {} by {}",
                it.object,
                attributes(it.attributes.iter().copied()),
                it.transportation
            )
        }
        Kind::ConfirmInteractionTransportationTypeChange(it) => {
            format!("{} by {}", interaction_class(it.class), it.transportation)
        }
        Kind::ReportInteractionTransportationType(it) => {
            format!(
                "{} sends {} by {}",
                federates([it.federate]),
                interaction_class(it.class),
                it.transportation
            )
        }
        Kind::DirectNews(it) => news(it.news.as_ref().unwrap()),
        other => panic!("the core has no business sending {other:?}"),
    }
}

fn news(news: &News) -> String {
    let subject = |it: Option<v1::Subject>| match it.unwrap() {
        v1::Subject { object: 0, interaction_class: class } => interaction_class(class).into(),
        v1::Subject { object, .. } => format!("#{object}"),
    };
    match news {
        News::PathOpened(it) => format!("path {} to {}", it.path, federates([it.peer])),
        News::AllClosed(_) => unreachable!("only the server says so"),
        News::PathClosed(path) => format!("path {path} closed"),
        News::Route(it) => {
            let peers = federates(it.hops.iter().map(|it| it.peer));
            let alone = if it.complete { " alone" } else { "" };
            format!("route {} to [{peers}]{alone}", subject(it.subject))
        }
        News::Admission(it) => {
            let verb = if it.open { "admit" } else { "refuse" };
            format!("{verb} {} of {}", subject(it.subject), federates([it.sender]))
        }
    }
}

fn time(time: Option<v1::Time>) -> String {
    match time.and_then(|time| time.value) {
        Some(v1::time::Value::Float(f64::MAX) | v1::time::Value::Integer(i64::MAX)) => "end".into(),
        Some(v1::time::Value::Float(time)) => time.to_string(),
        Some(v1::time::Value::Integer(time)) => time.to_string(),
        None => "once".into(),
    }
}

/// `@` for time-stamp order, and `~` for receive order.
fn stamp(stamp: Option<&v1::Stamp>) -> String {
    let sign = |it: &v1::Stamp| if it.received_order() == v1::Order::Timestamp { '@' } else { '~' };
    stamp.map(|it| format!(" {}{}", sign(it), time(it.time))).unwrap_or_default()
}

fn regions(regions: Option<&v1::ConveyedRegions>) -> String {
    let ranges = regions.iter().flat_map(|it| &it.regions).flat_map(|it| &it.ranges);
    ranges.map(|it| format!(" in {}..{}", it.lower, it.upper)).collect()
}

fn about(what: &str, it: &v1::ObjectAttributes) -> String {
    format!("{what} #{} {}{}", it.object, attributes(it.attributes.iter().copied()), tag(&it.tag))
}

fn federates(raw: impl IntoIterator<Item = u32>) -> String {
    let letter = |raw| char::from_digit(raw + 9, 36).filter(|_| raw > 0).unwrap_or('-').to_string();
    raw.into_iter().map(letter).collect::<Vec<_>>().join(" ")
}

fn attributes(raw: impl Iterator<Item = u32>) -> String {
    raw.map(|raw| attribute_name(raw).unwrap_or("(added)")).collect::<Vec<_>>().join(" ")
}

fn values(values: &[v1::Value]) -> String {
    let value = |it: &v1::Value| match it.data.len() {
        1..20 => {
            format!("{}={}", attributes([it.handle].into_iter()), String::from_utf8_lossy(&it.data))
        }
        _ => attributes([it.handle].into_iter()),
    };
    values.iter().map(value).collect::<Vec<_>>().join(" ")
}

fn object_class(raw: u32) -> &'static str {
    MODEL.object_class(ObjectClassHandle::from_raw(raw)).map_or("(added)", |class| class.name())
}

fn interaction_class(raw: u32) -> &'static str {
    MODEL.interaction_class(InteractionClassHandle::from_raw(raw)).unwrap().name()
}

fn tag(tag: &[u8]) -> String {
    if tag.is_empty() { String::new() } else { format!(" '{}'", String::from_utf8_lossy(tag)) }
}
