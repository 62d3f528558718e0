// Canvases that stay sharp, and follow their size and the theme.

/**
 * @typedef {object} Surface
 * @property {CanvasRenderingContext2D} pen
 * @property {number} width
 * @property {number} height
 * @property {(name: string) => string} token The value of a CSS variable.
 */

/**
 * Calls `draw` whenever the canvas needs it, and gives a function that does so at once.
 * @param {HTMLCanvasElement} canvas
 * @param {(surface: Surface) => void} draw
 */
export function painter(canvas, draw) {
  const paint = () => {
    const [pen, width, height] = [canvas.getContext("2d"), canvas.clientWidth, canvas.clientHeight];
    if (!pen || !width) return;
    canvas.width = Math.round(width * devicePixelRatio);
    canvas.height = Math.round(height * devicePixelRatio);
    pen.scale(devicePixelRatio, devicePixelRatio);
    const style = getComputedStyle(canvas);
    draw({ pen, width, height, token: (name) => style.getPropertyValue(`--${name}`).trim() });
  };
  new ResizeObserver(paint).observe(canvas);
  canvas.addEventListener("theme", paint);
  return paint;
}

/** @param {boolean} isDark */
export function setTheme(isDark) {
  document.documentElement.dataset.theme = isDark ? "dark" : "light";
  for (const canvas of document.querySelectorAll("canvas")) canvas.dispatchEvent(new Event("theme"));
}

export function isDarkTheme() {
  return document.documentElement.dataset.theme === "dark";
}
