//! The 64 bytes that every message of the benchmark carries.

use anyhow::{Context, Result, ensure};

const BYTES: usize = 64;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Payload {
    pub sequence: u64,
    pub source: u32,
}

impl Payload {
    pub fn numbered(sequence: u64) -> Self {
        Self { sequence, source: 0 }
    }

    /// A valid `HLAopaqueData`: its length, the source, the sequence, and a pattern.
    pub fn encode(self) -> [u8; BYTES] {
        let mut bytes = [self.sequence as u8; BYTES];
        bytes[..4].copy_from_slice(&(BYTES as u32 - 4).to_be_bytes());
        bytes[4..8].copy_from_slice(&self.source.to_le_bytes());
        bytes[8..16].copy_from_slice(&self.sequence.to_le_bytes());
        bytes
    }

    /// Reads the only value of a message, and checks each of its bytes.
    pub fn decode<'a, H>(mut values: impl Iterator<Item = (H, &'a [u8])>) -> Result<Self> {
        let (_, bytes) = values.next().context("a message came with no value")?;
        ensure!(bytes.len() == BYTES && values.next().is_none(), "a payload was damaged");
        let payload = Self {
            source: u32::from_le_bytes(bytes[4..8].try_into()?),
            sequence: u64::from_le_bytes(bytes[8..16].try_into()?),
        };
        ensure!(payload.encode() == bytes, "a payload was damaged");
        Ok(payload)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_changed_byte_passes_for_the_payload_that_was_sent() {
        let sent = Payload { sequence: 70_000, source: 9 };
        let decode = |bytes: &[u8]| Payload::decode([((), bytes)].into_iter()).ok();
        assert_eq!(decode(&sent.encode()), Some(sent));
        assert_eq!(decode(&sent.encode()[1..]), None);
        for index in 0..BYTES {
            let mut bytes = sent.encode();
            bytes[index] ^= 1;
            assert_ne!(decode(&bytes), Some(sent), "byte {index}");
        }
    }
}
