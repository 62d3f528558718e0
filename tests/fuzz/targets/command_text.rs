//! Commands as they are typed. One that is accepted must reach the agent as the same command.
#![no_main]

use sandweft_model::control::{self, Command};

sandweft_sdk::target!(|text: &str| {
    match Command::parse_without_reading_files(text) {
        Ok(sent) => {
            let line = control::encode(&sent).expect("a command fits a message");
            let received: Command = control::read(&mut &line[..]).expect("the agent reads it").unwrap();
            assert_eq!(control::encode(&received).unwrap(), line);
            assert_eq!((received.summary(), received.is_read_only()), (sent.summary(), sent.is_read_only()));
        }
        Err(error) => assert!(!error.to_string().is_empty()),
    }
});
