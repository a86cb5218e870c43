//! Each refusal, through each protocol.

mod accounts;
mod console;
mod fort;
mod refusals;
