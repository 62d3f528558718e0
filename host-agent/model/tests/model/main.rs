//! The parsers, from the text that a user types to the values that the agent sees.

mod config;
mod options;
mod patterns;
mod secrets;
mod units;

/// Up to `most` pieces, picked at random and joined.
fn jumble(random: &mut fastrand::Rng, pieces: &[&str], most: usize) -> String {
    (0..random.usize(..=most)).map(|_| pieces[random.usize(..pieces.len())]).collect()
}
