//! The HTTP/2 frames (RFC 9113) that a connection with a single stream needs.

use bytes::{Buf, BufMut, Bytes, BytesMut};

pub const PREFACE: &[u8] = b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n";
pub const HEADER_BYTES: usize = 9;
/// The longest frame that we take.
pub const MAX_FRAME_BYTES: usize = 1 << 20;

pub const DATA: u8 = 0;
pub const HEADERS: u8 = 1;
pub const RST_STREAM: u8 = 3;
pub const SETTINGS: u8 = 4;
pub const PING: u8 = 6;
pub const WINDOW_UPDATE: u8 = 8;

pub const END_STREAM: u8 = 0x1;
pub const ACK: u8 = 0x1;
pub const END_HEADERS: u8 = 0x4;
const PADDED: u8 = 0x8;

pub const ENABLE_PUSH: u16 = 2;
pub const INITIAL_WINDOW_SIZE: u16 = 4;
pub const MAX_FRAME_SIZE: u16 = 5;

/// The stream number of frames about the whole connection, and that of a client's first stream.
pub const CONNECTION: u32 = 0;
pub const STREAM: u32 = 1;

pub struct Frame {
    pub kind: u8,
    pub flags: u8,
    pub stream: u32,
    pub payload: Bytes,
}

impl Frame {
    /// Takes a whole frame off `input`. If there is none yet, it makes room for the rest.
    pub fn take(input: &mut BytesMut) -> Result<Option<Self>, &'static str> {
        let Some(mut header) = input.get(..HEADER_BYTES) else { return Ok(None) };
        let length = header.get_uint(3) as usize;
        let (kind, flags, stream) = (header.get_u8(), header.get_u8(), get_u31(&mut header));
        if length > MAX_FRAME_BYTES {
            return Err("a frame is too long");
        }
        if input.len() < HEADER_BYTES + length {
            input.reserve(HEADER_BYTES + length - input.len());
            return Ok(None);
        }
        input.advance(HEADER_BYTES);
        Ok(Some(Self { kind, flags, stream, payload: input.split_to(length).freeze() }))
    }

    /// The content of a `DATA` frame.
    pub fn into_data(mut self) -> Result<Bytes, &'static str> {
        if self.flags & PADDED != 0 {
            let padding = self.payload.try_get_u8().map_err(|_| "padding has no length")?;
            let length = self.payload.len().checked_sub(padding.into());
            self.payload.truncate(length.ok_or("padding is longer than its frame")?);
        }
        Ok(self.payload)
    }
}

pub fn get_u31(bytes: &mut impl Buf) -> u32 {
    bytes.get_u32() & !(1 << 31)
}

pub fn put_frame(out: &mut BytesMut, kind: u8, flags: u8, stream: u32, payload: impl Buf) {
    out.reserve(HEADER_BYTES + payload.remaining());
    out.put_uint(payload.remaining() as u64, 3);
    out.put_slice(&[kind, flags]);
    out.put_u32(stream);
    out.put(payload);
}

pub fn put_settings(out: &mut BytesMut, settings: &[(u16, u32)]) {
    let mut payload = Vec::new();
    for &(setting, value) in settings {
        payload.put_u16(setting);
        payload.put_u32(value);
    }
    put_frame(out, SETTINGS, 0, CONNECTION, &payload[..]);
}

pub fn put_window_update(out: &mut BytesMut, stream: u32, bytes: u32) {
    put_frame(out, WINDOW_UPDATE, 0, stream, &bytes.to_be_bytes()[..]);
}

/// A field of a block that `put_headers` has written. A peer that promises a sole link writes so.
pub fn find_header(mut block: Bytes, wanted: &str) -> Option<Bytes> {
    fn text(block: &mut Bytes) -> Option<Bytes> {
        let length = match block.try_get_u8().ok()? {
            short @ ..127 => short.into(),
            127 => prost::decode_length_delimiter(&mut *block).ok()?.checked_add(127)?,
            _ => return None,
        };
        (length <= block.len()).then(|| block.split_to(length))
    }
    while block.try_get_u8() == Ok(0) {
        let (name, value) = (text(&mut block)?, text(&mut block)?);
        if name == wanted {
            return Some(value);
        }
    }
    None
}

/// Writes each field as a literal that is not indexed (RFC 7541, 6.2.2), which needs no table.
pub fn put_headers(out: &mut BytesMut, flags: u8, fields: &[(&str, &str)]) {
    let mut block = Vec::new();
    for (name, value) in fields {
        block.push(0);
        for text in [name, value] {
            block.push(text.len().min(127) as u8);
            if let Some(more) = text.len().checked_sub(127) {
                prost::encoding::encode_varint(more as u64, &mut block);
            }
            block.put_slice(text.as_bytes());
        }
    }
    put_frame(out, HEADERS, END_HEADERS | flags, STREAM, &block[..]);
}
