//! What a run has counted.

use std::{fmt, ops::Index};

/// They are shown as one `name value unit` line each, and can be indexed by name.
#[derive(Clone, Debug, Default)]
pub struct Figures(Vec<(String, f64, String)>);

impl Figures {
    /// Adds one.
    pub fn add(&mut self, name: impl Into<String>, value: f64, unit: &str) {
        self.0.push((name.into(), value, unit.into()));
    }

    /// Adds a count.
    pub fn count(&mut self, name: impl Into<String>, count: usize) {
        self.add(name, count as f64, "count");
    }

    /// Adds the mean of samples, unless there are none.
    pub fn mean(&mut self, name: impl Into<String>, samples: &[f32], unit: &str) {
        if !samples.is_empty() {
            let sum: f64 = samples.iter().copied().map(f64::from).sum();
            self.add(name, sum / samples.len() as f64, unit);
        }
    }

    /// Adds the least sample that this share of them does not exceed, unless there are none.
    pub fn quantile(&mut self, name: impl Into<String>, samples: &[f32], share: f64, unit: &str) {
        let mut sorted = samples.to_vec();
        sorted.sort_by(f32::total_cmp);
        let rank = (share.clamp(0.0, 1.0) * sorted.len() as f64).ceil() as usize;
        if let Some(&sample) = sorted.get(rank.saturating_sub(1)) {
            self.add(name, sample.into(), unit);
        }
    }
}

impl Index<&str> for Figures {
    type Output = f64;

    fn index(&self, name: &str) -> &f64 {
        let found = self.0.iter().find(|it| it.0 == name);
        &found.unwrap_or_else(|| panic!("there is no figure {name} among\n{self}")).1
    }
}

impl fmt::Display for Figures {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let rounded = |value: f64| (value * 1e3).round() / 1e3;
        self.0
            .iter()
            .try_for_each(|(name, value, unit)| writeln!(f, "{name} {} {unit}", rounded(*value)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn samples_are_summed_up_and_none_give_no_figure() {
        let (mut figures, samples) = (Figures::default(), [4.0, 1.0, 2.0]);
        figures.mean("mean", &samples, "m");
        figures.quantile("median", &samples, 0.5, "m");
        figures.quantile("most", &samples, 1.0, "m");
        figures.mean("none", &[], "m");
        figures.quantile("none", &[], 1.0, "m");
        assert_eq!(figures.to_string(), "mean 2.333 m\nmedian 2 m\nmost 4 m\n");
    }
}
