// A flame graph with its controls, and the table of frames below it.

/** @import { Entry, Profile, ProfileKind } from "./call-tree.js" */
/** @import { Format } from "./format.js" */
import { CallTree } from "./call-tree.js";
import { button, el, fill, methodName } from "./dom.js";
import { FlameGraph, frameLabel } from "./flame-graph.js";
import { bytes, countOf, duration, percent } from "./format.js";
import { table } from "./table.js";

/** @type {Format} */
const fromNanos = (nanos) => duration(nanos / 1e6);

/** @type {Record<ProfileKind, { title: string, format: Format, counts: string }>} */
const PROFILE_KINDS = {
  cpu: { title: "CPU", format: fromNanos, counts: "sample" },
  wall: { title: "Wall clock", format: fromNanos, counts: "sample" },
  ticks: { title: "Stack samples", format: (count) => countOf(count, "sample"), counts: "" },
  allocation: { title: "Allocation", format: bytes, counts: "object" },
  lock: { title: "Locks", format: fromNanos, counts: "wait" },
};

/**
 * @param {Profile[]} profiles At least one.
 * @param {string[]} jvms The names of the JVMs that entries point to.
 * @param {{ profiles: Profile[], jvms: string[] } | null} baseline
 */
export function profileView(profiles, jvms, baseline = null) {
  let profile = profiles[0];
  let tree = new CallTree(profile, () => false);
  const [jvm, thread, state, split] = ["JVM", "Thread", "State", "Split"].map((name) =>
    el("select", { "aria-label": name }),
  );
  const [idle, reversed, compared] = ["idle", "reversed", "compared"].map((name) =>
    el("input", { type: "checkbox", name }),
  );
  const idleLabel = el("label", { title: "Threads that wait for work to arrive" }, idle, "Idle threads");
  const comparedLabel = el("label", {}, compared, "Against baseline");
  const search = el("input", {
    type: "search",
    placeholder: "Search frames, or /regex/",
    "aria-label": "Search frames",
  });
  const [summary, matched, legend] = ["summary", "matched", "legend"].map((name) =>
    el("span", { class: name }),
  );
  const reset = button("", () => flame.reset(), { class: "zoomed", title: "Zoom out (Esc)" });
  const flame = new FlameGraph((zoomed) => {
    reset.hidden = !zoomed;
    reset.textContent = zoomed ? `✕ ${frameLabel(zoomed.name)}` : "";
  });
  const frames = el("div", { class: "frames" });
  const tabs = profiles.map(({ kind }) =>
    button(PROFILE_KINDS[kind].title, () => open(kind), { "data-kind": kind }),
  );

  /**
   * Choices go by name, so that they hold for the baseline too.
   * @param {Profile} source
   * @param {string[]} jvmNames
   */
  function filtered(source, jvmNames) {
    const [inJvm, inThread, inState, inSplit] = [
      chosen(jvm, jvmNames),
      chosen(thread, source.threads),
      chosen(state, source.states),
      chosen(split, source.splits),
    ];
    // Outside Spark, a baseline's JVMs have other names.
    if (!inJvm.includes(true)) inJvm.fill(true);
    const isChosen = (/** @type {Entry} */ entry) =>
      inJvm[entry[1]] && inThread[entry[2]] && inState[entry[3]] && inSplit[entry[4]];
    return new CallTree(source, (entry) => isChosen(entry) && (idle.checked || !entry[5]));
  }

  function refresh() {
    const { format, counts } = PROFILE_KINDS[profile.kind];
    const earlier = baseline?.profiles.find(({ kind }) => kind === profile.kind);
    const before = baseline && earlier && compared.checked ? filtered(earlier, baseline.jvms) : undefined;
    comparedLabel.hidden = !earlier;
    tree = filtered(profile, jvms);
    flame.show(
      reversed.checked ? tree.callers() : tree.callees(),
      reversed.checked ? before?.callers() : before?.callees(),
      format,
    );
    const all = profile.entries.reduce((sum, entry) => sum + entry[6], 0);
    fill(summary, [
      el("b", {}, tree.total ? format(tree.total) : "No samples"),
      tree.total < all ? ` of ${format(all)}` : counts && ` in ${countOf(profile.count, counts)}`,
      profile.grain > 0 && ` · stacks under ${format(Math.ceil(profile.grain))} were thinned`,
    ]);
    const keys = before ? ["grew", "shrank"] : ["application", "runtime", "other"];
    fill(
      legend,
      keys.map((key) => el("span", {}, el("i", { class: `swatch ${key}` }), key)),
    );
    fill(frames, [tree.total > 0 && frameTable(tree, before, format, find)]);
    highlight();
  }

  function highlight() {
    const matches = matcher(search.value.trim());
    flame.highlight(matches);
    matched.textContent = matches ? `${percent(tree.weightOf(matches) / (tree.total || 1))} matched` : "";
  }

  /** @param {string} text */
  function find(text) {
    search.value = text;
    highlight();
    flame.element.scrollIntoView({ block: "nearest" });
  }

  function offerChoices() {
    const entries = profile.entries.filter((entry) => idle.checked || !entry[5]);
    offer(jvm, "All JVMs", jvms, entries, 1);
    offer(thread, "All threads", profile.threads, entries, 2);
    offer(state, "All states", profile.states, entries, 3);
    offer(split, "All splits", profile.splits, entries, 4);
  }

  /**
   * @param {string} kind
   * @param {string | null} text What to search for.
   */
  function open(kind, text = null) {
    profile = profiles.find((other) => other.kind === kind) ?? profile;
    for (const tab of tabs) tab.ariaPressed = String(tab.dataset.kind === profile.kind);
    idleLabel.hidden = !profile.entries.some((entry) => entry[5]);
    search.value = text ?? search.value;
    offerChoices();
    refresh();
  }

  compared.checked = true;
  idle.addEventListener("change", offerChoices);
  for (const control of [jvm, thread, state, split, idle, reversed, compared])
    control.addEventListener("change", refresh);
  search.addEventListener("input", highlight);
  open(profile.kind);
  const reversedLabel = el(
    "label",
    { title: "Start from the innermost frames, and show their callers" },
    reversed,
    "Reversed",
  );
  const controls = el(
    "div",
    { class: "controls" },
    el("div", { class: "tabs" }, ...tabs),
    jvm,
    thread,
    state,
    split,
    idleLabel,
    reversedLabel,
    comparedLabel,
    search,
  );
  const status = el("div", { class: "status" }, summary, matched, reset, legend);
  return {
    element: el("div", {}, el("div", { class: "card profile" }, controls, status, flame.element), frames),
    open,
  };
}

