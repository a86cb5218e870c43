//! A federation execution: one door in, one door out.

use std::{
    collections::{BTreeMap, BTreeSet},
    time::Duration,
};

use bytes::Bytes;
use muster_fom::{InteractionClassHandle, Model, ObjectClassHandle};
use muster_proto::{Exception, FederateHandle, ObjectHandle, v1};
use serde::{Deserialize, Serialize};

use crate::{
    Delivery, Input, Settings, Storage,
    inspection::History,
    management::Management,
    outbox::Outbox,
    routing::InteractionRoute,
    saving::{Saving, Seats},
    services::{Directed, SwitchedOff, SynchronizationPoints},
    state::{
        Declarations, Direct, Federate, HandoverRequests, InteractionPublication,
        InteractionSubscription, NO_ONE, Names, Objects, Paces, Publication, Regions, Room,
        Subscribers, Subscription, TimeIndex, TimeScale,
    },
};

/// Declares the federation's fields, so that none can be left out of a snapshot by oversight.
macro_rules! fields {
    (
        given { $($(#[$given_doc:meta])* $given:ident: $given_type:ty,)* }
        saved { $($(#[$saved_doc:meta])* $saved:ident: $saved_type:ty,)* }
        unsaved { $($(#[$unsaved_doc:meta])* $unsaved:ident: $unsaved_type:ty,)* }
    ) => {
        /// The state of one federation execution, and its services.
        pub struct Federation {
            $($(#[$given_doc])* pub(crate) $given: $given_type,)*
            $($(#[$saved_doc])* pub(crate) $saved: $saved_type,)*
            $($(#[$unsaved_doc])* pub(crate) $unsaved: $unsaved_type,)*
        }

        /// The fields that a snapshot holds. One that an earlier release lacked starts empty.
        #[derive(Default, Serialize, Deserialize)]
        #[serde(default)]
        pub(crate) struct State {
            $(pub(crate) $saved: $saved_type,)*
        }

        impl Federation {
            fn blank($($given: $given_type),*) -> Self {
                Self { $($given,)* $($saved: Default::default(),)* $($unsaved: Default::default(),)* }
            }

            pub(crate) fn state(&self) -> impl Serialize {
                #[derive(Serialize)]
                struct State<'a> {
                    $($saved: &'a $saved_type,)*
                }
                State { $($saved: &self.$saved,)* }
            }

            pub(crate) fn set_state(&mut self, state: State) {
                $(self.$saved = state.$saved;)*
            }
        }
    };
}

fields! {
    given {
        name: String,
        model: Model,
        scale: TimeScale,
        room: Room,
        settings: Settings,
    }
    saved {
        federates: BTreeMap<FederateHandle, Federate>,
        /// How many have ever joined, and so the last handle given out.
        joins: u32,
        synchronization_points: SynchronizationPoints,
        publications: Declarations<ObjectClassHandle, Publication>,
        subscriptions: Declarations<ObjectClassHandle, Subscription>,
        interaction_publications: Declarations<InteractionClassHandle, InteractionPublication>,
        interaction_subscriptions: Declarations<InteractionClassHandle, InteractionSubscription>,
        /// Which of `interaction_subscriptions` are active.
        active_receivers: Declarations<InteractionClassHandle, ()>,
        directed_publications: Directed,
        directed_subscriptions: Directed,
        names: Names,
        objects: Objects,
        regions: Regions,
        /// Those whose `undiscovered` is not empty.
        discovering: BTreeSet<FederateHandle>,
        paces: Paces,
        switched_off: SwitchedOff,
        auto_provides: bool,
        handover_requests: HandoverRequests,
        /// The objects for whose attributes a standard request waits.
        contested: BTreeSet<ObjectHandle>,
        /// The classes whose instances each is willing to take.
        volunteers: BTreeMap<FederateHandle, BTreeSet<ObjectClassHandle>>,
        /// The objects that wait for someone to volunteer.
        orphans: BTreeSet<ObjectHandle>,
        /// By when each heir has to take its next object.
        heirs_due: BTreeMap<FederateHandle, Duration>,
        /// How many objects have a `doom`.
        doomed: usize,
        /// How many messages have been queued in time-stamp order.
        messages_ordered: u64,
        management: Management,
    }
    unsaved {
        /// The time of the input at hand, by the federation's own clock.
        now: Duration,
        /// The caller's time and our own at the last restore, which takes our clock to the save's.
        restored_at: (Duration, Duration),
        /// Written at the first join after each change of the model.
        model_json: Option<Bytes>,
        /// Those that the model was merged from, each once.
        modules: Vec<v1::FomModule>,
        /// An index of `subscriptions`.
        subscribers: Subscribers,
        /// Filled as classes are sent, and emptied as their subscriptions change.
        interaction_routes: BTreeMap<InteractionClassHandle, InteractionRoute>,
        time_index: TimeIndex,
        /// Those for whom more is held than the settings allow.
        congested: BTreeSet<FederateHandle>,
        /// Orphans that have shrunk, or that a volunteer has come to know by another class, during
        /// the input at hand.
        changed_orphans: BTreeSet<ObjectHandle>,
        /// Whether any federate's switches `are_watching`.
        has_watchers: bool,
        /// Those for whom `has_more_for` may have become true, until they are polled.
        newly_owed: BTreeSet<FederateHandle>,
        direct: Direct,
        history: History,
        saving: Saving,
        seats: Seats,
        outbox: Outbox,
    }
}

impl Federation {
    /// A federation without federates.
    pub fn new(name: &str, model: Model) -> Self {
        Self::with_settings(name, model, Settings::default())
    }

    /// The same, with other settings than the default.
    pub fn with_settings(name: &str, model: Model, settings: Settings) -> Self {
        let (auto_provides, scale) =
            (model.switches().auto_provide(), TimeScale::of(settings.time_type));
        let room = Room { used: 0, ceiling: settings.kept_bytes };
        Self { auto_provides, ..Self::blank(name.into(), model, scale, room, settings) }
    }

    /// The model, with the modules of all who have joined.
    pub fn model(&self) -> &Model {
        &self.model
    }

    /// Takes an input and answers it. A refused input changes nothing, and causes no callback but
    /// the reports that the management model has been asked for.
    ///
    /// `now` is the time since some fixed moment. It never runs backwards.
    pub fn handle(
        &mut self,
        input: Input,
        now: Duration,
    ) -> Result<Option<v1::reply::Outcome>, Exception> {
        self.now = self.own_time(now);
        let answer = self.take(input);
        self.reconsider_orphans();
        self.screen();
        if !(self.time_index.is_empty()
            && self.congested.is_empty()
            && self.saving.is_idle()
            && self.management.is_idle())
        {
            self.follow_up();
        }
        if !(self.direct.routes.is_empty() && self.direct.doubted.is_empty()) {
            self.review_routes();
        }
        answer
    }

    /// The next callback. Drain them after each [`handle`](Self::handle), and send its answer first.
    ///
    /// `federate_resigned` is the last for its receiver, whose link should then be ended.
    pub fn poll_delivery(&mut self) -> Option<Delivery<'_>> {
        self.outbox.poll()
    }

    /// The next thing to write or to read. Drain them after each [`handle`](Self::handle).
    pub fn poll_storage(&mut self) -> Option<Storage> {
        self.saving.storage.pop_front()
    }

    /// How the save or the restore that an operator asked for has ended. A failure is in words.
    pub fn poll_outcome(&mut self) -> Option<Result<(), String>> {
        self.saving.operators_outcome.take()
    }

    /// Whether adoptions, discoveries or current values wait for [`Input::Continue`].
    pub fn has_more_for(&self, federate: FederateHandle) -> bool {
        self.can_stream_to(self.seats.handle(federate))
    }

    /// The next federate for which [`has_more_for`](Self::has_more_for) may have become true.
    pub fn poll_owed(&mut self) -> Option<FederateHandle> {
        self.newly_owed.pop_first().map(|federate| self.seats.seat(federate))
    }

    /// When [`Input::Timer`] is next due.
    pub fn next_timer(&self) -> Option<Duration> {
        let expiry = self.handover_requests.next_to_expire().map(|request| request.deadline);
        let due = expiry
            .into_iter()
            .chain(self.heirs_due.values().copied())
            .chain(self.paces.next_due())
            .chain(self.management.next_due())
            .min()?;
        let (theirs, ours) = self.restored_at;
        (!self.saving.is_restoring()).then(|| theirs.saturating_add(due.saturating_sub(ours)))
    }

    /// Whether no federate is joined.
    pub fn is_empty(&self) -> bool {
        self.federates.is_empty()
    }

    /// The handle that a federate joined with, from the one that the others know it by.
    pub fn joined_as(&self, federate: FederateHandle) -> FederateHandle {
        self.seats.seat(federate)
    }

    /// The handle that the federate of this name joined with.
    pub fn find_federate(&self, name: &str) -> Option<FederateHandle> {
        self.federate_named(name).map(|federate| self.seats.seat(federate))
    }

    /// Who is joined and what they own. The fields about links and the execution are left unset.
    pub fn status(&self) -> v1::FederationStatus {
        let status = |Federate { member, owned, clock, .. }: &Federate| v1::MemberStatus {
            member: Some(member.clone()),
            owned_objects: owned.len() as u64,
            time: (clock.is_constrained() || clock.lookahead.is_some())
                .then(|| self.scale.write(clock.time)),
            ..Default::default()
        };
        v1::FederationStatus {
            name: self.name.clone(),
            federates: self.federates.values().map(status).collect(),
            objects: (self.objects.len() - self.managed_objects()) as u64,
            switched_off: self.switched_off.paths(&self.model),
            kept_bytes: self.room.used as u64,
            time_type: self.scale.time_type().into(),
            ..Default::default()
        }
    }

    pub(crate) fn own_time(&self, now: Duration) -> Duration {
        let (theirs, ours) = self.restored_at;
        ours + now.saturating_sub(theirs)
    }

    /// Sets our own clock, so that time-outs have as long to run as they had at a save.
    pub(crate) fn continue_from(&mut self, saved: Duration) {
        let (theirs, ours) = self.restored_at;
        (self.restored_at, self.now) = ((theirs + (self.now - ours), saved), saved);
    }

    pub(crate) fn federate(&self, federate: FederateHandle) -> &Federate {
        &self.federates[&federate]
    }

    pub(crate) fn federate_mut(&mut self, federate: FederateHandle) -> &mut Federate {
        self.federates.get_mut(&federate).expect("only joined federates are referred to")
    }

    fn take(&mut self, input: Input) -> Result<Option<v1::reply::Outcome>, Exception> {
        match input {
            Input::Join { request, model, principal } => {
                let joined = self.join(*request, model, principal)?;
                return Ok(Some(v1::reply::Outcome::Joined(Box::new(joined))));
            }
            Input::Call { from, service: v1::call::Service::Express(call) } => {
                return self.express(self.seats.handle(from), call);
            }
            Input::Call { from, service } => return self.call(self.seats.handle(from), service),
            Input::Lost { federate, reason } => self.lose(self.seats.handle(federate), reason),
            Input::Continue { federate } => self.continue_streaming(self.seats.handle(federate)),
            Input::Disconnected { federate } => self.disconnect(self.seats.handle(federate)),
            Input::Resumed { federate } => self.resume(self.seats.handle(federate), true),
            Input::Followed { federate } => self.resume(self.seats.handle(federate), false),
            Input::Datagrams { federate, endpoint } => {
                self.set_endpoint(self.seats.handle(federate), endpoint)
            }
            Input::PathFailed { federate, path } => {
                self.path_failed(self.seats.handle(federate), path)
            }
            Input::Timer if self.saving.is_restoring() => {}
            Input::Timer => {
                self.expire_handover_requests();
                self.pass_over_stalled_heirs();
                self.send_due_values();
                self.send_periodic_values();
            }
            Input::SwitchClass { class, on } => {
                self.require_no_restore()?;
                self.switch_class(&class, on)?;
            }
            Input::Save { label } => self.request_save(NO_ONE, v1::Save { label, time: None })?,
            Input::Restore { label } => self.request_restore(NO_ONE, v1::Label { label })?,
            Input::Written(outcome) => self.snapshot_written(outcome),
            Input::Read(outcome) => self.snapshot_read(outcome),
        }
        Ok(None)
    }

    /// What any input can make due.
    fn follow_up(&mut self) {
        self.expel_the_overflowing();
        self.reconsider_orphans();
        self.screen();
        self.grant_what_is_due();
        self.screen();
        self.carry_save_on();
        // A save that could not be made no longer holds anyone back.
        self.grant_what_is_due();
        self.refresh_management();
        self.screen();
    }

    fn can_stream_to(&self, federate: FederateHandle) -> bool {
        let has_more = |it: &Federate| {
            it.is_catching_up
                || !(it.inheriting.is_empty() && it.owed.is_empty() && it.undiscovered.is_empty())
        };
        self.federates.get(&federate).is_some_and(has_more)
            && !self.saving.is_restoring()
            && !self.is_saving_state(federate)
    }

    fn continue_streaming(&mut self, federate: FederateHandle) {
        if !self.can_stream_to(federate)
            || self.continue_adoption(federate)
            || self.continue_current_values(federate)
        {
            return;
        }
        if self.discovering.contains(&federate) {
            self.continue_discovery(federate);
        } else {
            self.tell_caught_up(federate);
        }
    }
}
