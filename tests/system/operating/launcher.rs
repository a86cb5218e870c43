//! `muster run`

use std::{fs, path::Path};

use muster_sdk::prelude::*;
use rustix::process::Signal;

use super::{Folder, MODEL, assert_says, driver, outcome};
use crate::support::{Process, eventually, muster, stdout_of};

const HEAD: &str = "federation = 'race'\nmodules = 'race.toml'\n";
const OWN_RTI: &str = "[rti]\nlisten = '127.0.0.1:0'\nfedpro = 'off'\nconsole = 'off'\n";

fn folder(file: &str) -> Folder {
    Folder::new().with("race.toml", MODEL).with("run.toml", &format!("{HEAD}{file}"))
}

/// A federate that is a shell script, in which `$0` is `muster`.
fn script(name: &str, script: &str, more: &str) -> String {
    format!(
        "[federates.{name}]\ncommand = ['sh', '-c', '{script}', '{}']\n{more}\n",
        env!("CARGO_BIN_EXE_muster")
    )
}

fn await_end_of(line: &str) {
    let stat = format!("/proc/{}/stat", line.rsplit(' ').next().unwrap());
    // Nothing may be there to collect an orphan.
    eventually(|| {
        fs::read_to_string(&stat).ok().filter(|it| !it.contains(") Z ")).map_or(Ok(()), Err)
    });
}

#[test]
fn the_arena_runs_with_each_federate_as_a_process() {
    let example = Path::new(env!("CARGO_MANIFEST_DIR")).join("examples/arena.toml");
    let (_rti, address) = Process::listening("rti");
    let mut run = muster(&format!("run --seconds 3 --rti {address}"));
    let (status, said) = outcome(run.arg(example).env("MUSTER_LOG", "info"));
    let joins = said.lines().filter(|it| it.contains(" | ") && it.contains("joined; Ctrl-C"));
    assert!(status == 0 && joins.count() == 8 && said.contains("arena has started"), "{said}");
    assert_eq!(stdout_of(&format!("status --rti {address}")), "no federations\n");
}

#[test]
fn the_signal_waits_for_a_federate_elsewhere_and_a_latecomer_gets_its_own() {
    let (_rti, address) = Process::listening("rti");
    let seats = "[federates.near]\nmuster = ['watch']\n[federates.far]\n[federates.pit]\ntype = 'crew'\nrequired = false";
    let folder = folder(&format!("rti = '{address}'\nstart_label = 'go'\n{seats}"));
    let (mut run, log) = folder.spawn_until("run run.toml", "watching");
    let join = |name: &str, kind| {
        driver(&address, name).federate_type(kind).manual_sync_points().join("race").wait().unwrap()
    };
    let await_signal = |federate: &mut Federate| loop {
        match federate.wait().unwrap() {
            Event::SyncPointAnnounced { label, .. } => {
                drop(federate.achieve_sync_point(&label, true))
            }
            Event::Synchronized { label, .. } => break assert_eq!(label, "go"),
            _ => {}
        }
    };
    let mut stranger = join("stranger", "");
    await_signal(&mut join("far", ""));
    await_signal(&mut join("any name", "crew"));
    stranger.flush().wait().unwrap();
    assert!(!stranger.poll().iter().any(|it| matches!(it, Event::SyncPointAnnounced { .. })));

    assert!(run.line_with("joined      far").starts_with("near | "));
    run.signal(Signal::INT);
    assert_says((run.wait().code().unwrap(), log()), 1, &["race has started", "far was lost"]);
}

#[test]
fn a_federate_gets_its_variables_and_is_restarted_by_its_policy() {
    let flaky = script(
        "flaky",
        "echo $GREETING $MUSTER_NAME; [ -e tried ] || { touch tried; exit 3; }; exec $0 send Flag",
        "restart = 'On-Failure'\ncount = 1\nends_run = true\nenv.GREETING = '{federation} $HOME {index}'",
    );
    let said = folder(&format!("{OWN_RTI}{flaky}")).run("run run.toml");
    assert_eq!(said.1.matches("flaky-1 | race $HOME 1 flaky-1\n").count(), 2, "{}", said.1);
    assert_says(said, 0, &["restart 1 of 5", "rti     | listening grpc"]);
}

#[test]
fn the_start_waits_until_a_watcher_has_subscribed() {
    let (_rti, address) = Process::listening("rti");
    let seats = "[federates.eye]\nmuster = ['watch', 'Flag']\n[federates.far]\nends_run = true";
    let folder = folder(&format!("rti = '{address}'\n{seats}"));
    let mut far = driver(&address, "far").join("race").wait().unwrap();
    let flag = far.model().find_interaction_class("Flag").unwrap();
    far.publish_interaction(flag).wait().unwrap();
    let mut run = Process::spawn(&mut folder.muster("run run.toml"));
    while !matches!(far.wait().unwrap(), Event::Synchronized { .. }) {}
    far.send(muster_sdk::Interaction::new(flag, Default::default())).wait().unwrap();
    assert!(run.line_with("interaction Flag").starts_with("eye | "));
    far.resign().wait().unwrap();
    assert!(run.wait().success());
}

#[test]
fn a_required_federate_elsewhere_that_stays_lost_ends_the_run() {
    let (_rti, address) = Process::listening("rti");
    let seats = "[federates.far]\n[federates.other]";
    let folder = folder(&format!("rti = '{address}'\nstart_timeout = 3\n{seats}"));
    let _both = ["far", "other"].map(|it| driver(&address, it).join("race").wait().unwrap());
    let (mut run, log) = folder.spawn_until("run run.toml", "has started");
    stdout_of(&format!("admin evict far --rti {address}"));
    assert_says((run.wait().code().unwrap(), log()), 1, &["far is lost: ", "far was lost"]);
}

