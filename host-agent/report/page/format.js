// Figures as people read them.

/** @typedef {(value: number) => string} Format */

const GROUPED = new Intl.NumberFormat("en-US", { maximumFractionDigits: 0 });
const PRECISE = new Intl.NumberFormat("en-US", { maximumSignificantDigits: 3 });

/** @type {Format} */
export const whole = (value) => GROUPED.format(value);

/** @type {Format} */
export const decimal = (value) => (Math.abs(value) >= 100 ? GROUPED : PRECISE).format(value);

/** @type {Format} */
export const bytes = (value) => scaled(value, 1024, ["B", "KiB", "MiB", "GiB", "TiB"]);

/** @type {Format} */
export const percent = (share) => `${(share * 100).toFixed(share > 0 && share < 0.0995 ? 1 : 0)}%`;

/** @type {Format} */
export function duration(millis) {
  const seconds = Math.round(millis / 1000);
  if (millis === 0) return "0";
  if (seconds < 120) return scaled(millis * 1e6, 1000, ["ns", "µs", "ms", "s"]);
  if (seconds < 3600) return `${Math.floor(seconds / 60)} min ${seconds % 60} s`;
  return `${whole(Math.floor(seconds / 3600))} h ${Math.floor((seconds % 3600) / 60)} min`;
}

/** @type {Format} */
export const clock = (epoch) => new Date(epoch).toLocaleTimeString("en-GB");

/**
 * A size as the JVM and Spark take it.
 * @type {Format}
 */
export const setting = (size) => (size % 2 ** 30 === 0 ? `${size / 2 ** 30}g` : `${size / 2 ** 20}m`);

/**
 * @param {number} count
 * @param {string} noun
 */
export function countOf(count, noun) {
  return `${whole(count)} ${noun}${count === 1 ? "" : "s"}`;
}

/**
 * A relative change, with its sign.
 * @type {Format}
 */
export const signed = (change) => `${change < 0 ? "−" : "+"}${percent(Math.abs(change))}`;

/**
 * @param {number} value
 * @param {number} step
 * @param {string[]} units
 */
function scaled(value, step, units) {
  let unit = 0;
  for (; Math.round(value) >= step && unit + 1 < units.length; unit++) value /= step;
  return `${decimal(value)} ${units[unit]}`;
}
