//! Decides which network addresses a grant covers: by name before resolving, by address before dialling.

use std::net::IpAddr;

use sandweft_model::pattern::matches_wildcards;
use sandweft_model::plugin::split_address;

/// How a name came to be allowed, from the least trusted way to the most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Permit {
    /// The plugin chose it, within a wildcard.
    Wildcard,
    /// A granted server named it.
    Advertised,
    /// The operator named it.
    Exact,
}

pub(crate) fn permit_name(grants: &[String], host: &str, port: u16) -> Option<Permit> {
    let literal = host.parse::<IpAddr>().ok();
    let is_name = host.len() <= 253 && host.bytes().all(|c| c.is_ascii_alphanumeric() || b".-_".contains(&c));
    if literal.is_none() && !is_name {
        return None;
    }
    let host = host.to_ascii_lowercase();
    let permit = |grant: &String| {
        let (granted_host, granted_port) = split_address(grant)?;
        if granted_port.is_some_and(|granted| granted != port) {
            None
        } else if granted_host.contains('*') {
            matches_wildcards(&granted_host.to_ascii_lowercase(), &host).then_some(Permit::Wildcard)
        } else {
            let same_address = literal.is_some() && granted_host.parse().ok() == literal;
            (same_address || granted_host.eq_ignore_ascii_case(&host)).then_some(Permit::Exact)
        }
    };
    grants.iter().filter_map(permit).max()
}

/// Whoever controls a name controls its address, so the ones that give power over this machine
/// have to be granted as addresses.
pub(crate) fn permits_address(grants: &[String], permit: Permit, address: IpAddr, port: u16) -> bool {
    let canonical = address.to_canonical();
    let is_special = canonical.is_multicast()
        || match canonical {
            IpAddr::V4(address) => address.is_link_local() || address.is_broadcast(),
            IpAddr::V6(address) => address.is_unicast_link_local(),
        };
    let is_this_machine = canonical.is_loopback() || canonical.is_unspecified();
    let needs_own_grant = is_special || (is_this_machine && permit == Permit::Wildcard);
    !needs_own_grant || permit_name(grants, &address.to_string(), port) == Some(Permit::Exact)
}

/// The host and port in a URL, a HOST:PORT or a bare host.
pub(crate) fn of_server(server: &str) -> Option<(&str, Option<u16>)> {
    let (scheme, rest) = server.split_once("://").unwrap_or(("", server));
    let server = rest.split(['/', '?']).next()?.rsplit('@').next()?;
    let (host, port) = split_address(server).unwrap_or((server.trim_matches(['[', ']']), None));
    let usual_port =
        [("http", 80), ("https", 443)].into_iter().find(|(name, _)| name.eq_ignore_ascii_case(scheme));
    (!host.is_empty()).then_some((host, port.or(usual_port.map(|(_, port)| port))))
}

/// What granted servers have lately sent, in which the addresses that they advertise can be found.
#[derive(Default)]
pub(crate) struct Advertisements {
    received: Vec<u8>,
    found: Vec<(String, u16)>,
}

impl Advertisements {
    const WINDOW_BYTES: usize = 1 << 20;
    const MAX_FOUND: usize = 4096;

    pub fn hear(&mut self, bytes: &[u8]) {
        if self.received.len() > 2 * Self::WINDOW_BYTES {
            self.received.drain(..self.received.len() - Self::WINDOW_BYTES);
        }
        self.received.extend_from_slice(bytes);
    }

    pub fn include(&mut self, host: &str, port: u16) -> bool {
        let address = (host.to_owned(), port);
        if self.found.contains(&address) {
            return true;
        }
        // The byte before a name is its length, or one more in Kafka's compact form. Without that
        // check, "11.0.0.1" would advertise "1.0.0.1".
        let wanted = [host.as_bytes(), &u32::from(port).to_be_bytes()].concat();
        let is_match = |window: &[u8]| {
            window[1..] == wanted && (host.len()..=host.len() + 1).contains(&usize::from(window[0]))
        };
        let found = !host.is_empty() && self.received.windows(wanted.len() + 1).any(is_match);
        if found && self.found.len() < Self::MAX_FOUND {
            self.found.push(address);
        }
        found
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn grants() -> Vec<String> {
        ["Audit.example.com:443", "*.svc.example:*", "[::1]:80", "127.0.0.1:9"].map(String::from).into()
    }

    #[test]
    fn names_need_both_host_and_port() {
        let permit = |host, port| permit_name(&grants(), host, port);
        assert_eq!(permit("audit.EXAMPLE.com", 443), Some(Permit::Exact));
        assert_eq!(permit("0:0:0:0:0:0:0:1", 80), Some(Permit::Exact));
        assert_eq!(permit("db.svc.example", 5), Some(Permit::Wildcard));
        assert_eq!(permit("audit.example.com", 80), None);
        assert_eq!(permit("audit.example.com.other.example", 443), None);
        assert_eq!(permit("other.example\0.svc.example", 5), None);
    }

    #[test]
    fn a_name_does_not_lead_to_special_addresses() {
        let permits = |permit, ip: &str, port| permits_address(&grants(), permit, ip.parse().unwrap(), port);
        assert!(permits(Permit::Exact, "127.0.0.1", 443));
        assert!(permits(Permit::Wildcard, "192.0.2.1", 443));
        assert!(permits(Permit::Wildcard, "127.0.0.1", 9));
        assert!(!permits(Permit::Wildcard, "127.0.0.1", 443));
        assert!(!permits(Permit::Wildcard, "::ffff:127.0.0.1", 443));
        assert!(!permits(Permit::Exact, "169.254.0.7", 443));
        assert!(!permits(Permit::Advertised, "fe80::7", 443));
    }

    #[test]
    fn only_whole_advertised_addresses_count() {
        let mut advertisements = Advertisements::default();
        advertisements.hear(b"\0\0\0\x01\0\x08broker");
        advertisements.hear(b"-2\0\0\x23\x84");
        assert!(advertisements.include("broker-2", 9092));
        assert!(!advertisements.include("broker-2", 9093));
        assert!(!advertisements.include("roker-2", 9092));
    }
}
