//! Write a federate for the Muster RTI.
//!
//! [`model!`] turns an object model file into types, and [`Federate::builder`] joins a federation.
//! Every call is sent at once and returns a [`Pending`]. Await it, [`wait`](Pending::wait) for it,
//! or drop it and read its outcome among the [`Event`]s.
//!
//! ```
//! use muster_sdk::prelude::*;
//!
//! muster_sdk::model!("src/example.toml");
//!
//! # fn main() -> Result<(), Exception> {
//! let rti = Rti::embedded();
//! let join = |name| Federate::builder(name).rti(rti.clone()).model::<Tong>().join("tong").wait();
//! let (mut left, mut right) = (join("left")?, join("right")?);
//!
//! right.subscribe(Ball::ALL).wait()?;
//! left.publish(Ball::ALL).wait()?;
//! left.register(Ball { speed: 3.0, ..Ball::default() }).wait()?;
//!
//! loop {
//!     if let Event::Reflected { update: TongUpdate::Ball(ball), .. } = right.wait()? {
//!         assert_eq!(ball.speed, Some(3.0));
//!         break;
//!     }
//! }
//! # Ok(())
//! # }
//! ```
//!
//! A tool that meets its model at run time uses the same calls on a [`Federate<Dynamic>`], with
//! names in place of types. Searching these pages for a standard service's name, such as
//! `negotiatedAttributeOwnershipDivestiture`, finds its method or event.
//!
//! Each group of calls on [`Federate`] opens with an example. In those, `left` and `right` have
//! joined and publish `Ball`, `right` subscribes to it, and `left` owns a `ball`. Their model is:
//!
//! ```toml
#![doc = include_str!("example.toml")]
//! ```

/// Opens an example with its hidden start, which the crate's page describes.
macro_rules! example {
    () => {
        r#"```
# use muster_sdk::prelude::*;
# muster_sdk::model!("src/example.toml");
# let rti = Rti::embedded();
# let join = |name| Federate::builder(name).rti(&rti).model::<Tong>().join("tong").wait();
# let (mut left, mut right) = (join("left")?, join("right")?);
# right.publish(Ball::ALL);
# right.subscribe(Ball::ALL).wait()?;
# left.publish(Ball::ALL);
# let ball = left.register(Ball::default()).wait()?;
# right.flush().wait()?;
# right.poll();"#
    };
}

mod attributes;
mod background;
mod blocking;
mod builder;
mod connection;
mod event;
mod federate;
mod gate;
pub mod ghosts;
#[cfg(feature = "embedded")]
mod hosting;
mod impairment;
mod link;
mod pending;
mod reader;
mod remote;
mod rti;
mod services;
mod start;
mod status;
mod time;
mod traffic;
mod transport;
mod typing;
mod values;
mod why;
mod world_clock;

pub use attributes::{
    AllOf, AttributeSet, Attributes, ClassAttributes, InteractionClass, InteractionOf,
    WholeInteraction, WholeObject,
};
pub use background::Task;
pub use builder::Builder;
pub use event::{AnyClass, Event, Origin};
pub use federate::Federate;
#[cfg(feature = "embedded")]
pub use hosting::Listener;
pub use muster_fom::{self as fom, Order, ResignAction};
#[doc(hidden)]
pub use muster_fom_macros::include_model as __include_model;
pub use muster_netcode as netcode;
pub use muster_proto::{
    DEFAULT_ADDRESS, Exception, ExceptionKind, FederateHandle, ObjectHandle, RegionHandle,
};
pub use pending::{Answer, CallId, Pending};
pub use rti::Rti;
pub use services::{
    Dimension, HandoverRefusal, Interest, Normalize, Object, ObjectKey, Recipient, Registration,
    RestoreFailure, RestoreProgress, RestoreStatus, SaveFailure, SaveStatus, Sendable, SentRegion,
    ServiceGroup, Switch, SyncPointFailure, TransferCause, Transportation, Updates, ValuesOf,
    order_name, order_named,
};
pub use status::{FederateStatus, FederationStatus, Member, Role};
pub use time::{Retraction, Stamp, Time, TimeType};
pub use traffic::Traffic;
pub use typing::{Dynamic, Typing};
pub use values::{AttributeValues, Interaction, ParameterValues, Values};
pub use why::{Wait, WaitKind};
pub use world_clock::WorldClock;

/// What nearly every federate needs.
pub mod prelude {
    pub use crate::{
        Event, Exception, ExceptionKind, Federate, Interest, Object, ObjectHandle, Recipient,
        RegionHandle, Registration, Rti, Time, Updates, WholeInteraction as _, WholeObject as _,
        fom::typed::ObjectType as _,
    };
}

/// Generates the types of an object model, from files named relative to the crate's root.
///
/// `model!("tong.toml")` gives `Tong` for [`Builder::model`], a struct for each class, and the enums
/// `TongClass`, `TongUpdate` and `TongInteraction` that events carry. Several modules may be listed,
/// and `name = Other` before them renames the model. A fault in a file is a compile error.
#[macro_export]
macro_rules! model {
    ($($arguments:tt)*) => {
        $crate::__include_model!($crate::fom; $($arguments)*);
    };
}
