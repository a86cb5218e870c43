//! The benchmark: a process for each federate, and every message checked.
//!
//! `docs/performance.md` describes the workloads.

mod audience;
mod collisions;
mod crowd;
mod direct;
mod failover;
mod ghosts;
mod handover;
mod isolation;
mod item;
mod ledger;
mod lock_step;
mod payload;
mod process;
mod regions;
mod rollback;
mod seat;
mod servers;
mod slow_observer;
mod soak;
mod standard;
mod supervisor;
mod takeover;
mod workloads;

pub use seat::run_federate;
pub use supervisor::Bench;
pub use workloads::Workload;
