//! Shares a port's connections out, so that clients without a token cannot keep out those with one.

use std::collections::{BTreeMap, HashMap};
use std::net::{IpAddr, Ipv6Addr, Shutdown, TcpStream};
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use crate::access::Access;

/// Time enough to show a token. Without it, a fleet that dials all at once would only push each other out.
const GRACE: Duration = Duration::from_secs(2);

struct Stranger {
    network: IpAddr,
    since: Instant,
    tcp: Arc<TcpStream>,
}

/// By order of arrival. A client that has shown a token is `None`.
type Taken = Arc<Mutex<BTreeMap<u64, Option<Stranger>>>>;

pub struct Seats {
    count: usize,
    arrivals: u64,
    taken: Taken,
}

/// Free again once it is dropped.
pub struct Seat {
    number: u64,
    count: usize,
    taken: Taken,
}

impl Seats {
    pub fn new(count: usize) -> Self {
        Self { count, arrivals: 0, taken: Taken::default() }
    }

    /// When all are taken, the address with the most strangers gives up its oldest.
    pub fn take(&mut self, tcp: &Arc<TcpStream>, address: IpAddr, now: Instant) -> Option<Seat> {
        let (network, mut taken) = (network_of(address), self.taken.lock());
        if taken.len() >= self.count {
            let mut held = HashMap::from([(network, 0)]);
            taken.values().flatten().for_each(|stranger| *held.entry(stranger.network).or_default() += 1);
            let strangers = taken.iter().filter_map(|(number, seat)| Some((*number, seat.as_ref()?)));
            // Of equals the last one wins, which in reverse is the oldest.
            let (number, stranger) = strangers.rev().max_by_key(|(_, stranger)| held[&stranger.network])?;
            if held[&stranger.network] <= held[&network] + 1 && now < stranger.since + GRACE {
                return None;
            }
            let _ = stranger.tcp.shutdown(Shutdown::Both);
            taken.remove(&number);
        }
        self.arrivals += 1;
        taken.insert(self.arrivals, Some(Stranger { network, since: now, tcp: tcp.clone() }));
        Some(Seat { number: self.arrivals, count: self.count, taken: self.taken.clone() })
    }
}

/// One IPv6 host has a whole /64 to choose from.
fn network_of(address: IpAddr) -> IpAddr {
    match address.to_canonical() {
        IpAddr::V6(address) => Ipv6Addr::from_bits(address.to_bits() >> 64 << 64).into(),
        address => address,
    }
}

impl Seat {
    /// Its client has shown a token, and is never pushed out.
    pub fn keep(&self) {
        self.taken.lock().entry(self.number).and_modify(|seat| *seat = None);
    }

    /// Those who may only look keep half of the seats at most.
    pub(crate) fn keep_for(&self, access: Access) {
        let kept = self.taken.lock().values().filter(|seat| seat.is_none()).count();
        if access == Access::Full || kept < self.count / 2 {
            self.keep();
        }
    }
}

impl Drop for Seat {
    fn drop(&mut self) {
        self.taken.lock().remove(&self.number);
    }
}

#[cfg(test)]
mod tests {
    use std::io::Write;
    use std::net::TcpListener;

    use super::*;

    #[test]
    fn strangers_make_way_and_holders_of_a_token_do_not() {
        let (listener, mut seats) = (TcpListener::bind("127.0.0.1:0").unwrap(), Seats::new(4));
        let start = Instant::now();
        // Only the bookkeeping sees these addresses.
        let mut arrive = |address: &str, after| {
            let tcp = Arc::new(TcpStream::connect(listener.local_addr().unwrap()).unwrap());
            seats.take(&tcp, address.parse().unwrap(), start + after).map(|seat| (seat, tcp))
        };
        let is_cut = |(_, tcp): &(Seat, Arc<TcpStream>)| (&**tcp).write(b"x").is_err();

        let crowd = [1, 2, 3, 4].map(|host| arrive(&format!("2001:db8::{host}"), Duration::ZERO).unwrap());
        crowd[0].0.keep();
        assert!(arrive("2001:db8::5", Duration::ZERO).is_none());
        let other = arrive("192.0.2.1", Duration::ZERO).unwrap();
        assert_eq!(crowd.each_ref().map(is_cut), [false, true, false, false]);

        let later = arrive("2001:db8::5", GRACE).unwrap();
        assert_eq!(crowd.each_ref().map(is_cut), [false, true, true, false]);
        [&crowd[3], &other, &later].iter().for_each(|(seat, _)| seat.keep_for(Access::ReadOnly));
        let last = arrive("192.0.2.2", GRACE * 9).unwrap();
        assert_eq!([&crowd[3], &other, &later].map(is_cut).iter().filter(|is_cut| **is_cut).count(), 1);
        assert!(!is_cut(&crowd[3]));
        [&other, &later, &last].iter().for_each(|(seat, _)| seat.keep_for(Access::Full));
        assert!(arrive("192.0.2.2", GRACE * 9).is_none());
        drop(last);
        assert!(arrive("192.0.2.2", GRACE * 9).is_some());
    }
}
