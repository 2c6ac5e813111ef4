// One project's settings. A value from the project's own files counts only once the person allows it.

import * as vscode from "vscode";
import type { EvaluationSetting, Memory } from "./memory";

const MEANINGS = {
  allowEvaluation: "Agents could run any code in your REPL and edit source files.",
  autoStart: "Pillion would start whenever this project opens.",
  toolsets: "Agents would get these toolsets.",
  launchCommand: "Pillion would run this command to start a REPL.",
  portFile: "Agents would use the REPL whose port is in this file.",
  policyFile: "Agents could evaluate whatever this policy file allows.",
};

type Name = keyof typeof MEANINGS;

/** The settings that the server reads when it starts. */
export const START_SETTINGS: Name[] = ["toolsets", "launchCommand", "portFile", "policyFile"];

export class Settings {
  private asking: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly folder: vscode.WorkspaceFolder,
    private readonly memory: Memory,
  ) {}

  /** Asks about each of these that the project sets to a value not yet answered for. */
  async confirm(...names: Name[]): Promise<void> {
    for (const name of names) {
      if (this.unanswered(name) === undefined) continue;
      // In turn, so that two callers do not put the same question.
      const asked = this.asking.then(() => this.ask(name));
      this.asking = asked.catch(() => undefined);
      await asked;
    }
  }

  get autoStart(): boolean {
    return this.value("autoStart") === true;
  }

  get evaluation(): EvaluationSetting {
    const project = this.allowed("allowEvaluation");
    return {
      own: this.inspect("allowEvaluation").own === true,
      project: project === undefined ? undefined : project === true,
    };
  }

  /** The flags of `pillion editor`. */
  flags(): string[] {
    const { mode, evaluation } = this.memory.choices;
    const policy = this.text("policyFile");
    const options = {
      cwd: this.folder.uri.fsPath,
      mode: policy ? "restricted" : mode,
      config: policy,
      toolsets: this.text("toolsets"),
      launch: this.text("launchCommand"),
      "port-file": this.text("portFile"),
    };
    const flags = Object.entries(options).flatMap(([flag, value]) => (value ? [`--${flag}=${value}`] : []));
    return evaluation && !policy ? [...flags, "--evaluation"] : flags;
  }

  // Values are `unknown` because VS Code does not enforce a setting's declared type.
  private inspect(name: Name): { own: unknown; project: unknown } {
    const found = vscode.workspace.getConfiguration("pillion", this.folder).inspect(name);
    return {
      own: found?.globalValue ?? found?.defaultValue,
      project: found?.workspaceFolderValue ?? found?.workspaceValue ?? undefined,
    };
  }

  private value(name: Name): unknown {
    return this.allowed(name) ?? this.inspect(name).own;
  }

  private text(name: Name): string {
    const value = this.value(name);
    if (typeof value === "string") return value.trim();
    if (Array.isArray(value) && name === "toolsets") return value.join(",");
    throw new Error(`The setting pillion.${name} cannot be ${JSON.stringify(value)}.`);
  }

  private allowed(name: Name): unknown {
    const { project } = this.inspect(name);
    if (project === undefined || isHarmless(name, project)) return project;
    return this.memory.choices.answers[question(name, project)] ? project : undefined;
  }

  private unanswered(name: Name): string | undefined {
    const { project } = this.inspect(name);
    if (project === undefined || isHarmless(name, project)) return undefined;
    const asked = question(name, project);
    return asked in this.memory.choices.answers ? undefined : asked;
  }

  private async ask(name: Name): Promise<void> {
    const asked = this.unanswered(name);
    if (asked === undefined) return;
    // Refusing comes first: it is the button that a stray Enter presses.
    const answer = await vscode.window.showWarningMessage(
      `Use this setting from the project ${this.folder.name}?`,
      { modal: true, detail: `${asked}\n\n${MEANINGS[name]}` },
      "Don't Allow",
      "Allow",
    );
    if (answer === undefined) return;
    this.memory.remember({ answers: { ...this.memory.choices.answers, [asked]: answer === "Allow" } });
  }
}

function isHarmless(name: Name, value: unknown): boolean {
  return value === false && (name === "allowEvaluation" || name === "autoStart");
}

function question(name: Name, value: unknown): string {
  return `"pillion.${name}": ${JSON.stringify(value)}`;
}
