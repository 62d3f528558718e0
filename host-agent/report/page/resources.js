// CPU, memory, GC and I/O over time, for one JVM or for all side by side.

/** @import { ChartSpec } from "./chart.js" */
/** @import { Jvm, JvmChart, Run } from "./data.js" */
import { chart } from "./chart.js";
import { el, fill, section } from "./dom.js";
import { bytes, decimal, duration, percent } from "./format.js";

/** @typedef {Omit<ChartSpec, "span">} UntimedChart */

const IN_BYTES = { format: bytes, isBinary: true };

/** @param {Run} run */
export function resourceSection({ jvms, totals: { span } }) {
  if (!span) return null;
  const grid = el("div", { class: "charts" });
  const options = jvms.map((jvm, index) => el("option", { value: String(index) }, jvm.label));
  const menu = el("select", { "aria-label": "JVM" }, el("option", { value: "all" }, "All JVMs"), ...options);
  const refresh = () => {
    const one = jvms.length === 1 ? jvms[0] : jvms[Number(menu.value)];
    fill(
      grid,
      (one ? chartsOfOne(one) : chartsOfAll(jvms)).map((spec) => chart({ ...spec, span })),
    );
  };
  menu.addEventListener("change", refresh);
  refresh();
  const element = section("resources", "Over time", "", grid);
  if (jvms.length > 1) element.firstElementChild?.append(menu);
  return grid.childElementCount ? element : null;
}

/**
 * @param {Jvm} jvm
 * @returns {UntimedChart[]}
 */
function chartsOfOne({ charts, cpuQuota, heapMax, memoryLimit }) {
  const area = (/** @type {string} */ name, /** @type {JvmChart} */ key) => ({
    name,
    points: charts[key],
    style: /** @type {const} */ ("area"),
  });
  const line = (/** @type {string} */ name, /** @type {JvmChart} */ key) => ({ name, points: charts[key] });
  return [
    {
      title: "CPU cores in use",
      format: decimal,
      lines: [area("cores", "cores")],
      limit: { name: "quota", value: cpuQuota },
    },
    {
      title: "Heap",
      ...IN_BYTES,
      lines: [area("used", "heapUsed"), line("after GC", "heapAfterGc"), line("committed", "heapCommitted")],
      limit: { name: "limit", value: heapMax },
    },
    {
      title: "Process memory",
      ...IN_BYTES,
      lines: [area("resident", "resident"), line("non-heap", "nonHeap")],
      limit: { name: "limit", value: memoryLimit },
    },
    { title: "Time in GC", format: percent, lines: [area("paused", "gcShare")] },
    {
      title: "GC pauses",
      format: duration,
      lines: [{ name: "pause", points: charts.pauses, style: "stems" }],
    },
    { title: "I/O per second", ...IN_BYTES, lines: [area("read", "read"), line("written", "written")] },
    { title: "Threads", format: decimal, lines: [area("live", "threads")] },
  ];
}

/**
 * @param {Jvm[]} jvms
 * @returns {UntimedChart[]}
 */
function chartsOfAll(jvms) {
  const lines = (/** @type {JvmChart} */ key) =>
    jvms.map((jvm) => ({ name: jvm.label, points: jvm.charts[key] }));
  return [
    { title: "CPU cores in use", format: decimal, lines: lines("cores") },
    { title: "Heap in use", ...IN_BYTES, lines: lines("heapUsed") },
    { title: "Resident memory", ...IN_BYTES, lines: lines("resident") },
    { title: "Time in GC", format: percent, lines: lines("gcShare") },
    { title: "Read per second", ...IN_BYTES, lines: lines("read") },
    { title: "Written per second", ...IN_BYTES, lines: lines("written") },
  ];
}
