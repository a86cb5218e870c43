//! Calls out of their envelopes, and responses into theirs.

use bytes::{BufMut, Bytes};
use prost::{
    Message,
    encoding::{self, DecodeContext, WireType},
};

use super::{
    AttributeHandleSet, CallRequest, ConfigurationResult, DimensionHandleSet, ExceptionData,
    Handle, JoinResult, MessageRetractionReturn, RangeBounds, TimeQueryReturn, Wide, call_request,
};
use crate::{
    Exception,
    ExceptionKind::{MalformedMessage, MessageTooLarge},
    fields::MAX_FIELDS,
};

// `NESTED`: a message, one of its fields and that field's message, sorted. `CallRequest` is 0.
include!(concat!(env!("OUT_DIR"), "/fedpro_nesting.rs"));

const EXCEPTION_FIELD: u32 = 1;
const RESULT_FIELD: u32 = 1;

/// Decodes a `CallRequest`, and returns the number of its one field with it.
pub fn read_call(encoded: Bytes) -> Result<(u32, call_request::CallRequest), Exception> {
    let malformed = |why: &dyn ToString| {
        Exception::new(MalformedMessage, format!("a call could not be read: {}", why.to_string()))
    };
    let mut rest = &encoded[..];
    let (number, wire_type) = encoding::decode_key(&mut rest).map_err(|why| malformed(&why))?;
    encoding::skip_field(wire_type, number, &mut rest, DecodeContext::default())
        .map_err(|why| malformed(&why))?;
    if !rest.is_empty() {
        return Err(malformed(&"it names more than one service"));
    }
    if encoded.len() > 2 * MAX_FIELDS && !fits(&encoded, 0, &mut { MAX_FIELDS }) {
        let details = format!("a call lists more than {MAX_FIELDS} entries");
        return Err(Exception::new(MessageTooLarge, details));
    }
    let call = CallRequest::decode(encoded).map_err(|why| malformed(&why))?.call_request;
    Ok((number, call.ok_or_else(|| malformed(&format!("there is no service {number}")))?))
}

/// An empty entry takes 2 bytes on the wire and dozens in memory, so size alone is no bound.
/// What does not parse is left to the decoder.
fn fits(mut encoded: &[u8], message: u16, allowed: &mut usize) -> bool {
    while let Ok((field, wire_type)) = encoding::decode_key(&mut encoded) {
        let Some(left) = allowed.checked_sub(1) else { return false };
        *allowed = left;
        match NESTED.binary_search_by_key(&(message, field), |it| (it.0, it.1)) {
            Ok(found) if wire_type == WireType::LengthDelimited => {
                let size = prost::decode_length_delimiter(&mut encoded).ok();
                let Some(inner) = size.and_then(|size| encoded.split_off(..size)) else { break };
                if !fits(inner, NESTED[found].2, allowed) {
                    return false;
                }
            }
            _ if encoding::skip_field(wire_type, field, &mut encoded, Default::default())
                .is_ok() => {}
            _ => break,
        }
    }
    true
}

/// What a `CallResponse` says. Every service's response is empty or has one field, so this stands
/// for all 178.
#[derive(Debug)]
#[allow(missing_docs)]
pub enum Answer {
    Exception(ExceptionData),
    Nothing,
    Flag(bool),
    /// A number, or an enumerator.
    Number(u32),
    Rate(f64),
    Text(String),
    Handle(Handle),
    Wide(Wide),
    Attributes(AttributeHandleSet),
    Dimensions(DimensionHandleSet),
    Bounds(RangeBounds),
    Time(TimeQueryReturn),
    Retraction(MessageRetractionReturn),
    Configuration(ConfigurationResult),
    Joined(JoinResult),
}

impl Answer {
    /// Writes the `CallResponse` to the service that has this number.
    pub fn encode(&self, service: u32, out: &mut impl BufMut) {
        use encoding::message;
        let field = service + 1;
        // prost takes a scalar for a message that holds it in field 1.
        match self {
            Self::Exception(it) => message::encode(EXCEPTION_FIELD, it, out),
            Self::Nothing => message::encode(field, &(), out),
            Self::Flag(it) => message::encode(field, it, out),
            Self::Number(it) => message::encode(field, it, out),
            Self::Rate(it) => message::encode(field, it, out),
            Self::Text(it) => message::encode(field, it, out),
            Self::Handle(it) => put_result(field, it, out),
            Self::Wide(it) => put_result(field, it, out),
            Self::Attributes(it) => put_result(field, it, out),
            Self::Dimensions(it) => put_result(field, it, out),
            Self::Bounds(it) => put_result(field, it, out),
            Self::Time(it) => put_result(field, it, out),
            Self::Retraction(it) => put_result(field, it, out),
            Self::Configuration(it) => put_result(field, it, out),
            Self::Joined(it) => put_result(field, it, out),
        }
    }
}

fn put_result(field: u32, result: &impl Message, out: &mut impl BufMut) {
    encoding::encode_key(field, WireType::LengthDelimited, out);
    encoding::encode_varint(encoding::message::encoded_len(RESULT_FIELD, result) as u64, out);
    encoding::message::encode(RESULT_FIELD, result, out);
}

#[cfg(test)]
mod tests {
    use super::{call_request::CallRequest as Request, *};
    use crate::fedpro::*;

    fn read(request: Request) -> Result<u32, Exception> {
        let encoded = CallRequest { call_request: Some(request) }.encode_to_vec();
        read_call(encoded.into()).map(|(number, _)| number)
    }

    fn request_for(attributes: usize, user_supplied_tag: Bytes) -> Request {
        let attribute_handle = vec![Fixed(None); attributes];
        let attribute_set = Some(AttributeHandleSet { attribute_handle });
        let pair = AttributeSetRegionSetPair { attribute_set, region_set: None };
        let list = AttributeSetRegionSetPairList { attribute_set_region_set_pair: vec![pair] };
        Request::RequestAttributeValueUpdateWithRegionsRequest(
            RequestAttributeValueUpdateWithRegionsRequest {
                object_class: None,
                attributes_and_regions: Some(list),
                user_supplied_tag,
            },
        )
    }

    #[test]
    fn entries_are_counted_at_any_depth_and_opaque_bytes_are_not() {
        let refusal = read(request_for(MAX_FIELDS + 1, Bytes::new())).unwrap_err();
        assert_eq!(refusal.kind(), MessageTooLarge);
        assert_eq!(read(request_for(9, [0x0a, 0].repeat(2 * MAX_FIELDS).into())), Ok(123));
    }

    #[test]
    fn an_envelope_holds_exactly_one_known_service() {
        let cases: [&[u8]; 4] = [&[], &[0x2a, 0, 0x6a, 0], &[0xfa, 0x7f, 0], &[0x2a, 9]];
        for encoded in cases {
            assert_eq!(read_call(encoded.into()).unwrap_err().kind(), MalformedMessage);
        }
    }
}
