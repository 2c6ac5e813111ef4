// The window's projects, one for each workspace folder, and which of them a command means.

import * as vscode from "vscode";
import { reporting } from "./notices";
import { Programs } from "./programs";
import { Project } from "./project";

export class Projects {
  private readonly byUri = new Map<string, Project>();
  private readonly changes = new vscode.EventEmitter<void>();
  private readonly programs: Programs;
  /** Fires when a project comes or goes, or its server's state changes. */
  readonly onDidChange = this.changes.event;

  constructor(private readonly context: vscode.ExtensionContext) {
    this.programs = new Programs(context);
    context.subscriptions.push(
      this,
      vscode.workspace.onDidChangeWorkspaceFolders(() => {
        this.followFolders();
      }),
      vscode.workspace.onDidGrantWorkspaceTrust(() => {
        this.forEach((project) => project.autoStart());
      }),
      vscode.workspace.onDidChangeConfiguration((change) => {
        this.forEach((project) => project.settingsChanged(change));
      }),
    );
    this.followFolders();
  }

  get all(): Project[] {
    return [...this.byUri.values()];
  }

  get running(): Project[] {
    return this.all.filter((project) => project.server);
  }

  /** The project that holds `uri`. */
  at(uri: vscode.Uri | undefined): Project | undefined {
    const folder = uri && vscode.workspace.getWorkspaceFolder(uri);
    return folder && this.byUri.get(folder.uri.toString());
  }

  /** The only one of `candidates`, or the person's pick, with the active file's project first. */
  async choose(candidates: Project[]): Promise<Project | undefined> {
    if (candidates.length === 0) throw new Error("Pillion needs a project. Open a folder first.");
    if (candidates.length === 1) return candidates[0];
    const active = this.at(vscode.window.activeTextEditor?.document.uri);
    const items = candidates
      .map((project) => ({ label: project.folder.name, description: project.summary, project }))
      .sort((a, b) => Number(b.project === active) - Number(a.project === active));
    return (await vscode.window.showQuickPick(items, { placeHolder: "Which project?" }))?.project;
  }

  dispose(): void {
    for (const project of this.all) project.dispose();
    this.changes.dispose();
  }

  private forEach(action: (project: Project) => Promise<void>): void {
    for (const project of this.all) void reporting(() => action(project));
  }

  private followFolders(): void {
    const folders = (vscode.workspace.workspaceFolders ?? []).filter(({ uri }) => uri.scheme === "file");
    const open = new Map(folders.map((folder) => [folder.uri.toString(), folder]));
    for (const [uri, project] of this.byUri) {
      if (open.has(uri)) continue;
      this.byUri.delete(uri);
      project.dispose();
    }
    for (const [uri, folder] of open) {
      if (this.byUri.has(uri)) continue;
      const project = new Project(folder, this.context.globalStorageUri, this.programs, () => {
        this.changes.fire();
      });
      this.byUri.set(uri, project);
      void reporting(() => project.autoStart());
    }
    this.changes.fire();
  }
}
