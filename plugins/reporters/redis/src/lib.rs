//! Stores each record in Redis under a key of its own.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::time::Duration;

use records::Record;
use sandweft_sdk::net::{Address, Connection, Link};
use sandweft_sdk::options::Interval;
use sandweft_sdk::{Batch, Failure, Reporter, Result, random};

#[derive(serde::Deserialize)]
pub struct Options {
    #[serde(rename = "redis.url")]
    url: Option<Address>,
    #[serde(rename = "redis.ttl")]
    ttl: Option<Interval>,
}

pub struct Redis {
    link: Link,
    session: Session,
    ttl_millis: Option<String>,
    /// With the count of stored records, this makes keys unique. A batch sent again gets the same keys.
    instance: u64,
    stored: u64,
}

/// What each new connection starts with.
struct Session {
    credentials: Option<(String, String)>,
    database: u32,
}

sandweft_sdk::reporter!(Redis, include_str!("../manifest.json"));

impl Reporter for Redis {
    type Options = Options;

    fn open(Options { url, ttl }: Options) -> Result<Self> {
        let url = url
            .ok_or_else(|| Failure::permanent("name the server in redis.url or JEDIS_PROFILER_CONNECTION"))?;
        let tls = match url.scheme.as_deref() {
            None | Some("redis") => false,
            Some("rediss") => true,
            Some(_) => {
                return Err(Failure::permanent("redis.url: a URL must start with redis:// or rediss://"));
            }
        };
        let database = match url.path.trim_matches('/') {
            "" => 0,
            number => number
                .parse()
                .map_err(|_| Failure::permanent("redis.url: the path must be a database's number"))?,
        };
        if ttl.is_some_and(|ttl| ttl.0 < Duration::from_secs(1)) {
            return Err(Failure::permanent(
                "redis.ttl: it must be at least 1s; a bare number is milliseconds",
            ));
        }
        Ok(Self {
            link: Link::new(&url.host, url.port.unwrap_or(6379), tls),
            session: Session { credentials: url.credentials, database },
            ttl_millis: ttl.map(|ttl| ttl.0.as_millis().to_string()),
            instance: u64::from_le_bytes(random::bytes()),
            stored: 0,
        })
    }

    fn report(&mut self, batch: &Batch) -> Result<()> {
        let server = self.link.to_string();
        let refused = |reply: String| Failure::retry(format_args!("{server} answered: {reply}"));
        let mut stored = 0;
        let result = self.link.exchange(|connection, is_new| -> Result<()> {
            if is_new {
                self.session.start(connection)?.map_err(refused)?;
            }
            let (address, mut commands) = (connection.local_address(), Vec::new());
            for (json, sequence) in batch.lines().zip(self.stored..) {
                let time = Record::parse(json)?.time();
                let key =
                    format!("{}-{address}-{time}-{:016x}-{sequence}", batch.record_type(), self.instance);
                match &self.ttl_millis {
                    Some(ttl) => push_command(&mut commands, &["SET", &key, json, "PX", ttl]),
                    None => push_command(&mut commands, &["SET", &key, json]),
                }
            }
            connection.write_all(&commands)?;
            let mut replies = BufReader::new(connection);
            while stored < batch.count() {
                read_reply(&mut replies)?.map_err(refused)?;
                stored += 1;
            }
            Ok(())
        });
        self.stored += u64::from(stored);
        result.map_err(|failure| failure.after(stored))
    }
}

/// `Ok`, or the server's error.
type Reply = Result<(), String>;

impl Session {
    fn start(&self, connection: &mut Connection) -> io::Result<Reply> {
        let mut call = |arguments: &[&str]| {
            let mut command = Vec::new();
            push_command(&mut command, arguments);
            connection.write_all(&command)?;
            read_reply(&mut BufReader::new(&mut *connection))
        };
        if let Some((user, password)) = &self.credentials {
            // jvm-profiler ignored the user, so URLs in use may name one that the server does not know.
            let as_user = !user.is_empty() && call(&["AUTH", user, password])?.is_ok();
            // As for redis-cli, a lone word before the `@` may be the password.
            let password = if password.is_empty() { user } else { password };
            if !as_user && call(&["AUTH", password])?.is_err() {
                // The server's own words can repeat the password.
                return Ok(Err("it does not accept the user and password of redis.url".to_owned()));
            }
        }
        if self.database == 0 { Ok(Ok(())) } else { call(&["SELECT", &self.database.to_string()]) }
    }
}

fn push_command(out: &mut Vec<u8>, arguments: &[&str]) {
    let _ = write!(out, "*{}\r\n", arguments.len());
    for argument in arguments {
        let _ = write!(out, "${}\r\n{argument}\r\n", argument.len());
    }
}

/// Every command that is sent here has a reply of one line.
fn read_reply(input: &mut impl BufRead) -> io::Result<Reply> {
    let mut line = Vec::new();
    input.take(1024).read_until(b'\n', &mut line)?;
    Ok(match line.as_slice() {
        b"+OK\r\n" => Ok(()),
        [b'-', error @ ..] => Err(String::from_utf8_lossy(error.trim_ascii()).into_owned()),
        [] => Err("nothing, and closed the connection; does it expect rediss://?".to_owned()),
        _ => Err("something that is not Redis's protocol".to_owned()),
    })
}

#[cfg(test)]
mod tests {
    use std::net::TcpListener;

    use sandweft_sdk::testing;

    use super::*;

    #[test]
    fn a_refusal_says_how_many_were_stored() {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let mut redis: Redis =
            testing::open(&[("redis.url", &listener.local_addr().unwrap().to_string())]).unwrap();
        let server = std::thread::spawn(move || {
            let (mut client, _) = listener.accept().unwrap();
            client.write_all(b"+OK\r\n-OOM no room\r\n").unwrap();
            io::read_to_string(client).unwrap()
        });
        let failure =
            redis.report(&Batch::new("IO", "{\"epochMillis\":7}\n{\"epochMillis\":7}")).unwrap_err();
        assert!(
            failure.retry && failure.delivered == 1 && failure.message.ends_with("OOM no room"),
            "{failure:?}"
        );
        let commands = server.join().unwrap();
        let keys: Vec<_> = commands.lines().filter(|line| line.starts_with("IO-127.0.0.1-7-")).collect();
        assert!(keys.len() == 2 && keys[0] != keys[1], "{commands}");
    }

    #[test]
    fn a_bad_url_is_refused_without_its_password() {
        for url in [
            "",
            "http://:hunter2@db",
            "redis://:hunter2@db/x",
            "redis://:hunter2@db:x",
            "redis://:hunter2/@db",
        ] {
            let message = testing::open::<Redis>(&[("redis.url", url)]).err().unwrap().message;
            assert!(message.contains("redis.url") && !message.contains("hunter2"), "{message}");
        }
    }
}
