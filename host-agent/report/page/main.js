// Puts the page together from the sections that have something to show.

/** @import { Finding, Report, Run } from "./data.js" */
import { isDarkTheme, setTheme } from "./canvas.js";
import { embeddedReport } from "./data.js";
import { button, el, section } from "./dom.js";
import { fileSection, fleetSection, stageSection } from "./fleet.js";
import { methodSection } from "./methods.js";
import { probeSection } from "./probes.js";
import { profileView } from "./profile-view.js";
import { recordingSection } from "./recording.js";
import { resourceSection } from "./resources.js";
import { findingList, keyFigures, masthead } from "./summary.js";

/** @param {Report} report */
function showReport(report) {
  const { run, baseline, findings } = report;
  const labels = (/** @type {Run} */ { jvms }) => jvms.map((jvm) => jvm.label);
  const earlier = baseline && { profiles: baseline.profiles, jvms: labels(baseline) };
  const profile = run.profiles.length ? profileView(run.profiles, labels(run), earlier) : null;
  const sections = [
    fleetSection(run),
    stageSection(run),
    resourceSection(run),
    profile &&
      section(
        "profile",
        "Flame graph",
        "A frame is as wide as its share, and its callees are below it. Click to zoom.",
        profile.element,
      ),
    methodSection(run, baseline),
    fileSection(run),
    probeSection(run, baseline),
    recordingSection(run),
  ].filter((element) => element !== null);

  const anchor = (/** @type {Finding} */ finding) => finding.section.split("-")[0];
  const follow = (/** @type {Finding} */ finding) =>
    anchor(finding) === "profile" && profile?.open(finding.section.split("-")[1], finding.search);
  const summary = el(
    "section",
    { id: "findings", "aria-label": "Findings" },
    findingList(findings, anchor, follow),
    keyFigures(run.totals, baseline?.totals),
  );
  const links = sections.map((element) =>
    el("a", { href: `#${element.id}` }, element.querySelector("h2")?.textContent),
  );
  const theme = button("", () => setTheme(!isDarkTheme()), {
    class: "theme",
    "aria-label": "Switch between light and dark",
    title: "Light or dark",
  });
  document.title = `${report.title} · Sandweft`;
  document.body.append(
    el("nav", {}, el("div", {}, el("a", { class: "brand", href: "#" }, "Sandweft"), ...links, theme)),
    el(
      "main",
      {},
      masthead(report),
      summary,
      ...sections,
      el("p", { class: "colophon" }, `Sandweft ${report.version}`),
    ),
  );
}

const prefersDark = matchMedia("(prefers-color-scheme: dark)");
prefersDark.addEventListener("change", () => setTheme(prefersDark.matches));
setTheme(prefersDark.matches);
showReport(embeddedReport());
