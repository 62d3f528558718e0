//! TLS on a plugin's behalf, so that it holds no keys and cannot skip the checks.

use std::sync::{Arc, LazyLock};

use anyhow::{Context, Result, ensure};
use rustls::crypto::CryptoProvider;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer, ServerName};
use rustls::{ClientConfig, ClientConnection, RootCertStore};

use sandweft_model::plugin::{GrantedPath, Grants};

#[allow(deprecated, reason = "ring lacks post-quantum key exchange, but builds with only a C compiler")]
pub(crate) fn crypto() -> Arc<CryptoProvider> {
    Arc::new(rustls::crypto::ring::default_provider())
}

/// The system's authorities, or those that `SSL_CERT_FILE` and `SSL_CERT_DIR` name.
pub(crate) fn system_authorities() -> &'static [CertificateDer<'static>] {
    static AUTHORITIES: LazyLock<Vec<CertificateDer>> =
        LazyLock::new(|| rustls_native_certs::load_native_certs().certs);
    &AUTHORITIES
}

/// Reads the granted files anew each time, so that renewed certificates need no reload.
pub(crate) fn client_config(grants: &Grants, mut authorities: RootCertStore) -> Result<ClientConfig> {
    for granted @ GrantedPath { text: file, .. } in &grants.trust {
        for certificate in certificates(granted)? {
            authorities.add(certificate).with_context(|| format!("{file} holds a bad certificate"))?;
        }
    }
    let builder = ClientConfig::builder_with_provider(crypto())
        .with_safe_default_protocol_versions()?
        .with_root_certificates(authorities);
    let Some(granted @ GrantedPath { text: file, path }) = &grants.identity else {
        return Ok(builder.with_no_client_auth());
    };
    let chain = certificates(granted)?;
    let key = PrivateKeyDer::from_pem_file(path)
        .with_context(|| format!("{file} holds no unencrypted private key"))?;
    builder.with_client_auth_cert(chain, key).with_context(|| format!("cannot use the identity in {file}"))
}

pub(super) fn client(grants: &Grants, host: &str) -> Result<ClientConnection> {
    let mut authorities = RootCertStore::empty();
    authorities.add_parsable_certificates(system_authorities().iter().cloned());
    let config = client_config(grants, authorities)?;
    Ok(ClientConnection::new(Arc::new(config), ServerName::try_from(host.to_owned())?)?)
}

fn certificates(GrantedPath { text: file, path }: &GrantedPath) -> Result<Vec<CertificateDer<'static>>> {
    let certificates: Vec<_> = CertificateDer::pem_file_iter(path)
        .and_then(Iterator::collect)
        .with_context(|| format!("cannot read the certificates in {file}"))?;
    ensure!(!certificates.is_empty(), "{file} holds no PEM certificate");
    Ok(certificates)
}
