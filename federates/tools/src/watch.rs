//! `muster watch`: decoded traffic, a line for each thing that happens.

use std::{
    io::Write,
    time::{Duration, Instant, SystemTime},
};

use anyhow::Result;
use muster_sdk::{Builder, fom::Model};
use serde_json::{Map, Value as Json, json};
use tracing::info;

use crate::{
    Stop, printable,
    tap::{Entry, Message, Tap},
};

pub struct Options {
    /// None means all.
    pub classes: Vec<String>,
    pub as_json: bool,
    /// It stops after this many updates and interactions.
    pub count: Option<u64>,
}

pub fn run(
    builder: Builder,
    federation: &str,
    options: &Options,
    out: &mut impl Write,
    stop: Stop<'_>,
) -> Result<()> {
    let mut tap = Tap::open(builder.federate_type("watch"), federation, &options.classes)?;
    info!(federation, "watching; Ctrl-C ends it");
    let (begun, mut left, mut entries) =
        (Instant::now(), options.count.unwrap_or(u64::MAX), Vec::new());
    while left > 0 && !stop() {
        let outcome = tap.poll(Duration::from_millis(100), &mut entries);
        for entry in entries.drain(..) {
            if left == 0 {
                break;
            }
            left -= u64::from(matches!(entry, Entry::Updated { .. } | Entry::Interaction { .. }));
            let mut line = describe(entry, tap.federate.model());
            if options.as_json {
                line["at"] = SystemTime::UNIX_EPOCH.elapsed()?.as_secs_f64().into();
                writeln!(out, "{line}")?;
            } else {
                writeln!(
                    out,
                    "{:9.3} {}",
                    begun.elapsed().as_secs_f64(),
                    printable(&as_text(&line))
                )?;
            }
        }
        out.flush()?;
        outcome?;
    }
    Ok(tap.federate.resign().wait()?)
}

fn describe(entry: Entry, model: &Model) -> Json {
    match entry {
        Entry::Discovered { object, class, by } => {
            json!({ "event": "discovered", "class": class, "object": object, "by": by })
        }
        Entry::Updated { object, class, message } => {
            let handle = model.find_object_class(&class).ok();
            let data_type = |name: &str| {
                model.attribute(model.find_attribute(handle?, name).ok()?)?.data_type()
            };
            with(
                json!({ "event": "updated", "class": class, "object": object }),
                message,
                model,
                data_type,
            )
        }
        Entry::Removed { object, class, message } => with(
            json!({ "event": "removed", "class": class, "object": object }),
            message,
            model,
            |_| None,
        ),
        Entry::Interaction { class, target, message } => {
            let handle = model.find_interaction_class(&class).ok();
            let data_type = |name: &str| {
                model.parameter(model.find_parameter(handle?, name).ok()?)?.data_type()
            };
            with(
                json!({ "event": "interaction", "class": class, "object": target }),
                message,
                model,
                data_type,
            )
        }
        Entry::Joined { federate } => json!({ "event": "joined", "federate": federate }),
        Entry::Left { federate, lost } => {
            json!({ "event": "left", "federate": federate, "lost": lost })
        }
        Entry::Gap { updates, interactions } => {
            json!({ "event": "gap", "updates": updates, "interactions": interactions })
        }
        Entry::ModelExtended {} => json!({ "event": "model_extended" }),
    }
}

/// A value that does not fit its data type is given as its bytes, with the fault beside it.
fn with<'a>(
    mut line: Json,
    message: Message,
    model: &Model,
    data_type: impl Fn(&str) -> Option<&'a str>,
) -> Json {
    let raw = |bytes: &[u8]| model.decode(None, bytes).unwrap_or_default();
    let mut values = Map::new();
    line["by"] = message.by.into();
    for (name, bytes) in message.values {
        let value = model.decode(data_type(&name), &bytes).unwrap_or_else(|fault| {
            line["faults"][&name] = fault.to_string().into();
            raw(&bytes)
        });
        values.insert(name, value);
    }
    if let Some(time) = message.time {
        line["time"] = json!(time);
    }
    if !message.tag.is_empty() {
        line["tag"] = raw(&message.tag);
    }
    line["values"] = values.into();
    line
}

fn as_text(line: &Json) -> String {
    let part = |(key, value): (&String, &Json)| match (&**key, value) {
        (_, Json::Null) => None,
        (_, Json::String(text)) if text.is_empty() => None,
        ("event", Json::String(event)) => Some(format!("{event:11}")),
        ("class" | "object" | "federate", Json::String(name)) => Some(name.clone()),
        ("values", Json::Object(all)) => {
            Some(Vec::from_iter(all.iter().map(|(name, it)| format!("{name}={it}"))).join(" "))
        }
        (_, Json::String(text)) => Some(format!("{key} {text}")),
        _ => Some(format!("{key} {value}")),
    };
    Vec::from_iter(line.as_object().into_iter().flatten().filter_map(part))
        .join(" ")
        .trim_end()
        .into()
}
