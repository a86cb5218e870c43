//! `muster new`, the example in Python, and completions.

use std::{fs, path::Path, process::Command};

use super::{Folder, assert_says, outcome};
use crate::support::Process;

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

#[test]
fn a_new_crate_gets_a_fit_name_an_empty_folder_and_a_source_for_the_sdk() {
    let folder = Folder::new();
    assert_says(
        folder.run("new My-Game --sdk https://example.org/muster.git"),
        0,
        &["Made My-Game"],
    );
    let manifest = fs::read_to_string(folder.path("My-Game/Cargo.toml")).unwrap();
    assert!(
        manifest.contains("name = \"my-game\"")
            && manifest.contains("{ git = \"https://example.org/muster.git\" }")
    );
    for (arguments, advice) in [
        ("My-Game", "exists"),
        ("7up", "begin with a letter"),
        ("a\"b", "letters, digits"),
        ("match", "taken"),
        ("x --sdk .", "neither"),
    ] {
        assert_says(folder.run(&format!("new {arguments}")), 1, &[advice]);
    }
    assert_eq!(fs::read_dir(folder.path("")).unwrap().count(), 1);
}

#[test]
#[ignore = "needs minutes to build the SDK once more"]
fn a_new_crate_passes_its_test_outside_the_repository_and_runs() {
    let (folder, (_rti, address)) = (Folder::new(), Process::listening("rti"));
    assert_says(folder.run("new pace-maker"), 0, &[]);
    // With the workspace's versions and settings, much is built already.
    let target = Path::new(env!("CARGO_TARGET_TMPDIR")).parent().unwrap();
    fs::copy(Path::new(ROOT).join("Cargo.lock"), folder.path("pace-maker/Cargo.lock")).unwrap();
    std::os::unix::fs::symlink(target, folder.path("pace-maker/target")).unwrap();
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args(["test", "--offline", "--config", "profile.dev.package.'*'.debug=false"]);
    let built = outcome(cargo.current_dir(folder.path("pace-maker")));
    assert!(!built.1.contains("warning"), "{}", built.1);
    assert_says(built, 0, &["1 passed"]);

    let run = folder.run(&format!("run pace-maker/federation.toml --seconds 2.5 --rti {address}"));
    assert_says(run, 0, &["runner-1 | runner-2 is at ", "runner-2 | runner-1 is at "]);
}

#[test]
#[ignore = "needs the Python environment that .ci/scripts sets up"]
fn the_python_federate_joins_the_arena_by_tls_and_trades_values_as_json() {
    let folder = Folder::new();
    assert_says(folder.run("init --host rti.example"), 0, &[]);
    let flags = "rti --config rti.toml --listen 127.0.0.1:0=participant --fedpro off --console off";
    let mut rti = Process::spawn(&mut folder.muster(flags));
    let address = rti.line_with("grpc").replace("listening grpc ", "");
    let start =
        |command: &str| folder.spawn_until(&format!("{command} --rti {address}"), "Ctrl-C").0;
    let _players = [start("coordinator"), start("mecha --bot --name ann")];
    let mut watch = start("watch Effect");

    let fan = |credentials: (&str, &str)| {
        let example = Path::new(ROOT).join("examples/python");
        let mut python = Command::new(example.join(".venv/bin/python"));
        python.arg(example.join("fan.py")).args([
            "--count",
            "2",
            "--rti",
            &format!("tls://{address}"),
        ]);
        outcome(
            python
                .envs([("MUSTER_NAME", "fan"), ("MUSTER_TRUST", "certificate.pem"), credentials])
                .current_dir(folder.path("")),
        )
    };
    assert_says(fan(("MUSTER_CREDENTIALS_FILE", "admin.token")), 0, &["mecha-ann is at "]);
    assert!(watch.line_with("Effect by fan").contains("Kind=\"Spark\""));
    assert_says(fan(("MUSTER_CREDENTIALS", "admin:guess")), 1, &["InvalidCredentials"]);
}

#[test]
fn a_shell_completes_commands_and_options() {
    let folder = Folder::new();
    for shell in ["zsh", "fish", "powershell"] {
        assert_says(folder.run(&format!("completions {shell}")), 0, &["replay", "tls-cert"]);
    }
    let script = r#"source <("$0" completions bash); COMP_WORDS=(muster replay --sp); COMP_CWORD=2; _muster muster --sp replay; echo $COMPREPLY"#;
    assert_says(
        outcome(Command::new("bash").args(["-c", script, env!("CARGO_BIN_EXE_muster")])),
        0,
        &["--speed"],
    );
}
