//! Both ends over memory. The SDK's tests have the client meet a general HTTP/2 server.

use std::task::Waker;

use tokio::io::{Join, duplex, join};

use super::*;
use crate::ExceptionKind;

type Scripted = SoleLink<Join<Cursor<Vec<u8>>, Vec<u8>>>;

fn context() -> Context<'static> {
    Context::from_waker(Waker::noop())
}

/// A client whose server sends these frames and then closes.
fn hearing(frames: &[(u8, u8, u32, &[u8])]) -> Scripted {
    let mut script = BytesMut::new();
    for &(kind, flags, stream, payload) in frames {
        put_frame(&mut script, kind, flags, stream, payload);
    }
    SoleLink::client(join(Cursor::new(script.to_vec()), Vec::new()), "http", "host:1", None)
}

fn receive_all(link: &mut Scripted) -> Result<Vec<Bytes>, ExceptionKind> {
    let receive = || match link.poll_receive(&mut context()) {
        Poll::Ready(received) => received.map_err(|fault| fault.kind()).transpose(),
        Poll::Pending => unreachable!("a script never waits"),
    };
    std::iter::from_fn(receive).collect()
}

/// The frames that a client has written since its opening.
fn written(link: Scripted) -> Vec<Frame> {
    let mut bytes = BytesMut::from(&link.into_io().writer()[PREFACE.len()..]);
    std::iter::from_fn(|| Frame::take(&mut bytes).unwrap()).skip(3).collect()
}

#[test]
fn batches_of_any_size_cross_a_pipe_of_any_width() {
    for (width, largest) in [(1, 3_000), (7, 70_000), (1 << 16, 3 << 20)] {
        let (near, far) = duplex(width);
        let mut ends = [
            SoleLink::client(near, "http", &"h".repeat(300), Some(&"a".repeat(127))),
            SoleLink::server(far),
        ];
        let batches =
            [1, 4, largest, 5].map(|size| (0..size).map(|at| at as u8).collect::<Bytes>());
        let mut unsent = [batches.iter().cloned(), batches.iter().cloned()];
        let (mut received, mut ended) = ([Vec::new(), Vec::new()], [false; 2]);
        while ended != [true; 2] {
            for side in 0..2 {
                let _ = ends[side].poll_send(&mut context(), || Poll::Ready(unsent[side].next()));
                match ends[side].poll_receive(&mut context()) {
                    Poll::Ready(Ok(Some(batch))) => received[side].push(batch),
                    Poll::Ready(outcome) => ended[side] = outcome.unwrap().is_none(),
                    Poll::Pending => {}
                }
            }
        }
        for mut received in received {
            let with_signs_of_life = received.len();
            received.retain(|batch| !batch.is_empty());
            assert!(received == batches, "width {width}");
            assert!(with_signs_of_life - received.len() > largest / (READ_BYTES + width));
        }
    }
}

#[test]
fn a_client_is_told_by_its_opening() {
    let mut client = hearing(&[]);
    let _ = client.poll_send(&mut context(), || Poll::Pending);
    let mut opening = client.into_io().writer()[..PREFACE.len() + HEADER_BYTES + 2].to_vec();
    assert!(SoleLink::is_opened_by(&opening) && !SoleLink::is_opened_by(&opening[..30]));
    *opening.last_mut().unwrap() ^= 1;
    assert!(!SoleLink::is_opened_by(&opening));
}

#[test]
fn a_server_says_nothing_on_the_stream_until_the_client_has_opened_it() {
    let mut server = SoleLink::server(join(Cursor::new(PREFACE.to_vec()), Vec::new()));
    assert!(server.poll_send(&mut context(), || Poll::Ready(Some("early".into()))).is_pending());
    let mut bytes = BytesMut::from(&server.into_io().writer()[..]);
    let frames = std::iter::from_fn(|| Frame::take(&mut bytes).unwrap());
    assert!(frames.map(|frame| frame.stream).eq([CONNECTION; 2]));
}

