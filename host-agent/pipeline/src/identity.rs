//! Which process this is: its host, its Spark role and its application id.

use sandweft_model::Config;

/// How the JVM was started.
#[derive(Clone, Debug, Default)]
pub struct Launch {
    pub pid: u32,
    pub host_name: Option<String>,
    /// The operating system's command line.
    pub command_line: Vec<String>,
    /// The JVM's own options, from wherever it took them.
    pub jvm_arguments: Vec<String>,
    pub class_path: String,
    /// `sun.java.command`: the main class or jar, then the program's arguments.
    pub java_command: String,
    /// The `spark.app.id` system property.
    pub spark_app_id: Option<String>,
    /// The container's limit.
    pub memory_limit_bytes: Option<u64>,
    /// The container's quota, in CPUs.
    pub cpu_quota: Option<f64>,
}

impl Launch {
    /// The value of the program's argument `--flag VALUE` or `--flag=VALUE`.
    pub fn program_argument(&self, flag: &str) -> Option<&str> {
        let command = self.java_command.as_str();
        let rest = command.match_indices(flag).find_map(|(start, _)| {
            let rest = &command[start + flag.len()..];
            let starts_word = command[..start].chars().next_back().is_none_or(char::is_whitespace);
            let ends_word = rest.chars().next().is_none_or(|next| next == '=' || next.is_whitespace());
            (starts_word && ends_word).then(|| rest.strip_prefix('=').unwrap_or(rest).trim_start())
        })?;
        match rest.chars().next() {
            Some(quote @ ('"' | '\'')) => rest[1..].split(quote).next(),
            _ => rest.split(char::is_whitespace).next(),
        }
    }

    fn spark_role(&self) -> Option<&'static str> {
        let main_class = self.java_command.split_whitespace().next()?.strip_prefix("org.apache.spark.")?;
        match main_class {
            "deploy.SparkSubmit" | "deploy.yarn.ApplicationMaster" | "deploy.worker.DriverWrapper" => {
                Some(DRIVER)
            }
            // Standalone, YARN and Kubernetes each have their own.
            _ if main_class.ends_with("ExecutorBackend") => Some(EXECUTOR),
            _ => None,
        }
    }

    /// The class path, then each JVM option that is not an agent's: ours holds `appIdRegex` itself.
    fn texts_to_search(&self) -> impl Iterator<Item = &str> {
        let is_agent = |argument: &str| {
            ["-javaagent:", "-agentpath:", "-agentlib:"].iter().any(|flag| argument.starts_with(flag))
        };
        let arguments =
            self.jvm_arguments.iter().map(String::as_str).filter(move |argument| !is_agent(argument));
        std::iter::once(self.class_path.as_str()).chain(arguments)
    }
}

pub const DRIVER: &str = "driver";
pub const EXECUTOR: &str = "executor";

#[derive(Clone, Debug, Default)]
pub struct Identity {
    /// `<pid>@<host name>`
    pub name: String,
    pub host: String,
    pub process_uuid: String,
    pub app_id: Option<String>,
    pub role: Option<&'static str>,
    pub executor_id: Option<String>,
}

impl Identity {
    pub fn detect(
        launch: &Launch,
        config: &Config,
        process_uuid: &str,
        environment: impl Fn(&str) -> Option<String>,
    ) -> Self {
        let variable = |name: &str| environment(name).filter(|value| !value.is_empty());
        let role = launch.spark_role();
        let executor_argument = |flag| {
            let value =
                launch.program_argument(flag).filter(|value| role == Some(EXECUTOR) && !value.is_empty());
            value.map(str::to_owned)
        };
        let search = |text: &str| match &config.app_id_regex {
            Some(regex) => regex.find(text).filter(|found| !found.is_empty()),
            None => yarn_application_id(text),
        };
        let app_id = (config.app_id_variable.as_deref().and_then(variable))
            .or_else(|| launch.spark_app_id.clone().filter(|id| !id.is_empty()))
            .or_else(|| executor_argument("--app-id"))
            .or_else(|| launch.texts_to_search().find_map(search));
        let host =
            variable("COMPUTERNAME").or_else(|| variable("HOSTNAME")).or_else(|| launch.host_name.clone());
        Self {
            name: format!("{}@{}", launch.pid, launch.host_name.as_deref().unwrap_or("localhost")),
            host: host.unwrap_or_else(|| "unknown_localhost_name".into()),
            process_uuid: process_uuid.into(),
            app_id,
            role,
            executor_id: executor_argument("--executor-id"),
        }
    }

    /// Takes the id that a running Spark reports. A program that starts Spark itself is a driver.
    pub fn adopt_spark_app_id(&mut self, app_id: &str) {
        self.app_id.get_or_insert_with(|| app_id.into());
        self.role.get_or_insert(DRIVER);
    }
}

/// The default `appIdRegex`, `application_\w+`, without the start-up cost of compiling it.
fn yarn_application_id(text: &str) -> Option<String> {
    const PREFIX: &str = "application_";
    text.match_indices(PREFIX).find_map(|(start, _)| {
        let word = text[start..].split(|c: char| !c.is_ascii_alphanumeric() && c != '_').next()?;
        (word.len() > PREFIX.len()).then(|| word.to_owned())
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn launch(java_command: &str) -> Launch {
        Launch { java_command: java_command.into(), ..Launch::default() }
    }

    #[test]
    fn program_arguments_match_whole_words() {
        let launch = launch("Main --jars x.jar --class=a.B --jar 'my app.jar' --last");
        assert_eq!(launch.program_argument("--jar"), Some("my app.jar"));
        assert_eq!(launch.program_argument("--class"), Some("a.B"));
        assert_eq!(launch.program_argument("--last"), Some(""));
        assert_eq!(launch.program_argument("--las"), None);
    }

    #[test]
    fn the_role_follows_the_main_class() {
        let role = |command| launch(command).spark_role();
        assert_eq!(
            role("org.apache.spark.executor.YarnCoarseGrainedExecutorBackend --cores 1"),
            Some(EXECUTOR)
        );
        assert_eq!(role("org.apache.spark.deploy.SparkSubmit --conf spark.driver.port=1"), Some(DRIVER));
        assert_eq!(role("org.apache.spark.deploy.worker.Worker spark://master"), None);
    }

    #[test]
    fn the_yarn_id_is_found_in_paths_but_not_in_our_own_options() {
        let mut launch = launch("Main");
        launch.jvm_arguments = vec![
            "-agentpath:x.so=tag=application_9".into(),
            "-Dlog=/application_/application_17_0003/container_1".into(),
        ];
        let identity = Identity::detect(&launch, &Config::default(), "", |_| None);
        assert_eq!(identity.app_id.as_deref(), Some("application_17_0003"));
    }
}
