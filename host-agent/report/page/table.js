// Tables that sort, filter, and open a row for its details.

/** @import { Child } from "./dom.js" */
/** @import { Format } from "./format.js" */
import { button, el, fill } from "./dom.js";
import { whole } from "./format.js";

/**
 * A column in which no row has a value is left out.
 * @template Row
 * @typedef {object} Column
 * @property {string} title
 * @property {(row: Row) => string | number | null | undefined} value What it is sorted and filtered by.
 * @property {Format} [format] Makes it a column of figures.
 * @property {(row: Row) => Child} [cell] Stands in for the value.
 * @property {boolean} [bar] Draws each figure against the largest.
 * @property {string} [kind] A class for its cells.
 * @property {string} [hint]
 */

const MORE_ROWS = 100;

/**
 * @template Row
 * @param {Row[]} rows In the order to start with.
 * @param {Column<Row>[]} allColumns
 * @param {{ first?: number, details?: (row: Row) => Child }} options `first` is how many rows show at first.
 */
export function table(rows, allColumns, { first = 10, details } = {}) {
  const columns = allColumns.filter((column) => rows.some((row) => (column.value(row) ?? "") !== ""));
  const largest = columns.map(({ bar, value }) =>
    bar ? rows.reduce((most, row) => Math.max(most, Number(value(row))), 0) : 0,
  );
  const classOf = (/** @type {Column<Row>} */ column) =>
    `${column.format ? "figure" : ""} ${column.kind ?? ""}`;
  const body = el("tbody");
  const filter = el("input", { type: "search", placeholder: "Filter", "aria-label": "Filter rows" });
  const count = el("span", { class: "faint" });
  let shown = first;
  let ordered = rows;
  const more = button("Show more", () => {
    shown += MORE_ROWS;
    refresh();
  });

  /** @param {Row} row */
  function line(row) {
    const cells = columns.map((column, index) => {
      const value = column.value(row);
      const text = typeof value === "number" && column.format ? column.format(value) : String(value ?? "–");
      const share = largest[index] ? Number(value) / largest[index] : 0;
      return el("td", { class: classOf(column) }, column.cell?.(row) || text, column.bar && meter(share));
    });
    const element = el("tr", {}, ...cells);
    const opened = details?.(row);
    if (opened) {
      const below = el("tr", { class: "details" }, el("td", { colspan: String(columns.length) }, opened));
      const toggle = button("", () => {}, {
        class: "opener",
        "aria-label": "Details",
        "aria-expanded": "false",
      });
      cells[0].prepend(toggle);
      element.classList.add("opens");
      element.addEventListener("click", () => {
        toggle.ariaExpanded = String(!below.isConnected);
        if (below.isConnected) below.remove();
        else element.after(below);
      });
    }
    return element;
  }

  function refresh() {
    const wanted = filter.value.trim().toLowerCase();
    const texts = columns.filter((column) => !column.format);
    const matches = (/** @type {Row} */ row) =>
      texts.some(({ value }) =>
        String(value(row) ?? "")
          .toLowerCase()
          .includes(wanted),
      );
    const matching = wanted ? ordered.filter(matches) : ordered;
    fill(body, matching.slice(0, shown).map(line));
    count.textContent = `${whole(Math.min(shown, matching.length))} of ${whole(matching.length)}`;
    more.hidden = shown >= matching.length;
  }

  const headings = columns.map((column) => {
    const heading = el("th", { class: classOf(column), title: column.hint, scope: "col" });
    const sort = () => {
      const descends = heading.ariaSort ? heading.ariaSort === "ascending" : Boolean(column.format);
      for (const other of headings) other.ariaSort = null;
      heading.ariaSort = descends ? "descending" : "ascending";
      ordered = [...rows].sort((a, b) => compare(column.value(a), column.value(b)) * (descends ? -1 : 1));
      refresh();
    };
    return fill(heading, [button(column.title, sort)]);
  });

  filter.addEventListener("input", refresh);
  refresh();
  const grid = el(
    "div",
    { class: "scrolls" },
    el("table", {}, el("thead", {}, el("tr", {}, ...headings)), body),
  );
  return el(
    "div",
    { class: "card table" },
    grid,
    rows.length > first && el("footer", {}, filter, count, more),
  );
}

/**
 * @param {number} share
 * @param {string} level
 */
export function meter(share, level = "") {
  return el("span", { class: `meter ${level}` }, el("i", { style: `width: ${Math.min(1, share) * 100}%` }));
}

const BY_NAME = new Intl.Collator("en", { numeric: true });

/**
 * @param {string | number | null | undefined} a
 * @param {string | number | null | undefined} b
 */
function compare(a, b) {
  if (typeof a === "string" || typeof b === "string")
    return BY_NAME.compare(String(a ?? ""), String(b ?? ""));
  return (a ?? -Number.MAX_VALUE) - (b ?? -Number.MAX_VALUE);
}
