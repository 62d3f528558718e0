//! The GcPause record.

use sandweft_model::record::RecordKind;
use serde::Serialize;

use crate::encoder::Encoder;

#[derive(Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct GcPause {
    start_epoch: u64,
    end_epoch: u64,
    duration_nanos: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub collector: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cause: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub heap_used_after: Option<i64>,
}

impl GcPause {
    pub fn new(start_epoch: u64, duration_nanos: u64) -> Self {
        Self {
            start_epoch,
            end_epoch: start_epoch + duration_nanos / 1_000_000,
            duration_nanos,
            ..Self::default()
        }
    }
}

pub fn report(encoder: &mut Encoder, pauses: &[GcPause]) {
    let mut records = encoder.records(RecordKind::GcPause);
    pauses.iter().for_each(|pause| records.push(pause));
}
