//! An RTI on the network: its addresses, and what it takes to trust it and to be trusted.

use std::{env, error::Error, fs, net::IpAddr, sync::Arc, time::Duration};

use base64::{Engine, engine::general_purpose::STANDARD};
use muster_proto::{DEFAULT_ADDRESS, Exception, ExceptionKind::ConnectionFailed};
use tokio::{net::TcpStream, time::timeout};
use tokio_rustls::{
    TlsConnector,
    client::TlsStream,
    rustls::{
        self, ClientConfig, RootCertStore,
        crypto::ring,
        pki_types::{CertificateDer, ServerName, pem::PemObject},
    },
};
use tokio_util::either::Either;
use tonic::{Status, transport::Uri};

use crate::gate::{Gate, Tcp};

/// How long an address may take to show that an RTI is there.
pub const GREETING: Duration = Duration::from_secs(5);

pub type BoxError = Box<dyn Error + Send + Sync>;
pub type Socket = Either<Tcp, Box<TlsStream<Tcp>>>;

/// What is absent comes from the environment. It has no `Debug`, so that it cannot reach a log.
#[derive(Clone, Default)]
pub struct Remote {
    /// With commas between them.
    pub addresses: String,
    pub credentials: Option<String>,
    pub trusted: Option<Vec<u8>>,
}

/// The addresses of a connection's two ends.
#[derive(Clone, Copy)]
pub struct Ends {
    pub local: IpAddr,
    pub rti: IpAddr,
}

/// How the addresses are tried in turn.
#[derive(Clone, Copy)]
pub struct Round {
    /// Counted round and round.
    pub first: usize,
    pub patience: Duration,
}

impl Round {
    pub const FROM_THE_FIRST: Self = Self { first: 0, patience: GREETING };
}

/// One address, ready to be dialled.
#[derive(Clone)]
pub struct Target {
    pub uri: Uri,
    pub authorization: Option<String>,
    tls: Option<TlsConnector>,
    /// The address says `http://`.
    is_plain_on_purpose: bool,
}

impl Remote {
    /// A failure that is an `Exception` is no sign that nothing is there, and is passed on as it is.
    /// An answer comes with its address, and with that one's place in the list.
    pub async fn first_to_answer<T, F: Future<Output = Result<T, BoxError>>>(
        &self,
        Round { first, patience }: Round,
        attempt: impl Fn(Target) -> F,
    ) -> Result<(T, &str, usize), Exception> {
        let (mut failures, mut refusal) = (Vec::new(), None);
        let mut addresses = Vec::from_iter(self.addresses.split(',').map(str::trim).enumerate());
        let first = first % addresses.len();
        addresses.rotate_left(first);
        for (place, address) in addresses {
            match timeout(patience, attempt(self.target(address)?)).await {
                Ok(Ok(answered)) => return Ok((answered, address, place)),
                Ok(Err(error)) => {
                    refusal = refusal.or(root_of(&*error).downcast_ref().cloned());
                    failures.push((address, root_cause(&*error)));
                }
                Err(_) => failures.push((address, format!("nothing came back in {patience:?}"))),
            }
        }
        Err(refusal.unwrap_or_else(|| no_rti(&failures)))
    }

    fn target(&self, address: &str) -> Result<Target, Exception> {
        let (scheme, authority) = address.split_once("://").unwrap_or(("", address));
        let uri = format!("http://{authority}").parse::<Uri>().ok();
        let uri =
            uri.filter(|it| it.port().is_some() && it.path() == "/" && !authority.contains('@'));
        let scheme = scheme.to_ascii_lowercase();
        let Some(uri) = uri.filter(|_| ["", "http", "https", "tls"].contains(&&*scheme)) else {
            let shown = address.rsplit('@').next().unwrap_or_default();
            return Err(failed(format!(
                "{shown:?} is not HOST:PORT or tls://HOST:PORT, such as {DEFAULT_ADDRESS}"
            )));
        };
        let tls = matches!(&*scheme, "https" | "tls").then(|| self.connector()).transpose()?;
        Ok(Target {
            uri,
            authorization: self.authorization()?,
            tls,
            is_plain_on_purpose: scheme == "http",
        })
    }

    fn authorization(&self) -> Result<Option<String>, Exception> {
        let text = match self.credentials.clone().or_else(|| variable("MUSTER_CREDENTIALS")) {
            Some(text) => text,
            None => match file_in("MUSTER_CREDENTIALS_FILE")? {
                Some(content) => String::from_utf8_lossy(&content).into_owned(),
                None => return Ok(None),
            },
        };
        let line = text.trim_start_matches('\u{feff}').lines().next().unwrap_or_default();
        Ok(match line.trim() {
            "" => None,
            _ if line.contains(':') => Some(format!("Basic {}", STANDARD.encode(line))),
            token if token.bytes().all(|it| it.is_ascii_graphic()) => {
                Some(format!("Bearer {token}"))
            }
            _ => return Err(failed("credentials are a token or ACCOUNT:PASSWORD, in UTF-8")),
        })
    }

