//! The memory that all the outboxes of a server share.

use std::sync::{
    Arc,
    atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed},
};

use bytes::Bytes;
use dashmap::DashMap;

pub struct Budget {
    ceiling: usize,
    used: AtomicUsize,
    /// The size of each outbox of every federation, what it shares with others included.
    outboxes: DashMap<u64, Arc<AtomicUsize>>,
    next_account: AtomicU64,
}

impl Budget {
    pub fn new(ceiling: usize) -> Arc<Self> {
        let (used, outboxes, next_account) = Default::default();
        Arc::new(Self { ceiling, used, outboxes, next_account })
    }

    pub fn ceiling(&self) -> usize {
        self.ceiling
    }

    /// The size of the largest outbox, if the budget is overdrawn and it has over an equal share.
    pub fn size_to_evict(&self) -> Option<usize> {
        if self.used.load(Relaxed) <= self.ceiling {
            return None;
        }
        let largest = self.outboxes.iter().map(|size| size.load(Relaxed)).max()?;
        (largest > self.ceiling / self.outboxes.len().max(1)).then_some(largest)
    }

    pub fn open_account(self: &Arc<Self>) -> Account {
        let (number, size) = (self.next_account.fetch_add(1, Relaxed), Arc::default());
        self.outboxes.insert(number, Arc::clone(&size));
        Account { number, size, charge: Charge { budget: self.clone(), bytes: 0 } }
    }

    /// Charges `content` once, for as long as any outbox or connection holds it.
    pub fn hold(self: &Arc<Self>, content: Vec<u8>) -> Bytes {
        let mut charge = Charge { budget: self.clone(), bytes: 0 };
        charge.set(content.len());
        Bytes::from_owner(Held { content, _charge: charge })
    }
}

/// One outbox's standing with the budget.
pub struct Account {
    number: u64,
    size: Arc<AtomicUsize>,
    charge: Charge,
}

impl Account {
    /// `own` is the part of `size` that was not charged by [`Budget::hold`].
    pub fn set(&mut self, size: usize, own: usize) {
        self.size.store(size, Relaxed);
        self.charge.set(own);
    }
}

impl Drop for Account {
    fn drop(&mut self) {
        self.charge.budget.outboxes.remove(&self.number);
    }
}

/// A part of the budget, given back when it is dropped.
struct Charge {
    budget: Arc<Budget>,
    bytes: usize,
}

impl Charge {
    fn set(&mut self, bytes: usize) {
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
        let [mut first, mut second] = [budget.open_account(), budget.open_account()];
        let held = budget.hold(vec![0; 60]);
        first.set(60, 0);
        second.set(60, 0);
        assert_eq!(budget.size_to_evict(), None);

        second.set(110, 50);
        assert_eq!(budget.size_to_evict(), Some(110));
        drop(held);
        assert_eq!(budget.size_to_evict(), None);
    }
}
