// Signing in, choosing a JVM at a relay, and the frame around the command line.

/** @import { Agent } from "./api.js" */
/** @import { Child } from "../../report/page/dom.js" */
import { isDarkTheme, setTheme } from "../../report/page/canvas.js";
import { badge, button, el, fill } from "../../report/page/dom.js";
import { countOf } from "../../report/page/format.js";
import { table } from "../../report/page/table.js";
import { Refusal, about, hasToken, keepToken, reasonOf } from "./api.js";
import { Terminal } from "./terminal.js";

/** @type {Terminal | undefined} */
let terminal;

/**
 * @param {Child[]} status
 * @param {Child[]} content
 */
function showPage(status, ...content) {
  const theme = button("", () => setTheme(!isDarkTheme()), {
    class: "theme",
    "aria-label": "Switch between light and dark",
  });
  const brand = el("a", { class: "brand", href: "#" }, "Sandweft");
  fill(document.body, [el("nav", {}, el("div", {}, brand, ...status, theme)), el("main", {}, ...content)]);
}

/** @param {string} problem */
function showSignIn(problem) {
  const token = el("input", {
    id: "token",
    type: "password",
    "aria-label": "Token",
    required: "",
    pattern: "\\s*[!-~]+\\s*",
    autocomplete: "off",
  });
  const form = el("form", { class: "controls prompt" }, token, el("button", { id: "sign-in" }, "Sign in"));
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    keepToken(token.value.trim());
    void route();
  });
  const hint = el(
    "p",
    {},
    "Paste the token that the server printed when it started, or the one that it was given in SANDWEFT_TOKEN.",
  );
  showPage(
    [],
    el("header", { class: "masthead" }, el("h1", {}, "Sign in"), hint),
    form,
    el("p", { class: "worse", role: "alert" }, problem),
  );
  token.focus();
}

/** @param {Agent[]} agents */
function agentList(agents) {
  const heading = el(
    "header",
    { class: "masthead" },
    el("h1", {}, countOf(agents.length, "JVM")),
    el(
      "p",
      {},
      button("Refresh", () => void route(), { id: "refresh" }),
    ),
  );
  const list = table(
    agents,
    [
      { title: "Id", value: ({ id }) => id, cell: ({ id }) => el("a", { class: "agent", href: `#${id}` }, id) },
      { title: "JVM", value: ({ jvm }) => jvm, kind: "name" },
      { title: "Address", value: ({ address }) => address },
    ],
    { first: 25 },
  );
  return [heading, agents.length > 0 && list];
}

async function route() {
  terminal?.leave();
  if (!hasToken()) return showSignIn("");
  try {
    const { access, jvm, agents } = await about();
    const agent = agents?.find(({ id }) => `#${id}` === location.hash);
    const limits = access === "readOnly" && badge("read-only", "fact");
    if (agents && !agent) return showPage([limits], ...agentList(agents));
    terminal = new Terminal(agent ? `agents/${agent.id}/api` : "api");
    showPage([el("span", { id: "jvm" }, agent ? `${agent.id} · ${agent.jvm}` : jvm), limits], terminal.element);
    terminal.focus();
  } catch (error) {
    showSignIn(error instanceof Refusal && error.status === 401 ? "That token is not valid." : reasonOf(error));
  }
}

setTheme(matchMedia("(prefers-color-scheme: dark)").matches);
addEventListener("hashchange", route);
void route();
