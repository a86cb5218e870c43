//! Reads and writes profiles on a thread of its own, so that a slow disk holds up no cell.

use std::{
    collections::{BTreeMap, BTreeSet},
    iter,
    sync::mpsc::{self, Receiver, Sender},
    thread::{self, JoinHandle},
};

use muster_arena::{Board, Enlist, Parts};
use muster_sdk::FederateHandle;
use tracing::warn;

use crate::{
    holders::Holders,
    profiles::{ProfileError, Profiles, Totals},
};

/// While the file cannot be written, the reports of so many matches wait.
const MOST_UNRECORDED: usize = 256;

pub struct Archive {
    jobs: Sender<Job>,
    /// A newcomer asks again and again, which must not make its wait longer.
    being_dressed: BTreeSet<FederateHandle>,
    dressed: Receiver<(FederateHandle, Parts)>,
    thread: JoinHandle<()>,
}

enum Job {
    Dress(Vec<Outfit>),
    Record(Vec<(Match, Report)>),
}

/// A world's id, and the number of one of its matches.
type Match = (u64, u64);

struct Outfit {
    peer: FederateHandle,
    name: String,
    wish: Enlist,
}

struct Report {
    results: Vec<(String, Totals)>,
    is_over: bool,
}

/// The thread's side.
struct Clerk {
    profiles: Profiles,
    dressed: Sender<(FederateHandle, Parts)>,
    unrecorded: BTreeMap<Match, Report>,
}

impl Archive {
    pub fn start(profiles: Profiles) -> Self {
        let ((jobs, queue), (done, dressed)) = (mpsc::channel(), mpsc::channel());
        let mut clerk = Clerk { profiles, dressed: done, unrecorded: BTreeMap::new() };
        let thread = thread::spawn(move || {
            for first in &queue {
                if let Err(why) = clerk.work(iter::once(first).chain(queue.try_iter())) {
                    warn!("the match goes on without its profiles: {why}");
                }
            }
        });
        Self { jobs, being_dressed: BTreeSet::new(), dressed, thread }
    }

    /// Stores the parts that newcomers chose, and gives the others those of their profiles. Takes
    /// all who wait, and returns those that are done.
    pub fn dress<'a>(
        &mut self,
        waiting: impl Iterator<Item = (FederateHandle, &'a str, &'a Enlist)>,
    ) -> Vec<(FederateHandle, Parts)> {
        let outfits: Vec<_> = waiting
            .filter(|(peer, ..)| self.being_dressed.insert(*peer))
            .map(|(peer, name, wish)| Outfit { peer, name: name.into(), wish: wish.clone() })
            .collect();
        if !outfits.is_empty() {
            drop(self.jobs.send(Job::Dress(outfits)));
        }
        self.dressed.try_iter().filter(|(peer, _)| self.being_dressed.remove(peer)).collect()
    }

    /// Adds the scores so far to the players' totals, for every match that the cells tell of.
    pub fn record(&self, board: &Board, world: u64, holders: &Holders) {
        let reports =
            board.matches().into_iter().map(|it| ((world, it), Report::of(board, it, holders)));
        drop(self.jobs.send(Job::Record(reports.filter(|(_, it)| it.hits() > 0).collect())));
    }

    /// Waits until all is written, or has been tried once more.
    pub fn close(self) {
        drop(self.jobs);
        drop(self.thread.join());
    }
}

impl Report {
    /// Players that share an account add up.
    fn of(board: &Board, number: u64, holders: &Holders) -> Self {
        let mut results = BTreeMap::<_, Totals>::new();
        for (name, score) in board.scores(number) {
            let Some(holder) = holders.of_player(name) else { continue };
            let totals = results.entry(holder.to_owned()).or_default();
            totals.kills += u64::from(score.kills);
            totals.deaths += u64::from(score.deaths);
            totals.hits += u64::from(score.hits);
            totals.damage += u64::from(score.damage);
        }
        Self { results: results.into_iter().collect(), is_over: board.is_over(number) }
    }

    fn hits(&self) -> u64 {
        self.results.iter().map(|(_, it)| it.hits).sum()
    }
}

