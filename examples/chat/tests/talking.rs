//! Two of the program talk on a real RTI.

use std::{
    io::{BufRead, BufReader, Write},
    process::{Child, Command, Stdio},
};

use muster_rti_server::{GrpcListener, Rti};

fn enter(name: &str, rti: &str) -> (Child, impl FnMut() -> String + use<>) {
    let mut command = Command::new(env!("CARGO_BIN_EXE_chat"));
    let mut child =
        command.args([name, rti]).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(child.stdout.take().unwrap()).lines().skip(1);
    (child, move || lines.next().unwrap().unwrap())
}

#[test]
fn two_participants_meet_talk_and_part() {
    let runtime = tokio::runtime::Runtime::new().unwrap();
    let listener = runtime.block_on(GrpcListener::bind("127.0.0.1:0")).unwrap();
    let address = listener.address().to_string();
    runtime.spawn(listener.serve(Rti::default(), std::future::pending()));

    let [(mut left, mut left_reads), (mut right, mut right_reads)] =
        ["Left", "Right"].map(|name| enter(name, &address));
    assert_eq!([left_reads(), right_reads()], ["[Right is here]", "[Left is here]"]);
    left.stdin.take().unwrap().write_all("grüß dich\nRight: psst\n".as_bytes()).unwrap();
    let heard = [(); 3].map(|()| right_reads());
    assert_eq!(heard, ["Left: grüß dich", "Left, privately: psst", "[Left has left]"]);
    assert!(left.wait().unwrap().success() && right.wait().unwrap().success());
}
