// Values over time.

/** @import { Surface } from "./canvas.js" */
/** @import { Format } from "./format.js" */
import { painter } from "./canvas.js";
import { el } from "./dom.js";
import { clock } from "./format.js";
import { hideTooltip, showTooltip } from "./tooltip.js";

/**
 * @typedef {[epoch: number, value: number]} Point
 *
 * @typedef {object} Line
 * @property {string} name
 * @property {Point[]} points In order of time.
 * @property {number} [colour] Its place in the palette; by default, its place among the lines.
 * @property {"area" | "stems"} [style]
 *
 * @typedef {object} ChartSpec
 * @property {string} title
 * @property {Line[]} lines
 * @property {[number, number]} span
 * @property {Format} format
 * @property {boolean} [isBinary] Puts ticks at round numbers of KiB, MiB and so on.
 * @property {{ name: string, value: number | null }} [limit]
 */

const PALETTE_SIZE = 8;
const MARGIN = { left: 58, right: 14, top: 10, bottom: 22 };
const TICK_SECONDS = [
  0.1, 0.2, 0.5, 1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 10800, 21600, 43200,
];

/** @param {number} index */
export function swatch(index) {
  return el("i", { class: "swatch", style: `background: var(--${colourName(index)})` });
}

/** @param {number} index */
function colourName(index) {
  return index < PALETTE_SIZE ? `series-${index}` : "series-rest";
}

/**
 * Null if no line has a point.
 * @param {ChartSpec} spec
 */
export function chart(spec) {
  const { title, format, limit } = spec;
  const lines = spec.lines
    .map((line, index) => ({ colour: index, ...line }))
    .filter((line) => line.points.length);
  if (!lines.length) return null;
  const values = lines.flatMap((line) => line.points.map(([, value]) => value));
  const highest = values.reduce((a, b) => Math.max(a, b), 0);
  const lowest = values.reduce((a, b) => Math.min(a, b), 0);
  // A limit far above would flatten the lines.
  const ceiling = limit?.value && limit.value <= 4 * highest ? limit.value : 0;
  const step = roundStep((Math.max(highest, ceiling) - lowest || 1) / 4, spec.isBinary);
  const [bottom, top] = [
    Math.floor(lowest / step) * step,
    Math.ceil(Math.max(highest, ceiling) / step) * step || step,
  ];
  const [start, length] = [spec.span[0], Math.max(1, spec.span[1] - spec.span[0])];
  const canvas = el("canvas", { role: "img", "aria-label": `${title}, at most ${format(highest)}` });
  /** @type {number | null} */
  let pointed = null;

  const paint = painter(canvas, (surface) => {
    const { pen, width, height, token } = surface;
    const x = (/** @type {number} */ time) =>
      MARGIN.left + ((time - start) / length) * (width - MARGIN.left - MARGIN.right);
    const y = (/** @type {number} */ value) =>
      MARGIN.top + ((top - value) / (top - bottom)) * (height - MARGIN.top - MARGIN.bottom);
    const rule = (/** @type {number} */ value) =>
      pen.fillRect(MARGIN.left, Math.round(y(value)), width - MARGIN.left - MARGIN.right, 1);
    pen.font = `11px ${token("sans")}`;
    pen.textBaseline = "middle";
    pen.textAlign = "right";
    for (let tick = Math.round(bottom / step); tick <= Math.round(top / step); tick++) {
      pen.fillStyle = token(tick ? "grid" : "line");
      rule(tick * step);
      pen.fillStyle = token("faint");
      pen.fillText(tick ? format(tick * step) : "0", MARGIN.left - 8, y(tick * step));
    }
    pen.textAlign = "center";
    for (const [time, label] of timeTicks(start, length, width / 85))
      pen.fillText(label, x(time), height - 7);
    if (ceiling) {
      pen.fillStyle = token("problem");
      for (let left = MARGIN.left; left < width - MARGIN.right; left += 7)
        pen.fillRect(left, Math.round(y(ceiling)), 4, 1);
    }
    for (const line of [...lines].reverse()) {
      drawLine(
        surface,
        line,
        line.points.map(([time, value]) => [x(time), y(value)]),
        y(0),
      );
    }
    if (pointed !== null) {
      pen.fillStyle = token("faint");
      pen.fillRect(Math.round(x(pointed)), MARGIN.top, 1, height - MARGIN.top - MARGIN.bottom);
    }
  });

  canvas.addEventListener("mousemove", (event) => {
    const time =
      start + ((event.offsetX - MARGIN.left) / (canvas.clientWidth - MARGIN.left - MARGIN.right)) * length;
    const near = lines.map((line) => ({ line, point: nearest(line.points, time) }));
    const at = nearest(
      near.map(({ point }) => point),
      time,
    )[0];
    const covers = (/** @type {Point[]} */ points) =>
      points[0][0] - length / 20 <= at && at <= points[points.length - 1][0] + length / 20;
    const rows = near
      .filter(({ line }) => covers(line.points))
      .sort((a, b) => b.point[1] - a.point[1])
      .slice(0, PALETTE_SIZE);
    const readings = rows.map(({ line, point }) =>
      el("div", { class: "reading" }, swatch(line.colour), line.name, el("b", {}, format(point[1]))),
    );
    showTooltip(event, el("div", { class: "faint" }, clock(at)), ...readings);
    pointed = at;
    paint();
  });
  canvas.addEventListener("mouseleave", () => {
    hideTooltip();
    pointed = null;
    paint();
  });

  const named = spec.lines.length > 1 ? lines.filter((line) => line.colour < PALETTE_SIZE) : [];
  const legend = named.map((line) => el("span", {}, swatch(line.colour), line.name));
  if (limit?.value)
    legend.push(
      el(
        "span",
        {},
        ceiling > 0 && el("i", { class: "swatch limit" }),
        `${limit.name} ${format(limit.value)}`,
      ),
    );
  return el(
    "figure",
    { class: "card chart" },
    el("figcaption", {}, el("h3", {}, title), el("div", { class: "legend" }, ...legend)),
    canvas,
  );
}

