//! A balloon that climbs until it bursts.

use std::{env, time::Duration};

use muster_sdk::{DEFAULT_ADDRESS, prelude::*};

muster_sdk::model!("weather.toml");

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Exception> {
    let rti = Rti::at(&env::args().nth(1).unwrap_or(DEFAULT_ADDRESS.into()));
    let mut federate = Federate::builder("").rti(rti).model::<Weather>().join("sky").await?;
    federate.publish(Balloon::ALL).await?;
    federate.publish_interaction(Burst::CLASS).await?;

    let mut state = Balloon { position: Position { east: 3.0, north: 4.0 }, altitude: 0.0 };
    let balloon = federate.register(state.clone()).await?;
    while state.altitude < 500.0 {
        tokio::time::sleep(Duration::from_millis(200)).await;
        state.altitude += 100.0;
        federate.update(balloon, state.clone()).await?;
    }

    federate.send(Burst { altitude: state.altitude }).await?;
    federate.resign().await
}
