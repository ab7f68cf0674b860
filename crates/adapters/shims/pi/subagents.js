// Pi has no agents of its own. These are the ways in which other extensions say who is acting, and for whom.

/** @import { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent" */

/** Every Pi that is started from a session with a user inherits this, so a subagent needs no marker of its own. */
const INHERITED_PARENT = "TOOLGATE_PARENT_SESSION";
const PARENT_VARIABLES = ["PI_AGENT_ROUTER_PARENT_SESSION_ID", "PI_SUBAGENT_PARENT_SESSION", INHERITED_PARENT];
const NAME_VARIABLES = ["PI_SUBAGENT_CHILD_AGENT", "PI_SUBAGENT_NAME"];
const AGENT_TAG = /<active_agent\s+name=(["'])(.+?)\1/i;
const DISPOSAL_CHECK_MS = 1000;

/** What every copy of every extension in this process can reach. */
export const shared = /** @type {Record<symbol, unknown>} */ (/** @type {unknown} */ (globalThis));

const PARENTS = Symbol.for("toolgate:parents");
shared[PARENTS] ??= new Map();
/** The parent of each subagent in this process, by session. Only the parent's bus announces them. */
const parents = /** @type {Map<string, string | undefined>} */ (shared[PARENTS]);

const TAGGED_INSTRUCTIONS = Symbol.for("toolgate:tagged-instructions");
shared[TAGGED_INSTRUCTIONS] ??= new Set();
/** Projects' instructions that name an agent. They are shared, as a subagent's prompt may quote its parent's. */
const taggedInstructions = /** @type {Set<string>} */ (shared[TAGGED_INSTRUCTIONS]);

/** @param {ExtensionAPI} pi @param {() => string | undefined} ownSession */
export function watchChildren(pi, ownSession) {
  pi.events.on("subagents:child:session-created", (event) => {
    const { sessionId, parentSessionId } = /** @type {{ sessionId: string, parentSessionId?: string }} */ (event);
    parents.set(sessionId, parentSessionId ?? ownSession());
  });
  pi.events.on("subagents:child:disposed", (event) => {
    parents.delete(/** @type {{ sessionId: string }} */ (event).sessionId);
  });
}

/**
 * Pi sends a disposed subagent no `session_shutdown`. The only sign is that its context starts to throw.
 * @param {ExtensionContext} ctx
 * @param {() => unknown} end
 */
export function watchForDisposal(ctx, end) {
  const look = () => {
    try {
      ctx.isIdle();
    } catch {
      end();
    }
  };
  return setInterval(look, DISPOSAL_CHECK_MS).unref();
}

/** @param {string} session */
export function parentOf(session) {
  const named = [parents.get(session), ...PARENT_VARIABLES.map((name) => process.env[name]?.trim())];
  return named.find((parent) => parent && parent !== session);
}

/** @param {string} session */
export function adoptFutureChildren(session) {
  process.env[INHERITED_PARENT] = session;
}

/**
 * The agent that a system prompt names. An `AGENTS.md` is in the prompt too, but needs nobody's trust, so it must not
 * get to pick the agent whose policy applies.
 * @param {string} systemPrompt
 * @param {{ content: string }[]} [instructions] The project's files in it. Pi does not say before the first run.
 */
export function agentInPrompt(systemPrompt, instructions) {
  for (const { content } of instructions ?? []) {
    if (/<active_agent/i.test(content)) taggedInstructions.add(content);
  }
  let own = systemPrompt;
  // The longest goes first, since one file may quote another.
  for (const content of [...taggedInstructions].sort((one, other) => other.length - one.length)) {
    own = own.replaceAll(`${content}\n</project_instructions>`, "");
  }
  return AGENT_TAG.exec(instructions ? own : (own.split("<project_context>")[0] ?? ""))?.[2];
}

/** @param {ExtensionContext} ctx @param {string | undefined} inPrompt See {@link agentInPrompt}. */
export function agentName(ctx, inPrompt) {
  const entry = ctx.sessionManager
    .getEntries()
    .findLast((entry) => entry.type === "custom" && entry.customType === "active_agent");
  const names = [
    /** @type {{ data?: { name?: unknown } } | undefined} */ (entry)?.data?.name,
    inPrompt,
    ...NAME_VARIABLES.map((name) => process.env[name]),
  ];
  return names.map((name) => (typeof name === "string" ? name.trim() : "")).find(Boolean);
}
