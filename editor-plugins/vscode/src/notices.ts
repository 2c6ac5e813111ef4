// Notifications, and the one place where a failure reaches the person.

import * as vscode from "vscode";

const SHOW = {
  info: vscode.window.showInformationMessage,
  warning: vscode.window.showWarningMessage,
  error: vscode.window.showErrorMessage,
};

/** Gives the button that the person pressed. */
export function notify<B extends vscode.MessageItem>(
  level: keyof typeof SHOW,
  message: string,
  buttons: B[],
): Thenable<B | undefined> {
  // A notification turns `[text](command:...)` into a link, and messages quote agents and the project's files.
  return SHOW[level](message.replaceAll("](", "] ("), ...buttons);
}

export function complain(message: string): void {
  const step = vscode.workspace.isTrusted
    ? { title: "Open Settings", command: "workbench.action.openSettings" }
    : { title: "Manage Workspace Trust", command: "workbench.trust.manage" };
  void notify("error", message, [step]).then(
    (pressed) => pressed && vscode.commands.executeCommand(pressed.command, "@ext:pillion.pillion"),
  );
}

/** Runs `action`, and shows its failure instead of throwing it. */
export async function reporting(action: () => unknown): Promise<void> {
  try {
    await action();
  } catch (error) {
    complain(error instanceof Error ? error.message : String(error));
  }
}
