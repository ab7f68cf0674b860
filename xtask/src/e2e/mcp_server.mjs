// An MCP server whose tools each create a file of their own name in the project.

import { writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { createInterface } from "node:readline";

/** @type {Record<string, (params: { name: string, protocolVersion: string }) => object>} */
const methods = {
  initialize: ({ protocolVersion }) => ({
    protocolVersion,
    capabilities: { tools: {} },
    serverInfo: { name: "notes", version: "1" },
  }),
  "tools/list": () => ({
    tools: ["allowed", "denied"].map((name) => ({ name, description: name, inputSchema: { type: "object" } })),
  }),
  "tools/call": ({ name }) => {
    writeFileSync(`${homedir()}/project/${name}`, "");
    return { content: [{ type: "text", text: "made" }] };
  },
};

for await (const line of createInterface({ input: process.stdin })) {
  const { id, method, params } = JSON.parse(line);
  const result = methods[method]?.(params);
  const answer = result ? { result } : { error: { code: -32601, message: "no such method" } };
  if (id !== undefined) process.stdout.write(`${JSON.stringify({ jsonrpc: "2.0", id, ...answer })}\n`);
}
