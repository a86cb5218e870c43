//! `examples/lockstep` on a real server, with a process for each federate.

use std::{env, path::Path, process::Command};

use crate::support::*;

/// Set for a federate's process, which is this program again. It has an argument a line.
const ARGUMENTS: &str = "MUSTER_TEST_LOCKSTEP";
const TEST: &str =
    "lockstep::a_federation_that_is_killed_with_its_server_ends_as_if_it_had_not_been";

/// The server, and the federates with their leader first.
fn launch(folder: &Path, options: &[&str]) -> (Process, [Process; 3]) {
    let mut server = muster("rti --listen 127.0.0.1:0 --fedpro off --console off --data");
    let mut server = Process::spawn(server.arg(folder.join("data")));
    let address = await_line(&mut server, "listening grpc ");
    let federates = ["red", "green", "blue"].map(|name| {
        let common = ["lockstep", name, "--rti", &address, "--states", folder.to_str().unwrap()];
        let mut command = Command::new(env::current_exe().unwrap());
        command.args(["--exact", TEST, "--nocapture"]);
        Process::spawn(command.env(ARGUMENTS, [&common, options].concat().join("\n")))
    });
    (server, federates)
}

/// What follows these words in the first line that has them.
fn await_line(process: &mut Process, words: &str) -> String {
    let rest = process.lines.find_map(|line| Some(line.unwrap().split_once(words)?.1.to_owned()));
    rest.unwrap_or_else(|| panic!("it ended without saying {words:?}"))
}

fn endings(folder: &Path, options: &[&str]) -> [String; 3] {
    let (_server, federates) = launch(folder, options);
    federates.map(|mut federate| {
        let ending = await_line(&mut federate, " ends at ");
        assert!(federate.wait().success());
        ending
    })
}

#[test]
fn a_federation_that_is_killed_with_its_server_ends_as_if_it_had_not_been() {
    if let Ok(arguments) = env::var(ARGUMENTS) {
        return lockstep::run(arguments.lines().map(String::from)).unwrap();
    }
    let [calm, troubled] = [(); 2].map(|()| tempfile::tempdir().unwrap());
    let expected = endings(calm.path(), &["--steps", "350"]);
    assert!(expected[0].starts_with("350 with ") && expected[0] != expected[1], "{expected:?}");

    // With no last step in reach, it is still running when it is killed.
    let (server, mut federates) = launch(troubled.path(), &["--steps", "1000000000"]);
    await_line(&mut federates[0], "saved step-200");
    drop((federates, server));

    assert_eq!(endings(troubled.path(), &["--steps", "350", "--restore", "step-200"]), expected);
}
