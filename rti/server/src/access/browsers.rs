//! Keeps other sites' pages from using an operator's browser.

use std::net::IpAddr;

use hyper::{Method, Request, header, http::uri::Authority};
use muster_proto::{Exception, ExceptionKind::Unauthorized};

use crate::{Rti, sockets::Caller};

pub fn check_console<Body>(
    rti: &Rti,
    caller: &Caller,
    request: &Request<Body>,
) -> Result<(), Exception> {
    rti.check_connection(caller)?;
    check_origin(rti, caller, request)?;
    // No form can send this type, and another site's script has to ask first.
    let is_json =
        text_of(request, header::CONTENT_TYPE).is_some_and(|it| it.starts_with("application/json"));
    if request.method() != Method::GET && !is_json {
        return Err(Exception::new(Unauthorized, "an act has the type application/json"));
    }
    Ok(())
}

/// Any page may open a WebSocket to anywhere, but a browser then names its origin.
pub fn check_web_socket<Body>(
    rti: &Rti,
    caller: &Caller,
    request: &Request<Body>,
) -> Result<(), Exception> {
    text_of(request, header::ORIGIN).map_or(Ok(()), |_| check_origin(rti, caller, request))
}

fn check_origin<Body>(
    rti: &Rti,
    caller: &Caller,
    request: &Request<Body>,
) -> Result<(), Exception> {
    let refuse = |details| Err(Exception::new(Unauthorized, details));
    let Some(authority) = text_of(request, header::HOST).filter(|it| is_ours(rti, it)) else {
        return refuse("a browser has to use an address, localhost, or a name in the certificate");
    };
    let own = format!("{}://{authority}", if caller.is_encrypted { "https" } else { "http" });
    if text_of(request, header::ORIGIN).is_some_and(|it| !it.eq_ignore_ascii_case(&own)) {
        return refuse("the request comes from another origin");
    }
    Ok(())
}

fn text_of<Body>(request: &Request<Body>, name: header::HeaderName) -> Option<&str> {
    request.headers().get(name).map(|it| it.to_str().unwrap_or(""))
}

/// Another site can make its own name lead here, but not an address.
fn is_ours(rti: &Rti, authority: &str) -> bool {
    let Ok(authority) = authority.parse::<Authority>() else { return false };
    let host = authority.host();
    host.trim_matches(['[', ']']).parse::<IpAddr>().is_ok()
        || host.eq_ignore_ascii_case("localhost")
        || rti.security().identity.as_ref().is_some_and(|it| it.names(host))
}
