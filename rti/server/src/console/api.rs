//! What the console's page asks for. It is no API for others: they have gRPC.

use std::collections::HashMap;

use http_body_util::{BodyExt, Limited};
use hyper::body::Incoming;
use muster_proto::{
    Exception,
    ExceptionKind::MalformedMessage,
    v1::{OperateRequest, WhyRequest, operate_request},
};
use muster_rti_core::View;
use serde::Deserialize;
use serde_json::{Value as Json, json};
use tokio::time::timeout;

use crate::Rti;

const MOST_BODY_BYTES: usize = 16 << 10;

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Act {
    Evict,
    Off,
    On,
    Save,
    Restore,
    Destroy,
}

#[derive(Deserialize)]
struct Order {
    federation: String,
    act: Act,
    /// A federate, a class or a label.
    #[serde(default)]
    subject: String,
}

pub async fn look(rti: &Rti, query: &str) -> Result<Json, Exception> {
    let query: HashMap<_, _> = form_urlencoded::parse(query.as_bytes()).collect();
    let text = |key: &str| query.get(key).filter(|it| !it.is_empty()).map(|it| it.to_string());
    let view = match text("view").as_deref() {
        Some("federations") => {
            let summaries = rti.federations(None).await?.into_iter().map(|it| {
                json!({ "name": it.name, "federates": it.federates.len(), "objects": it.objects })
            });
            return Ok(
                json!({ "account": rti.user.name, "federations": Json::from_iter(summaries) }),
            );
        }
        Some("why") => {
            let [federation, federate, object] = ["federation", "federate", "object"].map(text);
            let answer = rti.why(WhyRequest { federation, federate, object }).await?;
            let waits = answer
                .waits
                .into_iter()
                .map(|it| json!({ "text": it.text, "seconds": it.waited_millis as f64 / 1e3 }));
            return Ok(json!({ "waits": Json::from_iter(waits), "causes": answer.causes }));
        }
        Some("federates") => View::Federates,
        Some("flows") => View::Flows,
        Some("regions") => View::Regions,
        Some("ownership") => View::Ownership,
        Some("objects") => {
            let after = text("after").and_then(|it| it.parse().ok()).unwrap_or(0);
            View::Objects { class: text("class"), name: text("name"), after }
        }
        _ => return Err(Exception::new(MalformedMessage, "there is no such view")),
    };
    rti.inspect(&text("federation").unwrap_or_default(), view).await
}

pub async fn act(rti: &Rti, body: Incoming) -> Result<Json, Exception> {
    let malformed = |why: &dyn ToString| Exception::new(MalformedMessage, why.to_string());
    let body =
        timeout(rti.limits().effective_silence(), Limited::new(body, MOST_BODY_BYTES).collect());
    let body = body.await.map_err(|why| malformed(&why))?.map_err(|why| malformed(&why))?;
    let Order { federation, act, subject } =
        serde_json::from_slice(&body.to_bytes()).map_err(|why| malformed(&why))?;
    let operate =
        |act| rti.operate(OperateRequest { federation: federation.clone(), act: Some(act) });
    match act {
        Act::Evict => operate(operate_request::Act::Evict(subject)).await?,
        Act::Save => operate(operate_request::Act::Save(subject)).await?,
        Act::Restore => operate(operate_request::Act::Restore(subject)).await?,
        Act::Off => rti.switch_class(&federation, &subject, false).await?,
        Act::On => rti.switch_class(&federation, &subject, true).await?,
        Act::Destroy => rti.end_federation(&federation).await?,
    }
    Ok(json!({}))
}
