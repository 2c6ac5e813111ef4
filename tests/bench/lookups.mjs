// The index against one thread of bare tree-sitter, and warm look-ups in a workspace of 1 MB and one of 10 MB.
import { once } from "node:events";
import fs from "node:fs";
import path from "node:path";
import { workspace } from "./corpus.mjs";
import { PILLION, median, memory, race, report, until } from "./lib.mjs";

const [small, large] = [workspace(1e6), workspace(10e6)];

const parser = large.spawn(path.join(path.dirname(PILLION), "examples/parse"), large.files);
const symbol = "copy0.nrepl.misc/response-for";
const peaks = [];
const cold = await race(
  {
    parse: () => parser.stdin.write("\n") && once(parser.stdout, "data"),
    index: async () => {
      const client = await large.mcp();
      await client.call("symbol_info", { symbol });
      peaks.push(memory(client.child, "VmHWM"));
      client.child.kill();
    },
  },
  { rounds: 5, batch: 1 },
);
const against = "parsing on one thread";
report(`start, index 10 MB (${large.files.length} files), answer`, cold.index, { baseline: cold.parse, against, target: "1.5x" });
report("peak memory", median(peaks), { unit: "MB", target: "60 MB" });

const clients = { small: await small.mcp(), large: await large.mcp() };
const lookUps = {
  "symbol_info, a workspace var": ["symbol_info", { symbol }],
  "symbol_info, through an alias": ["symbol_info", { symbol: "t/send", ns: "copy0.nrepl.server" }],
  "symbol_info, clojure.core": ["symbol_info", { symbol: "map" }],
  "symbol_info with source": ["symbol_info", { symbol, source: true }],
  "symbol_info with references": ["symbol_info", { symbol, references: true }],
  ns_publics: ["ns_publics", { ns: "copy0.nrepl.transport" }],
  "list_namespaces with a filter": ["list_namespaces", { filter: "copy0.nrepl" }],
};
for (const [what, [tool, input]] of Object.entries(lookUps)) {
  const times = await race({ small: () => clients.small.call(tool, input), large: () => clients.large.call(tool, input) });
  report(`${what}, 10 MB`, times.large, { baseline: times.small, against: "1 MB", target: "1 ms" });
}

const watching = {};
for (const how of ["marker", "off"]) {
  large.env.PILLION_WATCH = how;
  const client = await large.mcp();
  watching[how] = () => client.call("symbol_info", { symbol });
}
delete large.env.PILLION_WATCH;
const { marker, off } = await race(watching);
report("symbol_info with a marker file, as on macOS, 10 MB", marker, { baseline: off, against: "a walk", target: "5 ms" });

// Each var once, so that nothing is warm but the index.
const vars = small.files.flatMap((file) => {
  const text = fs.readFileSync(path.join(small.root, file), "utf8");
  const ns = text.match(/^\(ns (copy0[^\s)]+)/m)?.[1];
  return ns ? [...text.matchAll(/^\(defn ([a-z][^\s[]+)/gm)].map(([, name]) => `${ns}/${name}`) : [];
});
const references = (symbols) => () => clients.large.call("symbol_info", { symbol: symbols.pop(), references: true });
const coreVars = "map filter reduce let when str first assoc conj count seq nil? apply into cond loop inc get vec not".split(" ");
for (const [what, symbols] of [[`each of ${vars.length} vars`, vars], ["much-used vars of clojure.core", coreVars]]) {
  const times = await race({ each: references(symbols) }, { rounds: 1, batch: symbols.length, warmUp: 0 });
  report(`references of ${what}, 10 MB`, times.each);
}

let [outlined, read] = [0, 0];
for (const file of small.files) {
  outlined += Buffer.byteLength(await clients.small.call("ns_publics", { ns: file, private: true }));
  read += fs.statSync(path.join(small.root, file)).size;
}
report("the outlines' share of their files' bytes", (100 * outlined) / read, { unit: "%", target: "a few percent" });

let saves = 0;
const afterSave = () => {
  large.write("src/saved.clj", `(ns saved) (defn f${++saves} [])`);
  return clients.large.call("symbol_info", { symbol: `saved/f${saves}` });
};
report("save a file, then symbol_info, 10 MB", (await race({ afterSave })).afterSave);

await small.nrepl();
const withRepl = await small.mcp("--mode", "dev");
const live = () => withRepl.call("symbol_info", { symbol: "map" });
await until(async () => (await live()).includes("from the REPL"));
const times = await race({ live, sum: () => withRepl.call("eval", { code: "(+ 1 2)" }) }, { warmUp: 50 });
report("symbol_info with a JVM REPL", times.live, { baseline: times.sum, against: "eval of (+ 1 2)", target: "1 ms" });
process.exit();
