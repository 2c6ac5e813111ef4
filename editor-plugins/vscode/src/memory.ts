// What the person chose for one project, kept in VS Code's own state, where no project file reaches.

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
  private readonly key: string;

  constructor(
    private readonly state: vscode.Memento,
    folder: vscode.WorkspaceFolder,
  ) {
    this.key = `project ${folder.uri.toString()}`;
  }

  get choices(): Choices {
    return { ...NOTHING_CHOSEN, ...this.state.get<Choices>(this.key) };
  }

  remember(change: Partial<Choices>): void {
    void this.state.update(this.key, { ...this.choices, ...change });
  }

  rememberMode({ base_mode, evaluation, fixed }: Status): void {
    if (!fixed) this.remember({ mode: base_mode, evaluation });
  }

  forget(): void {
    void this.state.update(this.key, undefined);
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
