//! Turns the modules that a federate sends into a model.

use std::slice;

use muster_fom::{ErrorKind, Model, Source};
use muster_proto::{Exception, ExceptionKind, v1};

/// Merges `modules`, on top of `base` if there is one.
///
/// Large modules take a while, so call this away from the task that owns the federation.
pub fn merge_modules(base: Option<&Model>, modules: &[v1::FomModule]) -> Result<Model, Exception> {
    let sources: Vec<_> =
        modules.iter().map(|module| Source::new(&module.name, module.content.to_vec())).collect();
    let merged = match base {
        Some(base) if sources.is_empty() => Ok(base.clone()),
        Some(base) => base.extend(&sources),
        None => Model::merge(&sources),
    };
    merged.map_err(|error| {
        let kind = match error.kind() {
            ErrorKind::CouldNotOpen => ExceptionKind::CouldNotOpenFOM,
            ErrorKind::Unreadable => ExceptionKind::ErrorReadingFOM,
            ErrorKind::Inconsistent => ExceptionKind::InconsistentFOM,
            ErrorKind::TooLarge => ExceptionKind::MessageTooLarge,
            _ => ExceptionKind::InvalidFOM,
        };
        Exception::new(kind, error)
    })
}

/// Checks a management module (MIM) by itself, so that its faults get the exceptions for a MIM.
pub fn check_management_module(module: &v1::FomModule) -> Result<(), Exception> {
    merge_modules(None, slice::from_ref(module)).map(drop).map_err(|fault| {
        let kind = match fault.kind() {
            ExceptionKind::CouldNotOpenFOM => ExceptionKind::CouldNotOpenMIM,
            ExceptionKind::ErrorReadingFOM => ExceptionKind::ErrorReadingMIM,
            ExceptionKind::InconsistentFOM | ExceptionKind::InvalidFOM => ExceptionKind::InvalidMIM,
            other => other,
        };
        Exception::new(kind, fault.details())
    })
}
