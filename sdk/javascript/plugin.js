// A Sandweft reporter that prints each record's type and JSON. wit/reporter.wit is its contract.

import { writeLines } from "sandweft:plugin/stdout@0.1.0";

let prefix = "";

/**
 * Throw this to fail a call. Any other exception is a trap.
 * @param {string} message
 * @param {boolean} retry whether the same call may succeed later
 */
function failure(message, retry) {
  return Object.assign(new Error(message), { payload: { message, retry, delivered: 0 } });
}

export const reporting = {
  /** @param {{ key: string, values: string[] }[]} options */
  open(options) {
    for (const { key, values } of options) {
      if (key !== "prefix") throw failure(`unknown option ${key}`, false);
      prefix = values[values.length - 1];
    }
  },

  /** @param {{ recordType: string, count: number, lines: string }} batch */
  report({ recordType, lines }) {
    const records = lines.slice(0, -1).split("\n");
    try {
      writeLines(records.map((json) => `${prefix}${recordType} ${json}\n`).join(""));
    } catch (error) {
      const { kind, message } = /** @type {{ payload: { kind: string, message: string } }} */ (error).payload;
      throw failure(message, kind !== "denied");
    }
  },

  flush() {},
  wake() {},
  close() {},
};
