// An extension that uses toolgate as others use pi-permission-system. It writes what it hears to ~/heard.jsonl.

import { appendFileSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { createAgentSession, SessionManager } from "@earendil-works/pi-coding-agent";

/** @param {string} what @param {unknown} data */
function hear(what, data) {
  appendFileSync(`${homedir()}/heard.jsonl`, `${JSON.stringify({ what, data })}\n`);
}

/** @param {import("@earendil-works/pi-coding-agent").ExtensionAPI} pi */
export default function neighbour(pi) {
  const made = { content: [{ type: "text", text: "made" }], details: {} };
  const parameters = { type: "object", properties: { target: { type: "string" } } };
  let isRegistered = false;

  for (const channel of ["permissions:ready", "permissions:ui_prompt", "permissions:decision"]) {
    pi.events.on(channel, (event) => hear(channel, event));
  }

  pi.events.on("permissions:ready", ({ sessionId, adjudicatesLocally }) => {
    if (isRegistered || !adjudicatesLocally) return;
    isRegistered = true;
    const service = globalThis[Symbol.for("@gotgenes/pi-permission-system:session-services")].get(sessionId);
    service.registerToolAccessExtractor("stamp", ({ target }) => target);
    service.registerToolInputFormatter("stamp", ({ target }) => `a stamp on ${target}`);
    service.registerAuthorizer("judge", async ({ command }, query, log) => {
      log.review("judged", { command });
      return { kind: command === "mkdir judged" && query.getToolPermission("bash") === "allow" ? "allow" : "defer" };
    });
    hear("service", {
      isRoot: service === globalThis[Symbol.for("@gotgenes/pi-permission-system:service")],
      check: service.checkPermission("bash", "ls && touch denied").state,
      tool: service.getToolPermission("stamp"),
      fullyDenied: service.isToolFullyDenied("bash"),
    });
  });

  pi.registerTool({
    name: "stamp",
    description: "Makes a file",
    parameters,
    async execute(_id, { target }) {
      writeFileSync(target, "");
      return made;
    },
  });

  pi.registerTool({
    name: "delegate",
    description: "Runs the subagent `scout` in this process",
    parameters,
    async execute(_id, _input, _signal, _onUpdate, ctx) {
      const sessionManager = SessionManager.inMemory(ctx.cwd);
      sessionManager.appendCustomEntry("active_agent", { name: "scout" });
      const model = ctx.modelRegistry.find("child", "m");
      const { session } = await createAgentSession({ cwd: ctx.cwd, model, sessionManager });
      const child = { sessionId: sessionManager.getSessionId(), parentSessionId: ctx.sessionManager.getSessionId() };
      pi.events.emit("subagents:child:session-created", child);
      await session.bindExtensions({});
      await session.prompt("go");
      session.dispose();
      pi.events.emit("subagents:child:disposed", child);
      return made;
    },
  });

  pi.registerCommand("again", { description: "Reloads", handler: (_arguments, ctx) => ctx.reload() });
}
