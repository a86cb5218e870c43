//! A guarded server with all three listeners, and a visitor who can take either federate's protocol.

use std::{collections::HashMap, future::pending, net::SocketAddr, path::PathBuf, sync::Arc};

use base64::{Engine, engine::general_purpose::STANDARD};
use muster_proto::v1::TimeType;
use muster_rti_server::{
    Account, Accounts, AccountsEditor, ConsoleListener, FedproListener, GrpcListener, Limits, Role,
    Rti, Security, TlsIdentity,
};
use muster_sdk::{AttributeValues, Event, Federate, fom::Source};
use tempfile::TempDir;
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::TcpStream,
};

use crate::{
    fedpro::{client::Client, site::Site},
    peer::module,
};

pub const MODEL: &str = "
[dimensions.Lane]
upper_bound = 100
[objects.Item]
attributes.Load = 'u8'
[objects.Camera]
open_to_observers = true
attributes.Load = 'u8'
attributes.Plan = { type = 'u8', private = true }
[objects.Drone]
extends = 'Camera'
[interactions.Note]
[interactions.Cheer]
open_to_observers = true
";
pub const PASSWORD: &str = "sésame: ouvre";

pub struct Fort {
    pub site: Site,
    pub grpc: SocketAddr,
    pub console: SocketAddr,
    pub certificate: String,
    /// By account: `operator`, `participant`, `observer`, `tenant` (an operator of `test` alone),
    /// `filmer` (one of `Drone` alone), and `ann`, a participant with a password.
    secrets: HashMap<&'static str, String>,
    pub file: PathBuf,
    _folder: TempDir,
}

#[derive(Clone, Copy, Debug)]
pub enum Way {
    Grpc,
    Fedpro,
}

pub enum Visitor {
    Native(Box<Federate>),
    Standard(Client),
}

impl Fort {
    pub async fn new() -> Self {
        Self::with(None, |_| {}).await
    }

    /// It has the federations `test` and `other`.
    pub async fn with(guests: Option<Role>, change: impl FnOnce(&mut Limits)) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let (file, mut secrets) = (folder.path().join("accounts.toml"), HashMap::new());
        let mut editor = AccountsEditor::open(&file, true).unwrap();
        for name in ["operator", "participant", "observer", "tenant", "filmer"] {
            let mut account = Account::new(name.parse().unwrap_or(Role::Operator));
            account.federations = (name == "tenant").then(|| vec!["test".into()]);
            account.classes = (name == "filmer").then(|| vec!["Drone".into()]);
            editor.add(name, &account).unwrap();
            secrets.insert(name, editor.issue_token(name).unwrap());
        }
        editor.add("Ann", &Account::new(Role::Participant)).unwrap();
        editor.set_password("ann", PASSWORD).unwrap();
        secrets.insert("ann", format!("ann:{PASSWORD}"));
        editor.save().unwrap();

        let (certificate, key) = TlsIdentity::generate_pem(&["rti.example".into()]).unwrap();
        let (mut security, mut limits) = (Security::default(), Limits::default());
        security.identity =
            Some(TlsIdentity::from_pem(certificate.as_bytes(), key.as_bytes()).unwrap());
        security.accounts = Some(Accounts::open(&file).unwrap());
        change(&mut limits);
        let rti = Rti::new(limits).secured(security);
        for name in ["test", "other"] {
            rti.create_federation(name, vec![module(MODEL)], TimeType::Float64).await.unwrap();
        }
        let any = "127.0.0.1:0";
        let grpc = GrpcListener::bind(any).await.unwrap().with_guests(guests);
        let console = ConsoleListener::bind(any).await.unwrap().with_guests(guests);
        let fedpro =
            FedproListener::bind(any, Default::default()).await.unwrap().with_guests(guests);
        let site = Site { rti: rti.clone(), address: fedpro.address(), names: Arc::default() };
        let addresses = (grpc.address(), console.address());
        tokio::spawn(grpc.serve(rti.clone(), pending()));
        tokio::spawn(console.serve(rti.clone(), pending()));
        tokio::spawn(fedpro.serve(rti, pending()));
        Self {
            site,
            grpc: addresses.0,
            console: addresses.1,
            certificate,
            secrets,
            file,
            _folder: folder,
        }
    }

    /// An account's secret. Any other text stands for itself.
    pub fn secret<'a>(&'a self, who: &'a str) -> &'a str {
        self.secrets.get(who).map_or(who, |it| it)
    }

    pub fn rti(&self, who: &str) -> muster_sdk::Rti {
        let rti = muster_sdk::Rti::at(&format!("tls://{}", self.grpc));
        rti.trusting(self.certificate.clone()).with_credentials(self.secret(who))
    }

    pub async fn connect(&self, who: &str) -> Result<Client, String> {
        let (mut client, secret) = (self.site.stranger().await, self.secret(who));
        let units = String::from_iter(secret.encode_utf16().map(|it| format!("{it:04x}")));
        let call = match secret {
            "" => "connect".into(),
            _ => format!(
                "connectWithCredentials (HLAplainTextPassword #{:08x}{units})",
                units.len() / 4
            ),
        };
        ask(&mut client, &call).await.map(|()| client)
    }

    /// With `extends`, it brings a module that adds to the model.
    pub async fn join_to(
        &self,
        way: Way,
        who: &str,
        federation: &str,
        extends: bool,
    ) -> Result<Visitor, String> {
        match way {
            Way::Grpc => {
                let more = extends.then(|| Source::new("more.toml", "[objects.More]"));
                let builder = Federate::builder("").rti(self.rti(who)).existing_only();
                let joined = builder
                    .modules(more.into_iter().chain([Source::new("same.toml", MODEL)]))
                    .join(federation);
                Ok(Visitor::Native(Box::new(joined.await.map_err(|it| it.to_string())?)))
            }
            Way::Fedpro => {
                let (mut client, more) = (self.connect(who).await?, if extends { "@" } else { "" });
                ask(
                    &mut client,
                    &format!("joinFederationExecutionWithModules tester {federation} [{more}]"),
                )
                .await?;
                Ok(Visitor::Standard(client))
            }
        }
    }

    pub async fn join(&self, way: Way, who: &str) -> Result<Visitor, String> {
        self.join_to(way, who, "test", false).await
    }

    pub async fn create(&self, way: Way, who: &str, name: &str) -> Result<(), String> {
        match way {
            Way::Grpc => {
                self.rti(who).create_federation(name, &[]).await.map_err(|it| it.to_string())
            }
            Way::Fedpro => {
                ask(&mut self.connect(who).await?, &format!("createFederationExecution {name} @"))
                    .await
            }
        }
    }

    pub async fn destroy(&self, way: Way, who: &str, name: &str) -> Result<(), String> {
        match way {
            Way::Grpc => self.rti(who).destroy_federation(name).await.map_err(|it| it.to_string()),
            Way::Fedpro => {
                ask(&mut self.connect(who).await?, &format!("destroyFederationExecution {name}"))
                    .await
            }
        }
    }

    /// `head` is a request's line and any headers. Returns the status, and the whole response.
    pub async fn http(&self, who: &str, head: &str, body: &str) -> (u16, String) {
        let (line, headers) = head.split_once('\n').unwrap_or((head, "Host: localhost"));
        let authorization = match self.secret(who) {
            "" => String::new(),
            pair if pair.contains(':') => {
                format!("Authorization: Basic {}\r\n", STANDARD.encode(pair))
            }
            token => format!("Authorization: Bearer {token}\r\n"),
        };
        let (headers, length) = (headers.replace('\n', "\r\n"), body.len());
        let request = format!(
            "{line} HTTP/1.1\r\n{headers}\r\n{authorization}Connection: close\r\nContent-Length: {length}\r\n\r\n{body}"
        );
        let (mut socket, mut response) =
            (TcpStream::connect(self.console).await.unwrap(), String::new());
        socket.write_all(request.as_bytes()).await.unwrap();
        socket.read_to_string(&mut response).await.unwrap();
        (response[9..12].parse().unwrap(), response)
    }
}

