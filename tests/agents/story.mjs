// One conversation in each real client, after a bare `pillion setup` and with no server started by hand.
// Each client has an empty environment and a home folder of its own. The checks are on what its model is sent.
import assert from "node:assert/strict";
import { once } from "node:events";
import fs from "node:fs";
import path from "node:path";
import readline from "node:readline";
import { PILLION, Project, repository, until } from "../bench/lib.mjs";
import { CLIENTS } from "./clients.mjs";
import { scriptedModel } from "./model.mjs";

const TOLD = "Pillion checked your change";
const SENT_BACK = "Pillion ran the tests that your changes affect";

/** Each step is a call, and what the model's next request must newly hold. With no call the model ends its turn. */
function script(client, root) {
  const prices = path.join(root, "src/shop/prices.clj");
  const sed = (file, change) => `sed -i.old '${change}' src/shop/${file}.clj`;
  return [
    ...(client.read ? [[client.read(prices), []]] : []),
    [client.edit(prices, "  [cents]", "  [cents rate]"), [TOLD, "src/shop/cart.clj:6:"]],
    [client.shell(sed("prices", "s/cents rate/cents/")), []],
    [client.shell(`${sed("cart", "s/defn total/defn sum/")} && false`), [TOLD, "test/shop/cart_test.clj:7:"]],
    [client.shell(`${sed("cart", "s/defn sum/defn total/")} && ${sed("prices", "s/120/130/")}`), []],
    [client.pillion("symbol_info", { symbol: "shop.prices/find-item" }), ["shop.prices/find-item", "src/shop/prices.clj:11"]],
    [undefined, [SENT_BACK, "FAIL shop.cart-test/totals"]],
  ];
}

function check(steps, requests) {
  assert.match(requests[0] ?? "", /Running REPLs: .*The mode is dev/, "the first request has the greeting");
  steps.forEach(([call, expected], index) => {
    const [before, after = ""] = requests.slice(index);
    const added = (part) => after.split(part).length - before.split(part).length;
    const step = `after ${JSON.stringify(call) ?? "the stop"}`;
    for (const part of expected) assert.ok(added(part) > 0, `${step} the model is told "${part}"`);
    assert.equal(added(TOLD), Number(expected.includes(TOLD)), `${step} the hook speaks once, or not at all`);
  });
  assert.equal(requests.length, steps.length + 1, "the second stop ends the conversation");
}

async function converse(client) {
  const project = new Project();
  const home = project.env.HOME;
  fs.cpSync(path.join(repository, "tests/samples/shop"), project.root, { recursive: true });
  await project.nrepl();
  const steps = script(client, project.root);
  const { url, requests, server } = await scriptedModel(steps.map(([call]) => call));
  for (const [file, content] of Object.entries(client.files(url))) {
    project.write(path.join("..", file), typeof content === "string" ? content : JSON.stringify(content));
  }
  // Only the plugin needs our programs on PATH.
  const folders = [client.install && path.dirname(PILLION), path.dirname(process.execPath), "/usr/bin", "/bin"];
  const proxy = { HTTP_PROXY: url, HTTPS_PROXY: url, NO_PROXY: "127.0.0.1,localhost" };
  Object.assign(project.env, { PATH: folders.filter(Boolean).join(":"), DO_NOT_TRACK: "1" }, proxy, client.env(url));
  const program = path.join(process.env.PILLION_TEST_AGENTS, "node_modules/.bin", client.program);
  const run = async (command, args) => {
    const child = project.spawn(command, args);
    child.stdin.end();
    child.stdout.pipe(fs.createWriteStream(path.join(home, "output.txt"), { flags: "a" }));
    const [code] = await once(child, "exit", { signal: AbortSignal.timeout(600_000) });
    assert.equal(code, 0, `${path.basename(command)} ${args.join(" ")} succeeds`);
  };
  let backend;
  try {
    for (const args of client.install?.(repository) ?? []) await run(program, args);
    await run(PILLION, ["setup"]);
    await run(PILLION, ["mode", "dev", "--keep"]);
    assert.notEqual(project.run(PILLION, ["status"]).status, 0, "no server runs yet");
    backend = client.serve && project.spawn(program, client.serve);
    const address = [];
    for await (const line of backend ? readline.createInterface({ input: backend.stdout }) : []) {
      if (address.push(...(line.match(/http:\S+/) ?? []))) break;
    }
    await run(program, [...client.args, ...address]);
    if (backend) await until(() => requests.length > steps.length);
    check(steps, requests);
    return project.run(program, ["--version"]).stdout.split("\n")[0];
  } catch (error) {
    const kept = fs.mkdtempSync(path.join(path.dirname(home), "pillion-agent-"));
    requests.forEach((body, index) => fs.writeFileSync(path.join(kept, `${index}.json`), body));
    fs.cpSync(path.join(home, "output.txt"), path.join(kept, "output.txt"));
    throw new Error(`${error.message}\nThe model's requests are in ${kept}.`, { cause: error });
  } finally {
    backend?.kill();
    project.run(PILLION, ["stop"]);
    project.repl.kill();
    server.close();
  }
}

let failures = 0;
for (const name of process.argv.length > 2 ? process.argv.slice(2) : Object.keys(CLIENTS)) {
  try {
    console.log(`ok    ${name}: ${await converse(CLIENTS[name])}`);
  } catch (error) {
    failures++;
    console.log(`FAIL  ${name}: ${error.message}`);
  }
}
process.exit(failures ? 1 : 0);
