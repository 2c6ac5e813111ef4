// The status bar: the state of the folder that commands act on, and Interrupt while a long call runs.

import { basename } from "node:path";
import * as vscode from "vscode";
import type { Desk } from "./desk";

export class StatusBar {
  private readonly state = vscode.window.createStatusBarItem("pillion.status", vscode.StatusBarAlignment.Left, -1);
  private readonly stop = vscode.window.createStatusBarItem("pillion.stop", vscode.StatusBarAlignment.Left, 0);
  /** It stays while the person is in a tab of no folder, such as the log. */
  private chosen?: string;

  constructor(
    private readonly desk: Desk,
    subscriptions: vscode.ExtensionContext["subscriptions"],
  ) {
    this.state.name = "Pillion";
    this.state.command = { title: "Pillion", command: "workbench.action.quickOpen", arguments: [">Pillion: "] };
    Object.assign(this.stop, { name: "Pillion: Interrupt", text: "$(stop-circle) Interrupt" });
    this.stop.command = "pillion.interrupt";
    const follow = (editor?: vscode.TextEditor): void => {
      this.show(editor && vscode.workspace.getWorkspaceFolder(editor.document.uri)?.uri.fsPath);
    };
    subscriptions.push(
      this.state,
      this.stop,
      desk.onDidChange(follow.bind(undefined, undefined)),
      vscode.window.onDidChangeActiveTextEditor(follow),
      vscode.commands.registerCommand("pillion.chooseFolder", async () => {
        this.show((await vscode.window.showWorkspaceFolderPick({ placeHolder: "Which folder?" }))?.uri.fsPath);
      }),
    );
    follow(vscode.window.activeTextEditor);
  }

  get folder(): string | undefined {
    return this.desk.folders.find((folder) => folder === this.chosen) ?? this.desk.folders[0];
  }

  private show(chosen?: string): void {
    this.chosen = chosen ?? this.chosen;
    const { folder, desk } = this;
    const status = desk.statuses.get(folder ?? "");
    const server = status?.server;
    const isBusy = Boolean(server?.running.length);
    const icon = isBusy ? "sync~spin" : server ? "plug" : "circle-slash";
    const name = folder && desk.folders.length > 1 ? `Pillion (${basename(folder)})` : "Pillion";
    this.state.text = `$(${icon}) ` + `${name}: ${status?.text ?? "stopped"}`.replaceAll("$(", "\\$(");
    this.state.tooltip = this.stop.tooltip = status?.detail;
    const isOpen = server && status.evaluation;
    this.state.backgroundColor = isOpen ? new vscode.ThemeColor("statusBarItem.warningBackground") : undefined;
    this.state[folder ? "show" : "hide"]();
    this.stop[isBusy ? "show" : "hide"]();
    // The walkthrough ticks its steps off by these.
    const steps = { running: server, repl: server?.repls.length, evaluation: isOpen, evaluated: status?.evaluated };
    for (const [step, isDone] of Object.entries(steps)) {
      void vscode.commands.executeCommand("setContext", `pillion.${step}`, Boolean(isDone));
    }
  }
}
