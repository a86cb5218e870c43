//! Takes the core's requests to the store, and brings the answers back.

use std::{mem, sync::Arc};

use bytes::Bytes;
use muster_rti_core::{Input, Storage};

use super::{Execution, Mailbox, Message, NO_ONE};
use crate::{links::Cause, store::Reports};

#[derive(Default)]
pub struct Storing {
    is_writing: bool,
    is_reading: bool,
    /// The label to read after the one at hand. The core heeds only the last that it asked for, so
    /// those in between are just counted, and asking again and again piles up no work.
    next_read: Option<String>,
    superseded_reads: usize,
    reports: Arc<Reports>,
}

impl Storing {
    pub fn is_busy(&self) -> bool {
        self.is_writing || self.is_reading
    }
}

impl Execution {
    pub(super) fn serve_storage(&mut self) {
        while let Some(request) = self.federation.poll_storage() {
            self.serve(request);
        }
    }

    pub(super) fn serve(&mut self, request: Storage) {
        let (store, storing) = (&self.directory.store, &mut self.storing);
        match request {
            Storage::Write { label, snapshot } => {
                storing.is_writing = true;
                let (store, name, mailbox) =
                    (store.clone(), self.name.clone(), self.mailbox.clone());
                self.act(move || {
                    post_when_done(mailbox, store.write(&name, label, snapshot), Message::Written);
                });
            }
            Storage::Read { label } if storing.is_reading => {
                storing.superseded_reads += storing.next_read.replace(label).iter().count();
            }
            Storage::Read { label } => self.begin_read(label),
            Storage::Report { file, line } => {
                store.report(&self.name, &storing.reports, file, &line)
            }
            unknown => unreachable!("the server cannot store {unknown:?}"),
        }
    }

    pub(super) fn handle_written(&mut self, outcome: Result<(), String>) {
        self.storing.is_writing = false;
        self.inform_core(Input::Written(outcome), Cause::releasing(NO_ONE));
    }

    pub(super) fn handle_read(&mut self, outcome: Result<Bytes, String>) {
        self.storing.is_reading = false;
        let superseded = mem::take(&mut self.storing.superseded_reads);
        if let Some(label) = self.storing.next_read.take() {
            self.begin_read(label);
        }
        self.inform_core(Input::Read(outcome), Cause::releasing(NO_ONE));
        for _ in 0..superseded {
            self.inform_core(Input::Read(Err("it was called off".into())), Cause::of(NO_ONE));
        }
    }

    fn begin_read(&mut self, label: String) {
        self.storing.is_reading = true;
        let read = self.directory.store.read(&self.name, label);
        post_when_done(self.mailbox.clone(), read, Message::Read);
    }
}

fn post_when_done<T: Send + 'static>(
    mailbox: Mailbox,
    job: impl Future<Output = T> + Send + 'static,
    message: fn(T) -> Message,
) {
    tokio::spawn(async move { mailbox.post(message(job.await)).await });
}