#[test]
fn a_run_that_ends_while_a_failed_federate_awaits_its_restart_has_failed() {
    let looper = script("looper", "$0 send Flag; exit 1{restart}", "restart = 'on-failure'");
    let (mut run, log) =
        folder(&format!("{OWN_RTI}{looper}")).spawn_until("run run.toml", "restart 4 of 5");
    run.signal(Signal::INT);
    assert_says((run.wait().code().unwrap(), log()), 1, &["looper has failed (exit status: 13)"]);
}

#[test]
fn the_exit_status_tells_what_went_wrong() {
    let steady = "[federates.steady]\nmuster = ['watch']\n";
    for (top, seats, words) in [
        (
            "",
            script("bad", "exit 3", "restart = 'on-failure'\nmax_restarts = 1"),
            "bad has failed (exit status: 3)",
        ),
        ("", script("shy", "true", ""), "shy has ended without joining"),
        ("start_timeout = 0.2\n", "[federates.far]\n".into(), "waiting for far"),
        (
            "",
            script("extra", "exit 4", "required = false\nends_run = true"),
            "extra has failed (exit status: 4)",
        ),
        (
            "seconds = 0.1\nstop_timeout = 1\n",
            script("deaf", r#"trap "" TERM; $0 send Flag; sleep 600"#, ""),
            "deaf did not stop in 1s",
        ),
        (
            "",
            script("killer", "$0 admin destroy race --force; sleep 600", ""),
            "the launcher has lost the RTI",
        ),
    ] {
        let seats =
            if words.contains("far") || words.contains("lost") { seats } else { seats + steady };
        assert_says(folder(&format!("{top}{OWN_RTI}{seats}")).run("run run.toml"), 1, &[words]);
    }
    let nowhere = "[rti]\nlisten = '0.0.0.0:0'\n";
    assert_says(
        folder(&format!("{nowhere}{steady}")).run("run run.toml"),
        1,
        &["--insecure", "the RTI did not start"],
    );
}

#[test]
#[cfg(target_os = "linux")]
fn no_process_is_left_behind_even_if_the_launcher_is_killed() {
    for signal in [Signal::INT, Signal::KILL] {
        let parent = script(
            "parent",
            r#"(trap "" TERM; exec sleep 600) & echo grandchild $!; echo child $$; exec $0 watch"#,
            "",
        );
        let folder = folder(&format!("{OWN_RTI}{parent}"));
        let (mut run, _) = folder.spawn_until("run run.toml", "has started");
        let children = fs::read_to_string(format!("/proc/{0}/task/{0}/children", run.id()))
            .unwrap_or_default();
        let lines = [run.line_with("| grandchild"), run.line_with("| child")];
        run.signal(signal);
        assert_eq!(run.wait().success(), signal == Signal::INT);
        lines.iter().map(String::as_str).chain(children.split_whitespace()).for_each(await_end_of);
    }
}

#[test]
fn a_check_finds_every_fault_with_its_line_and_starts_nothing() {
    let file = "modules = 'missing.toml'
        seconds = -1
        secounds = 1
        [rti]
        listen = 'nowhere'
        colour = true
        [federates.a]
        muster = ['mecha', '--robot']
        restart = 'sometimes'
        [federates.b]
        command = ['no-such-program']
        count = 'two'
        [federates.c]
        command = ['touch', 'started']
        count = 1
        [federates.c-1]
        restart = 'always'
        [federates.d]
        muster = ['record', '--out', 'one.mcap', '--force']
        restart = 'always'";
    let folder = Folder::new().with("run.toml", file);
    let faults = [
        "run.toml:1: `modules`: ",
        "run.toml:2: `seconds`: give a number",
        "run.toml:3: `secounds` is no key here",
        "run.toml:5: invalid value 'nowhere'",
        "run.toml:6: unexpected argument '--colour'",
        "run.toml:8: `muster`: unexpected argument '--robot'",
        "run.toml:9: `restart`: \"sometimes\" is none of",
        "run.toml:11: `command`: there is no program",
        "run.toml:12: `count`: invalid type",
        "run.toml:16: two federates are named c-1",
        "run.toml:16: c-1 has `restart`, but neither",
        "run.toml:18: a restart would write over the recording",
    ];
    for arguments in ["run run.toml --check", "run run.toml"] {
        assert_says(folder.run(arguments), 1, &faults);
    }
    assert!(!folder.path("started").exists());

    let saved = "\u{feff}FORMAT = 1\r\nStart-Timeout = 5\r\n[Federates.Ann]\r\nCount = 2\r\n";
    assert_says(
        Folder::new().with("x.toml", saved).run("run x.toml --check"),
        0,
        &["ok: 2 federates in x"],
    );
    for (text, fault) in [
        ("rti = 'nowhere'\n[federates.a]", "1: `rti`: give HOST:PORT"),
        ("[rti]\naccounts = 'absent.toml'\n[federates.a]", "2: there is no "),
        ("[federates.a]\ncount = 0", "1: there is no federate"),
        ("rti = 'a:1'\n[federates.a]\ncommand = ['echo', '{fedpro}']", "2: {fedpro} is known only"),
    ] {
        assert_says(Folder::new().with("x.toml", text).run("run x.toml --check"), 1, &[fault]);
    }
    assert_says(
        Folder::new().with("x.toml", "format = 2").run("run x.toml"),
        1,
        &["x.toml:1: this has format 2"],
    );
}
