//! The standard's messages as lines of words, by way of the schema and not of the server's types.
//!
//! A message is its fields in their order: `(two fields)`, `[a list]`, and `_` for what is absent or
//! empty. A message with one field is that field. A handle is a name, which takes its value where it
//! is first expected. `#00ff` is bytes, `+` a space, `@` the test model, and `*` matches any word.

use std::{
    collections::{HashMap, VecDeque},
    sync::LazyLock,
};

use bytes::Bytes;
use prost_reflect::{
    DescriptorPool, DynamicMessage, FieldDescriptor, Kind, MessageDescriptor, ReflectMessage, Value,
};

pub const MODEL: &str = include_str!("scripts/model.toml");

pub static SCHEMA: LazyLock<DescriptorPool> = LazyLock::new(|| {
    let files = ["calls", "callbacks"].map(|it| format!("rti1516_2025/fedpro/{it}.proto"));
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/../../proto/schema");
    protox::Compiler::new([folder]).unwrap().open_files(files).unwrap().descriptor_pool()
});

pub fn message(name: &str) -> MessageDescriptor {
    SCHEMA.get_message_by_name(&format!("rti1516_2025.fedpro.{name}")).expect(name)
}

/// The name and the content of an envelope's one field.
pub fn open(envelope: &str, encoded: Bytes) -> (String, DynamicMessage) {
    let envelope = DynamicMessage::decode(message(envelope), encoded).unwrap();
    let (field, content) = envelope.fields().next().expect("the envelope is empty");
    (field.name().into(), content.as_message().unwrap().clone())
}

pub fn from_hex(digits: &str) -> Bytes {
    let byte = |at| u8::from_str_radix(&digits[at..at + 2], 16).unwrap();
    (0..digits.len()).step_by(2).map(byte).collect()
}

fn words(line: &str) -> VecDeque<String> {
    let spaced = "()[]".chars().fold(line.to_owned(), |it, c| it.replace(c, &format!(" {c} ")));
    spaced.split_whitespace().map(String::from).collect()
}

#[derive(Debug)]
enum Word {
    Plain(String),
    Handle(String, Bytes),
}

/// The handles that have been seen, by their type and their name.
#[derive(Default)]
pub struct Names(HashMap<(String, String), Bytes>);

impl Names {
    pub fn call(&self, service: &str, arguments: &str) -> DynamicMessage {
        let mut envelope = DynamicMessage::new(message("CallRequest"));
        let field = envelope.descriptor().get_field_by_name(&format!("{service}Request"));
        let (field, mut words) = (field.expect(service), words(arguments));
        let request = self.read_fields(field.kind().as_message().unwrap(), &mut words);
        assert!(words.is_empty(), "{service} takes no {words:?}");
        envelope.set_field(&field, Value::Message(request));
        envelope
    }

    /// On a mismatch, returns what the message does say.
    pub fn expect(&mut self, found: &DynamicMessage, line: &str) -> Result<(), String> {
        let (expected, mut said) = (words(line), Vec::new());
        write_fields(found, &mut said);
        if expected.len() == said.len()
            && expected.iter().zip(&said).all(|it| self.fits(it.0, it.1))
        {
            return Ok(());
        }
        Err(Vec::from_iter(said.iter().map(|it| self.show(it))).join(" "))
    }

    fn show(&self, word: &Word) -> String {
        match word {
            Word::Plain(text) => text.clone(),
            Word::Handle(kind, data) => {
                let known = self.0.iter().find(|(key, it)| key.0 == *kind && *it == data);
                known.map_or_else(|| hex(data), |(key, _)| key.1.clone())
            }
        }
    }

    fn fits(&mut self, expected: &str, said: &Word) -> bool {
        let shown = self.show(said);
        if let Word::Handle(kind, data) = said
            && shown.starts_with('#')
            && expected.starts_with(char::is_alphabetic)
        {
            return self.0.entry((kind.clone(), expected.into())).or_insert(data.clone()) == data;
        }
        expected == "*" || expected == shown
    }

    fn read_fields(&self, of: &MessageDescriptor, words: &mut VecDeque<String>) -> DynamicMessage {
        let mut message = DynamicMessage::new(of.clone());
        for field in of.fields() {
            if words.pop_front_if(|it| it == "_").is_none() {
                message.set_field(&field, self.read_field(&field, words));
            }
        }
        message
    }

