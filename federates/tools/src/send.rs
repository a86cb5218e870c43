//! `muster send`: one interaction of any model.

use anyhow::{Context, Result, bail};
use muster_sdk::{
    Builder, Interaction, ParameterValues, Role,
    fom::{InteractionClassHandle, Model},
    prelude::*,
};
use serde_json::{Map, Value as Json, json};

pub struct Options {
    pub class: String,
    /// Each is `NAME=VALUE`, or a JSON object.
    pub parameters: Vec<String>,
    /// The name of the object that it is directed at.
    pub target: Option<String>,
    pub tag: String,
}

pub fn run(builder: Builder, federation: &str, options: Options) -> Result<()> {
    let builder = builder.federate_type("send").role(Role::Observer).without_datagrams();
    let mut federate = builder.existing_only().join(federation).wait()?;
    let sent = send(&mut federate, options);
    let resigned = federate.resign().wait();
    sent.and(resigned.map_err(Into::into))
}

fn send(
    federate: &mut Federate,
    Options { class, parameters, target, tag }: Options,
) -> Result<()> {
    let handle = federate.model().find_interaction_class(&class)?;
    let values = read(federate.model(), handle, &parameters)?;
    let interaction =
        Interaction::new(handle, ParameterValues::from_json(federate.model(), handle, &values)?);
    match target {
        None => {
            federate.publish_interaction(handle).wait()?;
            federate.tagged(tag).send(interaction).wait()?;
        }
        Some(name) => {
            let (object, class) = discover(federate, &name)?;
            federate.publish_directed(class, handle).wait()?;
            federate.tagged(tag).send_to(object, interaction).wait()?;
        }
    }
    federate.flush().wait()?;
    federate.poll().into_iter().try_for_each(|event| match event {
        Event::Refused { exception, .. } => Err(exception.into()),
        _ => Ok(()),
    })
}

/// A value is JSON if that fits its data type, and otherwise a string.
fn read(model: &Model, class: InteractionClassHandle, parameters: &[String]) -> Result<Json> {
    let mut values = Map::new();
    for parameter in parameters {
        if parameter.trim_start().starts_with('{') {
            values.extend(
                serde_json::from_str::<Map<_, _>>(parameter)
                    .context("the parameters are not JSON")?,
            );
        } else if let Some((name, text)) = parameter.split_once('=') {
            let fits =
                |it: &Json| ParameterValues::from_json(model, class, &json!({ name: it })).is_ok();
            let (parsed, plain) = (serde_json::from_str(text).ok(), Json::from(text));
            values.insert(
                name.into(),
                parsed.filter(|it| fits(it) || !fits(&plain)).unwrap_or(plain),
            );
        } else {
            bail!("{parameter:?} is neither NAME=VALUE nor a JSON object");
        }
    }
    Ok(values.into())
}

fn discover(
    federate: &mut Federate,
    name: &str,
) -> Result<(ObjectHandle, muster_sdk::fom::ObjectClassHandle)> {
    let model = federate.model().clone();
    let mut targets =
        model.object_classes().rev().filter(|it| !it.directed_interactions().is_empty());
    let found = targets.find_map(|class| {
        let all = (class.handle(), class.attributes().iter().copied().collect());
        federate.subscribe_with(all, Interest::everywhere().with_current_values()).wait().ok()?;
        loop {
            match federate.wait().ok()? {
                Event::Discovered { object, class, name: found, .. } if found == name => {
                    return Some((object, class));
                }
                Event::CaughtUp { .. } => return None,
                _ => {}
            }
        }
    });
    found.with_context(|| {
        format!("there is no object {name:?} at which interactions can be directed")
    })
}
