// One `pillion editor` process: JSON lines in and out, and a single report of how it ended.

import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import type { CancellationToken } from "vscode";
import { MAX_LINE_BYTES, type Methods, type Reply, type ServerEvent, type Stopped } from "./protocol";

const KEPT_STDERR = 2000;

interface Waiting {
  resolve(result: unknown): void;
  reject(error: Error): void;
}

export class Connection {
  private readonly child: ChildProcessWithoutNullStreams;
  private readonly waiting = new Map<number, Waiting>();
  private nextId = 1;
  private partialLine = "";
  private stderr = "";
  private ended = false;

  /** `onEvent` hears `stopped` exactly once, and last, however the process ends. */
  constructor(
    program: string,
    args: string[],
    private readonly onEvent: (event: ServerEvent) => void,
  ) {
    this.child = spawn(program, ["editor", ...args], { windowsHide: true });
    this.child.stdout.setEncoding("utf8").on("data", (chunk: string) => {
      this.read(chunk);
    });
    this.child.stderr.setEncoding("utf8").on("data", (chunk: string) => {
      this.stderr = (this.stderr + chunk).slice(-KEPT_STDERR);
    });
    // A broken pipe means that the process is gone, which `close` reports.
    this.child.stdin.on("error", () => undefined);
    this.child.on("error", (error: NodeJS.ErrnoException) => {
      this.end(
        "failed",
        `Cannot run ${program} (${error.code ?? error.message}). Install the .vsix built for this platform, ` +
          "or set pillion.program to the path of pillion.",
      );
    });
    this.child.on("close", (code, signal) => {
      const cause = this.stderr.trim() || (signal ?? `exit code ${String(code)}`);
      this.end("crashed", `Pillion ended unexpectedly. Check its settings and start it again. Cause: ${cause}`);
    });
  }

  request<M extends keyof Methods>(
    method: M,
    params: Methods[M]["params"],
    token?: CancellationToken,
  ): Promise<Methods[M]["result"]> {
    const id = this.nextId++;
    const cancellation = token?.onCancellationRequested(() => {
      this.notify("cancel", { id });
    });
    return new Promise<Methods[M]["result"]>((resolve, reject) => {
      if (this.ended) throw new Error("Pillion is not running.");
      this.write({ id, method, params });
      this.waiting.set(id, { resolve, reject });
    }).finally(() => {
      cancellation?.dispose();
    });
  }

  notify(method: "cancel" | "output" | "stop" | "unsaved", params: object = {}): void {
    if (!this.ended) this.write({ method, params });
  }

  /** Leaves the server, which runs on if another editor uses it. */
  leave(): void {
    this.end("stopped", "This window has left Pillion.");
  }

  private write(request: object): void {
    // The server could not match its complaint about half a surrogate pair to the request.
    const line = JSON.stringify(request, (_key, value: unknown) =>
      typeof value === "string" ? value.toWellFormed() : value,
    );
    if (Buffer.byteLength(line) >= MAX_LINE_BYTES) throw new Error("The input is over 16 MiB.");
    this.child.stdin.write(line + "\n");
  }

  // Not `readline`, which also ends a line at U+2028, a character that JSON leaves unescaped.
  private read(chunk: string): void {
    const lines = chunk.split("\n");
    lines[0] = this.partialLine + (lines[0] ?? "");
    this.partialLine = lines.pop() ?? "";
    for (const line of lines) {
      if (!this.ended) this.receive(line);
    }
  }

  private receive(line: string): void {
    const message = parse(line);
    if (!message) {
      const start = line.slice(0, 200);
      this.end("failed", `Check pillion.program: it printed "${start}", which Pillion would not.`);
    } else if (!("event" in message)) {
      this.settle(message);
    } else if (message.event === "stopped") {
      this.end(message.reason, message.message);
    } else {
      this.onEvent(message);
    }
  }

  private settle({ id, result, error }: Reply): void {
    if (id === null) return;
    const waiting = this.waiting.get(id);
    this.waiting.delete(id);
    if (error === undefined) waiting?.resolve(result);
    else waiting?.reject(new Error(error));
  }

  private end(reason: Stopped["reason"], message: string): void {
    if (this.ended) return;
    this.ended = true;
    this.child.kill();
    for (const waiting of this.waiting.values()) {
      waiting.reject(new Error(`Pillion stopped before it answered; the outcome is unknown. ${message}`));
    }
    this.waiting.clear();
    this.onEvent({ event: "stopped", reason, message });
  }
}

function parse(line: string): ServerEvent | Reply | undefined {
  try {
    const value: unknown = JSON.parse(line);
    return typeof value === "object" && value ? (value as ServerEvent | Reply) : undefined;
  } catch {
    return undefined;
  }
}
