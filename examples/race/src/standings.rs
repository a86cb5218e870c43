//! Who leads. Every federate works it out from the laps that it has heard of, in any order.

use std::{cmp::Reverse, collections::BTreeMap};

use crate::{Heat, Lap};

/// By heat and driver: its last lap, and when that ended.
#[derive(Default)]
pub struct Standings(BTreeMap<(u32, String), (u32, u32)>);

impl Standings {
    pub fn record(&mut self, lap: &Lap) {
        let best = self.0.entry((lap.heat, lap.driver.clone())).or_default();
        *best = (lap.number, lap.millis).max(*best);
        self.0.retain(|(heat, _), _| heat.saturating_add(1) >= lap.heat);
    }

    /// The laps done, and the milliseconds that they took.
    pub fn of(&self, heat: &Heat, driver: &str) -> (u32, u32) {
        self.0.get(&(heat.number, driver.into())).copied().unwrap_or_default()
    }

    pub fn order(&self, heat: &Heat) -> Vec<String> {
        let mut drivers = heat.grid.clone();
        drivers.sort_by_cached_key(|it| self.of(heat, it).1);
        drivers.sort_by_cached_key(|it| Reverse(self.of(heat, it).0));
        drivers
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_order_of_arrival_does_not_matter() {
        let heat = Heat {
            number: 1,
            grid: ["a", "b", "c", "d"].map(String::from).into(),
            ..Heat::default()
        };
        let mut laps = [("a", 1, 10), ("b", 1, 12), ("c", 1, 9), ("a", 2, 25), ("b", 2, 21)];
        for seed in 0..20 {
            fastrand::Rng::with_seed(seed).shuffle(&mut laps);
            let mut standings = Standings::default();
            laps.iter().for_each(|&(driver, number, millis)| {
                standings.record(&Lap { heat: 1, driver: driver.into(), number, millis })
            });
            assert_eq!(standings.order(&heat), ["b", "a", "c", "d"]);
        }
    }
}
