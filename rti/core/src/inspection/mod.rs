//! What an operator sees of a federation, as JSON. Each view has a ceiling, since the federation
//! stands still while it is made.

mod history;
mod objects;

use std::{collections::BTreeMap, time::Duration};

use muster_proto::{FederateHandle, v1};
use serde::{Deserialize, Serialize};
use serde_json::{Value as Json, json};

pub(crate) use self::history::History;
use crate::{
    Federation, Principal,
    lineage::Class,
    state::{Counted, Declarations, Federate, Moment, Region},
};

const MOST_REGIONS: usize = 2000;
/// Of the publishers of a class, and of its subscribers.
const MOST_NAMES: usize = 40;

/// A part of a federation to look at.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub enum View {
    /// Each federate, with its counts and its logical time.
    Federates,
    /// Each class that is published or switched off, with its publishers and subscribers.
    Flows,
    /// A page of objects, with their owners and decoded values.
    Objects {
        /// Only those of the class with this path.
        class: Option<String>,
        /// Only the one of this name.
        name: Option<String>,
        /// Only those with a higher handle.
        after: u64,
    },
    /// The committed regions.
    Regions,
    /// The latest changes of ownership.
    Ownership,
}

impl Federation {
    /// As much of a view as the viewer may receive. Its form is for the RTI's own console.
    #[doc(hidden)]
    pub fn inspect(&self, view: &View, viewer: &Principal, now: Duration) -> Json {
        match view {
            View::Federates => {
                self.federates.iter().map(|(&it, _)| self.show_federate(it)).collect()
            }
            View::Flows => {
                let objects = self.flows(&self.publications, &self.subscriptions, viewer);
                let (sent, wanted) =
                    (&self.interaction_publications, &self.interaction_subscriptions);
                json!({
                    "objects": objects,
                    "interactions": self.flows(sent, wanted, viewer),
                    "switched_off": self.switched_off.paths(&self.model),
                })
            }
            View::Objects { class, name, after } => {
                self.show_objects(class.as_deref(), name.as_deref(), *after, viewer)
            }
            View::Regions => {
                let all = self.regions.all();
                let total = all.len();
                let shown =
                    all.take(MOST_REGIONS).filter_map(|(_, it)| self.show_region(it, viewer));
                json!({ "total": total, "regions": Vec::from_iter(shown) })
            }
            View::Ownership => self.show_history(self.own_time(now), viewer),
        }
    }

    fn show_federate(&self, handle: FederateHandle) -> Json {
        use Counted::*;
        let federate @ Federate { member, link, clock, tally, .. } = self.federate(handle);
        let count =
            |all: [Counted; 3]| all.iter().flat_map(|it| tally.of(*it)).map(|it| it.2).sum::<u64>();
        let time = |time: Moment| match self.scale.write(time).value {
            Some(v1::time::Value::Float(time)) if time == f64::MAX => "final".into(),
            Some(v1::time::Value::Float(time)) => time.to_string(),
            Some(v1::time::Value::Integer(time)) => time.to_string(),
            None => String::new(),
        };
        let is_timed = clock.is_constrained() || clock.lookahead.is_some();
        json!({
            "handle": handle.raw(),
            "name": member.name,
            "type": member.federate_type,
            "role": if federate.is_observer() { "observer" } else { "participant" },
            "account": member.account,
            "host": link.host,
            "owned_objects": federate.owned.len(),
            "sent": count([UpdatesSent, InteractionsSent, DirectedInteractionsSent]),
            "received": count([ReflectionsReceived, InteractionsReceived, DirectedInteractionsReceived]),
            "time": is_timed.then(|| time(clock.time)),
            "lookahead": clock.lookahead.map(time),
            "galt": clock.is_constrained().then(|| self.galt(handle).map(time)),
            "constrained": clock.is_constrained(),
            "advancing": clock.is_advancing,
        })
    }

    fn flows<C: Class>(
        &self,
        publications: &Declarations<C, impl Default>,
        subscriptions: &Declarations<C, impl Default>,
        viewer: &Principal,
    ) -> Vec<Json> {
        let mut publishers = BTreeMap::<_, Vec<_>>::new();
        publications
            .iter()
            .for_each(|(class, it, _)| publishers.entry(class).or_default().push(it));
        publishers.retain(|class, _| viewer.may_receive(&self.model, *class));
        let names = |all: &[FederateHandle]| {
            let some =
                Vec::from_iter(all.iter().take(MOST_NAMES).map(|it| self.name_in_history(*it)));
            json!({ "count": all.len(), "names": some })
        };
        let flow = |(class, publishers): (C, Vec<_>)| {
            let mut subscribers = Vec::from_iter(subscriptions.federates_above(&self.model, class));
            subscribers.sort();
            subscribers.dedup();
            subscribers
                .retain(|it| self.federate(*it).link.principal.may_receive(&self.model, class));
            json!({
                "class": class.path(&self.model),
                "publishers": names(&publishers),
                "subscribers": names(&subscribers),
            })
        };
        publishers.into_iter().map(flow).collect()
    }

    fn show_region(&self, region: &Region, viewer: &Principal) -> Option<Json> {
        let range = |it: v1::Range| {
            let dimension =
                self.model.dimension(muster_fom::DimensionHandle::from_raw(it.dimension))?;
            Some((dimension.name().to_owned(), json!([it.lower, it.upper])))
        };
        let ranges = Json::from_iter(region.committed()?.to_wire().into_iter().filter_map(range));
        let object = region.objects().next().map(|it| &self.objects[it]);
        object.is_none_or(|it| viewer.may_receive(&self.model, it.class)).then(|| {
            json!({
                "federate": self.name_in_history(region.creator),
                "object": object.map(|it| &it.name),
                "subscribed": region.is_for_subscriptions(),
                "ranges": ranges,
            })
        })
    }

    fn name_in_history(&self, federate: FederateHandle) -> &str {
        let departed = || self.history.departed.iter().find(|it| it.0 == federate).map(|it| &*it.1);
        self.federates.get(&federate).map(|it| &*it.member.name).or_else(departed).unwrap_or("")
    }
}
