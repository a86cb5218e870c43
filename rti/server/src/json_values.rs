//! Encodes and decodes the values of a link that has asked for JSON.

use bytes::Bytes;
use muster_fom::{AttributeHandle, Model, ParameterHandle};
use muster_proto::{
    Exception,
    ExceptionKind::{InvalidValue, MalformedMessage, MessageTooLarge},
    v1::{Value, call::Service, callback::Kind},
};

/// Of the values in one message, as they come. The federation waits while they are converted.
const MOST_BYTES: usize = 1 << 20;
/// Long names can make far more of a few bytes.
const MOST_JSON_BYTES: usize = 16 << 20;

type LookUp = for<'a> fn(&'a Model, u32) -> Option<(&'a str, Option<&'a str>)>;

const ATTRIBUTE: LookUp = |model, handle| {
    model.attribute(AttributeHandle::from_raw(handle)).map(|it| (it.name(), it.data_type()))
};
const PARAMETER: LookUp = |model, handle| {
    model.parameter(ParameterHandle::from_raw(handle)).map(|it| (it.name(), it.data_type()))
};

pub fn encode(model: &Model, mut service: Service) -> Result<Service, Exception> {
    let (look_up, values): (_, Vec<&mut Value>) = match &mut service {
        Service::SendInteraction(it) => (PARAMETER, it.values.iter_mut().collect()),
        Service::UpdateAttributeValues(it) => (ATTRIBUTE, it.values.iter_mut().collect()),
        Service::RegisterObjectInstance(it) => (ATTRIBUTE, it.values.iter_mut().collect()),
        Service::Checkpoint(it) => (ATTRIBUTE, it.values.iter_mut().collect()),
        Service::UpdateTogether(it) => {
            (ATTRIBUTE, it.updates.iter_mut().flat_map(|it| &mut it.values).collect())
        }
        Service::HandOver(it) => {
            (ATTRIBUTE, it.final_values.iter_mut().flat_map(|it| &mut it.values).collect())
        }
        Service::Express(_) => {
            return Err(Exception::new(
                MalformedMessage,
                "a link with JSON values has no `express`",
            ));
        }
        _ => return Ok(service),
    };
    if values.iter().map(|it| it.data.len()).sum::<usize>() > MOST_BYTES {
        return Err(Exception::new(MessageTooLarge, "a call's JSON values are over 1 MiB"));
    }
    // The core names a handle that is unknown.
    for value in values {
        let Some((name, data_type)) = look_up(model, value.handle) else { continue };
        let invalid = |why: &dyn ToString| {
            Exception::new(InvalidValue, format!("{name}: {}", why.to_string()))
        };
        let json = serde_json::from_slice(&value.data).map_err(|why| invalid(&why))?;
        value.data = model.encode(data_type, &json).map_err(|why| invalid(&why))?.into();
    }
    Ok(service)
}

pub fn decode(model: &Model, mut callback: Kind) -> Kind {
    decode_within(model, &mut callback, &mut (MOST_BYTES, MOST_JSON_BYTES));
    callback
}

fn decode_within(model: &Model, callback: &mut Kind, room: &mut (usize, usize)) {
    let (look_up, values) = match callback {
        Kind::ReceiveInteraction(it) => (PARAMETER, &mut it.values),
        Kind::ReflectAttributeValues(it) => (ATTRIBUTE, &mut it.values),
        Kind::AttributeOwnershipAcquisitionNotification(it) => (ATTRIBUTE, &mut it.values),
        Kind::Together(it) => {
            let members = it.callbacks.iter_mut().filter_map(|it| it.kind.as_mut());
            return members.for_each(|it| decode_within(model, it, room));
        }
        _ => return,
    };
    for value in values {
        let mut json = || {
            room.0 = room.0.checked_sub(value.data.len())?;
            let json = model.decode(look_up(model, value.handle)?.1, &value.data).ok()?.to_string();
            room.1 = room.1.checked_sub(json.len())?;
            Some(Bytes::from(json))
        };
        value.data = json().unwrap_or_default();
    }
}
