//! The tools of those who run federations, and of those who begin a federate.

mod authors;
mod browser;
mod console;
mod guarding;
mod launcher;
mod recording;
mod traffic;

use std::{
    fs,
    io::{BufRead, BufReader},
    path::PathBuf,
    process::{Command, Output, Stdio},
};

use muster_sdk::{AttributeValues, Builder, fom::Source, prelude::*};
use serde_json::Value as Json;
use tempfile::TempDir;

use crate::support::{Process, muster};

const MODEL: &str = r#"
[dimensions.Lane]
upper_bound = 100
[objects.Car]
dimensions = ["Lane"]
directed_interactions = ["Wave"]
attributes.Lap = "u32"
attributes.Follows = "string"
[objects.Truck]
extends = "Car"
attributes.Load = "bytes"
[interactions.Flag]
parameters = { Colour = "string", Lap = "u32" }
[interactions.Wave]
"#;

/// A folder in which commands run.
struct Folder(TempDir);

impl Folder {
    fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn with(self, name: &str, text: &str) -> Self {
        fs::write(self.path(name), text).unwrap();
        self
    }

    fn muster(&self, arguments: &str) -> Command {
        let mut command = muster(arguments);
        command.current_dir(self.0.path());
        command
    }

    /// The exit status, and standard output followed by standard error.
    fn run(&self, arguments: &str) -> (i32, String) {
        outcome(&mut self.muster(arguments))
    }

    /// Returns once its log has said this. The rest of the log comes from the function.
    fn spawn_until(
        &self,
        arguments: &str,
        said: &str,
    ) -> (Process, impl FnOnce() -> String + use<>) {
        let mut process =
            Process::spawn(self.muster(arguments).env("MUSTER_LOG", "info").stderr(Stdio::piped()));
        let mut log = BufReader::new(process.take_stderr()).lines().map(Result::unwrap);
        assert!(log.any(|it| it.contains(said)), "{arguments} never said {said:?}");
        let rest = std::thread::spawn(move || Vec::from_iter(log).join("\n"));
        (process, move || rest.join().unwrap())
    }
}

fn outcome(command: &mut Command) -> (i32, String) {
    let Output { status, stdout, stderr } = command.output().unwrap();
    (status.code().unwrap(), String::from_utf8([stdout, stderr].concat()).unwrap())
}

#[track_caller]
fn assert_says((status, said): (i32, String), expected_status: i32, words: &[&str]) {
    assert!(
        status == expected_status && words.iter().all(|it| said.contains(it)),
        "status {status}, expected {words:?} in:\n{said}"
    );
}

fn driver(rti: &str, name: &str) -> Builder {
    Federate::builder(name).rti(rti).modules([Source::new("race.toml", MODEL)])
}

fn values(federate: &Federate, class: &str, json: Json) -> AttributeValues {
    let class = federate.model().find_object_class(class).unwrap();
    AttributeValues::from_json(federate.model(), class, &json).unwrap()
}

fn register(federate: &mut Federate, class: &str, json: Json) -> ObjectHandle {
    let (handle, values) =
        (federate.model().find_object_class(class).unwrap(), values(federate, class, json));
    federate.publish(handle);
    federate.register(handle, values).wait().unwrap()
}
