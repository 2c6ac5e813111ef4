// Bracket repair on clojure/core.clj, valid and with one fault, beside npm's parinfer; then growth and absurd input.
import { once } from "node:events";
import path from "node:path";
import { PILLION, Project, race, report, require } from "./lib.mjs";

const { indentMode } = require("parinfer");
const project = new Project();
const core = project.run("unzip", ["-p", "/usr/share/java/clojure.jar", "clojure/core.clj"]).stdout;

/** core.clj without one closer, at the end of the first line that ends in two after `share` of it. */
function broken(share) {
  const at = core.indexOf("))\n", core.indexOf("\n  [", core.length * share));
  return core.slice(0, at) + core.slice(at + 1);
}

const client = await project.mcp();
const inTurn = (items) => () => items[items.push(items.shift()) - 1];

for (const [what, texts, answer, target] of [
  ["valid", [core], "The brackets balance", "10x"],
  ["one fault", [0.1, 0.3, 0.5, 0.7, 0.9].map(broken), "insert `", "4x"],
]) {
  const paths = texts.map((_, index) => `src/core${index}.clj`);
  texts.forEach((text, index) => project.write(paths[index], text));
  const [nextText, nextPath] = [inTurn(texts), inTurn(paths)];
  const library = project.spawn(path.join(path.dirname(PILLION), "examples/repair"), paths);
  const times = await race(
    {
      library: () => library.stdin.write("\n") && once(library.stdout, "data"),
      parinfer: () => indentMode(nextText()),
      tool: async () => {
        // Declining a close call is an answer too, and takes the same search.
        const { result } = await client.request("tools/call", { name: "balance_brackets", arguments: { path: nextPath() } });
        const { text } = result.content[0];
        if (!text.includes(answer)) throw new Error(text);
      },
      command: () => project.run(PILLION, ["balance", nextPath()]),
    },
    { batch: 10 },
  );
  const against = { baseline: times.parinfer, against: "warm parinfer" };
  report(`the repair alone, core.clj, ${what}`, times.library, { ...against, target });
  report(`balance_brackets, core.clj, ${what}`, times.tool, { ...against, target });
  report(`pillion balance with its start-up, ${what}`, times.command, against);
}

const copies = (count) => core.repeat(count - 1) + broken(0.5);
const inputs = {
  "1 MB, one fault": copies(4),
  "10 MB, one fault": copies(40),
  "100,000 open brackets": "(".repeat(100_000),
  "one line of 5 MB, unclosed": `[${"(f 1) ".repeat(850_000)}`,
};
for (const [what, text] of Object.entries(inputs)) {
  project.write("src/large.clj", text);
  const { command } = await race({ command: () => project.run(PILLION, ["balance", "src/large.clj"]) }, { rounds: 3, batch: 1 });
  report(`pillion balance, ${what}`, command);
}
process.exit();
