//! Federates that meet their model at run time.

use muster_sdk::{
    AttributeValues, ExceptionKind::*, Interaction, ParameterValues, fom::Source, prelude::*,
};
use serde_json::json;

use crate::{support::*, *};

fn with_tool() -> (Rti, Federate<Tong>, Federate) {
    let rti = Rti::embedded();
    let left = join(&rti, "left");
    let tool = Federate::builder("").rti(&rti).join("tong").wait().unwrap();
    (rti, left, tool)
}

#[test]
fn a_tool_without_the_model_trades_json_with_a_typed_federate() {
    let (_, mut left, mut tool) = with_tool();
    tool.subscribe(("Ball", &vec![String::from("Position")])).wait().unwrap();
    left.subscribe_interaction(Point::CLASS);
    left.publish(Ball::ALL);
    left.register(Ball { position: Vec2 { x: 1.5, y: -2.0 }, ..Ball::default() });
    let values = await_event!(tool, Event::Reflected { update, .. } => update);
    assert_eq!(
        values.to_json(tool.model()).unwrap(),
        json!({ "Position": { "x": 1.5, "y": -2.0 } })
    );

    let class = tool.model().find_interaction_class("Point").unwrap();
    let parameters = ParameterValues::from_json(tool.model(), class, &json!({ "Winner": "tool" }));
    tool.publish_interaction("Point");
    tool.send(Interaction::new(class, parameters.unwrap()));
    await_event!(left, Event::Received { interaction: TongInteraction::Point(it), .. } if it.winner == "tool");
}

#[test]
fn json_that_does_not_fit_names_the_attribute() {
    let (_, _left, tool) = with_tool();
    let ball = tool.model().find_object_class("Ball").unwrap();
    let refusal = |json| AttributeValues::from_json(tool.model(), ball, &json).unwrap_err();
    assert!(refusal(json!({ "Speed": "fast" })).to_string().starts_with("InvalidValue: Speed"));
    assert_eq!(refusal(json!({ "Sped": 1 })).kind(), NameNotFound);
    assert_eq!(refusal(json!([1])).kind(), InvalidValue);
}

#[test]
fn a_value_that_does_not_decode_is_an_event_and_the_next_one_arrives() {
    let (_, mut left, mut tool) = with_tool();
    left.subscribe(Ball::ALL).wait().unwrap();
    let class = tool.model().find_object_class("Ball").unwrap();
    let speed = tool.model().find_attribute(class, "Speed").unwrap();
    tool.publish("Ball");
    let ball = tool.register(class, AttributeValues::new().with(speed, "x")).wait().unwrap();
    tool.update(
        ball,
        AttributeValues::from_json(tool.model(), class, &json!({ "Speed": 2 })).unwrap(),
    );

    let fault =
        await_event!(left, Event::Undecodable { object: Some(_), exception, .. } => exception);
    assert!(fault.details().contains("Speed"), "{fault}");
    await_event!(left, Event::Reflected { update: TongUpdate::Ball(it), .. } if it.speed == Some(2.0));
}

#[test]
fn a_later_module_reaches_a_tool_and_leaves_a_typed_federate_as_it_was() {
    let (rti, mut left, mut tool) = with_tool();
    left.subscribe(Body::ALL).wait().unwrap();
    let module =
        Source::new("net.toml", "[objects.Net]\nextends = 'Body'\nattributes.Height = 'f32'");
    let mut late =
        Federate::builder("late").rti(&rti).modules([module]).join("tong").wait().unwrap();
    await_event!(tool, Event::ModelExtended { .. });
    let net = tool.model().find_object_class("Net").unwrap();

    late.publish("Net");
    late.register(net, AttributeValues::new());
    await_event!(left, Event::Discovered { class: TongClass::Body, .. });
}

#[test]
fn a_conflicting_model_is_refused_with_the_difference() {
    let (rti, _left, _tool) = with_tool();
    let changed = include_str!("tong.toml").replace("Speed = \"f32\"", "Speed = \"f64\"");
    let builder = Federate::builder("odd").rti(&rti).modules([Source::new("mine.toml", changed)]);
    let refusal = builder.join("tong").wait().unwrap_err();
    assert_eq!(refusal.kind(), InconsistentFOM);
    for word in ["Speed", "mine.toml:", "tong.toml:"] {
        assert!(refusal.details().contains(word), "{refusal}");
    }
}
