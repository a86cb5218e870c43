//! The tonic client and server of `muster.v1.Rti`. Batches pass through as bytes.

mod sole_link;

use std::marker::PhantomData;

use bytes::{Buf, BufMut, Bytes};
use prost::Message;
use tonic::{
    Status,
    codec::{Codec, DecodeBuf, Decoder, EncodeBuf, Encoder},
};

pub use generated::{
    rti_client::RtiClient,
    rti_server::{Rti, RtiServer},
};

pub use sole_link::SoleLink;

use crate::{batch::check_field_count, v1};

#[allow(missing_docs)]
mod generated {
    include!(concat!(env!("OUT_DIR"), "/grpc/muster.v1.rs"));
}

/// The schema as a `FileDescriptorSet`, for reflection.
pub const SCHEMA: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/schema.bin"));

trait Wire: Sized + Send + 'static {
    fn write(self, out: &mut EncodeBuf<'_>) -> Result<(), Status>;
    fn read(bytes: Bytes) -> Result<Self, Status>;
}

impl Wire for Bytes {
    fn write(self, out: &mut EncodeBuf<'_>) -> Result<(), Status> {
        out.put_slice(&self);
        Ok(())
    }

    fn read(bytes: Bytes) -> Result<Self, Status> {
        Ok(bytes)
    }
}

macro_rules! wire_as_protobuf {
    ($($message:ident),*) => {$(
        impl Wire for v1::$message {
            fn write(self, out: &mut EncodeBuf<'_>) -> Result<(), Status> {
                self.encode(out).map_err(|error| Status::internal(error.to_string()))
            }

            fn read(bytes: Bytes) -> Result<Self, Status> {
                check_field_count(&bytes, 1).map_err(|it| Status::out_of_range(it.to_string()))?;
                Self::decode(bytes)
                    .map_err(|error| Status::invalid_argument(format!("MalformedMessage: {error}")))
            }
        }
    )*};
}

wire_as_protobuf!(
    CreateFederationExecutionRequest,
    DestroyFederationExecutionRequest,
    ListFederationExecutionsRequest,
    OperateRequest,
    SwitchClassRequest,
    WhyRequest,
    Reply
);

struct WireCodec<Out, In>(PhantomData<fn(Out) -> In>);

impl<Out, In> Default for WireCodec<Out, In> {
    fn default() -> Self {
        Self(PhantomData)
    }
}

impl<Out: Wire, In: Wire> Codec for WireCodec<Out, In> {
    type Encode = Out;
    type Decode = In;
    type Encoder = Self;
    type Decoder = Self;

    fn encoder(&mut self) -> Self {
        Self::default()
    }

    fn decoder(&mut self) -> Self {
        Self::default()
    }
}

impl<Out: Wire, In> Encoder for WireCodec<Out, In> {
    type Item = Out;
    type Error = Status;

    fn encode(&mut self, item: Out, out: &mut EncodeBuf<'_>) -> Result<(), Status> {
        item.write(out)
    }
}

impl<Out, In: Wire> Decoder for WireCodec<Out, In> {
    type Item = In;
    type Error = Status;

    fn decode(&mut self, message: &mut DecodeBuf<'_>) -> Result<Option<In>, Status> {
        In::read(message.copy_to_bytes(message.remaining())).map(Some)
    }
}
