//! Writes a recording.

use std::{
    collections::{BTreeMap, HashMap},
    fs::File,
    io::BufWriter,
};

use anyhow::Result;
use mcap::{Attachment, Compression, WriteOptions, records};
use muster_sdk::fom::{Format, Model};

use super::{FORMAT, METADATA, MODEL};
use crate::tap::Entry;

pub struct Writer {
    mcap: mcap::Writer<BufWriter<File>>,
    channels: HashMap<String, u16>,
    sequence: u32,
    scratch: Vec<u8>,
}

impl Writer {
    pub fn new(file: File) -> Result<Self> {
        // A chunk is then written only when it is whole, so a kill leaves none with a wrong length.
        let options = WriteOptions::new().disable_seeking(true).compression(Some(Compression::Lz4));
        let mcap = options
            .library(concat!("muster ", env!("CARGO_PKG_VERSION")))
            .create(BufWriter::new(file))?;
        let mut writer = Self { mcap, channels: HashMap::new(), sequence: 0, scratch: Vec::new() };
        writer.note("format", FORMAT)?;
        Ok(writer)
    }

    pub fn note(&mut self, key: &str, value: impl ToString) -> Result<()> {
        let metadata = [(key.into(), value.to_string())].into();
        Ok(self.mcap.write_metadata(&records::Metadata { name: METADATA.into(), metadata })?)
    }

    pub fn attach(&mut self, model: &Model, time: u64) -> Result<()> {
        let data = model.convert(Format::Toml).text.into_bytes().into();
        let (name, media_type) = (MODEL.into(), "application/toml".into());
        Ok(self.mcap.attach(&Attachment {
            log_time: time,
            create_time: time,
            name,
            media_type,
            data,
        })?)
    }

    /// `time` is in nanoseconds since 1970.
    pub fn write(&mut self, entry: &Entry, time: u64) -> Result<()> {
        let topic = match entry {
            Entry::Discovered { class, .. }
            | Entry::Updated { class, .. }
            | Entry::Removed { class, .. } => {
                format!("/objects/{class}")
            }
            Entry::Interaction { class, .. } => format!("/interactions/{class}"),
            _ => "/federation".into(),
        };
        let channel_id = match self.channels.get(&topic) {
            Some(&known) => known,
            None => {
                let added = self.mcap.add_channel(0, &topic, "cbor", &BTreeMap::new())?;
                *self.channels.entry(topic).or_insert(added)
            }
        };
        self.scratch.clear();
        ciborium::into_writer(entry, &mut self.scratch)?;
        self.sequence = self.sequence.wrapping_add(1);
        let header = records::MessageHeader {
            channel_id,
            sequence: self.sequence,
            log_time: time,
            publish_time: time,
        };
        Ok(self.mcap.write_to_known_channel(&header, &self.scratch)?)
    }

    /// What has been written so far can then be played, whatever becomes of this process.
    pub fn flush(&mut self) -> Result<()> {
        Ok(self.mcap.flush()?)
    }

    pub fn finish(mut self) -> Result<()> {
        self.mcap.finish()?;
        Ok(self.mcap.into_inner().into_inner()?.sync_all()?)
    }

    /// After a failure. To be dropped, the MCAP writer would have to write, and panics if it cannot.
    pub fn abandon(self) {
        std::mem::forget(self.mcap);
    }
}
