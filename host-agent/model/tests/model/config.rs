use std::path::Path;
use std::time::Duration;

use sandweft_model::{Config, Entry, Origin, options};

use crate::jumble;

const BUNDLED_KEYS: &[&str] = &["outputDir", "enableRolling", "brokerList", "influxdb.password"];

/// Entries of a file, one a line: `key=value`, or `tag/key=value` in an override section.
fn file(path: &str, lines: &[&str]) -> Vec<Entry> {
    let entry = |(line, text): (u32, &&str)| {
        let (key, value) = text.split_once('=').unwrap();
        let (section, key) = key.split_once('/').map_or((None, key), |(tag, key)| (Some(tag.into()), key));
        let origin = Origin::File { path: path.into(), line: Some(line) };
        Entry { section, origin, ..Entry::option(key, value) }
    };
    (1..).zip(lines).map(entry).collect()
}

fn resolve(options: &str, provided: &[Entry]) -> (Config, Vec<String>) {
    let (entries, mut problems) = options::parse(options);
    let (config, more) = Config::resolve(&entries, provided, BUNDLED_KEYS);
    problems.extend(more);
    (config, problems.iter().map(ToString::to_string).collect())
}

#[track_caller]
fn accepted(options: &str, provided: &[Entry]) -> Config {
    let (config, problems) = resolve(options, provided);
    assert_eq!(problems, [""; 0]);
    config
}

#[track_caller]
fn refused(options: &str, provided: &[Entry], words: &str) -> Config {
    let (config, problems) = resolve(options, provided);
    assert!(problems.len() == 1 && problems[0].contains(words), "{options}: {problems:?}");
    config
}

#[test]
fn what_people_type_is_understood() {
    let config = accepted(
        "metricInterval=5s,ioProfiling=yes,sampleInterval=1,durationProfiling=a.A.*,a.B.*,labels.team=pay,\
         brokerList=a:1,b:2,reporter=com.uber.profiling.reporters.KafkaOutputReporter,reporter=file,kafka,\
         appIdRegex=(?<=id-)\\d{1,3}",
        &[],
    );
    assert_eq!((config.metric_interval, config.io_profiling), (Duration::from_secs(5), true));
    assert_eq!(config.sample_interval, Some(Duration::from_millis(1)));
    assert_eq!(config.duration_rules, ["a.A.*".parse().unwrap(), "a.B.*".parse().unwrap()]);
    assert_eq!(config.reporters, ["kafka", "file"]);
    assert_eq!(config.reporter_options["brokerList"], ["a:1,b:2"]);
    assert_eq!(config.labels["team"], "pay");
    assert_eq!(config.app_id_regex.unwrap().find("7 id-1234").as_deref(), Some("123"));
}

#[test]
fn a_bad_entry_is_refused_by_name_and_the_rest_applies() {
    for (bad, words) in [
        ("metricinterval=5000", "unknown option `metricinterval`; did you mean `metricInterval`?"),
        ("output_dir=a", "did you mean `outputDir`?"),
        ("metricInterval=10", "`metricInterval=10`: the least is 50ms"),
        ("sampleInterval=-1", "`sampleInterval=-1`: not a duration"),
        ("ioProfiling=maybe", "write `true` or `false`"),
        ("ioProfiling", "write `ioProfiling=VALUE`"),
        ("enableRolling", "write `enableRolling=VALUE`"),
        ("outputDir=s3://bucket/x", "`outputDir=s3://bucket/x`: a URL"),
        ("appIdRegex=(", "not a regular expression"),
        ("argumentProfiling=a.B.run", "<index>"),
        ("timing=exat", "did you mean `exact`?"),
        ("cluster=${SANDWEFT_NEVER_SET}", "SANDWEFT_NEVER_SET is not set"),
        ("a\u{1b}[2J\nb=1", r"`a\u{1b}[2J\nb`"),
    ] {
        assert_eq!(
            refused(&format!("tag=a,{bad},noop=1"), &[], words),
            accepted("tag=a,noop=1", &[]),
            "{bad}"
        );
    }
}

