//! `muster record` and `muster replay`. `docs/recording.md` has the format.

mod names;
mod puppet;
mod reader;
pub mod record;
pub mod replay;
mod writer;

pub use self::reader::{Ending, Survey};

const FORMAT: u32 = 1;
/// The name of the records of metadata. A later one adds to an earlier.
const METADATA: &str = "muster";
/// The name of the attachments. A later one holds all of an earlier.
const MODEL: &str = "model.toml";
