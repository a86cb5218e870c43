//! Handles, names and the JSON form.

use muster_fom::{
    AttributeHandle, ErrorKind, ObjectClassHandle, ResignAction, TransportationHandle,
};

use crate::*;

#[test]
fn an_empty_set_has_the_roots_and_the_management_model() {
    let empty = model(&[]);
    let federate =
        empty.object_class(empty.find_object_class("HLAmanager.HLAfederate").unwrap()).unwrap();
    assert!(
        federate.is_management()
            && empty.has_attribute(federate.handle(), empty.privilege_to_delete())
    );
    assert_eq!(empty.object_class(ObjectClassHandle::from_raw(1)).unwrap().path(), "HLAobjectRoot");
    assert_eq!(empty.find_transportation("HLAbestEffort"), Ok(TransportationHandle::BEST_EFFORT));
    assert_eq!(
        empty.switches().automatic_resign_action(),
        ResignAction::CancelThenDeleteThenDivest
    );
    assert_eq!(warnings(&empty), "");
}

#[test]
fn an_authors_own_manager_is_an_ordinary_class() {
    let club = model(&["[objects.Manager]"]);
    assert!(
        !club.object_class(club.find_object_class("Manager").unwrap()).unwrap().is_management()
    );
}

#[test]
fn a_subclass_inherits_handles_dimensions_and_directed_interactions() {
    let harbour = model(&[HARBOUR]);
    let [vessel, tug] = ["Vessel", "Tug"].map(|name| harbour.find_object_class(name).unwrap());
    let [name, towing] = ["Name", "Towing"].map(|name| harbour.find_attribute(tug, name).unwrap());
    assert_eq!(harbour.find_attribute(vessel, "Name"), Ok(name));
    assert!(harbour.has_attribute(tug, name) && !harbour.has_attribute(vessel, towing));

    let basin = harbour.dimension(harbour.find_dimension("Basin").unwrap()).unwrap();
    assert_eq!((basin.upper_bound(), basin.default_range()), (12, Some(0..4)));
    assert_eq!(harbour.available_dimensions(tug, towing), [basin.handle()]);
    assert_eq!(harbour.available_dimensions(vessel, towing), []);

    let [hail, mayday] =
        ["Hail", "Mayday"].map(|name| harbour.find_interaction_class(name).unwrap());
    assert_eq!(harbour.object_class(tug).unwrap().directed_interactions(), [hail]);
    assert!(harbour.has_parameter(mayday, harbour.find_parameter(hail, "Caller").unwrap()));
    assert_eq!(harbour.find_update_rate("Slow"), Ok(0.5));
}

#[test]
fn a_class_is_found_by_path_or_by_a_name_that_only_it_has() {
    let twins = model(&["[objects.'A.Twin']\n[objects.'B.Twin']\n[objects.'B.Only']"]);
    let only = twins.find_object_class("HLAobjectRoot.B.Only").unwrap();
    for name in ["B.Only", "Only", "ObjectRoot.B.Only"] {
        assert_eq!(twins.find_object_class(name), Ok(only));
    }
    assert_mentions(twins.find_object_class("Twin").unwrap_err(), &["write `A.Twin` or `B.Twin`"]);
    assert_mentions(twins.find_object_class("A.Only").unwrap_err(), &["did you mean `B.Only`?"]);
    assert_mentions(
        twins.find_attribute(only, "HLAprivilegeToDelteObject").unwrap_err(),
        &["`B.Only` has no attribute", "did you mean"],
    );
}

#[test]
fn a_handle_that_the_model_lacks_finds_nothing() {
    let harbour = model(&[HARBOUR]);
    for raw in [0, u32::MAX] {
        assert!(harbour.attribute(AttributeHandle::from_raw(raw)).is_none());
        assert_mentions(
            harbour.find_attribute(ObjectClassHandle::from_raw(raw), "Name").unwrap_err(),
            &[&raw.to_string()],
        );
    }
}

#[test]
fn json_keeps_handles_types_and_digests() {
    let harbour = model(&[HARBOUR]);
    let copy = Model::from_json(harbour.to_json().as_bytes()).unwrap();
    assert_alike(&harbour, &copy);
    assert_eq!(copy.find_object_class("Tug"), harbour.find_object_class("Tug"));
    assert_eq!(copy.decode("CargoKind", &[5]).unwrap(), "Boxes");
    assert_eq!(copy.extend(&sources(&[HARBOUR])).unwrap().to_json(), model(&[HARBOUR]).to_json());
}

#[test]
fn faulty_json_is_refused() {
    let json = model(&[HARBOUR]).to_json();
    for (sound, faulty, cause) in [
        (r#""format":1"#, r#""format":2"#, "format 2"),
        (r#""name":"Vessel","parent":1"#, r#""name":"Vessel","parent":99"#, "precedes its parent"),
        (r#""class":1,"#, r#""class":0,"#, "has no class"),
        (r#""dimensions":["Basin"]"#, r#""dimensions":["Pond"]"#, "`Pond` is not declared"),
        (r#""name":"East","type":"Metres""#, r#""name":"East","type":"Point""#, "cycle"),
    ] {
        assert_mentions(
            Model::from_json(json.replacen(sound, faulty, 1).as_bytes()).unwrap_err(),
            &[cause],
        );
    }
    assert_eq!(Model::from_json(b"{").unwrap_err().kind(), ErrorKind::Unreadable);
}
