//! The flat lists of a probe: any answers, and any calls through the SDK and the JDBC probe and back.
#![no_main]

#[path = "../../../plugins/probes/jdbc/src/lib.rs"]
mod jdbc;

use jdbc::Jdbc;
use sandweft_model::probe::wire::{Captured, EventKind, Flat};
use sandweft_sdk::probe::{Probe, Runtime};

const TEXTS: [&str; 4] = ["", "select 'é' from t", "jdbc:h2:mem:a;password=b", "org.h2.Driver"];

fn any_answers(bytes: &[u8]) {
    // Four bytes stand for a word, as most fields of one are small.
    let word = |bytes: &[u8; 4]| u64::from_le_bytes([bytes[0], bytes[1], 0, 0, bytes[2], 0, 0, bytes[3]]);
    let flat = Flat { words: bytes.as_chunks().0.iter().map(word).collect(), text: TEXTS.concat() };
    if flat.check_answers(4).is_ok() {
        assert_eq!(flat.answers().filter(|(event, _)| *event < 4).count() * 7, flat.words.len());
    }
}

/// Exits follow entries on each thread, as the agent promises. Values are of any type.
fn any_calls(bytes: &[u8]) {
    let value = |&byte: &u8| match (byte % 8, byte / 8 % 4) {
        (0, _) => Captured::Null,
        (1, number) => Captured::Int(i64::from(number) - 1),
        (2 | 3, text) => Captured::Text(TEXTS[usize::from(text)]),
        (_, id) => {
            Captured::Object { id: u64::from(id) + 1, name: TEXTS.get(usize::from(byte / 32)).copied() }
        }
    };
    let (mut events, mut count, mut open) = (Flat::default(), 0, [Vec::new(), Vec::new()]);
    for [step, which, values @ ..] in bytes.as_chunks::<6>().0 {
        let (thread, mut interception) = (step & 1, u16::from(*which) % Jdbc::HANDLERS.len() as u16);
        let calls = &mut open[usize::from(thread)];
        let exits = [EventKind::Returned, EventKind::Threw, EventKind::Abandoned];
        let kind = match usize::from(step / 2 % 8) {
            exit @ 0..3 if let Some(innermost) = calls.pop() => {
                interception = innermost;
                exits[exit]
            }
            3 => EventKind::Gap,
            4 => EventKind::Collected,
            // A handler may look through all open calls. The agent bounds them too, though more loosely.
            _ if calls.len() == 100 => continue,
            _ => {
                calls.push(interception);
                EventKind::Entered
            }
        };
        count += 1;
        let event = events.push_event(kind, interception, u64::from(thread) + 1, count);
        values.iter().for_each(|byte| events.push_value(event, value(byte)));
    }
    let (words, text) = Runtime::new(Jdbc::default()).handle(&events.words, &events.text);
    assert_eq!(Flat { words, text }.check_answers(count as usize), Ok(()));
}

sandweft_sdk::target!(|bytes| {
    any_answers(bytes);
    any_calls(bytes);
});
