// trace: whether an answer holds the wrong value of a seeded bug, whether suites run as they do untraced, and its cost.
// SEED chooses the bugs and BUGS how many. PARTS picks among bugs, suites and cost. With SHOW, each answer is printed.
import fs from "node:fs";
import { quickStart } from "../node/jvm.mjs";
import { Project, figure, median, race, report } from "./lib.mjs";
import { holds, seedBugs } from "./trace/bugs.mjs";
import { seeded } from "./verdicts/changes.mjs";
import { filesOf, libraries, namespacesIn } from "./verdicts/subjects.mjs";

const { SEED = "1", BUGS = "20", PARTS = "bugs suites cost", SHOW } = process.env;
const names = Object.keys(libraries);
const timeout_ms = 600_000;

async function open(files, options) {
  const project = new Project();
  Object.entries(files).forEach(([file, text]) => project.write(file, text));
  await project.nrepl([], { options });
  const agent = await project.mcp("--mode", "dev");
  const answer = async (name, input) =>
    (await agent.request("tools/call", { name, arguments: { ...input, timeout_ms } })).result.content[0].text;
  const close = () => [agent.child, project.repl].forEach((child) => child.kill());
  return { project, agent, answer, close };
}

async function findBugs(name, files, { project, answer }, total) {
  const index = names.indexOf(name);
  const share = Math.floor((Number(BUGS) + names.length - 1 - index) / names.length);
  const { bugs, inNoCall } = await seedBugs(files, seeded(Number(SEED) * 1000 + index), share);
  total.inNoCall += inNoCall;
  for (const bug of bugs) {
    project.write(bug.path, bug.text);
    const text = await answer("trace", { test: bug.test });
    project.write(bug.path, files[bug.path]);
    const size = Buffer.byteLength(text);
    const found = size < 4096 && holds(text, bug);
    total.found += found;
    total.sizes.push(size);
    const [{ line, target, code }] = bug.edits;
    console.log(`${found ? "shown " : "MISSED"} ${bug.path}:${line} ${target} -> ${code}: ${bug.name}, ${bug.in} ${bug.wrong}`);
    if (SHOW) console.log(`${text}\n`);
  }
}

async function compareSuites(files, { answer }, total) {
  const counts = (text) => text.match(/(\d+) tests?, (\d+) assertions?: \d+ failures?, \d+ errors?|No tests/) ?? [text];
  for (const ns of namespacesIn(files, "test")) {
    const traced = await answer("trace", { test: ns });
    const [same, , assertions = 0] = counts(await answer("run_tests", { namespaces: [ns] }));
    total.namespaces++;
    total.assertions += Number(assertions);
    total.calls += Number(traced.match(/(\d+) calls? traced/)?.[1] ?? 0);
    if (counts(traced)[0] === same) total.same++;
    else console.log(`${ns} differs. Untraced: ${same}\n${traced}`);
  }
}

/** By library, one step of ordinary work. */
const work = {
  honeysql: `(honey.sql/format {:select [:a :b] :from [:t] :where [:and [:= :a i] [:in :b [1 2 3]]] :order-by [:a]})`,
  hiccup: `(hiccup.compiler/render-html [:ul#list (for [k (range 5)] [:li.item {:data-k k} "item " i])])`,
  "data-json": `(clojure.data.json/read-str (clojure.data.json/write-str {:id i :tags ["a" "b"] :at {:x 1.5 :y nil}}))`,
  floor: `(floor/step i)`,
};

/** In milliseconds, to the nearest 10. */
function cpuTime({ pid }) {
  const [user, system] = fs.readFileSync(`/proc/${pid}/stat`, "utf8").split(") ")[1].split(" ").slice(11, 13);
  return (Number(user) + Number(system)) * 10;
}

async function cost(name) {
  const files = name === "floor" ? { "src/floor.clj": "(ns floor) (defn step [n] (inc n))" } : filesOf(name);
  const { project, agent, close } = await open(files, ["-Xmx512m"]);
  const callsIn = async (code) => Number((await agent.call("trace", { code, timeout_ms })).match(/(\d+) calls? traced/)[1]);
  const times = (n) => `(dotimes [i ${Math.ceil(n)}] ${work[name]})`;
  const perStep = (await callsIn(times(10))) / 10;
  const code = times(100_000 / perStep);
  const used = { trace: [], eval: [] };
  const run = (tool) => async () => {
    const before = cpuTime(agent.child) + cpuTime(project.repl);
    await agent.call(tool, { code, timeout_ms });
    used[tool].push(cpuTime(agent.child) + cpuTime(project.repl) - before);
  };
  const { traced, plain } = await race({ traced: run("trace"), plain: run("eval") }, { rounds: 7, batch: 1, warmUp: 3 });
  report(`100,000 calls of ${name}, traced`, traced, { baseline: plain, against: "eval", target: "5x" });
  report("  CPU time of the server and the JVM", median(used.trace.slice(3)), { baseline: median(used.eval.slice(3)), against: "eval" });
  if (name === "hiccup") {
    const heap = "(System/gc) (let [r (Runtime/getRuntime)] (quot (- (.totalMemory r) (.freeMemory r)) 1000))";
    for (const calls of [100_000, 10_000_000]) {
      const steps = `(map (fn [i] ${work[name]}) (range ${Math.ceil(calls / perStep)}))`;
      const text = await agent.call("trace", { code: `(let [pages ${steps}] (dorun pages) ${heap})`, timeout_ms });
      report(`Live heap at the end of ${calls.toLocaleString("en")} calls`, text.match(/=> (\d+)/)[1] / 1000, { unit: "MB" });
    }
  }
  close();
}

const total = { found: 0, sizes: [], inNoCall: 0, namespaces: 0, same: 0, assertions: 0, calls: 0 };
for (const name of /bugs|suites/.test(PARTS) ? names : []) {
  const files = filesOf(name);
  const repl = await open(files, quickStart);
  if (PARTS.includes("suites")) await compareSuites(files, repl, total);
  if (PARTS.includes("bugs")) await findBugs(name, files, repl, total);
  repl.close();
}
if (total.sizes.length) {
  const mean = figure(total.sizes.reduce((sum, size) => sum + size) / total.sizes.length);
  console.log(`The wrong value is shown for ${total.found} of ${total.sizes.length} bugs  [target: 18 of 20]`);
  console.log(`Answers have ${mean} bytes on average, and at most ${Math.max(...total.sizes)}.`);
  console.log(`${total.inNoCall} more changes failed a test with no call of a function differing, and were passed over.`);
}
if (total.namespaces) {
  const { same, namespaces, assertions, calls } = total;
  console.log(`${same} of ${namespaces} test namespaces give the same results traced: ${assertions} assertions, ${calls} calls.`);
}
for (const name of PARTS.includes("cost") ? Object.keys(work) : []) await cost(name);
process.exit();
