//! What a server shows to those who connect by TLS.

use std::{io, sync::Arc};

use tokio_rustls::{
    TlsAcceptor,
    rustls::{
        ServerConfig,
        client::verify_server_name,
        crypto::ring,
        pki_types::{CertificateDer, PrivateKeyDer, ServerName, pem::PemObject},
        server::ParsedCertificate,
    },
};

const LOOPBACK: [&str; 3] = ["localhost", "127.0.0.1", "::1"];

/// A server's certificates and its private key.
#[derive(Clone)]
pub struct TlsIdentity {
    config: ServerConfig,
    own: CertificateDer<'static>,
}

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

    /// Makes a self-signed certificate for these hosts and for loopback, and its key, both as PEM.
    pub fn generate_pem(hosts: &[String]) -> io::Result<(String, String)> {
        if let Some(bad) = hosts.iter().find(|it| ServerName::try_from(it.as_str()).is_err()) {
            return Err(io::Error::other(format!(
                "{bad:?} is neither a host's name nor an address"
            )));
        }
        let names = Vec::from_iter(hosts.iter().cloned().chain(LOOPBACK.map(String::from)));
        let made = rcgen::CertificateParams::new(names).and_then(|mut request| {
            request.distinguished_name.push(rcgen::DnType::CommonName, "Muster RTI");
            let key = rcgen::KeyPair::generate()?;
            Ok((request.self_signed(&key)?.pem(), key.serialize_pem()))
        });
        made.map_err(io::Error::other)
    }

    pub(crate) fn self_signed() -> io::Result<Self> {
        let (certificate, key) = Self::generate_pem(&[])?;
        Self::from_pem(certificate.as_bytes(), key.as_bytes())
    }

    pub(crate) fn acceptor(&self, protocols: &[&str]) -> TlsAcceptor {
        let mut config = self.config.clone();
        config.alpn_protocols = protocols.iter().map(|it| it.as_bytes().into()).collect();
        Arc::new(config).into()
    }

    pub(crate) fn names(&self, host: &str) -> bool {
        let both = ParsedCertificate::try_from(&self.own).ok().zip(host.try_into().ok());
        both.is_some_and(|(certificate, host)| verify_server_name(&certificate, &host).is_ok())
    }

    #[allow(
        deprecated,
        reason = "ring lacks post-quantum key exchange, but it builds with no cmake"
    )]
    fn new(chain: Vec<CertificateDer<'static>>, key: PrivateKeyDer<'static>) -> io::Result<Self> {
        let own = chain[0].clone();
        let config = ServerConfig::builder_with_provider(Arc::new(ring::default_provider()))
            .with_safe_default_protocol_versions()
            .and_then(|it| it.with_no_client_auth().with_single_cert(chain, key));
        let unfit = |why| io::Error::other(format!("the key does not fit the certificate: {why}"));
        Ok(Self { config: config.map_err(unfit)?, own })
    }
}

fn without_mark(text: &[u8]) -> &[u8] {
    text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(text)
}
