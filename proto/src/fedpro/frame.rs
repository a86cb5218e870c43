//! Frames: a header of 24 bytes, and a payload.

use bytes::{Buf, BufMut, Bytes, BytesMut};

use crate::{
    Exception,
    ExceptionKind::{MalformedMessage, MessageTooLarge},
};

/// The length of a frame without a payload.
pub const HEADER_BYTES: usize = 24;
/// The only version of the protocol.
pub const VERSION: u32 = 1;
/// No sequence number. Each real one is below this, and after the highest comes 0.
pub const NONE: u32 = 0x8000_0000;

macro_rules! types {
    ($($name:ident = $number:literal,)*) => {
        /// What a frame is.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        #[allow(missing_docs)]
        pub enum Type {
            $($name = $number,)*
        }

        impl Type {
            fn numbered(number: u32) -> Option<Self> {
                match number {
                    $($number => Some(Self::$name),)*
                    _ => None,
                }
            }
        }
    };
}

types! {
    NewSession = 1,
    NewSessionStatus = 2,
    Heartbeat = 3,
    HeartbeatResponse = 4,
    TerminateSession = 5,
    SessionTerminated = 6,
    ResumeRequest = 10,
    ResumeStatus = 11,
    CallRequest = 20,
    CallResponse = 21,
    CallbackRequest = 22,
    CallbackResponse = 23,
}

impl Type {
    /// The length of the payload of a control frame. Only the other frames are acknowledged and
    /// replayed.
    fn control_bytes(self) -> Option<usize> {
        match self {
            Self::Heartbeat | Self::TerminateSession | Self::SessionTerminated => Some(0),
            Self::NewSession | Self::NewSessionStatus | Self::HeartbeatResponse => Some(4),
            Self::ResumeRequest | Self::ResumeStatus => Some(8),
            _ => None,
        }
    }

    /// Whether it is about the session, and carries nothing of HLA.
    pub fn is_control(self) -> bool {
        self.control_bytes().is_some()
    }
}

/// All of a header but the frame's length.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Header {
    /// The sender's number for the frame.
    pub sequence: u32,
    /// 0 until the server has given one.
    pub session: u64,
    /// The number of the last HLA frame that the sender has received.
    pub last_received: u32,
    /// What the frame is.
    pub kind: Type,
}

impl Header {
    /// Appends a frame, whose payload `fill` writes.
    pub fn put(self, out: &mut BytesMut, fill: impl FnOnce(&mut BytesMut)) {
        let start = out.len();
        out.put_u32(0);
        out.put_u32(self.sequence);
        out.put_u64(self.session);
        out.put_u32(self.last_received);
        out.put_u32(self.kind as u32);
        fill(out);
        let length = (out.len() - start) as u32;
        out[start..start + 4].copy_from_slice(&length.to_be_bytes());
    }

    /// The header that `input` begins with and its frame's length, or `None` if more has to come.
    /// A wrong length is refused as soon as its four bytes are there.
    pub fn peek(mut input: &[u8], most_bytes: usize) -> Result<Option<(Self, usize)>, Exception> {
        let malformed = |details: String| Err(Exception::new(MalformedMessage, details));
        let Ok(length) = input.try_get_u32().map(|it| it as usize) else { return Ok(None) };
        if length > most_bytes {
            let details = format!("a frame of {length} bytes is over the limit of {most_bytes}");
            return Err(Exception::new(MessageTooLarge, details));
        } else if length < HEADER_BYTES {
            return malformed(format!("a frame of {length} bytes is shorter than its header"));
        } else if input.len() < HEADER_BYTES - 4 {
            return Ok(None);
        }
        let (sequence, session, last_received, number) =
            (input.get_u32(), input.get_u64(), input.get_u32(), input.get_u32());
        let Some(kind) = Type::numbered(number) else {
            return malformed(format!("there is no frame of type {number}"));
        };
        if kind.control_bytes().is_some_and(|it| HEADER_BYTES + it != length) {
            return malformed(format!("a frame of type {kind:?} cannot have {length} bytes"));
        }
        Ok(Some((Self { sequence, session, last_received, kind }, length)))
    }
}

