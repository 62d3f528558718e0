//! The results of `watch`, `trace`, `stack`, `monitor` and `tt`.

use sandweft_model::control::hits::{
    AccessPoint, Called, Period, Recorded, Restored, StackFrame, Stacked, TraceNode, Traced, Watched, Woven,
};

use super::Text;
use crate::terminal::{count_of, grouped, millis};

pub fn woven(&Woven { job_id, class_count, method_count, cost }: &Woven) -> String {
    let methods = count_of(method_count as u64, "method");
    format!("job {job_id}: {methods} of {} woven in {cost} ms", classes(class_count))
}

pub fn restored(text: &mut Text, Restored { job_ids, class_count }: &Restored) {
    text.line(format_args!(
        "{} ended, {} restored",
        count_of(job_ids.len() as u64, "command"),
        classes(*class_count)
    ));
}

fn classes(count: usize) -> String {
    format!("{count} class{}", if count == 1 { "" } else { "es" })
}

/// The time of day in UTC, since the JVM and the terminal may be in different zones.
fn clock(epoch_millis: u64) -> String {
    let seconds = epoch_millis / 1000;
    format!(
        "{:02}:{:02}:{:02}.{:03}Z",
        seconds / 3600 % 24,
        seconds / 60 % 60,
        seconds % 60,
        epoch_millis % 1000
    )
}

fn heading(call: &Called) -> String {
    let cost = millis(call.cost.unwrap_or_default());
    let outcome = match call.access_point {
        AccessPoint::AtEnter => "entered".into(),
        AccessPoint::AtExit => format!("returned in {cost}"),
        AccessPoint::AtExceptionExit => format!("threw after {cost}"),
    };
    let Called { class_name, method_name, thread_name, thread_id, .. } = call;
    format!(
        "{} {class_name}.{method_name} {outcome} on \"{thread_name}\" #{thread_id}",
        clock(call.epoch_millis)
    )
}

pub fn watched(text: &mut Text, hit: &Watched) {
    text.line(heading(&hit.call));
    match &hit.error {
        Some(error) => text.line(format_args!("  no value: {error}")),
        None => text.value(&hit.value),
    }
}

pub fn recorded(text: &mut Text, record: &Recorded) {
    text.line(format_args!("{} {}", record.index, heading(&record.call)));
    record.value.iter().for_each(|value| text.value(value));
}

pub fn stacked(text: &mut Text, hit: &Stacked) {
    text.line(heading(&hit.call));
    for StackFrame { class_name, method_name, line_number } in &hit.stack_trace {
        let line = line_number.map(|line| format!(":{line}")).unwrap_or_default();
        text.line(format_args!("    at {class_name}.{method_name}{line}"));
    }
    if hit.truncated {
        text.line("    and more frames");
    }
}

pub fn traced(text: &mut Text, hit: &Traced) {
    text.line(heading(&hit.call));
    branches(text, &hit.children, "", hit.call.cost.unwrap_or_default());
    if hit.omitted_calls > 0 {
        text.line(format_args!(
            "  and {} that the tree had no room for",
            count_of(hit.omitted_calls, "call")
        ));
    }
}

/// Shares are of the whole call, so that the eye can follow the large ones down.
fn branches(text: &mut Text, nodes: &[TraceNode], indent: &str, whole: f64) {
    for (position, node) in nodes.iter().enumerate() {
        let (twig, trunk) =
            if position + 1 == nodes.len() { ("└─ ", "   ") } else { ("├─ ", "│  ") };
        let mut notes: Vec<String> = node.line_number.iter().map(|line| format!("line {line}")).collect();
        if node.times > 1 {
            notes.push(format!(
                "{} calls of {} to {}",
                grouped(node.times),
                millis(node.min_cost),
                millis(node.max_cost)
            ));
        }
        if node.threw > 0 {
            notes.push(if node.times == 1 {
                "threw".into()
            } else {
                format!("{} threw", grouped(node.threw))
            });
        }
        let notes = if notes.is_empty() { String::new() } else { format!(" ({})", notes.join(", ")) };
        let (share, cost) = (100.0 * node.cost / whole.max(f64::MIN_POSITIVE), millis(node.cost));
        text.line(format_args!(
            "{share:>6.1}% {cost:>8}  {indent}{twig}{}.{}{notes}",
            node.class_name, node.method_name
        ));
        branches(text, &node.children, &format!("{indent}{trunk}"), whole);
    }
}

pub fn period(text: &mut Text, period: &Period) {
    let cut = period.cut_short_after.map(|length| format!(" (last {})", millis(length as f64)));
    let time = clock(period.epoch_millis) + &cut.unwrap_or_default();
    if period.methods.is_empty() {
        return text.line(format_args!("{time} no calls"));
    }
    let rows = period.methods.iter().map(|method| {
        let [mean, p50, p90, p99, max] =
            [method.mean, method.p50, method.p90, method.p99, method.max].map(millis);
        let name = format!("{}.{}", method.class_name, method.method_name);
        let rate = format!("{:.1}%", 100.0 * method.failed as f64 / method.total as f64);
        [name, grouped(method.total), grouped(method.failed), rate, mean, p50, p90, p99, max]
    });
    text.table([&time, "CALLS", "FAILED", "RATE", "MEAN", "P50", "P90", "P99", "MAX"], rows);
}
