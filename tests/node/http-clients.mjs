// The official TypeScript clients, of both eras, over HTTP.
// Usage: node http-clients.mjs URL, with PILLION_HTTP_TOKEN set, against a server in dev mode with the custom toolset.
import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import * as v2 from "@modelcontextprotocol/client";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";

const url = new URL(process.argv[2]);
const authorized = { Authorization: `Bearer ${process.env.PILLION_HTTP_TOKEN}` };
const eras = {
  sdk: [{ Client, StreamableHTTPClientTransport }, {}],
  legacy: [v2, {}],
  modern: [v2, { versionNegotiation: { mode: { pin: "2026-07-28" } } }],
};

async function until(happened) {
  for (const end = Date.now() + 120_000; !(await happened()); await sleep(20)) assert(Date.now() < end, `never ${happened}`);
}

async function connect(era, name, options = {}, headers = authorized) {
  const [library, negotiation] = eras[era];
  const client = new library.Client({ name, version: "1" }, { ...negotiation, ...options });
  await client.connect(new library.StreamableHTTPClientTransport(url, { requestInit: { headers } }));
  return client;
}

function call(client, name, input, options) {
  const request = { name, arguments: input };
  return client instanceof Client ? client.callTool(request, undefined, options) : client.callTool(request, options);
}

async function value(client, code, more = {}) {
  const { content, isError } = await call(client, "eval", { code, timeout_ms: 60_000, ...more });
  assert(!isError, content[0].text);
  return content[0].text.match(/=> (.*)\nns: .*$/)[1];
}

const observer = await connect("sdk", "observer");
const becomes = (wanted) => until(async () => (await value(observer, "@state")) === wanted);
const endless = { code: "(try (reset! state :running) (Thread/sleep 600000) (finally (reset! state :stopped)))", timeout_ms: 600_000 };
await value(observer, "(def state (atom nil))");

for (const era of Object.keys(eras)) {
  for (const headers of [{}, { Authorization: "Bearer 0123456789abcdef" }, { ...authorized, Origin: "https://example.com" }]) {
    await assert.rejects(connect(era, "stranger", {}, headers));
  }

  let announced = [];
  const onChanged = (error, tools) => (announced = tools?.map((tool) => tool.name) ?? []);
  const client = await connect(era, era, { listChanged: { tools: { debounceMs: 0, onChanged } } });
  assert.equal(await value(client, "(+ 1 2)"), "3");
  assert.equal(await value(client, "(* *1 2)"), "6");
  assert.equal(await value(client, "*1", { who: "subagent" }), "nil");

  // A session belongs to a handshake where there is one, and otherwise to the client's name.
  const [namesake, other] = [await connect(era, era), await connect(era, `other ${era}`)];
  assert.equal(await value(namesake, "*1"), era === "modern" ? "6" : "nil");
  assert.equal(await value(other, "*1"), "nil");

  const schema = '{:properties {:n {:type "integer" :x-mcp-header "N"}}}';
  await value(other, `(defn twice-${era} {:pillion/tool {:input-schema ${schema}}} [{:keys [n]}] {:twice (* 2 n)})`);
  await until(() => announced.includes(`twice-${era}`));
  assert.deepEqual((await call(client, `twice-${era}`, { n: 21 })).structuredContent, { twice: 42 });

  const aborting = new AbortController();
  const cancelled = assert.rejects(call(client, "eval", endless, { signal: aborting.signal }));
  await becomes(":running");
  aborting.abort();
  await cancelled;
  await becomes(":stopped");

  if (era !== "modern") {
    call(other, "eval", endless).catch(() => {});
    await becomes(":running");
    await other.transport.terminateSession();
    await becomes(":stopped");
  }
  await Promise.all([client, namesake, other].map((one) => one.close()));
  console.log(`${era} passed`);
}
process.exit();
