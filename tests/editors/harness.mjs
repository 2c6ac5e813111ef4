// What the stories share: a scratch home with projects in it, a real nREPL, and an agent that comes in by the relay.
import assert from "node:assert/strict";
import { spawn, spawnSync } from "node:child_process";
import fs from "node:fs";
import { createRequire } from "node:module";
import os from "node:os";
import path from "node:path";
import { after, test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { java, nreplArguments } from "../node/jvm.mjs";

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
  PILLION_AUTOSTART: "off",
  HOME: home,
  LANG: "C.UTF-8",
  PILLION_CLOJUREDOCS: path.join(home, "clojuredocs.json"),
};

const cleanUps = new AsyncDisposableStack();
export const atEnd = (action) => cleanUps.defer(action);
const cleanUp = () => cleanUps.disposeAsync().catch(console.error);
after(cleanUp);
for (const signal of ["SIGINT", "SIGTERM"]) process.once(signal, () => cleanUp().then(() => process.exit(1)));
process.on("exit", () => fs.rmSync(home, { recursive: true, force: true, maxRetries: 20 }));

let hasStepFailed = false;
let showFailure = async () => {};

/** Has `show` run after any failure, to tell what the editor looked like. */
export const onFailure = (show) => (showFailure = show);

/** A test beside the story: it needs the steps so far, and nothing builds on it. */
export function aside(name, action) {
  test(name, { timeout: 5 * PATIENCE_MS }, async (context) => {
    if (hasStepFailed) return context.skip("an earlier step failed");
    try {
      await action();
    } catch (error) {
      await showFailure().catch(console.error);
      throw error;
    }
  });
}

/** One step of a story. Each builds on the last, so after a failure the rest are not run. */
export function step(name, action) {
  aside(name, async () => {
    hasStepFailed = true;
    await action();
    hasStepFailed = false;
  });
}

/** Waits until `check` does not throw, and gives its value. It is for looking: a check must not act. */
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
  /** A small Clojure project. */
  constructor(name) {
    this.root = path.join(home, name);
    this.file = this.path("src/shop/cart.clj");
    write(this.path("deps.edn"), "{}\n");
    write(this.file, CART);
    atEnd(() => this.pillion(["stop"]));
  }

  /** Starts the project's JVM nREPL, and waits for its port file. */
  async startRepl() {
    launch(java, ["-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", ...nreplArguments()], { cwd: this.root });
    await sees(() => fs.readFileSync(this.path(".nrepl-port"), "utf8"), /^\d+$/);
  }

  path(file) {
    return path.join(this.root, file);
  }

  pillion(args, input) {
    return spawnSync(path.join(programs, "pillion"), args, { cwd: this.root, env, input, encoding: "utf8" });
  }

  /** Starts a server as from a terminal. */
  serve(...flags) {
    return launch(path.join(programs, "pillion"), ["serve", ...flags], { cwd: this.root });
  }

  /** What the server itself says, as a check on what an editor shows. */
  status() {
    const { status, stdout } = this.pillion(["status", "--json"]);
    return status === 0 ? JSON.parse(stdout) : undefined;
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
  append(code) {
    return this.call("edit_forms", { edits: [{ path: "src/shop/cart.clj", op: "append", code }] });
  }

  /** Waits until the server's verdict on editing a file shows whether it counts as unsaved. */
  findsUnsaved(unsaved, path = "src/shop/cart.clj") {
    const probe = { edits: [{ path, op: "append", code: "(def probe 1)" }], dry_run: true };
    return sees(() => this.call("edit_forms", probe), unsaved ? /^FAILED: .*unsaved/s : /^(?!FAILED)/);
  }
}
