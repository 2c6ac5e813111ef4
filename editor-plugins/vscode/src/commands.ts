// The palette's commands. Each takes a URI inside the project, or works out which one is meant.

import * as vscode from "vscode";
import { inform, reporting } from "./notices";
import type { Project } from "./project";
import type { Projects } from "./projects";

type Action = (project: Project) => unknown;

/** These can mean any project. */
const FOR_ANY: Record<string, Action> = {
  start: (project) => project.start(),
  toggleEvaluation: (project) => project.toggleEvaluation(),
  forget,
};

/** These mean a running project, if there is one. */
const FOR_RUNNING: Record<string, Action> = {
  stop: (project) => project.stop(),
  copyRelayCommand: (project) => project.copyRelayCommand(),
  showLog: (project) => {
    project.showLog();
  },
  chooseMode,
  setupClient,
  interrupt,
};

export function registerCommands(projects: Projects): vscode.Disposable {
  const register = (actions: Record<string, Action>, candidates: () => Project[]): vscode.Disposable[] =>
    Object.entries(actions).map(([name, action]) =>
      vscode.commands.registerCommand(`pillion.${name}`, (uri: unknown) =>
        reporting(async () => {
          const project = uri instanceof vscode.Uri ? projects.at(uri) : await projects.choose(candidates());
          if (project) await action(project);
        }),
      ),
    );
  return vscode.Disposable.from(
    ...register(FOR_ANY, () => projects.all),
    ...register(FOR_RUNNING, () => (projects.running.length > 0 ? projects.running : projects.all)),
  );
}

async function chooseMode(project: Project): Promise<void> {
  const server = project.requireServer();
  if (!server) return;
  if (server.status.fixed) {
    throw new Error(`The mode is fixed at ${server.status.mode} until Pillion starts without a policy file.`);
  }
  const items = server.modes.map(({ name, description }) => ({
    label: name,
    description: name === server.status.mode ? "current" : undefined,
    detail: description,
  }));
  const picked = await vscode.window.showQuickPick(items, { placeHolder: "What may agents do?" });
  if (picked) project.steered(await server.connection.request("mode", { mode: picked.label }));
}

async function setupClient(project: Project): Promise<void> {
  const server = project.requireServer();
  if (!server) return;
  const items = server.clients.flatMap(({ name, title, ...has }) => [
    ...(has.project ? [{ label: title, description: "this project", name, global: false }] : []),
    ...(has.global ? [{ label: title, description: "all projects", name, global: true }] : []),
  ]);
  const picked = await vscode.window.showQuickPick(items, { placeHolder: "Which MCP client?" });
  if (!picked) return;
  const { message, path } = await server.connection.request("setup", {
    client: picked.name,
    global: picked.global,
  });
  inform(message, { "Open File": () => vscode.window.showTextDocument(vscode.Uri.file(path)) });
}

async function interrupt(project: Project): Promise<void> {
  const server = project.requireServer();
  if (server) inform((await server.connection.request("interrupt", {})).message);
}

function forget(project: Project): void {
  project.memory.forget();
  inform(`Pillion will start afresh in ${project.folder.name}, and ask again about its settings.`);
}