/// Takes the first frame out of `input`, once all of it is there.
pub fn take(input: &mut BytesMut, most_bytes: usize) -> Result<Option<(Header, Bytes)>, Exception> {
    let whole = Header::peek(input, most_bytes)?.filter(|(_, length)| *length <= input.len());
    Ok(whole.map(|(header, length)| {
        input.advance(HEADER_BYTES);
        (header, input.split_to(length - HEADER_BYTES).freeze())
    }))
}

/// Whether the sequence number `a` comes after `b`, the shorter way round.
pub fn is_after(a: u32, b: u32) -> bool {
    (1..NONE / 2).contains(&(a.wrapping_sub(b) % NONE))
}

#[cfg(test)]
mod tests {
    use fastrand::Rng;

    use super::*;

    const LIMIT: usize = 300;

    fn random_frames(random: &mut Rng) -> Vec<(Header, Bytes)> {
        let frame = |_| {
            let kind =
                std::iter::repeat_with(|| random.u32(..24)).find_map(Type::numbered).unwrap();
            let size = kind.control_bytes().unwrap_or(random.usize(..=LIMIT - HEADER_BYTES));
            let (sequence, session, last_received) = (random.u32(..), random.u64(..), NONE);
            let payload = (0..size).map(|_| random.u8(..)).collect();
            (Header { sequence, session, last_received, kind }, payload)
        };
        (0..8).map(frame).collect()
    }

    fn written(frames: &[(Header, Bytes)]) -> BytesMut {
        let mut out = BytesMut::new();
        frames.iter().for_each(|(header, it)| header.put(&mut out, |out| out.put_slice(it)));
        out
    }

    /// The frames up to the first fault, if the bytes come in random pieces.
    fn read(mut bytes: &[u8], random: &mut Rng) -> (Vec<(Header, Bytes)>, Option<Exception>) {
        let (mut frames, mut input) = (Vec::new(), BytesMut::new());
        while !bytes.is_empty() {
            input.put_slice(bytes.split_off(..random.usize(1..=bytes.len().min(90))).unwrap());
            loop {
                match take(&mut input, LIMIT) {
                    Ok(Some(frame)) => frames.push(frame),
                    Ok(None) => break assert!(input.len() < LIMIT),
                    Err(fault) => return (frames, Some(fault)),
                }
            }
        }
        (frames, None)
    }

    #[test]
    fn frames_are_read_back_however_they_are_cut_up() {
        for mut random in (0..300).map(Rng::with_seed) {
            let frames = random_frames(&mut random);
            assert_eq!(read(&written(&frames), &mut random), (frames, None));
        }
    }

    #[test]
    fn damaged_bytes_give_only_frames_that_they_hold_and_one_verdict() {
        let mut faults = 0;
        for mut random in (0..10_000).map(Rng::with_seed) {
            let mut bytes = written(&random_frames(&mut random)).to_vec();
            for _ in 0..random.usize(1..6) {
                let at = random.usize(..bytes.len());
                match random.u8(..3) {
                    0 => bytes[at] = random.u8(..),
                    1 => bytes.insert(at, random.u8(..)),
                    _ => _ = bytes.remove(at),
                }
            }
            let (frames, fault) = read(&bytes, &mut random);
            assert!(bytes.starts_with(&written(&frames)));
            faults += usize::from(fault.is_some());
            assert_eq!(read(&bytes, &mut random), (frames, fault));
        }
        assert!(faults > 1000);
    }

    #[test]
    fn sequence_numbers_wrap_at_31_bits() {
        assert!(is_after(0, NONE - 1) && is_after(5, 4));
        assert!(!is_after(NONE - 1, 0) && !is_after(4, 4) && !is_after(4, 5));
    }
}
