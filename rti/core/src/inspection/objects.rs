//! The views of objects and of their ownership.

use std::{collections::BTreeMap, ops::Bound, time::Duration};

use muster_fom::AttributeHandle;
use muster_proto::ObjectHandle;
use serde_json::{Value as Json, json};

use super::history::Change;
use crate::{Federation, Principal, lineage::Class, state::Object};

const PAGE: usize = 25;
/// A longer value is shown by its size.
const MOST_DECODED_BYTES: usize = 2 << 10;

impl Federation {
    pub(super) fn show_objects(
        &self,
        class: Option<&str>,
        name: Option<&str>,
        after: u64,
        viewer: &Principal,
    ) -> Json {
        let (mut counts, mut page) = (BTreeMap::<_, usize>::new(), Vec::<&ObjectHandle>::new());
        let later = (Bound::Excluded(ObjectHandle::from_raw(after)), Bound::Unbounded);
        for (each, objects) in
            self.objects.by_class().filter(|it| viewer.may_receive(&self.model, it.0))
        {
            *counts.entry(each.path(&self.model)).or_default() += objects.len();
            if class.is_none_or(|it| it == each.path(&self.model)) {
                match name {
                    None => page.extend(objects.range(later).take(PAGE + 1)),
                    Some(name) => {
                        page.extend(self.object_named(name).and_then(|it| objects.get(&it)))
                    }
                }
            }
        }
        page.sort();
        json!({
            "classes": counts,
            "next": (page.len() > PAGE).then(|| page[PAGE - 1].raw().to_string()),
            "objects": Vec::from_iter(page.iter().take(PAGE).map(|it| self.show_object(&self.objects[**it]))),
        })
    }

    pub(super) fn show_history(&self, now: Duration, viewer: &Principal) -> Json {
        let is_visible = |change: &&Change| match self.objects.get(change.object) {
            Some(object) => viewer.may_receive(&self.model, object.class),
            None => !viewer.is_narrowed(),
        };
        let show = |change: &Change| {
            json!({
                "seconds_ago": now.saturating_sub(change.at).as_secs_f64(),
                "object": change.name,
                "attributes": Vec::from_iter(change.attributes.iter().map(|it| self.attribute_name(it))),
                "from": change.from.map(|it| self.name_in_history(it)),
                "to": change.to.map(|it| self.name_in_history(it)),
            })
        };
        self.history.changes.iter().filter(is_visible).map(show).collect()
    }

    fn show_object(&self, object: &Object) -> Json {
        let attribute = |&handle: &AttributeHandle| {
            let attribute = self.model.attribute(handle)?;
            let owner = object.ownership.holdings.iter().find(|it| it.attributes.contains(handle));
            let value = object.kept.get(handle).map(|it| it.to_wire().data);
            let decoded = value.as_ref().filter(|it| it.len() <= MOST_DECODED_BYTES);
            let decoded = decoded.map(|it| self.model.decode(attribute.data_type(), it));
            Some(json!({
                "name": attribute.name(),
                "private": attribute.is_private(),
                "owner": owner.map(|it| self.name_in_history(it.owner)),
                "bytes": value.map(|it| it.len()),
                "fault": decoded.as_ref().and_then(|it| Some(it.as_ref().err()?.to_string())),
                // As text, since a browser would round its large integers.
                "value": decoded.and_then(|it| Some(it.ok()?.to_string())),
            }))
        };
        let class = self.model.object_class(object.class);
        json!({
            "name": object.name,
            "class": object.class.path(&self.model),
            "attributes": Vec::from_iter(class.iter().flat_map(|it| it.attributes()).filter_map(attribute)),
        })
    }
}
