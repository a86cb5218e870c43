//! A federation file. `docs/operating.md` describes it.

use std::{
    collections::{BTreeMap, BTreeSet},
    env,
    path::{Path, PathBuf},
    time::Duration,
};

use anyhow::Result;
use muster_sdk::{
    TimeType,
    fom::{Model, Source},
};
use serde::Deserialize;

use crate::settings::{CheckArguments, File, Table};

const MOST_FEDERATES: usize = 4096;
/// What arguments and variables may hold in braces.
pub const PLACEHOLDERS: [&str; 6] = ["name", "index", "restart", "federation", "rti", "fedpro"];

pub struct Plan {
    pub federation: String,
    pub modules: Vec<Source>,
    pub time_type: TimeType,
    /// The RTI to use, or how to reach the one that is started.
    pub address: Option<String>,
    /// Present if an RTI is to be started.
    pub rti_options: Option<Vec<String>>,
    pub duration: Option<Duration>,
    pub start_label: String,
    pub start_timeout: Duration,
    pub stop_timeout: Duration,
    pub federates: Vec<Seat>,
}

/// One federate.
#[derive(Clone)]
pub struct Seat {
    pub name: String,
    pub index: usize,
    /// It is told by its type, since it picks its name itself.
    pub federate_type: Option<String>,
    /// Absent if it is started elsewhere.
    pub program: Option<Program>,
    pub is_required: bool,
    pub gets_signal: bool,
    pub ends_run: bool,
    pub restart: Restart,
    pub most_restarts: u32,
}

#[derive(Clone)]
pub struct Program {
    /// Absent for `muster` itself.
    pub path: Option<PathBuf>,
    pub arguments: Vec<String>,
    pub variables: BTreeMap<String, String>,
    pub folder: PathBuf,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Restart {
    Never,
    OnFailure,
    Always,
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "give a string, or a list of them")]
enum Strings {
    One(String),
    Several(Vec<String>),
}

impl Plan {
    pub fn read(path: &Path, check: CheckArguments<'_>) -> Result<Self> {
        let file = File::read(path)?;
        let mut root = file.root()?;
        let (mut address, mut rti_options) = (None, Some(Vec::new()));
        if !root.has_table("rti") {
            address = root.checked("rti", addresses);
            rti_options.take_if(|_| address.is_some());
        } else if let Some(mut rti) = root.table("rti") {
            (address, rti_options) =
                (rti.checked("address", addresses), Some(rti.into_rti_options(check)));
        }
        let time_types = [("float64", TimeType::Float), ("integer64", TimeType::Integer)];
        let stem = || path.file_stem().unwrap_or_default().to_string_lossy().into();
        let mut plan = Self {
            federation: root.checked("federation", |it| name(it, 256)).unwrap_or_else(stem),
            modules: root.checked("modules", |it| load(&file.folder, it)).unwrap_or_default(),
            time_type: root.checked("time", |it| keyword(it, &time_types)).unwrap_or_default(),
            address,
            rti_options,
            duration: root.checked("seconds", seconds),
            start_label: root.checked("start_label", |it| name(it, 1024)).unwrap_or("start".into()),
            start_timeout: root
                .checked("start_timeout", seconds)
                .unwrap_or(Duration::from_secs(60)),
            stop_timeout: root.checked("stop_timeout", seconds).unwrap_or(Duration::from_secs(10)),
            federates: Vec::new(),
        };
        let tables = root.table("federates").map(Table::into_tables).unwrap_or_default();
        let mut names = BTreeSet::new();
        for (name, table) in tables {
            let offset = table.offset;
            let seats = read_seats(&file, name, table, check);
            if names.len() + seats.len() > MOST_FEDERATES {
                file.fault(offset, format!("with this there are over {MOST_FEDERATES} federates"));
                break;
            } else if let Some(twice) = seats.iter().find(|it| !names.insert(it.name.clone())) {
                file.fault(offset, format!("two federates are named {}", twice.name));
            }
            if plan.rti_options.is_none() && seats.iter().any(|it| it.mentions("{fedpro}")) {
                file.fault(offset, "{fedpro} is known only of an RTI that the run starts");
            }
            plan.federates.extend(seats);
        }
        if plan.federates.is_empty() {
            file.fault(0, "there is no federate; add a table such as [federates.NAME]");
        }
        root.refuse_the_rest();
        file.finish().map(|()| plan)
    }
}

impl Seat {
    pub fn mentions(&self, placeholder: &str) -> bool {
        let mut texts =
            self.program.iter().flat_map(|it| it.arguments.iter().chain(it.variables.values()));
        texts.any(|it| it.contains(placeholder))
    }

    fn is_recorder(&self) -> bool {
        self.program.as_ref().is_some_and(|it| {
            it.path.is_none() && it.arguments.first().is_some_and(|it| it == "record")
        })
    }
}

