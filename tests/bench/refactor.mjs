// Random renames and moves in real libraries, judged by a cold JVM that loads every namespace and runs the tests.
// They are made one after another, and judged some at a time; a failure is traced to its change, which is then undone.
import fs from "node:fs";
import path from "node:path";
import { Project } from "./lib.mjs";
import { runCold } from "./verdicts/judge.mjs";
import { filesOf, libraries, namespacesIn } from "./verdicts/subjects.mjs";

const [total, seed] = [Number(process.env.PILLION_BENCH_COUNT ?? 500), Number(process.env.PILLION_BENCH_SEED ?? 1)];
const AT_A_TIME = 25;

let state = seed;
function pick(items) {
  state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
  return items[Math.floor((state / 2 ** 32) * items.length)];
}
const all = (text, pattern) => [...text.matchAll(pattern)];
const definitions = (text) => all(text, /^\((?:defn-?|def|defmacro|defmulti|defprotocol|defrecord|deftype) +(?:\^(?:\{[^}]*\}|\S+)\s+)*([^\s^(){}]+)/gm);

/** Each gives an edit of the file, or nothing. `fresh` is a name that no file has. */
const kinds = {
  definition: ({ text, fresh }) => {
    const target = pick(definitions(text))?.[1];
    return target && { op: "rename", target, code: /^[A-Z]/.test(target) ? `Type${fresh}` : `name${fresh}` };
  },
  namespace: ({ namespace, fresh }) => ({ op: "rename", target: "ns", code: `${namespace.split(".")[0]}.new-${fresh}.part` }),
  keyword: ({ text, fresh }) => {
    const target = pick(all(text, /[\s([{](::[\w-]+)/g))?.[1];
    return target && { op: "rename", target, code: `::key${fresh}` };
  },
  alias: ({ text, fresh }) => {
    const target = pick(all(text, /^ +(?:\(:require +)?\[[\w.-]+ :as ([\w.-]+)/gm))?.[1];
    return target && { op: "rename", target: `${target}/`, code: `alias${fresh}` };
  },
  local: ({ text, fresh }) => {
    const found = pick(all(text, /^\(defn-? +([^\s^()]+)\s+(?:"(?:[^"\\]|\\.)*"\s+)?\(?\[(?:\{:keys \[)?([a-z][\w-]*)/gm));
    return found && { op: "rename", target: found[2], within: found[1], all: true, code: `local${fresh}` };
  },
  move: ({ text, namespace, others, fresh }) => {
    const target = pick(definitions(text))?.[1];
    return target && { op: "move", target, code: pick([pick(others) ?? `${namespace}-${fresh}`, `${namespace}-${fresh}`, `${namespace}-${fresh}`]) };
  },
};
const MIX = ["definition", "definition", "definition", "namespace", "keyword", "alias", "local", "move", "move", "move", "move"];

function read(project) {
  const names = fs.readdirSync(project.root, { recursive: true }).filter((name) => !name.startsWith(".")).sort();
  const files = names.filter((name) => fs.statSync(path.join(project.root, name)).isFile());
  return Object.fromEntries(files.map((name) => [name, fs.readFileSync(path.join(project.root, name), "utf8")]));
}

function restore(project, files) {
  Object.keys(read(project)).forEach((name) => fs.rmSync(path.join(project.root, name)));
  Object.entries(files).forEach(([name, text]) => project.write(name, text));
}

/** The namespaces that no test requires are loaded too. */
const passes = (files) => {
  const loader = `(ns loader (:require ${namespacesIn(files, "src").join(" ")}))`;
  return runCold({ ...files, "test/loader.clj": loader }).verdict === "passes";
};

/** Makes one change. Where a refusal names what else must move, that is taken along, as an agent would. */
async function change(client, files, kind, fresh) {
  const file = pick(Object.keys(files).filter((name) => /^src.*\.cljc?$/.test(name)));
  const [namespace] = namespacesIn({ [file]: "" }, "src");
  const alike = Object.fromEntries(Object.entries(files).filter(([name]) => name !== file && path.extname(name) === path.extname(file)));
  const edit = kinds[kind]({ text: files[file], namespace, others: namespacesIn(alike, "src"), fresh });
  if (!edit) return undefined;
  const send = (edit) => client.request("tools/call", { name: "edit_forms", arguments: { edits: [{ path: file, ...edit }] } });
  let { result } = await send(edit);
  const isRefusedAtFirst = result.isError;
  for (let more; result.isError && (more = result.content[0].text.match(/lso move: (.+)/)?.[1]); ) {
    edit.target += ` ${more}`;
    ({ result } = await send(edit));
  }
  return { kind, file, edit, isRefusedAtFirst, isRefused: result.isError, answer: result.content[0].text };
}

const done = [];
const names = Object.keys(libraries);
for (const [index, name] of names.entries()) {
  const project = new Project();
  let files = { ...filesOf(name), "deps.edn": '{:paths ["src" "test"]}' };
  if (!passes(files)) throw new Error(`${name} fails unchanged`);
  restore(project, files);
  const client = await project.mcp("--mode", "edit");
  const goal = Math.round((total * (index + 1)) / names.length);
  while (done.length < goal) {
    const round = [];
    while (round.length < AT_A_TIME && done.length + round.length < goal) {
      // Few files have a keyword of their own, so a kind gets several tries.
      const kind = pick(MIX);
      let made;
      for (let tries = 0; !made && tries < 20; tries++) {
        made = await change(client, round.at(-1)?.files ?? files, kind, `${seed}x${done.length + round.length}`);
      }
      if (made) round.push({ ...made, files: read(project) });
    }
    let [good, bad] = [0, passes(round.at(-1).files) ? Infinity : round.length];
    while (bad !== Infinity && good + 1 < bad) {
      const middle = (good + bad) >> 1;
      [good, bad] = passes(round[middle - 1].files) ? [middle, bad] : [good, middle];
    }
    done.push(...round.slice(0, bad));
    if (bad === Infinity) {
      files = round.at(-1).files;
      continue;
    }
    const culprit = Object.assign(round[bad - 1], { fails: true, isListed: /Left alone|may mean|Check these/.test(round[bad - 1].answer) });
    console.log(`FAILS in ${name}:`, culprit.file, culprit.edit, culprit.answer.split("\n").filter((line) => /^Left alone|: error: /.test(line)));
    files = round[bad - 2]?.files ?? files;
    restore(project, files);
  }
  client.child.kill();
}

for (const kind of [...Object.keys(kinds), "all"]) {
  const count = (test) => done.filter((it) => (kind === "all" || it.kind === kind) && test(it)).length;
  const refused = `${count((it) => it.isRefusedAtFirst)} refused at first and ${count((it) => it.isRefused)} in the end`;
  const failed = `${count((it) => it.fails)} failed, ${count((it) => it.fails && !it.isListed)} of them with no place listed`;
  console.log(`${kind.padEnd(12)} ${count(() => true)} asked for; ${refused}; ${failed}`);
}
if (process.env.PILLION_BENCH_VERBOSE) done.filter((it) => it.isRefused).forEach((it) => console.log(it.edit.op, it.answer.split("\n")[1]));
process.exit();
