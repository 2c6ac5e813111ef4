// Random changes to real projects, one after another in one REPL each, with every verdict held against a cold JVM's.
// verdicts.mjs [VERDICTS_FOR_EACH [SEED [PROJECT...]]] exits with 1 on a false verdict.
import { setTimeout as sleep } from "node:timers/promises";
import { quickStart } from "../node/jvm.mjs";
import { Project, figure, median, report } from "./lib.mjs";
import { runCold } from "./verdicts/judge.mjs";
import { story } from "./verdicts/story.mjs";
import { filesOf, libraries, namespacesIn } from "./verdicts/subjects.mjs";

const projects = ["depot", ...Object.keys(libraries)];
const [length = 64, seed = 1, ...chosen] = process.argv.slice(2);
/** So seldom is a change also timed, after a pause such as an agent takes to think. */
const [TIMED, PAUSE] = [10, 8000];

/** Makes the step's change, and asks for a verdict. */
async function ask(client, project, { way, path, text, edits }) {
  const call = async (name, input) => {
    const { result } = await client.request("tools/call", { name, arguments: { ...input, timeout_ms: 300_000 } });
    return { isError: result.isError, answer: result.content[0].text };
  };
  if (way === "verify") {
    const { isError, answer } = await call("edit_forms", { edits, verify: true });
    const headline = answer.split("\n")[0];
    // An edit that would leave the file unreadable is refused, and then saved as any editor would.
    if (!isError && !headline.includes("not loaded or tested")) {
      const verdict = /FAILED/.test(headline) ? "fails" : /NOT VERIFIED/.test(headline) ? "none" : "passes";
      return { verdict, answer };
    }
  }
  project.write(path, text);
  const { isError, answer } = await call("run_tests", { changed: way === "changed" });
  const hasFailed = /does not load|\b[1-9]\d* (failure|error)/.test(answer.split("\n")[0]);
  return { verdict: !isError ? "passes" : hasFailed ? "fails" : "none", answer };
}

async function tell(name) {
  const [files, project, steps] = [filesOf(name), new Project(), []];
  Object.entries(files).forEach(([file, text]) => project.write(file, text));
  project.write("deps.edn", '{:paths ["src" "resources"] :aliases {:test {:extra-paths ["test"]}}}');
  // The person has the project loaded before any agent comes.
  await project.nrepl([], { first: `(apply require '[${namespacesIn(files, "src").join(" ")}])`, options: quickStart });
  const client = await project.mcp("--mode", "dev");
  await client.call("run_tests", { timeout_ms: 300_000 });
  let changes = 0;
  for (const step of story(files, Number(length), Number(seed) + projects.indexOf(name))) {
    const isTimed = step.kind !== "undo" && ++changes % TIMED === 0;
    if (isTimed) await sleep(PAUSE);
    const cold = isTimed && runCold(step.files).took;
    const started = performance.now();
    const { verdict, answer } = await ask(client, project, step);
    const took = performance.now() - started;
    // edit_forms lays a change out in its own way, and the next one is placed in the story's text.
    if (project.read(step.path) !== step.text) project.write(step.path, step.text);
    const headline = answer.split("\n")[0];
    if (verdict !== step.verdict) console.log(`FALSE in ${name}: a cold JVM ${step.verdict}`, step.edits ?? step.path, answer);
    if (process.env.VERBOSE) console.log(`${name} ${step.kind} ${step.way} ${figure(took)} ms${cold ? `, cold ${figure(cold)}` : ""}: ${headline}`);
    steps.push({ ...step, isFalse: verdict !== step.verdict, isInPlace: !headline.includes("fresh JVM"), took, cold });
  }
  project.repl.kill("SIGKILL");
  client.child.kill();
  return steps;
}

function summarise(name, steps) {
  const share = (holds) => steps.filter(holds).length;
  const counts = `${share((step) => step.kind !== "undo")} changes, ${share((step) => step.verdict === "fails")} failing`;
  const inPlace = Math.round((100 * share((step) => step.isInPlace)) / steps.length);
  console.log(`${name}: ${share((step) => step.isFalse)} false of ${steps.length} verdicts (${counts}), ${inPlace}% in place`);
}

const all = [];
for (const name of chosen.length ? chosen : projects) {
  const steps = await tell(name);
  summarise(name, steps);
  all.push(...steps);
}
summarise("all", all);
const timed = all.filter((step) => step.cold);
for (const [where, steps] of [
  ["", timed],
  [", in place", timed.filter((step) => step.isInPlace)],
  [", in a fresh JVM", timed.filter((step) => !step.isInPlace)],
].filter(([, steps]) => steps.length)) {
  const [ours, baseline] = [median(steps.map((step) => step.took)), median(steps.map((step) => step.cold))];
  report(`edit to verdict${where} (${steps.length})`, ours, { baseline, against: "a cold run", target: !where && "5x" });
}
process.exit(Number(all.some((step) => step.isFalse)));
