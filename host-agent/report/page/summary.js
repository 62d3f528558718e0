// The top of the page: what was recorded, the findings, and the main figures.

/** @import { Finding, Report, Totals } from "./data.js" */
/** @import { Format } from "./format.js" */
import { el } from "./dom.js";
import { bytes, countOf, duration, percent, signed } from "./format.js";

const LEVEL_NAMES = { problem: "Problem", advice: "Worth a look", fact: "", fine: "Fine" };

/** @param {Report} report */
export function masthead({ title, run, baseline }) {
  const { span } = run.totals;
  const distinct = (/** @type {(string | null)[]} */ names) => [...new Set(names)].filter(Boolean);
  const [hosts, tags] = [distinct(run.jvms.map((jvm) => jvm.host)), distinct(run.jvms.map((jvm) => jvm.tag))];
  const date = (/** @type {number} */ epoch) =>
    new Date(epoch).toLocaleString("en-GB", {
      day: "numeric",
      month: "long",
      year: "numeric",
      hour: "2-digit",
      minute: "2-digit",
      timeZoneName: "short",
    });
  const facts = [
    span && date(span[0]),
    span && duration(span[1] - span[0]),
    run.jvms.length > 1
      ? `${countOf(run.jvms.length, "JVM")} on ${countOf(hosts.length, "host")}`
      : run.jvms[0]?.name,
    tags.length === 1 && tags[0],
    baseline?.totals.span && `against a baseline of ${date(baseline.totals.span[0])}`,
  ];
  return el(
    "header",
    { class: "masthead" },
    el("h1", {}, title),
    el("p", {}, facts.filter(Boolean).join("  ·  ")),
  );
}

/**
 * @param {Finding[]} findings
 * @param {(finding: Finding) => string} anchor The id of the section with its evidence.
 * @param {(finding: Finding) => void} follow
 */
export function findingList(findings, anchor, follow) {
  const unbroken = (/** @type {string} */ text) =>
    text.replace(/(?<=\d) (?=([nµm]?s|min|h|[KMGT]iB|B)\b)|(?<=executor|task|tage) (?=\d)/g, "\u00a0");
  const code = (/** @type {string} */ name) =>
    el("code", { class: name.length <= 32 ? "short" : undefined }, name);
  const rich = (/** @type {string} */ text) =>
    text.split("\u0001").map((part, index) => (index % 2 ? code(part) : unbroken(part)));
  const items = findings.map((finding) => {
    const label = [finding.topic, LEVEL_NAMES[finding.level]].filter(Boolean).join(" · ");
    const parts = [
      el("span", { class: "topic" }, label),
      el("h3", {}, ...rich(finding.title)),
      el("p", {}, ...rich(finding.detail)),
    ];
    const link = el("a", { href: `#${anchor(finding)}` }, ...parts);
    link.addEventListener("click", () => follow(finding));
    return el("li", { class: finding.level }, link);
  });
  return el("ol", { class: "findings" }, ...items);
}

/**
 * @param {Totals} totals
 * @param {Totals | undefined} before
 */
export function keyFigures(totals, before) {
  /** @type {[string, Exclude<keyof Totals, "span">, Format][]} */
  const figures = [
    ["CPU time", "cpu", duration],
    ["Time in GC", "gcShare", percent],
    ["Heap after GC", "heapAfterGc", bytes],
    ["Peak resident", "peakResident", bytes],
    ["Allocated", "allocated", bytes],
  ];
  const tiles = figures.flatMap(([title, key, format]) => {
    const [now, was] = [totals[key], before?.[key]];
    if (now === null) return [];
    const change = was
      ? el("small", { class: changeLevel(now / was - 1) }, `${signed(now / was - 1)} from ${format(was)}`)
      : null;
    return el("div", {}, el("dt", {}, title), el("dd", {}, format(now), change));
  });
  return tiles.length > 0 && el("dl", { class: "figures" }, ...tiles);
}

/**
 * For a figure where less is better.
 * @param {number} change
 */
export function changeLevel(change) {
  if (Math.abs(change) < 0.1) return "faint";
  return change > 0 ? "worse" : "better";
}
