//! The parts of a model, with inheritance worked out.

use std::fmt;
use std::ops::Range;

use crate::handle::*;
use crate::tables::{Handover, OnOwnerLost, Order};

/// Declares a struct with private fields, and a getter for each.
macro_rules! item {
    ($(#[$doc:meta])* $name:ident {
        $($(#[$field_doc:meta])* $field:ident: $stored:ty $(=> $shown:ty, $convert:path)?;)*
    }) => {
        $(#[$doc])*
        #[derive(Debug)]
        pub struct $name {
            $(pub(super) $field: $stored,)*
        }

        impl $name {
            $(item!(@getter $(#[$field_doc])* $field: $stored $(=> $shown, $convert)?);)*
        }
    };
    (@getter $(#[$doc:meta])* $field:ident: $stored:ty) => {
        $(#[$doc])*
        pub fn $field(&self) -> $stored {
            self.$field
        }
    };
    (@getter $(#[$doc:meta])* $field:ident: $stored:ty => $shown:ty, $convert:path) => {
        $(#[$doc])*
        pub fn $field(&self) -> $shown {
            $convert(&self.$field)
        }
    };
}

item! {
    /// A class of objects.
    ObjectClass {
        /// Its handle.
        handle: ObjectClassHandle;
        /// The last part of its path.
        name: String => &str, String::as_str;
        /// Its full name, such as `HLAobjectRoot.Body.Ball`.
        path: String => &str, String::as_str;
        /// Its superclass; the root has none.
        parent: Option<ObjectClassHandle>;
        /// Its direct subclasses, ascending.
        children: Vec<ObjectClassHandle> => &[ObjectClassHandle], Vec::as_slice;
        /// Its attributes, inherited ones included, ascending.
        attributes: Vec<AttributeHandle> => &[AttributeHandle], Vec::as_slice;
        /// Its available dimensions, inherited ones included, ascending.
        dimensions: Vec<DimensionHandle> => &[DimensionHandle], Vec::as_slice;
        /// The interactions that may be directed at it, inherited ones included, ascending.
        directed_interactions: Vec<InteractionClassHandle>
            => &[InteractionClassHandle], Vec::as_slice;
        /// What it, or its nearest ancestor that does, asks for when an owner is lost.
        on_owner_lost: Option<OnOwnerLost>;
        /// The policy that it, or its nearest ancestor that does, states. None is as on request.
        handover: Option<Handover>;
        /// Whether those who may only observe can publish it.
        is_open_to_observers: bool;
        /// Whether it belongs to the management object model.
        is_management: bool;
    }
}

item! {
    /// An attribute of an object class and of all its subclasses.
    Attribute {
        /// Its handle.
        handle: AttributeHandle;
        /// Its name.
        name: String => &str, String::as_str;
        /// The class that declares it.
        class: ObjectClassHandle;
        /// The name of its data type, if it has one.
        data_type: Option<String> => Option<&str>, Option::as_deref;
        /// How its updates travel by default.
        transportation: TransportationHandle;
        /// How its updates are ordered by default.
        order: Order;
        /// Whether its value is never reflected to subscribers.
        is_private: bool;
    }
}

item! {
    /// A class of interactions.
    InteractionClass {
        /// Its handle.
        handle: InteractionClassHandle;
        /// The last part of its path.
        name: String => &str, String::as_str;
        /// Its full name, such as `HLAinteractionRoot.Point`.
        path: String => &str, String::as_str;
        /// Its superclass; the root has none.
        parent: Option<InteractionClassHandle>;
        /// Its direct subclasses, ascending.
        children: Vec<InteractionClassHandle> => &[InteractionClassHandle], Vec::as_slice;
        /// Its parameters, inherited ones included, ascending.
        parameters: Vec<ParameterHandle> => &[ParameterHandle], Vec::as_slice;
        /// Its available dimensions, inherited ones included, ascending.
        dimensions: Vec<DimensionHandle> => &[DimensionHandle], Vec::as_slice;
        /// How it travels by default.
        transportation: TransportationHandle;
        /// How it is ordered by default.
        order: Order;
        /// Whether those who may only observe can publish it.
        is_open_to_observers: bool;
        /// Whether it belongs to the management object model.
        is_management: bool;
    }
}

item! {
    /// A parameter of an interaction class and of all its subclasses.
    Parameter {
        /// Its handle.
        handle: ParameterHandle;
        /// Its name.
        name: String => &str, String::as_str;
        /// The class that declares it.
        class: InteractionClassHandle;
        /// The name of its data type, if it has one.
        data_type: Option<String> => Option<&str>, Option::as_deref;
    }
}

item! {
    /// An axis along which regions are laid out.
    Dimension {
        /// Its handle.
        handle: DimensionHandle;
        /// Its name.
        name: String => &str, String::as_str;
        /// Ranges lie within `0..upper_bound`. It is `i64::MAX` where the model states none.
        upper_bound: u64;
        /// The range of a region that does not mention the dimension; `None` leaves it out.
        default_range: Option<Range<u64>> => Option<Range<u64>>, Clone::clone;
    }
}

item! {
    /// A way for messages to travel.
    Transportation {
        /// Its handle.
        handle: TransportationHandle;
        /// Its name.
        name: String => &str, String::as_str;
        /// Whether every message must arrive.
        is_reliable: bool;
        /// False only for a reliable transportation whose messages may overtake one another.
        is_ordered: bool;
    }
}

/// The size of a model, without the roots, the management classes and the privilege to delete.
///
/// An inherited member counts once, in the class that declares it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Counts {
    /// The number of object classes.
    pub object_classes: usize,
    /// The number of attributes.
    pub attributes: usize,
    /// The number of interaction classes.
    pub interaction_classes: usize,
    /// The number of parameters.
    pub parameters: usize,
}

impl fmt::Display for Counts {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let counted = |count: usize, noun: &str, plural: &str| {
            format!("{count} {noun}{}", if count == 1 { "" } else { plural })
        };
        let parts = [
            counted(self.object_classes, "object class", "es"),
            counted(self.attributes, "attribute", "s"),
            counted(self.interaction_classes, "interaction class", "es"),
            counted(self.parameters, "parameter", "s"),
        ];
        f.write_str(&parts.join(", "))
    }
}
