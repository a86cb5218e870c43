//! The web console and the metrics, over HTTP.

mod api;
mod metrics;

use std::{convert::Infallible, io, net::SocketAddr, pin::pin};

use bytes::Bytes;
use http_body_util::Full;
use hyper::{
    Method, Request, StatusCode,
    body::Incoming,
    header::{self, HeaderValue},
    server::conn::http1,
    service::service_fn,
};
use hyper_util::rt::{TokioIo, TokioTimer};
use muster_proto::{Exception, ExceptionKind as K};
use serde_json::json;
use tokio::{
    net::{TcpListener, TcpStream, ToSocketAddrs},
    task::JoinSet,
    time::timeout,
};

use crate::{
    Role, Rti,
    access::{Credentials, browsers},
    sockets::{Caller, Entrance, accept},
};

type Response = hyper::Response<Full<Bytes>>;

macro_rules! page {
    ($($kind:literal: $($file:literal)*;)*) => {
        &[$($((concat!("/", $file), $kind, include_str!(concat!("page/", $file))),)*)*]
    };
}

/// Each file's path, type and text.
const PAGE: &[(&str, &str, &str)] = page! {
    "text/html; charset=utf-8": "index.html";
    "text/css; charset=utf-8": "console.css";
    "image/svg+xml": "icon.svg";
    "text/javascript; charset=utf-8": "api.js" "dom.js" "federates.js" "flows.js" "main.js"
        "objects.js" "plot.js" "regions.js" "time.js";
};

/// With these, a name that did get into the page as markup could still neither run nor load anything.
const HEADERS: [(header::HeaderName, &str); 4] = [
    (
        header::CONTENT_SECURITY_POLICY,
        "default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; \
         require-trusted-types-for 'script'",
    ),
    (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
    (header::CACHE_CONTROL, "no-store"),
    (header::REFERRER_POLICY, "same-origin"),
];

/// A bound socket that will serve an [`Rti`]'s console, and its metrics at `/metrics`.
#[derive(Debug)]
pub struct ConsoleListener {
    socket: TcpListener,
    address: SocketAddr,
    guests: Option<Role>,
}

impl ConsoleListener {
    /// Where `muster rti` serves it unless told otherwise.
    pub const DEFAULT_ADDRESS: &str = "127.0.0.1:15180";

    /// Binds a socket. Port 0 picks a free one.
    pub async fn bind(address: impl ToSocketAddrs) -> io::Result<Self> {
        let socket = TcpListener::bind(address).await?;
        Ok(Self { address: socket.local_addr()?, socket, guests: None })
    }

    /// Gives this role to those who show no credentials.
    pub fn with_guests(self, role: Option<Role>) -> Self {
        Self { guests: role, ..self }
    }

    /// The address to open in a browser.
    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// Serves until `stop` completes.
    pub async fn serve(self, rti: Rti, stop: impl Future<Output = ()>) -> io::Result<()> {
        let entrance = Entrance::new(&rti, &["http/1.1"], self.guests);
        let (mut stop, mut connections) = (pin!(stop), JoinSet::new());
        loop {
            tokio::select! {
                tcp = accept(&self.socket) => drop(connections.spawn(converse(entrance.clone(), tcp))),
                Some(_) = connections.join_next() => {}
                () = &mut stop => return Ok(()),
            }
        }
    }
}

async fn converse(entrance: Entrance, tcp: TcpStream) {
    let silence = entrance.rti.limits().effective_silence();
    let Ok(Ok(socket)) = timeout(silence, entrance.admit(tcp)).await else { return };
    let (rti, caller) = (&entrance.rti, &socket.caller.clone());
    let service = service_fn(|request| async move {
        let mut response = answer(rti, caller, request).await.unwrap_or_else(|it| it);
        let headers = HEADERS.map(|(name, value)| (name, HeaderValue::from_static(value)));
        response.headers_mut().extend(headers);
        Ok::<_, Infallible>(response)
    });
    let mut http = http1::Builder::new();
    http.timer(TokioTimer::new()).header_read_timeout(silence).max_buf_size(64 << 10);
    let _ = http.serve_connection(TokioIo::new(socket), service).await;
}

async fn answer(
    rti: &Rti,
    caller: &Caller,
    request: Request<Incoming>,
) -> Result<Response, Response> {
    browsers::check_console(rti, caller, &request).map_err(|why| refusal(&why))?;
    let shown = request.headers().get(header::AUTHORIZATION);
    let shown = shown.map(|it| Credentials::from_header(it.as_bytes()));
    let rti = rti.log_in(caller, shown).await.map_err(|why| challenge(&why))?;
    let path = request.uri().path();
    if (request.method(), path) == (&Method::GET, "/metrics") {
        return Ok(respond(
            "text/plain; version=0.0.4; charset=utf-8",
            metrics::gather(&rti).await,
        ));
    }
    let could_log_in = rti.user.name.is_none() && rti.has_accounts();
    let turn_away = if could_log_in { challenge } else { refusal };
    rti.user.require(Role::Operator, "use the console").map_err(|why| turn_away(&why))?;
    let file = PAGE.iter().find(|it| it.0 == if path == "/" { "/index.html" } else { path });
    let json = match (request.method(), path, file) {
        (&Method::GET, _, Some(&(_, kind, text))) => return Ok(respond(kind, text)),
        (&Method::GET, "/api/look", _) => {
            api::look(&rti, request.uri().query().unwrap_or("")).await
        }
        (&Method::POST, "/api/act", _) => api::act(&rti, request.into_body()).await,
        _ => Err(Exception::new(K::NameNotFound, "the console has no such page")),
    };
    Ok(respond("application/json", json.map_err(|why| refusal(&why))?.to_string()))
}

fn respond(kind: &'static str, body: impl Into<Bytes>) -> Response {
    let mut response = Response::new(Full::new(body.into()));
    response.headers_mut().insert(header::CONTENT_TYPE, HeaderValue::from_static(kind));
    response
}

fn refusal(why: &Exception) -> Response {
    let body = json!({ "exception": why.kind().name(), "details": why.details() });
    let mut response = respond("application/json", body.to_string());
    *response.status_mut() = match why.kind() {
        K::Unauthorized => StatusCode::FORBIDDEN,
        K::NameNotFound | K::FederationExecutionDoesNotExist => StatusCode::NOT_FOUND,
        K::MalformedMessage => StatusCode::BAD_REQUEST,
        K::LimitExceeded => StatusCode::SERVICE_UNAVAILABLE,
        _ => StatusCode::CONFLICT,
    };
    response
}

/// It makes a browser ask for an account and a password.
fn challenge(why: &Exception) -> Response {
    let mut response = refusal(why);
    *response.status_mut() = StatusCode::UNAUTHORIZED;
    let scheme = HeaderValue::from_static(r#"Basic realm="Muster", charset="UTF-8""#);
    response.headers_mut().insert(header::WWW_AUTHENTICATE, scheme);
    response
}
