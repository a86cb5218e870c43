//! Keeps other sites' pages from using an operator's browser.

use std::net::IpAddr;

use hyper::{Method, Request, header, http::uri::Authority};
use muster_proto::{Exception, ExceptionKind::Unauthorized};

use crate::{Rti, sockets::Caller};

pub fn check<Body>(rti: &Rti, caller: &Caller, request: &Request<Body>) -> Result<(), Exception> {
    rti.check_connection(caller)?;
    let refuse = |details| Err(Exception::new(Unauthorized, details));
    let header = |name| request.headers().get(name).map(|it| it.to_str().unwrap_or(""));
    let Some(authority) = header(header::HOST).filter(|it| is_ours(rti, it)) else {
        return refuse(
            "the console answers to addresses, to localhost and to the names in its certificate",
        );
    };
    let own = format!("{}://{authority}", if caller.is_encrypted { "https" } else { "http" });
    if header(header::ORIGIN).is_some_and(|it| !it.eq_ignore_ascii_case(&own)) {
        return refuse("the request comes from another origin");
    }
    // No form can send this type, and another site's script has to ask first.
    let is_json = header(header::CONTENT_TYPE).is_some_and(|it| it.starts_with("application/json"));
    if request.method() != Method::GET && !is_json {
        return refuse("an act has the type application/json");
    }
    Ok(())
}

/// Another site can make its own name lead here, but not an address.
fn is_ours(rti: &Rti, authority: &str) -> bool {
    let Ok(authority) = authority.parse::<Authority>() else { return false };
    let host = authority.host();
    host.trim_matches(['[', ']']).parse::<IpAddr>().is_ok()
        || host.eq_ignore_ascii_case("localhost")
        || rti.security().identity.as_ref().is_some_and(|it| it.names(host))
}
