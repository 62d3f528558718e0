//! A plugin's account of its options, and of the grants that they imply. `wit/worlds.wit` has the format.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use anyhow::{Context, Result};
use sandweft_model::plugin::{GrantedPath, Grants, join_address};
use serde::{Deserialize, Serialize};

use crate::address;

pub(crate) type Options = BTreeMap<String, Vec<String>>;

/// Stands for `{random}`. It never changes, so that a reload finds the same default directory.
pub(crate) static RANDOM: LazyLock<String> = LazyLock::new(|| fastrand::u64(1 << 60..).to_string());

#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default)]
pub struct Manifest {
    pub name: String,
    pub version: String,
    pub description: String,
    pub aliases: Vec<String>,
    pub options: BTreeMap<String, OptionInfo>,
    /// With `{key}` standing for the values of options.
    pub grants: Grants,
}

#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default)]
pub struct OptionInfo {
    pub default: Option<String>,
    pub env: Option<String>,
    pub help: String,
}

impl Manifest {
    pub fn parse(json: &[u8]) -> Result<Self> {
        let json = json.strip_prefix("\u{feff}".as_bytes()).unwrap_or(json);
        serde_json::from_slice(json).context("its manifest is not valid")
    }

    pub(crate) fn fill_from_environment(&self, options: &mut Options) {
        self.fill(options, |option| std::env::var(option.env.as_ref()?).ok());
    }

    pub fn fill_defaults(&self, options: &mut Options) {
        self.fill(options, |option| {
            let temporary = std::env::temp_dir();
            Some(
                option
                    .default
                    .as_ref()?
                    .replace("{random}", &RANDOM)
                    .replace("{tmp}", &temporary.to_string_lossy()),
            )
        });
    }

    /// A blank value counts as none.
    fn fill(&self, options: &mut Options, fallback: impl Fn(&OptionInfo) -> Option<String>) {
        for (key, option) in &self.options {
            if options.get(key).is_none_or(|values| values.iter().all(String::is_empty))
                && let Some(value) = fallback(option)
            {
                options.insert(key.clone(), vec![value]);
            }
        }
    }

    /// The grants that it asks for, given these options.
    pub fn grants_for(&self, options: &Options) -> Grants {
        let paths = |templates: &[GrantedPath]| -> Vec<GrantedPath> {
            templates.iter().flat_map(|template| expand(&template.text, options)).map(Into::into).collect()
        };
        let addresses = |templates: &[String]| -> Vec<String> {
            templates.iter().flat_map(|template| expand_addresses(template, options)).collect()
        };
        let asked = &self.grants;
        Grants {
            read: paths(&asked.read),
            write: paths(&asked.write),
            trust: paths(&asked.trust),
            identity: paths(asked.identity.as_slice()).pop(),
            connect: addresses(&asked.connect),
            listen: addresses(&asked.listen),
            ..asked.clone()
        }
    }
}

fn expand(template: &str, options: &Options) -> Vec<String> {
    let Some((before, (key, after))) =
        template.split_once('{').and_then(|(before, rest)| Some((before, rest.split_once('}')?)))
    else {
        return vec![template.to_owned()];
    };
    let endings = expand(after, options);
    let values = options.get(key).into_iter().flatten().filter(|value| !value.is_empty());
    values.flat_map(|value| endings.iter().map(move |ending| format!("{before}{value}{ending}"))).collect()
}

fn expand_addresses(template: &str, options: &Options) -> Vec<String> {
    let (hosts, default_port) = match template.rsplit_once(':') {
        Some((hosts, port)) => (hosts, expand(port, options).pop()),
        None => (template, None),
    };
    let hosts = expand(hosts, options);
    // A comma in a URL's password or query separates nothing.
    let is_one_url = |list: &str| list.matches("://").count() == 1;
    hosts
        .iter()
        .flat_map(|list| if is_one_url(list) { vec![list.as_str()] } else { list.split(',').collect() })
        .filter_map(|server| {
            let (host, port) = address::of_server(server.trim())?;
            let port = port.map(|port| port.to_string()).or_else(|| default_port.clone())?;
            Some(join_address(host, port.trim()))
        })
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn addresses(template: &str, server: &str) -> Vec<String> {
        let options = [("server", server), ("port", "2003")];
        let options = options.map(|(key, value)| (key.to_owned(), vec![value.to_owned()]));
        expand_addresses(template, &options.into())
    }

    #[test]
    fn options_name_addresses_in_every_usual_form() {
        assert_eq!(addresses("{server}:{port}", "carbon"), ["carbon:2003"]);
        assert_eq!(addresses("{server}:{port}", "::1"), ["[::1]:2003"]);
        assert_eq!(addresses("{server}:9092", "a:1, b,[::1]:3"), ["a:1", "b:9092", "[::1]:3"]);
        assert_eq!(addresses("{server}:9092", "SSL://a:1,SSL://b:2"), ["a:1", "b:2"]);
        assert_eq!(addresses("{server}:6379", "redis://:p,w@cache/2"), ["cache:6379"]);
        assert_eq!(addresses("{server}", "https://otel.example.com/v1"), ["otel.example.com:443"]);
    }

    #[test]
    fn an_unset_option_grants_nothing() {
        assert!(addresses("{server}:1", "").is_empty());
        assert!(addresses("{other}:1", "a").is_empty());
    }
}
