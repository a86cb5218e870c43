//! Compiles the schema with `protox`, so that building needs no `protoc`.

use std::{
    env,
    error::Error,
    fs,
    path::{Path, PathBuf},
};

use prost::Message;

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=schema");
    let out = PathBuf::from(env::var("OUT_DIR")?);
    let schema = protox::compile(["muster/v1/rti.proto"], ["schema"])?;
    fs::write(out.join("schema.bin"), schema.encode_to_vec())?;

    // Boxed, because their size would be that of every call and callback.
    prost_build::Config::new()
        .bytes(["."])
        .boxed(".muster.v1.Call.service.join")
        .boxed(".muster.v1.Reply.outcome.joined")
        .boxed(".muster.v1.Callback.kind.attribute_ownership_acquisition_notification")
        .boxed(".muster.v1.UpdateAttributeValues.time")
        .boxed(".muster.v1.SendInteraction.time")
        .boxed(".muster.v1.ReflectAttributeValues.stamp")
        .boxed(".muster.v1.ReflectAttributeValues.regions")
        .boxed(".muster.v1.ReceiveInteraction.stamp")
        .boxed(".muster.v1.ReceiveInteraction.regions")
        .type_attribute(".muster.v1.Subject", "#[derive(PartialOrd, Ord)]")
        .compile_fds(schema.clone())?;

    #[cfg(feature = "grpc")]
    {
        fs::create_dir_all(out.join("grpc"))?;
        tonic_prost_build::configure()
            .out_dir(out.join("grpc"))
            .codec_path("crate::grpc::WireCodec")
            .extern_path(".muster.v1", "crate::v1")
            .extern_path(".muster.v1.CallBatch", "::bytes::Bytes")
            .extern_path(".muster.v1.CallbackBatch", "::bytes::Bytes")
            .compile_fds(schema)?;
    }
    if cfg!(feature = "fedpro") {
        compile_federate_protocol(&out)?;
    }
    Ok(())
}

fn compile_federate_protocol(out: &Path) -> Result<(), Box<dyn Error>> {
    const PACKAGE: &str = ".rti1516_2025.fedpro";
    let files = ["calls", "callbacks"].map(|it| format!("rti1516_2025/fedpro/{it}.proto"));
    let schema = protox::compile(files, ["schema"])?;

    let mut messages = Vec::from_iter(schema.file.iter().flat_map(|file| &file.message_type));
    messages.sort_by_key(|message| message.name() != "CallRequest");
    let index_of =
        |path: &str| messages.iter().position(|it| format!("{PACKAGE}.{}", it.name()) == path);
    let mut nested = Vec::new();
    for (outer, message) in messages.iter().enumerate() {
        let fields = message.field.iter();
        nested
            .extend(fields.filter_map(|it| Some((outer, it.number(), index_of(it.type_name())?))));
    }
    nested.sort();
    let table = format!("static NESTED: &[(u16, u32, u16)] = &{nested:?};");
    fs::write(out.join("fedpro_nesting.rs"), table)?;

    let mut config = prost_build::Config::new();
    for name in messages.iter().map(|message| message.name()) {
        let ours = match name {
            "ObjectInstanceHandle" | "RegionHandle" | "LogicalTime" | "LogicalTimeInterval" => {
                "Wide"
            }
            "MessageRetractionHandle" => "RetractionHandle",
            _ if name.ends_with("Handle") => "Handle",
            _ => continue,
        };
        config.extern_path(format!("{PACKAGE}.{name}"), format!("crate::fedpro::{ours}"));
    }
    Ok(config.bytes(["."]).compile_fds(schema.clone())?)
}
