// What the person chose for one project, kept in VS Code's own storage, where no project file reaches.
//
// One small file a project. `globalState` is written later and as a whole, so windows could undo each other's choices.

import { createHash } from "node:crypto";
import * as fs from "node:fs";
import * as path from "node:path";
import type * as vscode from "vscode";
import type { Status } from "./protocol";

/** The evaluation setting: the person's own value, and the project's if it may count. */
export interface EvaluationSetting {
  own: boolean;
  project?: boolean;
}

export interface Choices {
  /** The mode while evaluation is off. */
  mode: string;
  evaluation: boolean;
  /** The setting as last seen, so that a change made while the project was closed is noticed. */
  setting: EvaluationSetting;
  /** Whether each value that the project's settings asked for was allowed. */
  answers: Record<string, boolean>;
}

const NOTHING_CHOSEN: Choices = {
  mode: "inspect",
  evaluation: false,
  setting: { own: false },
  answers: {},
};

export class Memory {
  private readonly file: string;

  constructor(
    storage: vscode.Uri,
    private readonly folder: vscode.WorkspaceFolder,
  ) {
    const name = createHash("sha256").update(folder.uri.fsPath).digest("hex");
    this.file = path.join(storage.fsPath, "projects", `${name}.json`);
  }

  /** Read each time, since another window may have changed it. */
  get choices(): Choices {
    if (!fs.existsSync(this.file)) return NOTHING_CHOSEN;
    try {
      return { ...NOTHING_CHOSEN, ...(JSON.parse(fs.readFileSync(this.file, "utf8")) as Partial<Choices>) };
    } catch (error) {
      throw new Error(`Cannot read ${this.file}. Run "Pillion: Forget This Project's Choices".`, { cause: error });
    }
  }

  remember(change: Partial<Choices>): void {
    const fresh = `${this.file}.${String(process.pid)}`;
    fs.mkdirSync(path.dirname(fresh), { recursive: true });
    fs.writeFileSync(fresh, JSON.stringify({ ...this.choices, ...change, folder: this.folder.uri.fsPath }));
    fs.renameSync(fresh, this.file);
  }

  rememberMode({ base_mode, evaluation, fixed }: Status): void {
    if (!fixed) this.remember({ mode: base_mode, evaluation });
  }

  forget(): void {
    fs.rmSync(this.file, { force: true });
  }

  /**
   * Lets a changed setting overrule the last toggle. Gives the evaluation state that the change
   * asks for, or nothing if it asks for none.
   */
  follow(setting: EvaluationSetting): boolean | undefined {
    const evaluation = wish(this.choices.setting, setting);
    this.remember(evaluation === undefined ? { setting } : { setting, evaluation });
    return evaluation;
  }
}

function wish(before: EvaluationSetting, now: EvaluationSetting): boolean | undefined {
  if (now.project !== undefined) return now.project === before.project ? undefined : now.project;
  if (now.own !== before.own) return now.own;
  // A value that leaves the project's file can take a permission with it, but never gives one.
  return before.project === true && !now.own ? false : undefined;
}
