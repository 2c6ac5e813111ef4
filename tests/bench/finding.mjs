// Look-ups, searches and a wide rename in a large project, each against ripgrep over the same files.
// PILLION_BENCH_PROJECT names a folder to copy instead of Debian's libraries.
import { spawnSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { copies, workspace } from "./corpus.mjs";
import { Project, figure, median, race, report } from "./lib.mjs";

const JARS = 200;
const USES = 500;
const SAMPLE = 40;

const given = process.env.PILLION_BENCH_PROJECT;
const project = given ? copies(given, 1) : workspace(12.5e6);
const sources = project.files.filter((file) => !file.endsWith(".edn")).map((file) => ({ file, text: project.read(file) }));
const ripgrep = (where, word) => where.run("rg", ["--fixed-strings", "--line-number", "--no-ignore", "--", word, "."]);

/** Each name that `namesIn` gives for a text, with a file that has it, from the most used to the least. */
function census(namesIn) {
  const found = new Map();
  for (const { file, text } of sources) {
    for (const name of namesIn(text)) found.getOrInsert(name, { name, file, uses: 0 }).uses++;
  }
  return [...found.values()].sort((one, other) => other.uses - one.uses);
}
const matches = (text, pattern) => [...text.matchAll(pattern)];
const namespaces = census((text) => matches(text, /^\(ns +([\w.-]+)/gm).map((it) => it[1]));
const isOwn = new Set(namespaces.map(({ name }) => name));
const vars = census((text) => {
  const aliases = new Map(matches(text, /\[([\w.-]+) :as ([\w.-]+)/g).map(([, namespace, alias]) => [alias, namespace]));
  const calls = matches(text, /\(([\w.-]+)\/([a-z][\w?!-]*)\s/g).filter(([, alias]) => isOwn.has(aliases.get(alias)));
  return calls.map(([, alias, name]) => `${aliases.get(alias)}/${name}`);
});
const keywords = census((text) => matches(text, /\s(:[a-z][\w.-]*\/[\w-]+)/g).map((it) => it[1]));
const classes = census((text) => matches(text, /\b(java(?:\.[a-z]+)+\.[A-Z]\w+)/g).map((it) => it[1]));

/** The five that are used most, and an even spread of the rest. */
const spread = (all) => all.filter((_, index) => index < 5 || index % Math.ceil(all.length / SAMPLE) === 0);

async function time(client, where, what, tool, names, inputOf, target) {
  const times = [];
  for (const { name } of names) {
    const ask = () => client.request("tools/call", { name: tool, arguments: inputOf(name) });
    if ((await ask()).result.isError) continue;
    times.push(await race({ ours: ask, theirs: () => ripgrep(where, name.split("/").at(-1)) }, { rounds: 1, batch: 3, warmUp: 0 }));
  }
  const [ours, theirs] = [times.map((it) => it.ours), times.map((it) => it.theirs)];
  const label = `${what}: ${times.length}, the worst ${figure(Math.max(...ours))} ms`;
  report(label, median(ours), { baseline: median(theirs), against: "ripgrep", target });
}

const client = await project.mcp("--mode", "edit");
const lookUp = (what, tool, names, inputOf) => time(client, project, what, tool, spread(names), inputOf, "5 ms");
await lookUp("vars", "symbol_info", vars, (symbol) => ({ symbol }));
await lookUp("vars with references", "symbol_info", vars, (symbol) => ({ symbol, references: true }));
await lookUp("keywords", "symbol_info", keywords, (symbol) => ({ symbol }));
await lookUp("classes", "symbol_info", classes, (symbol) => ({ symbol }));
await lookUp("outlines", "ns_publics", namespaces, (ns) => ({ ns }));

// The names that are called most nearly so often, each renamed there and back.
const distance = ({ uses }) => Math.abs(uses - USES);
for (const { name, file, uses } of vars.toSorted((one, other) => distance(one) - distance(other)).slice(0, 5)) {
  const [namespace, old] = name.split("/");
  let [names, answer] = [[old, `${old}-anew`], ""];
  async function rename() {
    answer = await client.call("edit_forms", { edits: [{ path: file, op: "rename", target: `${namespace}/${names[0]}`, code: names[1] }] });
    names = names.toReversed();
  }
  try {
    // The look-up has the index take the new texts in, which is not the next rename's work.
    const jobs = { ours: rename, theirs: () => ripgrep(project, old), next: () => client.call("ns_publics", { ns: namespace }) };
    const { ours, theirs, next } = await race(jobs, { rounds: 5, batch: 1 });
    report(`rename of ${uses} calls in ${answer.match(/\d+ files?/)}`, ours, { baseline: theirs, against: "ripgrep", target: "200 ms" });
    report("  the first look-up after it", next);
  } catch (refusal) {
    console.log(`${name}: ${refusal.message.split("\n")[1]}`);
  }
}

// Every jar of Debian's that has Clojure source, then others, as a classpath has. ripgrep gets their source unpacked.
const [libraries, unpacked] = [new Project(), new Project()];
const all = fs.globSync("/usr/share/java/*.jar").filter((jar) => fs.lstatSync(jar).isFile());
const unpack = (jar) => spawnSync("unzip", ["-qo", jar, "*.clj*", "-d", path.join(unpacked.root, path.basename(jar))]).status === 0;
const { true: clojure, false: java } = Object.groupBy(all, unpack);
const jars = [...clojure, ...java].slice(0, JARS);
libraries.write("deps.edn", "{}");
libraries.write(".cpcache/1.cp", ["src", ...jars].join(":"));
console.log(`${jars.length} jars, ${clojure.length} of them with Clojure source`);
const words = ["parse json", "map vals", "retry", "http request header", "lazy seq", "e", "zebra quilt"].map((name) => ({ name }));
for (const [what, text] of [["search", false], ["search of text", true]]) {
  async function cold() {
    const client = await libraries.mcp();
    await client.call("search", { query: "parse json", text });
    client.child.kill();
  }
  const { ours, theirs } = await race({ ours: cold, theirs: () => ripgrep(unpacked, "parse json") }, { rounds: 3, batch: 1, warmUp: 0 });
  report(`${what}, cold`, ours, { baseline: theirs, against: "ripgrep", target: "2 s" });
  await time(await libraries.mcp(), unpacked, what, "search", words, (query) => ({ query, text }), "50 ms");
}
process.exit();
