// The server's tools as Language Model tools. Each call goes to the server, whose gate decides.

import { readFileSync } from "node:fs";
import { basename } from "node:path";
import * as vscode from "vscode";
import type { Desk } from "./desk";

/** One entry of tools.json, which the server generates. */
interface Declaration {
  name: string;
  title: string;
  annotations?: { readOnlyHint?: boolean };
}

interface Answer {
  text: string;
  is_error: boolean;
}

/** `folder` is the extension's own addition to every tool; see scripts/manifest.mjs. */
type Input = Record<string, unknown> & { folder?: unknown };

export function registerTools(context: vscode.ExtensionContext, desk: Desk): vscode.Disposable {
  // Some editors built on VS Code leave this API out.
  const lm = vscode.lm as Partial<typeof vscode.lm> | undefined;
  if (!lm?.registerTool) return vscode.Disposable.from();
  const declarations = JSON.parse(readFileSync(context.asAbsolutePath("tools.json"), "utf8")) as Declaration[];
  return vscode.Disposable.from(
    ...declarations.map((declaration) =>
      vscode.lm.registerTool(`pillion_${declaration.name}`, new ServerTool(declaration, desk)),
    ),
  );
}

class ServerTool implements vscode.LanguageModelTool<Input> {
  constructor(
    private readonly declaration: Declaration,
    private readonly desk: Desk,
  ) {}

  prepareInvocation({ input }: { input: Input }): vscode.PreparedToolInvocation {
    const { title, annotations } = this.declaration;
    if (annotations?.readOnlyHint) return { invocationMessage: title };
    return {
      invocationMessage: title,
      confirmationMessages: { title: `${title} in ${basename(this.folder(input))}?`, message: preview(input) },
    };
  }

  async invoke({ input }: { input: Input }, token: vscode.CancellationToken): Promise<vscode.LanguageModelToolResult> {
    if (token.isCancellationRequested) throw new vscode.CancellationError();
    const call = { tool: this.declaration.name, arguments: { ...input, folder: undefined }, agent: "vscode-chat" };
    const { text, is_error } = (await this.desk.call(call, this.folder(input), token)) as Answer;
    if (is_error) throw new Error(text);
    return new vscode.LanguageModelToolResult([new vscode.LanguageModelTextPart(text)]);
  }

  /** Never the active editor's project, which can change between the confirmation and the call. */
  private folder({ folder }: Input): string {
    const { folders, statuses } = this.desk;
    if (folders.length === 0) throw new Error("Pillion needs a project. Ask the person to open a folder.");
    const named = folders.filter((path) => folder === path || folder === basename(path));
    const running = folders.filter((path) => statuses.get(path)?.server);
    const [only, another] = folder ? named : running.length > 0 ? running : folders;
    if (only && !another) return only;
    throw new Error(`Set "folder" to one of: ${folders.join(", ")}.`);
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
