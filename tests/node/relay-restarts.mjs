// An official TypeScript client on `relay`, while the server comes and goes under it.
// Usage: node relay-restarts.mjs sdk|legacy|modern, in a workspace that has a running nREPL.
import assert from "node:assert/strict";
import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import os from "node:os";
import { setTimeout as sleep } from "node:timers/promises";
import { pathToFileURL } from "node:url";

const { PILLION, RELAY } = process.env;
const era = process.argv[2];
const isSdk = era === "sdk";
const { Client } = await import(isSdk ? "@modelcontextprotocol/sdk/client/index.js" : "@modelcontextprotocol/client");
const { StdioClientTransport } = await import(
  isSdk ? "@modelcontextprotocol/sdk/client/stdio.js" : "@modelcontextprotocol/client/stdio"
);

async function until(happened) {
  for (const end = Date.now() + 120_000; !happened(); await sleep(10)) assert(Date.now() < end, `never ${happened}`);
}

let server;
process.on("exit", () => server?.kill());
async function serve(...flags) {
  server = spawn(PILLION, ["serve", "--mode", "dev", ...flags], { stdio: ["ignore", "pipe", "inherit"] });
  await once(server.stdout, "data");
}

const faults = [];
async function connect(transport, options, prepare = () => {}) {
  const versionNegotiation = era === "modern" ? { mode: { pin: "2026-07-28" } } : undefined;
  const client = new Client({ name: era, version: "1" }, { versionNegotiation, ...options });
  client.onerror = (error) => faults.push(error);
  prepare(client);
  await client.connect(new StdioClientTransport({ command: RELAY, ...transport }));
  return client;
}

async function evaluate(client, code) {
  const { content, isError } = await client.callTool({ name: "eval", arguments: { code, timeout_ms: 60_000 } });
  return `${isError ? "failed: " : ""}${content[0].text}`;
}

// The last run ended with a stop, which holds.
fs.rmSync(".calva", { recursive: true, force: true });

// With no server: the handshake, the whole list, and a call that starts one.
let changes = 0;
const listChanged = { tools: { autoRefresh: false, debounceMs: 0, onChanged: () => changes++ } };
const client = await connect({ args: [".calva/mcp-server/port"] }, { listChanged });
const offline = (await client.listTools()).tools;
assert.match(await evaluate(client, "1"), /^failed: .*`inspect` mode/);
await until(() => changes === 1);

// The person's server takes its place, and the idle client is told.
await serve();
await until(() => changes === 2);
assert.deepEqual((await client.listTools()).tools, offline);
assert.match(await evaluate(client, `(defn ${era}-double [n] (* 2 n))`), /=> #'user\//);
assert.match(await evaluate(client, `(${era}-double 21)`), /=> 42/);

// It is killed during a call, which fails and is never sent again.
const marks = `${era}.marks`;
const inFlight = evaluate(client, `(do (spit "${marks}" "x" :append true) (Thread/sleep 50000))`);
await until(() => fs.existsSync(marks) && fs.statSync(marks).size > 0);
server.kill("SIGKILL");
await once(server, "exit");
assert.match(await inFlight, /^failed: .*outcome is unknown/);
await serve();
assert.match(await evaluate(client, `(${era}-double 4)`), /=> 8/);
await until(() => changes === 3);

// A clean stop, and a next server with other tools.
assert.equal(spawnSync(PILLION, ["stop"]).status, 0);
assert.match(await evaluate(client, "1"), /^failed: /);
await serve("--toolsets", "terminal");
await until(() => changes === 4);
assert.match(await evaluate(client, `(${era}-double 5)`), /=> 10/);
assert.deepEqual(JSON.parse(spawnSync(PILLION, ["status", "--json"]).stdout).agents, [era]);
assert.equal(fs.readFileSync(marks, "utf8"), "x");

// A relay started elsewhere with no argument finds the workspace among the client's roots.
const roots = isSdk ? (await import("@modelcontextprotocol/sdk/types.js")).ListRootsRequestSchema : "roots/list";
const rooted = await connect({ cwd: os.homedir() }, { capabilities: { roots: {} } }, (client) =>
  client.setRequestHandler(roots, () => ({ roots: [{ uri: pathToFileURL(process.cwd()).href }] })),
);
assert.match(await evaluate(rooted, `(${era}-double 6)`), /=> 12/);

await Promise.all([client.close(), rooted.close()]);
assert.equal(spawnSync(PILLION, ["stop"]).status, 0);
assert.deepEqual(faults, []);
assert.equal(changes, 4);
