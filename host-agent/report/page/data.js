// The shape of a report's data. Times are milliseconds, and sizes bytes.

/** @import { Profile } from "./call-tree.js" */
/** @import { Point } from "./chart.js" */

/**
 * @typedef {number | null} Figure
 *
 * @typedef {object} Report
 * @property {string} title
 * @property {string} version
 * @property {Finding[]} findings
 * @property {Run} run
 * @property {Run | null} baseline
 *
 * @typedef {object} Finding
 * @property {"problem" | "advice" | "fact" | "fine"} level
 * @property {string} topic
 * @property {string} title Names in it, and in `detail`, stand between two U+0001.
 * @property {string} detail
 * @property {string} section
 * @property {string | null} search
 *
 * @typedef {object} Run
 * @property {Totals} totals
 * @property {Jvm[]} jvms
 * @property {Profile[]} profiles
 * @property {Stage[]} stages
 * @property {(Timing & { name: string })[]} methods
 * @property {Argument[]} arguments
 * @property {Probes} probes
 * @property {string[]} skippedMethods
 * @property {Record<string, number>} counts
 *
 * @typedef {Record<"cpu" | "gcShare" | "heapAfterGc" | "peakResident" | "allocated", Figure> & { span: [number, number] | null }} Totals
 *
 * @typedef {JvmFacts & Record<JvmFigure, Figure>} Jvm
 * @typedef {"cpu" | "cpuQuota" | "gcShare" | "longestPause" | "heapMax" | "heapAfterGc" | "peakResident" | "memoryLimit" | "read" | "written"} JvmFigure
 * @typedef {"cores" | "gcShare" | "pauses" | "heapUsed" | "heapCommitted" | "heapAfterGc" | "nonHeap" | "resident" | "read" | "written" | "threads"} JvmChart
 *
 * @typedef {object} JvmFacts
 * @property {string} label
 * @property {string} name
 * @property {string} host
 * @property {string | null} appId
 * @property {string | null} role
 * @property {string | null} tag
 * @property {[number, number] | null} span
 * @property {"finished" | "killed" | "open" | "unknown"} ending
 * @property {{ verdict: "tooSmall" | "fits" | "tooLarge", heap: number, overhead: number } | null} advice
 * @property {{ plugins: Plugin[], probes: Plugin[] } | null} status
 * @property {Record<JvmChart, Point[]>} charts
 *
 * @typedef {{ name: string, state: string, delivered: number, dropped: number, restarts: number, lastError: string | null }} Plugin
 *
 * @typedef {object} Stage
 * @property {string | null} appId
 * @property {number} number
 * @property {number} tasks
 * @property {number} cpu
 * @property {number} wall
 * @property {number} ticks
 * @property {number} allocated
 * @property {{ jvm: number, index: number, length: number }} slowest
 * @property {Figure} typical
 * @property {boolean} inTicks
 * @property {boolean} hasStraggler
 *
 * @typedef {{ calls: number, errors: number, total: number, longest: number, worstP99: Figure }} Timing
 * @typedef {{ method: string, index: string, calls: number, distinct: number, values: [string, number][] }} Argument
 *
 * @typedef {object} Probes
 * @property {HotSpot[]} hotSpots
 * @property {{ busiest: { path: string, read: number, written: number, calls: number, total: number }[] }} files
 * @property {ControlObject[]} objects
 * @property {ProbeEvent[]} events
 * @property {{ probe: string, name: string, unit: string | null, lines: TelemetryLine[] }[]} telemetry
 *
 * @typedef {{ name: string | null, isSparse: boolean, jvm: number, points: Point[] }} TelemetryLine
 *
 * @typedef {Timing & { probe: string, type: string, payload: string, bytes: number, splits: Part[], backTraces: Part[] }} HotSpot
 * @typedef {{ split: string, frames: string[], calls: number, total: number }} Part
 *
 * @typedef {object} ControlObject
 * @property {string} probe
 * @property {string} objectName
 * @property {string} state
 * @property {number} epochMillis
 * @property {number} openEpoch
 * @property {Figure} closeEpoch
 * @property {number} count
 * @property {number} totalMillis
 * @property {number} bytes
 * @property {string[]} stacktrace
 *
 * @typedef {object} ProbeEvent
 * @property {string} probe
 * @property {string} payload
 * @property {number} startEpoch
 * @property {number} durationMillis
 * @property {boolean} error
 * @property {string | null} threadName
 * @property {string[]} splits
 */

/** @returns {Report} */
export function embeddedReport() {
  return JSON.parse(document.getElementById("data")?.textContent ?? "");
}
