//! Makes a callback cross to a node once, however many batches hold it.
//!
//! Both ends remember the latest callbacks that have crossed, and a batch is sent as runs of those
//! and as new ones. Federates that hear the same then cost a few bytes each.

use std::{
    collections::{HashMap, VecDeque},
    mem,
};

use bytes::{Buf, Bytes};
use prost::encoding::{decode_varint, encode_varint};

use super::notes::Target;

/// What is remembered beyond the packing at hand, for receivers that are a little behind.
const KEPT_BYTES: usize = 2 << 20;
const ENTRY_BYTES: usize = 96;
/// The key of a callback in a batch.
const CALLBACK: u8 = 0x0a;

// Each piece of a packed batch begins with one of these.
const END: u64 = 0;
/// A length and as many bytes.
const PLAIN: u64 = 1;
/// The same, and they are remembered.
const NEW: u64 = 2;
/// The number of a remembered callback, and how many follow from it.
const RUN: u64 = 3;

#[derive(Default)]
struct Memory {
    /// The number of the first of `callbacks`.
    first: u64,
    callbacks: VecDeque<Bytes>,
    bytes: usize,
}

#[derive(Default)]
pub struct Packer {
    memory: Memory,
    numbers: HashMap<Bytes, u64>,
    packed: Vec<u8>,
}

#[derive(Default)]
pub struct Unpacker(Memory);

impl Memory {
    fn get(&self, number: u64) -> Option<&Bytes> {
        self.callbacks.get(usize::try_from(number.checked_sub(self.first)?).ok()?)
    }

    /// A copy, since a slice would keep its whole batch.
    fn add(&mut self, callback: &[u8]) -> (Bytes, u64) {
        let callback = Bytes::copy_from_slice(callback);
        self.bytes += callback.len() + ENTRY_BYTES;
        self.callbacks.push_back(callback.clone());
        (callback, self.first + self.callbacks.len() as u64 - 1)
    }

    /// Both ends do this after each packing. The newest stays, however large it is.
    fn forget_oldest(&mut self, mut forgotten: impl FnMut(&Bytes)) {
        while self.bytes > KEPT_BYTES
            && self.callbacks.len() > 1
            && let Some(callback) = self.callbacks.pop_front()
        {
            self.first += 1;
            self.bytes -= callback.len() + ENTRY_BYTES;
            forgotten(&callback);
        }
    }
}

impl Packer {
    pub fn len(&self) -> usize {
        self.packed.len()
    }

    /// Unless it `may_recur`, nothing of the batch is looked up or remembered.
    pub fn pack(&mut self, target: Target, mut batch: &[u8], may_recur: bool) {
        self.put(match target {
            Target::Connection(id) => id << 1,
            Target::Line(id) => id << 1 | 1,
        });
        let mut run: Option<(u64, u64)> = None;
        while may_recur && let Some(callback) = first_callback(batch) {
            batch = &batch[callback.len()..];
            if let Some((start, count)) = &mut run
                && self.memory.get(*start + *count).is_some_and(|it| it == callback)
            {
                *count += 1;
                continue;
            }
            self.put_run(run.take());
            run = self.numbers.get(callback).map(|&number| (number, 1));
            if run.is_none() {
                let (copy, number) = self.memory.add(callback);
                self.numbers.insert(copy, number);
                self.put_bytes(NEW, callback);
            }
        }
        self.put_run(run);
        self.put_bytes(PLAIN, batch);
        self.put(END);
    }

    pub fn finish(&mut self) -> Option<Bytes> {
        if self.packed.is_empty() {
            return None;
        }
        self.memory.forget_oldest(|callback| _ = self.numbers.remove(callback));
        Some(mem::take(&mut self.packed).into())
    }

    fn put_run(&mut self, run: Option<(u64, u64)>) {
        if let Some((start, count)) = run {
            [RUN, start, count].into_iter().for_each(|it| self.put(it));
        }
    }