/**
 * `pool-2-thread-7` belongs to `pool-#-thread-#`.
 * @param {string} name
 */
function family(name) {
  return name.replace(/\d+/g, "#");
}

/**
 * Which of the names a menu lets through. Its value is empty, `=NAME` or `~FAMILY`.
 * @param {HTMLSelectElement} menu
 * @param {string[]} names
 */
function chosen({ value }, names) {
  return names.map((name) => !value || value === `=${name}` || value === `~${family(name)}`);
}

/**
 * Fills a menu, heaviest first, and hides it if there is nothing to choose.
 * @param {HTMLSelectElement} menu
 * @param {string} all
 * @param {string[]} names
 * @param {Entry[]} entries
 * @param {1 | 2 | 3 | 4} field
 */
function offer(menu, all, names, entries, field) {
  const weights = new Float64Array(names.length);
  for (const entry of entries) weights[entry[field]] += entry[6];
  const total = weights.reduce((a, b) => a + b, 0);
  /** @type {Map<string, { weight: number, members: number }>} */
  const choices = new Map();
  names.forEach((name, index) => {
    for (const value of weights[index] ? [`=${name}`, `~${family(name)}`] : []) {
      const { weight, members } = choices.get(value) ?? { weight: 0, members: 0 };
      choices.set(value, { weight: weight + weights[index], members: members + 1 });
    }
  });
  const isUseful = (/** @type {string} */ value, /** @type {number} */ members) =>
    value[0] === "=" || (members > 1 && value.includes("#"));
  const useful = [...choices]
    .filter(([value, { members }]) => isUseful(value, members))
    .sort(([, a], [, b]) => b.weight - a.weight);
  const { value: previous } = menu;
  const options = useful.map(([value, { weight }]) =>
    el("option", { value }, `${value.slice(1, 100) || "(none)"} · ${percent(weight / total)}`),
  );
  fill(menu, [el("option", { value: "" }, all), ...options]);
  menu.hidden = options.length < 2;
  menu.value = !menu.hidden && useful.some(([value]) => value === previous) ? previous : "";
}

/**
 * @param {string} text
 * @returns {((name: string) => boolean) | null}
 */
function matcher(text) {
  if (!text) return null;
  try {
    const pattern = /^\/.+\/$/.test(text) && new RegExp(text.slice(1, -1));
    if (pattern) return (name) => pattern.test(name);
  } catch {
    // Not a pattern yet, as it is being typed.
  }
  const wanted = text.toLowerCase();
  return (name) => name.toLowerCase().includes(wanted) || frameLabel(name).toLowerCase().includes(wanted);
}

/**
 * @param {CallTree} tree
 * @param {CallTree | undefined} before
 * @param {Format} format
 * @param {(text: string) => void} find
 */
function frameTable(tree, before, format, find) {
  const earlier = new Map(before?.byFrame().map(({ name, own }) => [name, own / before.total]));
  /** @param {{ name: string }} row */
  const link = ({ name }) =>
    fill(
      button("", () => find(name), { class: "link" }),
      [methodName(frameLabel(name))],
    );
  return table(
    tree.byFrame(),
    [
      { title: "Frame", kind: "name", value: (row) => frameLabel(row.name), cell: link },
      { title: "Self", value: (row) => row.own, format },
      { title: "Self share", value: (row) => row.own / tree.total, format: percent, bar: true },
      { title: "In baseline", value: (row) => before && (earlier.get(row.name) ?? 0), format: percent },
      { title: "With callees", value: (row) => row.total / tree.total, format: percent, bar: true },
    ],
    { first: 8 },
  );
}
