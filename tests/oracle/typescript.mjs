// Reads cases from stdin, one to a line, and prints what the TypeScript SDK's client loses of each.
// Version 1 plays the legacy cases, and version 2 the modern ones. argv[2] is the folder that holds both.
import { createRequire } from "node:module";
import { resolve } from "node:path";
import { createInterface } from "node:readline";

const [folder, requestId, unanswered] = process.argv.slice(2);
const require = createRequire(resolve(folder, "package.json"));
const sdks = {
  legacy: { ...require("@modelcontextprotocol/sdk/client/index.js"), ...require("@modelcontextprotocol/sdk/shared/stdio.js") },
  modern: require("@modelcontextprotocol/client"),
};
const lists = { tools: "listTools", prompts: "listPrompts", resources: "listResources", resourceTemplates: "listResourceTemplates" };
const print = console.log;
console.log = console.warn = console.debug = console.error = () => {};

async function play({ era, lines }) {
  const sdk = sdks[era];
  const lost = new Set();
  const transport = {
    async start() {},
    async close() { transport.onclose?.(); },
    async send({ id, method, params }) {
      const script = lines[params?.cursor === undefined ? method : `${method}, last page`];
      const answers = (script ?? []).map((line) => line.replace(JSON.stringify(requestId), JSON.stringify(id ?? null)));
      if (id !== undefined && method) {
        answers.push(JSON.stringify({ jsonrpc: "2.0", id, error: { code: -32601, message: unanswered } }));
      }
      queueMicrotask(() => answers.forEach(take));
    },
  };
  function take(line) {
    try {
      transport.onmessage(sdk.deserializeMessage(line));
    } catch {
      lost.add("message");
    }
  }
  const options = era === "modern" ? { versionNegotiation: { mode: { pin: "2026-07-28" } } } : {};
  const client = new sdk.Client({ name: "oracle", version: "1" }, options);
  try {
    await client.connect(transport);
  } catch {
    return ["server"];
  }
  for (const [key, method] of Object.entries(lists)) {
    await client[method]().catch(() => lost.add(key));
  }
  await client.close();
  return [...lost];
}

for await (const line of createInterface({ input: process.stdin })) {
  print(JSON.stringify(await play(JSON.parse(line))));
}
