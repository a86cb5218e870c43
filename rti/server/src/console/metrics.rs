//! The server's figures in Prometheus's text format.

use std::{fmt::Write, sync::atomic::Ordering::Relaxed};

use muster_proto::v1::FederationStatus;
use muster_rti_core::View;
use serde_json::Value as Json;

use crate::Rti;

/// Each one's name, its key in the view of federates, and its help.
const OF_FEDERATES: [(&str, &str, &str); 8] = [
    ("sent_messages_total", "sent", "Updates and interactions that it has sent by way of the RTI"),
    ("received_messages_total", "received", "Those that the RTI has passed on to it"),
    ("sent_bytes_total", "sent_bytes", "Bytes of its calls"),
    ("received_bytes_total", "received_bytes", "Bytes of its callbacks"),
    ("backlog_bytes", "backlog_bytes", "What waits for it at the RTI"),
    ("round_trip_seconds", "round_trip", "From the RTI and back, as of the last look"),
    ("owned_objects", "owned_objects", "Objects of which it owns an attribute"),
    ("connected", "connected", "0 while the RTI waits for it to resume"),
];

type Count = fn(&FederationStatus) -> u64;

const OF_FEDERATIONS: [(&str, Count, &str); 3] = [
    ("federates", |it| it.federates.len() as u64, "Federates that are joined"),
    ("objects", |it| it.objects, "Objects that exist"),
    ("kept_bytes", |it| it.kept_bytes, "What the RTI holds of their latest values"),
];

pub async fn gather(rti: &Rti) -> String {
    let (federations, mut out) = (rti.federations(None).await.unwrap_or_default(), String::new());
    let connections = rti.directory.connections.load(Relaxed) as u64;
    for (name, count, help) in [
        ("federations", federations.len() as u64, "Federations that exist"),
        ("connections", connections, "Connections to all listeners"),
        (
            "failed_logins_total",
            rti.gate.failed_logins.load(Relaxed),
            "Logins with wrong credentials",
        ),
        (
            "rejected_datagrams_total",
            rti.rejected_datagrams(),
            "Malformed, replayed or a stranger's",
        ),
    ] {
        family(&mut out, name, help, [(String::new(), count as f64)]);
    }
    if let Some(cluster) = &rti.cluster {
        for (name, count, help) in [
            ("cluster_nodes", cluster.nodes(), "Nodes whose leases hold"),
            (
                "cluster_in_touch",
                cluster.is_in_touch().into(),
                "0 while this node cannot reach NATS",
            ),
        ] {
            family(&mut out, name, help, [(String::new(), count as f64)]);
        }
    }
    for (name, count, help) in OF_FEDERATIONS {
        let sample = |it| (labels(it, None), count(it) as f64);
        family(&mut out, &format!("federation_{name}"), help, federations.iter().map(sample));
    }
    let mut federates = Vec::new();
    for federation in &federations {
        if let Ok(Json::Array(all)) = rti.inspect(&federation.name, View::Federates).await {
            federates
                .extend(all.into_iter().map(|it| (labels(federation, it["name"].as_str()), it)));
        }
    }
    for (name, key, help) in OF_FEDERATES {
        let samples = federates.iter().filter_map(|(labels, it)| {
            Some((labels.clone(), it[key].as_f64().or(it[key].as_bool().map(f64::from))?))
        });
        family(&mut out, &format!("federate_{name}"), help, samples);
    }
    out
}

fn family(
    out: &mut String,
    name: &str,
    help: &str,
    samples: impl IntoIterator<Item = (String, f64)>,
) {
    let kind = if name.ends_with("_total") { "counter" } else { "gauge" };
    let _ = writeln!(out, "# HELP muster_{name} {help}.\n# TYPE muster_{name} {kind}");
    for (labels, value) in samples {
        let _ = writeln!(out, "muster_{name}{labels} {value}");
    }
}

fn labels(federation: &FederationStatus, federate: Option<&str>) -> String {
    let quote = |it: &str| it.replace('\\', r"\\").replace('"', r#"\""#).replace('\n', r"\n");
    let federate = federate.map(|it| format!(r#",federate="{}""#, quote(it))).unwrap_or_default();
    format!(r#"{{federation="{}"{federate}}}"#, quote(&federation.name))
}
