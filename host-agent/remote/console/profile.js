// The folded stacks of `profiler`, as a flame graph that grows as they come.

/** @import { Branch } from "../../report/page/call-tree.js" */
/** @import { Format } from "../../report/page/format.js" */
import { button, el } from "../../report/page/dom.js";
import { FlameGraph } from "../../report/page/flame-graph.js";
import { bytes, countOf, duration } from "../../report/page/format.js";

/** Past this, new stacks are cut short, and their callers keep the weight. */
const MOST_FRAMES = 500_000;
/** @type {Record<string, Format>} */
const AMOUNT_FORMATS = { alloc: bytes, lock: (nanos) => duration(nanos / 1e6) };

/** @implements {Branch} */
class GrowingBranch {
  total = 0;
  /** @type {Map<string, GrowingBranch>} */
  callees = new Map();

  /** @param {string} name */
  constructor(name) {
    this.name = name;
  }

  /** @returns {Branch[]} */
  children() {
    return [...this.callees.values()].sort((a, b) => b.total - a.total);
  }
}

export class LiveProfile {
  #root = new GrowingBranch("all");
  #frames = 0;
  #summary = el("span", { class: "summary" });
  #search = el("input", { type: "search", placeholder: "Find a frame", "aria-label": "Find a frame" });
  #zoomOut = button("Zoom out", () => this.#graph.reset());
  /** @type {FlameGraph} */
  #graph = new FlameGraph((zoomed) => (this.#zoomOut.hidden = !zoomed));
  element = el(
    "div",
    { class: "card profile" },
    el("div", { class: "controls status" }, this.#summary, this.#zoomOut, this.#search),
    this.#graph.element,
  );

  constructor() {
    this.#search.addEventListener("input", () => {
      const wanted = this.#search.value.trim().toLowerCase();
      this.#graph.highlight(wanted ? (name) => name.toLowerCase().includes(wanted) : null);
    });
  }

  /**
   * @param {string} kind
   * @param {string} folded
   */
  add(kind, folded) {
    for (const line of folded.split("\n").filter(Boolean)) {
      const gap = line.lastIndexOf(" ");
      this.#addStack(line.slice(0, gap).split(";"), Number(line.slice(gap)));
    }
    const format = AMOUNT_FORMATS[kind] ?? ((/** @type {number} */ count) => countOf(count, "sample"));
    this.#summary.textContent = `${kind}: ${format(this.#root.total)}`;
    this.#graph.show(this.#root, undefined, format);
  }

  /**
   * @param {string[]} frames
   * @param {number} amount
   */
  #addStack(frames, amount) {
    let caller = this.#root;
    caller.total += amount;
    for (const name of frames) {
      let callee = caller.callees.get(name);
      if (!callee) {
        if (this.#frames++ >= MOST_FRAMES) return;
        caller.callees.set(name, (callee = new GrowingBranch(name)));
      }
      callee.total += amount;
      caller = callee;
    }
  }
}
