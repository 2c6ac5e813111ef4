// What each way to the server costs, with a tool that does next to nothing, and what the two programs weigh.
import { once } from "node:events";
import fs from "node:fs";
import { PILLION, Project, RELAY, median, memory, race, report } from "./lib.mjs";

const project = new Project();
const server = await project.serve();
const [relayed, direct] = [await project.relay(), await project.mcp()];
report("server and relay, idle", memory(server) + memory(relayed.child), { unit: "MB", target: "under 18" });
report("the relay's binary", fs.statSync(RELAY).size / 1e6, { unit: "MB", target: "under 1" });

for (const [size, text, batch] of [["small", "(a)", 200], ["1 MB", `"${"x".repeat(1e6)}"`, 3]]) {
  const call = (client) => () => client.call("balance_brackets", { text });
  const times = await race({ relayed: call(relayed), direct: call(direct) }, { batch });
  report(`a ${size} call through relay and server`, times.relayed, { baseline: times.direct, against: "`pillion mcp`" });
}

const listed = (connect) => async () => {
  const client = await connect();
  await client.request("tools/list");
  client.child.stdin.end();
  await once(client.child, "exit");
};
const runs = await race(
  {
    relay: listed(() => project.relay()),
    mcp: listed(() => project.mcp()),
    shell: () => project.run(PILLION, ["call", "balance_brackets", '{"text": "(a)"}']),
    version: () => project.run(PILLION, ["--version"]),
  },
  { batch: 5 },
);
report("relay: spawn, handshake, tools/list, exit", runs.relay, { baseline: runs.mcp, against: "`pillion mcp`" });
report("`pillion call` from a shell", runs.shell, { baseline: runs.version, against: "`pillion --version`" });

const unserved = new Project();
const firstAnswers = { relay: [], mcp: [] };
for (let round = 0; round < 20; round++) {
  for (const [way, times] of Object.entries(firstAnswers)) {
    const started = performance.now();
    const client = await unserved[way]();
    await client.call("balance_brackets", { text: "(a)" });
    times.push(performance.now() - started);
    client.child.stdin.end();
    await once(client.child, "exit");
  }
  unserved.run(PILLION, ["stop"]);
  fs.rmSync(`${unserved.root}/.calva`, { recursive: true });
}
const baseline = median(firstAnswers.mcp);
report("relay: spawn to first answer, starting the server", median(firstAnswers.relay), { baseline, against: "`pillion mcp`" });
process.exit();