async fn ask(client: &mut Client, call: &str) -> Result<(), String> {
    client.refusal(&client.encode(call)).await.map_or(Ok(()), Err)
}

impl Visitor {
    /// Makes one call, such as `publish Item`. `announce` and `listen` are for interactions.
    pub async fn attempt(&mut self, order: &str) -> Result<(), String> {
        let (verb, class) = order.split_once(' ').unwrap_or((order, ""));
        match self {
            Self::Native(it) => match verb {
                "publish" => it.publish(class).await,
                "subscribe" => it.subscribe(class).await,
                "announce" => it.publish_interaction(class).await,
                "listen" => it.subscribe_interaction(class).await,
                "register" => {
                    let class = it.model().find_object_class(class).unwrap();
                    it.register(class, AttributeValues::new()).await.map(drop)
                }
                "region" => it.create_region([("Lane", 0..1)]).await.map(drop),
                "save" => it.request_save("label").await,
                "restore" => it.request_restore("label").await,
                "point" => it.register_sync_point("label").await,
                "reserve" => it.reserve_name("label").await,
                _ => panic!("{order}"),
            }
            .map_err(|it| it.to_string()),
            Self::Standard(it) => {
                let short = class.rsplit('.').next().unwrap();
                it.run(&match verb {
                    "publish" | "subscribe" | "register" => {
                        format!("getObjectClassHandle {class} => {class}")
                    }
                    "announce" | "listen" => {
                        format!("getInteractionClassHandle {class} => {short}")
                    }
                    _ => "getDimensionHandle Lane => Lane".into(),
                })
                .await;
                let load = if ["Camera", "Drone"].contains(&class) { "CameraLoad" } else { "Load" };
                if ["publish", "subscribe"].contains(&verb) {
                    it.run(&format!("getAttributeHandle {class} Load => {load}")).await;
                }
                let call = match verb {
                    "publish" => format!("publishObjectClassAttributes {class} [{load}]"),
                    "subscribe" => format!("subscribeObjectClassAttributes {class} [{load}]"),
                    "announce" => format!("publishInteractionClass {short}"),
                    "listen" => format!("subscribeInteractionClass {short}"),
                    "register" => format!("registerObjectInstance {class}"),
                    "region" => "createRegion [Lane]".into(),
                    "save" => "requestFederationSave label".into(),
                    "restore" => "requestFederationRestore label".into(),
                    "point" => "registerFederationSynchronizationPoint label _".into(),
                    "reserve" => "reserveObjectInstanceName label".into(),
                    _ => panic!("{order}"),
                };
                ask(it, &call).await
            }
        }
    }

    /// How many objects it has discovered since it was last asked.
    pub async fn discoveries(&mut self) -> usize {
        match self {
            Self::Native(it) => {
                it.flush().await.unwrap();
                it.poll().iter().filter(|it| matches!(it, Event::Discovered { .. })).count()
            }
            Self::Standard(it) => {
                it.run("getAutoProvideSwitch => false").await;
                let mut count = 0;
                while !it.unread.is_empty() {
                    count += usize::from(it.callback().await.0 == "discoverObjectInstance");
                }
                count
            }
        }
    }
}
