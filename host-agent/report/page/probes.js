// For each probe: its hot spots, telemetry, control objects and slowest events.

/** @import { ControlObject, HotSpot, Part, ProbeEvent, Run } from "./data.js" */
import { chart } from "./chart.js";
import { badge, button, el, fill, methodName, section } from "./dom.js";
import { bytes, clock, decimal, duration, whole } from "./format.js";
import { shareLine, timingColumns } from "./methods.js";
import { table } from "./table.js";

/**
 * @param {Run} run
 * @param {Run | null} baseline
 */
export function probeSection({ probes: { hotSpots, telemetry, objects, events }, jvms, totals }, baseline) {
  const names = [...new Set([...hotSpots, ...objects, ...telemetry, ...events].map((item) => item.probe))];
  if (!names.length) return null;
  const span = totals.span ?? [0, 1];
  const view = el("div");
  const tabs = names.map((name) => button(name, () => open(name)));

  /** @param {string} probe */
  function open(probe) {
    const isOwn = (/** @type {{ probe: string }} */ item) => item.probe === probe;
    const graphs = telemetry.filter(isOwn).map(({ name, unit, lines }) => {
      const named = lines.map((line) => ({
        name: [line.name, jvms.length > 1 && jvms[line.jvm].label].filter(Boolean).join(", ") || name,
        points: line.points,
        style: line.isSparse ? /** @type {const} */ ("stems") : undefined,
      }));
      return chart({ title: unit ? `${name} (${unit})` : name, span, format: decimal, lines: named });
    });
    tabs.forEach((tab, index) => (tab.ariaPressed = String(names[index] === probe)));
    fill(view, [
      hotSpots.some(isOwn) && hotSpotTable(hotSpots.filter(isOwn), baseline?.probes.hotSpots.filter(isOwn)),
      graphs.length > 0 && el("div", { class: "charts" }, ...graphs),
      objects.some(isOwn) && timeline(objects.filter(isOwn), span),
      events.some(isOwn) && eventTable(events.filter(isOwn)),
    ]);
  }

  open(names[0]);
  const element = section("probes", "Probes", "", view);
  element.firstElementChild?.append(el("div", { class: "tabs" }, ...tabs));
  return element;
}

/**
 * @param {HotSpot[]} spots
 * @param {HotSpot[] | undefined} baseline
 */
function hotSpotTable(spots, baseline) {
  /** @param {HotSpot} spot */
  const origins = ({ splits, backTraces, total }) => {
    // Back traces are sampled and weighted, so they can add up to a little more than the total.
    const line = (/** @type {Part} */ part) =>
      shareLine(
        Math.min(1, part.total / (total || 1)),
        duration(part.total),
        el("div", {}, el("code", { class: "split" }, part.split), backTrace(part.frames)),
      );
    const group = (/** @type {string} */ title, /** @type {Part[]} */ parts) =>
      parts.length ? [el("h4", {}, title), ...parts.map(line)] : [];
    const lines = [...group("By split", splits), ...group("Back traces", backTraces)];
    return lines.length > 0 && el("div", {}, ...lines);
  };
  return table(
    spots,
    [
      {
        title: "Hot spot",
        kind: "name",
        value: (spot) => spot.payload,
        cell: (spot) => el("code", {}, spot.payload),
      },
      { title: "Type", value: (spot) => spot.type },
      ...timingColumns((spot) => `${spot.type} ${spot.payload}`, baseline),
      { title: "Bytes", value: (spot) => spot.bytes || null, format: bytes },
    ],
    { details: origins },
  );
}

/** @param {string[]} frames */
function backTrace(frames) {
  const FIRST = 6;
  const lines = frames.map((frame) => el("div", {}, methodName(frame)));
  const rest =
    frames.length > FIRST &&
    el("details", {}, el("summary", {}, `${frames.length - FIRST} more`), ...lines.slice(FIRST));
  return frames.length > 0 && el("div", { class: "trace" }, ...lines.slice(0, FIRST), rest);
}

/**
 * @param {ControlObject[]} objects
 * @param {[number, number]} span
 */
function timeline(objects, [start, end]) {
  const closed = (/** @type {ControlObject} */ object) => object.closeEpoch ?? object.epochMillis;
  const place = (/** @type {number} */ time) => (Math.max(0, time - start) / Math.max(1, end - start)) * 100;
  /** @param {ControlObject} object */
  const life = (object) => {
    const style = `left: ${place(object.openEpoch)}%; width: ${place(closed(object)) - place(object.openEpoch)}%`;
    return el(
      "span",
      { class: "life", title: `${clock(object.openEpoch)} to ${clock(closed(object))}` },
      el("i", { "data-state": object.state, style }),
    );
  };
  /** @param {ControlObject} object */
  const name = ({ objectName, state }) =>
    el(
      "span",
      {},
      el("code", {}, objectName),
      state !== "closed" && badge(state, state === "leaked" ? "problem" : "fact"),
    );
  const isLeak = (/** @type {ControlObject} */ object) => Number(object.state === "leaked");
  return table(
    [...objects].sort((a, b) => isLeak(b) - isLeak(a) || a.openEpoch - b.openEpoch),
    [
      {
        title: "Control object",
        kind: "name",
        value: (object) => `${object.objectName} ${object.state}`,
        cell: name,
      },
      { title: "Timeline", kind: "timeline", value: (object) => object.openEpoch, cell: life },
      { title: "Open for", value: (object) => closed(object) - object.openEpoch, format: duration },
      { title: "Busy for", value: (object) => object.totalMillis, format: duration },
      { title: "Calls", value: (object) => object.count, format: whole },
      { title: "Bytes", value: (object) => object.bytes || null, format: bytes },
    ],
    { details: (object) => backTrace(object.stacktrace) },
  );
}

/** @param {ProbeEvent[]} events */
function eventTable(events) {
  /** @param {ProbeEvent} event */
  const name = ({ payload, error }) =>
    el("span", {}, el("code", {}, payload), error && badge("failed", "problem"));
  return table(
    events,
    [
      { title: "Slowest events", kind: "name", value: (event) => event.payload, cell: name },
      { title: "Split", value: (event) => event.splits.join(" › ") },
      { title: "Thread", value: (event) => event.threadName },
      { title: "Start", value: (event) => event.startEpoch, format: clock },
      { title: "Time", value: (event) => event.durationMillis, format: duration, bar: true },
    ],
    { first: 5 },
  );
}
