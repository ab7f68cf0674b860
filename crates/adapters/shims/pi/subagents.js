// Pi has no agents of its own. These are the ways in which other extensions say who is acting, and for whom.

/** @import { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent" */

/** Every Pi that is started from a session with a user inherits this, so a subagent needs no marker of its own. */
const INHERITED_PARENT = "TOOLGATE_PARENT_SESSION";
const PARENT_VARIABLES = ["PI_AGENT_ROUTER_PARENT_SESSION_ID", "PI_SUBAGENT_PARENT_SESSION", INHERITED_PARENT];
const NAME_VARIABLES = ["PI_SUBAGENT_CHILD_AGENT", "PI_SUBAGENT_NAME"];

/** What every copy of every extension in this process can reach. */
export const shared = /** @type {Record<symbol, unknown>} */ (/** @type {unknown} */ (globalThis));

const CHILDREN = Symbol.for("toolgate:children");
shared[CHILDREN] ??= new Map();
/** The subagents in this process, by session. Only the parent's bus announces them. */
const children = /** @type {Map<string, { parent: string | undefined, end?: () => unknown }>} */ (shared[CHILDREN]);

/** @param {ExtensionAPI} pi @param {() => string | undefined} ownSession */
export function watchChildren(pi, ownSession) {
  pi.events.on("subagents:child:session-created", (event) => {
    const { sessionId, parentSessionId } = /** @type {{ sessionId: string, parentSessionId?: string }} */ (event);
    children.set(sessionId, { parent: parentSessionId ?? ownSession() });
  });
  pi.events.on("subagents:child:disposed", (event) => {
    const { sessionId } = /** @type {{ sessionId: string }} */ (event);
    children.get(sessionId)?.end?.();
    children.delete(sessionId);
  });
}

/** Pi sends a disposed subagent no `session_shutdown`. @param {string} session @param {() => unknown} end */
export function onDisposal(session, end) {
  const child = children.get(session);
  if (child) child.end = end;
}

/** @param {string} session */
export function parentOf(session) {
  const named = [children.get(session)?.parent, ...PARENT_VARIABLES.map((name) => process.env[name]?.trim())];
  return named.find((parent) => parent && parent !== session);
}

/** @param {string} session */
export function adoptFutureChildren(session) {
  process.env[INHERITED_PARENT] = session;
}

/** @param {ExtensionContext} ctx @param {string} systemPrompt */
export function agentName(ctx, systemPrompt) {
  const entry = ctx.sessionManager
    .getEntries()
    .findLast((entry) => entry.type === "custom" && entry.customType === "active_agent");
  const names = [
    /** @type {{ data?: { name?: unknown } } | undefined} */ (entry)?.data?.name,
    /<active_agent\s+name=(["'])(.+?)\1/i.exec(systemPrompt)?.[2],
    ...NAME_VARIABLES.map((name) => process.env[name]),
  ];
  return names.map((name) => (typeof name === "string" ? name.trim() : "")).find(Boolean);
}
