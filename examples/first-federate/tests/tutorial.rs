//! The tutorial shows these very files, and they print what it says.

use std::{
    future,
    io::{BufRead, BufReader, Read},
    process::{Command, Stdio},
};

use muster_rti_server::{GrpcListener, Rti};

fn tutorial_shows(text: &str) -> bool {
    let unix = |text: &str| text.replace("\r\n", "\n");
    unix(include_str!("../../../docs/tutorial.md")).contains(&format!("\n{}```", unix(text)))
}

#[test]
fn the_tutorial_shows_each_file_whole() {
    assert!(tutorial_shows(include_str!("../weather.toml")));
    assert!(tutorial_shows(include_str!("../src/bin/balloon.rs")));
    assert!(tutorial_shows(include_str!("../src/bin/station.rs")));
}

#[tokio::test]
async fn the_station_prints_what_the_tutorial_says() {
    let listener = GrpcListener::bind("127.0.0.1:0").await.unwrap();
    let address = listener.address().to_string();
    tokio::spawn(listener.serve(Rti::default(), future::pending()));

    let printed = tokio::task::spawn_blocking(move || {
        let mut station = Command::new(env!("CARGO_BIN_EXE_station"));
        let mut station = station.arg(&address).stdout(Stdio::piped()).spawn().unwrap();
        let (mut output, mut printed) =
            (BufReader::new(station.stdout.take().unwrap()), String::new());
        output.read_line(&mut printed).unwrap();
        assert!(
            Command::new(env!("CARGO_BIN_EXE_balloon")).arg(&address).status().unwrap().success()
        );
        output.read_to_string(&mut printed).unwrap();
        assert!(station.wait().unwrap().success());
        printed
    });
    let printed = printed.await.unwrap();
    assert!(printed.lines().count() > 2 && tutorial_shows(&printed), "{printed}");
}
