//! Handles and times, each a message of one field of bytes whose length the server chooses.

use bytes::{Buf, BufMut, Bytes};
use prost::{
    DecodeError, Message,
    encoding::{self, DecodeContext, WireType},
};

const DATA_FIELD: u32 = 1;

/// `None` stands for bytes of another length, which no server of ours has given out.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Fixed<const LENGTH: usize>(pub Option<[u8; LENGTH]>);

/// The handle of a federate, or of a part of the model.
pub type Handle = Fixed<4>;
/// The handle of an object or a region, or a time or an interval.
pub type Wide = Fixed<8>;
/// The handle of a message that can be retracted.
pub type RetractionHandle = Fixed<20>;

impl Handle {
    /// The handle that has this number.
    pub fn of(number: u32) -> Self {
        Self(Some(number.to_be_bytes()))
    }

    /// Its number, or else 0, which is never a valid one.
    pub fn number(self) -> u32 {
        self.0.map_or(0, u32::from_be_bytes)
    }
}

impl Wide {
    /// The handle that has this number.
    pub fn of(number: u64) -> Self {
        Self(Some(number.to_be_bytes()))
    }

    /// Its number, or else 0, which is never a valid one.
    pub fn number(self) -> u64 {
        self.0.map_or(0, u64::from_be_bytes)
    }
}

impl RetractionHandle {
    /// Pitch's Java client compares only bytes 4 to 7, so those hold the low 12 bits of the producer
    /// and the low 20 of the number.
    pub fn of(producer: u32, number: u64) -> Self {
        let (mut bytes, digest) = ([0; 20], (producer << 20) | (number as u32 & 0xf_ffff));
        bytes[4..8].copy_from_slice(&digest.to_be_bytes());
        bytes[8..12].copy_from_slice(&producer.to_be_bytes());
        bytes[12..].copy_from_slice(&number.to_be_bytes());
        Self(Some(bytes))
    }

    /// The message's number, if it is this producer's.
    pub fn number_at(self, producer: u32) -> Option<u64> {
        let number = u64::from_be_bytes(*self.0?.last_chunk()?);
        (self == Self::of(producer, number)).then_some(number)
    }
}

impl<const LENGTH: usize> Message for Fixed<LENGTH> {
    fn encode_raw(&self, out: &mut impl BufMut) {
        if let Some(bytes) = &self.0 {
            encoding::encode_key(DATA_FIELD, WireType::LengthDelimited, out);
            encoding::encode_varint(LENGTH as u64, out);
            out.put_slice(bytes);
        }
    }

    fn merge_field(
        &mut self,
        field: u32,
        wire_type: WireType,
        input: &mut impl Buf,
        context: DecodeContext,
    ) -> Result<(), DecodeError> {
        if field != DATA_FIELD {
            return encoding::skip_field(wire_type, field, input, context);
        }
        let mut data = Bytes::new();
        encoding::bytes::merge(wire_type, &mut data, input, context)?;
        self.0 = data[..].try_into().ok();
        Ok(())
    }

    fn encoded_len(&self) -> usize {
        self.0.map_or(0, |_| 1 + encoding::encoded_len_varint(LENGTH as u64) + LENGTH)
    }

    fn clear(&mut self) {
        self.0 = None;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn bytes_of_another_length_are_no_handle() {
        let encoded = Handle::of(7).encode_to_vec();
        assert_eq!(encoded, [0x0a, 4, 0, 0, 0, 7]);
        assert_eq!(Handle::decode(&*encoded).unwrap().number(), 7);
        assert_eq!(Wide::decode(&*encoded).unwrap().number(), 0);
    }

    #[test]
    fn retraction_handles_differ_where_clients_look_and_are_only_their_producers() {
        let handles =
            [(1, 1), (1, 2), (2, 1), (1, 1_000_000)].map(|(by, it)| RetractionHandle::of(by, it));
        let starts =
            std::collections::BTreeSet::from(handles.map(|it| it.0.unwrap()[..8].to_vec()));
        assert!(starts.len() == 4 && starts.iter().all(|it| it.starts_with(&[0; 4])));
        assert_eq!(handles.map(|it| it.number_at(1)), [Some(1), Some(2), None, Some(1_000_000)]);
    }
}
