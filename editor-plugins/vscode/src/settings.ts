// Hands the settings to Pillion, and keeps the "Allow Evaluation" box as it says.

import * as vscode from "vscode";
import type { Desk } from "./desk";
import { reporting } from "./notices";

const NAMES: Record<string, string> = {
  allow_evaluation: "allowEvaluation",
  only_chosen: "onlyChosenProjects",
  auto_start: "autoStart",
  toolsets: "toolsets",
  launch: "launchCommand",
  port_file: "portFile",
  policy_file: "policyFile",
};

const settingsOf = (folder?: string): vscode.WorkspaceConfiguration =>
  vscode.workspace.getConfiguration("pillion", folder ? vscode.Uri.file(folder) : null);
const isTicked = (name: string): boolean => settingsOf().inspect(name)?.globalValue === true;

async function tick(name: string, ticked: boolean): Promise<void> {
  if (isTicked(name) !== ticked) await settingsOf().update(name, ticked || undefined, true);
}

function read(folder: string): object {
  const own: Record<string, unknown> = {};
  const project: Record<string, unknown> = {};
  for (const [key, name] of Object.entries(NAMES)) {
    const found = settingsOf(folder).inspect(name);
    own[key] = found?.globalValue;
    project[key] = found?.workspaceFolderValue ?? found?.workspaceValue;
  }
  return { own, project, has_box: true };
}

/** On the tab where the value that counts is. With no `key`, all of Pillion's settings. */
export async function openSetting(key: string, folder: string): Promise<void> {
  const name = NAMES[key];
  const found = name ? settingsOf(folder).inspect(name) : undefined;
  const tab = (found?.workspaceFolderValue ?? found?.workspaceValue) === undefined ? "" : "Workspace";
  const query = name ? `@id:pillion.${name}` : "@ext:pillion.pillion";
  await vscode.commands.executeCommand(`workbench.action.open${tab}Settings`, { query });
}

export function shareSettings(desk: Desk): vscode.Disposable {
  // In turn, so that Pillion never hears of the box while it is half changed.
  let turn = Promise.resolve();
  const inTurn = (action: () => unknown): Promise<void> => (turn = turn.then(() => reporting(action)));
  const share = (folders: string[], echo = false): void => {
    for (const folder of folders) desk.tell("settings", { ...read(folder), echo }, folder);
  };
  return vscode.Disposable.from(
    desk.on("settings", (_, folder) =>
      inTurn(() => {
        share([folder]);
      }),
    ),
    vscode.workspace.onDidChangeConfiguration((change) => {
      if (!change.affectsConfiguration("pillion")) return;
      void inTurn(async () => {
        share([...desk.statuses.keys()]);
        // The next tick that the person makes is for all projects again.
        const isCleared = change.affectsConfiguration("pillion.allowEvaluation") && !isTicked("allowEvaluation");
        if (isCleared && vscode.window.state.focused) await tick("onlyChosenProjects", false);
      });
    }),
    desk.on("box", ({ ticked }) =>
      inTurn(async () => {
        if (ticked === isTicked("allowEvaluation")) return;
        // In this order the box never stands for all projects.
        if (ticked) await tick("onlyChosenProjects", true);
        await tick("allowEvaluation", ticked);
        await tick("onlyChosenProjects", ticked);
        share([...desk.statuses.keys()], ticked === isTicked("allowEvaluation"));
      }),
    ),
  );
}
