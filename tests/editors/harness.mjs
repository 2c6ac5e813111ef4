// What the stories share: a scratch home with projects in it, a real nREPL, and an agent that comes in by the relay.
import assert from "node:assert/strict";
import { spawn, spawnSync } from "node:child_process";
import fs from "node:fs";
import { createRequire } from "node:module";
import os from "node:os";
import path from "node:path";
import { after, test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";

export const repository = path.resolve(import.meta.dirname, "../..");
export const programs = process.env.PILLION_PROGRAMS ?? path.join(repository, "target/debug");
export const conda = path.join(process.env.PILLION_TEST_TOOLS, "conda");
export const PATIENCE_MS = Number(process.env.PILLION_TEST_PATIENCE_MS ?? 60_000);

const require = createRequire(path.join(repository, "tests/node/"));
const { Client } = require("@modelcontextprotocol/sdk/client/index.js");
const { StdioClientTransport } = require("@modelcontextprotocol/sdk/client/stdio.js");

export const home = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), "pillion-")));
export const env = {
  PATH: process.env.PATH,
  HOME: home,
  LANG: "C.UTF-8",
  PILLION_CLOJUREDOCS: path.join(home, "clojuredocs.json"),
};

const cleanUps = [];
export const atEnd = (action) => cleanUps.push(action);
async function cleanUp() {
  while (cleanUps.length > 0) await Promise.resolve().then(cleanUps.pop()).catch(console.error);
}
after(cleanUp);
for (const signal of ["SIGINT", "SIGTERM"]) process.once(signal, () => cleanUp().then(() => process.exit(1)));
process.on("exit", () => fs.rmSync(home, { recursive: true, force: true, maxRetries: 20 }));

let failed = false;

/** One step of a story. Each builds on the last, so after a failure the rest are not run. */
export function step(name, action, onFailure) {
  test(name, { timeout: 5 * PATIENCE_MS }, async (context) => {
    if (failed) return context.skip("an earlier step failed");
    failed = true;
    try {
      await action();
    } catch (error) {
      await onFailure?.().catch(() => {});
      throw error;
    }
    failed = false;
  });
}

/** Repeats `check` until it does not throw, and gives its value. */
export async function eventually(check) {
  for (const end = Date.now() + PATIENCE_MS; ; await sleep(50)) {
    try {
      return await check();
    } catch (error) {
      if (Date.now() > end) throw error;
    }
  }
}

export const sees = (read, pattern) => eventually(async () => assert.match(await read(), pattern));

/** Starts a process that ends with the story. */
export function launch(program, args, options = {}) {
  const child = spawn(program, args, { cwd: home, env, stdio: ["pipe", "ignore", "ignore"], ...options });
  const exited = new Promise((resolve) => child.on("exit", resolve));
  child.end = (signal = "SIGKILL") => (child.kill(signal), exited);
  atEnd(() => child.end());
  return child;
}

export function write(file, text) {
  fs.mkdirSync(path.dirname(file), { recursive: true });
  fs.writeFileSync(file, text);
}

let replPort;

/** The port of the one JVM nREPL of this story. */
function repl() {
  const folder = path.join(home, "repl");
  fs.mkdirSync(folder);
  const jars = "/usr/share/java/clojure.jar:/usr/share/java/nrepl.jar";
  const args = `-XX:TieredStopAtLevel=1 -XX:+UseSerialGC -cp ${jars} clojure.main -m nrepl.cmdline -b 127.0.0.1`;
  launch("java", args.split(" "), { cwd: folder });
  return eventually(() => /^\d+$/.exec(fs.readFileSync(path.join(folder, ".nrepl-port"), "utf8"))[0]);
}

const CART = `(ns shop.cart)

(defn total
  "The price of all items, in cents."
  [items]
  (reduce + (map #(* (:price %) (:quantity %)) items)))

(def basket
  [{:name "tea" :price 450 :quantity 2}
   {:name "scone" :price 275 :quantity 3}])
`;

export class Project {
  /** A small Clojure project whose port file leads to the REPL. */
  static async create(name) {
    const project = new Project();
    project.root = path.join(home, name);
    project.file = project.path("src/shop/cart.clj");
    write(project.path("deps.edn"), "{}\n");
    write(project.file, CART);
    write(project.path(".nrepl-port"), await (replPort ??= repl()));
    atEnd(() => project.pillion("stop"));
    return project;
  }

  path(file) {
    return path.join(this.root, file);
  }

  pillion(...args) {
    return spawnSync(path.join(programs, "pillion"), args, { cwd: this.root, env, encoding: "utf8" });
  }

  /** What the server itself says, as a check on what an editor shows. */
  status() {
    const { status, stdout } = this.pillion("status", "--json");
    return status === 0 ? JSON.parse(stdout) : undefined;
  }

  hasMode(mode) {
    return eventually(() => assert.equal(this.status()?.mode, mode));
  }

  hasStopped() {
    return eventually(() => assert.ok(!fs.existsSync(this.path(".calva/mcp-server/port")), "the server runs on"));
  }
}

/** The official MCP client, running a relay command as a person would paste it. */
export class Agent {
  static async connect(relayCommand, name = "claude-code") {
    const agent = new Agent();
    agent.client = new Client({ name, version: "1" });
    atEnd(() => agent.client.close());
    const args = ["-c", `exec ${relayCommand}`];
    await agent.client.connect(new StdioClientTransport({ command: "sh", args, cwd: home, env }));
    return agent;
  }

  /** The answer's text; a failure's starts with "FAILED: ". */
  async call(name, input = {}) {
    const { content, isError } = await this.client.callTool({ name, arguments: input });
    return (isError ? "FAILED: " : "") + content[0].text;
  }

  eval(code, more = {}) {
    return this.call("eval", { code, timeout_ms: PATIENCE_MS, ...more });
  }

  /** Adds a form to src/shop/cart.clj. */
  append(code, more = {}) {
    return this.call("edit_forms", { edits: [{ path: "src/shop/cart.clj", op: "append", code }], ...more });
  }

  /** Waits until the server's verdict on editing cart.clj shows whether it counts as unsaved. */
  findsUnsaved(unsaved) {
    const verdict = unsaved ? /^FAILED: .*unsaved/s : /^(?!FAILED)/;
    return sees(() => this.append("(def probe 1)", { dry_run: true }), verdict);
  }
}
