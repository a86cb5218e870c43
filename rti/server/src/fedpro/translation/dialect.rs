//! What differs for federates that use the API of HLA Evolved.

use muster_proto::{
    Exception, ExceptionKind as K,
    fedpro::{
        AdditionalSettingsResultCode, ConfigurationResult, ExceptionData, FomModule,
        RtiConfiguration, declares, fom_module::FomModule as Form,
    },
};

/// The setting by which Pitch's adapters make themselves known.
const EVOLVED: &str = "API.version=IEEE 1516-2010";

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Dialect {
    Hla4,
    EvolvedCpp,
    EvolvedJava,
}

impl Dialect {
    pub fn configured_by(configuration: &RtiConfiguration) -> (Self, ConfigurationResult) {
        let settings =
            || configuration.additional_settings.lines().map(str::trim).filter(|it| !it.is_empty());
        let mut result = ConfigurationResult::default();
        if !settings().any(|it| it == EVOLVED) {
            return (Self::Hla4, result);
        } else if settings().count() == 1 {
            result
                .set_additional_settings_result_code(AdditionalSettingsResultCode::SettingsApplied);
        }
        (Self::EvolvedCpp, result)
    }

    pub fn is_evolved(self) -> bool {
        self != Self::Hla4
    }

    /// Nothing at the connect tells the two adapters apart, but only Java's sends archives and
    /// URLs. A wrong guess turns two exceptions into `RTIinternalError`.
    pub fn learn_from(&mut self, modules: &[FomModule]) {
        let is_javas = |module: &FomModule| match &module.fom_module {
            Some(Form::CompressedModule(_)) => true,
            Some(Form::Url(url)) => url.starts_with("file:") || url.starts_with("jar:"),
            _ => false,
        };
        if self.is_evolved() && modules.iter().any(is_javas) {
            *self = Self::EvolvedJava;
        }
    }

    /// A client throws even what the method does not declare, so anything else, and each of our
    /// own exceptions, becomes `RTIinternalError` and keeps its name in the details.
    pub fn exception(self, service: u32, refusal: &Exception) -> ExceptionData {
        if !declares(service, refusal.kind()) {
            let exception_name = K::RTIinternalError.name().into();
            return ExceptionData { exception_name, details: refusal.to_string() };
        }
        let name = match (self, refusal.kind()) {
            (Self::Hla4, kind) => kind.name(),
            (Self::EvolvedCpp, K::CouldNotOpenFOM) => "CouldNotOpenFDD",
            (Self::EvolvedCpp, K::ErrorReadingFOM | K::InvalidFOM) => "ErrorReadingFDD",
            (_, K::InvalidFOM) => K::ErrorReadingFOM.name(),
            (_, K::InvalidMIM) => K::ErrorReadingMIM.name(),
            (_, K::InconsistentFOM) => "InconsistentFDD",
            (_, K::InvalidTransportationTypeHandle) => "InvalidTransportationType",
            (_, kind) => kind.name(),
        };
        ExceptionData { exception_name: name.into(), details: refusal.details().into() }
    }
}