    #[allow(
        deprecated,
        reason = "ring lacks post-quantum key exchange, but it builds with no cmake"
    )]
    fn connector(&self) -> Result<TlsConnector, Exception> {
        let mut roots = RootCertStore::empty();
        match self.trusted.clone().map_or_else(|| file_in("MUSTER_TRUST"), |it| Ok(Some(it)))? {
            Some(pem) => {
                let pem = pem.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&pem);
                roots.add_parsable_certificates(CertificateDer::pem_slice_iter(pem).flatten());
                if roots.is_empty() {
                    return Err(failed("what is to be trusted holds no certificate in PEM form"));
                }
            }
            None => {
                _ = roots.add_parsable_certificates(rustls_native_certs::load_native_certs().certs)
            }
        }
        let config = ClientConfig::builder_with_provider(Arc::new(ring::default_provider()));
        let config = config.with_safe_default_protocol_versions().map_err(failed)?;
        let mut config = config.with_root_certificates(roots).with_no_client_auth();
        config.alpn_protocols = vec![b"h2".into()];
        Ok(Arc::new(config).into())
    }
}

impl Target {
    pub fn authority(&self) -> &str {
        self.uri.authority().map_or("", |it| it.as_str())
    }

    pub fn scheme(&self) -> &'static str {
        if self.tls.is_some() { "https" } else { "http" }
    }

    pub async fn dial(&self) -> Result<(Socket, Ends, Arc<Gate>), BoxError> {
        let (address, host) = (self.authority(), self.uri.host().unwrap_or_default());
        let tcp = TcpStream::connect(address).await?;
        tcp.set_nodelay(true)?;
        let ends = Ends { local: tcp.local_addr()?.ip(), rti: tcp.peer_addr()?.ip() };
        let (tcp, gate) = Gate::before(tcp);
        let Some(tls) = &self.tls else {
            if self.authorization.is_some() && !(ends.rti.is_loopback() || self.is_plain_on_purpose)
            {
                return Err(failed(format!(
                    "credentials would go to {address} unencrypted; give tls://{address}, or \
                     http://{address} if you mean that"
                ))
                .into());
            }
            return Ok((Either::Left(tcp), ends, gate));
        };
        let name = ServerName::try_from(host.trim_matches(['[', ']']).to_owned())?;
        let stream = tls.connect(name, tcp).await.map_err(|error| {
            failed(match error.get_ref().and_then(|it| it.downcast_ref()) {
                Some(rustls::Error::InvalidCertificate(why)) => format!(
                    "the certificate of {address} is not accepted ({why}); MUSTER_TRUST names the \
                     file to trust, and the address has to be one that the certificate names"
                ),
                _ => format!("{address} does not speak TLS ({error}); it may have no certificate"),
            })
        })?;
        Ok((Either::Right(Box::new(stream)), ends, gate))
    }
}

pub fn variable(name: &str) -> Option<String> {
    env::var(name).ok().filter(|it| !it.is_empty())
}

fn file_in(name: &str) -> Result<Option<Vec<u8>>, Exception> {
    // Not the path, since a secret may have been put there by mistake.
    let read = |path| {
        fs::read(path)
            .map_err(|why| failed(format!("cannot read the file that {name} names: {why}")))
    };
    variable(name).map(read).transpose()
}

fn failed(details: impl std::fmt::Display) -> Exception {
    Exception::new(ConnectionFailed, details)
}

pub fn no_rti(failures: &[(&str, String)]) -> Exception {
    let tried: Vec<_> = failures.iter().map(|(at, cause)| format!("{at} ({cause})")).collect();
    let listen = match failures.first().and_then(|(at, _)| at.rsplit("://").next()) {
        Some(at) if at != DEFAULT_ADDRESS => format!(" --listen {at}"),
        _ => String::new(),
    };
    failed(format!("no RTI answers at {}; start one with `muster rti{listen}`", tried.join(" or ")))
}

pub fn root_cause(error: &(dyn Error + 'static)) -> String {
    match root_of(error).downcast_ref::<Status>() {
        Some(status) if status.message().is_empty() => status.code().to_string(),
        Some(status) => status.message().into(),
        None => root_of(error).to_string(),
    }
}

fn root_of<'a>(error: &'a (dyn Error + 'static)) -> &'a (dyn Error + 'static) {
    error.source().map_or(error, root_of)
}
