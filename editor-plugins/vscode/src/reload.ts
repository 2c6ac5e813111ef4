// Reloads a clean document whose file has changed. VS Code's own watcher can miss that, as in a folder made a moment
// before, and the next save would then undo an agent's edit.

import * as fs from "node:fs";
import * as vscode from "vscode";
import type { Projects } from "./projects";

const LOOK_EVERY_MS = 200;

export function followFiles(projects: Projects): vscode.Disposable {
  const watches = new Map<vscode.TextDocument, () => void>();
  const follow = (open: readonly vscode.TextDocument[]): void => {
    const wanted = open.filter(({ uri, isClosed }) => uri.scheme === "file" && !isClosed && projects.at(uri)?.server);
    for (const [document, look] of watches) {
      if (wanted.includes(document)) continue;
      fs.unwatchFile(document.uri.fsPath, look);
      watches.delete(document);
    }
    for (const document of wanted.filter((document) => !watches.has(document))) {
      const look = (): void => void reload(document).catch(() => undefined);
      watches.set(document, look);
      fs.watchFile(document.uri.fsPath, { interval: LOOK_EVERY_MS }, look);
      setTimeout(look, LOOK_EVERY_MS);
    }
  };
  const refresh = (): void => {
    follow(vscode.workspace.textDocuments);
  };
  return vscode.Disposable.from(
    projects.onDidChange(refresh),
    vscode.workspace.onDidOpenTextDocument(refresh),
    vscode.workspace.onDidCloseTextDocument(refresh),
    new vscode.Disposable(() => {
      follow([]);
    }),
  );
}

/** Fails if the file is gone or the person has typed, and then there is nothing to do. */
async function reload(document: vscode.TextDocument): Promise<void> {
  const { uri, encoding } = document;
  const saved = await vscode.workspace.decode(await fs.promises.readFile(uri.fsPath), { encoding });
  if (document.isDirty || saved === document.getText()) return;
  // Only a change of encoding has VS Code read a document again, shown or not. An unknown one means the default.
  await vscode.workspace.openTextDocument(uri, { encoding: "default" });
  await vscode.workspace.openTextDocument(uri, { encoding });
}
