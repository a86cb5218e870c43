//! A ground station that tracks balloons until one bursts.

use std::{env, thread, time::Duration};

use muster_sdk::{DEFAULT_ADDRESS, prelude::*};

muster_sdk::model!("weather.toml");

fn main() -> Result<(), Exception> {
    let rti = Rti::at(&env::args().nth(1).unwrap_or(DEFAULT_ADDRESS.into()));
    let mut federate =
        Federate::builder("station").rti(rti).model::<Weather>().join("sky").wait()?;
    federate.subscribe(Balloon::ALTITUDE).wait()?;
    federate.subscribe_interaction(Burst::CLASS).wait()?;
    println!("watching the sky");

    loop {
        for event in federate.poll() {
            match event {
                Event::Discovered { .. } => println!("a balloon is up"),
                Event::Reflected { update: WeatherUpdate::Balloon(balloon), .. } => {
                    balloon.altitude.inspect(|altitude| println!("{altitude} m"));
                }
                Event::Received { interaction: WeatherInteraction::Burst(burst), .. } => {
                    println!("it burst at {} m", burst.altitude);
                    return federate.resign().wait();
                }
                Event::Refused { exception, .. } => eprintln!("{exception}"),
                Event::ConnectionLost { reason, .. } => return Err(reason),
                _ => {}
            }
        }
        // Draw the frame here.
        thread::sleep(Duration::from_millis(16));
    }
}
