// In Cursor, registers each project's relay as an MCP server.

// The default import is the editor's own object; `import *` would be a copy made at load time.
import vscode from "vscode";
import { reporting } from "./notices";
import type { Project } from "./project";
import type { Projects } from "./projects";

interface CursorMcp {
  registerServer(config: {
    name: string;
    server: { command: string; args: string[]; env: Record<string, string> };
  }): unknown;
  unregisterServer(name: string): unknown;
}

function cursorMcp(): CursorMcp | undefined {
  return (vscode as { cursor?: { mcp?: CursorMcp } }).cursor?.mcp;
}

export function registerWithCursor(projects: Projects): vscode.Disposable {
  // A name registered twice stalls Cursor. The relay outlasts a restart, so each stays until its folder closes.
  const names = new Map<Project, string>();

  const follow = (open: Project[]): void => {
    const mcp = cursorMcp();
    if (!mcp) return;
    for (const [project, name] of names) {
      if (open.includes(project)) continue;
      names.delete(project);
      void reporting(() => mcp.unregisterServer(name));
    }
    for (const project of open) {
      if (!project.server || names.has(project)) continue;
      const { command, args } = project.server.status.relay;
      const name = freeName(open.length > 1 ? `pillion-${project.folder.name}` : "pillion", [...names.values()]);
      names.set(project, name);
      void reporting(() => mcp.registerServer({ name, server: { command, args, env: {} } }));
    }
  };
  return vscode.Disposable.from(
    projects.onDidChange(() => {
      follow(projects.all);
    }),
    new vscode.Disposable(() => {
      follow([]);
    }),
  );
}

function freeName(wanted: string, taken: string[]): string {
  const base = wanted.replace(/[^\w-]+/g, "-");
  let name = base;
  for (let n = 2; taken.includes(name); n++) name = `${base}-${String(n)}`;
  return name;
}
