// What the benchmarks share: a scratch project, the release programs, a bare MCP client, timing and the table.
import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import { createRequire } from "node:module";
import net from "node:net";
import os from "node:os";
import path from "node:path";
import readline from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { java, nreplArguments } from "../node/jvm.mjs";

export const repository = path.resolve(import.meta.dirname, "../..");
const programs = process.env.PILLION_PROGRAMS ?? path.join(repository, "target/release");
export const PILLION = path.join(programs, "pillion");
export const RELAY = path.join(programs, "relay");
/** Loads a package of tests/node. */
export const require = createRequire(path.join(repository, "tests/node/"));

const TOKEN = "a-token-for-the-benchmark";

const cleanUps = new DisposableStack();
process.on("exit", () => cleanUps.dispose());

export async function until(happened) {
  for (const end = Date.now() + 120_000; !(await happened()); await sleep(10)) {
    if (Date.now() > end) throw new Error(`gave up waiting for ${happened}`);
  }
}

/** An MCP client that adds as little as it can to what is measured. */
export class Client {
  #pending = new Map();
  #lastId = 0;

  constructor(child) {
    this.child = child;
    readline.createInterface({ input: child.stdout }).on("line", (line) => {
      const message = JSON.parse(line);
      this.#pending.get(message.id)?.(message);
      this.#pending.delete(message.id);
    });
  }

  request(method, params = {}) {
    const id = ++this.#lastId;
    this.child.stdin.write(JSON.stringify({ jsonrpc: "2.0", id, method, params }) + "\n");
    return new Promise((resolve) => this.#pending.set(id, resolve));
  }

  async handshake() {
    const clientInfo = { name: "bench", version: "1" };
    await this.request("initialize", { protocolVersion: "2025-11-25", capabilities: {}, clientInfo });
    this.child.stdin.write('{"jsonrpc":"2.0","method":"notifications/initialized"}\n');
    return this;
  }

  /** The answer's text. A failure throws, so that no error is timed as a result. */
  async call(name, input = {}) {
    const { result, error } = await this.request("tools/call", { name, arguments: input });
    if (error || result.isError) throw new Error(`${name}: ${error?.message ?? result.content[0].text}`);
    return result.content[0].text;
  }
}

/** As bare as Client: Node's own HTTP client would cost more than the server does. */
export async function httpClient(url, headers, _meta) {
  const socket = net.connect({ host: url.hostname, port: url.port, noDelay: true }).setEncoding("latin1");
  await once(socket, "connect");
  let received, finish;
  socket.on("data", (data) => {
    received += data;
    const start = received.indexOf("\r\n\r\n") + 4;
    const length = received.slice(0, start).match(/content-length: (\d+)/)?.[1];
    if (length ? received.length >= start + Number(length) : received.endsWith("\r\n0\r\n\r\n")) finish(received);
  });
  let lastId = 0;
  function post(method, params, id) {
    const body = JSON.stringify({ jsonrpc: "2.0", id, method, params: { ...params, _meta } });
    const usual = [`Host: ${url.host}`, `Authorization: Bearer ${TOKEN}`, "Accept: application/json, text/event-stream"];
    const head = [...usual, ...headers, "Content-Type: application/json", `Content-Length: ${Buffer.byteLength(body)}`];
    received = "";
    socket.write(`POST /mcp HTTP/1.1\r\n${head.join("\r\n")}\r\n\r\n${body}`);
    return new Promise((resolve) => (finish = resolve));
  }
  if (!_meta) {
    const greeting = { protocolVersion: "2025-11-25", capabilities: {}, clientInfo: { name: "bench", version: "1" } };
    headers.push((await post("initialize", greeting, 0)).match(/mcp-session-id: \S+/)[0]);
    await post("notifications/initialized");
  }
  return {
    async call(name, input) {
      const response = await post("tools/call", { name, arguments: input }, ++lastId);
      const { result } = JSON.parse(response.match(/\{.*\}/)[0]);
      if (result?.isError !== false) throw new Error(response);
    },
  };
}

/** A scratch workspace with its own home folder. It and its processes end with the benchmark: call process.exit(). */
export class Project {
  constructor() {
    const scratch = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), "pillion-bench-")));
    // A process that was just told to end may still write there.
    cleanUps.defer(() => spawnSync("sh", ["-c", 'rm -rf "$0" || { sleep 1; rm -rf "$0"; }', scratch]));
    this.root = path.join(scratch, "shop");
    fs.mkdirSync(path.join(this.root, "src"), { recursive: true });
    fs.mkdirSync(path.join(this.root, "test"));
    this.env = { PATH: process.env.PATH, HOME: scratch, PILLION_CLOJUREDOCS: path.join(scratch, "clojuredocs.json") };
  }

  write(file, text) {
    fs.mkdirSync(path.dirname(path.join(this.root, file)), { recursive: true });
    fs.writeFileSync(path.join(this.root, file), text);
  }

  read(file) {
    return fs.readFileSync(path.join(this.root, file), "utf8");
  }

  spawn(program, args = []) {
    const child = spawn(program, args, { cwd: this.root, env: this.env, stdio: ["pipe", "pipe", "inherit"] });
    cleanUps.defer(() => child.kill());
    return child;
  }

  /** Runs a program to its end. */
  run(program, args = [], input = "") {
    return spawnSync(program, args, { cwd: this.root, env: this.env, input, encoding: "utf8", maxBuffer: 1 << 28 });
  }

  /** Starts a JVM nREPL with further jars from /usr/share/java, and gives its port. */
  async nrepl(jars = [], { first, options = [] } = {}) {
    this.repl = this.spawn(java, [...options, ...nreplArguments(jars, first)]);
    const file = path.join(this.root, ".nrepl-port");
    const port = () => fs.existsSync(file) && Number(fs.readFileSync(file, "utf8"));
    await until(port);
    return port();
  }

  async serve(...flags) {
    const server = this.spawn(PILLION, ["serve", ...flags]);
    await until(() => this.run(PILLION, ["status"]).status === 0);
    return server;
  }

  /** Serves over HTTP too, and gives the URL. */
  async serveHttp(...flags) {
    this.env.PILLION_HTTP_TOKEN = TOKEN;
    const server = await this.serve("--http", ...flags);
    for await (const line of readline.createInterface({ input: server.stdout })) {
      const url = line.match(/http:\S+/)?.[0];
      if (url) return new URL(url);
    }
  }

  mcp(...flags) {
    return new Client(this.spawn(PILLION, ["mcp", ...flags])).handshake();
  }

  relay() {
    return new Client(this.spawn(RELAY, [".calva/mcp-server/port"])).handshake();
  }
}

