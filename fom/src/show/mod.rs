//! A model for people to read.

mod html;

use crate::model::Model;
use crate::tables::*;
use crate::text::emit;

impl Model {
    /// The class trees as indented text, each class with the members that it declares.
    pub fn to_outline(&self) -> String {
        let mut out = String::new();
        for kind in Kind::BOTH {
            let tree = self.tables().tree(kind);
            let is_declared = tree.declared_classes();
            for (class, depth) in tree.walk().filter(|(class, _)| is_declared[*class]) {
                let (row, indent) = (&tree.classes[class], "  ".repeat(depth));
                emit!(out, "{indent}{}{}", row.name, bracketed(&class_traits(row)));
                for member in tree
                    .declared(class)
                    .iter()
                    .map(|&member| &tree.members[member])
                    .filter(|m| !m.builtin)
                {
                    let data_type = member
                        .data_type
                        .as_ref()
                        .map(|name| format!(": {}", self.tables().short_type(name)));
                    emit!(
                        out,
                        "{indent}  - {}{}{}",
                        member.name,
                        data_type.unwrap_or_default(),
                        bracketed(&member_traits(member))
                    );
                }
            }
        }
        out.lines().map(|line| crate::text::printable(line.chars()) + "\n").collect()
    }
}

fn bracketed(traits: &[String]) -> String {
    if traits.is_empty() { String::new() } else { format!("  ({})", traits.join("; ")) }
}

/// Only what differs from reliable delivery in receive order.
fn delivery_traits(transportation: Option<&str>, order: Option<Order>) -> Vec<String> {
    let transportation = transportation.filter(|name| *name != RELIABLE).map(short_transportation);
    let order = order.filter(|order| *order != Order::default()).map(Order::word);
    transportation.into_iter().chain(order).map(String::from).collect()
}

fn class_traits(row: &Class) -> Vec<String> {
    let mut traits = if row.builtin {
        Vec::new()
    } else {
        delivery_traits(row.transportation.as_deref(), row.order)
    };
    let dimensions: Vec<_> = row.dimensions.iter().map(|name| &**name).collect();
    let directed: Vec<_> =
        row.directed_interactions.iter().map(|directed| &*directed.name).collect();
    for (label, names) in [("dimensions", dimensions), ("receives", directed)] {
        if !names.is_empty() {
            traits.push(format!("{label} {}", names.join(", ")));
        }
    }
    traits.extend(row.handover.map(|policy| format!("handover {policy}")));
    traits.extend(row.on_owner_lost.map(|policy| format!("on owner lost, {policy}")));
    traits.extend((row.open_to_observers == Some(true)).then(|| "open to observers".to_owned()));
    traits
}

fn member_traits(member: &Member) -> Vec<String> {
    let mut traits = delivery_traits(member.transportation.as_deref(), member.order);
    traits.extend((member.private == Some(true)).then(|| "private".to_owned()));
    traits
}
