//! The HLA services as a deterministic state machine.
//!
//! A [`Federation`] takes an [`Input`] and answers it. The callbacks that the input caused are then
//! drained with [`Federation::poll_delivery`]. There is no I/O, clock or randomness here, so the
//! same inputs always give the same answers and callbacks.
//!
//! Inside, `state` holds what a federation remembers, `routing` works out from it who is told what,
//! and `services` has a file for each group of calls. A service opens with its guards and changes
//! nothing until all of them have passed. Their order is the standard's precedence of exceptions.

/// Returns the named exception, with details formatted from the remaining arguments.
macro_rules! refuse {
    ($kind:ident, $($details:tt)+) => {
        return Err(muster_proto::Exception::new(
            muster_proto::ExceptionKind::$kind,
            format_args!($($details)+),
        ))
    };
}

mod attribute_set;
mod dispatch;
mod federation;
mod guards;
mod input;
mod inspection;
mod limits;
mod lineage;
mod management;
mod modules;
mod outbox;
mod principal;
mod replica;
mod routing;
mod saving;
mod services;
mod settings;
mod state;
mod why;

pub use federation::Federation;
pub use input::Input;
pub use inspection::View;
pub use modules::{check_management_module, merge_modules};
pub use outbox::Delivery;
pub use principal::Principal;
#[doc(hidden)]
pub use replica::VERSION;
pub use saving::Storage;
pub use services::{Finding, Question};
pub use settings::Settings;
pub use state::Endpoint;

type Result<T = ()> = std::result::Result<T, muster_proto::Exception>;
