//! One seed's federation, and the way of each event through it and past the checks.

use std::{
    collections::{BTreeMap, BTreeSet, VecDeque},
    time::Duration,
};

use bytes::Bytes;
use muster_proto::v1::{self, call::Service, callback::Kind, express::Message};
use muster_rti_core::Storage;

use crate::{
    coverage::Coverage,
    ledger::{self, Ledger},
    mirror::Mirror,
    model::{NAMES, mask},
    moves::Caller,
    plan::{Comparison, Dice, Plan},
    rti::{Event, Rti},
    standby::Standby,
    trace::Trace,
};

pub struct World<'a> {
    pub plan: &'a Plan,
    pub dice: &'a Dice,
    pub now: Duration,
    pub rti: Rti,
    pub ledger: Ledger<'a>,
    mirror: Option<Mirror>,
    standby: Option<Standby>,
    /// The ledger as it was at each snapshot.
    saved_ledgers: Vec<Ledger<'a>>,
    pub programs: BTreeMap<u32, Program>,
    pub disk: Disk,
    /// Those whom the federation has named as owed something.
    owed: BTreeSet<u32>,
    /// Every object that has been registered has a handle up to this.
    pub last_object: u64,
    calls: u64,
    pub trace: Trace,
    pub coverage: Coverage,
}

/// What a federate has decided on, and the RTI has yet to get.
#[derive(Default)]
pub struct Program {
    pub on_the_way: VecDeque<Event>,
    pub opening: VecDeque<&'static str>,
    pub stalled_until: usize,
}

#[derive(Default)]
pub struct Disk {
    pub writes: VecDeque<(String, usize)>,
    pub reads: VecDeque<String>,
    /// The snapshot that each label names.
    pub files: BTreeMap<String, usize>,
}

impl<'a> World<'a> {
    pub fn new(plan: &'a Plan, dice: &'a Dice) -> Self {
        let mirrored = plan.comparison.filter(|&it| it != Comparison::Fork);
        let (now, saved_ledgers, programs, disk, owed, last_object, calls, trace, coverage) =
            Default::default();
        let (rti, ledger, mirror) =
            (Rti::new(plan, false), Ledger::new(plan), mirrored.map(|it| Mirror::new(plan, it)));
        Self {
            plan,
            dice,
            now,
            rti,
            ledger,
            mirror,
            standby: Standby::for_plan(plan),
            saved_ledgers,
            programs,
            disk,
            owed,
            last_object,
            calls,
            trace,
            coverage,
        }
    }

