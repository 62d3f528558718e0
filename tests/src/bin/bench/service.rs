//! What a service pays with everything on that one would leave on: Tomcat, HikariCP and H2, at full load.

use sandweft_tests::Java;

use crate::compare::{Contender, Figure, compare};
use crate::contenders::{JDK, exactly, open_telemetry};

pub fn run() {
    let program = Java::new("shop.Rush").on(JDK);
    let profiled = program.clone().profile("metricInterval=10s,cpuInterval=10,probe=jdbc,http-server");
    let sandweft = Contender::new("Sandweft", profiled, |output| {
        exactly(
            output.records().payloads("http-server", "count").values().sum(),
            output.result("requests") as u64,
        )
    });
    let figure = Figure {
        title: "A request to Tomcat and H2",
        unit: "µs",
        read: |run| run.output.result("us_per_request"),
    };
    compare(program.clone(), [sandweft, open_telemetry(&program)], 3, &[figure]);
}
