// One Pi session, as toolgate is told of it. It remembers enough to tell a restarted process the same.

import { Connection, Failure } from "./connection.js";
import { installFolders, server } from "./places.js";
import { show, tell } from "./prompts.js";
import { Service } from "./service.js";
import { adoptFutureChildren, agentInPrompt, agentName, parentOf, watchForDisposal } from "./subagents.js";
import { Tools } from "./tools.js";

/** @import { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent" */
/** @import { Frame, Hidden, Outcome, Prompt } from "./protocol.js" */

const PROTOCOL = 1;
/** A process that lived this long is restarted at once, for its subagents' sake; any other, by the next call. */
const STEADY_MS = 5000;
const HELP = "If this goes on, run `toolgate install pi` in a terminal, or `toolgate doctor` to see why.";

export class Session {
  #pi;
  #ctx;
  #start;
  #tools;
  #connection;
  #agentInPrompt;
  /** @type {object[]} */
  #skills = [];
  /** The `agent/start` that the running process last had. */
  #told = "";
  /** @type {Promise<unknown>} Why the running process would not start the session, if it would not. */
  #startError = Promise.resolve();
  /** @type {NodeJS.Timeout | undefined} */
  #disposalWatch;
  #isOver = false;

  /** @param {ExtensionAPI} pi @param {ExtensionContext} ctx @param {string[]} declined See {@link Session.end}. */
  constructor(pi, ctx, declined) {
    this.#pi = pi;
    this.#ctx = ctx;
    this.#tools = new Tools(pi);
    this.#agentInPrompt = agentInPrompt(ctx.getSystemPrompt());
    this.id = ctx.sessionManager.getSessionId();
    this.#start = {
      protocol: PROTOCOL,
      session: this.id,
      host: "pi",
      root: ctx.cwd,
      installFolders: installFolders(),
      canAsk: ctx.hasUI,
      canWrap: true,
      parent: ctx.hasUI ? undefined : parentOf(this.id),
      declined,
    };
    this.service = new Service(this.#start);
    this.#connection = new Connection({
      server,
      started: () => this.#introduce(),
      failed: (failure, uptimeMs) => {
        this.#showFailure(failure);
        if (uptimeMs > STEADY_MS) this.#wake();
      },
      handle: (method, params, signal) => this.#handle(method, params, signal),
    });
  }

  begin() {
    if (this.#start.canAsk) adoptFutureChildren(this.id);
    else this.#disposalWatch = watchForDisposal(this.#ctx, () => this.end("quit"));
    this.#wake();
    this.service.publish();
    this.announce();
  }

  announce() {
    this.#pi.events.emit("permissions:ready", { sessionId: this.id, adjudicatesLocally: !this.#start.parent });
  }

  /**
   * @param {string} reason Pi's.
   * @returns {Promise<string[]>} The project policies that the user would not trust, lest a reload ask again.
   */
  async end(reason) {
    if (this.#isOver) return [];
    const ending = this.#request(reason === "reload" ? "session/reload" : "session/end", {});
    this.#isOver = true;
    clearInterval(this.#disposalWatch);
    this.service.withdraw();
    await ending.catch(() => {});
    this.#connection.close();
    return this.#start.declined;
  }

  /**
   * Starts a run, and hides the denied tools.
   * @param {string} systemPrompt
   * @param {{ content: string }[]} instructions
   * @param {{ name: string, filePath: string, baseDir: string }[]} skills
   * @returns {Promise<string[]>} The skills to hide: all of them, if toolgate cannot say.
   */
  async startRun(systemPrompt, instructions, skills) {
    this.#agentInPrompt = agentInPrompt(systemPrompt, instructions);
    this.#skills = skills.map(({ name, filePath, baseDir }) => ({
      name,
      path: filePath.endsWith("/SKILL.md") ? baseDir : filePath,
    }));
    this.#told = "";
    return (await this.#sync())?.skills ?? skills.map(({ name }) => name);
  }

  /** An extension that comes after this one may have named the agent since the run began. */
  async startTurn() {
    this.#agentInPrompt = agentInPrompt(this.#ctx.getSystemPrompt(), []);
    await this.#sync();
  }

  /** Tools come and go during a run: MCP servers connect late, and `tool_search` activates more. */
  async #sync() {
    try {
      this.#connection.start();
      const run = { agent: agentName(this.#ctx, this.#agentInPrompt), skills: this.#skills, tools: this.#tools.list() };
      if (JSON.stringify(run) === this.#told) return undefined;
      this.#told = JSON.stringify(run);
      const hidden = /** @type {Hidden} */ (await this.#request("agent/start", run));
      this.#tools.hide(hidden.tools);
      return hidden;
    } catch {
      // Hiding is a courtesy to the model. Whatever stopped it will block the calls.
      this.#told = "";
      return undefined;
    }
  }

  /**
   * @param {"tool/call" | "input"} method
   * @param {object} params
   * @param {AbortSignal} [signal]
   * @returns {Promise<{ reason?: string, stop?: boolean, wrapper?: string[] }>} With a `reason`, it must not go ahead.
   */
  async judge(method, params, signal) {
    try {
      void this.#sync();
      const agent = agentName(this.#ctx, this.#agentInPrompt);
      const outcome = /** @type {Outcome} */ (await this.#request(method, { ...params, agent }, signal));
      if (outcome.outcome === "allow") return { wrapper: outcome.wrapper };
      return "reason" in outcome && outcome.reason ? outcome : { reason: "toolgate did not allow this." };
    } catch (error) {
      return {
        reason: `Blocked, because toolgate could not judge this: ${explain((await this.#startError) ?? error)}`,
      };
    }
  }

  /** `/permissions`. */
  async review() {
    try {
      void this.#sync();
      const { text } = /** @type {{ text: string }} */ (await this.#request("session/review", {}));
      if (!this.#start.canAsk) tell(this.#ctx, text);
    } catch (error) {
      if (!this.#isOver) tell(this.#ctx, `toolgate cannot show the permissions: ${explain(error)}`);
    }
  }

  /** @param {string} method @param {object} params @param {AbortSignal} [signal] */
  async #request(method, params, signal) {
    if (this.#isOver) throw new Error("the session has ended");
    return this.#connection.request(method, { ...params, session: this.id }, signal);
  }

  #wake() {
    try {
      if (!this.#isOver) this.#connection.start();
    } catch (error) {
      this.#showFailure(error);
    }
  }

  #introduce() {
    this.#told = "";
    this.#startError = this.#request("session/start", this.#start).then(
      () => undefined,
      (error) => (error instanceof Failure ? undefined : this.#connection.giveUp(error.message)),
    );
  }

  /** @param {unknown} error */
  #showFailure(error) {
    if (this.#isOver || !this.#start.canAsk) return;
    this.#ctx.ui.setStatus("toolgate", "toolgate: not running");
    this.#ctx.ui.notify(`toolgate blocks every call while it is not running: ${explain(error)}`, "error");
  }

  /** @param {string} method @param {unknown} params @param {AbortSignal} signal */
  #handle(method, params, signal) {
    const { ui } = this.#ctx;
    const fields = /** @type {Record<"text" | "name" | "fingerprint", string> & { request: object }} */ (params);
    switch (method) {
      case "decision":
        return this.#pi.events.emit("permissions:decision", params);
      case "session/status":
        return ui.setStatus("toolgate", fields.text);
      case "session/notice":
        return ui.notify(fields.text, "warning");
      case "session/declined":
        return this.#start.declined.push(fields.fingerprint);
      case "authorizer/ask":
        return this.service.authorize(fields.name, fields.request);
      case "prompt/show":
        return this.#show(/** @type {Prompt} */ (params), signal);
      default:
        return undefined;
    }
  }

  /** @param {Prompt} prompt @param {AbortSignal} signal */
  #show(prompt, signal) {
    if (prompt.request) this.#pi.events.emit("permissions:ui_prompt", { ...prompt.request, message: prompt.text });
    const draw = async (/** @type {object} */ view) => /** @type {Frame} */ (await this.#request("prompt/draw", view));
    return show(this.#ctx, prompt, draw, signal);
  }
}

/** @param {unknown} error */
function explain(error) {
  const cause = error instanceof Error ? error.message : String(error);
  return error instanceof Failure ? `${cause}. The next call starts it again. ${HELP}` : `${cause}.`;
}
