//! Takes a fingerprint of the sources, which tells builds apart that have the same version number.

use std::{fs, io, path::Path};

use crc32fast::Hasher;

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=src");
    let mut fingerprint = Hasher::new();
    add(Path::new("src"), &mut fingerprint)?;
    println!("cargo::rustc-env=FINGERPRINT={:08x}", fingerprint.finalize());
    Ok(())
}

fn add(path: &Path, fingerprint: &mut Hasher) -> io::Result<()> {
    if path.is_dir() {
        let entries = fs::read_dir(path)?.map(|entry| Ok(entry?.path()));
        let mut paths = entries.collect::<io::Result<Vec<_>>>()?;
        paths.sort();
        paths.iter().try_for_each(|path| add(path, fingerprint))?;
    } else if path.extension().is_some_and(|it| it == "rs") {
        fs::read_to_string(path)?.lines().for_each(|line| fingerprint.update(line.as_bytes()));
    }
    Ok(())
}
