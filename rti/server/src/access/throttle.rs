//! Makes a host wait whose logins keep failing.

use std::{collections::HashMap, net::IpAddr, time::Duration};

use tokio::time::Instant;

const FREE_FAILURES: u32 = 5;
const LONGEST_WAIT: Duration = Duration::from_secs(60);
/// A success forgives nothing, or one good account would buy endless guesses at another.
const FORGOTTEN_AFTER: Duration = Duration::from_secs(15 * 60);
const MOST_HOSTS: usize = 65_536;

/// Each host's count of failures, and the time of the last.
#[derive(Default)]
pub struct Throttle(HashMap<IpAddr, (u32, Instant)>);

impl Throttle {
    pub fn wait(&self, host: IpAddr, now: Instant) -> Option<Duration> {
        let &(failures, last) = self.0.get(&network_of(host))?;
        let wait = Duration::from_secs(1 << failures.checked_sub(FREE_FAILURES)?.min(10));
        (last + wait.min(LONGEST_WAIT)).checked_duration_since(now).filter(|it| !it.is_zero())
    }

    pub fn fail(&mut self, host: IpAddr, now: Instant) {
        if self.0.len() == MOST_HOSTS {
            let mut times = Vec::from_iter(self.0.values().map(|it| it.1));
            let median = *times.select_nth_unstable(MOST_HOSTS / 2).1;
            self.0.retain(|_, it| it.1 > median);
        }
        let (failures, last) = self.0.entry(network_of(host)).or_insert((0, now));
        *failures = if now - *last < FORGOTTEN_AFTER { failures.saturating_add(1) } else { 1 };
        *last = now;
    }
}

/// One machine has a whole /64 to pick addresses from.
fn network_of(host: IpAddr) -> IpAddr {
    match host {
        IpAddr::V6(address) => IpAddr::V6((address.to_bits() >> 64 << 64).into()),
        address => address,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_wait_doubles_up_to_a_minute_for_one_network_and_is_forgotten() {
        let [host, neighbour, other] =
            ["fd00::1", "fd00::2", "fd01::1"].map(|it| it.parse().unwrap());
        let (mut throttle, now) = (Throttle::default(), Instant::now());
        let waits = [(); 12].map(|()| {
            throttle.fail(host, now);
            throttle.wait(neighbour, now).map_or(0, |it| it.as_secs())
        });
        assert_eq!(waits, [0, 0, 0, 0, 1, 2, 4, 8, 16, 32, 60, 60]);
        assert_eq!(throttle.wait(other, now), None);
        assert_eq!(throttle.wait(host, now + LONGEST_WAIT), None);
        throttle.fail(host, now + FORGOTTEN_AFTER);
        assert_eq!(throttle.wait(host, now + FORGOTTEN_AFTER), None);
    }

    #[test]
    fn it_keeps_the_hosts_that_failed_last() {
        let (mut throttle, start) = (Throttle::default(), Instant::now());
        for number in 0..MOST_HOSTS as u32 + 1 {
            throttle.fail(IpAddr::V4(number.into()), start + Duration::from_millis(number.into()));
        }
        assert_eq!(throttle.0.len(), MOST_HOSTS / 2);
        assert!(!throttle.0.contains_key(&IpAddr::V4(0.into())));
    }
}
