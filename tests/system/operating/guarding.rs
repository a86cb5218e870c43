//! `muster init`, `muster account`, and an RTI that other machines reach.

use std::{
    fs,
    io::Read,
    process::{self, Command, Stdio},
};

use serde_json::Value as Json;

use super::{Folder, assert_says, outcome};
use crate::support::{Process, eventually};

fn add(folder: &Folder, account: &str) -> String {
    let (status, token) = folder.run(&format!("account add {account}"));
    assert_eq!(status, 0, "{token}");
    fs::write(folder.path(&format!("{}.token", account.split(' ').next().unwrap())), &token)
        .unwrap();
    token.trim().into()
}

#[test]
fn listening_beyond_loopback_takes_tls_and_accounts_or_a_flag() {
    let folder = Folder::new();
    assert_says(folder.run("init --host rti.example"), 0, &["muster rti --config"]);
    let (tls, accounts) =
        ("--tls-cert certificate.pem --tls-key key.pem", "--accounts accounts.toml");
    let local = |option| {
        ["--listen", "--fedpro", "--console"]
            .map(|it| if it == option { String::new() } else { format!("{it} 127.0.0.1:0 ") })
            .concat()
    };
    for option in ["--listen", "--fedpro", "--console"] {
        for (flags, lack) in [
            ("", "without TLS and accounts"),
            (&*format!(" {tls}"), "without accounts"),
            (&format!(" {accounts}"), "without TLS;"),
            (&format!("=operator {tls} {accounts}"), "every guest an operator"),
        ] {
            assert_says(
                folder.run(&format!("rti {}{option} 0.0.0.0:0{flags}", local(option))),
                1,
                &[lack, "--insecure"],
            );
        }
    }
    assert_says(folder.run("demo --headless --listen 0.0.0.0:0"), 1, &["--insecure"]);
}

#[test]
fn init_and_account_set_an_rti_up_and_no_secret_reaches_its_log() {
    let folder = Folder::new().with("password", "open sesame\r\n");
    assert_says(folder.run("init --host bad/host"), 1, &["bad/host"]);
    assert_says(folder.run("init --host rti.example"), 0, &["tls://rti.example:15160"]);
    assert_says(folder.run("init --host rti.example"), 1, &["nothing was changed"]);
    for secret in ["key.pem", "admin.token", "accounts.toml"] {
        assert_eq!(
            std::os::unix::fs::MetadataExt::mode(&folder.path(secret).metadata().unwrap()) & 0o77,
            0
        );
    }
    let mut command = crate::support::muster(
        "rti --listen 127.0.0.1:0 --fedpro off --console off --log-format json --config",
    );
    let mut rti = Process::spawn(
        command.arg(folder.path("rti.toml")).env("MUSTER_LOG", "trace").stderr(Stdio::piped()),
    );
    let address = rti.line_with("listening grpc").replace("listening grpc ", "tls://");
    let status = |credentials: &str| {
        let mut command = folder.muster("status");
        outcome(command.envs([
            ("MUSTER_RTI", &*address),
            ("MUSTER_TRUST", "certificate.pem"),
            ("MUSTER_CREDENTIALS", credentials),
        ]))
    };

    let (admin, token) = (
        fs::read_to_string(folder.path("admin.token")).unwrap(),
        add(&folder, "eye --role observer --class Camera"),
    );
    let password = fs::File::open(folder.path("password")).unwrap();
    assert_says(
        outcome(folder.muster("account add ann --role participant --password").stdin(password)),
        0,
        &[],
    );
    for credentials in [&admin, &token, "ann:open sesame"] {
        assert_says(status(credentials), 0, &["no federations"]);
    }
    // Two federations at once have a thread each, and a federate that keeps waiting reads its own socket.
    let secrets = [("MUSTER_TRUST", "certificate.pem"), ("MUSTER_CREDENTIALS", &*admin)];
    let mut bench = folder.muster(&format!("bench isolation --scale 0.05 --rti {address}"));
    assert_says(outcome(bench.envs(secrets)), 0, &["isolation.flood"]);
    assert_says(
        folder.run("account set eye --role participant --federation a --federation b"),
        0,
        &[],
    );
    assert_says(
        folder.run("account list"),
        0,
        &["ann    participant  password\neye    participant  token     federations a, b\n"],
    );
    assert_says(folder.run("account renew eye"), 0, &["muster_"]);
    assert_says(folder.run("account remove ann"), 0, &[]);
    for credentials in [&token, "ann:open sesame", "open sesame:ann"] {
        assert_says(status(credentials), 1, &["InvalidCredentials"]);
    }

    rti.signal(rustix::process::Signal::TERM);
    let mut log = String::new();
    rti.take_stderr().read_to_string(&mut log).unwrap();
    let lines = Vec::from_iter(log.lines().map(|it| serde_json::from_str::<Json>(it).unwrap()));
    assert_eq!(
        lines
            .iter()
            .filter(|it| it["message"] == "a login failed" && it["host"] == "127.0.0.1")
            .count(),
        3
    );
    assert!(!log.contains("muster_") && !log.contains("sesame"), "{log}");
}

#[test]
fn a_bad_setting_is_refused_with_its_line() {
    let folder = Folder::new().with("rti.toml", "max_objects = 0\nlisten = 'off'\nthread = 2");
    assert_says(
        folder.run("rti --config rti.toml"),
        1,
        &["rti.toml:1: invalid value '0'", "rti.toml:3: unexpected argument '--thread'"],
    );
}

