//! Generated code, compiled and run.

use muster_fom::Model;
use muster_fom::typed::*;
use serde_json::json;

/// As the SDK wraps it.
macro_rules! model {
    ($($input:tt)*) => { muster_fom_macros::include_model!($crate::fom; $($input)*); };
}
pub use muster_fom as fom;

/// Public, so that `missing_docs` sees the generated items.
pub mod models {
    model!("tests/models/tong.toml");
    model!(name = Awkward, "../tests/models/awkward.toml",);
}
use models::*;

fn encode(members: &impl Members) -> Vec<(usize, Vec<u8>)> {
    let mut writer = MemberWriter::default();
    members.encode_members(&mut writer).unwrap();
    let (bytes, ranges) = writer.finish();
    ranges.into_iter().map(|(index, range)| (index, bytes[range].to_vec())).collect()
}

fn borrowed(members: &[(usize, Vec<u8>)]) -> impl Iterator<Item = (usize, &[u8])> {
    members.iter().map(|(index, bytes)| (*index, bytes.as_slice()))
}

#[test]
fn a_class_lists_inherited_attributes_first() {
    let ball = Tong::OBJECT_CLASSES[Ball::INDEX];
    assert_eq!(ball.path, "HLAobjectRoot.Body.Ball");
    assert_eq!(ball.members, ["Position", "Velocity", "Label"]);
    assert_eq!(Ball::VELOCITY.index(), 1);
    assert_eq!(Tong::class(Ball::INDEX), Some(TongClass::Ball));
    assert_eq!(Tong::class(2), None);
    assert!(Model::merge(&Tong::sources()).unwrap().find_object_class(ball.path).is_ok());
}

#[test]
fn an_update_carries_only_what_it_has() {
    let sent = BallUpdate { label: Some("é".into()), ..BallUpdate::default() };
    let members = encode(&sent);
    assert_eq!(members, [(2, vec![0, 0, 0, 1, 0, 0xe9])]);
    let received = Tong::decode_update(Ball::INDEX, &mut borrowed(&members)).unwrap();
    assert_eq!(received, TongUpdate::Ball(sent.clone()));

    let velocity = Vec3 { x: 1.0, y: 2.0, z: 3.0 };
    let mut ball = Ball { velocity, ..Ball::default() };
    ball.apply(sent);
    assert_eq!((ball.label.as_str(), ball.velocity), ("é", velocity));
}

#[test]
fn an_interaction_round_trips_and_a_missing_parameter_is_its_default() {
    let point = Point { winner: Side::Right, score: [3, 11], decisive: true };
    let members = encode(&point);
    let decode = |members| Tong::decode_interaction(Point::INDEX, &mut borrowed(members)).unwrap();
    assert_eq!(decode(&members), TongInteraction::Point(point.clone()));
    assert_eq!(decode(&members[..2]), TongInteraction::Point(Point { decisive: false, ..point }));
}

#[test]
fn a_faulty_value_is_named() {
    let error = Tong::decode_update(Ball::INDEX, &mut borrowed(&[(1, vec![0; 9])])).unwrap_err();
    assert_eq!(
        error.to_string(),
        "cannot decode `Velocity.z`: it needs 4 bytes at offset 8, but 1 are left"
    );
    assert!(Tong::decode_update(9, &mut borrowed(&[])).is_err());
}

#[test]
fn an_unlisted_enumerator_survives() {
    let side = Side::from_bytes(&[0, 0, 0, 7]).unwrap();
    assert_eq!(side, Side::Unlisted(7));
    assert_eq!(side.to_bytes().unwrap(), [0, 0, 0, 7]);
    assert_eq!(SelfType::from(6), SelfType::Many);
}

#[test]
fn a_discriminant_must_select_its_alternative() {
    let error = Pick::Several(SelfType::Type, String::new()).to_bytes().unwrap_err();
    assert!(error.to_string().contains("selects another alternative"), "{error}");
    assert!(Pick::Empty(SelfType::Grosse).to_bytes().is_err());
    assert_eq!(Pick::from_bytes(&[7]).unwrap(), Pick::Nothing);
}

#[test]
fn generated_and_dynamic_codecs_agree_on_every_encoding() {
    let object = ResultObject {
        match_: Reader {
            fn_: "ab".into(),
            self_: -2,
            _2nd: [[1, 2], [3, 4]],
            tag: "xy".into(),
            switch: HlaSwitch::Disabled,
            tail: vec![5, 6, 7],
            last: 9,
        },
        pick: Pick::Several(SelfType::_3d, "z".into()),
        pick2: vec![Growing::Type(-1), Growing::Empty(SelfType::Many)],
        catch: Catch::Rest(false, vec![0.5]),
        index: ByNumber::Low(-1, 0.25),
        odd: [1, 2, 3],
        long: vec![0; 40],
        secret: vec![0xab],
        untyped: vec![0xcd],
        hollow: Hollow {},
    };
    let expected = [
        json!({"fn": "ab", "self": -2, "2nd": [[1, 2], [3, 4]], "Tag": "xy", "Switch": "Disabled", "Tail": [5, 6, 7], "Last": 9}),
        json!({"Kind": "3D", "Several": "z"}),
        json!([{"Kind": "type", "type": -1}, {"Kind": "Many"}]),
        json!({"Kind": false, "Rest": [0.5]}),
        json!({"Kind": -1, "Low": 0.25}),
        json!("010203"),
        json!("00".repeat(40)),
        json!("ab"),
        json!("cd"),
        json!({}),
    ];
    let model = Model::merge(&Awkward::sources()).unwrap();
    let names = Awkward::OBJECT_CLASSES[<ResultObject as ObjectType>::INDEX];
    let class = model.find_object_class(names.path).unwrap();
    let members = encode(&object);
    assert_eq!(members.len(), expected.len());
    for ((index, bytes), json) in members.iter().zip(expected) {
        let attribute = model.find_attribute(class, names.members[*index]).unwrap();
        let data_type = model.attribute(attribute).unwrap().data_type();
        assert_eq!(model.decode(data_type, bytes).unwrap(), json);
        assert_eq!(&model.encode(data_type, &json).unwrap(), bytes);
    }

    let Ok(AwkwardUpdate::ResultObject(update)) =
        Awkward::decode_update(0, &mut borrowed(&members))
    else {
        panic!("the update has another class");
    };
    let mut received = ResultObject::default();
    received.apply(update);
    assert_eq!(received, object);
}

#[test]
fn classes_of_one_name_take_their_parents_names() {
    assert_eq!(
        Awkward::OBJECT_CLASSES[<OtherSame as ObjectType>::INDEX].path,
        "HLAobjectRoot.Other.Same"
    );
    assert_eq!(
        Awkward::INTERACTION_CLASSES[OtherInteraction::INDEX].path,
        "HLAinteractionRoot.Other"
    );
}
