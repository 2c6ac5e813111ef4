// Each tool of the `project` toolset, on a small and a large input. The look-ups are timed against a bare MCP round
// trip, and the tools that use the REPL against an `eval` of the same work.
import fs from "node:fs";
import path from "node:path";
import { Project, race, report, repository } from "./lib.mjs";

const project = new Project();
fs.cpSync(path.join(repository, "tests/samples/ledger"), project.root, { recursive: true });
await project.nrepl(["honeysql", "sqlite-jdbc", "HikariCP", "slf4j-api", "slf4j-nop"]);
const client = await project.mcp("--toolsets", "project", "--mode", "dev");
const tool = (name, input) => () => client.call(name, input);
const evaluate = (code) => tool("eval", { code, timeout_ms: 60_000 });

/** Times each [what, job, baseline job, its name] against its baseline. */
async function compare(rows, options) {
  for (const [what, ours, baseline, against] of rows) {
    const times = await race(baseline ? { ours, baseline } : { ours }, options);
    report(what, times.ours, { baseline: times.baseline, against });
  }
}

const numbers = (count) => `[${Array.from({ length: count }, (_, n) => n).join(" ")}]`;
const honey = (count) => `{:select [:n] :from [:t] :where [:in :n ${numbers(count)}]}`;
const select = (count) => `SELECT n, n * 2 AS twice FROM t LIMIT ${count}`;
await evaluate(`(require 'ledger.db 'honey.sql '[clojure.spec.alpha :as s]) (s/def :bench/numbers (s/coll-of int?))
  (ledger.db/connect! "jdbc:sqlite:ledger.db")
  (ledger.db/execute! "CREATE TABLE t AS WITH RECURSIVE r(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM r LIMIT 10000) SELECT n FROM r")`)();
await compare([
  ...[10, 10_000].map((count) => [
    `validate_schema, ${count} items`,
    tool("validate_schema", { schema: ":bench/numbers", value: numbers(count) }),
    evaluate(`(s/explain-data :bench/numbers (read-string "${numbers(count)}"))`),
    "eval",
  ]),
  ...[3, 500].map((count) => [
    `sql_preview, ${count} parameters`,
    tool("sql_preview", { query: honey(count) }),
    evaluate(`(honey.sql/format ${honey(count)})`),
    "eval",
  ]),
  ...[1, 1000].map((count) => [
    `query_db on SQLite, ${count} rows`,
    tool("query_db", { sql: select(count), max_rows: 1000 }),
    tool("eval", { code: `(ledger.db/execute! "${select(count)}")`, max_items: 1000 }),
    "eval",
  ]),
  ["migrate status", tool("migrate", { action: "status" }), evaluate("(ledger.db/pending)"), "eval"],
]);

let modules = 0;
const fields = (count) => Array.from({ length: count }, (_, n) => ({ name: `field${n}`, type: "string" }));
const generate = (count, dry_run) => () => client.call("generate", { kind: "module", name: `made${modules++}`, fields: fields(count), dry_run });
await compare(
  [
    ["generate a module of 3 fields, dry run", generate(3, true)],
    ["generate a module of 200 fields, dry run", generate(200, true)],
    ["generate a module of 3 fields, loaded and tested", generate(3, false)],
  ],
  { rounds: 5, batch: 1 },
);

const frame = "\tat ledger.billing.split_up$share_out_BANG_.invokeStatic(split_up.clj:7)\n\tat clojure.lang.AFn.applyTo(AFn.java:144)\n";
const explain = (frames) => tool("explain_error", { trace: `java.lang.ArithmeticException: Divide by zero\n${frame.repeat(frames / 2)}` });
const lookUps = (size) => [
  [`describe_module, ${size}`, tool("describe_module", { prefix: "ledger.accounts" })],
  [`module graph, ${size}`, tool("describe_module", {})],
  [`conventions, ${size}`, tool("describe_module", { view: "conventions" })],
];
const againstPing = (rows) => compare(rows.map((row) => [...row, () => client.request("ping"), "ping"]));
await againstPing([["explain_error, 40 frames", explain(40)], ["explain_error, 2000 frames", explain(2000)], ...lookUps("the sample")]);
for (let n = 0; n < 2000; n++) {
  const name = (n) => `ledger.m${n % 100}.n${n}`;
  project.write(`src/${name(n).replaceAll(".", "/")}.clj`, `(ns ${name(n)} (:require ${name(n >> 1)} ${name(n >> 3)}))\n(defn f [])\n`);
}
await againstPing(lookUps("2000 namespaces"));
process.exit();
