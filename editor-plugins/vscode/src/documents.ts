// Tells Pillion which files are open and unsaved, and shows their changes on disk and lint's findings in them.

import { readFile } from "node:fs/promises";
import * as vscode from "vscode";
import type { Desk } from "./desk";
import type { Finding } from "./protocol";

/** These run clj-kondo, the first by way of clojure-lsp. */
const LINTERS = ["betterthantomorrow.calva", "borkdude.clj-kondo"];

const openFiles = (): vscode.TextDocument[] =>
  vscode.workspace.textDocuments.filter(({ uri, isClosed }) => uri.scheme === "file" && !isClosed);

export function followDocuments(desk: Desk): vscode.Disposable {
  const problems = vscode.languages.createDiagnosticCollection("pillion");
  let told = "";
  const report = (): void => {
    const wanted = vscode.workspace.getConfiguration("pillion").get("diagnostics");
    const lint = wanted === "on" || (wanted === "auto" && !LINTERS.some((id) => vscode.extensions.getExtension(id)));
    const files = openFiles().map(({ uri, isDirty }) => ({ path: uri.fsPath, unsaved: isDirty, lint }));
    if (told !== (told = JSON.stringify(files))) desk.tell("files", { files });
  };
  return vscode.Disposable.from(
    problems,
    // A project has opened, perhaps in a new process.
    desk.on("settings", () => {
      told = "";
      report();
    }),
    vscode.workspace.onDidOpenTextDocument(report),
    vscode.workspace.onDidChangeTextDocument(report),
    vscode.workspace.onDidSaveTextDocument(report),
    vscode.workspace.onDidCloseTextDocument(report),
    vscode.workspace.onDidChangeConfiguration(report),
    desk.on("changed", ({ paths }) => {
      return Promise.allSettled(openFiles().flatMap((file) => (paths.includes(file.uri.fsPath) ? [reload(file)] : [])));
    }),
    desk.on("diagnostics", ({ path, findings }) => {
      problems.set(vscode.Uri.file(path), findings.map(diagnostic));
    }),
  );
}

/** VS Code's own watcher can miss a change. This fails if the file is gone or the person has typed, as it should. */
async function reload(document: vscode.TextDocument): Promise<void> {
  const { uri, encoding } = document;
  const saved = await vscode.workspace.decode(await readFile(uri.fsPath), { encoding });
  if (document.isDirty || saved === document.getText()) return;
  // Only a change of encoding has VS Code read a document again, shown or not. An unknown one means the default.
  await vscode.workspace.openTextDocument(uri, { encoding: "default" });
  await vscode.workspace.openTextDocument(uri, { encoding });
}

function diagnostic({ line, before, text, level, rule, message }: Finding): vscode.Diagnostic {
  const range = new vscode.Range(line - 1, before.length, line - 1, before.length + text.length);
  const severity = level === "error" ? vscode.DiagnosticSeverity.Error : vscode.DiagnosticSeverity.Warning;
  return Object.assign(new vscode.Diagnostic(range, message, severity), { code: rule, source: "Pillion" });
}
