//! What probes found.

use super::{Finding, Level, code};
use crate::figures::{bytes, count_of, duration, percent};
use crate::frames::{is_runtime, short};
use crate::probes::{Files, HotSpot};
use crate::run::Run;

const MOST_PROBES: usize = 2;

pub fn findings(run: &Run) -> Vec<Finding> {
    let mut tops: Vec<&HotSpot> = Vec::new();
    for spot in run.probes.hot_spots.iter().filter(|spot| spot.total > 0.0 && !spot.is_of_files()) {
        if tops.len() < MOST_PROBES && tops.iter().all(|top| top.probe != spot.probe) {
            tops.push(spot);
        }
    }
    leaks(run).into_iter().chain(tops.into_iter().map(hot_spot)).chain(files(run)).collect()
}

fn leaks(run: &Run) -> Option<Finding> {
    let object = run.probes.objects.iter().find(|object| object.is_leaked())?;
    let title = format!("{} leaked", count_of(run.probes.leaked, "resource"));
    let mut detail =
        format!("The garbage collector took what was never closed, such as {}", code(&object.object_name));
    detail.extend(
        object
            .stacktrace
            .iter()
            .find(|frame| !is_runtime(frame))
            .map(|frame| format!(", opened in {}", code(short(frame)))),
    );
    Some(Finding::new(Level::Problem, "Probes", "probes", title, detail + "."))
}

fn hot_spot(spot: &HotSpot) -> Finding {
    let title = format!("{} of {} time is {}", percent(spot.share), code(&spot.probe), code(&spot.payload));
    let mut detail = format!(
        "{} took {}, and the longest {}.",
        count_of(spot.calls as u64, "call"),
        duration(spot.total),
        duration(spot.longest)
    );
    if spot.errors > 0.0 {
        detail += &format!(" {} failed.", percent(spot.errors / spot.calls));
    }
    let split = spot.splits.first().filter(|part| part.split != spot.payload);
    detail.extend(split.map(|part| format!(" The largest part is under {}.", code(&part.split))));
    Finding::new(Level::Fact, "Probes", "probes", title, detail)
}

fn files(run: &Run) -> Option<Finding> {
    let Files { count, read, written, ref busiest } = run.probes.files;
    let top = busiest.first()?;
    let title =
        format!("{} had {} written and {} read", count_of(count, "file"), bytes(written), bytes(read));
    let name = top.path.rsplit('/').next().unwrap_or_default();
    let detail = format!(
        "The busiest is {}, with {} written and {} read.",
        code(name),
        bytes(top.written),
        bytes(top.read)
    );
    Some(Finding::new(Level::Fact, "Files", "files", title, detail))
}
