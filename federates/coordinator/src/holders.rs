//! Whose profile a player's deeds go to: its account's, or without accounts, its name's.

use std::collections::HashMap;

use muster_sdk::Member;

pub struct Holders {
    /// The coordinator has an account, so a bare name proves nothing.
    wants_accounts: bool,
    /// By players' names in lower case.
    accounts: HashMap<String, String>,
}

impl Holders {
    pub fn new(wants_accounts: bool) -> Self {
        Self { wants_accounts, accounts: HashMap::new() }
    }

    pub fn of_member<'a>(&self, member: &'a Member) -> Option<&'a str> {
        member.account.as_deref().or((!self.wants_accounts).then_some(&member.name))
    }

    pub fn of_player<'a>(&'a self, name: &'a str) -> Option<&'a str> {
        let account = self.accounts.get(&name.to_lowercase()).map(String::as_str);
        account.or((!self.wants_accounts).then_some(name))
    }

    /// A name that has a score stays its first account's, so that no one can take the score over.
    pub fn note(&mut self, name: &str, account: Option<&str>, has_score: bool) {
        match account {
            Some(account) if has_score => {
                self.accounts.entry(name.to_lowercase()).or_insert(account.into());
            }
            Some(account) => drop(self.accounts.insert(name.to_lowercase(), account.into())),
            None if has_score => {}
            None => drop(self.accounts.remove(&name.to_lowercase())),
        }
    }

    /// It is asked about names in lower case.
    pub fn retain(&mut self, is_in_play: impl Fn(&String) -> bool) {
        self.accounts.retain(|name, _| is_in_play(name));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_score_stays_with_its_account_and_a_guest_has_no_profile_among_accounts() {
        let mut holders = Holders::new(true);
        holders.note("Ace", Some("ann"), false);
        holders.note("ACE", Some("bob"), true);
        holders.note("ann", None, false);
        assert_eq!([holders.of_player("ace"), holders.of_player("ann")], [Some("ann"), None]);
        holders.note("ace", Some("bob"), false);
        assert_eq!(holders.of_player("Ace"), Some("bob"));
        assert_eq!(Holders::new(false).of_player("Ace"), Some("Ace"));
    }
}
