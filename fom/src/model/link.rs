//! Works out handles, paths and inheritance from merged tables.

use super::items::*;
use crate::MAX_DEPTH;
use crate::error::{Error, ErrorKind};
use crate::handle::*;
use crate::tables::*;

/// Each class lists all that it inherits, so a small file could otherwise ask for any amount.
const MAX_INHERITED_BYTES: usize = 256 << 20;

pub(super) struct Items {
    pub object_classes: Vec<ObjectClass>,
    pub attributes: Vec<Attribute>,
    pub interaction_classes: Vec<InteractionClass>,
    pub parameters: Vec<Parameter>,
    pub dimensions: Vec<Dimension>,
    pub transportations: Vec<Transportation>,
}

pub(super) fn link(tables: &Tables) -> Result<Items, Error> {
    let has_basics = tables.transportations.names().take(2).eq([RELIABLE, BEST_EFFORT])
        && tables
            .objects
            .members
            .first()
            .is_some_and(|m| m.class == 1 && Kind::Object.is_privilege(&m.name));
    if !has_basics {
        let message = "the model lacks the standard transportations or the privilege to delete";
        return Err(Error::unplaced(ErrorKind::Invalid, message));
    }
    Kind::BOTH.into_iter().try_for_each(|kind| check_size(tables.tree(kind)))?;
    let dimensions = tables.dimensions.iter().enumerate().map(|(index, row)| Dimension {
        handle: DimensionHandle::at(index),
        name: row.name.text.clone(),
        upper_bound: row.upper_bound.unwrap_or(UNBOUNDED),
        default_range: row.default_range.map(|Span(lower, upper)| lower..upper),
    });
    let transportations =
        tables.transportations.iter().enumerate().map(|(index, row)| Transportation {
            handle: TransportationHandle::at(index),
            name: row.name.text.clone(),
            is_reliable: row.is_reliable(),
            is_ordered: row.is_ordered(),
        });
    let parameters = tables.interactions.members.iter().enumerate().map(|(index, row)| Parameter {
        handle: ParameterHandle::at(index),
        name: row.name.text.clone(),
        class: InteractionClassHandle::from_raw(row.class),
        data_type: row.data_type.as_deref().map(String::from),
    });
    Ok(Items {
        object_classes: object_classes(tables)?,
        attributes: attributes(tables)?,
        interaction_classes: interaction_classes(tables)?,
        parameters: parameters.collect(),
        dimensions: dimensions.collect(),
        transportations: transportations.collect(),
    })
}

fn check_size(tree: &Tree) -> Result<(), Error> {
    let mut depths_and_bytes: Vec<(usize, usize)> = Vec::with_capacity(tree.classes.len());
    let mut total = 0;
    for (index, class) in tree.classes.iter().enumerate() {
        let (depth, inherited) =
            class.parent_index().map_or((0, 0), |parent| depths_and_bytes[parent]);
        let handles =
            tree.declared(index).len() + class.dimensions.len() + class.directed_interactions.len();
        let bytes = inherited + class.name.len() + handles * size_of::<u32>();
        total += bytes;
        if depth > MAX_DEPTH || total > MAX_INHERITED_BYTES {
            let message = format_args!(
                "classes may not nest beyond {MAX_DEPTH}, or inherit more than {} MiB in all",
                MAX_INHERITED_BYTES >> 20
            );
            return Err(Error::new(ErrorKind::TooLarge, &class.name.place, message));
        }
        depths_and_bytes.push((depth + 1, bytes));
    }
    Ok(())
}

