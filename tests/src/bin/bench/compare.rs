//! Runs contenders in turn, so that the machine's moods fall on all alike, and prints what each adds.

use std::env;

use sandweft_tests::{Java, Output, Usage};

/// One way of running a workload.
pub struct Contender {
    name: String,
    program: Java,
    proof: Box<dyn Fn(&Output) -> String>,
}

impl Contender {
    /// `proof` panics unless the run did the work, and says how it knows.
    pub fn new(name: &str, program: Java, proof: impl Fn(&Output) -> String + 'static) -> Self {
        Self { name: name.into(), program, proof: Box::new(proof) }
    }

    fn run(&self) -> Run {
        let (output, usage) = self.program.clone().into_cmd().measure();
        assert!(output.status.success(), "{} failed: {output:?}", self.name);
        Run { output, usage }
    }
}

pub struct Run {
    pub output: Output,
    pub usage: Usage,
}

/// Something to read from each run; less is better.
pub struct Figure<'a> {
    pub title: &'a str,
    pub unit: &'a str,
    pub read: fn(&Run) -> f64,
}

/// Prints a table for each figure. The first contender is the one that the others are held against.
pub fn compare(
    bare: Java,
    contenders: impl IntoIterator<Item = Contender>,
    rounds: usize,
    figures: &[Figure],
) {
    let rounds = env::var("ROUNDS").map_or(rounds, |rounds| rounds.parse().expect("ROUNDS is a number"));
    let all: Vec<_> =
        [Contender::new("no agent", bare, |_| String::new())].into_iter().chain(contenders).collect();
    let mut readings = vec![vec![Vec::new(); all.len()]; figures.len()];
    let mut proofs = vec![String::new(); all.len()];
    for round in 0..rounds {
        for index in (0..all.len()).map(|turn| (turn + round) % all.len()) {
            let run = all[index].run();
            proofs[index] = (all[index].proof)(&run.output);
            for (figure, readings) in figures.iter().zip(&mut readings) {
                readings[index].push((figure.read)(&run));
            }
        }
    }

    for (figure, mut readings) in figures.iter().zip(readings) {
        readings.iter_mut().for_each(|values| values.sort_by(f64::total_cmp));
        let median = |index: usize| readings[index][rounds / 2];
        let added = |index| median(index) - median(0);
        println!("\n{} ({})", figure.title, figure.unit);
        println!("  {:<18}{:>9}{:>20}{:>9}{:>8}  work done", "", "median", "range", "added", "ratio");
        for (index, contender) in all.iter().enumerate() {
            let range = format!("{:.1} to {:.1}", readings[index][0], readings[index][rounds - 1]);
            let cost = match index {
                0 => String::new(),
                _ if added(1) <= 0.0 => format!("{:>9.1}{:>8}", added(index), "noise"),
                _ => format!("{:>9.1}{:>7.2}x", added(index), added(index) / added(1)),
            };
            let row =
                format!("{:<18}{:>9.1}{range:>20}{cost}  {}", contender.name, median(index), proofs[index]);
            println!("  {}", row.trim_end());
        }
    }
}
