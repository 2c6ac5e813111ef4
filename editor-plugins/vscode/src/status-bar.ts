// The status bar item: the state of the active file's project, and a way to the commands.

import * as vscode from "vscode";
import type { Project } from "./project";
import type { Projects } from "./projects";

export function showStatus(projects: Projects): vscode.Disposable {
  const item = vscode.window.createStatusBarItem("pillion.status", vscode.StatusBarAlignment.Left);
  item.name = "Pillion";
  item.command = { title: "Pillion's commands", command: "workbench.action.quickOpen", arguments: [">Pillion: "] };

  const refresh = (): void => {
    const { all, running } = projects;
    const project = projects.at(vscode.window.activeTextEditor?.document.uri) ?? running[0] ?? all[0];
    if (!project) {
      item.hide();
      return;
    }
    const name = all.length > 1 ? `Pillion (${project.folder.name})` : "Pillion";
    item.text = `$(${project.server ? "plug" : "circle-slash"}) ${name}: ${project.summary}`;
    item.tooltip = all.map(describe).join("\n");
    item.backgroundColor = project.server?.status.evaluation
      ? new vscode.ThemeColor("statusBarItem.warningBackground")
      : undefined;
    item.show();
  };
  refresh();
  return vscode.Disposable.from(
    item,
    projects.onDidChange(refresh),
    vscode.window.onDidChangeActiveTextEditor(refresh),
  );
}

function describe(project: Project): string {
  const agents = project.server?.status.agents ?? [];
  return `${project.folder.name}: ${project.summary}${agents.length > 0 ? ` (${agents.join(", ")})` : ""}`;
}
