// Builds elements. Strings always become text, never markup.

/** @typedef {Node | string | null | undefined | false} Child */

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Record<string, string | undefined>} attributes
 * @param {Child[]} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
export function el(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (value !== undefined) element.setAttribute(name, value);
  }
  return fill(element, children);
}

/**
 * Replaces an element's children.
 * @template {HTMLElement} Element
 * @param {Element} element
 * @param {Child[]} children
 */
export function fill(element, children) {
  const fragment = document.createDocumentFragment();
  for (const child of children) if (child) fragment.append(child);
  element.replaceChildren(fragment);
  return element;
}

/**
 * @param {string} label
 * @param {() => void} act
 * @param {Record<string, string>} attributes
 */
export function button(label, act, attributes = {}) {
  const element = el("button", { type: "button", ...attributes }, label);
  element.addEventListener("click", act);
  return element;
}

/**
 * @param {string} id
 * @param {string} title
 * @param {string} note
 * @param {Child[]} children
 */
export function section(id, title, note, ...children) {
  return el("section", { id }, el("header", {}, el("h2", {}, title), note && el("p", {}, note)), ...children);
}

/**
 * @param {string} text
 * @param {string} level
 */
export function badge(text, level) {
  return el("span", { class: `badge ${level}` }, text);
}

/**
 * A method's name, with its package set back.
 * @param {string} name
 */
export function methodName(name) {
  const start = shortStart(name);
  return el("code", {}, el("span", { class: "faint" }, name.slice(0, start)), name.slice(start));
}

/**
 * Where `Class.method` starts in a frame.
 * @param {string} name
 */
export function shortStart(name) {
  return name.includes(" ") ? 0 : name.lastIndexOf(".", name.lastIndexOf(".") - 1) + 1;
}
