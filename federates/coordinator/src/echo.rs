//! Whether the RTI still answers. While it does not, as when a cluster fails over, the silence of
//! peers and of other coordinators means nothing.

use std::{collections::VecDeque, time::Duration};

use muster_sdk::CallId;

/// Half of what another coordinator may be silent for.
const LONGEST_WAIT: Duration = Duration::from_millis(600);

#[derive(Default)]
pub struct Echo {
    unanswered: VecDeque<CallId>,
    /// Since the last answer, or since the first call after it. So a long round trip is no silence.
    waiting_since: Duration,
}

impl Echo {
    pub fn ask(&mut self, call: CallId, now: Duration) {
        if self.unanswered.is_empty() {
            self.waiting_since = now;
        }
        self.unanswered.push_back(call);
    }

    /// For the outcome of any call.
    pub fn hear(&mut self, call: CallId, now: Duration) {
        if self.unanswered.pop_front_if(|it| *it == call).is_some() {
            self.waiting_since = now;
        }
    }

    pub fn is_overdue(&self, now: Duration) -> bool {
        !self.unanswered.is_empty() && now.saturating_sub(self.waiting_since) > LONGEST_WAIT
    }
}

#[cfg(test)]
mod tests {
    use muster_arena::Arena;
    use muster_sdk::prelude::*;

    use super::*;

    #[test]
    fn answers_that_are_slow_but_steady_are_no_silence() {
        let builder = Federate::builder("").rti(Rti::embedded()).model::<Arena>();
        let mut federate = builder.join("arena").wait().unwrap();
        let calls = [(); 3].map(|()| federate.flush().id());
        let (mut echo, at) = (Echo::default(), Duration::from_millis);
        assert!(!echo.is_overdue(at(5000)));
        (0..).zip(calls).for_each(|(turn, call)| echo.ask(call, at(5000 + 200 * turn)));
        echo.hear(calls[0], at(5550));
        assert!(!echo.is_overdue(at(6100)));
        assert!(echo.is_overdue(at(6200)));
        calls[1..].iter().for_each(|it| echo.hear(*it, at(9000)));
        assert!(!echo.is_overdue(at(20_000)));
    }
}
