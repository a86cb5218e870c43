//! What changed between two models. Parts are matched by name, so handles play no role.

use std::collections::{HashMap, HashSet};
use std::fmt;

use crate::codec::layout::{Form, enumerators};
use crate::model::Model;
use crate::switches::all_switches;
use crate::tables::*;

/// One difference between two models. It displays as a sentence.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Change {
    description: String,
    is_breaking: bool,
}

impl Change {
    /// Whether a federate built for the old model may fail to join, or misread what it receives.
    pub fn is_breaking(&self) -> bool {
        self.is_breaking
    }
}

impl fmt::Display for Change {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.description)
    }
}

impl Model {
    /// What `new` removes, changes and adds. Text that only describes is not compared.
    pub fn diff(&self, new: &Model) -> Vec<Change> {
        let (old, new) = (parts(self), parts(new));
        let old_labels: HashSet<_> = old.iter().map(|part| &part.label).collect();
        let new_by_label: HashMap<_, _> = new.iter().map(|part| (&part.label, part)).collect();
        let mut changes = Vec::new();
        let mut note = |is_breaking, description: String| {
            changes.push(Change {
                description: crate::text::printable(description.chars()),
                is_breaking,
            });
        };
        for part in &old {
            let label = &part.label;
            match new_by_label.get(label) {
                Some(now) => {
                    for (what, was, is) in part.differences(now) {
                        let is_breaking = part.binds_federates && was != UNSTATED;
                        note(
                            is_breaking,
                            format!("changed the {what} of {label} from `{was}` to `{is}`"),
                        );
                    }
                }
                None if part
                    .holder
                    .is_none_or(|holder| new_by_label.contains_key(&old[holder].label)) =>
                {
                    note(part.binds_federates, format!("removed {label}"));
                }
                None => {}
            }
        }
        for part in new.iter().filter(|part| !old_labels.contains(&part.label)) {
            if part.holder.is_none_or(|holder| old_labels.contains(&new[holder].label)) {
                let why =
                    part.harm_if_added.map(|harm| format!(", which {harm}")).unwrap_or_default();
                note(part.harm_if_added.is_some(), format!("added {}{why}", part.label));
            }
        }
        changes
    }
}

const UNSTATED: &str = "(none)";
/// How many enumerators ranges may add. Further ranges are compared as they are written.
const MAX_SPELT_OUT: usize = 200_000;

/// Something that can be added, removed or changed.
struct Part {
    label: String,
    /// The part with which this one comes and goes.
    holder: Option<usize>,
    aspects: Vec<(&'static str, String)>,
    /// Whether federates rely on it as it is.
    binds_federates: bool,
    /// How adding it changes what federates already read.
    harm_if_added: Option<&'static str>,
}

impl Part {
    fn differences<'a>(
        &'a self,
        now: &'a Self,
    ) -> impl Iterator<Item = (&'a str, &'a str, &'a str)> {
        // Past a change of kind, the aspects are not comparable.
        let same_kind =
            self.aspects.iter().zip(&now.aspects).all(|(was, is)| was.0 != "kind" || was == is);
        let pairs =
            self.aspects.iter().zip(&now.aspects).take(if same_kind { usize::MAX } else { 1 });
        pairs.filter(|(was, is)| was != is).map(|((what, was), (_, is))| (*what, &**was, &**is))
    }
}

#[derive(Default)]
struct Parts(Vec<Part>);

