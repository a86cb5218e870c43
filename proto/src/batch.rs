//! `CallBatch` and `CallbackBatch`, built and taken apart as bytes.
//!
//! A protobuf message is the concatenation of its fields. So a callback that was encoded once is
//! copied into each receiver's batch, and one bad call does not spoil those beside it.

use bytes::{Buf, BufMut, Bytes};
use prost::{
    Message,
    encoding::{WireType, decode_key, decode_varint, encode_key, encode_varint},
};

use crate::{Exception, ExceptionKind, v1::Flow};
pub use crate::{fields::check_field_count, retained::Retained};

const ITEM_FIELD: u32 = 1;
const FLOW_FIELD: u32 = 2;

/// Appends a call or a callback to a batch. Returns what it costs in credit.
pub fn put_item(batch: &mut Vec<u8>, item: &impl Message) -> usize {
    put_field(batch, ITEM_FIELD, item)
}

/// Appends the state of the link to a batch.
pub fn put_flow(batch: &mut Vec<u8>, flow: &Flow) {
    put_field(batch, FLOW_FIELD, flow);
}

fn put_field(batch: &mut impl BufMut, field: u32, message: &impl Message) -> usize {
    let size = message.encoded_len();
    encode_key(field, WireType::LengthDelimited, batch);
    encode_varint(size as u64, batch);
    message.encode_raw(batch);
    size
}

/// One field of a batch.
#[derive(Debug, PartialEq)]
pub enum Part {
    /// An encoded call or callback. Its length is its cost in credit.
    Item(Bytes),
    /// The state of the link.
    Flow(Flow),
}

/// The parts of a batch, in order. It ends after the first error.
#[derive(Clone, Debug, Default)]
pub struct Parts(Bytes);

impl Parts {
    /// Begins to read a batch.
    pub fn of(batch: Bytes) -> Self {
        Self(batch)
    }

    /// How many bytes of the batch are left.
    pub fn remaining(&self) -> usize {
        self.0.len()
    }

    /// What is left of the batch.
    pub fn into_rest(self) -> Bytes {
        self.0
    }

    /// The next part if it is an item, without the cost of sharing the batch. It may miss one.
    #[inline]
    pub fn peek_item(&self) -> Option<(&[u8], usize)> {
        let mut rest = self.0.strip_prefix(&[(ITEM_FIELD as u8) << 3 | 2])?;
        let size = usize::try_from(decode_varint(&mut rest).ok()?).ok()?;
        Some((rest.split_off(..size)?, self.0.len() - rest.len()))
    }

    /// Passes over an item, by the length that [`peek_item`](Self::peek_item) gave with it.
    pub fn pass(&mut self, length: usize) {
        self.0.advance(length);
    }

    fn read_field(&mut self) -> Result<Option<Part>, String> {
        let describe = |error: prost::DecodeError| error.to_string();
        let mut rest = &self.0[..];
        let (field, wire_type) = decode_key(&mut rest).map_err(describe)?;
        let size = match wire_type {
            WireType::LengthDelimited => decode_varint(&mut rest).map_err(describe)?,
            _ if field <= FLOW_FIELD => return Err(format!("field {field} is not a message")),
            WireType::Varint => decode_varint(&mut rest).map(|_| 0).map_err(describe)?,
            WireType::ThirtyTwoBit => 4,
            WireType::SixtyFourBit => 8,
            WireType::StartGroup | WireType::EndGroup => return Err("it holds a group".into()),
        };
        if size > rest.len() as u64 {
            return Err(format!("field {field} runs past the end"));
        }
        self.0.advance(self.0.len() - rest.len());
        let content = self.0.split_to(size as usize);
        Ok(match field {
            ITEM_FIELD => Some(Part::Item(content)),
            FLOW_FIELD => Some(Part::Flow(Flow::decode(&content[..]).map_err(describe)?)),
            _ => None,
        })
    }
}

impl Iterator for Parts {
    type Item = Result<Part, Exception>;

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        let Some((item, length)) = self.peek_item() else { return self.next_of_any_kind() };
        let size = item.len();
        self.pass(length - size);
        Some(Ok(Part::Item(self.0.split_to(size))))
    }
}

impl Parts {
    fn next_of_any_kind(&mut self) -> Option<Result<Part, Exception>> {
        while !self.0.is_empty() {
            match self.read_field() {
                Ok(Some(part)) => return Some(Ok(part)),
                Ok(None) => {}
                Err(cause) => {
                    self.0.clear();
                    let details = format!("a batch could not be read: {cause}");
                    return Some(Err(Exception::new(ExceptionKind::MalformedMessage, details)));
                }
            }
        }
        None
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::v1::{Call, CallBatch};

    fn sample() -> CallBatch {
        let calls = (1..=3).map(|number| Call { number, service: None }).collect();
        CallBatch { calls, flow: Some(Flow { credit: 9, ..Flow::default() }) }
    }

    #[test]
    fn a_built_batch_is_what_protobuf_would_write() {
        let mut built = Vec::new();
        for call in &sample().calls {
            assert_eq!(put_item(&mut built, call), call.encoded_len());
        }
        put_flow(&mut built, &sample().flow.unwrap());
        assert_eq!(built, sample().encode_to_vec());
    }

    #[test]
    fn fields_of_a_later_release_are_skipped() {
        let mut bytes = vec![0x18, 0x05, 0x22, 0x01, 0xff, 0x2d, 1, 2, 3, 4];
        sample().encode(&mut bytes).unwrap();
        let parts: Vec<_> = Parts::of(bytes.into()).map(Result::unwrap).collect();
        assert_eq!(parts.len(), 4);
        assert_eq!(parts[3], Part::Flow(sample().flow.unwrap()));
    }

    #[test]
    fn a_cut_batch_ends_with_a_named_error() {
        let mut bytes = sample().encode_to_vec();
        bytes.pop();
        let last = Parts::of(bytes.into()).last().unwrap();
        assert_eq!(last.unwrap_err().kind(), ExceptionKind::MalformedMessage);
    }
}