export const median = (numbers) => numbers.toSorted((a, b) => a - b)[numbers.length >> 1];

/** The median milliseconds of each named job. They take turns in batches, so that drift and noise fall on all alike. */
export async function race(jobs, { rounds = 10, batch = 20, warmUp = 1 } = {}) {
  const times = Object.fromEntries(Object.keys(jobs).map((name) => [name, []]));
  for (let round = -warmUp; round < rounds; round++) {
    for (const [name, job] of Object.entries(jobs)) {
      for (let turn = 0; turn < batch; turn++) {
        const started = performance.now();
        await job();
        if (round >= 0) times[name].push(performance.now() - started);
      }
    }
  }
  return Object.fromEntries(Object.entries(times).map(([name, all]) => [name, median(all)]));
}

/** Resident memory in MB: now, or with "VmHWM" at its peak. */
export function memory(child, field = "VmRSS") {
  return fs.readFileSync(`/proc/${child.pid}/status`, "utf8").match(`${field}:\\s*(\\d+)`)[1] / 1024;
}

export const figure = (number) => String(Number(number.toPrecision(3)));

/** Prints a row: our figure, and where there is a baseline its figure and the ratio. */
export function report(what, ours, { baseline, against, target, unit = "ms" } = {}) {
  const ratio = ours < baseline ? `${figure(baseline / ours)}x faster than` : `${figure(ours / baseline)}x the time of`;
  const comparison = baseline ? `${ratio} ${against} (${figure(baseline)} ${unit})` : "";
  console.log(`${what.padEnd(52)} ${`${figure(ours)} ${unit}`.padStart(11)}  ${comparison}${target ? `  [target: ${target}]` : ""}`);
}