    fn put_bytes(&mut self, kind: u64, bytes: &[u8]) {
        self.put(kind);
        self.put(bytes.len() as u64);
        self.packed.extend_from_slice(bytes);
    }

    fn put(&mut self, number: u64) {
        encode_varint(number, &mut self.packed);
    }
}

impl Unpacker {
    /// `None` if it is not what a packer has made.
    pub fn unpack(&mut self, mut packed: &[u8], mut take: impl FnMut(Target, Bytes)) -> Option<()> {
        while packed.has_remaining() {
            let target = decode_varint(&mut packed).ok()?;
            let batch = self.unpack_batch(&mut packed)?;
            let id = target >> 1;
            take(
                if target & 1 == 0 { Target::Connection(id) } else { Target::Line(id) },
                batch.into(),
            );
        }
        self.0.forget_oldest(|_| {});
        Some(())
    }

    fn unpack_batch(&mut self, packed: &mut &[u8]) -> Option<Vec<u8>> {
        let mut batch = Vec::new();
        loop {
            match decode_varint(packed).ok()? {
                END => return Some(batch),
                RUN => {
                    let (start, count) = (decode_varint(packed).ok()?, decode_varint(packed).ok()?);
                    for number in start..start.checked_add(count)? {
                        batch.extend_from_slice(self.0.get(number)?);
                    }
                }
                kind => {
                    let length = decode_varint(packed).ok()?.try_into().ok()?;
                    let bytes = packed.split_off(..length)?;
                    batch.extend_from_slice(bytes);
                    if kind == NEW {
                        self.0.add(bytes);
                    }
                }
            }
        }
    }
}

/// With its key and its length.
fn first_callback(batch: &[u8]) -> Option<&[u8]> {
    let mut rest = batch.strip_prefix(&[CALLBACK])?;
    let length = usize::try_from(decode_varint(&mut rest).ok()?).ok()?;
    batch.get(..(batch.len() - rest.len()).checked_add(length)?)
}

#[cfg(test)]
mod tests {
    use prost::encoding::bytes::encode;

    use super::*;

    fn batch_of(callbacks: impl IntoIterator<Item = Vec<u8>>) -> Vec<u8> {
        let mut batch = Vec::new();
        callbacks.into_iter().for_each(|it| encode(1, &it, &mut batch));
        encode(2, &b"flow".to_vec(), &mut batch);
        batch
    }

    #[test]
    fn a_callback_crosses_once_for_any_number_of_receivers() {
        let mut packer = Packer::default();
        for receiver in 0..100 {
            let heard = (0..50).filter(|it| *it != receiver as u8).map(|it| vec![it; 1000]);
            packer.pack(Target::Connection(receiver), &batch_of(heard), true);
        }
        assert!(packer.len() < 50 * 1010 + 100 * 24, "{}", packer.len());
    }

    #[test]
    fn any_batches_come_out_as_they_went_in() {
        let mut dice = fastrand::Rng::with_seed(1);
        let (mut packer, mut unpacker) = (Packer::default(), Unpacker::default());
        for _ in 0..200 {
            let (mut sent, mut received) = (Vec::new(), Vec::new());
            for id in 0..dice.u64(1..6) {
                let kinds = Vec::from_iter((0..dice.usize(..8)).map(|_| dice.u8(..)));
                let batch = batch_of(kinds.into_iter().map(|it| vec![it; usize::from(it).pow(2)]));
                let target = if dice.bool() { Target::Connection(id) } else { Target::Line(id) };
                packer.pack(target, &batch, dice.u8(..8) > 0);
                sent.push((target, Bytes::from(batch)));
            }
            let packed = packer.finish().unwrap();
            unpacker.unpack(&packed, |target, batch| received.push((target, batch))).unwrap();
            assert!(sent == received);
        }
        assert!(unpacker.0.first > 0, "nothing was ever forgotten");
    }
}
