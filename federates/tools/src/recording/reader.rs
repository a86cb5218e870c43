//! Reads a recording from its start, in bounded memory. It needs no index, which a killed recorder
//! has not written.

use std::{
    collections::BTreeMap,
    fs::File,
    io::{Read, Seek, SeekFrom},
    path::Path,
    time::Duration,
};

use anyhow::{Context, Result, bail, ensure};
use mcap::{
    McapError,
    records::Record,
    sans_io::{LinearReadEvent, LinearReader, LinearReaderOptions},
};
use muster_sdk::{TimeType, fom::Source};

use super::{FORMAT, METADATA, MODEL};
use crate::tap::Entry;

/// A model may take 64 MiB.
const MOST_RECORD_BYTES: usize = 128 << 20;

pub enum Item {
    Note(BTreeMap<String, String>),
    Model(Vec<u8>),
    /// With its time in nanoseconds since 1970.
    Entry(u64, Entry),
}

#[derive(Clone, Debug, PartialEq)]
pub enum Ending {
    Whole,
    CutShort,
    Damaged(String),
}

pub struct Reader {
    file: File,
    mcap: LinearReader,
    sequence: u32,
}

/// What one pass over a recording has found.
pub struct Survey {
    pub federation: String,
    pub model: Source,
    pub time_type: TimeType,
    /// In nanoseconds since 1970, by the recorder's clock.
    pub start: u64,
    pub length: Duration,
    /// The world clock's time at `start`, if the recorder came to know it.
    pub world_start: Option<Duration>,
    pub entries: u64,
    /// The updates and interactions that the recorder missed.
    pub missed: u64,
    pub ending: Ending,
}

impl Reader {
    pub fn open(path: &Path) -> Result<Self> {
        let file = File::open(path).with_context(|| format!("cannot read {}", path.display()))?;
        let options = LinearReaderOptions::default().with_prevalidate_chunk_crcs(true);
        let mcap =
            LinearReader::new_with_options(options.with_record_length_limit(MOST_RECORD_BYTES));
        Ok(Self { file, mcap, sequence: 0 })
    }

    pub fn next(&mut self) -> Result<Item, Ending> {
        let damaged = |why: &dyn ToString| Ending::Damaged(why.to_string());
        loop {
            let (opcode, data) = match self.mcap.next_event().ok_or(Ending::Whole)? {
                Ok(LinearReadEvent::Record { opcode, data }) => (opcode, data),
                Ok(LinearReadEvent::ReadRequest(wanted)) => {
                    let read = self.file.read(self.mcap.insert(wanted.clamp(1, 1 << 20)));
                    self.mcap.notify_read(read.map_err(|why| damaged(&why))?);
                    continue;
                }
                Err(McapError::UnexpectedEof) if !was_finished(&self.file) => {
                    return Err(Ending::CutShort);
                }
                Err(why) => return Err(damaged(&why)),
            };
            return Ok(match mcap::parse_record(opcode, data).map_err(|why| damaged(&why))? {
                Record::Metadata(it) if it.name == METADATA => Item::Note(it.metadata),
                Record::Attachment { header, data, .. } if header.name == MODEL => {
                    Item::Model(data.into())
                }
                Record::Message { header, data } => {
                    self.sequence = self.sequence.wrapping_add(1);
                    if header.sequence != self.sequence {
                        return Err(damaged(&"messages are missing"));
                    }
                    Item::Entry(
                        header.log_time,
                        ciborium::from_reader(&*data).map_err(|why| damaged(&why))?,
                    )
                }
                Record::Statistics(it) if it.message_count as u32 != self.sequence => {
                    return Err(damaged(&"messages are missing"));
                }
                _ => continue,
            });
        }
    }
}

fn was_finished(mut file: &File) -> bool {
    let mut last = [0; 8];
    file.seek(SeekFrom::End(-8)).is_ok_and(|at| at > 0)
        && file.read_exact(&mut last).is_ok()
        && last == mcap::MAGIC
}

impl Survey {
    pub fn of(path: &Path) -> Result<Self> {
        let (mut reader, shown) = (Reader::open(path)?, path.display());
        let Ok(Item::Note(mut notes)) = reader.next() else {
            bail!("{shown} is not a recording of `muster record`");
        };
        let format = notes.get("format").cloned().unwrap_or_default();
        ensure!(
            format == FORMAT.to_string(),
            "{shown} has format {format:.20}, and this Muster reads {FORMAT}"
        );
        let (mut model, mut last, mut entries, mut missed) = (None, 0, 0, 0u64);
        let ending = loop {
            match reader.next() {
                Ok(Item::Note(more)) => notes.extend(more),
                Ok(Item::Model(text)) => model = Some(Source::new(MODEL, text)),
                Ok(Item::Entry(time, entry)) => {
                    (last, entries) = (time.max(last), entries + 1);
                    if let Entry::Gap { updates, interactions } = entry {
                        missed = missed.saturating_add(updates).saturating_add(interactions);
                    }
                }
                Err(ending) => break ending,
            }
        };
        let number = |key: &str| notes.get(key)?.parse::<u64>().ok();
        let (start, model) =
            number("start").zip(model).with_context(|| format!("{shown} ends before its model"))?;
        Ok(Self {
            federation: notes.get("federation").cloned().unwrap_or_default(),
            model,
            time_type: if notes.get("time_type").is_some_and(|it| it == "integer64") {
                TimeType::Integer
            } else {
                TimeType::Float
            },
            start,
            length: Duration::from_nanos(
                number("end").unwrap_or(0).max(last).saturating_sub(start),
            ),
            world_start: number("world_start").map(Duration::from_nanos),
            entries,
            missed,
            ending,
        })
    }
}
