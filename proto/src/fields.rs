//! A bound on what decoding a message can cost.
//!
//! An empty entry of a list takes 2 bytes on the wire and dozens in memory, so a limit on a
//! message's size alone would let it grow twentyfold.

use prost::encoding::{DecodeContext, WireType, decode_key, decode_varint, skip_field};

use crate::{Exception, ExceptionKind::MessageTooLarge};

/// More than any limit of the core lets one list have.
pub(crate) const MAX_FIELDS: usize = 1 << 18;

/// The lists in a `Call` whose entries hold lists of messages, by the field numbers of the service
/// and of the list: those of `update_together`, `commit_region_modifications` and `hand_over`.
const NESTED_LISTS: [(u32, u32); 3] = [(4, 1), (171, 1), (300, 5)];
/// The service that holds another, under the number that it has in a `Call`.
const EXPRESS: u32 = 5;

/// Refuses a message that has too many fields in its first `depth` levels. Only a `Call` has more
/// than one that can be told from opaque bytes.
/// What does not parse is left to the decoder, which names the fault.
pub fn check_field_count(encoded: &[u8], depth: u8) -> Result<(), Exception> {
    let mut allowed = MAX_FIELDS;
    if encoded.len() > 2 * MAX_FIELDS && !fits(encoded, None, depth, &mut allowed) {
        let details = format!("a message lists more than {MAX_FIELDS} entries");
        return Err(Exception::new(MessageTooLarge, details));
    }
    Ok(())
}

/// `parent` is the number of the field that holds `encoded`.
fn fits(mut encoded: &[u8], parent: Option<u32>, depth: u8, allowed: &mut usize) -> bool {
    while let Ok((field, wire_type)) = decode_key(&mut encoded) {
        let Some(left) = allowed.checked_sub(1) else { return false };
        *allowed = left;
        let is_message =
            || parent.is_none_or(|it| it == EXPRESS || NESTED_LISTS.contains(&(it, field)));
        if wire_type == WireType::LengthDelimited && depth > 1 && is_message() {
            let size = decode_varint(&mut encoded).ok().and_then(|size| size.try_into().ok());
            let Some(inner) = size.and_then(|size: usize| encoded.split_off(..size)) else { break };
            let is_wrapping = parent.is_none() && field == EXPRESS;
            if !fits(inner, Some(field), depth - u8::from(!is_wrapping), allowed) {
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
    use crate::v1::{
        Call, CommitRegionModifications, HandOver, ObjectValues, Range, RegionRanges,
        UpdateAttributeValues, UpdateTogether, Value, call::Service,
    };

    fn check(service: Service) -> Result<(), Exception> {
        check_field_count(&Call { number: 1, service: Some(service) }.encode_to_vec(), 3)
    }

    fn update(values: Vec<Value>) -> Vec<u8> {
        let update = UpdateAttributeValues { values, ..Default::default() };
        Call { number: 1, service: Some(Service::UpdateAttributeValues(update)) }.encode_to_vec()
    }

    #[test]
    fn entries_are_counted_however_they_are_spread_and_their_content_is_not() {
        let half = update(vec![Value::default(); MAX_FIELDS / 2 + 1]);
        assert!(check_field_count(&half.repeat(2), 3).is_err());
        let opaque = update(vec![Value { handle: 1, data: half.repeat(4).into() }]);
        assert_eq!(check_field_count(&opaque, 3), Ok(()));
    }

    #[test]
    fn the_lists_within_units_handovers_and_commits_are_counted() {
        let values = vec![ObjectValues { object: 1, values: vec![Value::default(); MAX_FIELDS] }];
        let regions = vec![RegionRanges { region: 1, ranges: vec![Range::default(); MAX_FIELDS] }];
        for service in [
            Service::HandOver(HandOver { final_values: values.clone(), ..Default::default() }),
            Service::UpdateTogether(UpdateTogether { updates: values, ..Default::default() }),
            Service::CommitRegionModifications(CommitRegionModifications { regions }),
        ] {
            assert_eq!(check(service).unwrap_err().kind(), MessageTooLarge);
        }
    }

    #[test]
    fn tags_and_values_beside_those_lists_are_not_read() {
        let tag = bytes::Bytes::from([0x0a, 0].repeat(2 * MAX_FIELDS));
        let values = vec![Value { handle: 1, data: tag.clone() }];
        let updates = vec![ObjectValues { object: 1, values }];
        let handover =
            HandOver { final_values: updates.clone(), tag: tag.clone(), ..Default::default() };
        assert_eq!(check(Service::HandOver(handover)), Ok(()));
        let unit = UpdateTogether { updates, tag, sequence: 0, ..Default::default() };
        assert_eq!(check(Service::UpdateTogether(unit)), Ok(()));
    }
}
