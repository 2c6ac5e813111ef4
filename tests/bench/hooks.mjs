// A whole run of `pillion hook` around an agent's edit and its shell command, with a server and without.
// PILLION_BENCH_PROJECT names a folder to copy instead of Debian's libraries.
import fs from "node:fs";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { workspace } from "./corpus.mjs";
import { PILLION, Project, median, report } from "./lib.mjs";

const given = process.env.PILLION_BENCH_PROJECT;
const project = given ? new Project() : workspace(12.5e6);
if (given) fs.cpSync(given, project.root, { recursive: true, filter: (file) => path.basename(file) !== ".git" });
else project.write("deps.edn", "{}");
const files = fs.readdirSync(project.root, { recursive: true }).filter((file) => /src\/.*\.clj[cs]?$/.test(file) || (!given && file.endsWith(".clj")));
const sample = files.sort().filter((_, index) => index % Math.ceil(files.length / 40) === 0);

function timed(args, input) {
  const started = performance.now();
  const { status, stdout, stderr } = project.run(PILLION, args, input);
  if (status !== 0) throw new Error(stderr);
  return { time: performance.now() - started, stdout };
}

let calls = 0;
/** The times of both hooks, and of a start of the program that does nothing. */
function around(tool_name, file, change) {
  const call = { session_id: "bench", cwd: project.root, tool_name, tool_use_id: String(++calls), tool_input: { file_path: file } };
  const hook = (hook_event_name) => timed(["hook"], JSON.stringify({ ...call, hook_event_name }));
  const [old, before] = [project.read(file), hook("PreToolUse")];
  project.write(file, change(old));
  const after = hook("PostToolUse");
  project.write(file, old);
  return { before: before.time, after: after.time, start: timed(["--version"]).time, isTold: after.stdout !== "" };
}

const addsParameter = (text) => text.replace(/(\(defn [^[]*\[)/, "$1extra ");
// Files that were just written are read at each survey.
await sleep(2500);
report("the first shell command's hook, which copies the code", around("Bash", sample[0], String).before);
for (const server of ["no server", "a server"]) {
  if (server === "a server") {
    await project.serve();
    project.run(PILLION, ["call", "lint"]);
  }
  for (const tool of ["Edit", "Bash"]) {
    const runs = sample.map((file) => around(tool, file, addsParameter));
    const of = (name) => runs.map((run) => run[name]);
    const against = { baseline: median(of("start")), against: "pillion --version" };
    report(`${tool} with ${server}: before`, median(of("before")), against);
    report(`  after; ${runs.filter((run) => run.isTold).length} of ${runs.length} are told`, median(of("after")), { ...against, target: server === "a server" && "20 ms" });
    report("  after, the slowest", Math.max(...of("after")));
  }
}
process.exit();
