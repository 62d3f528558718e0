//! A value over time, in bounded memory, from readings that come in any order.

/// Milliseconds since 1970, and a value.
pub type Point = (u64, f64);

/// Readings closer than this give rates that are mostly noise.
const SHORTEST_RATE_MILLIS: u64 = 200;

/// Which reading stands for a span of time, once there are too many to keep.
#[derive(Clone, Copy, Debug)]
pub enum Keep {
    Latest,
    Highest,
    Lowest,
}

#[derive(Debug)]
pub struct Series {
    keep: Keep,
    /// Each span of this many milliseconds has at most one point.
    width: u64,
    points: Vec<Point>,
    first: Option<Point>,
}

impl Series {
    pub fn new(keep: Keep) -> Self {
        Self { keep, width: 1, points: Vec::new(), first: None }
    }

    /// Negative values, which the JVM gives for "unknown", are left out.
    pub fn add(&mut self, time: u64, value: Option<f64>, most_points: usize) {
        if let Some(value) = value.filter(|value| *value >= 0.0) {
            self.add_signed(time, value, most_points);
        }
    }

    pub fn add_signed(&mut self, time: u64, value: f64, most_points: usize) {
        if self.first.is_none_or(|(first, _)| time < first) {
            self.first = Some((time, value));
        }
        self.insert((time, value));
        self.shrink(most_points);
    }

    fn insert(&mut self, new: Point) {
        match self.points.binary_search_by_key(&(new.0 / self.width), |(time, _)| time / self.width) {
            Err(index) => self.points.insert(index, new),
            Ok(index) => {
                let held = &mut self.points[index];
                let is_better = match self.keep {
                    Keep::Latest => new > *held,
                    Keep::Highest => new.1 > held.1,
                    Keep::Lowest => new.1 < held.1,
                };
                if is_better {
                    *held = new;
                }
            }
        }
    }

    fn shrink(&mut self, most_points: usize) {
        while self.points.len() > most_points {
            self.width *= 2;
            std::mem::take(&mut self.points).into_iter().for_each(|point| self.insert(point));
        }
    }

    pub fn highest(&self) -> Option<f64> {
        self.points.iter().map(|(_, value)| *value).reduce(f64::max)
    }

    /// The lowest value of the last quarter of the points.
    pub fn late_floor(&self) -> Option<f64> {
        self.points[self.points.len() * 3 / 4..].iter().map(|(_, value)| *value).reduce(f64::min)
    }

    pub fn longest_gap(&self) -> u64 {
        self.points.windows(2).map(|pair| pair[1].0 - pair[0].0).max().unwrap_or(0)
    }

    /// How much a counter grew, and over how many milliseconds.
    pub fn growth(&self) -> Option<(f64, f64)> {
        let (first, last) = (self.first?, self.points.last()?);
        (last.0 > first.0).then(|| ((last.1 - first.1).max(0.0), (last.0 - first.0) as f64))
    }

    pub fn into_points(mut self, most_points: usize) -> Vec<Point> {
        self.shrink(most_points);
        self.points
    }

    /// A counter's growth per millisecond times `scale`, each at the end of the span that it covers.
    pub fn into_rates(self, most_points: usize, scale: f64) -> Vec<Point> {
        let Some(mut previous) = self.first else { return Vec::new() };
        let rate = |point: Point| {
            let millis = Some(point.0 - previous.0).filter(|millis| *millis >= SHORTEST_RATE_MILLIS)?;
            let rate = (point.1 - previous.1).max(0.0) / millis as f64 * scale;
            previous = point;
            // More digits would only make the page larger.
            Some((point.0, (rate * 1e4).round() / 1e4))
        };
        self.into_points(most_points).into_iter().filter_map(rate).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn peaks_growth_and_rates_survive_shrinking_in_any_order() {
        let mut seconds: Vec<u64> = (0..10_000).collect();
        fastrand::Rng::with_seed(1).shuffle(&mut seconds);
        let (mut gauge, mut counter) = (Series::new(Keep::Highest), Series::new(Keep::Latest));
        for second in seconds {
            gauge.add(second * 1000, Some(if second == 4321 { 9.0 } else { 1.0 }), 50);
            counter.add(second * 1000, Some(7.0 + second as f64 * 500.0), 50);
        }
        assert_eq!(counter.growth(), Some((9999.0 * 500.0, 9_999_000.0)));
        let rates = counter.into_rates(50, 1.0);
        assert!(rates.len() >= 25 && rates.iter().all(|(_, rate)| *rate == 0.5), "{rates:?}");
        let points = gauge.into_points(20);
        assert!(points.len() <= 20 && points.contains(&(4_321_000, 9.0)), "{points:?}");
    }
}
