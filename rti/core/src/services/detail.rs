//! How closely a subscription follows its attributes.

use std::{ops::RangeInclusive, time::Duration};

use muster_proto::{
    FederateHandle,
    v1::{self, detail::Rate},
};

use crate::{
    Federation, Result,
    attribute_set::AttributeSet,
    state::{Carried, Interest, Mode},
};

/// In hertz.
const RATES: RangeInclusive<f64> = 0.000_001..=1_000_000.0;
/// The standard's name for no limit.
pub(super) const DEFAULT_DESIGNATOR: &str = "HLAdefault";

/// All that a subscribing call says beside its class, attributes and regions.
pub(super) struct Terms {
    mode: Mode,
    pub(super) wants_current: bool,
    interval: Option<Duration>,
    thins_reliable: bool,
}

impl Federation {
    pub(super) fn terms(&self, passive: bool, detail: Option<v1::Detail>) -> Result<Terms> {
        let v1::Detail { rate, current_values: wants_current } = detail.unwrap_or_default();
        let thins_reliable = matches!(rate, Some(Rate::MaxRate(_)));
        let interval = match rate {
            None => None,
            Some(Rate::MaxRate(hertz)) if RATES.contains(&hertz) => Some(interval_of(hertz)),
            Some(Rate::MaxRate(hertz)) => {
                refuse!(
                    InvalidValue,
                    "{hertz} is no rate; give {} to {} a second",
                    RATES.start(),
                    RATES.end()
                )
            }
            Some(Rate::UpdateRateDesignator(name)) => match self.model.find_update_rate(&name) {
                Ok(hertz) => named_interval(hertz),
                Err(_) if name.is_empty() || name == DEFAULT_DESIGNATOR => None,
                Err(unknown) => refuse!(InvalidUpdateRateDesignator, "{unknown}"),
            },
        };
        Ok(Terms { mode: Mode::passive_if(passive), wants_current, interval, thins_reliable })
    }

    /// Private attributes are left out of subscriptions, and so out of every route.
    pub(super) fn interest(&self, attributes: &AttributeSet, terms: &Terms) -> Interest {
        let is_public =
            |&handle: &_| self.model.attribute(handle).is_some_and(|it| !it.is_private());
        let mut public: AttributeSet = attributes.iter().filter(is_public).collect();
        let mut interest = Interest::new(public.clone(), terms.mode, terms.wants_current);
        if let Some(interval) = terms.interval {
            if !terms.thins_reliable {
                public = public.iter().filter(|it| it.stated(&self.model).is_best_effort).collect();
            }
            interest.pace(interval, public);
        }
        interest
    }

    pub(crate) fn update_rate(
        &self,
        from: FederateHandle,
        call: v1::ObjectAttribute,
    ) -> Result<f64> {
        let (object, class) = self.known_object(from, call.object)?;
        let attribute = self.attribute(class, call.attribute)?;

        let scope = self.objects[object].scope_of(from);
        let pace = scope.paces().iter().find(|(_, attributes)| attributes.contains(attribute));
        Ok(pace.map_or(0.0, |&(interval, _)| hertz(interval)))
    }

    /// The model's name for a rate, or nothing.
    pub(crate) fn designator(&self, interval: Duration) -> String {
        let named =
            self.model.update_rates().find(|&(_, hertz)| named_interval(hertz) == Some(interval));
        named.map_or_else(String::new, |(name, _)| name.into())
    }
}

/// An interval is whole nanoseconds, so its plain inverse is a little off the rate that was given.
pub(crate) fn hertz(interval: Duration) -> f64 {
    let rounded = format!("{:.4e}", interval.as_secs_f64().recip()).parse();
    rounded.ok().filter(|_| !interval.is_zero()).unwrap_or(0.0)
}

fn named_interval(hertz: f64) -> Option<Duration> {
    (hertz > 0.0).then(|| interval_of(hertz.clamp(*RATES.start(), *RATES.end())))
}

fn interval_of(hertz: f64) -> Duration {
    Duration::from_secs_f64(hertz.recip())
}
