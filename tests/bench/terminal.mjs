// `repl_send` to Python, against the least that anything built on tmux can do.
import { spawnSync } from "node:child_process";
import path from "node:path";
import { PILLION, Project, race, report, until } from "./lib.mjs";

const project = new Project();
const socket = path.join(project.env.HOME, "tmux");
Object.assign(project.env, { PILLION_TMUX_SOCKET: socket, PATH: "/usr/bin:/bin", SHELL: "/bin/sh" });
const tmux = (...args) => spawnSync("tmux", ["-S", socket, ...args], { env: project.env, encoding: "utf8" }).stdout;
process.prependListener("exit", () => tmux("kill-server"));

const client = await project.mcp("--mode", "dev", "--toolsets", "terminal");
await client.call("repl_start", { target: "python" });
tmux("new-session", "-d", "-s", "bare", "-x", "200", "-y", "50", "python3");
await until(() => tmux("capture-pane", "-p", "-t", "bare").includes(">>>"));

async function send(code, ending) {
  const answer = await client.call("repl_send", { target: "python", code });
  if (!answer.endsWith(ending)) throw new Error(`unexpected answer: ${answer.slice(-200)}`);
}

const small = await race({
  ours: () => send("1+1", "2"),
  // It does not even wait for the answer.
  bare: () => {
    tmux("send-keys", "-t", "bare", "1+1", "Enter");
    tmux("capture-pane", "-p", "-t", "bare");
  },
});
report("repl_send: 1+1 in Python", small.ours, { baseline: small.bare, against: "send-keys + capture-pane", target: "at most 3x" });

const flood = "print('\\n'.join(map(str, range(100000))))";
const large = await race(
  {
    ours: () => send(flood, "99999"),
    bare: () => {
      const done = `__import__('os').system('tmux -S ${socket} wait-for -S printed')`;
      tmux("send-keys", "-t", "bare", `${flood}; ${done}`, "Enter", ";", "wait-for", "printed");
      tmux("capture-pane", "-p", "-t", "bare");
    },
  },
  { rounds: 5, batch: 1 },
);
report("repl_send: 100,000 lines of output", large.ours, { baseline: large.bare, against: "printing them in tmux" });

const shell = await race(
  { ours: () => project.run(PILLION, ["repl", "status"]), bare: () => tmux("capture-pane", "-p", "-t", "bare") },
  { batch: 5 },
);
report("pillion repl status", shell.ours, { baseline: shell.bare, against: "capture-pane" });
process.exit();