#[test]
fn a_mistake_never_selects_the_console() {
    assert_eq!(accepted("", &[]).reporters, ["console"]);
    for (options, words) in [
        ("reporter=kafak", "did you mean `kafka`?"),
        ("reporter=FileOutputReporter", "did you mean `file`?"),
        ("reportr=file", "did you mean `reporter`?"),
        ("reporter=", "needs a value"),
        ("reporter=com.shop.FileOutputReporter", "docs/porting-reporters.md"),
        ("reporter=com.uber.profiling.reporters.JdbcOutputReporter", "docs/porting-reporters.md"),
        ("configFile=hdfs://a/b.yaml", "local path"),
        ("configfile=a.yaml", "did you mean `configFile`?"),
        ("configProvider=com.uber.profiling.YamlConfigProvider", "needs a file"),
    ] {
        assert_eq!(refused(options, &[], words).reporters, [""; 0], "{options}");
    }
}

#[test]
fn the_file_beats_the_command_line_and_the_tags_section_beats_both() {
    let lines = [
        "b/cluster=b",
        "a/noop=on",
        "b/tag=c",
        "c/noop=on",
        "tag=b",
        "reporter=redis",
        "appIdVariable=",
        "outputDir=y",
    ];
    let config =
        accepted("tag=a,reporter=file,appIdVariable=ID,outputDir=x,configFile=f", &file("f", &lines));
    assert_eq!(
        (config.tag.as_deref(), config.cluster.as_deref(), config.noop),
        (Some("c"), Some("b"), false)
    );
    assert_eq!(config.reporters, ["redis"]);
    assert_eq!(config.app_id_variable.as_deref(), Some("ID"));
    assert_eq!(config.reporter_options["outputDir"], ["y"]);
    assert_eq!(config.config_provider.as_deref(), Some("yaml"));
}

#[test]
fn variables_are_expanded_only_for_the_operator() {
    let lines = ["tag=${CARGO_PKG_NAME}-${SANDWEFT_NEVER_SET:-x}-$${y}$"];
    assert_eq!(accepted("", &file("https://h/f", &lines)).tag.unwrap(), "sandweft-model-x-${y}$");
    assert_eq!(refused("", &file("HTTP://h/f", &lines), "plain HTTP").tag, None);
}

#[test]
fn problems_hold_no_secrets() {
    let lines =
        ["metricInterval=${CARGO_PKG_NAME}", "influxdb.password=hunter2${", "influxdb.pasword=hunter2"];
    let options = "influxdb.password=a,hunter2=b,outputDir=s3://me:hunter2@b/x";
    let (_, problems) = resolve(options, &file("https://me:hunter2@h/f", &lines));
    assert_eq!(problems.len(), 5, "{problems:?}");
    assert!(
        !problems.iter().any(|line| line.contains("hunter2") || line.contains("sandweft-model")),
        "{problems:?}"
    );
}

#[test]
fn plugins_are_found_beside_the_config_file() {
    let lines =
        ["plugins.audit.path=a.wasm", "plugins.audit.allow.write=spool", "plugins.audit.options.x.y=1"];
    let config = accepted("reporter=audit", &file("etc/f.yaml", &lines));
    let plugin = &config.plugins["audit"];
    assert_eq!(plugin.path, Path::new("etc/a.wasm"));
    assert_eq!(plugin.allow.write[0].path, Path::new("etc/spool"));
    assert_eq!(plugin.options["x.y"], ["1"]);
    assert_eq!(config.reporters, ["audit"]);
}

