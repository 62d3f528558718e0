//! The shop's customers, who check every answer.

use std::fmt;
use std::thread;
use std::time::{Duration, Instant};

use crate::http::Client;
use crate::run::Run;

const CUSTOMERS: u32 = 4;

#[derive(Default)]
pub struct Requests {
    pub all: u64,
    pub orders: u64,
    pub quotes: u64,
    pub sold_out: u64,
    slowest: Duration,
}

impl fmt::Display for Requests {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{} requests, all answered rightly; the slowest took {:.1?}", self.all, self.slowest)
    }
}

pub fn drive(run: &Run) -> Requests {
    thread::scope(|scope| {
        let customers: Vec<_> =
            (0..CUSTOMERS).map(|seed| scope.spawn(move || shop(run, seed.into()))).collect();
        let done = customers.into_iter().map(|customer| customer.join().expect("a customer was let down"));
        done.fold(Requests::default(), |sum, one| Requests {
            all: sum.all + one.all,
            orders: sum.orders + one.orders,
            quotes: sum.quotes + one.quotes,
            sold_out: sum.sold_out + one.sold_out,
            slowest: sum.slowest.max(one.slowest),
        })
    })
}

fn shop(run: &Run, seed: u64) -> Requests {
    let (mut client, mut random) = (Client::new(run.port), fastrand::Rng::with_seed(seed));
    let (mut requests, mut took) = (Requests::default(), Duration::ZERO);
    let period = Duration::from_secs(CUSTOMERS.into()) / run.plan.options.rate;
    while run.after(period.saturating_sub(took) + Duration::from_micros(10)) {
        let item = random.i64(0..1_000_000);
        let (path, status, body) = match random.u8(0..50) {
            0 => ("/reports/daily".into(), 200, String::new()),
            1 => ("/import".into(), 200, String::new()),
            2 => ("/broken".into(), 500, String::new()),
            3..25 => {
                requests.orders += 1;
                (format!("/orders/{item}"), 200, String::new())
            }
            _ => {
                let is_sold_out = item % 7 == 0;
                requests.quotes += 1;
                requests.sold_out += u64::from(is_sold_out);
                let quote = if is_sold_out { "sold out".into() } else { price(item).to_string() };
                (format!("/soak/quote/{item}"), 200, quote)
            }
        };
        let asked = Instant::now();
        assert_eq!(client.get(&path), (status, body), "the answer to {path}");
        took = asked.elapsed();
        requests.all += 1;
        requests.slowest = requests.slowest.max(took);
    }
    requests
}

/// What `shop.Tariff` should say.
fn price(item: i64) -> i64 {
    let price = (0..20_000).fold(item, |price, round| price.wrapping_mul(31).wrapping_add(round));
    price.wrapping_add(item / 2 + format!("item-{}", item % 50).len() as i64)
}
