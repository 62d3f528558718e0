//! Stands in for the host's imports under `cargo test`, with `std`. It checks no grants and has no TLS.

pub(crate) fn io_error(error: impl Into<std::io::Error>) -> std::io::Error {
    error.into()
}

pub(crate) mod stdout {
    use std::cell::RefCell;

    thread_local!(pub static WRITTEN: RefCell<String> = const { RefCell::new(String::new()) });

    pub fn write_lines(lines: &str) -> std::io::Result<()> {
        WRITTEN.with_borrow_mut(|written| {
            written.extend(lines.split_terminator('\n').flat_map(|line| [line, "\n"]))
        });
        Ok(())
    }
}

pub(crate) mod clock {
    use std::sync::LazyLock;
    use std::time::{Instant, UNIX_EPOCH};

    pub fn wall_nanos() -> u64 {
        UNIX_EPOCH.elapsed().unwrap_or_default().as_nanos() as u64
    }

    pub fn monotonic_nanos() -> u64 {
        static START: LazyLock<Instant> = LazyLock::new(Instant::now);
        START.elapsed().as_nanos() as u64
    }

    /// A test calls `wake` itself.
    pub fn wake_after(_millis: u32) {}
}

pub(crate) mod random {
    pub fn bytes(count: u32) -> Vec<u8> {
        (0..count).map(|_| fastrand::u8(..)).collect()
    }
}

pub(crate) mod files {
    use std::fs::{self, File};
    use std::io::{Read, Result, Seek, SeekFrom, Write};
    use std::path::PathBuf;

    pub struct Directory(PathBuf);
    pub type Guard = File;

    impl Directory {
        pub fn open(granted: &str) -> Result<Self> {
            fs::create_dir_all(granted).map(|()| Self(granted.into()))
        }

        pub fn append(&self, path: &str, data: &[u8]) -> Result<u64> {
            let mut file = File::options().append(true).create(true).open(self.0.join(path))?;
            file.write_all(data)?;
            file.stream_position()
        }

        pub fn read(&self, path: &str, offset: u64, limit: u32) -> Result<Vec<u8>> {
            let (mut file, mut data) = (File::open(self.0.join(path))?, Vec::new());
            file.seek(SeekFrom::Start(offset))?;
            file.take(limit.into()).read_to_end(&mut data)?;
            Ok(data)
        }

        pub fn size(&self, path: &str) -> Result<u64> {
            Ok(fs::metadata(self.0.join(path))?.len())
        }

        pub fn rename(&self, source: &str, target: &str) -> Result<()> {
            fs::rename(self.0.join(source), self.0.join(target))
        }

        pub fn remove(&self, path: &str) -> Result<()> {
            fs::remove_file(self.0.join(path))
        }

        pub fn names(&self) -> Result<Vec<String>> {
            let names =
                fs::read_dir(&self.0)?.map(|entry| Ok(entry?.file_name().to_string_lossy().into_owned()));
            let mut names = names.collect::<Result<Vec<_>>>()?;
            names.sort();
            Ok(names)
        }

        pub fn lock(&self) -> Result<Guard> {
            let directory = File::open(&self.0)?;
            directory.lock()?;
            Ok(directory)
        }
    }
}

pub(crate) mod net {
    use std::io::{Error, ErrorKind, Read, Result, Write};
    use std::net::{TcpListener, TcpStream, ToSocketAddrs, UdpSocket};
    use std::time::Duration;

    pub struct Connection(TcpStream);

    impl Connection {
        pub fn open(host: &str, port: u16, tls: bool, _timeout_millis: u32) -> Result<Self> {
            if tls {
                return Err(Error::new(
                    ErrorKind::InvalidInput,
                    "TLS needs the real host: use `sandweft plugin test`",
                ));
            }
            let stream = TcpStream::connect((host, port))?;
            stream.set_nodelay(true)?;
            Ok(Self(stream))
        }

        pub fn write(&self, data: &[u8], timeout_millis: u32) -> Result<()> {
            self.within(timeout_millis, |mut stream| stream.write_all(data))
        }

        pub fn read(&self, limit: u32, timeout_millis: u32) -> Result<Vec<u8>> {
            let mut data = vec![0; limit as usize];
            let length = self.within(timeout_millis, |mut stream| stream.read(&mut data))?;
            data.truncate(length);
            Ok(data)
        }

        pub fn local_address(&self) -> String {
            self.0.local_addr().map(|address| address.ip().to_string()).unwrap_or_default()
        }

        fn within<T>(&self, millis: u32, step: impl FnOnce(&TcpStream) -> Result<T>) -> Result<T> {
            let timeout = (millis > 0).then(|| Duration::from_millis(millis.into()));
            self.0.set_nonblocking(timeout.is_none())?;
            self.0.set_read_timeout(timeout)?;
            self.0.set_write_timeout(timeout)?;
            step(&self.0).map_err(|error| match error.kind() {
                ErrorKind::WouldBlock => ErrorKind::TimedOut.into(),
                _ => error,
            })
        }
    }

    pub struct DatagramSocket(UdpSocket);

    impl DatagramSocket {
        pub fn open(host: &str, port: u16) -> Result<Self> {
            let peer = (host, port).to_socket_addrs()?.next().ok_or(ErrorKind::NotFound)?;
            let socket = UdpSocket::bind(if peer.is_ipv4() { "0.0.0.0:0" } else { "[::]:0" })?;
            socket.connect(peer)?;
            Ok(Self(socket))
        }

        pub fn send(&self, datagram: &[u8]) -> Result<()> {
            self.0.send(datagram).map(drop)
        }
    }

    pub struct Listener(TcpListener);

    impl Listener {
        pub fn open(address: &str, port: u16) -> Result<Self> {
            let listener = TcpListener::bind((address, port))?;
            listener.set_nonblocking(true)?;
            Ok(Self(listener))
        }

        pub fn accept(&self) -> Result<Option<Connection>> {
            match self.0.accept() {
                Err(error) if error.kind() == ErrorKind::WouldBlock => Ok(None),
                accepted => Ok(Some(Connection(accepted?.0))),
            }
        }

        pub fn port(&self) -> u16 {
            self.0.local_addr().map_or(0, |address| address.port())
        }
    }
}
