//! Values that do not fit their data type.

use std::fmt;

use crate::text::printable;

#[derive(Clone, Debug, PartialEq, Eq)]
struct Mismatch {
    /// The way to the part at fault, such as `.Position[2]`.
    path: String,
    message: String,
}

macro_rules! errors {
    ($($(#[$doc:meta])* $name:ident $verb:literal;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Debug, PartialEq, Eq)]
        pub struct $name(Box<Mismatch>);

        impl $name {
            /// An error about a value as a whole.
            #[cold]
            pub fn new(message: impl fmt::Display) -> Self {
                let message = printable(message.to_string().chars().take(500));
                Self(Box::new(Mismatch { path: String::new(), message }))
            }

            /// Says in which field, attribute or parameter the fault lies.
            #[cold]
            pub fn within(mut self, name: &str) -> Self {
                self.0.path.insert_str(0, &format!(".{name}"));
                self
            }

            #[cold]
            pub(super) fn in_element(mut self, index: usize) -> Self {
                self.0.path.insert_str(0, &format!("[{index}]"));
                self
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                match self.0.path.trim_start_matches('.') {
                    "" => write!(f, "cannot {} the value: {}", $verb, self.0.message),
                    path => write!(f, "cannot {} `{path}`: {}", $verb, self.0.message),
                }
            }
        }

        impl std::error::Error for $name {}
    )*};
}

errors! {
    /// Bytes that are not a value of their data type.
    DecodeError "decode";
    /// A value that its data type cannot hold.
    EncodeError "encode";
}
