// Draws a call tree. Only the rows in view, and the boxes wide enough to see, cost anything.

/** @import { Branch } from "./call-tree.js" */
/** @import { Format } from "./format.js" */
import { isDarkTheme, painter } from "./canvas.js";
import { el, methodName, shortStart } from "./dom.js";
import { percent } from "./format.js";
import { hideTooltip, showTooltip } from "./tooltip.js";

/**
 * @typedef {object} Box
 * @property {Branch} branch
 * @property {Branch | undefined} before The same path in the baseline.
 * @property {Box | null} parent
 * @property {number} left As a share of the width.
 * @property {number} width
 */

const ROW_HEIGHT = 21;
const MOST_ROWS_IN_VIEW = 28;
const NARROWEST_SHARE = 1 / 2000;
const RUNTIME_FRAME = /^(java|javax|jdk|sun|com\.sun|scala|kotlin)\./;
const MARKER_FRAME = /^(new |lock |_.*_\.)/;
/** @type {Record<string, string>} */
const MARKER_LABELS = {
  "_jvm_.jit": "JIT compilers",
  "_jvm_.gc": "Garbage collection",
  "_jvm_.other": "Rest of the JVM",
  "_native_.thread": "Native threads",
};

/** @param {string} name */
export function frameLabel(name) {
  return Object.hasOwn(MARKER_LABELS, name) ? MARKER_LABELS[name] : name;
}

export class FlameGraph {
  #canvas = el("canvas", { role: "img", "aria-label": "Flame graph" });
  #track = el("div", {}, this.#canvas);
  /** @type {Box[][]} */
  #rows = [];
  /** @type {Box | null} */
  #pointed = null;
  /** @type {((name: string) => boolean) | null} */
  #matches = null;
  /** @type {Format} */
  #format = String;
  #paint;
  #onZoom;
  element = el("div", { class: "flame", tabindex: "0" }, this.#track);

  /** @param {(zoomed: Branch | null) => void} onZoom */
  constructor(onZoom) {
    this.#onZoom = onZoom;
    this.#paint = painter(this.#canvas, (surface) => this.#draw(surface));
    this.element.addEventListener("scroll", this.#paint, { passive: true });
    this.element.addEventListener("keydown", (event) => event.key === "Escape" && this.reset());
    this.#canvas.addEventListener("mousemove", (event) => this.#point(this.#boxAt(event), event));
    this.#canvas.addEventListener("mouseleave", (event) => this.#point(null, event));
    this.#canvas.addEventListener("click", (event) => {
      const box = this.#boxAt(event);
      if (box) this.#zoom(box);
    });
  }

  /**
   * With a baseline, colour shows how each frame's share has changed.
   * @param {Branch} root
   * @param {Branch | undefined} baseline
   * @param {Format} format
   */
  show(root, baseline, format) {
    this.#format = format;
    this.element.scrollTop = 0;
    this.#zoom({ branch: root, before: baseline, parent: null, left: 0, width: 1 });
  }

  reset() {
    this.#zoom(this.#rows[0][0]);
  }

  /** @param {((name: string) => boolean) | null} matches */
  highlight(matches) {
    this.#matches = matches;
    this.#paint();
  }

  /** @param {Box} target */
  #zoom(target) {
    this.#rows = [];
    for (let box = /** @type {Box | null} */ (target); box; box = box.parent)
      this.#rows.unshift([{ ...box, left: 0, width: 1 }]);
    for (let row = this.#rows[this.#rows.length - 1]; ; this.#rows.push(row)) {
      row = row.flatMap((box) => boxesBelow(box, target.branch.total));
      if (!row.length) break;
    }
    this.#track.style.height = `${this.#rows.length * ROW_HEIGHT}px`;
    // A deep sliver, as of class loading, is worth scrolling to but not an empty screen.
    const solid = this.#rows.filter((row) => row.reduce((sum, box) => sum + box.width, 0) >= 0.02).length;
    const inView = Math.min(solid + 2, this.#rows.length, MOST_ROWS_IN_VIEW);
    this.element.style.height = this.#canvas.style.height = `${inView * ROW_HEIGHT}px`;
    this.#pointed = null;
    this.#onZoom(target.parent && target.branch);
    this.#paint();
  }

