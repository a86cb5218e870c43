//! A federation as its journal has it.

use std::{
    collections::{BTreeMap, VecDeque},
    time::Duration,
};

use bytes::Bytes;
use muster_proto::{
    FederateHandle,
    v1::{Call, CallbackBatch, callback::Kind},
};
use muster_rti_core::{Federation, Input, Storage, merge_modules};
use prost::Message;
use tracing::error;

use super::record::{Entry, LinkState, LinkTerms, Record};
use crate::{cluster::encoding, outbox::Ledger};

pub struct Replica {
    pub federation: Federation,
    pub is_lasting: bool,
    pub now: Duration,
    pub links: BTreeMap<FederateHandle, KeptLink>,
    /// What the store was asked for, and had not answered.
    pub storage: VecDeque<Storage>,
}

pub struct KeptLink {
    pub terms: LinkTerms,
    pub last_call: u64,
    pub attempt: u64,
    pub has_datagrams: bool,
    pub ledger: Ledger,
    pub notices: BTreeMap<u64, Vec<Kind>>,
}

impl Replica {
    /// The first record is a snapshot. A failure is given in words.
    pub fn of(records: Vec<Vec<u8>>) -> Result<Self, String> {
        let mut replica = None;
        for record in records {
            let Record { now, entries, callbacks, links, .. } = encoding::take(&mut &record[..])?;
            let mut entries = entries.into_iter();
            let this = match &mut replica {
                Some(this) => this,
                None => replica.insert(Self::of_image(entries.next())?),
            };
            entries.try_for_each(|(now, entry)| this.take(entry, now))?;
            links.into_iter().try_for_each(|link| this.take_link(link, &callbacks))?;
            this.now = now;
        }
        replica.ok_or_else(|| "it has no snapshot".into())
    }

    fn of_image(first: Option<(Duration, Entry)>) -> Result<Self, String> {
        let Some((now, Entry::Image { core, is_lasting })) = first else {
            return Err("its snapshot has no image".into());
        };
        let federation = Federation::from_image(&core)?;
        Ok(Self { federation, is_lasting, now, links: BTreeMap::new(), storage: VecDeque::new() })
    }

    fn take(&mut self, entry: Entry, now: Duration) -> Result<(), String> {
        match entry {
            Entry::Linked(terms) => {
                let (attempt, has_datagrams, ledger, notices) = Default::default();
                let link =
                    KeptLink { terms, last_call: 1, attempt, has_datagrams, ledger, notices };
                self.links.insert(link.terms.federate, link);
            }
            Entry::Unlinked(federate) => drop(self.links.remove(&federate)),
            Entry::Join(request, principal) => {
                let model = merge_modules(Some(self.federation.model()), &request.0.modules);
                let (model, request) = (model.map_err(|it| it.to_string())?, Box::new(request.0));
                self.replay(Input::Join { request, model, principal }, now);
            }
            Entry::Calls(from, calls) => {
                let mut calls = Bytes::from(calls);
                while !calls.is_empty() {
                    let call =
                        Call::decode_length_delimited(&mut calls).map_err(|it| it.to_string())?;
                    let service = call.service.ok_or("a call names no service")?;
                    self.replay(Input::Call { from, service }, now);
                }
            }
            Entry::Continue(federate, steps) => {
                (0..steps).for_each(|_| self.replay(Input::Continue { federate }, now));
            }
            other => self.replay(other.into_input().ok_or("an image is out of place")?, now),
        }
        Ok(())
    }

    fn replay(&mut self, input: Input, now: Duration) {
        let answered = self.storage.iter().position(|request| {
            matches!(
                (request, &input),
                (Storage::Write { .. }, Input::Written(_)) | (Storage::Read { .. }, Input::Read(_))
            )
        });
        answered.map(|at| self.storage.remove(at));
        // Giving the federation up would lose more than this one input.
        if let Err(refusal) = self.federation.replay(input, now) {
            error!(%refusal, "a replay has refused what its host had accepted");
        }
        self.federation.poll_outcome();
        while let Some(request) = self.federation.poll_storage() {
            self.storage.extend(Some(request).filter(|it| !matches!(it, Storage::Report { .. })));
        }
    }

    fn take_link(&mut self, state: LinkState, callbacks: &[Bytes]) -> Result<(), String> {
        let LinkState(federate, calls, (acknowledged, after), runs, notices) = state;
        let link = self.links.get_mut(&federate).ok_or("a link has no terms")?;
        (link.last_call, link.attempt, link.has_datagrams) = calls;
        let run =
            |(start, length): (u32, u32)| callbacks.get(start as usize..)?.get(..length as usize);
        let runs: Vec<_> =
            runs.into_iter().map(run).collect::<Option<_>>().ok_or("a callback is missing")?;
        link.ledger.read(acknowledged, after, runs.into_iter().flatten().cloned());
        for (object, framed) in notices {
            let batch = CallbackBatch::decode(&*framed.concat()).map_err(|it| it.to_string())?;
            link.notices
                .insert(object, batch.callbacks.into_iter().filter_map(|it| it.kind).collect());
        }
        Ok(())
    }
}
