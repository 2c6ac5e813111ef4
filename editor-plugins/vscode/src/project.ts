// One project folder and its server: starting, following its events, stopping.

import * as vscode from "vscode";
import { Connection } from "./connection";
import { Memory } from "./memory";
import { complain, inform, reporting } from "./notices";
import type { Programs } from "./programs";
import { type Hello, PROTOCOL, type ServerEvent, type Status, type Steered, type Stopped } from "./protocol";
import { Settings, START_SETTINGS } from "./settings";

const STOP_PATIENCE_MS = 10_000;

/** A server that has said hello. `status` is kept current. */
export interface Server extends Pick<Hello, "status" | "modes" | "clients"> {
  connection: Connection;
}

export class Project {
  readonly memory: Memory;
  server?: Server;
  private readonly settings: Settings;
  private log?: vscode.OutputChannel;
  private connection?: Connection;
  private starting?: Promise<void>;
  private closed = false;
  /** Wakes `start` or `stop`, which wait for the server to arrive or go. */
  private waiters: (() => void)[] = [];

  constructor(
    readonly folder: vscode.WorkspaceFolder,
    storage: vscode.Uri,
    private readonly programs: Programs,
    private readonly onChange: () => void,
  ) {
    this.memory = new Memory(storage, folder);
    this.settings = new Settings(folder, this.memory);
  }

  get summary(): string {
    return this.server?.status.text ?? (this.connection ? "starting" : "stopped");
  }

  async autoStart(): Promise<void> {
    if (!vscode.workspace.isTrusted || !(await isClojureProject(this.folder))) return;
    await this.settings.confirm("autoStart");
    if (this.settings.autoStart && !this.connection) await this.start();
  }

  async start(): Promise<void> {
    if (!vscode.workspace.isTrusted) {
      complain("Pillion starts only in a trusted workspace.", {
        "Manage Workspace Trust": () => vscode.commands.executeCommand("workbench.trust.manage"),
      });
    } else if (this.server) {
      this.announce(`Pillion is already running: ${this.summary}.`);
    } else {
      this.starting ??= this.connect().finally(() => (this.starting = undefined));
      await this.starting;
    }
  }

  async stop(): Promise<void> {
    const { connection } = this;
    if (!connection) return;
    if (!this.server) {
      connection.leave();
      return;
    }
    const timer = setTimeout(() => {
      connection.leave();
    }, STOP_PATIENCE_MS);
    connection.notify("stop");
    await this.nextArrivalOrEnd();
    clearTimeout(timer);
  }

  /** The server; if there is none, offers to start it. */
  requireServer(): Server | undefined {
    if (!this.server) {
      inform(`Pillion is not running in ${this.folder.name}.`, { Start: () => this.start() });
    }
    return this.server;
  }

  async toggleEvaluation(): Promise<void> {
    if (this.connection) {
      this.steered(await this.connection.request("evaluation", {}));
      return;
    }
    this.memory.follow(this.settings.evaluation);
    const evaluation = !this.memory.choices.evaluation;
    this.memory.remember({ evaluation });
    inform(`Evaluation will be ${evaluation ? "on" : "off"} when Pillion starts in ${this.folder.name}.`, {
      Start: () => this.start(),
    });
  }

  /** Shows and remembers the answer to the person's choice of mode. */
  steered({ message, status }: Steered): void {
    this.memory.rememberMode(status);
    inform(message);
  }

  async copyRelayCommand(): Promise<void> {
    const server = this.requireServer();
    if (!server) return;
    await vscode.env.clipboard.writeText(server.status.relay.text);
    inform(`Copied: ${server.status.relay.text}`);
  }

  async settingsChanged(change: vscode.ConfigurationChangeEvent): Promise<void> {
    const changed = (name: string): boolean => change.affectsConfiguration(`pillion.${name}`, this.folder);
    if (!this.connection) return;
    if (START_SETTINGS.some(changed)) {
      inform(`Restart Pillion in ${this.folder.name} to use the new settings.`, {
        Restart: () => this.stop().then(() => this.start()),
      });
    }
    if (changed("allowEvaluation")) {
      await this.settings.confirm("allowEvaluation");
      await this.followEvaluationSetting();
    }
  }

  showLog(): void {
    this.channel().show(true);
  }

  dispose(): void {
    this.closed = true;
    this.connection?.leave();
    this.log?.dispose();
  }

  private async followEvaluationSetting(): Promise<void> {
    const on = this.memory.follow(this.settings.evaluation);
    if (on === undefined || !this.connection) return;
    this.steered(await this.connection.request("evaluation", { on }));
  }

  private async connect(): Promise<void> {
    const program = await this.programs.pillion();
    await this.settings.confirm("allowEvaluation", ...START_SETTINGS);
    if (this.closed) return;
    this.memory.follow(this.settings.evaluation);
    this.connection = new Connection(program, this.settings.flags(), (event) => {
      void reporting(() => {
        this.receive(event);
      });
    });
    this.onChange();
    await this.nextArrivalOrEnd();
  }

  private receive(event: ServerEvent): void {
    switch (event.event) {
      case "log":
        this.channel().appendLine(event.text);
        return;
      case "hello":
        this.arrived(event);
        break;
      case "status":
        this.update(event.status);
        return;
      case "stopped":
        this.ended(event);
        break;
    }
    this.onChange();
  }

  private arrived({ protocol, version, message, status, modes, clients }: Hello): void {
    if (!this.connection) return;
    if (protocol !== PROTOCOL) {
      this.connection.leave();
      complain(`This extension does not fit Pillion ${version}. Install both from one version.`);
      return;
    }
    this.server = { connection: this.connection, status, modes, clients };
    this.channel().appendLine(message);
    this.announce(message);
    this.wake();
  }

  /** Only a change is remembered: the mode that a joined server was in is nobody's choice here. */
  private update(status: Status): void {
    if (!this.server) return;
    const before = this.server.status;
    this.server.status = status;
    this.onChange();
    if (status.mode !== before.mode || status.base_mode !== before.base_mode) this.memory.rememberMode(status);
  }

  private ended({ reason, message }: Stopped): void {
    this.connection = undefined;
    this.server = undefined;
    this.wake();
    if (this.closed) return;
    this.channel().appendLine(message);
    if (reason === "stopped") return;
    complain(message, {
      "Start Again": () => this.start(),
      "Open Settings": () => vscode.commands.executeCommand("workbench.action.openSettings", "@ext:pillion.pillion"),
    });
  }

  private announce(message: string): void {
    inform(message, {
      "Copy Relay Command": () => this.copyRelayCommand(),
      "Set Up MCP Client": () => vscode.commands.executeCommand("pillion.setupClient", this.folder.uri),
    });
  }

  private channel(): vscode.OutputChannel {
    return (this.log ??= vscode.window.createOutputChannel(`Pillion: ${this.folder.name}`, "log"));
  }

  private nextArrivalOrEnd(): Promise<void> {
    return new Promise((resolve) => this.waiters.push(resolve));
  }

  private wake(): void {
    for (const resolve of this.waiters.splice(0)) resolve();
  }
}

/** A multi-root workspace has other folders too, and those get no server unasked. */
async function isClojureProject(folder: vscode.WorkspaceFolder): Promise<boolean> {
  const pattern = new vscode.RelativePattern(folder, "**/*.{clj,cljc,cljs,edn,bb,lpy}");
  return (await vscode.workspace.findFiles(pattern, "**/node_modules/**", 1)).length > 0;
}
