// Pillion for VS Code: runs `pillion editor` for each project folder, shows its state and steers it.

import * as vscode from "vscode";
import { followCalva } from "./calva";
import { registerCommands } from "./commands";
import { registerWithCursor } from "./cursor";
import { Projects } from "./projects";
import { followFiles } from "./reload";
import { showStatus } from "./status-bar";
import { registerTools } from "./tools";
import { reportUnsaved } from "./unsaved";

export function activate(context: vscode.ExtensionContext): void {
  const projects = new Projects(context);
  context.subscriptions.push(
    registerCommands(projects),
    showStatus(projects),
    reportUnsaved(projects),
    followFiles(projects),
    followCalva(projects),
    registerWithCursor(projects),
    registerTools(context, projects),
  );
  // The tools and instructions wait for this, so that they cost other languages' chats nothing.
  void vscode.commands.executeCommand("setContext", "pillion.active", true);
}
