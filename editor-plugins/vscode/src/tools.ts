// The server's tools as Language Model tools. Each call goes to the server, whose gate decides.

import { readFileSync } from "node:fs";
import * as vscode from "vscode";
import type { Project } from "./project";
import type { Projects } from "./projects";

/** One entry of tools.json, which the server generates. */
interface Declaration {
  name: string;
  title: string;
  annotations?: { readOnlyHint?: boolean };
}

/** `folder` is the extension's own addition to every tool; see scripts/manifest.mjs. */
type Input = Record<string, unknown> & { folder?: unknown };

export function registerTools(context: vscode.ExtensionContext, projects: Projects): vscode.Disposable {
  // Some editors built on VS Code leave this API out.
  const lm = vscode.lm as Partial<typeof vscode.lm> | undefined;
  if (!lm?.registerTool) return vscode.Disposable.from();
  const declarations = JSON.parse(readFileSync(context.asAbsolutePath("tools.json"), "utf8")) as Declaration[];
  return vscode.Disposable.from(
    ...declarations.map((declaration) =>
      vscode.lm.registerTool(`pillion_${declaration.name}`, new ServerTool(declaration, projects)),
    ),
  );
}

class ServerTool implements vscode.LanguageModelTool<Input> {
  constructor(
    private readonly declaration: Declaration,
    private readonly projects: Projects,
  ) {}

  prepareInvocation({ input }: { input: Input }): vscode.PreparedToolInvocation {
    const { title, annotations } = this.declaration;
    if (annotations?.readOnlyHint) return { invocationMessage: title };
    const project = this.project(input);
    return {
      invocationMessage: title,
      confirmationMessages: { title: `${title} in ${project.folder.name}?`, message: preview(input) },
    };
  }

  async invoke({ input }: { input: Input }, token: vscode.CancellationToken): Promise<vscode.LanguageModelToolResult> {
    const server = this.project(input).requireServer();
    if (!server) throw new Error('Pillion is not running. Ask the person to run "Pillion: Start".');
    if (token.isCancellationRequested) throw new vscode.CancellationError();
    const { text, is_error } = await server.connection.request(
      "call",
      { tool: this.declaration.name, arguments: { ...input, folder: undefined }, agent: "vscode-chat" },
      token,
    );
    if (is_error) throw new Error(text);
    return new vscode.LanguageModelToolResult([new vscode.LanguageModelTextPart(text)]);
  }

  /** Never the active editor's project, which can change between the confirmation and the call. */
  private project({ folder }: Input): Project {
    const { all, running } = this.projects;
    if (all.length === 0) throw new Error("Pillion needs a project. Ask the person to open a folder.");
    const named = all.filter(({ folder: { name, uri } }) => folder === name || folder === uri.fsPath);
    const [project, another] = folder ? named : running.length > 0 ? running : all;
    if (project && !another) return project;
    const choices = all.map(({ folder: { uri }, summary }) => `${uri.fsPath} (${summary})`);
    throw new Error(`Set "folder" to one of: ${choices.join(", ")}.`);
  }
}

/** The input as one block of Clojure: code as it is, under the other arguments as comments. */
function preview(input: Input): vscode.MarkdownString {
  const text = describe(input).join("\n") || ";; no arguments";
  // The fence is longer than any run of backticks inside, so that no code can hide by closing it.
  const longest = (text.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 2);
  const fence = "`".repeat(longest + 1);
  return new vscode.MarkdownString(`${fence}clojure\n${text}\n${fence}`);
}

function describe(input: object): string[] {
  const comments: string[] = [];
  const code: string[] = [];
  for (const [name, value] of Object.entries(input) as [string, unknown][]) {
    if (name === "code" && typeof value === "string") code.push(value);
    else if (isListOfObjects(value)) code.push(value.map((item) => describe(item).join("\n")).join("\n\n"));
    else comments.push(`;; ${name}: ${JSON.stringify(value)}`);
  }
  return [...comments, ...code];
}

function isListOfObjects(value: unknown): value is object[] {
  return Array.isArray(value) && value.length > 0 && value.every((item) => typeof item === "object" && item !== null);
}
