//! The SDK as an author uses it.

mod connection;
mod dynamic;
mod flow;
mod frame_loop;
mod services;
mod support;

muster_sdk::model!("tests/sdk/tong.toml");
