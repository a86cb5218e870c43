//! HLA object models: readers, writers, merging, data encodings and code generation.
