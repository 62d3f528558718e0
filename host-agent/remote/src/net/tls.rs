//! Certificates: ours, and those that we trust.

use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use rustls::crypto::CryptoProvider;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer, ServerName};
use rustls::server::ParsedCertificate;
use rustls::{ClientConfig, ClientConnection, Connection, RootCertStore, ServerConfig, ServerConnection};
use ureq::tls::{Certificate, RootCerts, TlsConfig};

#[allow(deprecated, reason = "ring lacks post-quantum key exchange, but builds with only a C compiler")]
fn crypto() -> Arc<CryptoProvider> {
    Arc::new(rustls::crypto::ring::default_provider())
}

fn certificates(file: &Path) -> Result<Vec<CertificateDer<'static>>> {
    let certificates: Vec<_> = CertificateDer::pem_file_iter(file)
        .and_then(Iterator::collect)
        .with_context(|| format!("cannot read the certificates in {}", file.display()))?;
    ensure!(!certificates.is_empty(), "{} holds no PEM certificate", file.display());
    Ok(certificates)
}

/// A server's certificate and key.
#[derive(Clone)]
pub struct Identity {
    config: Arc<ServerConfig>,
    certificate: CertificateDer<'static>,
}

impl Identity {
    pub fn load(chain_file: &Path, key_file: &Path) -> Result<Self> {
        let chain = certificates(chain_file)?;
        let key = PrivateKeyDer::from_pem_file(key_file)
            .with_context(|| format!("cannot read an unencrypted private key in {}", key_file.display()))?;
        let certificate = chain[0].clone();
        let config = ServerConfig::builder_with_provider(crypto())
            .with_safe_default_protocol_versions()?
            .with_no_client_auth()
            .with_single_cert(chain, key)
            .with_context(|| format!("cannot use {} with {}", chain_file.display(), key_file.display()))?;
        Ok(Self { config: Arc::new(config), certificate })
    }

    pub(crate) fn accept(&self) -> Result<Connection, rustls::Error> {
        ServerConnection::new(self.config.clone()).map(Connection::from)
    }

    pub(crate) fn covers(&self, host: &str) -> bool {
        let (certificate, name) =
            (ParsedCertificate::try_from(&self.certificate), ServerName::try_from(host));
        certificate
            .is_ok_and(|ours| name.is_ok_and(|name| rustls::client::verify_server_name(&ours, &name).is_ok()))
    }
}

/// Those who may vouch for a server that we dial. There is no way to skip the check.
#[derive(Clone, Default)]
pub struct Authorities(Option<Vec<CertificateDer<'static>>>);

impl Authorities {
    /// Those in the file, in place of the system's, which are the default.
    pub fn load(file: &Path) -> Result<Self> {
        certificates(file).map(Some).map(Self)
    }

    fn list(&self) -> Vec<CertificateDer<'static>> {
        self.0.clone().unwrap_or_else(|| rustls_native_certs::load_native_certs().certs)
    }

    pub(crate) fn connect(&self, host: &str) -> Result<Connection> {
        let mut roots = RootCertStore::empty();
        roots.add_parsable_certificates(self.list());
        let config = ClientConfig::builder_with_provider(crypto())
            .with_safe_default_protocol_versions()?
            .with_root_certificates(roots)
            .with_no_client_auth();
        Ok(ClientConnection::new(Arc::new(config), ServerName::try_from(host.to_owned())?)?.into())
    }

    pub(crate) fn for_ureq(&self) -> TlsConfig {
        let roots = self.list().into_iter().map(|root| Certificate::from_der(&root).to_owned());
        TlsConfig::builder()
            .unversioned_rustls_crypto_provider(crypto())
            .root_certs(RootCerts::from(roots))
            .build()
    }
}
