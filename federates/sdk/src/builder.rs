//! The settings of a join.

use std::{marker::PhantomData, sync::Arc, time::Duration};

use muster_fom::{ResignAction, Source, typed::CompiledModel};
use muster_netcode::conditions::Conditions;
use muster_proto::{
    FederateHandle,
    v1::{DatagramHello, JoinFederationExecution},
};

use crate::{
    Dynamic, Federate, Role, Rti, Task, TimeType, Typing,
    impairment::Net,
    link::{
        Link, Settings, driver,
        express::task::{self, Way},
    },
    reader::{Reader, read_model},
    rti::wire_modules,
    services::{has_express_traffic, wire_resign_action},
};

/// How far the RTI may send ahead of what the author has read.
const WINDOW_BYTES: u64 = 1 << 20;
/// Smaller, because only what still waits at the RTI can collapse to the newest values.
const OBSERVER_WINDOW_BYTES: u64 = 128 << 10;
const DIRECT_PATHS: u8 = 8;

/// Settings for joining a federation. [`Federate::builder`] makes one.
///
#[doc = example!()]
/// let viewer = Federate::builder("viewer")
///     .rti(&rti)
///     .model::<Tong>()
///     .role(muster_sdk::Role::Observer)
///     .grace(std::time::Duration::from_secs(30))
///     .join("tong")
///     .wait()?;
/// assert_eq!(viewer.name(), "viewer");
/// # Ok::<(), Exception>(())
/// ```
#[derive(Debug)]
#[must_use = "nothing happens until `join`"]
pub struct Builder<M = Dynamic> {
    choices: Choices,
    typing: PhantomData<fn() -> M>,
}

#[derive(Debug, Default)]
struct Choices {
    name: String,
    federate_type: String,
    rti: Rti,
    modules: Vec<Source>,
    role: Role,
    automatic_resign: Option<ResignAction>,
    grace: Duration,
    bytes_per_second: u64,
    send_budget: u64,
    direct_paths: Option<u8>,
    without_datagrams: bool,
    net: Conditions,
    manual_sync_points: bool,
    manual_saves: bool,
    time_type: Option<TimeType>,
    existing_only: bool,
    start: Option<String>,
}

impl Federate<Dynamic> {
    /// Begins a federate of this name. With an empty name, the RTI picks one.
    pub fn builder(name: impl Into<String>) -> Builder {
        Builder {
            choices: Choices { name: name.into(), ..Choices::default() },
            typing: PhantomData,
        }
    }
}

impl Builder<Dynamic> {
    /// Joins with a model from [`model!`](crate::model), and speaks in its types.
    pub fn model<M: CompiledModel>(self) -> Builder<M> {
        Builder { choices: self.choices, typing: PhantomData }
    }
}

impl<M: Typing> Builder<M> {
    /// The RTI to join at: an [`Rti`], or its address.
    pub fn rti(mut self, rti: impl Into<Rti>) -> Self {
        self.choices.rti = rti.into();
        self
    }

    /// Brings further modules, such as those from [`Source::load`].
    pub fn modules(mut self, modules: impl IntoIterator<Item = Source>) -> Self {
        self.choices.modules.extend(modules);
        self
    }

    /// Tells the others what kind of federate this is.
    pub fn federate_type(mut self, federate_type: impl Into<String>) -> Self {
        self.choices.federate_type = federate_type.into();
        self
    }

    /// Joins in this role.
    pub fn role(mut self, role: Role) -> Self {
        self.choices.role = role;
        self
    }

    /// How the RTI resigns this federate if it is lost. The default is the model's.
    pub fn automatic_resign(mut self, action: ResignAction) -> Self {
        self.choices.automatic_resign = Some(action);
        self
    }

    /// Rides out a broken connection: the SDK reconnects for this long, and no reliable message is
    /// lost or repeated. Calls wait meanwhile, and the others learn of a crash this much later.
    /// The server may set a lower limit. Riding out the loss of a cluster's node takes no grace.
    pub fn grace(mut self, grace: Duration) -> Self {
        self.choices.grace = grace;
        self
    }

    /// The most that the RTI sends to this federate. Reliable traffic goes first, and then the
    /// values that have waited longest. 0, the default, means no limit.
    pub fn bandwidth(mut self, bytes_per_second: u64) -> Self {
        self.choices.bytes_per_second = bytes_per_second;
        self
    }

    /// The most that this federate sends, by all ways. Reliable traffic never waits for it, but
    /// counts. Best-effort updates wait their turn, where a newer value replaces an older, and
    /// best-effort interactions are dropped. 0, the default, means no limit.
    pub fn send_budget(mut self, bytes_per_second: u64) -> Self {
        self.choices.send_budget = bytes_per_second;
        self
    }

    /// With how many others this federate trades best-effort traffic in one hop, if the model's
    /// switch `direct_paths` is on. The RTI relays the rest. The default is 8. Peers learn each
    /// other's addresses, so 0 keeps this one's from them.
    pub fn direct_paths(mut self, most: u8) -> Self {
        self.choices.direct_paths = Some(most);
        self
    }

