use sandweft_model::secrets::{redact_argument, redact_arguments};

use crate::jumble;

/// Each `@@` is where a secret goes.
const SHAPES: &[&str] = &[
    "-Djavax.net.ssl.keyStorePassword=@@",
    "--db-pass=@@",
    "-Dpwd=@@",
    "-Ddbpass=@@",
    "-DDBPWD=@@",
    "-Dapp.encryptionkey=@@",
    "-Dauth.jwt=@@",
    "spark.hadoop.fs.azure.sas.logs.shop.blob.core.windows.net=@@",
    "jdbc:oracle:oci:scott/@@@db",
    "AWS_SECRET_ACCESS_KEY=@@",
    "spark.hadoop.fs.s3a.secret.key=@@",
    "spark.hadoop.fs.azure.account.key.shop.dfs.core.windows.net=@@",
    "-Dsasl.jaas.config=@@",
    "-Durl=https://ann:@@@example.com:443/a",
    "-Durl=redis://:@@@example.com",
    "jdbc:oracle:thin:scott/@@@example.com:1521:db",
    "jdbc:postgresql://example.com/db?user=ann&password=@@&ssl=true",
    "jdbc:sqlserver://example.com:1433;user=ann@shop;password=@@;encrypt=true",
    "https://example.com/a?sv=1&sig=@@",
    "-agentpath:/lib/libsandweft.so=influxdb.password=@@,tag=a",
    "-javaagent:sandweft.jar=tag=a,plugins.audit.options.token=@@",
    "spark.executor.extraJavaOptions=-Da=1 -Ddb.password=@@ -Db=2",
    "-Dlogin=a.PlainLoginModule required username=\"ann\" password=\"@@\";",
    "-Dspring.application.json={\"db\":{\"password\":\"@@\",\"user\":\"ann\"}}",
    "com.shop.Main --api-key @@ --verbose",
    "X-Api-Key: @@",
    "/password:@@",
    "-password:@@",
    "pass:@@",
    "--user=ann:@@",
    "-Dproxy.login=ann@shop.example:@@",
    "curl --proxy-user ann:@@ --verbose",
    "-Dhook=https://hooks.slack.com/services/@@",
    "-Dextra=Bearer @@",
];

#[test]
fn secrets_go_and_the_rest_stays() {
    let mut random = fastrand::Rng::with_seed(4);
    for shape in SHAPES {
        for _ in 0..300 {
            let secret =
                format!("Z{}Z", jumble(&mut random, &["Z", "9", "é", "!", "%", "+", "/", "$", "#", ","], 8));
            let text = shape.replacen("@@", &secret, 1);
            assert_eq!(redact_argument(&text), shape.replacen("@@", "***", 1), "{text}");
        }
    }
}

#[test]
fn awkward_secrets_go_whole() {
    let cases = [
        ("-Dpassword=a b,c=d", "-Dpassword=***"),
        ("https://ann:p@ss@example.com/", "https://ann:***@example.com/"),
        ("https://ghp_abc@example.com/repo", "https://***@example.com/repo"),
        (r"a.so=token=ab\,c=d,tag=x", "a.so=token=***,tag=x"),
        ("ann:hunter2@db:5432/shop", "ann:***@db:5432/shop"),
        ("-Dcaller=eyJhbGciOiJIUzI1NiJ9.e30.c2ln,b=c", "-Dcaller=***,b=c"),
        (r#"x password="a\" b" y"#, r#"x password="***" y"#),
    ];
    for (text, redacted) in cases {
        assert_eq!(redact_argument(text), redacted);
    }
}

#[test]
fn a_flag_hides_the_argument_after_it() {
    let words = |line: &str| line.split(' ').map(String::from).collect::<Vec<_>>();
    assert_eq!(
        redact_arguments(&words("java -Dtoken Main --password -abc -storepass x --no-token --user ann")),
        words("java -Dtoken Main --password *** -storepass *** --no-token --user ann"),
    );
}

#[test]
fn neighbours_and_shapes_give_secrets_away() {
    let words = |line: &str| line.split(' ').map(String::from).collect::<Vec<_>>();
    for shape in [
        "Main --user ann:@@ -v",
        "Main -u ann:@@",
        "Main /password @@",
        "Main password @@ port 1",
        "BeeLine -u jdbc:hive2://db:10000 -n ann -p @@",
        "Dump -uann -p@@ -port 1 -P 3306",
    ] {
        assert_eq!(
            redact_arguments(&words(&shape.replace("@@", "hunter2"))),
            words(&shape.replace("@@", "***"))
        );
    }
    let keys = words("Main wJalrXUtnFEMI/K7MDENG/bPxRfiCYq8Zk2LvKEY 0123456789abcdef0123456789abcdef");
    assert_eq!(redact_arguments(&keys), words("Main *** ***"));
    let plain = words(
        "java -p mods -cp secrets:/opt/a.jar MyHttpServerMainForJava8 /data/Q3/SalesByRegion2026/Part7 \
         application_1700000000000_0042 app-20270102101500-0003 dc388909-11fc-4919-a2ca-824f0ff5a0c4 \
         --driver-url spark://CoarseGrainedScheduler@driver:7078",
    );
    let changed = redact_arguments(&plain).into_iter().filter(|word| !plain.contains(word));
    assert!(changed.eq(["spark://***@driver:7078"]));
}

#[test]
fn ordinary_arguments_are_untouched() {
    for text in [
        "-Xmx1g",
        "/opt/secrets:/opt/lib/token.jar:/opt/a.jar",
        "-Dkey.serializer=a.StringSerializer",
        "-Dmonkey=1",
        "-Duser.dir=C:/a",
        "-Duser=ann,db=host:5432",
        "-Xlog:gc:file=gc.log",
        "-Dbypass=true",
        "https://example.com:8443/users/a@b?page=2",
        "durationProfiling=shop.Password.check,tag=a",
    ] {
        assert_eq!(redact_argument(text), text);
    }
}

#[test]
fn redacting_any_text_only_replaces_parts_of_it() {
    let pieces = [
        "token",
        "--",
        "=",
        ":",
        "://",
        "@",
        "/",
        " ",
        "\"",
        "\\",
        "{",
        "}",
        ",",
        "é",
        "a",
        "oracle:thin",
        "user",
        "Bearer ",
        "1",
    ];
    let mut random = fastrand::Rng::with_seed(5);
    for _ in 0..50_000 {
        let text = jumble(&mut random, &pieces, 12);
        let redacted = redact_argument(&text);
        let mut rest = text.as_str();
        for kept in redacted.split("***") {
            rest = rest.split_once(kept).unwrap_or_else(|| panic!("{text} became {redacted}")).1;
        }
    }
}
