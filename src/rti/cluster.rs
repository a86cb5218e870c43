//! The options of `muster rti` for a cluster.

use std::{num::NonZeroU8, path::PathBuf};

use anyhow::{Context, Result};
use clap::Args;
use muster_rti_server::{ClusterSettings, Rti};

#[derive(Args)]
#[command(next_help_heading = "Cluster")]
pub struct Cluster {
    /// Be a node of the cluster on these NATS servers: nats://HOST:PORT or tls://HOST:PORT, with
    /// commas between several. Stopping it then hands its federations to the other nodes
    #[arg(long, value_name = "URL")]
    cluster: Option<String>,
    /// Tells this cluster from others on the same NATS account [default: muster]
    #[arg(long, value_name = "NAME", requires = "cluster")]
    cluster_name: Option<String>,
    /// What logs and `muster status` call this node [default: made up at each start]
    #[arg(long, value_name = "NAME", requires = "cluster")]
    cluster_node: Option<String>,
    /// How many NATS servers keep each stream [default: 3 if they are clustered, or else 1]
    #[arg(long, value_name = "N", requires = "cluster", value_parser = replicas)]
    cluster_replicas: Option<NonZeroU8>,
    /// Holds NATS credentials, an NKey seed, USER:PASSWORD or a token
    #[arg(long, value_name = "FILE", requires = "cluster")]
    cluster_credentials: Option<PathBuf>,
    /// The certificates by which to trust NATS, in PEM form [default: the system's]
    #[arg(long, value_name = "FILE", requires = "cluster")]
    cluster_trust: Option<PathBuf>,
    /// The certificate to show to NATS, in PEM form
    #[arg(long, value_name = "FILE", requires_all = ["cluster", "cluster_key"])]
    cluster_cert: Option<PathBuf>,
    /// The private key of --cluster-cert, in PEM form
    #[arg(long, value_name = "FILE", requires = "cluster_cert")]
    cluster_key: Option<PathBuf>,
}

impl Cluster {
    /// Without `--cluster`, the RTI stays as it is.
    pub async fn join(&self, rti: Rti) -> Result<Rti> {
        let Some(servers) = &self.cluster else { return Ok(rti) };
        let mut settings = ClusterSettings::new(servers);
        settings.name = self.cluster_name.clone().unwrap_or(settings.name);
        settings.node = self.cluster_node.clone();
        settings.replicas = self.cluster_replicas.map(|it| it.get().into());
        settings.credentials = self.cluster_credentials.clone();
        settings.trust = self.cluster_trust.clone();
        settings.identity = self.cluster_cert.clone().zip(self.cluster_key.clone());
        rti.into_node(settings).await.context("cannot join the cluster")
    }
}

fn replicas(text: &str) -> Result<NonZeroU8, &'static str> {
    text.parse().ok().filter(|it: &NonZeroU8| it.get() <= 5).ok_or("NATS keeps 1 to 5 replicas")
}
