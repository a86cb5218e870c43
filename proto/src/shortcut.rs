//! Reads and writes plain updates and reflections, which are nearly all of a busy link's traffic.
//!
//! prost spends a third of an update's time on sizing nested messages again and again, and on
//! counting references to the batch. These give the same bytes and values, and leave the rest to it.
//! Reading is inlined throughout, since a message that is returned has to be copied at each level.

use bytes::Bytes;
use prost::{
    DecodeError, Message,
    encoding::{decode_varint, encode_varint, encoded_len_varint},
};

use crate::{
    batch,
    v1::{
        Call, Callback, ReflectAttributeValues, UpdateAttributeValues, Value, call::Service,
        callback::Kind,
    },
};

const NESTED: u8 = 2;

/// Appends a call to a batch. Returns what it costs in credit.
pub fn put_call(batch: &mut Vec<u8>, call: &Call) -> usize {
    match &call.service {
        Some(Service::UpdateAttributeValues(it)) if it.time.is_none() => {
            put(batch, call.number, it)
        }
        _ => batch::put_item(batch, call),
    }
}

/// Appends a callback to a batch. Returns what it costs in credit.
pub fn put_callback(batch: &mut Vec<u8>, callback: &Callback) -> usize {
    match &callback.kind {
        Some(Kind::ReflectAttributeValues(it)) if it.stamp.is_none() && it.regions.is_none() => {
            put(batch, 0, it)
        }
        _ => batch::put_item(batch, callback),
    }
}

/// Decodes an item of a `CallBatch`.
#[inline(always)]
pub fn read_call(item: &Bytes) -> Result<Call, DecodeError> {
    match plain_call(item) {
        Some(call) => Ok(call),
        None => Call::decode(item.clone()),
    }
}

#[inline(always)]
fn plain_call(item: &Bytes) -> Option<Call> {
    let mut call = Fields { item, rest: item };
    let (number, mut it) = (call.number(1)?, call.last_message(2)?);
    let update = UpdateAttributeValues {
        object: it.number(1)?,
        values: it.values(2)?,
        tag: it.bytes(3)?,
        sequence: it.number(4)?,
        time: None,
    };
    it.rest
        .is_empty()
        .then(|| Call { number, service: Some(Service::UpdateAttributeValues(update)) })
}

/// Decodes an item of a `CallbackBatch`.
#[inline(always)]
pub fn read_callback(item: &Bytes) -> Result<Callback, DecodeError> {
    match plain_callback(item) {
        Some(callback) => Ok(callback),
        None => Callback::decode(item.clone()),
    }
}

#[inline(always)]
fn plain_callback(item: &Bytes) -> Option<Callback> {
    let mut it = Fields { item, rest: item }.last_message(2)?;
    let reflection = ReflectAttributeValues {
        object: it.number(1)?,
        values: it.values(2)?,
        tag: it.bytes(3)?,
        producer: it.number(4)? as u32,
        transportation: it.number(5)? as u32,
        best_effort: it.number(6)? != 0,
        epoch: it.number(7)?,
        sequence: it.number(8)?,
        origin: it.number(9)? as i32,
        stamp: None,
        regions: None,
    };
    it.rest.is_empty().then(|| Callback { kind: Some(Kind::ReflectAttributeValues(reflection)) })
}

/// Both messages are field 2 of their item, and only a call has a `number`.
fn put(batch: &mut Vec<u8>, number: u64, message: &impl Plain) -> usize {
    let (inner, mut size) = (message.size(), 0);
    size.number(1, number);
    size.begin(2, inner);
    size += inner;
    batch.reserve(size + 11);
    batch.begin(1, size);
    batch.number(1, number);
    batch.begin(2, inner);
    message.write(batch);
    size
}

/// Each names all its fields, so that one that is added to the schema cannot be overlooked.
trait Plain {
    fn write(&self, out: &mut impl Out);

