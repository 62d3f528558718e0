//! Threads as a table, or with their stacks.

use sandweft_model::control::inspect::threads::{ThreadDetail, ThreadFacts, Threads};

use super::Text;
use crate::terminal::{count_of, millis};

pub fn render(text: &mut Text, Threads { states, threads }: &Threads) {
    if threads.iter().any(|thread| thread.detail.is_some()) {
        for thread in threads {
            thread.detail.iter().for_each(|detail| with_stack(text, thread, detail));
        }
        return;
    }
    let counts: Vec<String> = states.iter().map(|(state, count)| format!("{count} {state}")).collect();
    let total = states.iter().map(|(_, count)| *count as u64).sum();
    text.line(format_args!("{}: {}", count_of(total, "thread"), counts.join(", ")));
    if threads.is_empty() {
        return;
    }
    let rows = threads.iter().map(|thread| {
        let flags = [(thread.daemon, "daemon"), (thread.interrupted, "interrupted")];
        [
            thread.id.to_string(),
            thread.name.clone(),
            or_dash(&thread.group),
            or_dash(&thread.priority),
            or_dash(&thread.state),
            format!("{:.1}", thread.cpu_percent),
            millis(thread.cpu_nanos as f64 / 1e6),
            flags.iter().filter(|(is_set, _)| *is_set).map(|(_, flag)| *flag).collect::<Vec<_>>().join(", "),
        ]
    });
    text.table(["ID", "NAME", "GROUP", "PRIORITY", "STATE", "%CPU", "TIME", "FLAGS"], rows);
}

fn or_dash(value: &Option<impl ToString>) -> String {
    value.as_ref().map_or("-".into(), ToString::to_string)
}

fn with_stack(text: &mut Text, thread: &ThreadFacts, detail: &ThreadDetail) {
    let ThreadFacts { id, name, cpu_percent, .. } = thread;
    let lock = detail.lock_name.as_ref().map(|lock| format!(" on {lock}")).unwrap_or_default();
    let owner =
        detail.lock_owner_name.as_ref().map(|owner| format!(", held by \"{owner}\"")).unwrap_or_default();
    text.line(format_args!(
        "\"{name}\" id={id} cpu={cpu_percent:.1}% {}{lock}{owner}",
        or_dash(&thread.state)
    ));
    if detail.deadlocked {
        text.line("  is DEADLOCKED");
    }
    for (lock, waiters) in &detail.blocks {
        text.line(format_args!("  blocks {} on {lock}", count_of(*waiters as u64, "thread")));
    }
    detail.held_locks.iter().for_each(|lock| text.line(format_args!("  holds {lock}")));
    detail.stack_trace.iter().for_each(|frame| text.line(format_args!("    at {frame}")));
    text.line("");
}
