//! A bound on what decoding a message can cost.
//!
//! An empty entry of a list takes 2 bytes on the wire and dozens in memory, so a limit on a
//! message's size alone would let it grow twentyfold.

use prost::encoding::{DecodeContext, WireType, decode_key, decode_varint, skip_field};

use crate::{Exception, ExceptionKind::MessageTooLarge};

/// More than any limit of the core lets a list have.
const MAX_FIELDS: usize = 1 << 18;

/// Refuses a message that has too many fields in its first `depth` levels.
/// What does not parse is left to the decoder, which names the fault.
pub fn check_field_count(encoded: &[u8], depth: u8) -> Result<(), Exception> {
    let mut allowed = MAX_FIELDS;
    if encoded.len() > 2 * MAX_FIELDS && !fits(encoded, depth, &mut allowed) {
        let details = format!("a message lists more than {MAX_FIELDS} entries");
        return Err(Exception::new(MessageTooLarge, details));
    }
    Ok(())
}

fn fits(mut encoded: &[u8], depth: u8, allowed: &mut usize) -> bool {
    while let Ok((field, wire_type)) = decode_key(&mut encoded) {
        let Some(left) = allowed.checked_sub(1) else { return false };
        *allowed = left;
        if wire_type == WireType::LengthDelimited && depth > 1 {
            let size = decode_varint(&mut encoded).ok().and_then(|size| size.try_into().ok());
            let Some(inner) = size.and_then(|size: usize| encoded.split_off(..size)) else { break };
            if !fits(inner, depth - 1, allowed) {
                return false;
            }
        } else if skip_field(wire_type, field, &mut encoded, DecodeContext::default()).is_err() {
            break;
        }
    }
    true
}

#[cfg(test)]
mod tests {
    use prost::Message;

    use super::*;
    use crate::v1::{Call, UpdateAttributeValues, Value, call::Service};

    fn update(values: Vec<Value>) -> Vec<u8> {
        let update = UpdateAttributeValues { values, ..Default::default() };
        Call { number: 1, service: Some(Service::UpdateAttributeValues(update)) }.encode_to_vec()
    }

    #[test]
    fn entries_are_counted_however_they_are_spread_and_their_content_is_not() {
        let half = update(vec![Value::default(); MAX_FIELDS / 2 + 1]);
        assert!(check_field_count(&half.repeat(2), 2).is_err());
        let opaque = update(vec![Value { handle: 1, data: half.repeat(4).into() }]);
        assert_eq!(check_field_count(&opaque, 2), Ok(()));
    }
}
