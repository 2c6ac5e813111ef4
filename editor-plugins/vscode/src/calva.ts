// Feeds Calva's REPL output into `output_log`, so that agents see what the person evaluated.

import * as vscode from "vscode";
import type { Desk } from "./desk";
import { reporting } from "./notices";

/** Far more than `output_log` keeps of one entry, and well inside a line of the protocol. */
const MAX_TEXT = 1_000_000;

interface Output {
  category: string;
  text: string;
  who?: string;
  ns?: string;
}

interface CalvaApi {
  v1?: { repl?: { onOutputLogged?(listener: (output: Output) => void): vscode.Disposable } };
}

export function followCalva(desk: Desk): vscode.Disposable {
  let asked = false;
  let subscription: vscode.Disposable | undefined;

  const forward = ({ category, text, who, ns }: Output): void => {
    desk.tell("output", { category, text: text.slice(0, MAX_TEXT), who, ns });
  };
  const subscribe = (): void => {
    if (asked || ![...desk.statuses.values()].some(({ server }) => server)) return;
    const calva = vscode.extensions.getExtension<CalvaApi | undefined>("betterthantomorrow.calva");
    if (!calva) return;
    asked = true;
    void reporting(async () => {
      subscription = (await calva.activate())?.v1?.repl?.onOutputLogged?.(forward);
    });
  };
  return vscode.Disposable.from(
    desk.onDidChange(subscribe),
    vscode.extensions.onDidChange(subscribe),
    new vscode.Disposable(() => {
      subscription?.dispose();
    }),
  );
}
