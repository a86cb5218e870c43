//! What a cluster relies on NATS for, tried on the version that is installed.

use std::time::Duration;

use async_nats::jetstream::{context::PublishErrorKind, message::PublishMessage, stream::Config};
use futures_util::future::join_all;

use super::site::{Site, until};

async fn stream(site: &Site, duplicate_window: Duration) {
    let (name, subjects) = ("s".into(), vec!["s".into()]);
    let config =
        Config { name, subjects, duplicate_window, allow_rollup: true, ..Config::default() };
    site.context.create_stream(config).await.unwrap();
}

async fn publish(site: &Site, message: PublishMessage) -> Result<u64, PublishErrorKind> {
    let sent = site.context.send_publish("s", message).await.map_err(|it| it.kind())?;
    sent.await.map(|it| it.sequence).map_err(|it| it.kind())
}

#[tokio::test]
#[ignore = "needs nats-server"]
async fn a_message_is_limited_to_a_mebibyte_with_its_headers() {
    let site = Site::new().await;
    stream(&site, Duration::ZERO).await;
    assert_eq!(site.client.max_payload(), 1 << 20);
    let of =
        |bytes| PublishMessage::build().expected_last_sequence(0).payload(vec![0; bytes].into());
    assert_eq!(publish(&site, of(1 << 20)).await, Err(PublishErrorKind::MaxPayloadExceeded));
    assert_eq!(publish(&site, of(1 << 19)).await, Ok(1));
}

#[tokio::test]
#[ignore = "needs nats-server"]
async fn of_those_who_expect_one_sequence_one_succeeds_even_with_rollups() {
    let site = Site::new().await;
    stream(&site, Duration::ZERO).await;
    for last in 0..5 {
        let rivals = (0..8).map(|_| {
            publish(
                &site,
                PublishMessage::build().expected_last_sequence(last).header("Nats-Rollup", "sub"),
            )
        });
        let mut outcomes = join_all(rivals).await;
        outcomes.retain(|it| *it != Err(PublishErrorKind::WrongLastSequence));
        assert_eq!(outcomes, [Ok(last + 1)]);
        assert_eq!(site.context.get_stream("s").await.unwrap().cached_info().state.messages, 1);
    }
}

#[tokio::test]
#[ignore = "needs nats-server"]
async fn a_repeat_is_stored_again_once_the_duplicate_window_has_passed() {
    let site = Site::new().await;
    stream(&site, Duration::from_millis(200)).await;
    let repeat = async || publish(&site, PublishMessage::build().message_id("same")).await.unwrap();
    assert_eq!(repeat().await, 1);
    until(async || (repeat().await == 2).then_some(())).await;
}

#[tokio::test]
#[ignore = "needs nats-server"]
async fn a_key_expires_without_a_trace_and_can_be_created_again() {
    let site = Site::new().await;
    let (name, subjects) = ("KV_b".into(), vec!["$KV.b.>".into()]);
    let max_age = Duration::from_millis(200);
    let config =
        Config { name, subjects, max_age, max_messages_per_subject: 1, ..Config::default() };
    site.context.create_stream(config).await.unwrap();
    let bucket = site.context.get_key_value("b").await.unwrap();
    bucket.update("key", "first".into(), 0).await.unwrap();
    until(async || bucket.entry("key").await.unwrap().is_none().then_some(())).await;
    bucket.update("key", "second".into(), 0).await.unwrap();
}
