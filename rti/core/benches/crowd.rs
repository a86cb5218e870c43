//! Prints how much more a call costs with 2,000 federates standing by than with 2.

#[allow(unused, reason = "the tests use the rest")]
#[path = "../tests/services/harness/mod.rs"]
mod harness;

use std::time::{Duration, Instant};

use muster_proto::FederateHandle;

use crate::harness::*;

const CROWD: u64 = 2_000;

/// With every advisory on, A updates #1 in region 1, and B has region 2 beside it.
fn stage() -> World {
    let switches = ["attribute_scope", "attribute_relevance", "object_class_relevance"]
        .into_iter()
        .chain(["interaction_relevance"]);
    World::with_switches(&String::from_iter(switches.map(|it| format!("{it}_advisory = true\n"))))
        .given(A, [publish("Star", "Glow"), region(&[("Far", 0..1)])])
        .given(A, [register_in("Star", "Glow", &[1])])
        .given(B, [region(&[("Far", 1..2)]), subscribe_in("Star", "Glow", &[2])])
}

fn move_to(region: u64, place: u64) -> Service {
    commit(&[(region, &[("Far", place..place + 1)])])
}

/// Each bystander makes its calls, given the number of the region that it would create.
fn measure(name: &str, bystander: fn(u64) -> Vec<Service>, round: &[(FederateHandle, Service)]) {
    let mut worlds = [2, CROWD].map(|count| {
        (0..count).fold(stage(), |mut world, n| {
            world.join(named("")).succeeds();
            world.given(FederateHandle::from_raw(4 + n as u32), bystander(3 + n))
        })
    });
    let mut best = [Duration::MAX; 2];
    for _ in 0..100 {
        for (world, best) in worlds.iter_mut().zip(&mut best) {
            let start = Instant::now();
            round.iter().for_each(|(from, call)| drop(world.call(*from, call.clone()).succeeds()));
            *best = start.elapsed().min(*best);
        }
    }
    let [alone, crowded] = best;
    println!("crowd.{name} {:.2} times", crowded.as_secs_f64() / alone.as_secs_f64());
}

fn watching_from(place: u64, own: u64) -> Vec<Service> {
    vec![region(&[("Far", place..place + 1)]), subscribe_in("Star", "Glow", &[own])]
}

fn main() {
    measure(
        "update_among_those_who_moved_away",
        |own| [watching_from(0, own), vec![move_to(own, own)]].concat(),
        &[(B, move_to(2, 0)), (A, update(1, "Glow")), (B, move_to(2, 1)), (A, update(1, "Glow"))],
    );
    measure(
        "registration_among_subscribers_elsewhere",
        |own| watching_from(own, own),
        &[(A, register_in("Star", "Glow", &[1]))],
    );
    measure(
        "coming_into_view_among_watchers",
        |own| watching_from(0, own),
        &[(B, move_to(2, 0)), (B, move_to(2, 1))],
    );
    measure(
        "publishing_attributes_among_passive_subscribers",
        |_| vec![passively(subscribe("Body", "Colour"))],
        &[(A, publish("Body", "Colour")), (A, unpublish_class("Body"))],
    );
    measure(
        "publishing_interactions_among_passive_subscribers",
        |_| vec![passively(subscribe_interaction("Ping"))],
        &[(A, publish_interaction("Ping"))],
    );
}
