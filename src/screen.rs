//! Showing an observer's view in the terminal.

use std::{
    io::{self, IsTerminal, Write},
    time::Duration,
};

use muster_observer::View;
use terminal_size::terminal_size;

pub enum Screen {
    /// A map that is redrawn in place, over a footer.
    Map { footer: String, drawn_lines: usize },
    /// A line a second on standard output.
    Lines,
    /// The same on standard error, which leaves standard output to the figures.
    Progress,
}

impl Screen {
    /// A map if a person is watching, and lines otherwise.
    pub fn for_standard_output(footer: String) -> Self {
        if io::stdout().is_terminal() { Self::Map { footer, drawn_lines: 0 } } else { Self::Lines }
    }

    pub fn period(&self) -> Duration {
        match self {
            Self::Map { .. } => Duration::from_millis(100),
            Self::Lines | Self::Progress => Duration::from_secs(1),
        }
    }

    pub fn show(&mut self, view: &View) -> io::Result<()> {
        match self {
            Self::Map { footer, drawn_lines } => {
                let mut frame = match drawn_lines {
                    0 => String::new(),
                    _ => format!("\r\x1b[{drawn_lines}A"),
                };
                // What scrolled out of a low terminal could not be redrawn.
                let rows =
                    terminal_size().map_or(usize::MAX, |(_, rows)| rows.0.saturating_sub(1).into());
                let text = view.map() + footer;
                let lines: Vec<_> = text.lines().take(rows).collect();
                // Lines are cut at the terminal's edge, since one that wrapped would shift the rest.
                frame.extend(lines.iter().map(|line| format!("\x1b[?7l\x1b[2K{line}\x1b[?7h\n")));
                *drawn_lines = lines.len();
                io::stdout().write_all(frame.as_bytes())
            }
            Self::Lines => writeln!(io::stdout(), "{}", view.summary()),
            Self::Progress => writeln!(io::stderr(), "{}", view.summary()),
        }
    }
}
