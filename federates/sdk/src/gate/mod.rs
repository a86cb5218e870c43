//! Lets a thread that blocks on a link watch the socket itself, in place of the I/O thread.
//!
//! Otherwise each message wakes the I/O thread, only for that to wake the author's.

#[cfg_attr(target_os = "linux", path = "linux.rs")]
#[cfg_attr(not(target_os = "linux"), path = "absent.rs")]
mod system;

pub use self::system::{Bell, Gate, Tcp};

/// How a wait at the gate has ended.
pub enum Watch {
    /// The socket was read, the bell rang, or the time is up.
    Over,
    /// The I/O thread goes on reading, so the caller has to park.
    Declined,
}
