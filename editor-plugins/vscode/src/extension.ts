// Pillion for VS Code: runs `pillion editor --plugin`, shows what it says, and passes on what the person does.

import * as vscode from "vscode";
import { followCalva } from "./calva";
import { registerCommands } from "./commands";
import { registerWithCursor } from "./cursor";
import { Desk } from "./desk";
import { followDocuments } from "./documents";
import { showHistory } from "./history";
import { shareSettings } from "./settings";
import { StatusBar } from "./status-bar";
import { registerTools } from "./tools";

export function activate(context: vscode.ExtensionContext): void {
  const desk = new Desk(context);
  context.subscriptions.push(
    registerCommands(desk, new StatusBar(desk, context.subscriptions)),
    followDocuments(desk),
    shareSettings(desk),
    showHistory(desk),
    followCalva(desk),
    registerWithCursor(context, desk),
    registerTools(context, desk),
  );
  // The tools and instructions wait for this, so that they cost other languages' chats nothing.
  void vscode.commands.executeCommand("setContext", "pillion.active", true);
}
