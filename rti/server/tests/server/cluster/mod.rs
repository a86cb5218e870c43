//! Nodes as the wire and the journal show them. `tests/system/cluster` kills real ones.

mod assumptions;
mod journal;
mod relaying;
mod site;
mod takeover;

use muster_proto::v1::{
    self, JoinFederationExecution, call::Service, callback::Kind, reply::Outcome,
};

use crate::peer::{Peer, harmless, joining, module};

const MORE: &str = "
[interactions.Shout]
parameters.Load = 'bytes'
[interactions.Whisper]
transport = 'best-effort'
parameters.Load = 'bytes'
";

fn lasting(name: &str) -> JoinFederationExecution {
    let mut request =
        JoinFederationExecution { fails_over: true, handovers: true, ..joining(name) };
    request.modules.push(module(MORE));
    request
}

impl Peer {
    fn interaction(&self, name: &str) -> (u32, u32) {
        let model = muster_fom::Model::from_json(&self.joined.model).unwrap();
        let class = model.find_interaction_class(name).unwrap();
        (class.raw(), model.find_parameter(class, "Load").unwrap().raw())
    }

    async fn declare(&mut self, name: &str) {
        let class = self.interaction(name).0;
        let subscription = v1::SubscribeInteractionClass { class, ..Default::default() };
        self.call(Service::PublishInteractionClass(v1::Class { class })).await.unwrap();
        self.call(Service::SubscribeInteractionClass(subscription)).await.unwrap();
    }

    fn tell(&mut self, (class, handle): (u32, u32), data: Vec<u8>) {
        let values = vec![v1::Value { handle, data: data.into() }];
        let call = v1::SendInteraction { class, values, ..Default::default() };
        self.send(Service::SendInteraction(call));
    }

    /// All that comes before the answer to a call that is made now.
    async fn so_far(&mut self) -> Vec<Kind> {
        let (number, mut callbacks) = (self.send(harmless()), Vec::new());
        loop {
            match self.next().await.expect("the link ended first") {
                Kind::Reply(it) if it.call == number => return callbacks,
                Kind::Reply(it) if matches!(it.outcome, Some(Outcome::Exception(_))) => {
                    panic!("{it:?}")
                }
                callback => callbacks.push(callback),
            }
        }
    }
}

/// The first byte of each update's value.
fn marks(callbacks: Vec<Kind>) -> Vec<u8> {
    let mark = |it| match it {
        Kind::ReflectAttributeValues(it) => Some(it.values[0].data[0]),
        _ => None,
    };
    callbacks.into_iter().filter_map(mark).collect()
}