  /** @param {MouseEvent} event */
  #boxAt(event) {
    const row = this.#rows[Math.floor((event.offsetY + this.element.scrollTop) / ROW_HEIGHT)];
    const x = event.offsetX / this.#canvas.clientWidth;
    return row?.find((box) => box.left <= x && x < box.left + box.width) ?? null;
  }

  /**
   * Its share of the profile, and of the baseline if there is one.
   * @param {Box} box
   */
  #shares({ branch, before }) {
    const [[root]] = this.#rows;
    return {
      now: branch.total / (root.branch.total || 1),
      was: root.before ? (before?.total ?? 0) / (root.before.total || 1) : null,
    };
  }

  /**
   * @param {Box | null} box
   * @param {MouseEvent} event
   */
  #point(box, event) {
    if (box) {
      const { now, was } = this.#shares(box);
      const figures = el(
        "div",
        {},
        el("b", {}, percent(now)),
        ` · ${this.#format(box.branch.total)}`,
        was !== null && ` · ${percent(was)} in the baseline`,
      );
      showTooltip(event, methodName(frameLabel(box.branch.name)), figures);
    } else {
      hideTooltip();
    }
    this.#canvas.style.cursor = box ? "pointer" : "";
    if (box === this.#pointed) return;
    this.#pointed = box;
    this.#paint();
  }

  /** @param {import("./canvas.js").Surface} surface */
  #draw({ pen, width, height, token }) {
    const { scrollTop } = this.element;
    const [ink, found] = [token("ink"), token("found")];
    pen.font = `12px ${token("mono")}`;
    pen.textBaseline = "middle";
    const charWidth = pen.measureText("m").width;
    const first = Math.floor(scrollTop / ROW_HEIGHT);
    this.#rows.slice(first, first + Math.ceil(height / ROW_HEIGHT) + 1).forEach((row, index) => {
      const top = (first + index) * ROW_HEIGHT - scrollTop;
      for (const box of row) {
        const label = frameLabel(box.branch.name);
        const isFound = box.parent && this.#matches?.(box.branch.name);
        const [left, room] = [box.left * width, box.width * width];
        pen.globalAlpha = this.#matches && !isFound ? 0.45 : 1;
        pen.fillStyle = isFound ? found : frameColour(box, this.#shares(box));
        pen.beginPath();
        pen.roundRect(left, top, room > 3 ? room - 1 : room, ROW_HEIGHT - 1, room > 8 ? 3 : 0);
        pen.fill();
        if (box === this.#pointed) {
          pen.strokeStyle = ink;
          pen.stroke();
        }
        pen.fillStyle = ink;
        if (room > 4 * charWidth)
          pen.fillText(fitted(label, Math.floor((room - 9) / charWidth)), left + 5, top + ROW_HEIGHT / 2);
      }
    });
  }
}

/**
 * @param {Box} parent
 * @param {number} fullWidth The weight that fills the width.
 */
function boxesBelow(parent, fullWidth) {
  const earlier = parent.before && new Map(parent.before.children().map((child) => [child.name, child]));
  /** @type {Box[]} */
  const boxes = [];
  let { left } = parent;
  const wide = parent.branch.children().filter((branch) => branch.total / fullWidth >= NARROWEST_SHARE);
  // The JVM's own work has nothing below it, and would push the rest aside.
  for (const branch of wide.sort(
    (a, b) => Number(MARKER_FRAME.test(a.name)) - Number(MARKER_FRAME.test(b.name)),
  )) {
    const width = branch.total / fullWidth;
    boxes.push({ branch, before: earlier?.get(branch.name), parent, left, width });
    left += width;
  }
  return boxes;
}

/**
 * @param {string} name
 * @param {number} chars
 */
function fitted(name, chars) {
  const short = name.length <= chars ? name : name.slice(shortStart(name));
  return short.length <= chars ? short : `${short.slice(0, chars - 1)}…`;
}

/**
 * Warm for the application and its libraries, with a hue for each package; cool for the runtime.
 * @param {Box} box
 * @param {{ now: number, was: number | null }} shares
 */
function frameColour({ branch: { name }, parent }, { now, was }) {
  const tone = (/** @type {number} */ hue, /** @type {number} */ strength, shade = 0) =>
    isDarkTheme()
      ? `hsl(${hue} ${strength * 56}% ${25 + strength * 8 + shade}%)`
      : `hsl(${hue} ${strength * 88}% ${87 - strength * 11 - shade}%)`;
  if (!parent) return tone(35, 0.12);
  if (was !== null) return tone(now > was ? 8 : 208, Math.abs(now - was) / Math.max(now, was), 3);
  const shade = hashShare(name) * 5 - 2;
  if (MARKER_FRAME.test(name)) return tone(265, 0.45, shade);
  if (RUNTIME_FRAME.test(name))
    return tone(178 + hashShare(name.slice(0, shortStart(name))) * 30, 0.42, shade);
  return tone(14 + hashShare(name.slice(0, shortStart(name))) * (isDarkTheme() ? 20 : 30), 1, shade);
}

/**
 * From 0 to 1, and always the same for a text.
 * @param {string} text
 */
function hashShare(text) {
  let hash = 0;
  for (let index = 0; index < text.length; index++)
    hash = Math.imul(hash ^ text.charCodeAt(index), 0x9e3779b1);
  return (hash >>> 0) / 2 ** 32;
}
