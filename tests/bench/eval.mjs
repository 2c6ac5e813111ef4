// Evaluation against one warm nREPL, start-up, and the server's memory through floods.
import path from "node:path";
import { Client, PILLION, Project, RELAY, memory, race, report, repository } from "./lib.mjs";

const project = new Project();
const port = await project.nrepl();
const server = await project.serve("--mode", "dev");

function time(what, code, command, target, rounds = 20) {
  const run = project.run(path.join(path.dirname(PILLION), "stopwatch"), [port, code, rounds, ...command].map(String));
  if (run.status !== 0) throw new Error(run.stderr);
  const [bare, ordinary, ours] = run.stdout.split("\n").map(Number);
  report(what, ours, { baseline: bare, against: "a bare bencode client", target });
  return { ordinary, ours };
}

const { ordinary, ours } = time("(+ 1 2) through relay and server", "(+ 1 2)", [RELAY], "at most 1.5x", 60);
report("the same", ours, { baseline: ordinary, against: "an ordinary socket client", target: "30x" });
time("(+ 1 2) through `pillion mcp`", "(+ 1 2)", [PILLION, "mcp", "--mode", "dev"]);
time("a map of 100 small maps", "(into {} (for [i (range 100)] [i {:id i :name (str i)}]))", [RELAY], undefined, 10);
time("200 lines of output", "(dotimes [i 200] (println i))", [RELAY], undefined, 5);
project.run(PILLION, ["mode", "readonly"]);
time("(+ 1 2) in readonly mode", "(+ 1 2)", [RELAY], "at most 3x");
time("a pipeline in readonly mode", "(->> (range 9) (filter odd?) (map #(* % %)) (take 5))", [RELAY], "at most 3x", 10);
project.run(PILLION, ["mode", "dev"]);
project.write("policy.edn", '{:allowed-forms ["+"] :log-path "evals.log"}');
const restricted = [PILLION, "mcp", "--mode", "restricted", "--config", "policy.edn"];
time("(+ 1 2) in restricted mode, audited, `pillion mcp`", "(+ 1 2)", restricted, "at most 3x");

const agent = await project.relay();
const floods = ["(range)", "(dotimes [i 100000] (println i))", "(print (String. (char-array 50000000 \\x)))"];
for (const round of ["one round", "four rounds"]) {
  for (let turn = round === "one round" ? 1 : 3; turn > 0; turn--) {
    for (const code of floods) await agent.call("eval", { code, timeout_ms: 60_000 });
  }
  report(`the server's peak memory after ${round} of floods`, memory(server, "VmHWM"), { unit: "MB", target: "flat" });
}

const listed = (program, args) => async () => {
  const client = await new Client(project.spawn(program, args)).handshake();
  await client.request("tools/list");
  client.child.kill();
};
const sdk = listed(process.execPath, [path.join(repository, "tests/node/one-tool-server.mjs")]);
const spawns = await race({ ours: listed(PILLION, ["mcp", "--mode", "dev"]), sdk }, { rounds: 5, batch: 4 });
const against = "a one-tool TypeScript SDK server";
report("`pillion mcp`: spawn to tools/list", spawns.ours, { baseline: spawns.sdk, against, target: "10x" });
process.exit();
