//! The memory that all the outboxes of a server share.

use std::sync::{
    Arc,
    atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed},
};

use bytes::Bytes;
use dashmap::DashMap;
use muster_proto::v1::Role;

/// What grants and saves have released may take this many budgets more. It comes all at once, so
/// even a federate that keeps up has it waiting.
const RELEASED_BUDGETS: usize = 3;

pub struct Budget {
    ceiling: usize,
    used: AtomicUsize,
    released: AtomicUsize,
    /// The size of each outbox of every federation, what it shares with others included.
    outboxes: DashMap<u64, (Role, Arc<AtomicUsize>)>,
    next_account: AtomicU64,
}

/// How soon an outbox is given up: an observer's before a participant's, and then the larger.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Burden {
    pub is_observer: bool,
    pub bytes: usize,
}

impl Burden {
    pub fn new(role: Role, bytes: usize) -> Self {
        Self { is_observer: role == Role::Observer, bytes }
    }
}

impl Budget {
    pub fn new(ceiling: usize) -> Arc<Self> {
        let (used, released, outboxes, next_account) = Default::default();
        Arc::new(Self { ceiling, used, released, outboxes, next_account })
    }

    pub fn ceiling(&self) -> usize {
        self.ceiling
    }

    /// If the budget is overdrawn, the first to go of those with more than an equal share.
    pub fn burden_to_evict(&self) -> Option<Burden> {
        let excused =
            self.released.load(Relaxed).min(self.ceiling.saturating_mul(RELEASED_BUDGETS));
        if self.used.load(Relaxed).saturating_sub(excused) <= self.ceiling {
            return None;
        }
        let share = self.ceiling / self.outboxes.len().max(1);
        let burdens = self.outboxes.iter().map(|it| Burden::new(it.0, it.1.load(Relaxed)));
        burdens.filter(|burden| burden.bytes > share).max()
    }

    pub fn open_account(self: &Arc<Self>, role: Role) -> Account {
        let (number, size) = (self.next_account.fetch_add(1, Relaxed), Arc::default());
        self.outboxes.insert(number, (role, Arc::clone(&size)));
        Account { number, size, released: 0, charge: self.charge() }
    }

    pub fn charge(self: &Arc<Self>) -> Charge {
        Charge { budget: self.clone(), bytes: 0 }
    }

    /// Charges `content` once, for as long as any outbox or connection holds it.
    pub fn hold(self: &Arc<Self>, content: Vec<u8>) -> Bytes {
        let mut charge = self.charge();
        charge.set(content.len());
        Bytes::from_owner(Held { content, _charge: charge })
    }
}

/// One outbox's standing with the budget.
pub struct Account {
    number: u64,
    size: Arc<AtomicUsize>,
    released: usize,
    charge: Charge,
}

impl Account {
    /// `own` is the part of `size` that was not charged by [`Budget::hold`].
    pub fn set(&mut self, size: usize, own: usize) {
        self.size.store(size, Relaxed);
        self.charge.set(own);
    }

    pub fn set_released(&mut self, bytes: usize) {
        if bytes != self.released {
            self.charge.budget.released.fetch_add(bytes.wrapping_sub(self.released), Relaxed);
            self.released = bytes;
        }
    }
}

impl Drop for Account {
    fn drop(&mut self) {
        self.set_released(0);
        self.charge.budget.outboxes.remove(&self.number);
    }
}

/// A part of the budget, given back when it is dropped.
pub struct Charge {
    budget: Arc<Budget>,
    bytes: usize,
}

impl Charge {
    pub fn set(&mut self, bytes: usize) {
        if bytes != self.bytes {
            self.budget.used.fetch_add(bytes.wrapping_sub(self.bytes), Relaxed);
            self.bytes = bytes;
        }
    }
}

impl Drop for Charge {
    fn drop(&mut self) {
        self.set(0);
    }
}

struct Held {
    content: Vec<u8>,
    _charge: Charge,
}

impl AsRef<[u8]> for Held {
    fn as_ref(&self) -> &[u8] {
        &self.content
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn shared_content_is_charged_once_until_its_last_holder_lets_go() {
        let budget = Budget::new(100);
        let [mut first, mut second] = [Role::Participant; 2].map(|role| budget.open_account(role));
        let held = budget.hold(vec![0; 60]);
        first.set(60, 0);
        second.set(60, 0);
        assert_eq!(budget.burden_to_evict(), None);

        second.set(110, 50);
        assert_eq!(budget.burden_to_evict(), Some(Burden::new(Role::Participant, 110)));
        drop(held);
        assert_eq!(budget.burden_to_evict(), None);
    }
}