impl Parts {
    fn add(
        &mut self,
        holder: Option<usize>,
        label: String,
        aspects: Vec<(&'static str, String)>,
    ) -> &mut Part {
        self.0.push_mut(Part { label, holder, aspects, binds_federates: true, harm_if_added: None })
    }

    fn last(&self) -> Option<usize> {
        self.0.len().checked_sub(1)
    }
}

fn stated(value: &Option<impl fmt::Display>) -> String {
    value.as_ref().map_or(UNSTATED.to_owned(), ToString::to_string)
}

fn delivery(transportation: &Option<Name>, order: Option<Order>) -> [(&'static str, String); 2] {
    let transportation = transportation.as_deref().unwrap_or(RELIABLE);
    [
        ("transportation", transportation.to_owned()),
        ("order", order.unwrap_or_default().to_string()),
    ]
}

fn parts(model: &Model) -> Vec<Part> {
    let (tables, mut parts) = (model.tables(), Parts::default());
    Kind::BOTH.into_iter().for_each(|kind| classes(kind, tables.tree(kind), &mut parts));
    for row in tables.dimensions.iter() {
        let range = row.default_range.map_or("excluded".to_owned(), |range| range.to_string());
        let aspects = vec![
            ("upper bound", row.upper_bound.unwrap_or(UNBOUNDED).to_string()),
            ("default range", range),
        ];
        parts.add(None, format!("dimension `{}`", row.name), aspects);
    }
    for row in tables.transportations.iter() {
        parts.add(
            None,
            format!("transportation `{}`", row.name),
            vec![
                ("reliability", row.is_reliable().to_string()),
                ("ordering", row.is_ordered().to_string()),
            ],
        );
    }
    for row in tables.update_rates.iter() {
        parts.add(
            None,
            format!("update rate `{}`", row.name),
            vec![("rate", row.rate.to_string())],
        );
    }
    let switches = all_switches().map(|key| (key, tables.switches.is_on(key).to_string()));
    for (key, setting) in switches
        .chain([("automatic_resign_action", tables.switches.automatic_resign_action().to_string())])
    {
        parts.add(None, format!("switch `{key}`"), vec![("setting", setting)]).binds_federates =
            false;
    }
    let mut room = MAX_SPELT_OUT;
    (0..tables.data_types.len()).for_each(|id| data_type(model, id, &mut room, &mut parts));
    parts.0
}

fn classes(kind: Kind, tree: &Tree, parts: &mut Parts) {
    let mut part_of_class = Vec::with_capacity(tree.classes.len());
    for (class, row) in tree.classes.iter().enumerate() {
        let path = tree.written_path(kind, class);
        let mut aspects = kind.pick(
            vec![
                ("`on_owner_lost`", stated(&row.on_owner_lost)),
                ("`handover`", stated(&row.handover)),
            ],
            delivery(&row.transportation, row.order).into(),
        );
        aspects.push(("`open_to_observers`", stated(&row.open_to_observers)));
        parts.add(
            row.parent_index().and_then(|parent| part_of_class[parent]),
            format!("{} `{path}`", kind.class_noun()),
            aspects,
        );
        let holder = parts.last();
        part_of_class.push(holder);
        for dimension in &row.dimensions {
            parts.add(
                holder,
                format!("dimension `{dimension}` of {} `{path}`", kind.class_noun()),
                Vec::new(),
            );
        }
        for directed in &row.directed_interactions {
            parts.add(
                holder,
                format!("directed interaction `{}` of `{path}`", directed.name),
                Vec::new(),
            );
        }
        for member in tree.declared(class).iter().map(|&member| &tree.members[member]) {
            let mut aspects = vec![("data type", stated(&member.data_type))];
            if kind == Kind::Object {
                aspects.extend(delivery(&member.transportation, member.order));
                aspects.push((
                    "privacy",
                    if member.private == Some(true) { "private" } else { "public" }.to_owned(),
                ));
            }
            let hidden = row.parent_index().and_then(|parent| tree.member(parent, &member.name));
            let label = format!("{} `{}` of `{path}`", kind.member_noun(), member.name);
            parts.add(holder, label, aspects).harm_if_added =
                hidden.map(|_| "hides an inherited one");
        }
    }
}

fn data_type(model: &Model, id: usize, room: &mut usize, parts: &mut Parts) {
    let row = &model.tables().data_types[id];
    let (name, holder) = (&row.name, Some(parts.0.len()));
    let encoding = |text: &Option<Name>| {
        let known = text.as_deref().and_then(Encoding::recognize);
        ("encoding", known.map_or_else(|| stated(text), |known| known.to_string()))
    };
    let mut aspects = vec![("kind", row.shape.noun().to_owned())];
    aspects.extend(match &row.shape {
        Shape::Quantised(quantised) => vec![("layout", quantised.to_string())],
        Shape::Basic(basic) => vec![("layout", basic.to_string())],
        Shape::Simple { representation } | Shape::Enumeration { representation, .. } => {
            vec![("representation", stated(representation))]
        }
        Shape::Reference { representation, class, attribute } => {
            vec![
                ("representation", stated(representation)),
                ("class", stated(class)),
                ("attribute", stated(attribute)),
            ]
        }
        Shape::Array { element, cardinality, encoding: text } => {
            vec![
                ("element type", stated(element)),
                ("cardinality", stated(cardinality)),
                encoding(text),
            ]
        }
        Shape::Record { fields, encoding: text } => {
            vec![("fields", Field::listed(fields)), encoding(text)]
        }
        Shape::Variant(variant) => vec![
            ("discriminant", stated(&variant.discriminant)),
            ("discriminant type", stated(&variant.discriminant_type)),
            encoding(&variant.encoding),
        ],
    });
    // A wider alternative moves all the others.
    if let Form::Variant(layout) = &model.layouts()[id].form
        && layout.choice.has_length
    {
        aspects.push(("octet boundary", layout.choice.boundary.max(4).to_string()));
    }
    // So does an enumerator that needs another bit, or lies below the others.
    if let Form::Packed(slots, _) = &model.layouts()[id].form {
        let ranges = slots.iter().filter_map(|slot| model.layouts().enumeration_in(slot.layout));
        let ranges: Vec<_> =
            ranges.map(|e| format!("{} to {}", e.packed.low, e.packed.high)).collect();
        aspects.push(("ranges of the enumerations", format!("[{}]", ranges.join(", "))));
    }
    parts.add(None, format!("data type `{name}`"), aspects);
    match &row.shape {
        Shape::Enumeration { enumerators, .. } => {
            for enumerator in enumerators {
                let values: Vec<_> = enumerator.values.iter().map(ToString::to_string).collect();
                parts.add(
                    holder,
                    format!("enumerator `{}` of `{name}`", enumerator.name),
                    vec![("value", values.join(", "))],
                );
            }
        }
        Shape::Variant(variant) => {
            let has_other =
                variant.alternatives.iter().any(|a| a.enumerators.iter().any(|e| e == OTHER));
            let lacks_length = variant.encoding.as_deref().and_then(Encoding::recognize)
                == Some(Encoding::VariantRecord);
            let harm = (lacks_length || has_other).then_some("older federates cannot skip");
            let mut seen = HashSet::new();
            for (index, alternative) in variant.alternatives.iter().enumerate() {
                let written = || alternative.enumerators.iter().map(String::as_str).collect();
                let mut selectors = spelt_out(model, id, index, room).unwrap_or_else(written);
                selectors
                    .extend(alternative.enumerators.iter().any(|e| e == OTHER).then_some(OTHER));
                for selector in selectors.into_iter().filter(|selector| seen.insert(*selector)) {
                    let data_type = alternative.data_type.as_deref().unwrap_or("nothing");
                    let label = format!("the alternative for `{selector}` of `{name}`");
                    parts
                        .add(holder, label, vec![("data type", data_type.to_owned())])
                        .harm_if_added = harm;
                }
            }
        }
        _ => {}
    }
}

/// The enumerators that select an alternative. What a range holds depends on their order.
fn spelt_out<'a>(
    model: &'a Model,
    id: usize,
    alternative: usize,
    room: &mut usize,
) -> Option<Vec<&'a str>> {
    let Form::Variant(layout) = &model.layouts()[id].form else { return None };
    let all = enumerators(model.tables(), layout.discriminant);
    let mut names = Vec::new();
    for keys in &layout.alternatives[alternative].keys {
        let selected =
            all.get(usize::try_from(*keys.start()).ok()?..=usize::try_from(*keys.end()).ok()?)?;
        *room = room.checked_sub(selected.len() - 1)?;
        names.extend(selected.iter().map(|enumerator| &*enumerator.name));
    }
    Some(names)
}
