// What an eval costs over HTTP, in each era, against one through the relay; and what a custom tool and our own client cost.
import { PILLION, Project, httpClient, race, report } from "./lib.mjs";

const project = new Project();
await project.nrepl();
const url = await project.serveHttp("--mode", "dev");
const relay = await project.relay();
const legacy = await httpClient(url, ["MCP-Protocol-Version: 2025-11-25"]);
const modern = await httpClient(url, ["MCP-Protocol-Version: 2026-07-28", "Mcp-Method: tools/call", "Mcp-Name: eval"], {
  "io.modelcontextprotocol/protocolVersion": "2026-07-28",
  "io.modelcontextprotocol/clientCapabilities": {},
  "io.modelcontextprotocol/clientInfo": { name: "bench", version: "1" },
});

for (const [size, code, batch] of [["small", "(+ 1 2)", 100], ["50 KB", `(identity "${"x".repeat(50_000)}")`, 10]]) {
  const evaluate = (client) => () => client.call("eval", { code });
  const times = await race({ relay: evaluate(relay), legacy: evaluate(legacy), modern: evaluate(modern) }, { batch, warmUp: 3 });
  const against = { baseline: times.relay, against: "the relay", target: "at most 2x" };
  report(`a ${size} eval over HTTP, 2025-11-25`, times.legacy, against);
  report(`a ${size} eval over HTTP, 2026-07-28`, times.modern, against);
}

const custom = await project.mcp("--mode", "dev", "--toolsets", "custom");
await relay.call("eval", { code: "(defn add {:pillion/tool true} [{:keys [a b]}] {:sum (+ a b)})" });
for (const [size, namespaces] of [["a bare REPL", 0], ["1,000 namespaces", 1000]]) {
  const fill = "(binding [*ns* (create-ns (symbol (str 'n n)))] (refer-clojure) (dotimes [v 30] (intern *ns* (symbol (str 'v v)) v)))";
  await relay.call("eval", { code: `(dotimes [n ${namespaces}] ${fill})`, timeout_ms: 120_000 });
  const times = await race({
    tool: () => custom.call("add", { a: 1, b: 2 }),
    eval: () => relay.call("eval", { code: "(add {:a 1 :b 2})" }),
  });
  report(`a custom tool, in ${size}`, times.tool, { baseline: times.eval, against: "an eval of it" });
}

const call = ["call", "eval", '{"code": "(+ 1 2)"}'];
const run = (args) => () => {
  const { status, stderr } = project.run(PILLION, args);
  if (status !== 0) throw new Error(stderr);
};
const header = "Authorization: Bearer ${PILLION_HTTP_TOKEN}";
const runs = await race({ url: run([...call, "--url", url.href, "--header", header]), own: run(call) }, { batch: 5 });
report("`pillion call --url`: start, list, call, exit", runs.url, { baseline: runs.own, against: "`pillion call`" });
process.exit();