    /// Opens no UDP socket. Everything takes the stream, in the order in which it was sent.
    pub fn without_datagrams(mut self) -> Self {
        self.choices.without_datagrams = true;
        self
    }

    /// Makes each hop to or from this federate bad on purpose, to try a game on one machine. What is
    /// reliable still arrives, but a loss delays it and all that follows it.
    pub fn net(mut self, conditions: Conditions) -> Self {
        self.choices.net = conditions;
        self
    }

    /// Leaves it to the author to [achieve](Federate::achieve_sync_point) synchronization points.
    pub fn manual_sync_points(mut self) -> Self {
        self.choices.manual_sync_points = true;
        self
    }

    /// Leaves it to the author to answer [`SaveInitiated`](crate::Event::SaveInitiated) and
    /// [`RestoreInitiated`](crate::Event::RestoreInitiated), as a federate with state of its own
    /// has to. Otherwise the SDK answers both, and the federate works on through a save.
    pub fn manual_saves(mut self) -> Self {
        self.choices.manual_saves = true;
        self
    }

    /// The time type of a federation that this join creates. An existing one has to have it.
    pub fn time_type(mut self, time_type: TimeType) -> Self {
        self.choices.time_type = Some(time_type);
        self
    }

    /// Fails if the federation does not exist, instead of creating it.
    pub fn existing_only(mut self) -> Self {
        self.choices.existing_only = true;
        self
    }

    /// Under `muster run`, holds the others' start back until this federate calls
    /// [`start`](Federate::start). The signal is the synchronization point that `MUSTER_START` names.
    pub fn awaits_start(mut self) -> Self {
        self.choices.start = crate::remote::variable("MUSTER_START");
        self
    }

    /// Joins. If the federation does not exist and this federate has a model, it is created, and
    /// it then ends with its last federate.
    #[doc(alias = "connect", alias = "joinFederationExecution")]
    pub fn join(self, federation: &str) -> Task<Federate<M>> {
        let (choices, federation) = (self.choices, federation.to_owned());
        let modules = wire_modules(&[M::sources(), choices.modules].concat());
        let grace_millis = choices.grace.as_millis().try_into().unwrap_or(u32::MAX);
        let link = Arc::new(Link::new(&Settings {
            window_bytes: match choices.role {
                Role::Participant => WINDOW_BYTES,
                Role::Observer => OBSERVER_WINDOW_BYTES,
            },
            resumable: grace_millis > 0,
            achieves_sync_points: !choices.manual_sync_points,
            answers_saves: !choices.manual_saves,
            start: choices.start.clone(),
        }));
        Task::spawn(async move {
            let (modules, net) = (modules?, Net::new(choices.net, &choices.name));
            let request = JoinFederationExecution {
                federation,
                name: choices.name,
                federate_type: choices.federate_type,
                create: !choices.existing_only && !modules.is_empty(),
                modules,
                role: choices.role.wire().into(),
                automatic_resign: choices.automatic_resign.map(|it| wire_resign_action(it).into()),
                awaited_at: choices.start.unwrap_or_default(),
                member_notices: true,
                model_notices: M::IS_DYNAMIC,
                grace_millis,
                handovers: true,
                units: true,
                class_notices: true,
                bytes_per_second: choices.bytes_per_second,
                time_type: choices.time_type.map(TimeType::wire).unwrap_or_default().into(),
                works_through_saves: !choices.manual_saves,
                restore_notices: true,
                host: host_name(),
                json_values: false,
                fails_over: true,
            };
            let (joined, offers) = driver::join(link.clone(), choices.rti.0, net, request).await?;
            let binding = read_model(&joined.model).and_then(M::bind);
            let binding = binding.inspect_err(|_| link.with(|state| state.abandon()))?;
            let time_type = TimeType::read(joined.time_type());
            let is_wanted = !choices.without_datagrams && has_express_traffic(&binding.model);
            let can_take_datagrams = offers.borrow().is_some();
            let way = (is_wanted && can_take_datagrams).then(|| {
                let direct_paths = choices.direct_paths.unwrap_or(DIRECT_PATHS).into();
                Way { offers, hello: DatagramHello { secret: joined.secret, direct_paths } }
            });
            let handle = FederateHandle::from_raw(joined.federate);
            let reader = Reader::new(handle, joined.name, way.is_some());
            if way.is_some() || choices.send_budget > 0 {
                link.with(|state| state.begin_express(choices.send_budget));
                tokio::spawn(task::run(
                    link.clone(),
                    way,
                    Net::new(choices.net, &reader.standing.name),
                ));
            }
            let mut federate =
                Federate::new(link, binding, reader, time_type, choices.manual_saves);
            federate.account = Some(joined.account).filter(|it| !it.is_empty());
            Ok(federate)
        })
    }
}

#[cfg(unix)]
fn host_name() -> String {
    rustix::system::uname().nodename().to_string_lossy().into()
}

#[cfg(not(unix))]
fn host_name() -> String {
    std::env::var("COMPUTERNAME").unwrap_or_default()
}