    fn read_field(&self, field: &FieldDescriptor, words: &mut VecDeque<String>) -> Value {
        if !field.is_list() {
            return self.read(field.kind(), words);
        }
        assert_eq!(words.pop_front().unwrap(), "[");
        let mut list = Vec::new();
        while words.pop_front_if(|it| it == "]").is_none() {
            list.push(self.read(field.kind(), words));
        }
        Value::List(list)
    }

    fn read(&self, kind: Kind, words: &mut VecDeque<String>) -> Value {
        if let Kind::Message(of) = &kind {
            return Value::Message(self.read_message(of, words));
        }
        let word = words.pop_front().expect("an argument is missing").replace('+', " ");
        match kind {
            Kind::Bool => Value::Bool(word.parse().unwrap()),
            Kind::Uint32 => Value::U32(word.parse().unwrap()),
            Kind::Enum(of) => Value::EnumNumber(of.get_value_by_name(&word).expect(&word).number()),
            Kind::Bytes => {
                Value::Bytes(word.strip_prefix('#').map_or(word.clone().into(), from_hex))
            }
            _ => Value::String(word),
        }
    }

    fn read_message(&self, of: &MessageDescriptor, words: &mut VecDeque<String>) -> DynamicMessage {
        let holding = |field: &str, value: Value| {
            let mut message = DynamicMessage::new(of.clone());
            message.set_field_by_name(field, value);
            message
        };
        let mut word = || words.pop_front().expect("an argument is missing");
        match of.name() {
            "FomModule" => match word() {
                name if name != "@" => holding("url", Value::String(name)),
                _ => {
                    let mut file = DynamicMessage::new(message("FileFomModule"));
                    file.set_field_by_name("name", Value::String("model.toml".into()));
                    file.set_field_by_name("content", Value::Bytes(MODEL.into()));
                    holding("file", Value::Message(file))
                }
            },
            "LogicalTime" | "LogicalTimeInterval" => {
                let time = word();
                let float = || time.parse::<f64>().unwrap().to_be_bytes().to_vec().into();
                holding("data", Value::Bytes(time.strip_prefix('#').map_or_else(float, from_hex)))
            }
            kind if kind.ends_with("Handle") => {
                let name = word();
                let known = || self.0.get(&(kind.into(), name.clone())).expect(&name).clone();
                holding("data", Value::Bytes(name.strip_prefix('#').map_or_else(known, from_hex)))
            }
            _ if of.fields().len() == 1 => self.read_fields(of, words),
            _ => {
                assert_eq!(word(), "(");
                let message = self.read_fields(of, words);
                assert_eq!(words.pop_front().unwrap(), ")");
                message
            }
        }
    }
}

fn hex(bytes: &[u8]) -> String {
    bytes.iter().fold("#".into(), |text, byte| format!("{text}{byte:02x}"))
}

fn write_fields(message: &DynamicMessage, out: &mut Vec<Word>) {
    for field in message.descriptor().fields() {
        match field.supports_presence() && !message.has_field(&field) {
            true => out.push(Word::Plain("_".into())),
            false => write(&message.get_field(&field), &field.kind(), out),
        }
    }
}

fn write(value: &Value, kind: &Kind, out: &mut Vec<Word>) {
    let text = match value {
        Value::List(list) => {
            out.push(Word::Plain("[".into()));
            list.iter().for_each(|it| write(it, kind, out));
            "]".into()
        }
        Value::Message(message) => {
            let of = message.descriptor();
            let data = || message.get_field_by_name("data").unwrap().as_bytes().unwrap().clone();
            if of.name().starts_with("LogicalTime") {
                // The small integers are subnormal floats.
                let time = f64::from_be_bytes(data()[..].try_into().unwrap());
                if time.is_subnormal() { hex(&data()) } else { time.to_string() }
            } else if of.name().ends_with("Handle") {
                return out.push(Word::Handle(of.name().into(), data()));
            } else if of.fields().len() == 1 {
                return write_fields(message, out);
            } else {
                out.push(Word::Plain("(".into()));
                write_fields(message, out);
                ")".into()
            }
        }
        Value::EnumNumber(number) => {
            kind.as_enum().unwrap().get_value(*number).unwrap().name().into()
        }
        Value::Bytes(bytes) if bytes.iter().all(u8::is_ascii_graphic) => {
            String::from_utf8_lossy(bytes).into()
        }
        Value::Bytes(bytes) => hex(bytes),
        Value::String(text) => text.replace(' ', "+"),
        Value::Bool(flag) => flag.to_string(),
        Value::U32(number) => number.to_string(),
        Value::F64(number) => number.to_string(),
        other => panic!("the schema has no {other:?}"),
    };
    out.push(Word::Plain(if text.is_empty() { "_".into() } else { text }));
}
