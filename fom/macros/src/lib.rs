//! Compiles an HLA object model into Rust types.
