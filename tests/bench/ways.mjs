// Every tool through each way in, on a small and a large input. `pillion mcp` is the shortest way, and the baseline.
import { execFileSync, spawnSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { PILLION, Project, figure, httpClient, race, repository } from "./lib.mjs";

const project = new Project();
fs.cpSync(path.join(repository, "tests/samples/ledger"), project.root, { recursive: true });
const socket = path.join(project.env.HOME, "tmux");
Object.assign(project.env, { PILLION_TMUX_SOCKET: socket, SHELL: "/bin/sh" });
process.prependListener("exit", () => spawnSync("tmux", ["-S", socket, "kill-server"]));

const times = (count, make) => Array.from({ length: count }, (_, n) => make(n));
const numbers = (count) => `[${times(count, String).join(" ")}]`;
const library = execFileSync("unzip", ["-p", "/usr/share/java/clojure.jar", "clojure/pprint/cl_format.clj"], { encoding: "utf8" });
project.write("src/few.clj", "(ns few)\n(def data {:a 1})\n(defn f [x]\n  (inc x))\n");
project.write("src/many.clj", `(ns many)\n(def data (vec (range 99999)))\n${times(300, (n) => `(defn f${n} [x]\n  (+ x ${n}))\n`).join("\n")}`);
for (const [ns, count] of [["few", 1], ["many", 300]]) {
  const tests = times(count, (n) => `(deftest t${n} (is (= ${n} ${n})))`).join("\n");
  project.write(`test/${ns}_test.clj`, `(ns ${ns}-test (:require [clojure.test :refer [deftest is]]))\n${tests}`);
}
project.write("text/cl_format.clj", library);
const entry = (n) => ({ ns: "clojure.core", name: n ? `v${n}` : "map", doc: "Maps.", examples: times(5, () => ({ body: "(map inc [1])" })) });
fs.writeFileSync(project.env.PILLION_CLOJUREDOCS, JSON.stringify({ vars: times(1500, entry) }));

await project.nrepl(["honeysql", "sqlite-jdbc", "HikariCP", "slf4j-api", "slf4j-nop"]);
const flags = ["--mode", "dev", "--toolsets", "project,terminal"];
const url = await project.serveHttp(...flags);
const shell = {
  call(name, input) {
    const { status, stdout, stderr } = project.run(PILLION, ["call", name, "-"], JSON.stringify(input));
    if (status !== 0) throw new Error(stdout + stderr);
  },
};
const ways = { mcp: await project.mcp(...flags), relay: await project.relay(), HTTP: await httpClient(url, []), shell };
await ways.mcp.call("repl_start", { target: "python" });
await ways.mcp.call("eval", {
  timeout_ms: 60_000,
  code: `(require 'few 'many 'ledger.db 'honey.sql '[clojure.spec.alpha :as s]) (s/def :bench/numbers (s/coll-of int?))
    (ledger.db/connect! "jdbc:sqlite:ledger.db")
    (ledger.db/execute! "CREATE TABLE t AS WITH RECURSIVE r(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM r LIMIT 1000) SELECT n FROM r")`,
});

// Until the JIT has warmed up, the JVM would be all that the first rows measure.
for (let turn = 0; turn < 3000; turn++) await ways.mcp.call("eval", { code: "(+ 1 2)" });

const replace = (file, target) => ({ path: file, op: "replace", target, code: `(defn ${target} [y]\n  y)` });
const trace = (frames) => `java.lang.ArithmeticException: Divide by zero\n${"\tat few$f.invokeStatic(few.clj:4)\n".repeat(frames)}`;
const module = (count) => ({ kind: "module", name: "made", dry_run: true, fields: times(count, (n) => ({ name: `f${n}`, type: "int" })) });
/** Each tool's small input and, where its work can grow, a large one. */
const inputs = {
  eval: [{ code: "(+ 1 2)" }, { code: `(count ${numbers(1000)})` }],
  interrupt: [{}],
  get_var: [{ symbol: "few/data" }, { symbol: "many/data" }],
  load_namespace: [{ ns: "few" }, { ns: "many" }],
  run_tests: [{ namespaces: ["few-test"] }, { namespaces: ["many-test"] }],
  get_session_info: [{}],
  list_namespaces: [{ filter: "few" }, {}],
  ns_publics: [{ ns: "few" }, { ns: "clojure.core" }],
  symbol_info: [{ symbol: "few/f" }, { symbol: times(50, (n) => `many/f${n}`).join(" "), source: true }],
  clojuredocs: [{ symbol: "map" }, { symbol: "maps" }],
  output_log: [{}, { since: 0 }],
  balance_brackets: [{ text: "(defn f [x]\n  (inc x)" }, { text: library.replace("))\n\n", ")\n\n") }],
  lint: [{ paths: ["src/few.clj"] }, { paths: ["text/cl_format.clj"] }],
  edit_forms: [[replace("src/few.clj", "f")], times(100, (n) => replace("src/many.clj", `f${n}`))].map((edits) => ({ edits, dry_run: true })),
  explain_error: [{ trace: trace(20) }, { trace: trace(2000) }],
  describe_module: [{ prefix: "ledger.accounts" }, {}],
  generate: [module(3), module(100)],
  validate_schema: [10, 10_000].map((count) => ({ schema: ":bench/numbers", value: numbers(count) })),
  sql_preview: [3, 500].map((count) => ({ query: `{:select [:n] :from [:t] :where [:in :n ${numbers(count)}]}` })),
  query_db: [1, 1000].map((count) => ({ sql: `SELECT n FROM t LIMIT ${count}`, max_rows: 1000 })),
  migrate: [{ action: "status" }],
  repl_start: [{ target: "python" }],
  repl_status: [{}],
  repl_send: [{ target: "python", code: "1+1" }, { target: "python", code: "print(*range(10000), sep='\\n')" }],
};

const row = (cells) => console.log(cells.map((cell, column) => (column ? cell.padStart(10) : cell.padEnd(26))).join(""));
row(["", "mcp, ms", "relay", "HTTP", "shell"]);
for (const { name } of (await ways.mcp.request("tools/list")).result.tools) {
  for (const [size, input] of inputs[name].entries()) {
    const jobs = Object.fromEntries(Object.entries(ways).map(([way, client]) => [way, () => client.call(name, input)]));
    const { mcp: first } = await race({ mcp: jobs.mcp }, { rounds: 1, batch: 2 });
    const { mcp, ...others } = await race(jobs, { rounds: 3, batch: first > 20 ? 1 : 20 });
    row([`${name}, ${size ? "large" : "small"}`, figure(mcp), ...Object.values(others).map((time) => `${figure(time / mcp)}x`)]);
  }
}
process.exit();
