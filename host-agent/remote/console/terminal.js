// The command line of one JVM.

/** @import { Result } from "./api.js" */
import { button, el } from "../../report/page/dom.js";
import { Job } from "./api.js";
import { Dashboard } from "./dashboard.js";
import { LiveProfile } from "./profile.js";

const MOST_COMMANDS_SHOWN = 50;
const MOST_RESULTS_SHOWN = 1000;
const MOST_CHARACTERS_SHOWN = 4_000_000;
const SHORTCUTS = {
  Dashboard: "dashboard -i 1000",
  "Flame graph": "profiler -d 10",
  "Busy threads": "thread -n 3",
  Help: "help",
};

export class Terminal {
  #path;
  /** @type {Job | null} */
  #job = null;
  /** @type {string[]} */
  #history = [];
  #recalled = 0;
  #log = el("div", { class: "log", role: "log" });
  #input = el("input", {
    id: "command",
    "aria-label": "Command",
    placeholder: "watch com.acme.Orders place",
    autocomplete: "off",
    spellcheck: "false",
  });
  #stop = button("Stop", () => this.#job?.interrupt(), { id: "stop", title: "Ctrl-C", hidden: "" });
  #start = el("button", { id: "run" }, "Run");
  #shortcuts = Object.entries(SHORTCUTS).map(([label, command]) =>
    button(label, () => void this.#run(command), { title: command }),
  );
  #form = el("form", { class: "controls prompt" }, this.#input, this.#start, this.#stop, ...this.#shortcuts);
  element = el("div", {}, this.#log, this.#form);

  /** @param {string} path The JVM's API. */
  constructor(path) {
    this.#path = path;
    this.#form.addEventListener("submit", (event) => {
      event.preventDefault();
      const command = this.#input.value.trim();
      if (!command || this.#job) return;
      this.#input.value = "";
      this.#recalled = this.#history.push(command);
      if (command === "clear") this.#log.replaceChildren();
      else void this.#run(command);
    });
    this.#input.addEventListener("keydown", (event) => {
      if (event.ctrlKey && event.key === "c" && this.#input.selectionStart === this.#input.selectionEnd)
        this.#job?.interrupt();
      if (event.key !== "ArrowUp" && event.key !== "ArrowDown") return;
      event.preventDefault();
      this.#recalled = Math.max(0, Math.min(this.#history.length, this.#recalled + (event.key === "ArrowUp" ? -1 : 1)));
      this.#input.value = this.#history[this.#recalled] ?? "";
    });
  }

  focus() {
    this.#input.focus();
  }

  leave() {
    this.#job?.interrupt();
  }

  /** @param {string} command */
  async #run(command) {
    const output = new Output();
    this.#log.append(el("article", {}, el("h3", {}, command), output.element));
    if (this.#log.childElementCount > MOST_COMMANDS_SHOWN) this.#log.firstElementChild?.remove();
    const job = new Job(this.#path);
    this.#setJob(job);
    scrollToEnd();
    await job.run(command, (result) => output.add(result));
    this.#setJob(null);
  }

  /** @param {Job | null} job */
  #setJob(job) {
    this.#job = job;
    this.#stop.hidden = !job;
    this.#start.hidden = Boolean(job);
    for (const shortcut of this.#shortcuts) shortcut.disabled = Boolean(job);
    this.focus();
  }
}

/** What one command has answered. */
class Output {
  element = el("div", { class: "output" });
  /** @type {Dashboard | undefined} */
  #dashboard;
  /** @type {LiveProfile | undefined} */
  #profile;
  /** @type {HTMLElement[]} */
  #texts = [];
  #characters = 0;
  #isScrolling = false;

  /** @param {Result} result */
  add(result) {
    this.#followEnd();
    if (result.type === "dashboard") {
      if (!this.#dashboard) this.element.append((this.#dashboard = new Dashboard()).element);
      this.#dashboard.add(/** @type {any} */ (result));
    } else if (result.type === "profiler") {
      if (!this.#profile) this.element.append((this.#profile = new LiveProfile()).element);
      this.#profile.add(result.kind, result.text);
    } else if (result.text) {
      this.#addText(el("pre", { "data-type": result.type, class: result.statusCode ? "worse" : "" }, result.text));
    }
  }

  /** @param {HTMLElement} text */
  #addText(text) {
    this.element.append(text);
    this.#texts.push(text);
    this.#characters += text.textContent?.length ?? 0;
    while (
      this.#texts.length > MOST_RESULTS_SHOWN ||
      (this.#texts.length > 1 && this.#characters > MOST_CHARACTERS_SHOWN)
    ) {
      const oldest = this.#texts.shift();
      oldest?.remove();
      this.#characters -= oldest?.textContent?.length ?? 0;
      this.element.dataset.removed = String(Number(this.element.dataset.removed ?? 0) + 1);
    }
  }

  /** Once for each frame, and only for a reader who has not scrolled back. */
  #followEnd() {
    if (this.#isScrolling) return;
    this.#isScrolling = true;
    const wasAtEnd = innerHeight + scrollY >= document.documentElement.scrollHeight - 40;
    requestAnimationFrame(() => {
      if (wasAtEnd) scrollToEnd();
      this.#isScrolling = false;
    });
  }
}

function scrollToEnd() {
  scrollTo(0, document.documentElement.scrollHeight);
}
