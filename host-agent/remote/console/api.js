// Calls to the server. Each command has a session of its own, which ends with it or with the page.

/**
 * @typedef {{ type: string, text: string } & Record<string, any>} Result
 * @typedef {{ id: string, jvm: string, address: string }} Agent
 * @typedef {{ access: "full" | "readOnly", jvm?: string, agents?: Agent[] }} About
 */

const TOKEN_KEY = "sandweft-token";
const RETRY_MILLIS = 1000;
const MOST_RETRIES = 120;

export class Refusal extends Error {
  /**
   * @param {number} status
   * @param {string} message
   */
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

/** @param {unknown} error */
export function reasonOf(error) {
  return error instanceof Refusal ? error.message : "cannot reach the server";
}

/**
 * The token lasts as long as the tab.
 * @param {string} token
 */
export function keepToken(token) {
  sessionStorage.setItem(TOKEN_KEY, token);
}

export function hasToken() {
  return Boolean(sessionStorage.getItem(TOKEN_KEY));
}

/**
 * @param {string} path
 * @param {RequestInit} options
 */
async function request(path, options = {}) {
  const headers = { Authorization: `Bearer ${sessionStorage.getItem(TOKEN_KEY)}`, "Content-Type": "application/json" };
  const response = await fetch(path, { headers, ...options });
  const answer = await response.json();
  if (!response.ok || answer.state === "FAILED") throw new Refusal(response.status, answer.message);
  return answer;
}

/** @returns {Promise<About>} */
export function about() {
  return request("about");
}

export class Job {
  #path;
  /** @type {{ sessionId?: string, consumerId?: string }} */
  #session = {};
  #isInterrupted = false;
  #hasStarted = false;

  /** @param {string} path The JVM's API. */
  constructor(path) {
    this.#path = path;
  }

  /**
   * Ends when the command does. What goes wrong on the way becomes a result.
   * @param {string} command
   * @param {(result: Result) => void} show
   */
  async run(command, show) {
    const close = () => void this.#call({ action: "close_session" }, true).catch(() => {});
    try {
      const { sessionId, consumerId } = await this.#call({ action: "init_session", text: true });
      this.#session = { sessionId, consumerId };
      addEventListener("pagehide", close);
      await this.#call({ action: "async_exec", command });
      this.#hasStarted = true;
      if (this.#isInterrupted) this.interrupt();
      for (let isRunning = true; isRunning;) {
        const { results, jobStatus } = await this.#pull(show);
        results.forEach(show);
        isRunning = jobStatus === "RUNNING";
      }
    } catch (error) {
      show({ type: "status", statusCode: 1, text: reasonOf(error) });
    } finally {
      removeEventListener("pagehide", close);
      if (this.#session.sessionId) close();
    }
  }

  interrupt() {
    this.#isInterrupted = true;
    if (this.#hasStarted) this.#call({ action: "interrupt_job" }).catch(() => {});
  }

  /**
   * The session lives beside the JVM, so it outlasts a restart of the relay.
   * @param {(result: Result) => void} show
   * @returns {Promise<{ results: Result[], jobStatus: string }>}
   */
  async #pull(show) {
    for (let retries = 0; ; retries++) {
      try {
        return (await this.#call({ action: "pull_results" })).body;
      } catch (error) {
        const mayPass = !(error instanceof Refusal) || error.status === 404 || error.status >= 500;
        if (!mayPass || this.#isInterrupted || retries === MOST_RETRIES) throw error;
        if (!retries)
          show({ type: "notice", text: "the connection was lost, perhaps with some results; trying again" });
        await new Promise((resume) => setTimeout(resume, RETRY_MILLIS));
      }
    }
  }

  /** @param {object} call */
  #call(call, keepalive = false) {
    return request(this.#path, { method: "POST", body: JSON.stringify({ ...this.#session, ...call }), keepalive });
  }
}
