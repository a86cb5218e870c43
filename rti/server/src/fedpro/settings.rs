//! What an operator can choose about the Federate Protocol.

use std::{fmt, io, path::PathBuf, sync::Arc, time::Duration};

use tokio_rustls::{
    TlsAcceptor,
    rustls::{
        ServerConfig,
        crypto::ring,
        pki_types::{CertificateDer, PrivateKeyDer, PrivatePkcs8KeyDer, pem::PemObject},
    },
};

/// How a [`FedproListener`](crate::FedproListener) treats its clients. Start from the default and
/// change what you need. The RTI's patience multiplies both times.
#[derive(Clone)]
#[non_exhaustive]
pub struct FedproSettings {
    /// Where to find the modules that clients give by name. Without it, none is found.
    pub fom_dir: Option<PathBuf>,
    /// What clients have to show when they connect.
    pub password: Option<String>,
    /// Without it, TLS shows a self-signed certificate for `localhost` and the loopback addresses.
    pub identity: Option<TlsIdentity>,
    /// A connection that says nothing for this long has dropped.
    pub silence: Duration,
    /// How long a session waits for its federate to resume.
    pub grace: Duration,
    /// How many sessions may exist at once.
    pub sessions: usize,
}

impl Default for FedproSettings {
    /// The times are those that clients assume.
    fn default() -> Self {
        Self {
            fom_dir: None,
            password: None,
            identity: None,
            silence: Duration::from_secs(180),
            grace: Duration::from_secs(600),
            sessions: 4096,
        }
    }
}

impl fmt::Debug for FedproSettings {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("FedproSettings")
            .field("fom_dir", &self.fom_dir)
            .field("silence", &self.silence)
            .field("grace", &self.grace)
            .field("sessions", &self.sessions)
            .finish_non_exhaustive()
    }
}

/// A server's certificates and its private key.
#[derive(Clone)]
pub struct TlsIdentity(Arc<ServerConfig>);

impl TlsIdentity {
    /// Reads a chain of certificates, the server's own first, and its unencrypted key.
    pub fn from_pem(certificates: &[u8], key: &[u8]) -> io::Result<Self> {
        let bad = |what| io::Error::new(io::ErrorKind::InvalidData, what);
        let chain = CertificateDer::pem_slice_iter(without_mark(certificates));
        let chain = chain.collect::<Result<Vec<_>, _>>().ok().filter(|it| !it.is_empty());
        let chain = chain.ok_or_else(|| bad("there is no certificate in PEM form"))?;
        let key = PrivateKeyDer::from_pem_slice(without_mark(key));
        Self::new(chain, key.map_err(|_| bad("there is no unencrypted private key in PEM form"))?)
    }

    pub(super) fn self_signed() -> io::Result<Self> {
        let names = ["localhost", "127.0.0.1", "::1"].map(String::from);
        let made = rcgen::generate_simple_self_signed(names).map_err(io::Error::other)?;
        let key = PrivatePkcs8KeyDer::from(made.signing_key.serialize_der());
        Self::new(vec![made.cert.der().clone()], key.into())
    }

    pub(super) fn acceptor(&self) -> TlsAcceptor {
        self.0.clone().into()
    }

    #[allow(
        deprecated,
        reason = "ring lacks post-quantum key exchange, but it builds with no cmake"
    )]
    fn new(chain: Vec<CertificateDer<'static>>, key: PrivateKeyDer<'static>) -> io::Result<Self> {
        let config = ServerConfig::builder_with_provider(Arc::new(ring::default_provider()))
            .with_safe_default_protocol_versions()
            .and_then(|it| it.with_no_client_auth().with_single_cert(chain, key));
        let unfit = |why| io::Error::other(format!("the key does not fit the certificate: {why}"));
        Ok(Self(Arc::new(config.map_err(unfit)?)))
    }
}

fn without_mark(text: &[u8]) -> &[u8] {
    text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(text)
}
