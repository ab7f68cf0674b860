// The service that extensions written for pi-permission-system look for on `globalThis`.

import { spawnSync } from "node:child_process";
import { encode } from "./connection.js";
import { server } from "./places.js";
import { shared } from "./subagents.js";

/** @typedef {(...given: unknown[]) => unknown} Callback */

const BY_SESSION = Symbol.for("@gotgenes/pi-permission-system:session-services");
const ROOT_SESSION = Symbol.for("@gotgenes/pi-permission-system:service");
const OWNER = Symbol.for("toolgate:service");
const QUERY_TIMEOUT_MS = 10_000;
/** What an authorizer is handed to log with. The review log takes only decisions, its own among them. */
const AUTHORIZER_LOG = { review() {}, debug() {} };

/** Other extensions' functions, one to a name. */
class Callbacks {
  /** @type {Map<string, { callback: Callback }>} */
  #entries = new Map();
  #inherited;

  /** @param {Callbacks} [inherited] Those that answer for a name that has none here. */
  constructor(inherited) {
    this.#inherited = inherited;
  }

  /** @param {string} name @param {Callback} callback */
  register = (name, callback) => {
    if (this.#entries.has(name)) throw new Error(`toolgate: "${name}" is already registered`);
    const entry = { callback };
    this.#entries.set(name, entry);
    return () => {
      if (this.#entries.get(name) === entry) this.#entries.delete(name);
    };
  };

  /** @param {string} name @param {unknown[]} given @returns {unknown} */
  call(name, ...given) {
    const entry = this.#entries.get(name);
    return entry ? entry.callback(...given) : this.#inherited?.call(name, ...given);
  }
}

/**
 * The service's methods are synchronous, so each asks a process of its own. What cannot be asked is denied.
 * @param {string} method
 * @param {object} params
 * @returns {{ state: string, fullyDenied?: boolean, source?: string, origin?: string }}
 */
function query(method, params) {
  try {
    const input = encode({ id: 1, method, params });
    const { path, arguments: words } = server();
    const { stdout } = spawnSync(path, words, { input, timeout: QUERY_TIMEOUT_MS, killSignal: "SIGKILL" });
    const { result } = JSON.parse(stdout.toString());
    if (result) return result;
  } catch {
    // The session's own connection reports what is wrong.
  }
  return { state: "deny", fullyDenied: true, source: "default", origin: "fail-closed" };
}

export class Service {
  /** @type {Callbacks} */
  formatters;
  /** @type {Callbacks} */
  extractors;
  #authorizers = new Callbacks();
  #session;
  #api;

  /** @param {{ session: string, parent?: string }} start The parameters of the session's `session/start`. */
  constructor(start) {
    // Many extensions register with the root session alone, and a subagent's calls must meet the path rules too.
    const parent = bySession().get(start.parent ?? "")?.[OWNER];
    this.formatters = new Callbacks(parent?.formatters);
    this.extractors = new Callbacks(parent?.extractors);
    const queryTool = (/** @type {string} */ tool, /** @type {string | undefined} */ agent) =>
      query("policy/tool", { ...start, tool, agent });
    this.#session = start.session;
    this.#api = {
      /** @param {string} surface @param {string} [value] @param {string} [agent] */
      checkPermission: (surface, value, agent) => query("policy/check", { ...start, surface, value, agent }),
      /** @param {string} tool @param {string} [agent] */
      getToolPermission: (tool, agent) => queryTool(tool, agent).state,
      /** @param {string} tool @param {string} [agent] */
      isToolFullyDenied: (tool, agent) => queryTool(tool, agent).fullyDenied,
      registerToolInputFormatter: this.formatters.register,
      registerToolAccessExtractor: this.extractors.register,
      registerAuthorizer: this.#authorizers.register,
      [OWNER]: this,
    };
  }

  /** @param {string} name @param {object} request */
  authorize(name, request) {
    return this.#authorizers.call(name, request, this.#api, AUTHORIZER_LOG);
  }

  /** The first session in a process is its root: subagents start later. */
  publish() {
    bySession().set(this.#session, this.#api);
    shared[ROOT_SESSION] ??= this.#api;
  }

  withdraw() {
    if (bySession().get(this.#session) === this.#api) bySession().delete(this.#session);
    if (shared[ROOT_SESSION] === this.#api) delete shared[ROOT_SESSION];
  }
}

function bySession() {
  shared[BY_SESSION] ??= new Map();
  return /** @type {Map<string, { [OWNER]?: Service }>} */ (shared[BY_SESSION]);
}
