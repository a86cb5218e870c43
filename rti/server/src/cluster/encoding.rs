//! Nodes write CBOR, by field name. So a field can be added with `#[serde(default)]`.

use bytes::Bytes;
use muster_proto::{Exception, v1};
use serde::{
    Deserialize, Deserializer, Serialize, Serializer,
    de::{DeserializeOwned, Error},
};

pub fn put(out: &mut Vec<u8>, value: &impl Serialize) {
    ciborium::into_writer(value, out).expect("writing to memory cannot fail");
}

pub fn encode(value: &impl Serialize) -> Bytes {
    let mut bytes = Vec::new();
    put(&mut bytes, value);
    bytes.into()
}

/// Leaves `bytes` at what follows.
pub fn take<T: DeserializeOwned>(bytes: &mut &[u8]) -> Result<T, String> {
    ciborium::from_reader(bytes).map_err(|error| error.to_string())
}

/// A protobuf message, as its bytes.
pub struct Wire<T>(pub T);

impl<T: prost::Message> Serialize for Wire<T> {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        out.serialize_bytes(&self.0.encode_to_vec())
    }
}

impl<'de, T: prost::Message + Default> Deserialize<'de> for Wire<T> {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        T::decode(Bytes::deserialize(input)?).map(Self).map_err(D::Error::custom)
    }
}

pub type Refusal = Wire<v1::Exception>;

impl Refusal {
    pub fn of(exception: Exception) -> Self {
        Self(v1::Exception::of(&exception))
    }

    pub fn read(self) -> Exception {
        self.0.read()
    }
}
