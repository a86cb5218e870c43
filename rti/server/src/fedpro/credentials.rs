//! The password in a connect call.

use muster_proto::{
    Exception,
    ExceptionKind::{InvalidCredentials, Unauthorized},
    fedpro::Credentials,
};
use sha2::{Digest, Sha256};

const PASSWORD: &str = "HLAplainTextPassword";
const NONE: &str = "HLAnoCredentials";

/// Without a password of ours, any credentials will do.
pub fn check(shown: Option<&Credentials>, password: Option<&str>) -> Result<(), Exception> {
    let Some(password) = password else { return Ok(()) };
    let Some(shown) = shown.filter(|it| it.r#type != NONE) else {
        let details = format!("this RTI wants a password; connect with an {PASSWORD}");
        return Err(Exception::new(Unauthorized, details));
    };
    if shown.r#type != PASSWORD {
        let details = format!("this RTI takes an {PASSWORD}, not {:.64?}", shown.r#type);
        return Err(Exception::new(InvalidCredentials, details));
    }
    // Digests are compared, so the time that it takes tells nothing about the password.
    if Sha256::digest(&shown.data) != Sha256::digest(unicode_string(password)) {
        return Err(Exception::new(InvalidCredentials, "the password is wrong"));
    }
    Ok(())
}

fn unicode_string(text: &str) -> Vec<u8> {
    let count = (text.encode_utf16().count() as u32).to_be_bytes();
    count.into_iter().chain(text.encode_utf16().flat_map(u16::to_be_bytes)).collect()
}
