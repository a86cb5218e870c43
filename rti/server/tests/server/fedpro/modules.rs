//! Modules as archives and as names.

use std::{fs, io::Write};

use flate2::{Compression, write::DeflateEncoder};
use muster_proto::fedpro::{
    CallRequest, CreateFederationExecutionRequest, FomModule, call_request, fom_module,
};
use muster_rti_server::Rti;
use prost::Message;
use rawzip::{CompressionMethod, ZipArchiveWriter};

use super::{notation::MODEL, site::Site};

/// It is streamed, as Java's are: the sizes follow the data.
fn archive(text: &[u8]) -> Vec<u8> {
    let mut archive = ZipArchiveWriter::new(Vec::new());
    let file = archive.new_file("model.toml").compression_method(CompressionMethod::DEFLATE);
    let (mut entry, config) = file.start().unwrap();
    let mut writer = config.wrap(DeflateEncoder::new(&mut entry, Compression::fast()));
    writer.write_all(text).unwrap();
    let (encoder, descriptor) = writer.finish().unwrap();
    encoder.finish().unwrap();
    entry.finish(descriptor).unwrap();
    archive.finish().unwrap()
}

fn create(archive: Vec<u8>) -> Vec<u8> {
    let form = fom_module::FomModule::CompressedModule(archive.into());
    let fom_module = Some(FomModule { fom_module: Some(form) });
    let request = CreateFederationExecutionRequest { federation_name: "test".into(), fom_module };
    let request = call_request::CallRequest::CreateFederationExecutionRequest(request);
    CallRequest { call_request: Some(request) }.encode_to_vec()
}

/// Changes the unpacked size that the archive's directory gives.
fn claiming(mut archive: Vec<u8>, size: u32) -> Vec<u8> {
    let record = archive.windows(4).rposition(|it| it == b"PK\x01\x02").unwrap();
    archive[record + 24..record + 28].copy_from_slice(&size.to_le_bytes());
    archive
}

#[tokio::test]
async fn an_archive_is_unpacked_and_a_damaged_one_is_refused() {
    let site = Site::new().await;
    let (mut client, whole) = (site.connected().await, archive(MODEL.as_bytes()));
    let mut flipped = whole.clone();
    flipped[60] ^= 1;
    for damaged in
        [Vec::new(), whole[..whole.len() - 9].into(), flipped, claiming(whole.clone(), 9)]
    {
        let refusal = client.refusal(&create(damaged)).await.unwrap();
        assert!(refusal.starts_with("ErrorReadingFOM"), "{refusal}");
    }
    assert_eq!(client.refusal(&create(whole)).await, None);
    site.enrol(client, "a").await.run("getObjectClassHandle Item => Item").await;
}

#[tokio::test]
async fn an_archive_over_the_limit_ends_only_its_session() {
    let site = Site::new().await;
    let (mut bystander, mut client) = (site.member("a").await, site.connected().await);
    let refusal = client.refusal(&create(claiming(archive(b"#"), 65 << 20))).await.unwrap();
    assert!(refusal.contains("over 64 MiB"), "{refusal}");
    assert!(client.lost().await.contains("over 64 MiB"));
    bystander.run("getAutoProvideSwitch => false").await;
}

#[tokio::test]
async fn a_name_is_looked_for_only_in_the_folder() {
    let outer = tempfile::tempdir().unwrap();
    let folder = outer.path().join("modules");
    fs::create_dir(&folder).unwrap();
    let outside = outer.path().join("outside.toml");
    for file in [&folder.join("Inside.toml"), &outside] {
        fs::write(file, MODEL).unwrap();
    }
    #[cfg(unix)]
    std::os::unix::fs::symlink(&outside, folder.join("link.toml")).unwrap();
    let site = Site::with(Rti::default(), |it| it.fom_dir = Some(folder)).await;
    let mut client = site.connected().await;
    let found =
        ["Inside.toml", "INSIDE.TOML", "file:/some/where/Inside.toml", r"C:\fom\inside.toml"];
    for (number, name) in found.into_iter().enumerate() {
        client.run(&format!("createFederationExecution f{number} {name}")).await;
    }
    for name in ["../outside.toml", outside.to_str().unwrap(), "link.toml", "..", "/"] {
        client.run(&format!("createFederationExecution other {name} => !CouldNotOpenFOM")).await;
    }
}

#[tokio::test]
async fn without_a_folder_the_refusal_says_how_to_give_one() {
    let mut client = Site::new().await.connected().await;
    let refusal = client.refusal(&client.encode("createFederationExecution f Cargo.toml")).await;
    assert!(
        refusal.is_some_and(|it| it.starts_with("CouldNotOpenFOM") && it.contains("--fom-dir"))
    );
}
