//! What an owner does: it makes objects, sends their changes, hands them over and deletes them.

use std::{
    fmt,
    pin::Pin,
    task::{Context, Poll, ready},
};

use muster_fom::typed::ObjectType;
use muster_proto::{
    Exception,
    ExceptionKind::{AttributeNotOwned, InboxFull},
    ObjectHandle,
};

use super::{Change, Ghosts, encoded::path_of};
use crate::{
    Answer, AttributeSet, CallId, Federate, Object, Pending, Recipient, Registration,
    blocking::block_on,
};

/// A call whose outcome matters to the ghosts.
pub enum Awaited<C> {
    Spawn(C, AttributeSet),
    Handover(ObjectHandle),
    Deletion(ObjectHandle),
}

/// An object that is being registered.
///
/// Await it or [`wait`](Self::wait) for it. If it is dropped instead, its outcome arrives as an
/// event, from which [`Ghosts::apply`] makes a [`Change::Appeared`].
pub struct Spawning<'a, C> {
    ghosts: &'a mut Ghosts<C>,
    registration: Pending<Object<C>>,
}

impl<C: ObjectType> Ghosts<C> {
    /// Registers an object of this federate's. All its attributes must be published.
    pub fn spawn(&mut self, federate: &mut Federate<C::Model>, state: C) -> Spawning<'_, C> {
        self.spawn_with(federate, state, Registration::new())
    }

    /// The same, under a name or within regions.
    pub fn spawn_with(
        &mut self,
        federate: &mut Federate<C::Model>,
        state: C,
        registration: Registration<'_, C::Model>,
    ) -> Spawning<'_, C> {
        let registration = federate.register_with(state.clone(), registration);
        self.awaited.insert(registration.id(), Awaited::Spawn(state, whole::<C>(federate)));
        Spawning { ghosts: self, registration }
    }

    /// Sends the attributes of this federate's objects that have changed, after any rounding by
    /// their types. It never blocks.
    ///
    /// The error is that of the first object that could not be sent, which the next call tries again.
    pub fn send(&mut self, federate: &mut Federate<C::Model>) -> Result<(), Exception> {
        let (mut outcome, now) = (Ok(()), self.now);
        for ghost in self.iter_mine() {
            ghost.coast(now);
            outcome = outcome.and(ghost.send(federate));
        }
        outcome
    }

    /// Hands an object over with its unsent changes and its exact motion. It stops being
    /// [`mine`](Self::mine) at once. The outcome arrives as an event with this id.
    pub fn hand_over(
        &mut self,
        federate: &mut Federate<C::Model>,
        object: impl Into<ObjectHandle>,
        to: impl Into<Recipient>,
    ) -> Result<CallId, Exception> {
        let object = object.into();
        let call = match self.mine(object) {
            Some(ghost) => {
                let values = ghost.final_values(federate)?;
                federate.hand_over_with::<C>(object, to, values)
            }
            None => federate.hand_over(object, to),
        };
        Ok(self.leave(object, call.id(), Awaited::Handover))
    }

    /// Deletes an object. It stops being [`mine`](Self::mine) at once, and vanishes when the outcome
    /// arrives as an event with this id.
    pub fn delete(
        &mut self,
        federate: &mut Federate<C::Model>,
        object: impl Into<ObjectHandle>,
    ) -> CallId {
        let object = object.into();
        self.leave(object, federate.delete(object).id(), Awaited::Deletion)
    }

    /// Gives the state of an object after [`Change::NeedsState`]. All of it is sent.
    pub fn insert(&mut self, object: impl Into<ObjectHandle>, state: C) -> Result<(), Exception> {
        let (object, now) = (object.into(), self.now);
        if !self.present_or_waiting(object).is_some_and(|ghost| ghost.is_mine()) {
            let details = format!("{object:?} is no {} of this federate's", path_of::<C>());
            return Err(Exception::new(AttributeNotOwned, details));
        }
        self.summon(object).replace(state, now);
        Ok(())
    }

    /// Notes that an object was given up by the standard's services, which tell their caller nothing.
    pub fn disown(&mut self, object: impl Into<ObjectHandle>) {
        let now = self.now;
        if let Some(ghost) = self.mine(object) {
            ghost.lose(|_| true, now);
        }
    }

    fn leave(
        &mut self,
        object: ObjectHandle,
        call: CallId,
        way: fn(ObjectHandle) -> Awaited<C>,
    ) -> CallId {
        if let Some(ghost) = self.mine(object) {
            ghost.is_leaving = true;
            self.awaited.insert(call, way(object));
        }
        call
    }

    /// Takes the outcome of a call. One that was refused has no answer.
    pub(super) fn settle(&mut self, call: CallId, answer: Option<&Answer>) -> Option<Change> {
        match (self.awaited.remove(&call)?, answer) {
            (Awaited::Spawn(state, attributes), Some(&Answer::Object(object))) => {
                let ghost = self.summon(object);
                ghost.gain(&attributes);
                ghost.count_as_sent(&state);
                **ghost = state;
                Some(Change::Appeared(object))
            }
            (Awaited::Deletion(object), Some(_)) => self.vanish(object),
            (Awaited::Handover(object) | Awaited::Deletion(object), None) => {
                let ghost = self.present.get_mut(&object)?;
                ghost.is_leaving = false;
                ghost.is_mine().then_some(Change::Gained(object))
            }
            (Awaited::Spawn(..) | Awaited::Handover(_), _) => None,
        }
    }
}

/// All that the registration of an object gives.
fn whole<C: ObjectType>(federate: &Federate<C::Model>) -> AttributeSet {
    let mut attributes = federate.binding.objects.get(C::INDEX).members.clone();
    attributes.push(federate.model().privilege_to_delete().raw());
    AttributeSet::read(attributes)
}

impl<C: ObjectType> Spawning<'_, C> {
    /// What the event about this registration will carry.
    pub fn id(&self) -> CallId {
        self.registration.id()
    }

    /// Blocks this thread until the object is among the ghosts.
    pub fn wait(self) -> Result<Object<C>, Exception> {
        block_on(self)
    }
}

impl<C: ObjectType> Future for Spawning<'_, C> {
    type Output = Result<Object<C>, Exception>;

    fn poll(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Self::Output> {
        let outcome = ready!(Pin::new(&mut self.registration).poll(context));
        // After `InboxFull` the registration stands, and its outcome arrives as an event.
        if outcome.as_ref().err().is_none_or(|refusal| refusal.kind() != InboxFull) {
            let answer = outcome.as_ref().ok().map(|object| Answer::Object(object.handle()));
            let call = self.id();
            self.ghosts.settle(call, answer.as_ref());
        }
        Poll::Ready(outcome)
    }
}

impl<C> fmt::Debug for Spawning<'_, C> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Spawning").field(&self.registration.id()).finish()
    }
}