    fn size(&self) -> usize {
        let mut size = 0;
        self.write(&mut size);
        size
    }
}

impl Plain for Value {
    fn write(&self, out: &mut impl Out) {
        let Self { handle, data } = self;
        out.number(1, (*handle).into());
        out.bytes(2, data);
    }
}

impl Plain for UpdateAttributeValues {
    fn write(&self, out: &mut impl Out) {
        let Self { object, values, tag, sequence, time: _ } = self;
        out.number(1, *object);
        out.values(2, values);
        out.bytes(3, tag);
        out.number(4, *sequence);
    }
}

impl Plain for ReflectAttributeValues {
    fn write(&self, out: &mut impl Out) {
        let Self {
            object,
            values,
            tag,
            producer,
            transportation,
            best_effort,
            epoch,
            sequence,
            origin,
            stamp: _,
            regions: _,
        } = self;
        out.number(1, *object);
        out.values(2, values);
        out.bytes(3, tag);
        out.number(4, (*producer).into());
        out.number(5, (*transportation).into());
        out.number(6, (*best_effort).into());
        out.number(7, *epoch);
        out.number(8, *sequence);
        out.number(9, *origin as u64);
    }
}

/// Takes fields that are numbered below 16, whose keys are one byte. A `usize` only counts.
trait Out: Sized {
    fn key_and_varint(&mut self, key: u8, value: u64);

    fn append(&mut self, bytes: &[u8]);

    fn number(&mut self, field: u8, value: u64) {
        if value != 0 {
            self.key_and_varint(field << 3, value);
        }
    }

    fn begin(&mut self, field: u8, size: usize) {
        self.key_and_varint(field << 3 | NESTED, size as u64);
    }

    #[inline(always)]
    fn bytes(&mut self, field: u8, bytes: &[u8]) {
        if !bytes.is_empty() {
            self.begin(field, bytes.len());
            self.append(bytes);
        }
    }

    fn values(&mut self, field: u8, values: &[Value]) {
        for value in values {
            self.begin(field, value.size());
            value.write(self);
        }
    }
}

impl Out for usize {
    fn key_and_varint(&mut self, _: u8, value: u64) {
        *self += 1 + encoded_len_varint(value);
    }

    fn append(&mut self, bytes: &[u8]) {
        *self += bytes.len();
    }
}

impl Out for Vec<u8> {
    #[inline(always)]
    fn key_and_varint(&mut self, key: u8, value: u64) {
        if value < 0x80 {
            self.extend_from_slice(&[key, value as u8]);
        } else {
            self.push(key);
            encode_varint(value, self);
        }
    }

    fn append(&mut self, bytes: &[u8]) {
        self.extend_from_slice(bytes);
    }
}

/// Reads fields in the order of their numbers. One out of order stays in `rest`.
struct Fields<'a> {
    item: &'a Bytes,
    rest: &'a [u8],
}

impl<'a> Fields<'a> {
    fn has(&self, key: u8) -> bool {
        self.rest.first() == Some(&key)
    }

    /// 0 if the field is not next.
    #[inline(always)]
    fn varint_after(&mut self, key: u8) -> Option<u64> {
        match self.rest {
            _ if !self.has(key) => Some(0),
            [_, short @ ..0x80, rest @ ..] => {
                self.rest = rest;
                Some((*short).into())
            }
            _ => {
                let mut rest = &self.rest[1..];
                let value = decode_varint(&mut rest).ok();
                self.rest = rest;
                value
            }
        }
    }

    #[inline(always)]
    fn number(&mut self, field: u8) -> Option<u64> {
        self.varint_after(field << 3)
    }

    #[inline(always)]
    fn nested(&mut self, field: u8) -> Option<Self> {
        let size = usize::try_from(self.varint_after(field << 3 | NESTED)?).ok()?;
        Some(Self { item: self.item, rest: self.rest.split_off(..size)? })
    }