fn read_seats(
    file: &File,
    key: String,
    mut table: Table<'_>,
    check: CheckArguments<'_>,
) -> Vec<Seat> {
    if !table.has("muster")
        && !table.has("command")
        && let Some(idle) = ["env", "dir", "restart"].into_iter().find(|it| table.has(it))
    {
        file.fault(table.offset, format!("{key} has `{idle}`, but neither `muster` nor `command`"));
    }
    if let Err(why) = name(key.clone(), 1000) {
        file.fault(table.offset, why);
    }
    let folder = table.checked("dir", |it: PathBuf| match file.folder.join(&it) {
        folder if folder.is_dir() => Ok(folder),
        _ => Err(format!("there is no folder {}", it.display())),
    });
    let folder = folder.unwrap_or_else(|| file.folder.clone());
    let variables = table.checked("env", |all: BTreeMap<String, String>| {
        match all.keys().find(|it| it.is_empty() || it.contains(['=', '\0'])) {
            Some(bad) => Err(format!("{bad:?} cannot name a variable")),
            None => Ok(all),
        }
    });
    let variables = variables.unwrap_or_default();
    let built_in = table.checked("muster", |arguments: Vec<String>| {
        check(&Vec::from_iter(arguments.iter().map(|it| fill(it, &["1"; 6]))))?;
        Ok((None, arguments))
    });
    let other = table.checked("command", |mut words: Vec<String>| {
        let program = words.first().ok_or("it names no program")?;
        let path = find_program(program, &folder, variables.get("PATH"));
        Ok((Some(path.ok_or(format!("there is no program {program:?}"))?), words.split_off(1)))
    });
    if built_in.is_some() && other.is_some() {
        file.fault(table.offset, format!("{key} has both `muster` and `command`"));
    }
    let policies = [
        ("never", Restart::Never),
        ("on-failure", Restart::OnFailure),
        ("always", Restart::Always),
    ];
    let seat = Seat {
        name: key,
        index: 1,
        federate_type: table.value("type"),
        program: built_in.or(other).map(|(path, arguments)| Program {
            path,
            arguments,
            variables,
            folder,
        }),
        is_required: table.value("required").unwrap_or(true),
        gets_signal: table.value("signal").unwrap_or(true),
        ends_run: table.value("ends_run").unwrap_or(false),
        restart: table.checked("restart", |it| keyword(it, &policies)).unwrap_or(Restart::Never),
        most_restarts: table.value("max_restarts").unwrap_or(5),
    };
    if seat.is_recorder() && seat.restart != Restart::Never && !seat.mentions("{restart}") {
        file.fault(
            table.offset,
            "a restart would write over the recording; put {restart} in its name",
        );
    }
    let count = table.checked("count", |count: usize| match count {
        0..=MOST_FEDERATES => Ok(count),
        _ => Err(format!("there can be at most {MOST_FEDERATES}")),
    });
    table.refuse_the_rest();
    let numbered = |index| Seat { name: format!("{}-{index}", seat.name), index, ..seat.clone() };
    count.map_or_else(|| vec![seat.clone()], |count| (1..=count).map(numbered).collect())
}

/// Puts a value in the place of each of the [`PLACEHOLDERS`]. All else stays, and so do the values.
pub fn fill(text: &str, values: &[&str; 6]) -> String {
    let mut pieces = text.split('{');
    let first = pieces.next().unwrap_or_default().to_owned();
    pieces.fold(first, |filled, piece| {
        let known = piece.split_once('}').and_then(|(name, rest)| {
            Some([values[PLACEHOLDERS.iter().position(|it| *it == name)?], rest])
        });
        filled + &known.unwrap_or(["{", piece]).concat()
    })
}

fn find_program(name: &str, folder: &Path, search: Option<&String>) -> Option<PathBuf> {
    let search = search.map(Into::into).or_else(|| env::var_os("PATH")).unwrap_or_default();
    let places = match name.contains(std::path::is_separator) {
        true => vec![PathBuf::new()],
        false => env::split_paths(&search).collect(),
    };
    let names = [name.to_owned(), format!("{name}{}", env::consts::EXE_SUFFIX)];
    let mut paths =
        places.iter().flat_map(|it| names.iter().map(|name| folder.join(&*it).join(name)));
    paths.find(|it| is_executable(it))
}

fn is_executable(path: &Path) -> bool {
    #[cfg(unix)]
    let may_run = |it: &std::fs::Metadata| std::os::unix::fs::MetadataExt::mode(it) & 0o111 != 0;
    #[cfg(not(unix))]
    let may_run = |_| true;
    path.metadata().is_ok_and(|it| it.is_file() && may_run(&it))
}

fn load(folder: &Path, names: Strings) -> Result<Vec<Source>, String> {
    let names = match names {
        Strings::One(name) => vec![name],
        Strings::Several(names) => names,
    };
    let sources = Source::load(names.iter().map(|it| folder.join(it)));
    let checked = sources.and_then(|sources| Model::merge(&sources).map(|_| sources));
    checked.map_err(|why| why.to_string())
}

fn name(text: String, most_bytes: usize) -> Result<String, String> {
    match (1..=most_bytes).contains(&text.len()) && !text.contains(char::is_control) {
        true => Ok(text),
        false => Err(format!("a name takes 1 to {most_bytes} bytes, and no control character")),
    }
}

fn addresses(text: String) -> Result<String, String> {
    let has_port =
        |it: &str| it.trim().rsplit_once(':').is_some_and(|it| it.1.parse::<u16>().is_ok());
    match text.split(',').all(has_port) {
        true => Ok(text),
        false => Err("give HOST:PORT or tls://HOST:PORT".into()),
    }
}

fn seconds(count: f64) -> Result<Duration, String> {
    let seconds = Duration::try_from_secs_f64(count).ok().filter(|it| !it.is_zero());
    seconds.ok_or("give a number of seconds above 0".into())
}

fn keyword<T: Copy>(word: String, all: &[(&str, T)]) -> Result<T, String> {
    let found = all.iter().find(|it| it.0.eq_ignore_ascii_case(&word.replace('_', "-")));
    let words = || Vec::from_iter(all.iter().map(|it| it.0)).join(", ");
    found.map(|it| it.1).ok_or_else(|| format!("{word:?} is none of {}", words()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn placeholders_are_filled_once_and_other_braces_stay() {
        let values = ["{index}", "2", "0", "f", "r", "p"];
        assert_eq!(
            fill(r#"{name}-{index} {"a": {rti}} {other} {"#, &values),
            r#"{index}-2 {"a": r} {other} {"#
        );
    }
}
