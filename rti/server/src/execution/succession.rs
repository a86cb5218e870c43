//! Goes on with a federation where its journal ends.

use std::sync::{Arc, Weak};

use muster_proto::{
    FederateHandle,
    v1::{DirectNews, callback::Kind, direct_news::News},
};
use muster_rti_core::Input;
use tracing::{info, warn};
use uuid::Uuid;

use super::{Execution, Lifetime, Mailbox};
use crate::{
    cluster::{Journal, KeptLink, LinkTerms, REPRIEVE, Replica},
    directory::Directory,
    link::{Link, Terms},
    links::Cause,
};

impl Execution {
    pub fn succeed(
        name: &str,
        id: Uuid,
        replica: Replica,
        journal: Journal,
        directory: Arc<Directory>,
    ) -> Mailbox {
        let Replica { federation, is_lasting, now, links, storage } = replica;
        let lifetime = match is_lasting {
            true => Lifetime::UntilDestroyed,
            false => Lifetime::WhileJoined { founder: Weak::new() },
        };
        Self::start(name, federation, lifetime, directory, move |this| {
            info!(federation = this.name, federates = links.len(), "hosting");
            (this.id, this.journal) = (id, Some(Box::new(journal)));
            (this.now, this.clock_at_start) = (now, now);
            links.into_values().for_each(|link| this.inherit(link));
            this.rename_links();
            storage.into_iter().for_each(|request| this.serve(request));
            this.lose_the_unlinked();
        })
    }

    fn inherit(&mut self, kept: KeptLink) {
        let LinkTerms { federate, name, user, takes_json, grace, .. } = kept.terms.clone();
        let Directory { limits, budget, .. } = &*self.directory;
        let terms = Terms {
            name,
            role: kept.terms.role(),
            user: Arc::new(user),
            takes_json,
            grace,
            fails_over: true,
            bytes_per_second: kept.terms.bytes_per_second,
            secret: self.directory.keep_secret(kept.terms.secret, self.mailbox.clone(), federate),
        };
        let mut link = Link::new(federate, terms, limits, budget);
        link.outbox.keep_ledger(kept.ledger);
        (link.last_call, link.attempt) = (kept.last_call, kept.attempt);
        (link.is_inherited, link.reprieve) = (true, limits.with_patience(REPRIEVE));
        link.datagrams = kept.has_datagrams.then(Box::default);
        self.links.insert(federate, link);
        self.links.touch(federate);

        let all_closed = Kind::DirectNews(DirectNews { news: Some(News::AllClosed(true)) });
        let notices = kept.notices.into_values().flatten();
        for callback in notices.chain(kept.has_datagrams.then_some(all_closed)) {
            self.links.deliver(&[federate], callback, Cause::releasing(federate));
        }
    }

    fn lose_the_unlinked(&mut self) {
        let is_unlinked = |it: &FederateHandle| self.links.get(*it).is_none();
        for federate in Vec::from_iter(self.federation.seats().into_iter().filter(is_unlinked)) {
            let reason = "the federation's node failed, and its link could not be resumed";
            warn!(federation = self.name, federate = federate.raw(), reason, "lost");
            let lost = Input::Lost { federate, reason: reason.into() };
            self.inform_core(lost, Cause::releasing(federate));
        }
    }
}
