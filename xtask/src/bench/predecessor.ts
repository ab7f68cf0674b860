// A Pi extension that loads pi-permission-system and times its `tool_call` handler. Pi never sees the calls, so none runs.

import { readFileSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import predecessor from "pi-permission-system";

type Handler = (event: object, context: ExtensionContext) => Promise<{ block?: boolean } | undefined>;
type Call = { tool: string; input: object };

const WARM_UP = 1000;

export default function (pi: ExtensionAPI): void {
  let gate: Handler;
  const on = (name: string, handler: Handler): void => {
    if (name === "tool_call") gate = handler;
    pi.on(name as never, handler as never);
  };
  predecessor({ ...pi, on });

  pi.on("before_agent_start", async (_event, context) => {
    const lines = readFileSync(`${homedir()}/calls.jsonl`, "utf8").trimEnd().split("\n");
    const judge = async ({ tool, input }: Call) => {
      const started = performance.now();
      const answer = await gate({ type: "tool_call", toolName: tool, toolCallId: "call", input }, context);
      return { seconds: (performance.now() - started) / 1000, allowed: !answer?.block };
    };
    for (const line of lines.slice(0, WARM_UP)) await judge(JSON.parse(line));
    const results = [];
    for (const line of lines) results.push(await judge(JSON.parse(line)));

    const times = results.map(({ seconds }) => seconds).sort((a, b) => a - b);
    const timing = {
      seconds: times.reduce((sum, seconds) => sum + seconds),
      medianSeconds: times[times.length >> 1],
      mebibytes: process.resourceUsage().maxRSS / 1024,
      allowed: results.filter(({ allowed }) => allowed).length,
    };
    writeFileSync(`${homedir()}/timing.json`, JSON.stringify(timing));
  });
}