    #[inline(always)]
    fn last_message(&mut self, field: u8) -> Option<Self> {
        let message = self.has(field << 3 | NESTED).then(|| self.nested(field))?;
        message.filter(|_| self.rest.is_empty())
    }

    #[inline(always)]
    fn bytes(&mut self, field: u8) -> Option<Bytes> {
        match self.nested(field)?.rest {
            [] => Some(Bytes::new()),
            bytes => Some(self.item.slice_ref(bytes)),
        }
    }

    #[inline(always)]
    fn values(&mut self, field: u8) -> Option<Vec<Value>> {
        let mut values = Vec::with_capacity(4);
        while self.has(field << 3 | NESTED) {
            let mut it = self.nested(field)?;
            let (handle, data) = (it.number(1)? as u32, it.nested(2)?.rest);
            if !it.rest.is_empty() {
                return None;
            }
            values.push(Value { handle, data: self.item.slice_ref(data) });
        }
        Some(values)
    }
}

#[cfg(test)]
mod tests {
    use fastrand::Rng;

    use super::*;
    use crate::batch::{Part, Parts};

    fn number(random: &mut Rng) -> u64 {
        if random.bool() { random.u64(..2) } else { random.u64(..) >> random.u32(..64) }
    }

    fn bytes(random: &mut Rng) -> Bytes {
        let length = [0, 1, 9, 127, 128, 300][random.usize(..6)];
        (0..length).map(|_| random.u8(..)).collect()
    }

    fn values(random: &mut Rng) -> Vec<Value> {
        let count = random.usize(..3);
        (0..count).map(|_| Value { handle: number(random) as u32, data: bytes(random) }).collect()
    }

    /// It writes what prost writes, and reads what prost reads, also after damage.
    fn agrees<M: Message + Default + PartialEq + std::fmt::Debug>(
        message: &M,
        put: fn(&mut Vec<u8>, &M) -> usize,
        read: fn(&Bytes) -> Result<M, DecodeError>,
        random: &mut Rng,
    ) {
        let (mut ours, mut theirs) = (Vec::new(), Vec::new());
        assert_eq!(put(&mut ours, message), batch::put_item(&mut theirs, message));
        assert_eq!(ours, theirs);
        let Some(Ok(Part::Item(item))) = Parts::of(ours.into()).next() else { panic!() };
        assert_eq!(read(&item).as_ref(), Ok(message));
        for _ in 0..10 {
            let (mut damaged, at) = (item.to_vec(), random.usize(..item.len().min(24)));
            match random.u8(..4) {
                0 => damaged.truncate(at),
                1 => damaged.extend_from_slice(&item),
                2 => damaged[item.len() - 1 - at] ^= 1 << random.u8(..8),
                _ => damaged[at] ^= 1 << random.u8(..8),
            }
            assert_eq!(read(&damaged.clone().into()), M::decode(&*damaged));
        }
    }

    #[test]
    fn the_shortcuts_agree_with_prost() {
        let random = &mut Rng::with_seed(1);
        for _ in 0..2_000 {
            let update = UpdateAttributeValues {
                object: number(random),
                values: values(random),
                tag: bytes(random),
                sequence: number(random),
                time: (random.u8(..8) == 0).then(Box::default),
            };
            let reflection = ReflectAttributeValues {
                object: number(random),
                values: values(random),
                tag: bytes(random),
                producer: number(random) as u32,
                transportation: number(random) as u32,
                best_effort: random.bool(),
                epoch: number(random),
                sequence: number(random),
                origin: number(random) as i32,
                stamp: (random.u8(..8) == 0).then(Box::default),
                regions: (random.u8(..8) == 0).then(Box::default),
            };
            let service = Some(Service::UpdateAttributeValues(update));
            agrees(&Call { number: number(random), service }, put_call, read_call, random);
            let callback = Callback { kind: Some(Kind::ReflectAttributeValues(reflection)) };
            agrees(&callback, put_callback, read_callback, random);
        }
    }
}
