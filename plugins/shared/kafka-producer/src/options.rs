//! The options of both Kafka reporters.

use sandweft_sdk::net::Address;
use sandweft_sdk::options::CommaList;
use sandweft_sdk::{Failure, Result, log};

use crate::broker::Endpoint;
use crate::record_batch::Compression;
use crate::sasl::{Login, Mechanism};

/// The manifest of a Kafka reporter, from its own fields and its own options, as pieces of JSON.
#[macro_export]
macro_rules! manifest {
    ($fields:literal, $options:literal) => {
        concat!(
            "{",
            $fields,
            r#", "version": "0.1.0", "options": {"#,
            $options,
            r#"
    "brokerList": { "default": "localhost:9092", "help": "Some of the brokers, as HOST:PORT separated by commas" },
    "topicPrefix": { "help": "What stands before the record type in a topic's name" },
    "syncMode": { "default": "true", "help": "Whether to wait for all replicas, not only the leader" },
    "kafka.compression": { "default": "none", "help": "none, gzip, snappy or lz4" },
    "kafka.tls": { "default": "false", "help": "Whether to use TLS" },
    "kafka.trust": { "help": "A PEM file of certificate authorities to trust" },
    "kafka.identity": { "help": "A PEM file with a client certificate and its key" },
    "kafka.sasl.mechanism": { "help": "PLAIN, SCRAM-SHA-256 or SCRAM-SHA-512" },
    "kafka.sasl.username": { "help": "The SASL user" },
    "kafka.sasl.password": { "help": "The SASL password" }
  },
  "grants": {
    "connect": ["{brokerList}:9092"], "advertised": true,
    "trust": ["{kafka.trust}"], "identity": "{kafka.identity}", "records": ["*"]
  }
}"#
        )
    };
}

#[derive(serde::Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Options {
    broker_list: CommaList<Address>,
    #[serde(default)]
    topic_prefix: String,
    #[serde(default)]
    pub(crate) topic_lowercase: bool,
    pub(crate) sync_mode: bool,
    #[serde(rename = "kafka.compression")]
    pub(crate) compression: Compression,
    #[serde(rename = "kafka.tls")]
    tls: bool,
    #[serde(rename = "kafka.trust")]
    trust: Option<String>,
    #[serde(rename = "kafka.identity")]
    identity: Option<String>,
    #[serde(rename = "kafka.sasl.mechanism")]
    mechanism: Option<Mechanism>,
    #[serde(rename = "kafka.sasl.username")]
    username: Option<String>,
    #[serde(rename = "kafka.sasl.password")]
    password: Option<String>,
}

impl Options {
    pub(crate) fn bootstrap(&self) -> Result<Vec<Endpoint>> {
        let brokers = &self.broker_list.0;
        if brokers.is_empty() {
            return Err(Failure::permanent("brokerList: name at least one HOST:PORT"));
        }
        Ok(brokers
            .iter()
            .map(|broker| Endpoint { host: broker.host.clone(), port: broker.port.unwrap_or(9092) })
            .collect())
    }

    /// Whoever seems to expect TLS, but has not turned it on, is stopped before anything is sent in the clear.
    pub(crate) fn tls(&self) -> Result<bool> {
        let is_secure =
            |broker: &Address| broker.scheme.as_ref().is_some_and(|scheme| scheme.ends_with("ssl"));
        if !self.tls
            && (self.trust.is_some() || self.identity.is_some() || self.broker_list.0.iter().any(is_secure))
        {
            return Err(Failure::permanent(
                "kafka.trust, kafka.identity and SSL:// brokers need kafka.tls=true",
            ));
        }
        Ok(self.tls)
    }

    pub(crate) fn topic_prefix(&self) -> Result<String> {
        let prefix = self.topic_prefix.trim();
        if prefix.len() > 200
            || !prefix.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"._-".contains(&byte))
        {
            return Err(Failure::permanent(
                "topicPrefix: use at most 200 ASCII letters, digits, `.`, `_` and `-`",
            ));
        }
        Ok(prefix.to_owned())
    }

    pub(crate) fn login(&self) -> Result<Option<Login>> {
        match (self.mechanism, self.username.clone(), self.password.clone()) {
            (None, None, None) => Ok(None),
            (Some(mechanism), Some(username), Some(password)) => {
                if mechanism == Mechanism::Plain && !self.tls {
                    log::warn!("PLAIN sends the password in the clear; set kafka.tls=true or use SCRAM");
                }
                Ok(Some(Login { mechanism, username, password }))
            }
            _ => Err(Failure::permanent(
                "set all of kafka.sasl.mechanism, kafka.sasl.username and kafka.sasl.password",
            )),
        }
    }
}
