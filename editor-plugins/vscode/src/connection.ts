// One `pillion editor` process: JSON lines in and out, and a single report of how it ended.

import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import type { Message } from "./protocol";

const KEPT_STDERR = 2000;
const ADVICE = "Install the .vsix built for this platform, or set pillion.program to the path of pillion.";

export class Connection {
  private readonly child: ChildProcessWithoutNullStreams;
  private partialLine = "";
  private stderr = "";
  private ended = false;

  constructor(
    program: string,
    home: string,
    private readonly onMessage: (message: Message) => void,
    private readonly onEnd: (trouble?: string) => void,
  ) {
    this.child = spawn(program, ["editor", `--plugin=${home}`], { windowsHide: true });
    this.child.stdout.setEncoding("utf8").on("data", (chunk: string) => {
      this.read(chunk);
    });
    this.child.stderr.setEncoding("utf8").on("data", (chunk: string) => {
      this.stderr = (this.stderr + chunk).slice(-KEPT_STDERR);
    });
    // A broken pipe means that the process is gone, which `close` reports.
    this.child.stdin.on("error", () => undefined);
    this.child.on("error", (error: NodeJS.ErrnoException) => {
      this.end(`Cannot run ${program} (${error.code ?? error.message}). ${ADVICE}`);
    });
    this.child.on("close", (code, signal) => {
      this.end(`${program} ended: ${this.stderr.trim() || (signal ?? `exit code ${String(code)}`)}. ${ADVICE}`);
    });
  }

  write(request: object): void {
    // Half a surrogate pair would spoil the whole line.
    const wellFormed = (_key: string, value: unknown): unknown =>
      typeof value === "string" ? value.toWellFormed() : value;
    this.child.stdin.write(JSON.stringify(request, wellFormed) + "\n");
  }

  end(trouble?: string): void {
    if (this.ended) return;
    this.ended = true;
    this.child.stdin.end();
    this.onEnd(trouble);
  }

  // Not `readline`, which also ends a line at U+2028, a character that JSON leaves unescaped.
  private read(chunk: string): void {
    const lines = chunk.split("\n");
    lines[0] = this.partialLine + (lines[0] ?? "");
    this.partialLine = lines.pop() ?? "";
    for (const line of lines) {
      if (!line.startsWith('{"')) this.end(`Check pillion.program: it printed "${line}", which Pillion would not.`);
      if (!this.ended) this.onMessage(JSON.parse(line) as Message);
    }
  }
}
