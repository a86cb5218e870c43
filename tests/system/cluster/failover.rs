//! Three NATS servers and three nodes, of which one or another fails.

use std::{collections::BTreeMap, process::Stdio, time::Duration};

use muster_sdk::prelude::*;
use rustix::process::Signal;

use super::{
    ring::{Load, Race, Ring, RingUpdate, Runner},
    site::{NODES, Site},
};
use crate::support::{Process, eventually, figure, muster};

const AFTER_A_HOST: Duration = Duration::from_secs(5);
const AFTER_A_SERVER: Duration = Duration::from_secs(15);

fn place_of(node: &str) -> usize {
    NODES.iter().position(|it| *it == node).unwrap()
}

#[test]
#[ignore = "needs nats-server"]
fn federates_go_on_when_their_host_is_killed_and_when_the_next_one_is() {
    let site = Site::new(3);
    let race = Race::start(&site);
    let mut living = vec![0, 1, 2];
    while living.len() > 1 {
        let host = place_of(&site.host_of("ring", living[0]));
        assert!(living.contains(&host));
        living.retain(|it| *it != host);
        site.nodes[host].process.signal(Signal::KILL);
        race.goes_on();
        assert!(race.take_longest_pause() < AFTER_A_HOST);
    }
    race.finish();
}

#[test]
#[ignore = "needs nats-server"]
fn a_host_that_is_frozen_and_thawed_grants_nothing_and_then_serves_again() {
    let site = Site::new(3);
    let race = Race::start(&site);
    let host = site.host_of("ring", 0);
    let frozen = &site.nodes[place_of(&host)].process;
    frozen.signal(Signal::STOP);
    race.goes_on();
    assert!(race.take_longest_pause() < AFTER_A_HOST);

    frozen.signal(Signal::CONT);
    site.await_log(&host, "another node has taken the federation over");
    race.goes_on();
    assert_ne!(site.host_of("ring", place_of(&host)), host);
    for other in NODES.iter().filter(|it| **it != host) {
        site.nodes[place_of(other)].process.signal(Signal::KILL);
    }
    race.goes_on();
    race.finish();
}

#[test]
#[ignore = "needs nats-server"]
fn federates_go_on_when_the_server_that_leads_their_journal_is_killed() {
    let mut site = Site::new(3);
    let race = Race::start(&site);
    let leader = site.journals()[0]["cluster"]["leader"].as_str().unwrap()[1..].parse().unwrap();
    site.servers[leader] = None;
    race.goes_on();
    assert!(race.take_longest_pause() < AFTER_A_SERVER);

    eventually(|| site.rti(0).create_federation("later", &[]).wait().map_err(|it| it.to_string()));
    site.start_server(leader);
    eventually(|| {
        let replicas =
            Vec::from_iter(site.journals().iter().map(|it| it["config"]["num_replicas"].clone()));
        (replicas == [3, 3]).then_some(()).ok_or(format!("{replicas:?}"))
    });
    site.nodes[place_of(&site.host_of("ring", 0))].process.signal(Signal::KILL);
    race.goes_on();
    race.finish();
}

#[test]
#[ignore = "needs nats-server"]
fn federations_and_saves_outlast_a_crash_of_every_server_and_node() {
    let mut site = Site::new(3);
    let rti = site.rti(0);
    ["kept", "brief"].iter().for_each(|it| rti.create_federation(it, &[]).wait().unwrap());
    let mut owner =
        Federate::builder("owner").rti(&rti).model::<Ring>().join("kept").wait().unwrap();
    owner.publish(Load::ALL).wait().unwrap();
    let load = owner.register(Load::default()).wait().unwrap();
    // Each of these deletes something: records that a snapshot replaces, a placement, and a save.
    for mark in 0..30 {
        owner.update(load, Load { content: vec![mark; 700_000] }).wait().unwrap();
    }
    owner.flush().wait().unwrap();
    rti.destroy_federation("brief").wait().unwrap();
    ["first", "second", "second"].iter().for_each(|it| rti.save("kept", it).wait().unwrap());
    assert!(site.journals()[0]["state"]["first_seq"].as_u64() > Some(1));

    let before = rti.federations().wait().unwrap();
    assert!(before.len() == 1 && before[0].kept_bytes > 700_000);

    site.nodes.clear();
    site.servers.fill_with(|| None);
    (0..3).for_each(|it| site.start_server(it));
    site.start_node("d", "");
    assert_eq!(site.host_of("kept", 0), "d");
    let after = site.rti(0).federations().wait().unwrap();
    assert_eq!((after.len(), after[0].kept_bytes), (1, before[0].kept_bytes));

    // A restore wants a federate for the place of each that was saved.
    site.rti(0).evict("kept", "owner").wait().unwrap();
    let _heir = Federate::builder("owner").rti(site.rti(0)).join("kept").wait().unwrap();
    ["first", "second"].iter().for_each(|it| site.rti(0).restore("kept", it).wait().unwrap());
}

