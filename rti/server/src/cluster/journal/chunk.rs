//! One message of a journal's stream: the format's number, a header in CBOR, and part of a record.

use bytes::Bytes;
use serde::{Deserialize, Serialize};
use uuid::Uuid;

use crate::cluster::{FORMAT, encoding};

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Kind {
    /// Inputs, which follow the record before.
    Inputs,
    /// It stands for all that came before.
    Snapshot,
    /// A new host's first, after which the old one can append nothing.
    Fence,
    /// The federation has ended.
    End,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Header {
    pub kind: Kind,
    /// The node that wrote it.
    pub author: Uuid,
    /// The only core that can go on from here. Absent if there is nothing to replay.
    pub core: Option<String>,
    /// How many messages back the last whole snapshot begins.
    pub snapshot_behind: u64,
    pub is_first: bool,
    pub is_last: bool,
}

pub struct Chunk {
    pub header: Header,
    pub content: Bytes,
}

pub enum Unread {
    Newer(u32),
    Damaged(String),
}

impl Header {
    /// Whether more of its snapshot follows.
    pub fn is_part(&self) -> bool {
        self.kind == Kind::Snapshot && !self.is_last
    }
}

impl Chunk {
    pub fn encode(&self) -> Bytes {
        let mut bytes = Vec::with_capacity(self.content.len() + 128);
        bytes.extend(FORMAT.to_be_bytes());
        encoding::put(&mut bytes, &self.header);
        bytes.extend_from_slice(&self.content);
        bytes.into()
    }

    pub fn decode(bytes: &Bytes) -> Result<Self, Unread> {
        let too_short = || Unread::Damaged("a message is too short".into());
        let (format, mut rest) = bytes.split_first_chunk().ok_or_else(too_short)?;
        let format = u32::from_be_bytes(*format);
        if format > FORMAT {
            return Err(Unread::Newer(format));
        }
        let header = encoding::take(&mut rest).map_err(Unread::Damaged)?;
        Ok(Self { header, content: bytes.slice(bytes.len() - rest.len()..) })
    }
}

/// The records from the last whole snapshot on. One that its host did not finish was seen by no one.
pub fn assemble(chunks: impl IntoIterator<Item = Chunk>) -> Vec<Vec<u8>> {
    let (mut records, mut open) = (Vec::new(), None);
    for Chunk { header, content } in chunks {
        if header.is_first {
            open = Some(Vec::new());
        }
        open.iter_mut().for_each(|record| record.extend_from_slice(&content));
        match (open.take_if(|_| header.is_last), header.kind) {
            (Some(record), Kind::Snapshot) => records = vec![record],
            (Some(record), Kind::Inputs) if !records.is_empty() => records.push(record),
            _ => {}
        }
    }
    records
}

#[cfg(test)]
mod tests {
    use super::{Kind::*, *};

    fn chunk(kind: Kind, content: &'static str) -> Chunk {
        let (is_first, is_last) = (content.starts_with('<'), content.ends_with('>'));
        let header =
            Header { kind, author: Uuid::nil(), core: None, snapshot_behind: 0, is_first, is_last };
        Chunk::decode(&Chunk { header, content: content.into() }.encode()).ok().unwrap()
    }

    #[test]
    fn only_whole_records_since_the_last_whole_snapshot_count() {
        let records = assemble([
            chunk(Snapshot, "purged>"),
            chunk(Inputs, "<old>"),
            chunk(Snapshot, "<a"),
            chunk(Snapshot, "b>"),
            chunk(Inputs, "<c>"),
            chunk(Snapshot, "<cut"),
            chunk(Fence, "<>"),
            chunk(Inputs, "<d>"),
            chunk(Inputs, "<cut"),
        ]);
        assert_eq!(records, [&b"<ab>"[..], b"<c>", b"<d>"]);
    }
}
