// edit_forms on clojure/core.clj, from the request to the answer with its diff, lint and synced write,
// against one bare tree-sitter parse of the same file.
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import path from "node:path";
import { PILLION, Project, race, report } from "./lib.mjs";

const project = new Project();
const file = "src/clojure/core.clj";
const core = execFileSync("unzip", ["-p", "/usr/share/java/clojure.jar", "clojure/core.clj"], { encoding: "utf8" });
project.write(file, core);
project.write("src/small.clj", "(ns small)\n\n(defn f [x]\n  (inc x))\n");

const parser = project.spawn(path.join(path.dirname(PILLION), "examples/parse"), [file]);
const client = await project.mcp("--mode", "edit");

// Functions from all over the file that are defined once, each given a new text in every call.
const functions = [...core.matchAll(/^\(defn ([a-z-]+)\n(?: .*\n)+(?=\n\()/gm)]
  .filter(([, name]) => core.split(new RegExp(`\\(def\\S* (?:\\^\\S+ )*${name}[\\s)]`)).length === 2)
  .map(([text, name]) => ({ name, open: text.trimEnd().slice(0, -1) }))
  .filter(({ open }) => !open.split("\n").at(-1).includes(";"));
const spread = (count) => Array.from({ length: count }, (_, n) => functions[Math.floor(((n + 0.5) * functions.length) / count)]);
let turn = 0;
const replacing = (chosen) => () => {
  turn++;
  const edits = chosen.map(({ name, open }) => ({ path: file, op: "replace", target: name, code: `${open} #_${turn})` }));
  return client.call("edit_forms", { edits });
};
const small = () => [{ path: "src/small.clj", op: "replace", target: "f", code: `(defn f [x]\n  (+ x ${turn++}))` }];

const times = await race(
  {
    parse: () => parser.stdin.write("\n") && once(parser.stdout, "data"),
    one: replacing(spread(1)),
    hundred: replacing(spread(100)),
    small: () => client.call("edit_forms", { edits: small() }),
  },
  { batch: 5 },
);
const baseline = { baseline: times.parse, against: "one tree-sitter parse" };
report("one edit in clojure/core.clj", times.one, { ...baseline, target: "at most 2.5x" });
report("100 edits in clojure/core.clj", times.hundred, { ...baseline, target: "at most 5x" });
report("100 edits, against one", times.hundred, { baseline: times.one, against: "one edit", target: "at most 2x" });
report("one edit in a small file", times.small);
process.exit();
