use crate::support::*;

#[test]
fn every_workload_passes_its_checks_and_prints_its_figures() {
    let figures = figures_of("bench --scale 0.01");
    for name in [
        "latency.rtt_p50",
        "latency.rtt_p99",
        "throughput.reflections",
        "fanout.reflections",
        "time.grants_per_federate",
        "time_messages.grants_per_federate",
        "ownership.transfers",
        "ddm.updates_sent",
        "ddm.filtering_correct",
        "ddm_unfiltered.updates_sent",
        "late_join.register",
        "regions.moves",
        "regions.advisories",
        "idle.federates",
        "audience.delivered_percent",
        "cores.moves_alone",
        "isolation.p99_beside",
        "isolation.flood",
        "handover.transfers",
        "handover.late_writes",
        "slow_observer.p99_observed",
        "late_join.join_and_discover",
        "ghosts.bytes_per_car",
        "rollback.states_compared",
        "failover.killed_max",
        "collisions.hits",
        "collisions.by_ray_shape_tests",
        "direct.rtt_p50",
        "direct.datagram_percent",
        "direct.relayed_rtt_p50",
        "direct.relayed_datagram_percent",
    ] {
        assert!(figures[name] > 0.0, "{name}");
    }
    assert_eq!(figures["ddm.unwanted_reflections"], 0.0);
    assert_eq!(figures["crowd.delivered_percent"], 100.0);
    assert!((15.0..25.0).contains(&figures["regions.mean_matches"]));
    assert_eq!(figures["rollback.divergent_peers"], 0.0);
    // 4 rounds, in each of which 4 subscribers get 900 updates that they do not want.
    assert_eq!(figures["ddm_unfiltered.unwanted_reflections"], 14_400.0);
    for (name, count) in [("transfers_made", 1000.0), ("lost_writes", 0.0), ("double_owners", 0.0)]
    {
        assert_eq!(figures[&format!("handover.{name}")], count, "{name}");
    }
}

#[test]
fn federates_that_resign_or_are_killed_in_a_soak_leave_nothing_behind() {
    let figures = figures_of("bench soak --scale 0.004");
    assert!(figures["soak.resigned"] > 0.0 && figures["soak.killed"] > 0.0);
}

#[test]
fn the_slow_observer_falls_behind_and_ends_with_the_current_values() {
    let figures = figures_of("bench slow_observer --scale 0.1");
    assert_eq!(figures["slow_observer.observer_current_objects"], 200.0);
    // Of 20,000 updates.
    assert!((200.0..20_000.0).contains(&figures["slow_observer.observer_reflections"]));
    assert_eq!(figures["slow_observer.pings"], 4000.0);
}

#[test]
fn an_operator_switches_a_class_off_and_on_and_status_shows_it() {
    let (_rti, address) = Process::listening("rti");
    let builder = muster_sdk::Federate::builder("one").rti(&*address);
    let _federate = builder.model::<muster_arena::Arena>().join("arena").wait().unwrap();
    let admin = |order: &str| format!("admin {order} --federation arena --rti {address}");
    for (order, is_off) in [("off Mecha", true), ("on Mecha", false)] {
        stdout_of(&admin(order));
        let status = stdout_of(&format!("status --rti {address}"));
        assert_eq!(
            status.contains("\n  HLAobjectRoot.Body.Mecha is switched off\n"),
            is_off,
            "{status}"
        );
    }
    let (status, error) = failure_of(&admin("off Mehca"));
    assert!(status == 1 && error.contains("Mecha"), "{error}");
}

#[test]
fn the_benchmark_and_the_demo_use_a_running_rti_and_leave_nothing_in_it() {
    let (_rti, address) = Process::listening("rti --threads 2");
    assert!(
        figures_of(&format!("bench fanout --scale 0.01 --rti {address}"))["fanout.reflections"]
            > 0.0
    );
    assert_eq!(
        figures_of(&format!("demo --bots 2 --seconds 0.1 --figures --rti {address}"))["demo.federates"],
        5.0
    );
    assert_eq!(stdout_of(&format!("status --rti {address}")), "no federations\n");
}

#[test]
fn status_shows_a_federates_name_as_text() {
    let (_rti, address) = Process::listening("rti");
    let builder =
        muster_sdk::Federate::builder("two\nlines\x1b[2J").rti(&*address).federate_type("odd");
    let _federate = builder.model::<muster_arena::Arena>().join("arena").wait().unwrap();
    let expected = r"arena: 1 federates, 0 objects, 0 B of values
  FEDERATE             TYPE  OWNS  TIME  BACKLOG
  two\nlines\u{1b}[2J  odd      0     -  0 B
";
    assert_eq!(stdout_of(&format!("status --rti {address}")), expected);
}

#[test]
fn without_an_rti_each_command_says_how_to_start_one() {
    // Bound, so that no other test gets the port, but not listening.
    let socket = tokio::net::TcpSocket::new_v4().unwrap();
    socket.bind("127.0.0.1:0".parse().unwrap()).unwrap();
    let address = socket.local_addr().unwrap();
    for command in ["status", "why", "mecha --bot", "coordinator", "observer", "demo", "bench"] {
        let (status, error) = failure_of(&format!("{command} --rti {address}"));
        assert!(
            status == 1 && error.contains(&format!("`muster rti --listen {address}`")),
            "{error}"
        );
    }
}

#[test]
fn a_port_that_is_taken_is_a_failure_that_names_it() {
    let (_rti, address) = Process::listening("rti");
    for command in ["rti", "demo"] {
        let (status, error) = failure_of(&format!("{command} --listen {address}"));
        assert!(status == 1 && error.contains(&format!("cannot listen on {address}")), "{error}");
    }
}

#[test]
fn bad_usage_has_status_2() {
    for arguments in [
        "demo --seconds -1",
        "demo --seconds NaN",
        "demo --bots x",
        "bench nap",
        "mecha --bot --net delay=50",
        "bench --scale 0",
        "admin off",
    ] {
        assert_eq!(failure_of(arguments).0, 2, "{arguments}");
    }
}

#[test]
fn the_demo_plays_on_a_bad_link_and_on_a_server_without_datagrams() {
    let (_rti, address) = Process::listening("rti --no-datagrams");
    let net = "--net delay=5ms,jitter=2ms,loss=5%";
    for rti in [format!("--rti {address}"), "--listen 127.0.0.1:0".into()] {
        let figures = figures_of(&format!("demo --bots 2 --seconds 1 --figures {net} {rti}"));
        assert_eq!(figures["demo.federates"], 5.0);
    }
}
