// In Cursor, registers each project's relay as an MCP server.
//
// Cursor stalls on a name that it has had before, even one that was unregistered, and keeps a server's tool list until
// it is told to reload it.

import { createHash } from "node:crypto";
// The default import is the editor's own object; `import *` would be a copy made at load time.
import vscode from "vscode";
import type { Desk } from "./desk";
import { reporting } from "./notices";

interface CursorMcp {
  registerServer(config: { name: string; server: { command: string; args: string[]; env: object } }): unknown;
  unregisterServer(name: string): unknown;
}

export function registerWithCursor(context: vscode.ExtensionContext, desk: Desk): vscode.Disposable {
  // The relay outlasts a restart of the server, so a registration stays until its folder closes.
  const registered = new Map<string, { name: string; done: unknown; pid?: number }>();
  let generation = 0;

  const follow = (folders: string[]): void => {
    const mcp = (vscode as { cursor?: { mcp?: CursorMcp } }).cursor?.mcp;
    if (!mcp) return;
    for (const [folder, { name }] of registered) {
      if (!folders.includes(folder) && registered.delete(folder)) void reporting(() => mcp.unregisterServer(name));
    }
    for (const folder of folders) {
      const server = desk.statuses.get(folder)?.server;
      let entry = registered.get(folder);
      if (!server || server.pid === entry?.pid) continue;
      if (!entry) {
        // The hash keeps the names of several windows apart.
        const name = `pillion-${createHash("sha256").update(folder).digest("hex").slice(0, 4)}-${String(++generation)}`;
        const { command, args } = server.relay;
        entry = { name, done: reporting(() => mcp.registerServer({ name, server: { command, args, env: {} } })) };
      }
      registered.set(folder, { ...entry, pid: server.pid });
      // A new server may have other toolsets. The command is Cursor's own and undocumented, so it may be missing.
      const identifier = `user-${context.extension.id}-extension-${entry.name}`;
      Promise.resolve(entry.done)
        .then(() => vscode.commands.executeCommand("mcp.reloadClient", { identifier }))
        .catch(() => undefined);
    }
  };
  return vscode.Disposable.from(
    desk.onDidChange(() => {
      follow(desk.folders);
    }),
    { dispose: follow.bind(undefined, []) },
  );
}
