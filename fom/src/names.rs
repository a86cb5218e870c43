//! Names that were not found, and what may have been meant.

use std::fmt;

use crate::text::printable;

/// Bounds the work that one misspelt name can cause.
const MAX_CANDIDATES: usize = 5_000;
const MAX_COMPARED_BYTES: usize = 80;

/// A name that the model does not have. Its message offers near matches.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct NameNotFound {
    message: String,
}

impl NameNotFound {
    pub(crate) fn new(message: impl fmt::Display) -> Self {
        Self { message: printable(message.to_string().chars().take(1000)) }
    }
}

impl fmt::Display for NameNotFound {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for NameNotFound {}

/// Displays as "; did you mean `X`?", or as nothing. The search runs only if it is displayed.
pub(crate) fn hint<'a>(
    name: &'a str,
    candidates: impl Iterator<Item = &'a str> + Clone,
) -> impl fmt::Display {
    fmt::from_fn(move |f| match near_matches(name, candidates.clone()).as_slice() {
        [] => Ok(()),
        near => write!(f, "; did you mean `{}`?", near.join("` or `")),
    })
}

fn near_matches<'a>(name: &str, candidates: impl Iterator<Item = &'a str>) -> Vec<&'a str> {
    if name.len() > MAX_COMPARED_BYTES {
        return Vec::new();
    }
    let name = name.to_lowercase();
    let tolerance = (name.len() / 3).clamp(1, 4);
    let mut near: Vec<_> = candidates
        .take(MAX_CANDIDATES)
        .filter(|candidate| candidate.len().abs_diff(name.len()) <= tolerance)
        .map(|candidate| (strsim::osa_distance(&name, &candidate.to_lowercase()), candidate))
        .filter(|(distance, _)| *distance <= tolerance)
        .collect();
    near.sort_unstable();
    near.dedup();
    let best = near.first().map_or(0, |(distance, _)| *distance);
    near.into_iter().take(3).filter(|(distance, _)| *distance == best).map(|(_, n)| n).collect()
}
