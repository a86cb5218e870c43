//! NATS servers and nodes, each a process on loopback.

use std::{
    fs::{self, File},
    net::{TcpListener, TcpStream},
    path::PathBuf,
    process::Command,
    sync::{Mutex, MutexGuard, PoisonError},
};

use muster_sdk::Rti;
use serde_json::Value as Json;
use tempfile::TempDir;

use crate::support::{Process, eventually, muster};

pub const NODES: [&str; 3] = ["a", "b", "c"];

pub struct Site {
    pub nodes: Vec<Node>,
    pub servers: Vec<Option<Process>>,
    /// For clients, and for routes.
    ports: Vec<(u16, u16)>,
    pub folder: TempDir,
    _alone: MutexGuard<'static, ()>,
}

pub struct Node {
    pub process: Process,
    pub address: String,
}

impl Site {
    /// `settings` go into each server's file, which is in the folder that `prepare` may fill.
    pub fn of_servers(count: usize, settings: &str, prepare: impl FnOnce(&TempDir)) -> Self {
        // Several at once would starve each other of the time in which they have to recover.
        static TURN: Mutex<()> = Mutex::new(());
        let _alone = TURN.lock().unwrap_or_else(PoisonError::into_inner);
        let free =
            Vec::from_iter((0..2 * count).map(|_| TcpListener::bind("127.0.0.1:0").unwrap()));
        let port = |at: usize| free[at].local_addr().unwrap().port();
        let ports = Vec::from_iter((0..count).map(|it| (port(2 * it), port(2 * it + 1))));
        let folder = tempfile::tempdir().unwrap();
        prepare(&folder);
        let routes = Vec::from_iter(ports.iter().map(|it| format!("nats://127.0.0.1:{}", it.1)));
        for (number, (clients, peers)) in ports.iter().enumerate() {
            let mut text = format!(
                "server_name: s{number}\nlisten: 127.0.0.1:{clients}\n\
                 jetstream {{ store_dir: s{number} }}\n{settings}\n"
            );
            if count > 1 {
                text += &format!(
                    "cluster {{ name: test, listen: 127.0.0.1:{peers}, routes: {routes:?} }}"
                );
            }
            fs::write(folder.path().join(format!("s{number}.conf")), text).unwrap();
        }
        drop(free);
        let servers = ports.iter().map(|_| None).collect();
        let mut site = Self { nodes: Vec::new(), servers, ports, folder, _alone };
        (0..count).for_each(|number| site.start_server(number));
        site
    }

    /// With three nodes, each of which connects to another server first.
    pub fn new(servers: usize) -> Self {
        let mut site = Self::of_servers(servers, "", |_| {});
        NODES.iter().for_each(|name| site.start_node(name, ""));
        site
    }

    pub fn start_server(&mut self, number: usize) {
        let mut command = Command::new("nats-server");
        // Debian puts it where only root's path leads.
        command.env("PATH", format!("{}:/usr/sbin", std::env::var("PATH").unwrap_or_default()));
        command.args(["-c", &format!("s{number}.conf")]).current_dir(&self.folder);
        self.servers[number] =
            Some(Process::spawn(command.stderr(self.new_log(&format!("s{number}")))));
        let port = self.ports[number].0;
        eventually(|| TcpStream::connect(("127.0.0.1", port)).map_err(|it| it.to_string()));
    }

    pub fn url(&self, server: usize) -> String {
        format!("nats://127.0.0.1:{}", self.ports[server % self.ports.len()].0)
    }

    fn node_command(&self, name: &str, options: &str) -> Command {
        let mut command = muster("rti --listen 127.0.0.1:0 --fedpro off --console off");
        command.args(["--cluster", &self.url(self.nodes.len()), "--cluster-node", name]);
        command.args(options.split_whitespace()).current_dir(&self.folder);
        command
    }

    /// What a node says that cannot start.
    pub fn refusal_of(&self, options: &str) -> String {
        let output = self.node_command("d", options).output().unwrap();
        assert_eq!(output.status.code(), Some(1));
        String::from_utf8(output.stderr).unwrap()
    }

    pub fn start_node(&mut self, name: &str, options: &str) {
        let mut command = self.node_command(name, options);
        let mut process =
            Process::spawn(command.env("MUSTER_LOG", "info").stderr(self.new_log(name)));
        let address = process.line_with("listening grpc ").rsplit(' ').next().unwrap().into();
        self.nodes.push(Node { process, address });
    }

    /// All nodes, beginning with this one.
    pub fn addresses_from(&self, first: usize) -> String {
        let nodes = self.nodes.iter().cycle().skip(first).take(self.nodes.len());
        Vec::from_iter(nodes.map(|it| &*it.address)).join(",")
    }

    pub fn rti(&self, node: usize) -> Rti {
        Rti::at(&self.nodes[node].address)
    }

    /// As one node tells it.
    pub fn host_of(&self, federation: &str, node: usize) -> String {
        eventually(|| {
            let all = self.rti(node).federations().wait().map_err(|it| it.to_string())?;
            all.into_iter()
                .find(|it| it.name == federation)
                .and_then(|it| it.host)
                .ok_or("unlisted".into())
        })
    }

    /// What NATS tells of each journal's stream.
    pub fn journals(&self) -> Vec<Json> {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
        let list = runtime.block_on(async {
            let client = async_nats::connect(self.url(0)).await.ok()?;
            serde_json::from_slice(
                &client.request("$JS.API.STREAM.LIST", "".into()).await.ok()?.payload,
            )
            .ok()
        });
        let streams =
            list.and_then(|it: Json| it["streams"].as_array().cloned()).unwrap_or_default();
        streams
            .into_iter()
            .filter(|it| it["config"]["name"].to_string().contains("_journal_"))
            .collect()
    }

    pub fn log_of(&self, name: &str) -> String {
        fs::read_to_string(self.log_path(name)).unwrap_or_default()
    }

    pub fn await_log(&self, name: &str, words: &str) {
        eventually(|| {
            self.log_of(name).contains(words).then_some(()).ok_or(format!("not {words:?}"))
        });
    }

    fn new_log(&self, name: &str) -> File {
        File::options().append(true).create(true).open(self.log_path(name)).unwrap()
    }

    fn log_path(&self, name: &str) -> PathBuf {
        self.folder.path().join(format!("{name}.log"))
    }
}

impl Drop for Site {
    fn drop(&mut self) {
        for name in
            ["s0", "s1", "s2", "a", "b", "c", "d"].into_iter().filter(|_| std::thread::panicking())
        {
            eprintln!("--- {name}\n{}", self.log_of(name));
        }
    }
}
