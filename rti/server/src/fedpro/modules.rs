//! Gets the text of modules that come as files, as ZIP archives or as names.

use std::{
    fmt::Display,
    fs::{self, File},
    io::{self, Read},
    path::{Path, PathBuf},
};

use flate2::bufread::DeflateDecoder;
use muster_fom::MAX_SET_BYTES;
use muster_proto::{
    Exception,
    ExceptionKind::{
        self, CouldNotOpenFOM, CouldNotOpenMIM, DesignatorIsHLAstandardMIM, ErrorReadingFOM,
        ErrorReadingMIM, MessageTooLarge,
    },
    fedpro::{FomModule, fom_module::FomModule as Form},
    v1,
};
use muster_rti_core::check_management_module;
use rawzip::{CompressionMethod, ZipArchive};

const STANDARD_MIM: &str = "HLAstandardMIM";
const MOST_MODULES: usize = 4096;

/// The management module comes first. This reads files and may take a while.
pub fn gather(
    management: Option<FomModule>,
    modules: Vec<FomModule>,
    folder: Option<&Path>,
) -> Result<Vec<v1::FomModule>, Exception> {
    let (found, room) = (Vec::new(), MAX_SET_BYTES);
    let mut set = Set { found, room, folder, unopened: CouldNotOpenMIM, unread: ErrorReadingMIM };
    if let Some(module) = management {
        if matches!(&module.fom_module, Some(Form::Url(name)) if name == STANDARD_MIM) {
            let details = "every federation has it; create this one without naming a MIM";
            return Err(Exception::new(DesignatorIsHLAstandardMIM, details));
        }
        set.add(module)?;
        set.found.iter().try_for_each(check_management_module)?;
    }
    (set.unopened, set.unread) = (CouldNotOpenFOM, ErrorReadingFOM);
    modules.into_iter().try_for_each(|module| set.add(module))?;
    Ok(set.found)
}

struct Set<'a> {
    found: Vec<v1::FomModule>,
    room: usize,
    folder: Option<&'a Path>,
    unopened: ExceptionKind,
    unread: ExceptionKind,
}

impl Set<'_> {
    fn add(&mut self, module: FomModule) -> Result<(), Exception> {
        match module.fom_module {
            Some(Form::File(file)) => {
                self.read(&file.name, file.content.len() as u64, &*file.content)
            }
            Some(Form::CompressedModule(archive)) => self.unpack(&archive),
            Some(Form::Url(designator)) => self.open(&designator),
            None => Err(Exception::new(self.unopened, "a module has neither a name nor content")),
        }
    }

    fn unpack(&mut self, archive: &[u8]) -> Result<(), Exception> {
        let (kind, before) = (self.unread, self.found.len());
        let damaged = |why: &dyn Display| {
            Exception::new(kind, format!("a module's ZIP archive cannot be read: {why}"))
        };
        let archive = ZipArchive::from_slice(archive).map_err(|why| damaged(&why))?;
        let mut entries = archive.entries();
        while let Some(entry) = entries.next_entry().map_err(|why| damaged(&why))? {
            if entry.is_dir() {
                continue;
            }
            let name = String::from_utf8_lossy(entry.file_path().as_ref()).into_owned();
            let packed = archive.get_entry(entry.wayfinder()).map_err(|why| damaged(&why))?;
            let text: Box<dyn Read> = match entry.compression_method() {
                CompressionMethod::DEFLATE => Box::new(DeflateDecoder::new(packed.data())),
                CompressionMethod::STORE => Box::new(packed.data()),
                _ => return Err(damaged(&format!("{name:.256?} is neither stored nor deflated"))),
            };
            self.read(&name, entry.uncompressed_size_hint(), packed.verifying_reader(text))?;
        }
        if self.found.len() == before { Err(damaged(&"it holds no file")) } else { Ok(()) }
    }

    /// Only the designator's last part counts, so it cannot lead out of the folder or to a host.
    fn open(&mut self, designator: &str) -> Result<(), Exception> {
        let kind = self.unopened;
        let missing = |why: &dyn Display| {
            let details = format!("{designator:.256?} came as a name without content, and {why}");
            Exception::new(kind, details)
        };
        let advice = "the RTI has no folder of modules; check the federate's path to it, or start \
                      `muster rti` with `--fom-dir DIR`";
        let folder = self.folder.ok_or_else(|| missing(&advice))?;
        let name = designator.rsplit(['/', '\\']).next().unwrap_or(designator);
        let unopened =
            |why| missing(&format!("the RTI's folder of modules does not give it: {why}"));
        let file = find(folder, name).and_then(File::open).map_err(unopened)?;
        self.read(name, file.metadata().map_err(unopened)?.len(), file)
    }

    /// `claimed` lets an honest excess be refused unread.
    fn read(&mut self, name: &str, claimed: u64, text: impl Read) -> Result<(), Exception> {
        let (room, mut content) = (self.room as u64, Vec::new());
        if claimed <= room {
            let unread =
                |why| Exception::new(self.unread, format!("{name:.256?} cannot be read: {why}"));
            text.take(room + 1).read_to_end(&mut content).map_err(unread)?;
        }
        if claimed > room || content.len() > self.room || self.found.len() == MOST_MODULES {
            let most = MAX_SET_BYTES >> 20;
            let details = format!(
                "with {name:.256?}, the modules are over {most} MiB or {MOST_MODULES} files"
            );
            return Err(Exception::new(MessageTooLarge, details));
        }
        self.room -= content.len();
        self.found.push(v1::FomModule { name: name.into(), content: content.into() });
        Ok(())
    }
}

/// Letter case counts only where it tells two files apart.
fn find(folder: &Path, name: &str) -> io::Result<PathBuf> {
    let folder = folder.canonicalize()?;
    let names =
        fs::read_dir(&folder)?.filter_map(|entry| entry.ok()?.file_name().into_string().ok());
    let like =
        names.filter(|it| it.eq_ignore_ascii_case(name)).min_by_key(|it| (it != name, it.clone()));
    let path = like.map(|it| folder.join(it).canonicalize()).transpose()?;
    let inside = path.filter(|it| it.starts_with(&folder) && it.is_file());
    inside.ok_or_else(|| io::Error::other("no such file lies in it"))
}