#[test]
fn padding_and_the_bounds_of_frames_do_not_show() {
    let mut link = hearing(&[
        (DATA, 0, STREAM, b"\0\0\0\0\x01a\0\0"),
        (0xee, 0, CONNECTION, b"an extension"),
        (DATA, 0x8, STREAM, b"\x02\0\0\x02b##"),
        (DATA, END_STREAM, STREAM, b"c\0\0\0\0\x01d"),
        (DATA, 0, STREAM, b"\0\0\0\0\x01e"),
    ]);
    assert_eq!(receive_all(&mut link).unwrap(), ["a", "bc", "d"]);
}

#[test]
fn sending_keeps_to_the_peers_window_and_answers_its_settings_and_pings() {
    let mut link = hearing(&[
        (SETTINGS, 0, CONNECTION, b"\0\x04\0\0\0\x08"),
        (PING, 0, CONNECTION, b"12345678"),
        (PING, ACK, CONNECTION, b"not ours"),
        (WINDOW_UPDATE, 0, STREAM, b"\0\0\0\x02"),
    ]);
    receive_all(&mut link).unwrap();
    assert!(link.poll_send(&mut context(), || Poll::Ready(Some("0123456789".into()))).is_pending());
    let frames: Vec<_> =
        written(link).into_iter().map(|it| (it.kind, it.flags, it.payload)).collect();
    let data = Bytes::from_static(b"\0\0\0\0\x0a01234");
    assert_eq!(
        frames,
        [(SETTINGS, ACK, "".into()), (PING, ACK, "12345678".into()), (DATA, 0, data)]
    );
}

#[test]
fn the_window_is_opened_again_before_it_is_used_up() {
    let mut link = hearing(&[(DATA, 0, STREAM, b"\0\0\0\0\0")]);
    link.window_used = WINDOW / 2 - 5;
    receive_all(&mut link).unwrap();
    let _ = link.poll_send(&mut context(), || Poll::Pending);
    let updates =
        written(link).into_iter().map(|mut it| (it.kind, it.stream, it.payload.get_u32()));
    assert!(updates.eq([CONNECTION, STREAM].map(|stream| (WINDOW_UPDATE, stream, WINDOW / 2))));
}

#[test]
fn faults_have_names() {
    let fault = |frames: &[_]| receive_all(&mut hearing(frames)).unwrap_err();
    assert_eq!(fault(&[(DATA, 0, STREAM, b"\0\xff\0\0\0")]), MessageTooLarge);
    assert_eq!(fault(&[(DATA, 0, STREAM, b"\x01\0\0\0\0")]), MalformedMessage);
    assert_eq!(fault(&[(DATA, 0x8, STREAM, b"\x09")]), MalformedMessage);
    assert_eq!(fault(&[(HEADERS, 0, 3, b"")]), MalformedMessage);
    assert_eq!(fault(&[(DATA, 0, STREAM, &[0; MAX_FRAME_BYTES + 1])]), MalformedMessage);
    assert_eq!(fault(&[(PING, 0, CONNECTION, &b"12345678"[..]); 1001]), MalformedMessage);
}

#[test]
fn arbitrary_frames_end_in_a_named_fault_or_the_end_of_the_call() {
    for seed in 0..3000 {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut payload = || {
            Vec::from_iter((0..random.u8(..13)).map(|_| [0, 0, 0, 4, 5, 255][random.usize(..6)]))
        };
        let payloads = [payload(), payload(), payload(), payload()];
        let frames = payloads
            .each_ref()
            .map(|it| (random.u8(..10), random.u8(..16), random.u32(..2), &it[..]));
        let mut link = hearing(&frames);
        let outcome = receive_all(&mut link);
        assert!(matches!(outcome, Ok(_) | Err(MalformedMessage | MessageTooLarge)), "seed {seed}");
        let mut batches = [Bytes::from(vec![0; 20_000])].into_iter();
        let _ = link.poll_send(&mut context(), || Poll::Ready(batches.next()));
    }
}
