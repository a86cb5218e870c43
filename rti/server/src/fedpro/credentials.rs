//! The credentials in a connect call.

use muster_proto::fedpro;

use crate::access::Credentials;

/// The standard has only a password, so that holds a token or `ACCOUNT:PASSWORD`.
pub fn read(shown: Option<fedpro::Credentials>) -> Option<Credentials> {
    let shown = shown.filter(|it| it.r#type != "HLAnoCredentials")?;
    let text = unicode_string(&shown.data).filter(|_| shown.r#type == "HLAplainTextPassword");
    Some(text.map_or(Credentials::Unreadable, |it| Credentials::from_text(&it)))
}

fn unicode_string(encoded: &[u8]) -> Option<String> {
    let (count, units) = encoded.split_first_chunk()?;
    let units = Vec::from_iter(units.as_chunks().0.iter().map(|it| u16::from_be_bytes(*it)));
    String::from_utf16(&units).ok().filter(|_| u32::from_be_bytes(*count) as usize == units.len())
}
