// A row for each JVM, and for each Spark stage.

/** @import { Jvm, Run, Stage } from "./data.js" */
import { swatch } from "./chart.js";
import { badge, el, section } from "./dom.js";
import { bytes, countOf, duration, percent, setting, whole } from "./format.js";
import { meter, table } from "./table.js";

/** @param {Run} run */
export function fleetSection({ jvms, stages }) {
  if (jvms.length < 2) return null;
  const stragglers = new Set(
    stages.filter((stage) => stage.hasStraggler).map((stage) => jvms[stage.slowest.jvm]),
  );
  /** @param {Jvm} jvm */
  const marks = (jvm) => [
    jvm.ending === "killed" && badge("killed", "problem"),
    jvm.ending === "open" && badge("unfinished", "advice"),
    stragglers.has(jvm) && badge("straggler", "advice"),
  ];
  const marked = new Set(jvms.filter((jvm) => marks(jvm).some(Boolean)));
  // In a long list, those in trouble would be out of sight.
  const rows = jvms.length > 12 ? [...marked, ...jvms.filter((jvm) => !marked.has(jvm))] : jvms;
  const grid = table(
    rows,
    [
      {
        title: "JVM",
        kind: "name",
        value: (jvm) => jvm.label,
        cell: (jvm) => el("span", {}, swatch(jvms.indexOf(jvm)), el("b", {}, jvm.label), ...marks(jvm)),
      },
      { title: "Host", value: (jvm) => jvm.host },
      { title: "Lived", value: ({ span }) => span && span[1] - span[0], format: duration },
      { title: "CPU time", value: (jvm) => jvm.cpu, format: duration, bar: true },
      { title: "In GC", value: (jvm) => jvm.gcShare, format: percent },
      {
        title: "Heap after GC",
        value: (jvm) => jvm.heapAfterGc,
        format: bytes,
        cell: (jvm) => against(jvm.heapAfterGc, jvm.heapMax),
        hint: "The most that a collection left, and the heap's limit",
      },
      {
        title: "Peak resident",
        value: (jvm) => jvm.peakResident,
        format: bytes,
        cell: (jvm) => against(jvm.peakResident, jvm.memoryLimit),
        hint: "And the container's limit, if there is one",
      },
      {
        title: "Suggested",
        value: (jvm) => jvm.advice?.heap,
        format: setting,
        cell: suggestion,
        hint: "Heap, and memory overhead",
      },
    ],
    { first: 12 },
  );
  return section("fleet", "Fleet", "", grid);
}

/**
 * @param {number | null} used
 * @param {number | null} limit
 */
function against(used, limit) {
  if (used === null || !limit) return null;
  return el(
    "span",
    {},
    bytes(used),
    el("span", { class: "faint" }, ` of ${bytes(limit)}`),
    meter(used / limit, used >= 0.9 * limit ? "problem" : ""),
  );
}

/** @param {Jvm} jvm */
function suggestion({ advice }) {
  return (
    advice &&
    el("code", {}, setting(advice.heap), el("span", { class: "faint" }, ` + ${setting(advice.overhead)}`))
  );
}

/** @param {Run} run */
export function stageSection({ jvms, stages }) {
  if (!stages.length) return null;
  const hasManyApps = stages.some((stage) => stage.appId !== stages[0].appId);
  const length = stages.some((stage) => stage.inTicks)
    ? (/** @type {number} */ count) => countOf(count, "sample")
    : duration;
  /** @param {Stage} stage */
  const slowest = ({ slowest: task }) => `task ${task.index} on ${jvms[task.jvm].label}`;
  const grid = table(
    [...stages].sort((a, b) => b.cpu - a.cpu || b.wall + b.ticks - a.wall - a.ticks),
    [
      { title: "Stage", value: (stage) => `Stage ${stage.number}${hasManyApps ? ` of ${stage.appId}` : ""}` },
      {
        title: "Slowest task",
        kind: "name",
        value: slowest,
        cell: (stage) => el("span", {}, slowest(stage), stage.hasStraggler && badge("straggler", "advice")),
      },
      { title: "It took", value: (stage) => stage.slowest.length, format: length },
      {
        title: "Others took",
        value: (stage) => stage.typical,
        format: length,
        hint: "Three quarters of the other tasks took no longer",
      },
      { title: "Tasks", value: (stage) => stage.tasks, format: whole },
      { title: "Task time", value: (stage) => stage.wall || stage.ticks || null, format: length },
      { title: "CPU time", value: (stage) => stage.cpu || null, format: duration, bar: true },
      { title: "Allocated", value: (stage) => stage.allocated || null, format: bytes },
    ],
  );
  return section("stages", "Stages", "From samples, so the briefest tasks are missed.", grid);
}

/** @param {Run} run */
export function fileSection({ probes }) {
  const files = probes.files.busiest;
  if (!files.length) return null;
  /** @param {{ path: string }} file */
  const name = ({ path }) => {
    const start = path.lastIndexOf("/") + 1;
    return el("code", {}, el("span", { class: "faint" }, path.slice(0, start)), path.slice(start));
  };
  const grid = table(
    files,
    [
      { title: "File", kind: "name", value: (file) => file.path, cell: name },
      { title: "Written", value: (file) => file.written, format: bytes, bar: true },
      { title: "Read", value: (file) => file.read, format: bytes, bar: true },
      { title: "Calls", value: (file) => file.calls, format: whole },
      { title: "Time", value: (file) => file.total, format: duration },
    ],
    { first: 6 },
  );
  return section("files", "Files", "", grid);
}
