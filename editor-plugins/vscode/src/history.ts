// What agents have done: the log, with places that can be clicked, and a batch of edits as a diff.

import { existsSync } from "node:fs";
import { resolve } from "node:path";
import * as vscode from "vscode";
import type { Desk } from "./desk";

const PLACE = /([^\s()"']+\.(?:clj[cds]?|edn|bb|lpy))(?::(\d+))?/g;

export function showHistory(desk: Desk): vscode.Disposable {
  let log: vscode.OutputChannel | undefined;
  let logged = "";
  const versions = new Map<string, string>();

  const provideDocumentLinks = (document: vscode.TextDocument): vscode.DocumentLink[] =>
    [...document.getText().matchAll(PLACE)].flatMap(({ index, 0: place, 1: name = "", 2: line = "1" }) => {
      const range = new vscode.Range(document.positionAt(index), document.positionAt(index + place.length));
      const file = resolve(logged, name);
      return existsSync(file)
        ? [new vscode.DocumentLink(range, vscode.Uri.file(file).with({ fragment: `L${line}` }))]
        : [];
    });

  return vscode.Disposable.from(
    { dispose: () => log?.dispose() },
    desk.on("log", ({ text, fresh }, folder) => {
      log ??= vscode.window.createOutputChannel("Pillion", "pillion-log");
      if (fresh) {
        logged = folder;
        log.replace(text);
        log.show(true);
      } else if (folder === logged) log.append(text);
    }),
    vscode.languages.registerDocumentLinkProvider({ language: "pillion-log" }, { provideDocumentLinks }),
    vscode.workspace.registerTextDocumentContentProvider("pillion-batch", {
      provideTextDocumentContent: (uri) => versions.get(uri.toString()),
    }),
    desk.on("diff", async ({ batch, title, files }) => {
      const sides = files.map((file) => {
        const version = (side: "before" | "after"): vscode.Uri => {
          const uri = vscode.Uri.file(file.path).with({ scheme: "pillion-batch", query: `${batch}-${side}` });
          versions.set(uri.toString(), file[side]);
          return uri;
        };
        return [vscode.Uri.file(file.path), version("before"), version("after")];
      });
      await vscode.commands.executeCommand("vscode.changes", title, sides);
    }),
  );
}
