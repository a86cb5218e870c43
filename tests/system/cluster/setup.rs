//! Setting nodes up: placement, accounts, and how they log in to NATS.

use std::fs;

use muster_rti_server::TlsIdentity;
use muster_sdk::prelude::*;

use super::{
    ring::Ring,
    site::{NODES, Site},
};
use crate::support::{eventually, failure_of, figures_of, muster, stdout_of};

fn change_accounts(site: &Site, arguments: &str) -> String {
    let output =
        muster(&format!("account {arguments}")).current_dir(&site.folder).output().unwrap();
    assert!(output.status.success());
    String::from_utf8(output.stdout).unwrap().trim().into()
}

#[test]
#[ignore = "needs nats-server"]
fn new_federations_go_to_the_least_loaded_node_and_every_node_lists_them() {
    let site = Site::new(1);
    let names = ["one", "two words", "a.b.*", "é/>", "five", "six"];
    names.iter().for_each(|it| site.rti(0).create_federation(it, &[]).wait().unwrap());
    let mut hosts = names.map(|it| site.host_of(it, 2));
    hosts.sort();
    assert_eq!(hosts, ["a", "a", "b", "b", "c", "c"]);
    let status = stdout_of(&format!("status --rti {}", site.nodes[1].address));
    assert!(status.contains("one: 0 federates, 0 objects, 0 B of values, on a"), "{status}");

    let again = site.rti(1).create_federation("one", &[]).wait().unwrap_err();
    assert_eq!(again.kind(), ExceptionKind::FederationExecutionAlreadyExists);
    names.iter().for_each(|it| site.rti(1).destroy_federation(it).wait().unwrap());
    site.rti(2).create_federation("one", &[]).wait().unwrap();
    assert_eq!(site.rti(0).federations().wait().unwrap().len(), 1);
}

#[test]
#[ignore = "needs nats-server"]
fn one_nodes_accounts_and_their_roles_hold_on_every_node() {
    let mut site = Site::of_servers(1, "", |_| {});
    let player = change_accounts(&site, "add ann --role participant");
    site.start_node("a", "--accounts accounts.toml");
    site.start_node("b", "");
    let join = |node: usize, token: &str| {
        let rti = site.rti(node).with_credentials(token);
        Federate::builder("").rti(rti).model::<Ring>().join("ring").wait()
    };
    assert_eq!(join(1, "").unwrap_err().kind(), ExceptionKind::Unauthorized);
    let _founder = join(0, &player).unwrap();
    assert_eq!(join(1, &player).unwrap().account(), Some("ann"));

    let viewer = change_accounts(&site, "add bob --role observer");
    let mut bob = eventually(|| join(1, &viewer).map_err(|it| it.to_string()));
    let may_publish = |it: &mut Federate<Ring>| it.publish(super::ring::Baton::ALL).wait();
    assert_eq!(may_publish(&mut bob).unwrap_err().kind(), ExceptionKind::Unauthorized);
    change_accounts(&site, "remove ann");
    eventually(|| join(1, &player).err().ok_or("let in".into()));

    site.nodes[0].process.signal(rustix::process::Signal::KILL);
    assert_eq!(may_publish(&mut bob).unwrap_err().kind(), ExceptionKind::Unauthorized);
}

#[test]
#[ignore = "needs nats-server"]
fn a_node_that_was_open_wants_logins_once_another_has_brought_accounts() {
    let mut site = Site::of_servers(1, "", |_| {});
    site.start_node(NODES[0], "");
    site.rti(0).federations().wait().unwrap();
    let token = change_accounts(&site, "add ann --role operator");
    site.start_node(NODES[1], "--accounts accounts.toml");
    eventually(|| site.rti(0).federations().wait().err().ok_or("open".into()));
    site.rti(0).with_credentials(token).federations().wait().unwrap();
}

#[test]
#[ignore = "needs nats-server"]
fn a_node_logs_in_to_nats_over_tls() {
    let settings = "tls { cert_file: nats.pem, key_file: nats.key }
        authorization { users: [{ user: muster, password: \"se:same\" }] }";
    let mut site = Site::of_servers(1, settings, |folder| {
        let (certificate, key) = TlsIdentity::generate_pem(&["127.0.0.1".into()]).unwrap();
        let files = [("nats.pem", &*certificate), ("nats.key", &key), ("wrong", "muster:other")];
        for (name, text) in files.into_iter().chain([("right", "\u{feff}muster:se:same\r\n")]) {
            fs::write(folder.path().join(name), text).unwrap();
        }
    });
    for (options, cause) in [
        ("--cluster-credentials right", "certificate"),
        ("--cluster-trust nats.pem --cluster-credentials wrong", "authorization"),
        ("--cluster-trust nats.pem --cluster-credentials missing", "cannot read missing"),
    ] {
        let refusal = site.refusal_of(options);
        assert!(refusal.contains(cause), "{refusal}");
    }
    site.start_node("a", "--cluster-trust nats.pem --cluster-credentials right");
    site.rti(0).create_federation("safe", &[]).wait().unwrap();
}

#[test]
fn a_cluster_that_cannot_be_joined_is_refused_at_the_start_without_its_password() {
    let closed = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
    for (options, cause) in [
        (format!("nats://ann:secret@{closed}"), "cannot connect to NATS at 127.0.0.1"),
        ("ftp://ann:secret@127.0.0.1".into(), "is not nats://HOST:PORT"),
        (format!("nats://{closed} --cluster-name a.b"), "letters, digits and hyphens"),
    ] {
        let (status, error) = failure_of(&format!("rti --listen 127.0.0.1:0 --cluster {options}"));
        assert!(status == 1 && error.contains(cause) && !error.contains("secret"), "{error}");
    }
}

#[test]
#[ignore = "needs nats-server"]
fn the_benchmark_passes_its_checks_on_nodes_of_its_own() {
    let site = Site::of_servers(1, "", |_| {});
    let workloads =
        "latency fanout time_messages ownership ddm late_join handover direct audience takeover";
    let figures =
        figures_of(&format!("bench {workloads} --scale 0.01 --relayed --cluster {}", site.url(0)));
    assert_eq!((figures["handover.double_owners"], figures["handover.lost_writes"]), (0.0, 0.0));
    assert!(figures["fanout.relay_peak_rss"] > 0.0 && figures["takeover.frozen_max"] > 0.0);
}
