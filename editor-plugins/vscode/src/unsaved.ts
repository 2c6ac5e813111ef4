// Tells each server which files have unsaved changes, so that no agent edits them on disk.

import * as vscode from "vscode";
import type { Connection } from "./connection";
import type { Projects } from "./projects";

export function reportUnsaved(projects: Projects): vscode.Disposable {
  const told = new WeakMap<Connection, string>();
  const report = (): void => {
    // Every file, not only the project's: the server resolves symlinks, which may lead into it.
    const paths = vscode.workspace.textDocuments
      .filter(({ isDirty, isClosed, uri }) => isDirty && !isClosed && uri.scheme === "file")
      .map(({ uri }) => uri.fsPath);
    const key = paths.join("\0");
    for (const { server } of projects.all) {
      if (!server || (told.get(server.connection) ?? "") === key) continue;
      told.set(server.connection, key);
      server.connection.notify("unsaved", { paths });
    }
  };
  return vscode.Disposable.from(
    projects.onDidChange(report),
    // Opening counts because a document restored from the last session is unsaved from the start.
    vscode.workspace.onDidOpenTextDocument(report),
    vscode.workspace.onDidChangeTextDocument(report),
    vscode.workspace.onDidSaveTextDocument(report),
    vscode.workspace.onDidCloseTextDocument(report),
  );
}
