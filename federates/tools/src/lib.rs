//! Tools for those who run federations.

// A part of the `muster` program, not an API for others.
#![doc(hidden)]

pub mod bench;
mod figure;
pub mod launch;
pub mod recording;
pub mod send;
pub mod settings;
mod tap;
pub mod watch;

pub use figure::Figure;

/// Whether a tool has been asked to stop. It is asked several times a second.
pub type Stop<'a> = &'a dyn Fn() -> bool;

/// Names come from federates, and must not steer the terminal.
pub fn printable(text: &str) -> String {
    let steers = |it: char| {
        it.is_control() || matches!(it, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
    };
    let shown = |it: char| if steers(it) { it.escape_debug().to_string() } else { it.into() };
    text.chars().map(shown).collect()
}
