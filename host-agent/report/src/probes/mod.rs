//! What probes recorded.

mod hot_spots;
mod objects;
mod telemetry;

use serde::Serialize;

use self::hot_spots::HotSpots;
pub use self::hot_spots::{Files, HotSpot};
use self::objects::Objects;
use self::telemetry::{Graph, Telemetry};
use crate::names::heaviest;
use crate::records::{ControlObject, ProbeEvent};

const MOST_EVENTS: usize = 200;

#[derive(Default)]
pub struct Probing {
    pub hot_spots: HotSpots,
    pub objects: Objects,
    pub telemetry: Telemetry,
    events: Vec<ProbeEvent>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Probes {
    pub hot_spots: Vec<HotSpot>,
    pub files: Files,
    /// Leaked ones first, then the busiest.
    pub objects: Vec<ControlObject>,
    pub leaked: u64,
    /// The slowest.
    events: Vec<ProbeEvent>,
    telemetry: Vec<Graph>,
}

impl Probing {
    pub fn add_event(&mut self, event: ProbeEvent) {
        self.events.push(event);
        if self.events.len() >= 2 * MOST_EVENTS {
            self.events = slowest(std::mem::take(&mut self.events));
        }
    }

    /// `positions` has each JVM's place in the report.
    pub fn finish(self, positions: &[u32]) -> Probes {
        let (hot_spots, files) = self.hot_spots.finish();
        let (objects, leaked) = self.objects.finish();
        Probes {
            hot_spots,
            files,
            objects,
            leaked,
            events: slowest(self.events),
            telemetry: self.telemetry.finish(positions),
        }
    }
}

fn slowest(events: Vec<ProbeEvent>) -> Vec<ProbeEvent> {
    heaviest(events, MOST_EVENTS, |event| event.duration_millis)
}
