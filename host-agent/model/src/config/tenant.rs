//! A tenant, as the operator declares it under `tenants`.

use super::{Config, OPTIONS, add_value};
use crate::problem::suggest;

/// The agent's options that a tenant has its own of. So it has of the bundled reporters' options.
const OWN_OPTIONS: &[&str] = &["probe", "probeDir", "probeEvents", "probeEventThreshold", "reporter"];

#[derive(Clone, Debug, PartialEq)]
pub struct Tenant {
    /// Whole class names, in which `*` stands for any text.
    pub classes: Vec<String>,
    /// The share of one core that its probes' hooks may take from application threads.
    pub budget: f64,
    /// Its probes and reporters, with their options. None of the operator's are in it.
    pub config: Config,
}

impl Tenant {
    pub(super) fn new(operator: &Config) -> Self {
        let (plugins, bundled_plugins) = (operator.plugins.clone(), operator.bundled_plugins.clone());
        Self {
            classes: Vec::new(),
            budget: 0.02,
            config: Config { plugins, bundled_plugins, ..Config::default() },
        }
    }

    /// Takes one value of `field`, a key below `tenants.NAME`.
    pub(super) fn set(
        &mut self,
        field: &str,
        text: &str,
        first: bool,
        is_bundled_key: bool,
    ) -> Result<(), String> {
        let own = OPTIONS.iter().find(|option| option.key == field && OWN_OPTIONS.contains(&field));
        match (field, own) {
            (_, Some(option)) => return (option.set)(&mut self.config, text.trim(), first),
            ("classes", _) => {
                let class = class_pattern(text.trim())?;
                self.classes.retain(|_| !first);
                self.classes.push(class);
            }
            ("budget", _) => self.budget = share(text.trim())?,
            _ if is_bundled_key => add_value(&mut self.config.reporter_options, field, text, first),
            _ => {
                let fields = [&["classes", "budget", "outputDir"], OWN_OPTIONS].concat();
                return Err(format!("not a field of a tenant; {}", suggest(field, &fields)));
            }
        }
        Ok(())
    }

    /// What keeps it from running, if anything.
    pub(super) fn lack(&self) -> Option<&'static str> {
        let Config { reporters, reporter_options, .. } = &self.config;
        if self.classes.is_empty() {
            Some("has no `classes`; list what it may see, such as \"com.acme.payments.*\"")
        } else if reporters.is_empty() {
            Some("has no `reporter`; its records go to no one else's")
        } else if reporters.iter().any(|name| name == "file") && !reporter_options.contains_key("outputDir") {
            Some("uses the file reporter, and needs an `outputDir` of its own")
        } else {
            None
        }
    }

    pub(super) fn complete(&mut self, operator: &Config) {
        self.config.config_file = operator.config_file.clone();
        self.config.scanned_folders = operator.scanned_folders.clone();
        // All its records are its own, so naming a reporter here is the grant.
        self.config.plugins.values_mut().for_each(|plugin| plugin.allow.records = vec!["*".into()]);
    }
}

/// Splits `tenants.NAME.FIELD`.
pub(super) fn field(key: &str) -> Option<(&str, &str)> {
    let rest = key.strip_prefix("tenants.")?;
    Some(rest.split_once('.').unwrap_or((rest, "")))
}

fn class_pattern(text: &str) -> Result<String, String> {
    let is_plain = text.chars().all(|c| c.is_alphanumeric() || "_$.*".contains(c));
    if is_plain && !text.is_empty() && !text.ends_with('.') {
        Ok(text.into())
    } else {
        Err("write a whole class name, in which `*` stands for any text, such as `com.acme.payments.*`"
            .into())
    }
}

fn share(text: &str) -> Result<f64, String> {
    let percent = text.strip_suffix('%').and_then(|number| number.trim().parse::<f64>().ok());
    let percent = percent.filter(|percent| (0.01..=10_000.0).contains(percent));
    percent.map(|percent| percent / 100.0).ok_or("write a share of one core, such as `2%`".into())
}

#[cfg(test)]
mod tests {
    use crate::{Config, options};

    fn resolve(text: &str) -> (Config, String) {
        let (config, problems) = Config::resolve(&options::parse(text).0, &[], &["outputDir"]);
        (config, problems.iter().map(|problem| format!("{problem}\n")).collect())
    }

    #[test]
    fn a_tenant_inherits_none_of_the_operators_probes_or_options() {
        let (config, problems) = resolve(
            "probe=jdbc,outputDir=all,plugins.ledger.path=l.wasm,tenants.pay.classes=a.*,b.B,\
             tenants.pay.probe=ledger,tenants.pay.reporter=console,tenants.pay.budget=0.5%",
        );
        let pay = &config.tenants["pay"];
        assert_eq!((problems.as_str(), pay.budget), ("", 0.005));
        assert_eq!(
            (&pay.classes[..], &pay.config.probes[..]),
            (&["a.*".into(), "b.B".into()][..], &["ledger".into()][..])
        );
        assert!(pay.config.reporter_options.is_empty() && config.probes == ["jdbc"]);
    }

    #[test]
    fn a_tenant_that_is_not_fully_bounded_does_not_run() {
        for (text, expected) in [
            ("tenants.pay.reporter=console", "has no `classes`"),
            ("tenants.pay.clases=a.*,tenants.pay.reporter=console", "did you mean `classes`"),
            ("tenants.pay.classes=a.*", "has no `reporter`"),
            ("tenants.pay.classes=a.*,tenants.pay.reporter=file", "`outputDir` of its own"),
        ] {
            let (config, problems) = resolve(text);
            assert!(config.tenants.is_empty() && problems.contains(expected), "{problems}");
        }
    }
}
