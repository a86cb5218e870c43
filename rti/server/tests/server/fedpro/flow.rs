//! A standard federate that does not read.

use std::time::Duration;

use muster_proto::fedpro::frame::Type;

use super::{client::Client, notation::open, site::Site};
use crate::peer::rti_with;

const SIZE: usize = 100_000;
/// Far more than the buffers of two sockets hold.
const COUNT: usize = 300;

async fn pair(stall: Duration, attribute: &str) -> (Site, Client, Client) {
    let rti = rti_with(|it| (it.stall, it.backlog_bytes) = (stall, 200_000));
    let site = Site::with(rti, |_| {}).await;
    let (mut slow, mut feeder) = (site.member("slow").await, site.member("feeder").await);
    slow.run(&format!("subscribeObjectClassAttributes Item [{attribute}]")).await;
    feeder.run(&format!("publishObjectClassAttributes Item [{attribute}]")).await;
    feeder.run("registerObjectInstance Item => one").await;
    slow.run("<- discoverObjectInstance one Item * feeder").await;
    (site, slow, feeder)
}

/// Each update's tag is its number.
async fn feed(mut feeder: Client, attribute: &'static str) {
    let update = format!("updateAttributeValues one [({attribute} {})] 000", "x".repeat(SIZE));
    let mut update = feeder.encode(&update);
    for number in 0..COUNT {
        update.truncate(update.len() - 3);
        update.extend(format!("{number:03}").bytes());
        assert_eq!(feeder.refusal(&update).await, None);
    }
}

async fn next_number(slow: &mut Client) -> usize {
    let (header, payload) = slow.next().await.unwrap();
    assert_eq!(header.kind, Type::CallbackRequest);
    let (_, update) = open("CallbackRequest", payload);
    let tag = update.get_field_by_name("userSuppliedTag").unwrap();
    str::from_utf8(tag.as_bytes().unwrap()).unwrap().parse().unwrap()
}

#[tokio::test]
async fn it_holds_back_its_feeders_responses_and_loses_nothing() {
    let (site, mut slow, feeder) = pair(Duration::from_secs(3600), "Load").await;
    let feeding = tokio::spawn(feed(feeder, "Load"));
    site.until(|all| all[0].backlog_bytes > 200_000).await;
    assert!(!feeding.is_finished());
    for number in 0..COUNT {
        assert_eq!(next_number(&mut slow).await, number);
        let all = site.rti.federations(None).await.unwrap();
        assert!(all[0].federates[0].backlog_bytes < 2 << 20);
    }
    feeding.await.unwrap();
}

#[tokio::test]
async fn it_is_evicted_if_it_stalls_its_feeder() {
    let (site, _slow, feeder) = pair(Duration::from_millis(100), "Load").await;
    feed(feeder, "Load").await;
    site.until(|all| all.iter().all(|it| it.member.as_ref().unwrap().name != "slow")).await;
}

#[tokio::test]
async fn best_effort_updates_slow_no_one_and_end_on_the_newest() {
    let (_site, mut slow, feeder) = pair(Duration::from_secs(3600), "Place").await;
    feed(feeder, "Place").await;
    let mut received = 1;
    while next_number(&mut slow).await != COUNT - 1 {
        received += 1;
    }
    assert!(received < COUNT / 2, "{received}");
}
