//! The processes of the federates: starting, restarting and stopping them.

use std::{
    env,
    path::{self, Path},
    process::{Command, ExitStatus},
    thread,
    time::{Duration, Instant},
};

use anyhow::{Context, Result, ensure};

use super::{
    BEAT,
    children::{Child, Nursery, has_stopped_well},
    plan::{Plan, Restart, fill},
};

const FIRST_PAUSE: Duration = Duration::from_millis(250);

pub struct Crew<'a> {
    pub plan: &'a Plan,
    pub nursery: &'a Nursery,
    pub muster: &'a Path,
    /// The RTI's addresses for gRPC and for the Federate Protocol.
    pub addresses: [&'a str; 2],
    /// One for each of the plan's seats, with how often it has been restarted.
    pub states: Vec<(State, u32)>,
}

pub enum State {
    /// With how it last ended.
    Due(Instant, Option<ExitStatus>),
    Running(Child),
    Over,
}

impl Crew<'_> {
    /// Starts those that are due. Returns the index and the status of one that has ended for good.
    pub fn tend(&mut self) -> Result<Option<(usize, ExitStatus)>> {
        for (index, seat) in self.plan.federates.iter().enumerate() {
            let status = match &mut self.states[index].0 {
                State::Due(time, _) if *time <= Instant::now() => {
                    self.states[index].0 = self.start(index)?;
                    continue;
                }
                State::Running(child) => child.status(),
                _ => None,
            };
            let (Some(status), (state, restarts)) = (status, &mut self.states[index]) else {
                continue;
            };
            let wants_restart = seat.restart == Restart::Always
                || (seat.restart == Restart::OnFailure && !status.success());
            if !wants_restart || *restarts == seat.most_restarts {
                *state = State::Over;
                return Ok(Some((index, status)));
            }
            let pause = FIRST_PAUSE * (1 << (*restarts).min(5));
            (*state, *restarts) = (State::Due(Instant::now() + pause, Some(status)), *restarts + 1);
            let (name, most) = (&seat.name, seat.most_restarts);
            self.nursery.say(&format!(
                "{name} has ended ({status}); restart {restarts} of {most} in {pause:?}"
            ));
        }
        Ok(None)
    }

    pub fn is_over(&self) -> bool {
        self.states.iter().all(|it| matches!(it.0, State::Over))
    }

    /// Returns what went wrong.
    pub fn stop(self) -> Vec<String> {
        let (mut running, mut failures) = (Vec::new(), Vec::new());
        for (seat, (state, _)) in self.plan.federates.iter().zip(self.states) {
            match state {
                State::Running(child) => running.push((&*seat.name, child)),
                State::Due(_, Some(status)) if !status.success() => {
                    failures.push(format!("{} has failed ({status})", seat.name));
                }
                _ => {}
            }
        }
        [failures, stop_all(running, self.plan.stop_timeout)].concat()
    }

    fn start(&self, index: usize) -> Result<State> {
        let (plan, seat, [rti, fedpro]) = (self.plan, &self.plan.federates[index], self.addresses);
        let Some(program) = &seat.program else { return Ok(State::Over) };
        ensure!(
            !(fedpro.is_empty() && seat.mentions("{fedpro}")),
            "{} wants {{fedpro}}, but the run has started no such listener",
            seat.name
        );
        let (number, restart) = (seat.index.to_string(), self.states[index].1.to_string());
        let values = [&*seat.name, &number, &restart, &plan.federation, rti, fedpro];
        let mut command = Command::new(program.path.as_deref().unwrap_or(self.muster));
        command
            .current_dir(&program.folder)
            .args(program.arguments.iter().map(|it| fill(it, &values)));
        command.envs([
            ("MUSTER_RTI", rti),
            ("MUSTER_FEDERATION", &plan.federation),
            ("MUSTER_NAME", &seat.name),
        ]);
        command.env("MUSTER_START", if seat.gets_signal { &plan.start_label } else { "" });
        // It runs in another folder.
        for name in ["MUSTER_CREDENTIALS_FILE", "MUSTER_TRUST"] {
            command.envs(env::var_os(name).and_then(|it| Some((name, path::absolute(it).ok()?))));
        }
        // The launcher's own would come before the file.
        if program.variables.contains_key("MUSTER_CREDENTIALS_FILE") {
            command.env_remove("MUSTER_CREDENTIALS");
        }
        command.envs(program.variables.iter().map(|(name, it)| (name, fill(it, &values))));
        let child = self.nursery.spawn(&seat.name, &mut command, |_| {});
        child.map(State::Running).with_context(|| format!("cannot start {}", seat.name))
    }
}

/// Returns what went wrong. Those that take too long are killed.
pub fn stop_all(mut running: Vec<(&str, Child)>, longest: Duration) -> Vec<String> {
    running.iter_mut().for_each(|it| it.1.ask_to_stop());
    let (since, mut failures) = (Instant::now(), Vec::new());
    while !running.is_empty() && since.elapsed() < longest {
        thread::sleep(BEAT);
        running.retain_mut(|(name, child)| {
            let Some(status) = child.status() else { return true };
            failures.extend(
                (!has_stopped_well(status)).then(|| format!("{name} has failed ({status})")),
            );
            false
        });
    }
    failures.extend(
        running.iter().map(|it| format!("{} did not stop in {longest:?}, and was killed", it.0)),
    );
    failures
}
