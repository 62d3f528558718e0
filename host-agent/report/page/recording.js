// What the report was made from, and how the agent's plugins fared.

/** @import { Run } from "./data.js" */
import { el, section } from "./dom.js";
import { whole } from "./format.js";
import { table } from "./table.js";

/** @param {Run} run */
export function recordingSection({ counts, jvms, skippedMethods }) {
  const read = Object.entries(counts).map(([kind, count]) => `${whole(count)} ${kind}`);
  const plugins = jvms.flatMap(({ status, label }) =>
    status ? [...status.plugins, ...status.probes].map((plugin) => ({ ...plugin, jvm: label })) : [],
  );
  const health = table(
    plugins.sort((a, b) => b.dropped - a.dropped),
    [
      { title: "Plugin", value: (row) => row.name },
      { title: "JVM", value: (row) => (jvms.length > 1 ? row.jvm : null) },
      { title: "State", value: (row) => row.state },
      { title: "Last error", kind: "name", value: (row) => row.lastError },
      { title: "Delivered", value: (row) => row.delivered, format: whole },
      { title: "Dropped", value: (row) => row.dropped, format: whole },
      { title: "Restarts", value: (row) => row.restarts, format: whole },
    ],
    { first: 5 },
  );
  const skipped = table(skippedMethods, [
    { title: "Not woven", kind: "name", value: (reason) => reason, cell: (reason) => el("code", {}, reason) },
  ]);
  return section(
    "recording",
    "Recording",
    `Records read: ${read.join(", ")}.`,
    plugins.length > 0 && health,
    skippedMethods.length > 0 && skipped,
  );
}
