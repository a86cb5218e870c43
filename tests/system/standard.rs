//! `muster rti` for standard federates. `rti/server/tests` has the protocol itself.

use std::{
    io::{Read, Write},
    net::{TcpListener, TcpStream},
};

use crate::support::{Process, failure_of, muster};

/// Sends a frame, and returns the answer's session and payload.
fn exchange(socket: &mut TcpStream, numbers: (u32, u64, u32), payload: &[u8]) -> (u64, Vec<u8>) {
    let ((sequence, session, kind), length) = (numbers, 24 + payload.len() as u32);
    let mut frame = [length.to_be_bytes(), sequence.to_be_bytes()].concat();
    frame.extend(
        [&session.to_be_bytes(), &[0x80, 0, 0, 0][..], &kind.to_be_bytes(), payload].concat(),
    );
    socket.write_all(&frame).unwrap();
    let mut header = [0; 24];
    socket.read_exact(&mut header).unwrap();
    let mut answer = vec![0; u32::from_be_bytes(*header.first_chunk().unwrap()) as usize - 24];
    socket.read_exact(&mut answer).unwrap();
    (u64::from_be_bytes(header[8..16].try_into().unwrap()), answer)
}

#[test]
fn each_address_is_served_with_its_own_role_for_guests() {
    let folder = tempfile::tempdir().unwrap();
    let in_folder = |arguments| {
        let mut command = muster(arguments);
        command.current_dir(&folder);
        command
    };
    assert!(in_folder("account add ann --role operator").output().unwrap().status.success());
    let flags =
        "rti --listen off --fedpro 127.0.0.1:0,127.0.0.1:0=participant --accounts accounts.toml";
    let mut rti = Process::spawn(in_folder(flags).args(["--console", "off"]));
    for (is_refused, line) in [true, false].into_iter().zip(&mut rti.lines) {
        let line = line.unwrap();
        let mut socket =
            TcpStream::connect(line.strip_prefix("listening fedpro ").unwrap()).unwrap();
        let (session, status) = exchange(&mut socket, (0, 0, 1), &[0, 0, 0, 1]);
        assert_eq!(status, [0; 4]);
        let (_, response) = exchange(&mut socket, (1, session, 20), &[0x0a, 0]);
        assert_eq!(String::from_utf8_lossy(&response).contains("Unauthorized"), is_refused);
    }
}

#[test]
fn what_cannot_be_served_is_refused_at_the_start() {
    let taken = TcpListener::bind("127.0.0.1:0").unwrap();
    for (flags, advice) in [
        ("off".into(), "nothing is served"),
        (taken.local_addr().unwrap().to_string(), "with --fedpro"),
        ("127.0.0.1:0 --fom-dir nowhere".into(), "cannot read nowhere"),
        ("127.0.0.1:0 --tls-cert Cargo.toml --tls-key Cargo.toml".into(), "no certificate"),
    ] {
        let (status, error) = failure_of(&format!("rti --listen off --fedpro {flags}"));
        assert!(status == 1 && error.contains(advice), "{error}");
    }
}
