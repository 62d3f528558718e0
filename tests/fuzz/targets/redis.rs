//! A Redis server's replies to logging in and to records.
#![no_main]

#[path = "../../../plugins/reporters/redis/src/lib.rs"]
mod redis;

use sandweft_sdk::sys::with_peer;
use sandweft_sdk::{Batch, Reporter, options};

sandweft_sdk::target!(|bytes| {
    for url in ["server.test", "redis://user:password@server.test/2"] {
        with_peer(bytes, || {
            let options = options::parse([("redis.url".to_owned(), vec![url.to_owned()])]).unwrap();
            let stored = match redis::Redis::open(options).unwrap().report(&Batch::new("IO", "{}\n{}\n{}\n"))
            {
                Ok(()) => 3,
                Err(failure) => failure.delivered as usize,
            };
            // A record counts as stored only if the server said so.
            assert!(stored <= bytes.windows(5).filter(|reply| reply == b"+OK\r\n").count());
        });
    }
});