impl Clerk {
    /// Takes all the jobs that have piled up, so that a locked file is waited for once.
    fn work(&mut self, jobs: impl Iterator<Item = Job>) -> Result<(), ProfileError> {
        let mut outfits = Vec::new();
        for job in jobs {
            match job {
                Job::Dress(more) => outfits.extend(more),
                Job::Record(reports) => reports.into_iter().for_each(|it| self.note(it)),
            }
        }
        if !outfits.is_empty() {
            let outcome = self.dress(&mut outfits);
            outfits.iter().for_each(|it| self.dressed.send((it.peer, it.wish.parts)).unwrap_or(()));
            outcome?;
        }
        while let Some(oldest) = self.unrecorded.first_entry() {
            let (&(world, number), Report { results, is_over }) = (oldest.key(), oldest.get());
            self.profiles.record(world, number, results, *is_over)?;
            oldest.remove();
        }
        Ok(())
    }

    fn note(&mut self, (id, report): (Match, Report)) {
        // A later report is the poorer one when some cells have already dropped the match.
        if self.unrecorded.get(&id).is_none_or(|earlier| earlier.hits() <= report.hits()) {
            self.unrecorded.insert(id, report);
        }
        if self.unrecorded.len() > MOST_UNRECORDED {
            self.unrecorded.pop_first();
        }
    }

    fn dress(&self, outfits: &mut [Outfit]) -> Result<(), ProfileError> {
        let names: Vec<_> = outfits.iter().map(|it| (it.name.clone(), None)).collect();
        for (Outfit { wish, .. }, profile) in outfits.iter_mut().zip(self.profiles.enlist(&names)?)
        {
            let stored = profile.parts.and_then(|text| text.parse().ok());
            wish.parts = stored.filter(|_| !wish.chosen).unwrap_or(wish.parts);
        }
        let worn = outfits.iter().map(|it| (it.name.clone(), Some(it.wish.parts.to_string())));
        self.profiles.enlist(&Vec::from_iter(worn)).map(drop)
    }
}

#[cfg(test)]
mod tests {
    use std::{fs, time::Duration};

    use super::*;

    #[test]
    fn a_newcomer_who_keeps_asking_gets_past_a_locked_file_and_is_answered_once() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("players");
        let mut archive = Archive::start(Profiles::open(&path).unwrap());
        let _holder = redb::Database::open(&path).unwrap();
        let peer = FederateHandle::from_raw(1);
        let wish = Enlist { parts: "light,head=heavy".parse().unwrap(), chosen: false };
        let mut answers = iter::repeat_with(|| {
            thread::sleep(Duration::from_millis(20));
            archive.dress([(peer, "ann", &wish)].into_iter())
        });
        assert_eq!(answers.find(|it| !it.is_empty()), Some(vec![(peer, wish.parts)]));

        drop(archive.jobs);
        assert_eq!(archive.dressed.iter().count(), 0);
    }

    #[test]
    fn matches_that_ended_while_the_file_was_out_of_reach_are_recorded_later() {
        let folder = tempfile::tempdir().unwrap();
        let [path, aside] = ["players", "aside"].map(|it| folder.path().join(it));
        let (profiles, dressed) = (Profiles::open(&path).unwrap(), mpsc::channel().0);
        let mut clerk = Clerk { profiles, dressed, unrecorded: BTreeMap::new() };

        fs::rename(&path, &aside).unwrap();
        for (number, hits) in [(1, 2), (1, 3), (1, 1), (2, 4)] {
            let results = vec![("ann".into(), Totals { hits, damage: hits, ..Totals::default() })];
            let job = Job::Record(vec![((9, number), Report { results, is_over: true })]);
            assert!(clerk.work(iter::once(job)).is_err());
        }
        fs::rename(&aside, &path).unwrap();
        clerk.work(iter::empty()).unwrap();
        let ann = clerk.profiles.get("ann").unwrap().unwrap();
        assert_eq!((ann.matches, ann.wins, ann.totals.hits), (2, 2, 7));
    }
}
