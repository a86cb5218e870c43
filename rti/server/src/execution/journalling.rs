//! Tells a cluster's journal what happens to a federation, and how its links stand.

use std::{future, time::Duration};

use bytes::Bytes;
use muster_proto::{Exception, FederateHandle, v1::reply::Outcome};
use muster_rti_core::Input;
use tracing::{info, warn};

use super::{Execution, Lifetime};
use crate::{
    cluster::{Deposed, Entry, Journal, LinkTerms, Record},
    link::{End, Link},
    outbox::Ledger,
};

/// Why a federation's task ends, if the federation does not.
pub enum Leaving {
    Deposed,
    Parting,
}

/// Completes when the record that is under way has been written.
pub async fn written(journal: &mut Option<Box<Journal>>) -> Result<(), Deposed> {
    match journal {
        Some(journal) => journal.written().await,
        None => future::pending().await,
    }
}

impl Execution {
    /// Every input takes this way.
    #[inline(always)]
    pub(super) fn give_core(&mut self, input: Input) -> Result<Option<Outcome>, Exception> {
        if self.journal.is_some() {
            return self.give_core_and_journal(input);
        }
        self.federation.handle(input, self.now)
    }

    #[inline(never)]
    fn give_core_and_journal(&mut self, input: Input) -> Result<Option<Outcome>, Exception> {
        let journal = self.journal.as_mut().expect("it is in a cluster");
        let (entry, caller) = match &input {
            Input::Call { from, service } if self.federation.is_fleeting(*from, service) => {
                journal.note_omission();
                (None, None)
            }
            Input::Call { from, .. } => (Entry::of(&input), Some(*from)),
            _ => (Entry::of(&input), None),
        };
        let outcome = self.federation.handle(input, self.now)?;
        entry.into_iter().for_each(|entry| journal.add(self.now, entry));
        caller.into_iter().for_each(|federate| self.links.note_unwritten(federate));
        Ok(outcome)
    }

    pub(super) fn journal_linking(&mut self, federate: FederateHandle, link: &mut Link) {
        if let Some(journal) = self.journal.as_mut().filter(|_| link.terms.fails_over) {
            link.outbox.keep_ledger(Ledger::default());
            journal.add(self.now, Entry::Linked(LinkTerms::of(federate, &link.terms)));
        }
    }

    pub(super) fn journal_unlinking(&mut self, federate: FederateHandle, end: End<'_>) {
        let Some(journal) = &mut self.journal else { return };
        journal.add(self.now, Entry::Unlinked(federate));
        // Best-effort messages may have filled its queue, and a replay would not have them.
        if let End::Expelled(reason) = end {
            journal.add(self.now, Entry::Lost(federate, reason.into()));
        }
    }

    /// Ends a turn: begins the next record if the last has been written.
    pub(super) fn write_journal(&mut self) {
        let Some(journal) = self.journal.as_mut().filter(|it| it.is_idle() && !self.ended) else {
            return;
        };
        // What the store has been asked for is in no snapshot. Only a replay asks for it again.
        let may_snapshot = !self.storing.is_busy();
        if may_snapshot && self.parting.is_some() {
            (self.ended, self.leaving) = (true, Some(Leaving::Parting));
        } else if may_snapshot && journal.wants_snapshot(self.now) {
            let snapshot = self.snapshot();
            self.journal.iter_mut().for_each(|it| it.write_snapshot(snapshot.clone(), self.now));
        } else {
            let mut record = journal.take_record();
            for federate in self.links.take_unwritten() {
                if let Some(link) = self.links.get_mut(federate) {
                    record.add_link(federate, link, false);
                }
            }
            journal.write(record, self.now);
        }
    }

    pub(super) fn step_down(&mut self) {
        (self.ended, self.leaving) = (true, Some(Leaving::Deposed));
    }

    /// Follows the last turn. Links that are left break off unannounced, and so they resume.
    pub(super) async fn close_journal(&mut self) {
        let snapshot = matches!(self.leaving, Some(Leaving::Parting)).then(|| self.snapshot());
        let Some(journal) = self.journal.take() else { return };
        // The last write can be the first to meet another node's fence.
        let outcome = match (&self.leaving, snapshot) {
            (None, _) => journal.end(&self.name).await,
            (Some(_), Some(snapshot)) => journal.part(snapshot).await,
            (Some(_), None) => {
                drop(journal);
                Err(Deposed)
            }
        };
        if outcome.is_err() {
            warn!(federation = self.name, "another node has taken the federation over");
        } else if self.leaving.is_some() {
            info!(federation = self.name, "left to another node");
        }
        self.directory.remove(&self.name);
        self.links.drain().for_each(drop);
    }

    /// Whether a founder whose join came by way of the cluster may still be on its way.
    pub(super) fn is_newly_founded(&self) -> bool {
        self.journal.is_some() && self.now < Duration::from_secs(10)
    }

    fn snapshot(&mut self) -> Bytes {
        let is_lasting = matches!(self.lifetime, Lifetime::UntilDestroyed);
        let mut record = Record::of_image(self.federation.image(), is_lasting, self.now);
        self.links.take_unwritten();
        for federate in self.links.handles() {
            if let Some(link) = self.links.get_mut(federate).filter(|it| it.terms.fails_over) {
                record.add(self.now, Entry::Linked(LinkTerms::of(federate, &link.terms)));
                record.add_link(federate, link, true);
            }
        }
        record.encode(self.now)
    }
}