/// Two machines with a cable between them, and no other way in or out.
struct Machines([String; 2]);

impl Machines {
    fn new() -> Self {
        let machines =
            Self(["server", "client"].map(|it| format!("muster-{it}-{}", process::id())));
        let [server, client] = &machines.0;
        let script = format!(
            "ip netns add {server}; ip netns add {client}
            ip -n {server} link add wire type veth peer name wire netns {client}
            ip -n {server} address add 10.77.0.1/24 dev wire; ip -n {client} address add 10.77.0.2/24 dev wire
            for each in {server} {client}; do ip -n $each link set wire up; ip -n $each link set lo up; done"
        );
        assert_says(outcome(Command::new("sh").args(["-ec", &script])), 0, &[]);
        machines
    }

    fn on(&self, index: usize, folder: &Folder, program: &str) -> Command {
        let mut command = Command::new("ip");
        command.args(["netns", "exec", &self.0[index], program]).current_dir(folder.path(""));
        command
    }
}

impl Drop for Machines {
    fn drop(&mut self) {
        self.0
            .iter()
            .for_each(|it| drop(Command::new("ip").args(["netns", "delete", it]).status()));
    }
}

/// Sends bytes to a port, by TLS or not, and prints the answer up to a word.
const CALLER: &str = r#"
import socket, ssl, sys
port, tls, last = int(sys.argv[1]), sys.argv[2] == "tls", sys.argv[3].encode()
line = socket.create_connection(("10.77.0.1", port), 30)
if tls:
    line = ssl.create_default_context(cafile="certificate.pem").wrap_socket(line, server_hostname="10.77.0.1")
if port == 15180:
    line.sendall(b"GET / HTTP/1.1\r\nHost: 10.77.0.1\r\n\r\n")
else:
    line.sendall(bytes.fromhex("0000001c" + "00" * 12 + "80000000 00000001 00000001"))
    session = line.recv(28)[8:16].hex()
    line.sendall(bytes.fromhex("0000001a 00000001" + session + "80000000 00000014 0a00"))
answer = b""
while last not in answer and (more := line.recv(4096)):
    answer += more
print(answer)
"#;

#[test]
#[ignore = "needs root, iproute2 and Python"]
fn a_second_machine_joins_by_tls_and_by_nothing_else() {
    let (machines, folder) = (Machines::new(), Folder::new());
    let muster = |index, arguments: &str, account: &str| {
        let mut command = machines.on(index, &folder, env!("CARGO_BIN_EXE_muster"));
        command
            .args(arguments.split(' '))
            .env("MUSTER_CREDENTIALS_FILE", format!("{account}.token"));
        command.envs([
            ("MUSTER_RTI", "tls://10.77.0.1:15160"),
            ("MUSTER_TRUST", "certificate.pem"),
            ("MUSTER_LOG", "error"),
        ]);
        command
    };
    assert_says(folder.run("init --host 10.77.0.1"), 0, &[]);
    add(&folder, "ann --role participant");
    add(&folder, "eye --role observer");
    let mut rti = Process::spawn(&mut muster(0, "rti --config rti.toml", ""));
    rti.line_with("listening console");

    let _coordinator = Process::spawn(&mut muster(0, "coordinator --profiles players", "admin"));
    let _bot = Process::spawn(&mut muster(1, "mecha --bot --name Ace", "ann"));
    let watch = |arguments| outcome(&mut muster(1, arguments, "eye"));
    eventually(|| {
        Some(watch("watch Mecha --count 20 --seconds 5"))
            .filter(|it| it.1.matches("Motion=").count() > 5)
            .ok_or("no motion".into())
    });
    let players: Json = serde_json::from_str(&folder.run("profiles players --json").1).unwrap();
    assert_eq!(
        players["players"].as_array().unwrap().iter().map(|it| &it["name"]).collect::<Vec<_>>(),
        ["ann"]
    );
    let counts = outcome(machines.on(1, &folder, "cat").arg("/proc/net/snmp")).1;
    let datagrams = counts
        .lines()
        .filter_map(|it| it.strip_prefix("Udp: ")?.split(' ').next()?.parse::<u64>().ok());
    assert!(datagrams.sum::<u64>() > 3, "{counts}");

    assert_says(watch("send Pulse"), 1, &["eye, as an observer, may not publish"]);
    assert_says(
        watch("status --rti 10.77.0.1:15160"),
        1,
        &["credentials would go to 10.77.0.1:15160 unencrypted"],
    );
    for command in [
        "status --rti http://10.77.0.1:15160",
        "watch --federation arena --rti http://10.77.0.1:15160",
    ] {
        assert_says(watch(command), 1, &["wants TLS"]);
    }
    for port in ["15164", "15180"] {
        for (way, words) in [("plain", "wants TLS"), ("tls", "wants a token")] {
            assert_says(
                outcome(machines.on(1, &folder, "python3").args(["-c", CALLER, port, way, words])),
                0,
                &[words],
            );
        }
    }

    drop(rti);
    for flags in ["rti --config rti.toml --insecure", "rti --listen 0.0.0.0:15160 --insecure"] {
        let mut rti = Process::spawn(&mut muster(0, flags, ""));
        rti.line_with("listening grpc");
        assert_says(watch("status --rti http://10.77.0.1:15160"), 0, &["no federations"]);
    }
}
