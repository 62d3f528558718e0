//! A real Kafka cluster on loopback.

use std::collections::BTreeMap;
use std::net::{Ipv4Addr, TcpStream};
use std::path::PathBuf;

use serde_json::Value;

use crate::{Folder, Java, Jdk, Process, Signal, free_port};

/// Brokers are numbered from 0, and broker 0 is the controller too. All stop when this is dropped.
pub struct Kafka {
    folder: Folder,
    brokers: Vec<Broker>,
}

struct Broker {
    port: u16,
    process: Option<Process>,
}

#[derive(Debug)]
pub struct Message {
    pub partition: u32,
    pub value: Value,
}

impl Kafka {
    /// The user and password that SCRAM accepts.
    pub const SCRAM_USER: (&str, &str) = ("scram-user", "pencil");

    /// Each broker has a plaintext listener. `more_listeners` are for broker 0, as a protocol and a port.
    pub fn start(count: usize, more_listeners: &[(&str, u16)], more_settings: &str) -> Self {
        let (folder, controller) = (Folder::new(), free_port());
        let brokers = (0..count).map(|_| Broker { port: free_port(), process: None }).collect();
        let mut kafka = Self { folder, brokers };
        for (id, Broker { port, .. }) in kafka.brokers.iter().enumerate() {
            let mut listeners = vec![("PLAINTEXT", *port)];
            let mut roles = "broker";
            if id == 0 {
                listeners.extend(more_listeners.iter().chain(&[("CONTROLLER", controller)]));
                roles = "broker,controller";
            }
            let listeners: Vec<_> =
                listeners.iter().map(|(name, port)| format!("{name}://127.0.0.1:{port}")).collect();
            let settings = format!(
                "node.id={id}\nprocess.roles={roles}\nlisteners={}\nlog.dirs=data-{id}\n\
                 controller.quorum.voters=0@127.0.0.1:{controller}\ncontroller.listener.names=CONTROLLER\n\
                 listener.security.protocol.map=CONTROLLER:PLAINTEXT,PLAINTEXT:PLAINTEXT,SSL:SSL,SASL_SSL:SASL_SSL,\
                 SASL_PLAINTEXT:SASL_PLAINTEXT\ndefault.replication.factor={count}\nnum.partitions={count}\n\
                 log.cleaner.dedupe.buffer.size=2097152\nlog.index.size.max.bytes=1048576\n{more_settings}\n",
                listeners.join(",")
            );
            kafka.folder.write(&format!("{id}.properties"), settings);
            let (user, password) = Self::SCRAM_USER;
            let users = [256, 512]
                .map(|bits| format!("--add-scram=SCRAM-SHA-{bits}=[name={user},password={password}]"));
            let format =
                ["format", "--cluster-id=c2FuZHdlZnQtdGVzdHMtMA", &format!("--config={id}.properties")];
            kafka.java("kafka.tools.StorageTool").args(format).args(users).run();
        }
        (0..count).for_each(|id| kafka.start_broker(id));
        kafka
    }

    /// `127.0.0.1:PORT` of a broker's plaintext listener.
    pub fn address(&self, id: usize) -> String {
        format!("127.0.0.1:{}", self.brokers[id].port)
    }

    /// A file in a broker's log folder.
    pub fn data(&self, id: usize, path: &str) -> PathBuf {
        self.folder.join(format!("data-{id}/{path}"))
    }

    /// Returns once the broker answers clients.
    pub fn start_broker(&mut self, id: usize) {
        let mut process = self.java("kafka.Kafka").arg(format!("{id}.properties")).start();
        let address = (Ipv4Addr::LOCALHOST, self.brokers[id].port);
        process.wait_until("the broker listens", |_| TcpStream::connect(address).is_ok());
        self.brokers[id].process = Some(process);
    }

    /// Shuts a broker down in order, which hands its partitions to another if there is one.
    pub fn stop_broker(&mut self, id: usize) {
        self.brokers[id].process.take().expect("the broker runs").stop(Signal::TERM);
    }

    /// Creates topics of one partition.
    pub fn create(&self, max_message_bytes: u32, topics: &[&str]) {
        self.client("broker.Client").args(["create", &max_message_bytes.to_string()]).args(topics).run();
    }

    /// All messages by topic, as Kafka's own consumer reads them.
    pub fn read(&self) -> BTreeMap<String, Vec<Message>> {
        let mut topics = BTreeMap::<_, Vec<_>>::new();
        for line in self.client("broker.Client").arg("read").run().stdout.lines() {
            let [topic, partition, json] = line.splitn(3, ' ').collect::<Vec<_>>()[..] else {
                panic!("{line}")
            };
            let message = Message {
                partition: partition.parse().expect("a partition"),
                value: serde_json::from_str(json).expect("a message is JSON"),
            };
            topics.entry(topic.to_owned()).or_default().push(message);
        }
        topics
    }

    fn client(&self, main_class: &str) -> Java {
        self.java(main_class).arg(self.address(0))
    }

    fn java(&self, main_class: &str) -> Java {
        let java = Java::from_class_path(crate::tools::classes("broker"), main_class).on(Jdk(17));
        java.in_folder(&self.folder).options(["-Xmx512m", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"])
    }
}

impl Drop for Kafka {
    /// Their data is not wanted, and a broker whose controller is gone takes minutes to stop in order.
    fn drop(&mut self) {
        for process in self.brokers.iter_mut().filter_map(|broker| broker.process.as_mut()) {
            process.signal(Signal::KILL);
        }
    }
}
