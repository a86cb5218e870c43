//! `chat NAME [RTI]` sends each line that is typed, and "NAME: TEXT" to that participant alone.

use std::{
    collections::BTreeMap,
    env, io,
    sync::mpsc::{self, TryRecvError},
    thread,
    time::Duration,
};

use muster_sdk::{DEFAULT_ADDRESS, prelude::*};

muster_sdk::model!("chat.toml");

type Others = BTreeMap<ObjectHandle, String>;

fn main() -> Result<(), Exception> {
    let name = env::args().nth(1).unwrap_or("Rust".into());
    let rti = Rti::at(&env::args().nth(2).unwrap_or(DEFAULT_ADDRESS.into()));
    let mut federate = Federate::builder(&name).rti(rti).model::<Chat>().join("ChatRoom").wait()?;
    federate.publish(Participant::ALL).wait()?;
    federate.subscribe(Participant::NAME).wait()?;
    federate.publish_interaction(Communication::CLASS).wait()?;
    federate.subscribe_interaction(Communication::CLASS).wait()?;
    federate.publish_directed(Participant::ALL, Communication::CLASS).wait()?;
    federate.subscribe_directed(Participant::ALL, Communication::CLASS).wait()?;
    let me = federate.register(Participant { name: name.clone() }).wait()?;
    println!("you are in the room; end with an empty line");

    let (typing, typed) = mpsc::channel();
    thread::spawn(move || {
        io::stdin().lines().map_while(Result::ok).try_for_each(|it| typing.send(it))
    });
    let mut others = Others::new();
    loop {
        match federate.wait_for(Duration::from_millis(20))? {
            // A standard federate has no current values, and asks the owner for them.
            Some(Event::UpdateRequested { .. }) => {
                federate.update(me, Participant { name: name.clone() }).wait()?
            }
            Some(Event::Discovered { object, .. }) => {
                drop(federate.request_update(object, Participant::NAME))
            }
            Some(event) => show(event, &mut others),
            None => {}
        }
        match typed.try_recv() {
            Ok(line) if !line.is_empty() => say(&mut federate, &line, &others)?,
            Ok(_) | Err(TryRecvError::Disconnected) => return federate.resign().wait(),
            Err(TryRecvError::Empty) => {}
        }
    }
}

fn say(federate: &mut Federate<Chat>, line: &str, others: &Others) -> Result<(), Exception> {
    let sender = federate.name().to_owned();
    let private = |(object, name): (&ObjectHandle, &String)| {
        Some((*object, line.strip_prefix(name)?.strip_prefix(": ")?))
    };
    match others.iter().find_map(private) {
        Some((to, text)) => {
            federate.send_to(to, Communication { sender, message: text.into() }).wait()
        }
        None => federate.send(Communication { sender, message: line.into() }).wait(),
    }
}

fn show(event: Event<Chat>, others: &mut Others) {
    match event {
        Event::Reflected { object, update: ChatUpdate::Participant(update), .. } => {
            if let Some(name) = update.name
                && others.insert(object, name.clone()).is_none()
            {
                println!("[{name} is here]");
            }
        }
        Event::Removed { object, .. } => {
            others.remove(&object).inspect(|name| println!("[{name} has left]"));
        }
        Event::Received { interaction: ChatInteraction::Communication(it), target, .. } => {
            let manner = if target.is_some() { ", privately" } else { "" };
            println!("{}{manner}: {}", it.sender, it.message);
        }
        Event::Refused { exception, .. } => eprintln!("{exception}"),
        _ => {}
    }
}