/**
 * @param {Surface} surface
 * @param {Line & { colour: number }} line
 * @param {number[][]} places
 * @param {number} zero
 */
function drawLine({ pen, token }, { colour, style }, places, zero) {
  pen.strokeStyle = pen.fillStyle = token(colourName(colour));
  pen.lineWidth = colour < PALETTE_SIZE ? 1.6 : 1;
  pen.lineJoin = "round";
  pen.beginPath();
  if (style === "stems" || places.length === 1) {
    for (const [x, y] of places) {
      if (style === "stems") pen.fillRect(x - 0.5, y, 1, zero - y);
      pen.moveTo(x, y);
      pen.arc(x, y, 2, 0, 2 * Math.PI);
    }
    pen.fill();
    return;
  }
  for (const [x, y] of places) pen.lineTo(x, y);
  pen.stroke();
  if (style === "area") {
    pen.lineTo(places[places.length - 1][0], zero);
    pen.lineTo(places[0][0], zero);
    pen.globalAlpha = 0.13;
    pen.fill();
    pen.globalAlpha = 1;
  }
}

/**
 * @param {Point[]} points
 * @param {number} time
 */
function nearest(points, time) {
  return points.reduce((best, point) =>
    Math.abs(point[0] - time) < Math.abs(best[0] - time) ? point : best,
  );
}

/**
 * @param {number} least
 * @param {boolean} isBinary
 */
function roundStep(least, isBinary = false) {
  if (isBinary) return 2 ** Math.ceil(Math.log2(Math.max(1, least)));
  const power = 10 ** Math.floor(Math.log10(least));
  return power * ([1, 2, 5].find((factor) => factor * power >= least) ?? 10);
}

/**
 * Seconds from the start for a short run, and the local time for a long one.
 * @param {number} start
 * @param {number} length
 * @param {number} most
 * @returns {Generator<[number, string]>}
 */
function* timeTicks(start, length, most) {
  const least = length / 1000 / Math.max(1, most);
  const step = 1000 * (TICK_SECONDS.find((seconds) => seconds >= least) ?? Math.ceil(least / 86400) * 86400);
  if (step < 60_000) {
    for (let time = 0; time <= length; time += step) yield [start + time, `${time / 1000} s`];
    return;
  }
  const offset = new Date(start).getTimezoneOffset() * 60_000;
  for (let time = Math.ceil((start - offset) / step) * step + offset; time <= start + length; time += step) {
    const isMidnight = (time - offset) % 86_400_000 === 0;
    yield [
      time,
      isMidnight
        ? new Date(time).toLocaleDateString("en-GB", { day: "numeric", month: "short" })
        : clock(time).slice(0, 5),
    ];
  }
}
