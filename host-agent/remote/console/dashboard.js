// The views of `dashboard`, as charts and tables.

/** @import { Line, Point } from "../../report/page/chart.js" */
import { chart } from "../../report/page/chart.js";
import { el, fill } from "../../report/page/dom.js";
import { bytes, duration, percent, whole } from "../../report/page/format.js";
import { table } from "../../report/page/table.js";

/**
 * @typedef {{ name: string, state: string | null, cpuPercent: number, cpuNanos: number }} LiveThread
 * @typedef {{ name: string, used: number, committed: number, max: number | null }} LivePool
 *
 * @typedef {object} Overview
 * @property {{ threads: LiveThread[], states: [string, number][] }} threads
 * @property {{ pools: LivePool[], collectors: { name: string, millis: number }[] }} memory
 * @property {[string, string][]} runtime
 */

const MOST_POINTS = 300;

export class Dashboard {
  /** @type {Map<string, Point[]>} */
  #history = new Map();
  element = el("div", { class: "dashboard" });

  /** @param {Overview} overview */
  add({ threads, memory, runtime }) {
    const now = Date.now();
    /** @type {(name: string, value: number) => Line} */
    const extended = (name, value) => {
      const points = [...(this.#history.get(name) ?? []).slice(-MOST_POINTS), /** @type {Point} */ ([now, value])];
      this.#history.set(name, points);
      return { name, points };
    };
    const heap = memory.pools.find((pool) => pool.name === "heap");
    const used = extended("used", heap?.used ?? 0);
    /** @type {[number, number]} */
    const span = [used.points[0][0], Math.max(now, used.points[0][0] + 10_000)];
    const charts = [
      chart({
        title: "Heap",
        lines: [{ ...used, style: "area" }, extended("committed", heap?.committed ?? 0)],
        limit: { name: "max", value: heap?.max ?? null },
        span,
        format: bytes,
        isBinary: true,
      }),
      chart({
        title: "Threads",
        lines: threads.states.map(([state, count]) => extended(state, count)),
        span,
        format: whole,
      }),
      chart({
        title: "GC time so far",
        lines: memory.collectors.map((gc) => extended(gc.name, gc.millis)),
        span,
        format: duration,
      }),
    ];
    const busiest = table(
      threads.threads,
      [
        { title: "Thread", value: (thread) => thread.name, kind: "name" },
        { title: "State", value: (thread) => thread.state },
        { title: "CPU", value: (thread) => thread.cpuPercent / 100, format: percent, bar: true },
        { title: "CPU time", value: (thread) => thread.cpuNanos / 1e6, format: duration },
      ],
      { first: threads.threads.length },
    );
    const pools = table(
      memory.pools,
      [
        { title: "Memory", value: (pool) => pool.name, kind: "name" },
        { title: "Used", value: (pool) => pool.used, format: bytes, bar: true },
        { title: "Committed", value: (pool) => pool.committed, format: bytes },
        { title: "Max", value: (pool) => pool.max, format: bytes },
      ],
      { first: memory.pools.length },
    );
    const facts = el("p", { class: "faint" }, runtime.map(([name, value]) => `${name}: ${value}`).join(" · "));
    fill(this.element, [
      el("div", { class: "charts" }, ...charts),
      el("div", { class: "pair" }, busiest, pools),
      facts,
    ]);
  }
}
