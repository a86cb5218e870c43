//! The SDK as an author uses it.

mod battle;
mod blocking;
mod carriage;
mod connection;
mod court;
mod crashes;
mod dynamic;
mod flow;
mod frame_loop;
mod handover;
mod hard_times;
mod interest;
mod links;
mod management;
mod resuming;
mod saving;
mod services;
mod support;
mod time;

muster_sdk::model!("tests/sdk/tong.toml");