#[test]
fn a_plugin_that_cannot_be_trusted_is_not_loaded() {
    for (path, lines, words) in [
        ("f", &["plugins.a.path=a.wasm", "plugins.a.sha256=abc"][..], "f:2: "),
        ("f", &["plugins.a.path=a.wasm", "plugins.a.sha265=abc"], "did you mean `sha256`?"),
        ("f", &["plugins.a.options.x=1"], "has no `path`"),
        ("f", &["plugins.file.path=a.wasm"], "a bundled plugin has that name"),
        ("http://h/f", &["plugins.a.path=/a.wasm"], "plain HTTP"),
        ("https://h/f", &["plugins.a.path=a.wasm"], "absolute path"),
    ] {
        assert!(refused("", &file(path, lines), words).plugins.is_empty(), "{lines:?}");
    }
}

#[test]
fn a_provider_sets_only_what_it_is_granted() {
    let with = |grant: &str, key: &str| {
        let mut entries = file("f", &["plugins.p.path=p.wasm", &format!("plugins.p.allow.keys={grant}")]);
        entries
            .push(Entry { origin: Origin::Provider { name: "p".into() }, ..Entry::option(key, "${HOME}") });
        entries
    };
    assert_eq!(accepted("", &with("tag", "tag")).tag.unwrap(), "${HOME}");
    assert_eq!(refused("", &with("tag", "cluster"), "plugins.p.allow.keys").cluster, None);
    let config = refused("", &with("*", "plugins.p.allow.write"), "may not set this");
    assert!(config.plugins["p"].allow.write.is_empty());
}

#[test]
fn any_option_string_gives_one_line_problems() {
    let mut pieces =
        vec![",", ",", "=", "=", ".", "${", "}", "\n", "\\", "é", "5", "*", "a", "plugins.", "path"];
    pieces.extend(Config::KEYS);
    let mut random = fastrand::Rng::with_seed(6);
    for _ in 0..10_000 {
        let options = jumble(&mut random, &pieces, 10);
        let (config, problems) = resolve(&options, &[]);
        assert!(!problems.concat().contains(char::is_control), "{options:?}");
        assert!(config.metric_interval >= Duration::from_millis(50), "{options:?}");
    }
}

#[test]
fn a_config_past_its_limits_is_cut_short() {
    let repeated =
        |count, pair: &str| (0..count).map(|n: u32| pair.replace('#', &n.to_string())).collect::<String>();
    let unknown = repeated(30_000, "an option that is longer than any of ours #=1,");
    let (config, problems) = resolve(&format!("reporter=influxdb,{unknown}influxdb.password=lost"), &[]);
    assert!(problems.len() == 10_000 && problems[9_999].contains("more than 10000 values"));
    assert!(config.reporters.is_empty());

    let (config, problems) = resolve(&repeated(1001, "plugins.p#.path=a.wasm,"), &[]);
    assert!(config.plugins.len() == 1000 && problems[0].contains("at most 1000 plugins"));
    let (config, problems) =
        resolve(&repeated(257, "tenants.t#.classes=a.*,tenants.t#.reporter=console,"), &[]);
    assert!(config.tenants.len() == 256 && problems[0].contains("at most 256 tenants"));
}

#[test]
fn the_manual_lists_every_option() {
    let manual = include_str!("../../../../docs/options.md");
    for key in Config::KEYS {
        assert!(manual.contains(&format!("| `{key}` |")), "docs/options.md lacks {key}");
    }
}

#[test]
fn a_reporter_whose_key_is_refused_does_not_run_on_its_default() {
    for mistake in ["kafka.tsl=true", "kafak.tls=true", "kafka.tls=${SANDWEFT_UNSET}"] {
        let (entries, _) = sandweft_model::options::parse(&format!("reporter=flatten-kafka,file,{mistake}"));
        let (config, problems) = sandweft_model::Config::resolve(&entries, &[], &["kafka.tls"]);
        assert_eq!(config.reporters, ["file"]);
        assert!(problems[0].message.ends_with("(no kafka reporter is started)"), "{problems:?}");
    }
}
