//! What a random federate does next. Most moves are plausible, and the rest have to be refused.

use std::ops::Range;

use fastrand::Rng;
use muster_proto::FederateHandle;

use super::shadow::Shadow;
use crate::harness::*;

#[derive(Clone, Debug)]
pub enum Move {
    Join,
    Lose(FederateHandle),
    Call(FederateHandle, Service),
}

impl Move {
    pub fn make(&self, world: &mut World) -> Step {
        match self {
            Self::Join => world.join(named("")),
            Self::Lose(federate) => world.lose(*federate),
            Self::Call(from, service) => world.call(*from, service.clone()),
        }
    }

    pub fn pick(random: &mut Rng, shadow: &Shadow) -> Self {
        let Some(&from) = random.choice(&shadow.federates) else { return Self::Join };
        let action = ResignAction::try_from(random.i32(1..=6)).unwrap();
        match random.u32(..400) {
            0..40 if shadow.federates.len() < 4 => Self::Join,
            40 => Self::Lose(from),
            41..44 => Self::Call(from, resign(action)),
            44..48 => Self::Call(from, set_directive(action)),
            _ => Self::Call(from, Caller { random, shadow, from }.call()),
        }
    }
}

struct Caller<'a> {
    random: &'a mut Rng,
    shadow: &'a Shadow,
    from: FederateHandle,
}

impl Caller<'_> {
    fn call(&mut self) -> Service {
        match self.random.u32(..20) {
            0..3 => self.declaration(),
            3..5 => self.interaction(),
            5..9 => self.region_move(),
            9..13 => self.object_move(),
            _ => self.ownership_move(),
        }
    }

    fn declaration(&mut self) -> Service {
        let (class, attributes) = self.class_attributes();
        let regions = self.regions();
        match self.random.u32(..16) {
            0..3 => publish(class, &attributes),
            3..6 => publish(class, if class == "Ball" { BALL } else { BODY }),
            6 => unpublish(class, &attributes),
            7..9 => self.perhaps_passive(subscribe(class, &attributes)),
            9 => unsubscribe(class, &attributes),
            10 => unsubscribe_class(class),
            11..15 => self.perhaps_passive(subscribe_in(class, &attributes, &regions)),
            _ => unsubscribe_in(class, if class == "Ball" { BALL } else { BODY }, &regions),
        }
    }

    fn interaction(&mut self) -> Service {
        let (class, regions) = (self.one_of(&["Noise", "Shout"]), self.regions());
        match self.random.u32(..12) {
            0..2 => publish_interaction(class),
            2 => subscribe_interaction(class),
            3 => unsubscribe_interaction(class),
            4..6 => subscribe_interaction_in(class, &regions),
            6 => unsubscribe_interaction_in(class, &regions),
            7 => send(class, "Volume"),
            _ => send_in(class, "Volume", &regions),
        }
    }

    fn region_move(&mut self) -> Service {
        let regions = self.regions();
        if regions.is_empty() || self.random.u32(..12) == 0 {
            let dimensions = self.one_of(&["X", "X", "X Y", "X Y", "Y", "X Team", "Team"]);
            return region(&self.extent(dimensions.split(' ')));
        }
        if self.random.u32(..8) == 0 {
            return delete_region(regions[0]);
        }
        let mut extents = Vec::new();
        for region in &regions {
            let has = |name: &&str| self.shadow.regions[region].1.contains_key(&dimension(name));
            extents.push(self.extent(["X", "Y", "Team"].into_iter().filter(has)));
        }
        commit(&Vec::from_iter(regions.into_iter().zip(extents.iter().map(Vec::as_slice))))
    }

    fn object_move(&mut self) -> Service {
        let (class, placed) = self.class_attributes();
        let regions = self.regions();
        let (object, attributes) = self.object_attributes(true);
        match self.random.u32(..20) {
            0..2 if self.shadow.objects.len() < 5 => register(class),
            2..7 if self.shadow.objects.len() < 5 => register_in(class, &placed, &regions),
            7 => delete(object),
            8 => local_delete(object),
            9..12 => associate(object, &placed, &regions),
            12 => unassociate(object, &attributes, &regions),
            13 => request_in(class, &placed, &regions),
            _ => update(object, &attributes),
        }
    }

    fn ownership_move(&mut self) -> Service {
        if self.random.bool() {
            let (object, owned) = self.object_attributes(true);
            let services =
                [divest, negotiate, negotiate, confirm, deny, divest_if_wanted, cancel_divestiture];
            self.one_of(&services)(object, &owned)
        } else {
            let (object, wanted) = self.object_attributes(false);
            let services = [acquire, acquire, acquire_if_available, cancel_acquisition];
            self.one_of(&services)(object, &wanted)
        }
    }

    fn one_of<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.random.usize(..choices.len())]
    }

    fn some_of<'a>(&mut self, names: impl Iterator<Item = &'a str>) -> String {
        let count = self.random.usize(1..4);
        self.random.choose_multiple(names, count).join(" ")
    }

    fn perhaps_passive(&mut self, subscription: Service) -> Service {
        if self.random.u32(..4) == 0 { passively(subscription) } else { subscription }
    }

    fn class_attributes(&mut self) -> (&'static str, String) {
        let (class, all) = self.one_of(&[("Body", BODY), ("Ball", BALL), ("Ball", BALL)]);
        (class, self.some_of(all.split(' ')))
    }

    /// An object that the caller knows, and attributes that it owns or else lacks.
    fn object_attributes(&mut self, owned: bool) -> (u64, String) {
        let known =
            self.shadow.objects.iter().filter(|(_, it)| it.known_as.contains_key(&self.from));
        let Some((&handle, object)) = self.random.choice(Vec::from_iter(known)) else {
            return (self.random.u64(..10), "Position".into());
        };
        let all = if object.known_as[&self.from] == class("Ball") { BALL } else { BODY };
        let from = self.from;
        let fits = |name: &&str| (object.owners.get(&members(name)[0]) == Some(&from)) == owned;
        (handle, self.some_of(all.split(' ').filter(fits)))
    }

    fn regions(&mut self) -> Vec<u64> {
        let own = self.shadow.regions.iter().filter(|(_, (creator, _))| *creator == self.from);
        let count = self.random.usize(1..3);
        self.random.choose_multiple(own.map(|(&region, _)| region), count)
    }

    fn extent<'a>(
        &mut self,
        dimensions: impl Iterator<Item = &'a str>,
    ) -> Vec<(&'a str, Range<u64>)> {
        let range = |name| {
            let (lower, width) = match name {
                "Team" => (self.random.u64(..2), self.random.u64(1..3)),
                _ => (self.random.u64(..8), self.random.u64(1..5)),
            };
            (name, lower..lower + width)
        };
        dimensions.map(range).collect()
    }
}

const BODY: &str = "Privilege Position Colour";
const BALL: &str = "Privilege Position Colour Spin Speed Secret";
