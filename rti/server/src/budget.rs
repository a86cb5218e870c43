//! The memory that all the outboxes of a server share.

use std::sync::{
    Arc,
    atomic::{AtomicUsize, Ordering::Relaxed},
};

use bytes::Bytes;

pub struct Budget {
    ceiling: usize,
    used: AtomicUsize,
    accounts: AtomicUsize,
}

impl Budget {
    pub fn new(ceiling: usize) -> Arc<Self> {
        Arc::new(Self { ceiling, used: AtomicUsize::new(0), accounts: AtomicUsize::new(0) })
    }

    pub fn ceiling(&self) -> usize {
        self.ceiling
    }

    /// An equal share of the budget, if the budget is overdrawn.
    pub fn share_if_overdrawn(&self) -> Option<usize> {
        (self.used.load(Relaxed) > self.ceiling)
            .then(|| self.ceiling / self.accounts.load(Relaxed).max(1))
    }

    pub fn open_account(self: &Arc<Self>) -> Account {
        self.accounts.fetch_add(1, Relaxed);
        Account { budget: self.clone(), bytes: 0 }
    }

    /// Charges `content` once, for as long as any outbox holds it.
    pub fn hold(self: &Arc<Self>, content: Vec<u8>) -> Bytes {
        let mut account = self.open_account();
        account.set(content.len());
        Bytes::from_owner(Held { content, _account: account })
    }
}

/// One holder's part of the budget, given back when it is dropped.
pub struct Account {
    budget: Arc<Budget>,
    bytes: usize,
}

impl Account {
    pub fn set(&mut self, bytes: usize) {
        if bytes != self.bytes {
            self.budget.used.fetch_add(bytes.wrapping_sub(self.bytes), Relaxed);
            self.bytes = bytes;
        }
    }
}

impl Drop for Account {
    fn drop(&mut self) {
        self.set(0);
        self.budget.accounts.fetch_sub(1, Relaxed);
    }
}

struct Held {
    content: Vec<u8>,
    _account: Account,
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
        let mut account = budget.open_account();
        let held = budget.hold(vec![0; 60]);
        let copies = [held.clone(), held];
        assert_eq!(budget.share_if_overdrawn(), None);

        account.set(50);
        assert_eq!(budget.share_if_overdrawn(), Some(50));
        drop(copies);
        assert_eq!(budget.share_if_overdrawn(), None);
    }
}
