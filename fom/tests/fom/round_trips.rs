//! Random data types with random values. A failure names its seed.

use fastrand::Rng;
use muster_fom::Format;
use serde_json::{Map, Value, json};

use crate::*;

/// Writes data types, each together with a value of it.
struct Inventor {
    rng: Rng,
    toml: String,
    declared: usize,
}

type Values = Box<dyn Fn(&mut Rng) -> Value>;

type LeafValues = fn(&mut Rng) -> Value;

impl Inventor {
    fn invent(&mut self, depth: usize) -> (String, Values) {
        let (definition, values): (String, Values) =
            match self.rng.u8(..if depth == 0 { 1 } else { 5 }) {
                0 => return self.leaf(),
                1 | 2 => self.record(depth - 1),
                3 => self.array(depth - 1),
                _ => self.variant(depth - 1),
            };
        self.declared += 1;
        self.toml += &format!("types.T{} = {{ {definition} }}\n", self.declared);
        (format!("T{}", self.declared), values)
    }

    fn leaf(&mut self) -> (String, Values) {
        let leaves: [(&str, LeafValues); 10] = [
            ("HLAinteger16LE", |rng| json!(rng.i16(..))),
            ("i32", |rng| json!(rng.i32(..))),
            ("u64", |rng| json!(rng.u64(..))),
            ("HLAfloat32LE", |rng| json!(f64::from(rng.i16(..)) / 4.0)),
            ("f64", |rng| json!(rng.f64())),
            ("bool", |rng| json!(rng.bool())),
            ("Kind", |rng| json!(["A", "B", "C"][rng.usize(..3)])),
            ("string", |rng| (0..rng.u8(..4)).map(|_| rng.char(..)).collect::<String>().into()),
            ("Terminated", |rng| {
                (0..rng.u8(..6)).map(|_| rng.alphanumeric()).collect::<String>().into()
            }),
            ("bytes", |rng| "a5".repeat(rng.usize(..6)).into()),
        ];
        let (name, values) = leaves[self.rng.usize(..leaves.len())];
        (name.to_owned(), Box::new(values))
    }

    fn record(&mut self, depth: usize) -> (String, Values) {
        let parts: Vec<_> = (0..self.rng.u8(1..5)).map(|_| self.invent(depth)).collect();
        let fields: Vec<_> = parts
            .iter()
            .enumerate()
            .map(|(i, (name, _))| format!("fields.f{i} = '{name}'"))
            .collect();
        let values = move |rng: &mut Rng| {
            parts.iter().enumerate().map(|(i, (_, value))| (format!("f{i}"), value(rng))).collect()
        };
        (fields.join(", "), Box::new(values))
    }

    fn array(&mut self, depth: usize) -> (String, Values) {
        let ((name, value), length) =
            (self.invent(depth), self.rng.bool().then(|| self.rng.u8(1..4)));
        let stated = length.map_or("'dynamic'".to_owned(), |length| length.to_string());
        let values =
            move |rng: &mut Rng| (0..length.unwrap_or(rng.u8(..4))).map(|_| value(rng)).collect();
        (format!("element = '{name}', length = {stated}"), Box::new(values))
    }

    fn variant(&mut self, depth: usize) -> (String, Values) {
        let [(a, a_value), (b, b_value)] = [(); 2].map(|()| self.invent(depth));
        let encoding =
            ["HLAvariantRecord", "HLAextendableVariantRecord", "RPRextendedVariantRecord"]
                [self.rng.usize(..3)];
        let values = move |rng: &mut Rng| {
            let (kind, value) =
                [("A", Some(&a_value)), ("B", Some(&b_value)), ("C", None)][rng.usize(..3)];
            let mut object = Map::from_iter([("Kind".to_owned(), json!(kind))]);
            object.extend(value.map(|value| (kind.to_owned(), value(rng))));
            object.into()
        };
        (
            format!(
                "discriminant = 'Kind', encoding = '{encoding}', alternatives = {{ A = '{a}', B = '{b}' }}"
            ),
            Box::new(values),
        )
    }
}

#[test]
fn any_value_survives_encoding_and_has_the_same_bytes_after_conversion() {
    for seed in 0..100 {
        let toml = "types.Kind = { representation = 'u8', values = { A = 0, B = 1, C = 2 } }\n\
            types.Terminated = { element = 'HLAASCIIchar', encoding = 'RPRnullTerminatedArray' }\n";
        let mut inventor =
            Inventor { rng: Rng::with_seed(seed), toml: toml.to_owned(), declared: 0 };
        let (name, values) = inventor.invent(4);
        let original = model(&[&inventor.toml]);
        let converted = model(&[&original.convert(Format::Xml2010).text]);
        for _ in 0..10 {
            let value = values(&mut inventor.rng);
            let bytes = original.encode(&*name, &value).unwrap();
            assert_eq!(original.decode(&*name, &bytes).as_ref(), Ok(&value), "seed {seed}");
            assert_eq!(converted.encode(&*name, &value), Ok(bytes), "seed {seed}");
        }
    }
}
