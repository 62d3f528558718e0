//! What the sandbox and the remote servers share of TLS. There is no way to skip a certificate's check.

use std::fmt::Display;
use std::path::Path;
use std::sync::{Arc, LazyLock};

use anyhow::{Context, Result, ensure};
use rustls::crypto::CryptoProvider;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use ureq::tls::{Certificate, RootCerts, TlsConfig};

#[allow(deprecated, reason = "ring lacks post-quantum key exchange, but builds with only a C compiler")]
pub fn crypto() -> Arc<CryptoProvider> {
    Arc::new(rustls::crypto::ring::default_provider())
}

/// The system's authorities, or those that `SSL_CERT_FILE` and `SSL_CERT_DIR` name.
pub fn system_authorities() -> &'static [CertificateDer<'static>] {
    static AUTHORITIES: LazyLock<Vec<CertificateDer>> =
        LazyLock::new(|| rustls_native_certs::load_native_certs().certs);
    &AUTHORITIES
}

/// Those in a PEM file; at least one.
pub fn certificates(file: &Path) -> Result<Vec<CertificateDer<'static>>> {
    let certificates: Vec<_> = CertificateDer::pem_file_iter(file)
        .and_then(Iterator::collect)
        .with_context(|| format!("cannot read the certificates in {}", file.display()))?;
    ensure!(!certificates.is_empty(), "{} holds no PEM certificate", file.display());
    Ok(certificates)
}

pub fn private_key(file: &Path) -> Result<PrivateKeyDer<'static>> {
    PrivateKeyDer::from_pem_file(file)
        .with_context(|| format!("{} holds no unencrypted private key", file.display()))
}

pub fn for_ureq(authorities: &[CertificateDer]) -> TlsConfig {
    let roots = authorities.iter().map(|root| Certificate::from_der(root).to_owned());
    TlsConfig::builder()
        .unversioned_rustls_crypto_provider(crypto())
        .root_certs(RootCerts::from(roots))
        .build()
}

/// The error's text, with the cause and the fix if it is a refusal of a certificate that rustls names only by a code.
/// `trust_option` is how the user names an authority.
pub fn explained(error: impl Display, trust_option: &str) -> String {
    // The error comes wrapped in those of other libraries, which keep only its text.
    let text = error.to_string();
    if text.contains("CaUsedAsEndEntity") {
        format!(
            "the server's certificate is marked as an authority's (CA:TRUE), as `openssl req -x509` does by default; \
             make it again with `-addext basicConstraints=critical,CA:FALSE`, and name it in {trust_option}"
        )
    } else if text.contains("UnknownIssuer") {
        format!("{text}; name the authority that signed it in {trust_option}")
    } else {
        text
    }
}