    pub fn caller(&self, handle: u32) -> Caller<'_> {
        Caller { handle, ledger: &self.ledger, dice: self.dice }
    }

    pub fn pass_time(&mut self, time: Duration) {
        self.now += time;
        self.ledger.pass_time(time);
    }

    /// Returns whether the call was accepted.
    pub fn call(&mut self, from: u32, service: Service) -> bool {
        self.take(Event::Call(from, service))
    }

    /// Whether there is more to stream to a federate, which a mirror would not put off.
    pub fn can_stream_to(&self, federate: u32) -> bool {
        self.rti.has_more_for(federate) && !is_saving_state(&self.ledger.members[&federate])
    }

    /// Returns whether the event was accepted.
    pub fn take(&mut self, mut event: Event) -> bool {
        if self.is_for_mirror_alone(&event) {
            return false;
        }
        self.number(&mut event);
        self.trace.begin(self.now, &event);
        let given = match &event {
            // The ledger can only follow callbacks as they are caused. A mirror defers them.
            Event::Join(request)
                if !self.plan.is_reckless && self.plan.comparison != Some(Comparison::Replica) =>
            {
                let request =
                    v1::JoinFederationExecution { works_through_saves: true, ..*request.clone() };
                &Event::Join(request.into())
            }
            event => event,
        };
        let is_fleeting = self.rti.is_fleeting(given);
        let step = self.rti.take(given, self.now);
        let step = self.trace.end(step);
        if let Some(standby) = &mut self.standby {
            standby.follow(&mut self.rti, given, is_fleeting, &step, self.now);
        }
        self.coverage.note(&event, &step);

        if let Event::Read(Some(number), _) = event
            && step.told.iter().any(|it| matches!(it.1, Kind::FederationRestoreBegun(_)))
        {
            self.ledger.restored_from = number;
        }
        if let Some(places) = &step.places {
            self.ledger.restore(&self.saved_ledgers[self.ledger.restored_from], places);
            self.programs = places.values().map(|&it| (it, Program::default())).collect();
        }
        self.ledger.follow(&event, &step, &self.rti, self.now);
        if let Some(mirror) = &mut self.mirror {
            mirror.follow(&event, &step, &self.ledger, self.now);
        }
        self.programs.retain(|it, _| self.ledger.members.contains_key(it));
        self.last_object =
            self.last_object.max(self.ledger.objects.keys().last().copied().unwrap_or(0));
        self.check_owed();
        self.store(&step.storage);
        step.answer.is_ok()
    }

    /// A federate that has stopped work for a save is refused there, and only there. A command
    /// for such a federate is not sent at all.
    fn is_for_mirror_alone(&mut self, event: &Event) -> bool {
        let Some(mirror) =
            self.mirror.as_mut().filter(|_| self.plan.comparison == Some(Comparison::Deferring))
        else {
            return false;
        };
        let has_stopped =
            |it: &ledger::Member| it.link.knows_of_save && !it.link.request.works_through_saves;
        match event {
            // An heir that has stopped for a save is not passed over, as one that works is.
            Event::Timer => {
                self.ledger.members.keys().any(|&it| {
                    self.rti.has_more_for(it) && is_saving_state(&self.ledger.members[&it])
                })
            }
            Event::Command(..) => self.ledger.members.values().any(has_stopped),
            Event::Call(from, service)
                if self.ledger.members.get(from).is_some_and(has_stopped)
                    && !ledger::is_allowed_while_saving(service) =>
            {
                let is_lookup = crate::moves::name_of(service).starts_with("Get");
                let answer = mirror.rti.take(event, self.now).answer;
                assert!(
                    answer.is_err() || is_lookup,
                    "save: {from} could call {service:?} while it saves"
                );
                true
            }
            _ => false,
        }
    }

    /// Writes the number of a call into all that it sends.
    fn number(&mut self, event: &mut Event) {
        let Event::Call(from, service) = event else { return };
        self.calls += 1;
        let (number, bytes) = (self.calls, Bytes::copy_from_slice(&self.calls.to_be_bytes()));
        let fill =
            |values: &mut [v1::Value]| values.iter_mut().for_each(|it| it.data = bytes.clone());
        let time = match service {
            Service::RegisterObjectInstance(call) => return fill(&mut call.values),
            Service::Checkpoint(call) => return fill(&mut call.values),
            Service::HandOver(call) => {
                return call.final_values.iter_mut().for_each(|it| fill(&mut it.values));
            }
            Service::UpdateAttributeValues(call) => {
                fill(&mut call.values);
                call.time.as_deref_mut()
            }
            Service::UpdateTogether(call) => {
                call.updates.iter_mut().for_each(|it| fill(&mut it.values));
                call.time.as_mut()
            }
            Service::SendInteraction(call) if NAMES.interactions.contains(&call.class) => {
                call.tag = bytes.clone();
                call.time.as_deref_mut()
            }
            Service::Express(call) => return self.number_express(*from, call, &bytes),
            Service::DeleteObjectInstance(call) => call.time.as_mut(),
            _ => None,
        };
        time.into_iter().filter(|it| it.retraction != 0).for_each(|it| it.retraction = number);
    }

    /// A repeat has the numbers of the values that it repeats.
    fn number_express(&self, from: u32, call: &mut v1::Express, number: &Bytes) {
        let is_repeated = self.ledger.is_repeated(from, call);
        let mut fill = |object, values: &mut [v1::Value]| {
            let object = self.ledger.objects.get(&object);
            for value in values {
                let written =
                    object.and_then(|it| it.written.get(&value.handle)).filter(|_| is_repeated);
                value.data = written.map_or(number.clone(), |it| it.to_be_bytes().to_vec().into());
                // What has become reliable on the way could be dropped for a full queue, unseen.
                call.repeat &= object.is_none_or(|it| it.best_effort & mask([value.handle]) != 0);
            }
        };
        match &mut call.message {
            Some(Message::Update(it)) => fill(it.object, &mut it.values),
            Some(Message::Together(it)) => {
                it.updates.iter_mut().for_each(|it| fill(it.object, &mut it.values))
            }
            Some(Message::Interaction(it)) => it.tag = number.clone(),
            None => {}
        }
    }

    /// A server streams only to those that `poll_owed` has named since they last had nothing.
    fn check_owed(&mut self) {
        self.owed.extend(std::iter::from_fn(|| self.rti.poll_owed()));
        self.owed.retain(|&it| self.rti.has_more_for(it));
        for &federate in self.ledger.members.keys() {
            let is_forgotten = !self.owed.contains(&federate) && self.rti.has_more_for(federate);
            assert!(!is_forgotten, "liveness: {federate} is owed something, but was not named");
        }
    }

    fn store(&mut self, requests: &[Storage]) {
        for request in requests {
            match request {
                Storage::Write { label, .. } => {
                    self.disk.writes.push_back((label.clone(), self.saved_ledgers.len()));
                    self.saved_ledgers.push(self.ledger.clone());
                    self.fork_if_due();
                }
                Storage::Read { label } => self.disk.reads.push_back(label.clone()),
                _ => {}
            }
        }
    }

    fn fork_if_due(&mut self) {
        // A snapshot leaves out who has yet to acknowledge a loss.
        let mut knowers = self.ledger.objects.values().flat_map(|it| it.knowers.values());
        let is_comparable =
            knowers.all(|it| it.unacknowledged_losses == 0) && self.disk.reads.is_empty();
        if self.plan.comparison == Some(Comparison::Fork) && self.mirror.is_none() && is_comparable
        {
            self.disk.files.extend(self.disk.writes.pop_front());
            self.take(Event::Written(true));
            self.mirror = Some(Mirror::fork(
                &self.rti,
                &self.ledger,
                &self.trace.last(),
                self.dice,
                self.now,
            ));
            self.coverage.forks += 1;
        }
    }
}

fn is_saving_state(member: &ledger::Member) -> bool {
    member.link.saving != ledger::Saving::No && !member.link.request.works_through_saves
}
