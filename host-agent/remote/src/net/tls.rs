//! Certificates: ours, and those that we trust.

use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result};
use rustls::pki_types::{CertificateDer, ServerName};
use rustls::server::ParsedCertificate;
use rustls::{ClientConfig, ClientConnection, Connection, RootCertStore, ServerConfig, ServerConnection};
use sandweft_tls::{certificates, crypto, private_key, system_authorities};
use ureq::tls::TlsConfig;

/// A server's certificate and key.
#[derive(Clone)]
pub struct Identity {
    config: Arc<ServerConfig>,
    certificate: CertificateDer<'static>,
}

impl Identity {
    pub fn load(chain_file: &Path, key_file: &Path) -> Result<Self> {
        let chain = certificates(chain_file)?;
        let key = private_key(key_file)?;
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

    fn list(&self) -> &[CertificateDer<'static>] {
        self.0.as_deref().unwrap_or_else(|| system_authorities())
    }

    /// An error of a connection that it checked, in words that name the fix.
    pub(crate) fn explained(error: impl std::fmt::Display) -> String {
        sandweft_tls::explained(error, "--tls-ca")
    }

    pub(crate) fn connect(&self, host: &str) -> Result<Connection> {
        let mut roots = RootCertStore::empty();
        roots.add_parsable_certificates(self.list().iter().cloned());
        let config = ClientConfig::builder_with_provider(crypto())
            .with_safe_default_protocol_versions()?
            .with_root_certificates(roots)
            .with_no_client_auth();
        Ok(ClientConnection::new(Arc::new(config), ServerName::try_from(host.to_owned())?)?.into())
    }

    pub(crate) fn for_ureq(&self) -> TlsConfig {
        sandweft_tls::for_ureq(self.list())
    }
}
