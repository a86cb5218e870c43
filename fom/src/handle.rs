//! The numbers by which a federation refers to the parts of its model.

use std::fmt;

macro_rules! handles {
    ($($(#[$doc:meta])* $name:ident;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[derive(serde::Serialize, serde::Deserialize)]
        pub struct $name(u32);

        impl $name {
            /// Wraps a number from the wire. The model says whether it means anything.
            pub const fn from_raw(raw: u32) -> Self {
                Self(raw)
            }

            /// The number on the wire. A model counts from 1, without gaps.
            pub const fn raw(self) -> u32 {
                self.0
            }

            pub(crate) fn at(index: usize) -> Self {
                Self(index as u32 + 1)
            }

            /// Handle 0 wraps round to an index that no table has.
            pub(crate) fn index(self) -> usize {
                (self.0 as usize).wrapping_sub(1)
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                self.0.fmt(f)
            }
        }
    )*};
}

handles! {
    /// Names an object class.
    ObjectClassHandle;
    /// Names an attribute. It is unique in the model, and the same in every subclass.
    AttributeHandle;
    /// Names an interaction class.
    InteractionClassHandle;
    /// Names a parameter. It is unique in the model, and the same in every subclass.
    ParameterHandle;
    /// Names a dimension.
    DimensionHandle;
    /// Names a transportation type.
    TransportationHandle;
}

impl TransportationHandle {
    /// `HLAreliable`.
    pub const RELIABLE: Self = Self(1);
    /// `HLAbestEffort`.
    pub const BEST_EFFORT: Self = Self(2);
}
