// Timed methods, and the values of their arguments.

/** @import { Argument, Run, Timing } from "./data.js" */
/** @import { Column } from "./table.js" */
import { el, methodName, section } from "./dom.js";
import { duration, percent, signed, whole } from "./format.js";
import { changeLevel } from "./summary.js";
import { meter, table } from "./table.js";

/**
 * @template {Timing} Row
 * @param {(row: Row) => string} key What makes a row the same as one of the baseline.
 * @param {Row[]} baseline
 * @returns {Column<Row>[]}
 */
export function timingColumns(key, baseline = []) {
  const mean = (/** @type {Row} */ row) => (row.calls ? row.total / row.calls : null);
  const means = new Map(baseline.map((row) => [key(row), mean(row)]));
  const change = (/** @type {Row} */ row) => {
    const [now, was] = [mean(row), means.get(key(row))];
    return now !== null && was ? now / was - 1 : null;
  };
  const changeCell = (/** @type {number | null} */ value) =>
    value !== null && el("span", { class: changeLevel(value) }, signed(value));
  return [
    { title: "Total", value: (row) => row.total, format: duration, bar: true },
    { title: "Calls", value: (row) => row.calls, format: whole },
    { title: "Mean", value: mean, format: duration },
    {
      title: "Change",
      value: change,
      format: signed,
      cell: (row) => changeCell(change(row)),
      hint: "Of the mean, from the baseline",
    },
    {
      title: "Worst p99",
      value: (row) => row.worstP99,
      format: duration,
      hint: "The highest 99th percentile of any interval",
    },
    { title: "Longest", value: (row) => row.longest, format: duration },
    { title: "Errors", value: (row) => row.errors || null, format: whole },
  ];
}

/**
 * @param {Run} run
 * @param {Run | null} baseline
 */
export function methodSection({ methods, arguments: counted }, baseline) {
  if (!methods.length && !counted.length) return null;
  const timed = table(methods, [
    { title: "Method", kind: "name", value: (row) => row.name, cell: (row) => methodName(row.name) },
    ...timingColumns((row) => row.name, baseline?.methods),
  ]);
  const values = table(
    counted,
    [
      {
        title: "Arguments of",
        kind: "name",
        value: (row) => row.method,
        cell: (row) => methodName(row.method),
      },
      { title: "Position", value: (row) => Number(row.index), format: whole },
      {
        title: "Commonest",
        kind: "name",
        value: (row) => row.values[0][0],
        cell: (row) => el("code", {}, row.values[0][0]),
      },
      { title: "Its share", value: (row) => row.values[0][1] / row.calls, format: percent },
      { title: "Values", value: (row) => row.distinct, format: whole },
      { title: "Calls", value: (row) => row.calls, format: whole },
    ],
    { details: valueList },
  );
  return section(
    "methods",
    "Methods",
    methods.length ? "Times include callees." : "",
    methods.length > 0 && timed,
    counted.length > 0 && values,
  );
}

/** @param {Argument} argument */
function valueList({ values, calls }) {
  return el(
    "div",
    {},
    ...values.map(([value, count]) => shareLine(count / calls, whole(count), el("code", {}, value))),
  );
}

/**
 * @param {number} share
 * @param {string} figure
 * @param {import("./dom.js").Child} name
 */
export function shareLine(share, figure, name) {
  return el(
    "div",
    { class: "share" },
    meter(share),
    el("b", {}, percent(share)),
    el("span", { class: "faint" }, figure),
    name,
  );
}
