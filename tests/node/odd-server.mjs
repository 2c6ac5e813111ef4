// A stand-in for what the reference server does not do: pages, odd names, header parameters, crashes and a refusal to exit.
// Usage: node odd-server.mjs stdio|http. On stdio it is an old server, over HTTP one of 2026-07-28.
import { spawn } from "node:child_process";
import fs from "node:fs";
import http from "node:http";
import readline from "node:readline";
import { json } from "node:stream/consumers";

const text = (value) => ({ content: [{ type: "text", text: String(value) }] });
const meeting = [];
const tools = {
  "files.read": () => text("dotted"),
  files_read: () => text("plain"),
  ["long".repeat(20)]: () => text("long"),
  region: (input, headers) => text(`${headers["mcp-param-region"]} ${headers["x-key"]}`),
  // Answers only once two calls are waiting, the later one first.
  meet: ({ as }) =>
    new Promise((resolve) => {
      meeting.unshift(() => resolve(text(as)));
      if (meeting.length === 2) meeting.splice(0).forEach((answer, index) => setTimeout(answer, 30 * index));
    }),
  hang: () => new Promise(() => fs.writeFileSync("hanging", "")),
  crash: () => process.exit(3),
  linger: () => {
    process.on("SIGTERM", () => {});
    const child = spawn(process.execPath, ["-e", "setTimeout(() => {}, 300000)"], { stdio: "ignore" });
    return text(`${process.pid} ${child.pid}`);
  },
};
const inputSchema = { type: "object", properties: { region: { type: "string", "x-mcp-header": "Region" } } };
const list = Object.keys(tools).map((name) => ({ name, inputSchema: name === "region" ? inputSchema : { type: "object" } }));
const capabilities = { tools: {} };

async function respond({ id, method, params }, headers) {
  const from = Number(params?.cursor ?? 0);
  const result = await {
    initialize: () => ({ protocolVersion: "2025-06-18", capabilities, serverInfo: { name: "odd", version: "1" } }),
    "server/discover": () => ({ supportedVersions: ["2026-07-28"], capabilities }),
    "tools/list": () => ({ tools: list.slice(from, from + 3), nextCursor: from + 3 < list.length ? `${from + 3}` : undefined }),
    "tools/call": () => tools[params.name](params.arguments, headers),
  }[method]();
  const modern = headers && { resultType: "complete", ttlMs: 0, cacheScope: "private" };
  return JSON.stringify({ jsonrpc: "2.0", id, result: { ...modern, ...result } });
}

if (process.argv[2] === "http") {
  const server = http.createServer(async (request, response) => {
    const port = server.address().port;
    const location = { "/moved": "/mcp", "/away": `http://localhost:${port}/mcp` }[request.url];
    if (location) return response.writeHead(307, { location }).end();
    if (request.url !== "/mcp") return response.writeHead(404).end(`Cannot POST ${request.url}`);
    response.writeHead(200, { "content-type": "application/json" }).end(await respond(await json(request), request.headers));
  });
  server.listen(0, "127.0.0.1", () => console.log(`http://127.0.0.1:${server.address().port}`));
} else {
  console.log("A banner, which is not JSON");
  readline.createInterface({ input: process.stdin }).on("line", async (line) => {
    const message = JSON.parse(line);
    if (message.method === "server/discover") process.exit(1);
    if (message.method === "notifications/cancelled") fs.writeFileSync("cancelled", "");
    if (message.id !== undefined) console.log(await respond(message));
  });
}
