//! TLS on a plugin's behalf, so that it holds no keys and cannot skip the checks.

use std::sync::Arc;

use anyhow::{Context, Result};
use rustls::pki_types::ServerName;
use rustls::{ClientConfig, ClientConnection, RootCertStore};
use sandweft_model::plugin::{GrantedPath, Grants};
use sandweft_tls::{certificates, crypto, private_key, system_authorities};

/// Reads the granted files anew each time, so that renewed certificates need no reload.
pub(crate) fn client_config(grants: &Grants, mut authorities: RootCertStore) -> Result<ClientConfig> {
    for GrantedPath { text: file, path } in &grants.trust {
        for certificate in certificates(path)? {
            authorities.add(certificate).with_context(|| format!("{file} holds a bad certificate"))?;
        }
    }
    let builder = ClientConfig::builder_with_provider(crypto())
        .with_safe_default_protocol_versions()?
        .with_root_certificates(authorities);
    let Some(GrantedPath { text: file, path }) = &grants.identity else {
        return Ok(builder.with_no_client_auth());
    };
    builder
        .with_client_auth_cert(certificates(path)?, private_key(path)?)
        .with_context(|| format!("cannot use the identity in {file}"))
}

pub(super) fn client(grants: &Grants, host: &str) -> Result<ClientConnection> {
    let mut authorities = RootCertStore::empty();
    authorities.add_parsable_certificates(system_authorities().iter().cloned());
    let config = client_config(grants, authorities)?;
    Ok(ClientConnection::new(Arc::new(config), ServerName::try_from(host.to_owned())?)?)
}
