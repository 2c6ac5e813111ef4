// The palette's commands, and the notices, questions and lists that Pillion answers with.

import * as vscode from "vscode";
import type { Desk } from "./desk";
import { notify } from "./notices";
import { openSetting } from "./settings";
import type { StatusBar } from "./status-bar";

const METHODS = {
  start: "start",
  stop: "stop",
  restart: "restart",
  toggleEvaluation: "evaluation",
  chooseMode: "mode",
  copyRelayCommand: "copy",
  setupClient: "setup",
  showLog: "log",
  showChanges: "changes",
  undoChanges: "undo",
  interrupt: "interrupt",
  forget: "forget",
};

export function registerCommands(desk: Desk, bar: StatusBar): vscode.Disposable {
  return vscode.Disposable.from(
    // Each takes a URI inside the project, or means the one that the status bar shows.
    ...Object.entries(METHODS).map(([name, method]) =>
      vscode.commands.registerCommand(`pillion.${name}`, (uri: unknown) => {
        const folder = uri instanceof vscode.Uri ? vscode.workspace.getWorkspaceFolder(uri)?.uri.fsPath : bar.folder;
        if (folder) desk.send(method, {}, folder);
        else void notify("error", "Pillion needs a project. Open a folder first.", []);
      }),
    ),
    desk.on("notice", async ({ level, message, actions }, folder) => {
      const action = await notify(level, message, actions);
      if (!action) return;
      if ("method" in action) desk.send(action.method, action.params, folder);
      else if ("file" in action) await vscode.window.showTextDocument(vscode.Uri.file(action.file));
      else await openSetting(action.setting, folder);
    }),
    desk.on("question", async ({ question, message, detail }, folder) => {
      // Refusing comes first: it is the button that a stray Enter presses.
      const answer = await vscode.window.showWarningMessage(message, { modal: true, detail }, "Don't Allow", "Allow");
      desk.send("answer", { question, allow: answer && answer === "Allow" }, folder);
    }),
    desk.on("choose", async ({ prompt, items }, folder) => {
      const item = await vscode.window.showQuickPick(items, { placeHolder: prompt, matchOnDetail: true });
      if (item) desk.send(item.method, item.params, folder);
    }),
    desk.on("copy", ({ text }) => vscode.env.clipboard.writeText(text)),
  );
}
