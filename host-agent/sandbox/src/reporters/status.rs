//! AgentStatus, as a reporter without a grant may see it.

use sandweft_model::record::{Batch, RecordKind};
use serde_json::Value;

use crate::spec::Spec;

/// A server's refusal or a probe's panic can quote the application's values, so a reporter sees only its own
/// errors. None if there is nothing to hide.
pub(super) fn without_others_errors(batch: &Batch, spec: &Spec) -> Option<Batch> {
    if batch.kind != RecordKind::AgentStatus || spec.is_granted(batch.kind) {
        return None;
    }
    let (mut lines, mut has_hidden) = (String::new(), false);
    for line in batch.lines.lines() {
        let mut status: Value = serde_json::from_str(line).ok()?;
        for list in ["plugins", "probes"] {
            let all = status.get_mut(list).and_then(Value::as_array_mut).into_iter().flatten();
            for health in all.filter(|health| health["name"] != *spec.name && health["lastError"].is_string())
            {
                (health["lastError"], has_hidden) = (sandweft_model::secrets::MASK.into(), true);
            }
        }
        lines += &format!("{status}\n");
    }
    has_hidden.then_some(Batch { lines, ..*batch })
}
