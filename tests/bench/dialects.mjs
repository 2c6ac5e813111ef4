// Evaluation on each dialect, on loopback and through a port forwarder. babashka, shadow-cljs and Piggieback are timed
// only where the variables of the tests name the real ones: see docs/babashka.md and docs/clojurescript.md.
import { once } from "node:events";
import fs from "node:fs";
import net from "node:net";
import path from "node:path";
import readline from "node:readline";
import { java, tools } from "../node/jvm.mjs";
import { PILLION, Project, report, repository, until } from "./lib.mjs";

const { PILLION_TEST_BB, PILLION_TEST_SHADOW, PILLION_TEST_PIGGIEBACK, NODE_PATH } = process.env;

async function freePort() {
  const server = net.createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address();
  server.close();
  return port;
}

async function written(project, file) {
  await until(() => fs.existsSync(path.join(project.root, file)) && project.read(file));
  return project.read(file);
}

const lineWith = (child, pattern) =>
  new Promise((resolve) => readline.createInterface({ input: child.stdout }).on("line", (line) => pattern.test(line) && resolve(line)));

const clojureMain = (project, classpath, ...args) => project.spawn(java, ["-cp", `src:${classpath}`, "clojure.main", "-m", ...args]);

// Each starts its REPL and gives the port. A build also says how the bare client enters it.
const dialects = {
  jvm: (project) => project.nrepl(),
  nbb(project) {
    project.spawn(path.join(repository, "tests/node/node_modules/.bin/nbb"), ["nrepl-server", ":host", "127.0.0.1"]);
    return written(project, ".nrepl-port");
  },
  basilisp(project) {
    project.spawn(path.join(tools, "venv/basilisp/bin/basilisp"), ["nrepl-server", "--host", "127.0.0.1"]);
    return written(project, ".nrepl-port");
  },
  async babashka(project) {
    if (!PILLION_TEST_BB) return;
    const port = await freePort();
    await lineWith(project.spawn(PILLION_TEST_BB, ["nrepl-server", `127.0.0.1:${port}`]), /Started nREPL server/);
    return port;
  },
  async shadow(project) {
    if (!PILLION_TEST_SHADOW) return;
    const build = '{:target :node-script :output-to "out/main.js" :main app/main}';
    const http = `{:host "127.0.0.1" :port ${await freePort()}}`;
    project.write("shadow-cljs.edn", `{:source-paths ["src"] :socket-repl false :http ${http} :builds {:app ${build}}}`);
    project.write("package.json", "{}");
    project.write("src/app.cljs", "(ns app) (defn main [] (js/setInterval (fn []) 1000))");
    clojureMain(project, PILLION_TEST_SHADOW, "shadow.cljs.devtools.cli", "watch", "app");
    await written(project, "out/main.js");
    const agent = await project.mcp();
    const state = () => agent.call("get_session_info");
    await until(async () => /^(?!.*is compiling).*has no runtime/s.test(await state()));
    Object.assign(project.env, { NODE_PATH, STOPWATCH_REPL: "cljs:app", STOPWATCH_ENTER: "(shadow.cljs.devtools.api/repl :app)" });
    project.spawn(process.execPath, ["out/main.js"]);
    await until(async () => !/warning/.test(await state()));
    return written(project, ".shadow-cljs/nrepl.port");
  },
  async piggieback(project) {
    if (!PILLION_TEST_PIGGIEBACK) return;
    const environment = `((requiring-resolve 'cljs.repl.node/repl-env) :host "127.0.0.1" :port ${await freePort()})`;
    Object.assign(project.env, {
      NODE_OPTIONS: `--require=${path.join(repository, "tests/node/repl-on-loopback.cjs")}`,
      STOPWATCH_REPL: "cljs:node",
      STOPWATCH_ENTER: `(cider.piggieback/cljs-repl ${environment} :output-dir "out")`,
    });
    clojureMain(project, PILLION_TEST_PIGGIEBACK, "nrepl.cmdline", "-b", "127.0.0.1", "--middleware", "[cider.piggieback/wrap-cljs-repl]");
    return written(project, ".nrepl-port");
  },
};

function time(project, port, rounds) {
  const args = [port, "(+ 1 2)", rounds, PILLION, "mcp", "--mode", "dev", "--port", port];
  const run = project.run(path.join(path.dirname(PILLION), "stopwatch"), args.map(String));
  if (run.status !== 0) throw new Error(run.stderr);
  const [bare, ordinary, ours] = run.stdout.split("\n").map(Number);
  return { bare, ordinary, ours };
}

for (const name of process.argv.length > 2 ? process.argv.slice(2) : Object.keys(dialects)) {
  const project = new Project();
  const port = await dialects[name](project);
  if (!port) {
    console.log(`${name}: not timed, as no variable names the real one`);
    continue;
  }
  const rounds = name === "jvm" ? 20 : 4;
  const { bare, ours } = time(project, port, rounds);
  report(`${name}: (+ 1 2)`, ours, { baseline: bare, against: "a bare bencode client", target: "1.5x, or 1 ms more" });
  // A build is worked from its JVM, so the JVM's rows hold for it.
  for (const manner of project.env.STOPWATCH_ENTER ? [] : [[], ["nagle"]]) {
    const forwarder = project.spawn(process.execPath, [path.join(repository, "tests/node/forwarder.mjs"), port, ...manner]);
    const { ordinary, ours } = time(project, await lineWith(forwarder, /\d/), 2);
    const what = `${name}: through a forwarder${manner.length ? " with Nagle on" : ""}`;
    report(what, ours, { baseline: ordinary, against: "an ordinary socket client", target: name === "jvm" && "20x" });
  }
}
process.exit();
