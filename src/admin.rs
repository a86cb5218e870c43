//! `muster admin`

use anyhow::Result;
use clap::{Args, Subcommand};

use crate::place::{Address, Place};

#[derive(Subcommand)]
pub enum Admin {
    /// End a federate's membership, as if it had been lost
    Evict {
        /// The federate's name
        federate: String,
        #[command(flatten)]
        place: Place,
    },
    /// Stop the traffic of a class and its subclasses
    Off(ClassSwitch),
    /// Restart it. Subscribers to objects get the current values
    On(ClassSwitch),
    /// Save a federation, and wait until it is written
    Save(Snapshot),
    /// Take a federation back to a save, and wait until all have restored
    Restore(Snapshot),
    /// Destroy a federation
    Destroy {
        /// Its name
        federation: String,
        /// Evict whoever is joined
        #[arg(long)]
        force: bool,
        #[command(flatten)]
        address: Address,
    },
}

#[derive(Args)]
pub struct ClassSwitch {
    /// The name or the path of an object class or an interaction class
    class: String,
    #[command(flatten)]
    place: Place,
}

#[derive(Args)]
pub struct Snapshot {
    /// The save's label
    label: String,
    #[command(flatten)]
    place: Place,
}

impl Admin {
    pub fn run(self) -> Result<()> {
        let task = match self {
            Self::Evict { federate, place } => {
                place.find().map(|(rti, it)| rti.evict(&it, &federate))
            }
            Self::Off(it) => {
                it.place.find().map(|(rti, name)| rti.switch_class(&name, &it.class, false))
            }
            Self::On(it) => {
                it.place.find().map(|(rti, name)| rti.switch_class(&name, &it.class, true))
            }
            Self::Save(it) => it.place.find().map(|(rti, name)| rti.save(&name, &it.label)),
            Self::Restore(it) => it.place.find().map(|(rti, name)| rti.restore(&name, &it.label)),
            Self::Destroy { federation, force: true, address } => {
                Ok(address.rti().end_federation(&federation))
            }
            Self::Destroy { federation, address, .. } => {
                Ok(address.rti().destroy_federation(&federation))
            }
        };
        Ok(task?.wait()?)
    }
}
