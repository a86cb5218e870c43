//! Where 1516-2010 and 1516-2025 differ in what they take for granted.

/// The standard data types that 1516-2010 lacks.
pub(super) const TYPES_ONLY_IN_2025: &[&str] = &[
    "HLAargument",
    "HLAargumentType",
    "HLAattributeHandle",
    "HLAattributeHandleList",
    "HLAdimensionHandle",
    "HLAfederateHandle",
    "HLAfederateHandleList",
    "HLAfederateReference",
    "HLAfederateReferenceList",
    "HLAinteractionClassHandle",
    "HLAinteractionClassHandleList",
    "HLAmessageRetractionHandle",
    "HLAnormalizedInteractionClassHandle",
    "HLAnormalizedObjectClassHandle",
    "HLAnormalizedObjectInstanceHandle",
    "HLAobjectClassHandle",
    "HLAobjectInstanceHandle",
    "HLAobjectInstanceReference",
    "HLAparameterHandle",
    "HLAregionHandle",
    "HLAserviceTypeEnum",
    "HLAsyncPointFederate",
    "HLAsyncPointFederateList",
    "HLAsyncPointList",
    "HLAsyncPointStatus",
    "HLAtransportationTypeHandle",
    "HLAunsignedInteger16BE",
    "HLAunsignedInteger16LE",
    "HLAunsignedInteger32BE",
    "HLAunsignedInteger32LE",
    "HLAunsignedInteger64BE",
    "HLAunsignedInteger64LE",
    "HLAunsignedInteger8",
];

/// The standard data types that 1516-2025 dropped.
pub(super) const TYPES_ONLY_IN_2010: &[&str] = &[
    "HLAhandle",
    "HLAhandleList",
    "HLAsynchPointFederate",
    "HLAsynchPointFederateList",
    "HLAsynchPointList",
    "HLAsynchPointStatus",
    "HLAtransportationName",
];

pub(super) const DIMENSIONS_ONLY_IN_2025: &[&str] =
    &["HLAobjectClass", "HLAinteractionClass", "HLAobjectInstance"];

pub(super) const SWITCHES_ONLY_IN_2025: &[&str] = &[
    "non_regulated_grant",
    "allow_relaxed_ddm",
    "advisories_use_known_class",
    "send_service_reports_to_file",
];

pub(super) const SWITCHES_ONLY_IN_2010: &[&str] = &["convey_producing_federate"];

/// The schemas fix the order of these elements.
pub(super) const ELEMENT_ORDER: &[&str] = &[
    "name",
    "taxonomy",
    "keywordValue",
    "pocType",
    "pocName",
    "pocOrg",
    "pocTelephone",
    "pocEmail",
    "type",
    "identification",
    "version",
    "modificationDate",
    "securityClassification",
    "copyright",
    "releaseRestriction",
    "purpose",
    "applicationDomain",
    "description",
    "useLimitation",
    "useHistory",
    "keyword",
    "poc",
    "reference",
    "other",
    "glyph",
    "logicalTime",
    "logicalTimeInterval",
    "updateReflectTag",
    "sendReceiveTag",
    "deleteRemoveTag",
    "divestitureRequestTag",
    "divestitureCompletionTag",
    "acquisitionRequestTag",
    "requestUpdateTag",
];