#[test]
#[ignore = "needs nats-server"]
fn a_federate_passes_over_a_node_that_is_full() {
    let mut site = Site::of_servers(1, "", |_| {});
    for (name, options) in [("a", ""), ("b", "--max-connections 1"), ("c", "")] {
        site.start_node(name, options);
    }
    let join =
        |rti: &str| Federate::builder("").rti(rti).model::<Ring>().join("ring").wait().unwrap();
    let (mut mover, _filler) = (join(&site.addresses_from(0)), join(&site.nodes[1].address));
    site.nodes[0].process.signal(Signal::KILL);
    mover.publish(Load::ALL).wait().unwrap();
}

#[test]
#[ignore = "needs nats-server"]
fn federates_go_on_when_a_node_that_only_relays_is_killed() {
    let site = Site::new(1);
    let race = Race::start(&site);
    let host = site.host_of("ring", 0);
    site.nodes[(place_of(&host) + 1) % 3].process.signal(Signal::KILL);
    race.goes_on();
    assert_eq!(site.host_of("ring", place_of(&host)), host);
    race.finish();
}

#[test]
#[ignore = "needs nats-server"]
fn without_nats_nodes_say_so_and_hold_everything_until_it_is_back() {
    let mut site = Site::new(1);
    let race = Race::start(&site);
    site.servers[0] = None;
    NODES.iter().for_each(|it| site.await_log(it, "cannot reach NATS"));
    let held_at = race.progress();
    // Each takes a second to fail, so the shortest grace runs out several times over.
    for node in [0, 1, 2] {
        let refusal = site.rti(node).federations().wait().unwrap_err();
        assert!(refusal.details().contains("cannot reach NATS"), "{refusal}");
    }
    assert_eq!(race.progress(), held_at);

    site.start_server(0);
    NODES.iter().for_each(|it| site.await_log(it, "NATS is back"));
    race.goes_on();
    race.finish();
}

#[test]
#[ignore = "needs nats-server"]
fn every_node_can_be_drained_and_replaced_in_turn_with_nothing_to_replay() {
    let mut site = Site::new(1);
    let race = Race::start(&site);
    for gone in [0, 1] {
        site.nodes[gone].process.signal(Signal::TERM);
        assert!(site.nodes[gone].process.wait().success());
        race.goes_on();
    }
    assert_eq!(site.host_of("ring", 2), "c");
    let log = site.log_of("c");
    assert!(log.contains("records=1 ") && !log.contains("lapsed"), "{log}");
    race.finish();
}

#[test]
#[ignore = "needs nats-server"]
fn direct_paths_carry_on_while_there_is_no_host_and_are_made_anew_after() {
    let site = Site::new(1);
    let [mut sender, mut receiver] = [0, 1].map(|first| {
        let builder = Federate::builder(NODES[first]).rti(&*site.addresses_from(first));
        builder.model::<Ring>().join("ring").wait().unwrap()
    });
    receiver.subscribe(Runner::ALL).wait().unwrap();
    sender.publish(Runner::ALL).wait().unwrap();
    let runner = sender.register(Runner { stride: 0 }).wait().unwrap();
    let (mut stride, mut seen) = (0, 0);
    let mut run_until = |has_arrived: &dyn Fn(&Federate<Ring>) -> bool| {
        let before = receiver.traffic().direct_received;
        eventually(|| {
            stride += 1;
            sender.update(runner, Runner { stride }).wait().unwrap();
            for event in receiver.poll() {
                if let Event::Reflected { update: RingUpdate::Runner(it), .. } = event {
                    assert!(it.stride.unwrap() >= seen, "a value went back");
                    seen = it.stride.unwrap();
                }
            }
            let is_direct = receiver.traffic().direct_received > before + 20 && seen + 5 > stride;
            (is_direct && has_arrived(&sender))
                .then_some(())
                .ok_or(format!("at {seen} of {stride}"))
        });
    };
    run_until(&|_| true);

    assert_eq!(site.host_of("ring", 0), "a");
    site.nodes.iter().for_each(|it| it.process.signal(Signal::STOP));
    run_until(&|it| !it.traffic().has_datagrams);
    run_until(&|_| true);
    site.nodes[0].process.signal(Signal::KILL);
    site.nodes[1..].iter().for_each(|it| it.process.signal(Signal::CONT));
    assert_ne!(site.host_of("ring", 1), "a");
    run_until(&|it| it.traffic().has_datagrams);
    run_until(&|_| true);
}

#[test]
#[ignore = "needs nats-server"]
fn the_demos_peers_agree_though_their_node_is_killed_in_mid_match() {
    let site = Site::new(3);
    let addresses = format!("{},{}", site.nodes[0].address, site.nodes[1].address);
    let mut demo = muster(&format!("demo --headless --rti {addresses} --figures --seconds 12"));
    let mut demo = Process::spawn(demo.stderr(Stdio::null()));
    site.await_log("a", "coordinator-2");
    assert_eq!(site.host_of("arena", 1), "a");
    site.nodes[0].process.signal(Signal::KILL);
    assert_ne!(site.host_of("arena", 1), "a");

    let figures = BTreeMap::from_iter(demo.lines.by_ref().map(|it| figure(&it.unwrap())));
    assert!(demo.wait().success());
    assert_eq!(figures["demo.divergent_peers"], 0.0);
}
