//! Compiles an HLA object model into Rust types. Authors use it as `muster_sdk::model!`.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::PathBuf;

use muster_fom::{RustGenerator, Source};
use proc_macro2::{Span, TokenStream};
use quote::{format_ident, quote};
use syn::ext::IdentExt;
use syn::parse::{Parse, ParseStream};
use syn::punctuated::Punctuated;
use syn::{Ident, LitStr, Token};

/// Generates the types of a model: `include_model!(muster_fom; name = Tong, "tong.toml")`.
///
/// The path before the semicolon is how the generated code reaches `muster_fom`. The name is
/// optional. Files and folders are relative to the crate's `Cargo.toml`; they are embedded, and a
/// change to one rebuilds the crate. A fault in the model is a compile error.
///
/// ```
/// muster_fom_macros::include_model!(muster_fom; "tests/models/tong.toml");
///
/// let ball = Ball { velocity: Vec3 { x: 1.0, y: 0.0, z: 0.0 }, ..Ball::default() };
/// ```
///
/// ```compile_fail
/// muster_fom_macros::include_model!(muster_fom; "tests/models/misspelt.toml");
/// ```
#[proc_macro]
pub fn include_model(input: proc_macro::TokenStream) -> proc_macro::TokenStream {
    syn::parse(input)
        .and_then(Request::expand)
        .unwrap_or_else(syn::Error::into_compile_error)
        .into()
}

struct Request {
    crate_path: syn::Path,
    name: Option<Ident>,
    files: Punctuated<LitStr, Token![,]>,
}

impl Parse for Request {
    fn parse(input: ParseStream) -> syn::Result<Self> {
        let crate_path = input.call(syn::Path::parse_mod_style)?;
        input.parse::<Token![;]>()?;
        let mut name = None;
        if input.peek(Ident) {
            let key: Ident = input.parse()?;
            if key != "name" {
                return Err(syn::Error::new(
                    key.span(),
                    "expected `name = ...` or a file in quotes",
                ));
            }
            input.parse::<Token![=]>()?;
            name = Some(input.parse()?);
            input.parse::<Token![,]>()?;
        }
        if input.is_empty() {
            return Err(input.error("expected a model file, such as \"model.toml\""));
        }
        Ok(Self { crate_path, name, files: Punctuated::parse_terminated(input)? })
    }
}

impl Request {
    fn expand(self) -> syn::Result<TokenStream> {
        let span = self.files.first().map_or_else(Span::call_site, LitStr::span);
        let fault = |error: &dyn std::fmt::Display| syn::Error::new(span, error);
        let folder = std::env::var_os("CARGO_MANIFEST_DIR").map(PathBuf::from);
        let folder =
            folder.ok_or_else(|| fault(&"CARGO_MANIFEST_DIR is not set; build with Cargo"))?;
        let files: Vec<_> = self.files.iter().map(LitStr::value).collect();
        let sources = Source::load(files.iter().map(|file| folder.join(file)))
            .map_err(|error| fault(&error))?;

        // `$crate` cannot pass through text, so the code reaches the crate by an alias, which must
        // differ from that of any other model in the same module.
        let mut hasher = DefaultHasher::new();
        files.hash(&mut hasher);
        let alias = format_ident!("__muster_fom_{:x}", hasher.finish());
        let mut generator = RustGenerator::default().include_files().crate_path(alias.to_string());
        if let Some(name) = &self.name {
            generator = generator.name(name.unraw().to_string());
        }
        let code = generator.generate(&sources).map_err(|error| fault(&error))?;
        let (code, crate_path) = (code.parse::<TokenStream>()?, self.crate_path);
        Ok(quote! {
            use #crate_path as #alias;
            #code
        })
    }
}
