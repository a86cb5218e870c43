//! The first part of a seed: federates work, while they and their surroundings fail.

use std::time::Duration;

use muster_proto::v1::{self, Role, call::Service};

use crate::{
    ledger::AUDITOR,
    model::{CLASSES, EXTENSION, INTERACTIONS, NAMES},
    plan::Comparison,
    rti::{Damage, Event, GUEST, Socket},
    world::{Program, World},
};

/// Each name has its type, so that a restore keeps permissions as they were.
const CAST: [(&str, &str); 5] =
    [("ann", "x"), ("bob", "x"), ("cat", "x"), ("dan", "y"), ("eve", GUEST)];

impl World<'_> {
    pub fn play(&mut self) {
        let auditor = v1::JoinFederationExecution {
            name: "auditor".into(),
            role: Role::Observer.into(),
            ..Default::default()
        };
        self.take(Event::Join(auditor.into()));
        for class in [NAMES.lost_report, NAMES.command_failure] {
            self.call(
                AUDITOR,
                Service::SubscribeInteractionClass(v1::SubscribeInteractionClass {
                    class,
                    passive: true,
                }),
            );
        }
        let size = 2 + self.dice.below(4);
        for turn in 0..self.plan.turns {
            let federate =
                self.dice.among(self.programs.keys().copied().filter(|&it| it != AUDITOR));
            let is_short = self.ledger.members.len() <= size;
            match (self.dice.below(1000), federate) {
                (_, None) => self.join_anyone(),
                (roll, Some(federate)) if roll < self.plan.deaths => self.kill(federate),
                (30..100, _) if is_short => self.join_anyone(),
                (100..190, _) => self.tick(),
                (190..260, Some(federate)) if self.can_stream_to(federate) => {
                    _ = self.take(Event::Continue(federate))
                }
                (260..270, Some(federate)) => {
                    self.programs.get_mut(&federate).unwrap().stalled_until =
                        turn + self.dice.below(60)
                }
                (270..275, Some(federate)) if self.ledger.members[&federate].link.is_connected => {
                    _ = self.take(Event::Disconnected(federate))
                }
                (275..283, _) => self.switch_class(),
                (283..293, _) => self.explain(),
                (500..530, Some(federate)) if self.plan.has_datagrams() => {
                    self.upset_datagrams(federate)
                }
                (300..500, _) if self.serve_disk(true) => {}
                (_, Some(federate)) => self.give_turn(federate, turn),
            }
        }
    }

    /// Returns whether the disk had anything to do.
    pub fn serve_disk(&mut self, may_fail: bool) -> bool {
        let fails = may_fail && self.dice.percent(15);
        if let Some(file) = self.disk.writes.pop_front() {
            self.disk.files.extend((!fails).then_some(file));
            return self.take(Event::Written(!fails));
        }
        let Some(label) = self.disk.reads.pop_front() else { return false };
        let at = self.dice.below(self.dice.one_of(&[300, 1 << 20]));
        let damage = fails.then(|| self.dice.one_of(&[Damage::FlippedBit(at), Damage::CutAt(at)]));
        self.take(Event::Read(self.disk.files.get(&label).copied(), damage))
    }

    /// Asks what only people ask, which must not panic in any state.
    pub fn explain(&self) {
        let federation = &self.rti.federation;
        assert!(federation.waits(self.now).iter().all(|it| !it.text.is_empty()));
        let members =
            Vec::from_iter(federation.status().federates.into_iter().filter_map(|it| it.member));
        assert!(
            members.iter().map(|it| &it.federate).eq(self.ledger.members.keys()),
            "the members are {members:?}"
        );
        let objects = self.ledger.objects.values().map(|it| it.name.as_str());
        let thing =
            self.dice.among(objects.chain([self.dice.one_of(&CLASSES), "HLAfederation"])).unwrap();
        for member in members {
            drop(federation.sight(&member.name, thing, &Default::default()));
        }
    }

    fn tick(&mut self) {
        self.pass_time(Duration::from_millis(self.dice.one_of(&[1, 10, 40, 100, 400])));
        if self.rti.federation.next_timer().is_some_and(|due| due <= self.now)
            && self.dice.percent(85)
        {
            self.take(Event::Timer);
        }
    }

    fn switch_class(&mut self) {
        let class = self.dice.one_of(&self.plan.classes);
        let favourite = CLASSES[NAMES.classes.iter().position(|&it| it == class).unwrap()];
        let name =
            self.dice.one_of(&[favourite, favourite, "Body", self.dice.one_of(&INTERACTIONS)]);
        self.take(Event::SwitchClass(name, self.dice.percent(65)));
    }

    fn upset_datagrams(&mut self, federate: u32) {
        let direct = &self.ledger.members[&federate].link.direct;
        let path = self.dice.among(direct.paths.values()).map(|it| it.path);
        match self.dice.below(5) {
            0 | 1 if direct.socket.is_some() => {
                let path = path.unwrap_or(self.dice.below(5) as u64);
                self.take(Event::PathFailed(federate, path));
                let paths = &self.ledger.members.get(&federate).map(|it| &it.link.direct.paths);
                assert!(
                    paths.is_none_or(|all| all.values().all(|it| it.path != path)),
                    "paths: {path} has failed, but stays"
                );
            }
            2 => _ = self.take(Event::Datagrams(federate, None)),
            _ => self.open_socket(federate),
        }
    }

    fn open_socket(&mut self, federate: u32) {
        let host = if self.dice.percent(10) { [127, 0, 0, 1] } else { [192, 0, 2, 1] };
        let address = (host, self.dice.below(1 << 16) as u16).into();
        let most_paths = self.dice.one_of(&[0, 1, 1, 2, 8, 8, 8, 8]);
        self.take(Event::Datagrams(federate, Some(Socket { address, most_paths })));
    }

    /// Half of those who die are started again at once.
    fn kill(&mut self, federate: u32) {
        let request = self.ledger.members[&federate].link.request.clone();
        self.take(Event::Lost(federate));
        if self.dice.percent(50) {
            self.join(request);
        }
    }

    fn join_anyone(&mut self) {
        let (dice, (name, federate_type)) = (self.dice, self.dice.one_of(&CAST));
        let extension = v1::FomModule { name: "extension.toml".into(), content: EXTENSION.into() };
        let may_stop_work =
            self.plan.is_reckless || self.plan.comparison == Some(Comparison::Deferring);
        self.join(v1::JoinFederationExecution {
            name: if federate_type == "x" && dice.percent(5) { String::new() } else { name.into() },
            federate_type: federate_type.into(),
            modules: Vec::from_iter(dice.percent(5).then_some(extension)),
            role: dice.percent(15).into(),
            automatic_resign: dice.percent(60).then(|| 1 + dice.below(6) as i32),
            member_notices: dice.percent(50),
            model_notices: dice.percent(50),
            class_notices: dice.percent(50),
            restore_notices: dice.percent(50),
            handovers: dice.percent(80),
            units: dice.percent(50),
            works_through_saves: !may_stop_work || dice.percent(30),
            ..Default::default()
        });
    }

    fn join(&mut self, request: v1::JoinFederationExecution) {
        if self.take(Event::Join(request.into())) {
            let federate = *self.ledger.members.keys().last().unwrap();
            if self.plan.has_datagrams() && self.dice.percent(90) {
                self.open_socket(federate);
            }
            let (calls, names) = self.caller(federate).opening();
            calls.into_iter().for_each(|service| _ = self.call(federate, service));
            self.programs.insert(federate, Program { opening: names.into(), ..Program::default() });
        }
    }

    /// A federate decides on a call, and some of those that it has decided on arrive. So a call
    /// can cross any number of callbacks.
    fn give_turn(&mut self, federate: u32, turn: usize) {
        if self.programs[&federate].stalled_until > turn {
            return;
        }
        while let Some(name) =
            self.programs.get_mut(&federate).and_then(|it| it.opening.pop_front())
        {
            self.caller(federate).call_named(name).map(|service| self.call(federate, service));
        }
        if !self.programs.contains_key(&federate) {
            return;
        }
        let decided = self.decide(federate);
        self.programs.get_mut(&federate).unwrap().on_the_way.extend(decided);
        if !self.ledger.members[&federate].link.is_connected {
            if self.dice.percent(25) {
                self.take(Event::Resumed(federate));
            }
            return;
        }
        while self.dice.percent(85)
            && let Some(event) =
                self.programs.get_mut(&federate).and_then(|it| it.on_the_way.pop_front())
        {
            self.take(event);
        }
    }

    fn decide(&self, federate: u32) -> Vec<Event> {
        let caller = self.caller(federate);
        if let Some(events) = caller.management() {
            return events;
        }
        let saving = caller.saving_duty(true).filter(|_| self.dice.percent(60));
        let duty = || self.dice.percent(20).then(|| caller.duty(false)).flatten();
        let service = saving.or_else(duty).or_else(|| (0..4).find_map(|_| caller.next_call()));
        let is_garbled = self.plan.is_reckless && self.dice.percent(15);
        let service = service.and_then(|it| if is_garbled { caller.garble(it) } else { Some(it) });
        Vec::from_iter(service.map(|it| Event::Call(federate, it)))
    }
}