fn object_classes(tables: &Tables) -> Result<Vec<ObjectClass>, Error> {
    let tree = &tables.objects;
    let mut classes: Vec<ObjectClass> = Vec::with_capacity(tree.classes.len());
    for (index, row) in tree.classes.iter().enumerate() {
        let parent = row.parent_index().map(|parent| &classes[parent]);
        let directed = row.directed_interactions.iter().map(|Directed { name, .. }| {
            found(tables.interactions.at_path(Kind::Interaction, name), name)
                .map(InteractionClassHandle::at)
        });
        let directed = directed.collect::<Result<_, _>>()?;
        let declared = handles(tree.declared(index), AttributeHandle::at);
        classes.push(ObjectClass {
            handle: ObjectClassHandle::at(index),
            name: row.name.text.clone(),
            path: path(parent.map(ObjectClass::path), &row.name),
            parent: parent.map(ObjectClass::handle),
            children: handles(tree.children(index), ObjectClassHandle::at),
            attributes: inherit(parent.map(ObjectClass::attributes), declared),
            dimensions: inherit(parent.map(ObjectClass::dimensions), dimensions(tables, row)?),
            directed_interactions: inherit(
                parent.map(ObjectClass::directed_interactions),
                directed,
            ),
            on_owner_lost: row.on_owner_lost.or(parent.and_then(ObjectClass::on_owner_lost)),
            handover: row.handover.or(parent.and_then(ObjectClass::handover)),
            is_open_to_observers: row
                .open_to_observers
                .unwrap_or(parent.is_some_and(ObjectClass::is_open_to_observers)),
            is_management: tree.is_management(index),
        });
    }
    Ok(classes)
}

fn attributes(tables: &Tables) -> Result<Vec<Attribute>, Error> {
    let attribute = |(index, row): (usize, &Member)| {
        Ok(Attribute {
            handle: AttributeHandle::at(index),
            name: row.name.text.clone(),
            class: ObjectClassHandle::from_raw(row.class),
            data_type: row.data_type.as_deref().map(String::from),
            transportation: transportation(tables, row.transportation.as_ref())?,
            order: row.order.unwrap_or_default(),
            is_private: row.private == Some(true),
        })
    };
    tables.objects.members.iter().enumerate().map(attribute).collect()
}

fn interaction_classes(tables: &Tables) -> Result<Vec<InteractionClass>, Error> {
    let tree = &tables.interactions;
    let mut classes: Vec<InteractionClass> = Vec::with_capacity(tree.classes.len());
    for (index, row) in tree.classes.iter().enumerate() {
        let parent = row.parent_index().map(|parent| &classes[parent]);
        let declared = handles(tree.declared(index), ParameterHandle::at);
        classes.push(InteractionClass {
            handle: InteractionClassHandle::at(index),
            name: row.name.text.clone(),
            path: path(parent.map(InteractionClass::path), &row.name),
            parent: parent.map(InteractionClass::handle),
            children: handles(tree.children(index), InteractionClassHandle::at),
            parameters: inherit(parent.map(InteractionClass::parameters), declared),
            dimensions: inherit(parent.map(InteractionClass::dimensions), dimensions(tables, row)?),
            transportation: transportation(tables, row.transportation.as_ref())?,
            order: row.order.unwrap_or_default(),
            is_open_to_observers: row
                .open_to_observers
                .unwrap_or(parent.is_some_and(InteractionClass::is_open_to_observers)),
            is_management: tree.is_management(index),
        });
    }
    Ok(classes)
}

fn path(parent: Option<&str>, name: &str) -> String {
    parent.map_or_else(|| name.to_owned(), |parent| format!("{parent}.{name}"))
}

fn handles<H>(indices: &[usize], handle: fn(usize) -> H) -> Vec<H> {
    indices.iter().copied().map(handle).collect()
}

fn inherit<H: Copy + Ord>(inherited: Option<&[H]>, own: Vec<H>) -> Vec<H> {
    let mut all = [inherited.unwrap_or_default(), &own].concat();
    all.sort();
    all.dedup();
    all
}

fn dimensions(tables: &Tables, class: &Class) -> Result<Vec<DimensionHandle>, Error> {
    let handle =
        |name: &Name| found(tables.dimensions.position(name), name).map(DimensionHandle::at);
    class.dimensions.iter().map(handle).collect()
}

fn transportation(tables: &Tables, name: Option<&Name>) -> Result<TransportationHandle, Error> {
    name.map_or(Ok(TransportationHandle::RELIABLE), |name| {
        found(tables.transportations.position(name), name).map(TransportationHandle::at)
    })
}

/// Merging resolves every name, so only a model from JSON can fail here.
fn found(index: Option<usize>, name: &Name) -> Result<usize, Error> {
    index.ok_or_else(|| {
        Error::new(ErrorKind::Invalid, &name.place, format_args!("`{name}` is not declared"))
    })
}
