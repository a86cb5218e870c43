//! A federation execution: one door in, one door out.

use std::{
    collections::{BTreeMap, BTreeSet},
    time::Duration,
};

use bytes::Bytes;
use muster_fom::{InteractionClassHandle, Model, ObjectClassHandle};
use muster_proto::{Exception, FederateHandle, v1};

use crate::{
    Delivery, Principal,
    outbox::Outbox,
    routing::InteractionRoute,
    services::SynchronizationPoints,
    state::{
        Declarations, Federate, InteractionPublication, InteractionSubscription, Names, Objects,
        Publication, Regions, Subscribers, Subscription,
    },
};

/// Something that happens to a federation.
#[derive(Debug)]
#[non_exhaustive]
pub enum Input {
    /// A federate asks to join. The answer is `Joined`, with `federate`, `name` and `model` set.
    Join {
        /// Its `modules` are not read.
        request: Box<v1::JoinFederationExecution>,
        /// The federation's current model with the joiner's modules, from [`crate::merge_modules`].
        /// If another join has changed the model since, merge again.
        model: Model,
        /// What the federate may do.
        principal: Principal,
    },
    /// A joined federate calls a service.
    Call {
        /// The caller.
        from: FederateHandle,
        /// The service and its arguments.
        service: v1::call::Service,
    },
    /// A federate is gone, and is resigned by its automatic directive. This is never refused.
    Lost {
        /// Who is gone.
        federate: FederateHandle,
        /// Why, for those who asked to be told.
        reason: String,
    },
    /// A federate has room for the next few hundred discoveries: see [`Federation::has_more_for`].
    Continue {
        /// Who has room.
        federate: FederateHandle,
    },
}

/// The state of one federation execution, and its services.
pub struct Federation {
    pub(crate) name: String,
    pub(crate) model: Model,
    /// Written at the first join after each change of the model.
    pub(crate) model_json: Option<Bytes>,
    pub(crate) federates: BTreeMap<FederateHandle, Federate>,
    /// How many have ever joined, and so the last handle given out.
    pub(crate) joins: u32,
    pub(crate) synchronization_points: SynchronizationPoints,
    pub(crate) publications: Declarations<ObjectClassHandle, Publication>,
    pub(crate) subscriptions: Declarations<ObjectClassHandle, Subscription>,
    /// An index of `subscriptions`.
    pub(crate) subscribers: Subscribers,
    pub(crate) interaction_publications:
        Declarations<InteractionClassHandle, InteractionPublication>,
    pub(crate) interaction_subscriptions:
        Declarations<InteractionClassHandle, InteractionSubscription>,
    /// Which of `interaction_subscriptions` are active.
    pub(crate) active_receivers: Declarations<InteractionClassHandle, ()>,
    /// Filled as classes are sent, and emptied as their subscriptions change.
    pub(crate) interaction_routes: BTreeMap<InteractionClassHandle, InteractionRoute>,
    pub(crate) names: Names,
    pub(crate) objects: Objects,
    pub(crate) regions: Regions,
    /// Those whose `undiscovered` is not empty.
    pub(crate) discovering: BTreeSet<FederateHandle>,
    pub(crate) outbox: Outbox,
}

impl Federation {
    /// A federation without federates.
    pub fn new(name: &str, model: Model) -> Self {
        Self {
            name: name.into(),
            model,
            model_json: None,
            federates: BTreeMap::new(),
            joins: 0,
            synchronization_points: SynchronizationPoints::default(),
            publications: Declarations::default(),
            subscriptions: Declarations::default(),
            subscribers: Subscribers::default(),
            interaction_publications: Declarations::default(),
            interaction_subscriptions: Declarations::default(),
            active_receivers: Declarations::default(),
            interaction_routes: BTreeMap::new(),
            names: Names::default(),
            objects: Objects::default(),
            regions: Regions::default(),
            discovering: BTreeSet::new(),
            outbox: Outbox::default(),
        }
    }

    /// The model, with the modules of all who have joined.
    pub fn model(&self) -> &Model {
        &self.model
    }

    /// Takes an input and answers it. A refused input changes nothing and causes no callback.
    ///
    /// `now` is the time since some fixed moment. No service depends on it at present.
    pub fn handle(
        &mut self,
        input: Input,
        now: Duration,
    ) -> Result<Option<v1::reply::Outcome>, Exception> {
        let _ = now;
        match input {
            Input::Join { request, model, principal } => {
                let joined = self.join(*request, model, principal)?;
                return Ok(Some(v1::reply::Outcome::Joined(Box::new(joined))));
            }
            Input::Call { from, service } => return self.dispatch(from, service),
            Input::Lost { federate, reason } => self.lose(federate, reason),
            Input::Continue { federate } => self.continue_discovery(federate),
        }
        Ok(None)
    }

    /// The next callback. Drain them after each [`handle`](Self::handle), and send its answer first.
    pub fn poll_delivery(&mut self) -> Option<Delivery<'_>> {
        self.outbox.poll()
    }

    /// Whether a bulk discovery is under way, which [`Input::Continue`] carries on.
    ///
    /// Only the federate's own call can make this true.
    pub fn has_more_for(&self, federate: FederateHandle) -> bool {
        self.discovering.contains(&federate)
    }

    /// Whether no federate is joined.
    pub fn is_empty(&self) -> bool {
        self.federates.is_empty()
    }

    /// Who is joined and what they own. The fields about links and the execution are left unset.
    pub fn status(&self) -> v1::FederationStatus {
        let status = |federate: &Federate| v1::MemberStatus {
            member: Some(federate.member.clone()),
            owned_objects: federate.owned.len() as u64,
            ..Default::default()
        };
        v1::FederationStatus {
            name: self.name.clone(),
            federates: self.federates.values().map(status).collect(),
            objects: self.objects.len() as u64,
            ..Default::default()
        }
    }

    pub(crate) fn federate(&self, federate: FederateHandle) -> &Federate {
        &self.federates[&federate]
    }

    pub(crate) fn federate_mut(&mut self, federate: FederateHandle) -> &mut Federate {
        self.federates.get_mut(&federate).expect("only joined federates are referred to")
    }
}
