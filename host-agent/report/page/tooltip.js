// One tooltip, which follows the pointer.

/** @import { Child } from "./dom.js" */
import { el, fill } from "./dom.js";

const tooltip = el("div", { class: "tooltip", role: "tooltip" });

/**
 * @param {MouseEvent} event
 * @param {Child[]} children
 */
export function showTooltip(event, ...children) {
  document.body.append(fill(tooltip, children));
  const gap = 14;
  const left = Math.min(
    event.clientX + gap,
    document.documentElement.clientWidth - tooltip.offsetWidth - gap,
  );
  const fitsBelow = event.clientY + gap + tooltip.offsetHeight < innerHeight;
  tooltip.style.left = `${Math.max(0, left)}px`;
  tooltip.style.top = `${fitsBelow ? event.clientY + gap : event.clientY - gap - tooltip.offsetHeight}px`;
}

export function hideTooltip() {
  tooltip.remove();
}

addEventListener("scroll", hideTooltip, { capture: true, passive: true });
