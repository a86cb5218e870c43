//! The paths, routes and admissions that federates have been told of, and what they may allow.

use std::collections::BTreeMap;

use muster_proto::v1::{self, Subject, callback::Kind, direct_news::News};

use super::{Ledger, Life, Saving};
use crate::{
    model::{self, Mask, mask},
    rti::{Socket, Step},
};

/// One federate's part.
#[derive(Clone, Default)]
pub struct Direct {
    pub socket: Option<Socket>,
    /// It has had a socket at some time.
    pub(super) drops_repeats: bool,
    /// By peer.
    pub paths: BTreeMap<u32, v1::PathOpened>,
    pub routes: BTreeMap<Subject, v1::Route>,
    /// By subject and sender.
    admissions: BTreeMap<(Subject, u32), v1::Admission>,
    /// The highest that it has given a message.
    pub sequence: u64,
}

/// What the RTI would give a federate of one sender's subject.
#[derive(PartialEq)]
enum Share {
    Nothing,
    /// As it was sent. An interaction has no attributes.
    Plain(Mask),
    /// Some of it is thinned, or received as another class. The rest is given.
    Altered(Mask),
}

impl Ledger<'_> {
    pub(super) fn note_socket(&mut self, federate: u32, socket: Option<Socket>) {
        let direct = &mut self.member(federate).link.direct;
        direct.socket = socket;
        direct.drops_repeats |= socket.is_some();
    }

    pub(super) fn note_news(&mut self, to: u32, news: &News) {
        let direct = &mut self.members.get_mut(&to).unwrap().link.direct;
        let is_in_turn = match news {
            News::PathOpened(it) => {
                let is_fresh = self.keys.insert(it.sending_key.clone());
                direct.paths.insert(it.peer, it.clone()).is_none() && is_fresh
            }
            News::PathClosed(number) => {
                let closed = direct.paths.extract_if(.., |_, it| it.path == *number).next();
                let mut hops = direct.routes.values().flat_map(|it| &it.hops);
                closed.is_some_and(|(peer, _)| hops.all(|it| it.peer != peer))
            }
            News::Route(it) if it.hops.is_empty() => {
                direct.routes.remove(&it.subject.unwrap()).is_some()
            }
            News::Route(it) => {
                direct.routes.insert(it.subject.unwrap(), it.clone());
                it.hops.iter().all(|hop| direct.paths.contains_key(&hop.peer))
            }
            News::AllClosed(_) => unreachable!("only the server says so"),
            News::Admission(it) if it.open => {
                let former = direct.admissions.insert((it.subject.unwrap(), it.sender), it.clone());
                former.is_none() && direct.paths.contains_key(&it.sender)
            }
            News::Admission(it) => {
                direct.admissions.remove(&(it.subject.unwrap(), it.sender)).is_some()
            }
        };
        check!(self, is_in_turn, "paths: {to} was told a used key, or out of turn: {news:?}");
    }

    /// An admission closes before a step's other callbacks, and opens after them.
    pub(super) fn check_order_of_admissions(&self, step: &Step) {
        for (at, (to, callback)) in step.told.iter().enumerate() {
            if let Kind::DirectNews(v1::DirectNews { news: Some(News::Admission(it)) }) = callback {
                let crossed = if it.open { &step.told[at..] } else { &step.told[..at] };
                let is_crossed =
                    |it: &(u32, Kind)| it.0 == *to && !matches!(it.1, Kind::DirectNews(_));
                assert!(!crossed.iter().any(is_crossed), "paths: {to} got {it:?} out of order");
            }
        }
    }

    pub(super) fn review_paths(&self) {
        for (&federate, member) in &self.members {
            let Direct { socket, paths, routes, admissions, .. } = &member.link.direct;
            let bound = socket.map_or(0, |it| it.most_paths);
            check!(self, paths.len() <= bound, "paths: {federate} has over {bound}");
            paths.values().for_each(|path| self.check_path(federate, path));
            routes.values().for_each(|route| self.check_route(federate, route));
            for &(subject, sender) in admissions.keys() {
                let route = self.direct(sender).and_then(|it| it.routes.get(&subject));
                let has_hop = route.is_some_and(|it| it.hops.iter().any(|it| it.peer == federate));
                check!(self, has_hop, "routes: {federate} still admits {subject:?} of {sender}");
            }
        }
    }

    /// Whether the RTI would pass a message on to a federate at once, and add nothing.
    pub(super) fn is_unscreened(&self, federate: u32) -> bool {
        let member = &self.members[&federate];
        let is_anyone_in_the_way = self.members.values().any(|it| {
            !it.watches.is_empty() || it.link.saving != Saving::No || it.link.place.is_some()
        });
        member.link.direct.socket.is_some()
            && member.link.is_connected
            && !member.link.is_observer()
            && !(member.clock.is_constrained || member.clock.awaits_constraint)
            && !is_anyone_in_the_way
    }

    fn direct(&self, federate: u32) -> Option<&Direct> {
        self.members.get(&federate).map(|it| &it.link.direct)
    }

    fn check_path(&self, federate: u32, path: &v1::PathOpened) {
        let near = &self.members[&federate].link.direct;
        let Some((far, back)) =
            self.direct(path.peer).and_then(|far| Some((far, far.paths.get(&federate)?)))
        else {
            return check!(self, false, "paths: only {federate} has {path:?}");
        };
        let is_matched = (path.path, &path.sending_key) == (back.path, &back.receiving_key)
            && far.socket.is_some_and(|it| it.address.to_string() == path.address);
        check!(self, is_matched, "paths: {path:?} does not match {back:?}");
        let is_local = |it: &Direct| it.socket.map(|it| it.address.ip().is_loopback());
        check!(self, is_local(near) == is_local(far), "paths: {federate} cannot reach {path:?}");
        let is_used = near.admissions.keys().any(|it| it.1 == path.peer)
            || far.admissions.keys().any(|it| it.1 == federate);
        check!(self, is_used, "leftovers: no route uses {path:?}");
        let is_allowed = model::variant(self.plan.variant, false).switches().direct_paths()
            && self.is_unscreened(federate)
            && !self.members.keys().any(|&it| self.evaluates_late(it));
        check!(self, is_allowed, "paths: the RTI has to see the traffic of {federate}");
    }

    fn check_route(&self, sender: u32, route: &v1::Route) {
        let subject = route.subject.unwrap();
        let epoch = self.objects.get(&subject.object).map_or(0, |it| it.epoch);
        check!(self, route.epoch >= epoch, "routes: {route:?} is from before epoch {epoch}");
        for hop in &route.hops {
            let admission =
                self.direct(hop.peer).and_then(|it| it.admissions.get(&(subject, sender)));
            check!(
                self,
                admission
                    .is_some_and(|it| (it.epoch, &it.attributes) == (route.epoch, &hop.attributes)),
                "routes: {sender} has {route:?}, but {} has {admission:?}",
                hop.peer
            );
        }
        for &peer in self.members.keys() {
            let share = self.share(subject, sender, peer);
            let hop = route.hops.iter().find(|it| it.peer == peer);
            let given = hop.map(|it| mask(it.attributes.iter().copied()));
            let is_due = given.is_none_or(|it| {
                share == Share::Plain(it) || (it != 0 && share == Share::Altered(it))
            });
            check!(self, is_due, "routes: {peer} is not due its part of {route:?} of {sender}");
            let is_left_out = share != given.map_or(Share::Nothing, Share::Plain);
            check!(self, !(route.complete && is_left_out), "routes: {route:?} leaves {peer} out");
            let knower = self.objects.get(&subject.object).and_then(|it| it.knowers.get(&peer));
            let is_owed =
                knower.is_some_and(|it| it.awaited.iter().any(|it| it.deadline.is_none()));
            check!(
                self,
                !(hop.is_some() && is_owed),
                "routes: {route:?} passes {peer}'s current values"
            );
        }
    }

    fn share(&self, subject: Subject, sender: u32, peer: u32) -> Share {
        if subject.object == 0 {
            let class = subject.interaction_class;
            let is_sent = peer != sender && self.may_send_ahead(sender, class);
            return match self.received_class(peer, class, None).filter(|_| is_sent) {
                None => Share::Nothing,
                Some(received) if received == class => Share::Plain(0),
                Some(_) => Share::Altered(0),
            };
        }
        let object = self.objects.get(&subject.object).filter(|it| it.life == Life::Alive);
        let Some(object) = object else { return Share::Nothing };
        let owner = object.knowers.get(&sender).filter(|it| it.unacknowledged_losses == 0);
        let scope = self.scope(peer, object);
        let due = owner.map_or(0, |it| it.owned) & object.best_effort & scope.all;
        match due & mask(scope.paced.iter().map(|it| it.0)) {
            _ if due == 0 => Share::Nothing,
            0 => Share::Plain(due),
            thinned => Share::Altered(due & !thinned),
        }
    }
}
