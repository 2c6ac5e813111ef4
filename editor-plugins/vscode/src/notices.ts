// Notifications, and the one place where a failure reaches the person.

import * as vscode from "vscode";

type Buttons = Record<string, () => unknown>;

export function inform(message: string, buttons: Buttons = {}): void {
  onClick(vscode.window.showInformationMessage(plain(message), ...Object.keys(buttons)), buttons);
}

export function complain(message: string, buttons: Buttons = {}): void {
  onClick(vscode.window.showErrorMessage(plain(message), ...Object.keys(buttons)), buttons);
}

/** Runs `action`, and shows its failure instead of throwing it. */
export async function reporting(action: () => unknown): Promise<void> {
  try {
    await action();
  } catch (error) {
    complain(error instanceof Error ? error.message : String(error));
  }
}

function onClick(shown: Thenable<string | undefined>, buttons: Buttons): void {
  void shown.then((label) => reporting(() => label && buttons[label]?.()));
}

/** A notification turns `[text](command:...)` into a link, and messages quote the project's files. */
function plain(message: string): string {
  return message.replaceAll("](", "] (");
}
