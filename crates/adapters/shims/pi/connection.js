// JSON-RPC with a `toolgate serve` process, which is started on need and again after it has died or hung.

import { spawn } from "node:child_process";
import { createInterface } from "node:readline";

const MESSAGE_LIMIT_MIB = 64;
const PING_INTERVAL_MS = 1000;
const MISSED_PINGS_LIMIT = 10;

/**
 * @typedef {import("node:child_process").ChildProcessWithoutNullStreams} Child
 * @typedef {{ id?: number | null, method?: string, params?: { id?: number }, result?: unknown, error?: Error }} Message
 * @typedef {object} Client
 * @property {() => { path: string, arguments: string[] }} server How to start it.
 * @property {() => void} started Sends what a new process has to be told first.
 * @property {(failure: Failure, uptimeMs: number) => void} failed
 * @property {(method: string, params: unknown, signal: AbortSignal) => unknown} handle Takes what the server sends.
 */

/** The process is missing, dead or hung. */
export class Failure extends Error {}

/**
 * One message as a line. Half a surrogate pair becomes U+FFFD, as it does when Node hands it to a file or a program.
 * @param {object} message
 */
export function encode(message) {
  const whole = (/** @type {string} */ _key, /** @type {unknown} */ value) =>
    typeof value === "string" ? value.toWellFormed() : value;
  const line = JSON.stringify({ jsonrpc: "2.0", ...message }, whole);
  if (Buffer.byteLength(line) > MESSAGE_LIMIT_MIB * 2 ** 20) {
    throw new Error(`it is over the limit of ${MESSAGE_LIMIT_MIB} MiB`);
  }
  return `${line}\n`;
}

export class Connection {
  #client;
  /** @type {Child | undefined} */
  #child;
  #startedAt = 0;
  #lastId = 0;
  /** @type {Map<number, { resolve: (result: unknown) => void, reject: (error: Error) => void }>} */
  #awaited = new Map();
  /** @type {Map<number, AbortController>} The server's requests that are being answered. */
  #answering = new Map();
  /** @type {NodeJS.Timeout | undefined} */
  #watchdog;
  #missedPings = 0;

  /** @param {Client} client */
  constructor(client) {
    this.#client = client;
  }

  /** Starts the process, unless it is running. */
  start() {
    if (this.#child) return;
    let child;
    try {
      const server = this.#client.server();
      // In a process group of its own, it outlives a Ctrl-C for long enough to end its sessions.
      child = spawn(server.path, server.arguments, { cwd: "/", detached: true });
    } catch (error) {
      throw new Failure(`it could not be started (${error})`);
    }
    let said = "";
    child.on("error", (error) => this.#fail(child, `it could not be started (${error.message})`));
    child.on("close", (code, signal) => this.#fail(child, `it ended (${signal ?? (said.trim() || `status ${code}`)})`));
    child.stdin.on("error", () => child.kill("SIGKILL"));
    child.stderr.on("data", (data) => {
      said = `${said}${data}`.slice(-500);
    });
    createInterface({ input: child.stdout }).on("line", (line) => this.#receive(child, line));
    // Only the watchdog keeps the host alive, and only while an answer is due.
    for (const handle of [child, child.stdin, child.stdout, child.stderr]) {
      /** @type {{ unref?: () => void }} */ (handle).unref?.();
    }
    this.#child = child;
    this.#startedAt = Date.now();
    this.#client.started();
  }

  /**
   * @param {string} method
   * @param {object} params
   * @param {AbortSignal} [signal] Cancels the request. It is still answered.
   * @returns {Promise<unknown>}
   */
  async request(method, params, signal) {
    this.start();
    const id = ++this.#lastId;
    const cancel = () => this.#send({ method: "cancel", params: { id } });
    this.#send({ id, method, params });
    if (signal?.aborted) cancel();
    signal?.addEventListener("abort", cancel);
    this.#watchdog ??= setInterval(() => this.#ping(), PING_INTERVAL_MS);
    try {
      return await new Promise((resolve, reject) => this.#awaited.set(id, { resolve, reject }));
    } finally {
      signal?.removeEventListener("abort", cancel);
      this.#awaited.delete(id);
      if (this.#awaited.size === 0) {
        clearInterval(this.#watchdog);
        this.#watchdog = undefined;
      }
    }
  }

  /** Lets the process go. It exits at the end of its input. */
  close() {
    this.#child?.stdin.end();
    this.#abandon(new Error("the session has ended"));
  }

  /** Ends a process that is of no use. @param {string} cause */
  giveUp(cause) {
    if (this.#child) this.#fail(this.#child, cause);
    return new Failure(cause);
  }

  /** @param {object} message */
  #send(message) {
    this.#child?.stdin.write(encode(message));
  }

  // Pings are counted, not timed, so that a laptop's sleep is no hang.
  #ping() {
    if (++this.#missedPings <= MISSED_PINGS_LIMIT) this.#send({ id: 0, method: "ping" });
    else if (this.#child) this.#fail(this.#child, "it stopped answering");
  }

  /** @param {Child} child @param {string} line */
  #receive(child, line) {
    if (child !== this.#child) return;
    try {
      this.#dispatch(JSON.parse(line));
      this.#missedPings = 0;
    } catch (error) {
      this.#fail(child, `it could not be understood (${error})`);
    }
  }

  /** @param {Message} message */
  #dispatch({ id, method, params, result, error }) {
    if (method === "cancel") this.#answering.get(params?.id ?? 0)?.abort();
    else if (method !== undefined) void this.#answer(id ?? undefined, method, params);
    else if (typeof id !== "number") throw new Error(error?.message);
    else if (error) this.#awaited.get(id)?.reject(new Error(error.message));
    else this.#awaited.get(id)?.resolve(result);
  }

  /** @param {number | undefined} id @param {string} method @param {unknown} params */
  async #answer(id, method, params) {
    const withdrawal = new AbortController();
    if (id !== undefined) this.#answering.set(id, withdrawal);
    let line;
    try {
      line = encode({ id, result: (await this.#client.handle(method, params, withdrawal.signal)) ?? null });
    } catch (error) {
      line = encode({ id, error: { code: -32603, message: String(error) } });
    }
    if (id === undefined || this.#answering.get(id) !== withdrawal) return;
    this.#answering.delete(id);
    if (!withdrawal.signal.aborted) this.#child?.stdin.write(line);
  }

  /** @param {Child} child @param {string} cause */
  #fail(child, cause) {
    if (child !== this.#child) return;
    child.kill("SIGKILL");
    const failure = new Failure(cause);
    this.#abandon(failure);
    this.#client.failed(failure, Date.now() - this.#startedAt);
  }

  /** @param {Error} error */
  #abandon(error) {
    this.#child = undefined;
    this.#missedPings = 0;
    for (const { reject } of this.#awaited.values()) reject(error);
    for (const withdrawal of this.#answering.values()) withdrawal.abort();
    this.#answering.clear();
  }
}
