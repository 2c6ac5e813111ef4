// The window's link to Pillion, which decides all that there is to decide. Each workspace folder is a project.

import * as vscode from "vscode";
import { Connection } from "./connection";
import { complain, reporting } from "./notices";
import { Programs } from "./programs";
import type { Events, Message, Status } from "./protocol";

export class Desk {
  /** By folder. One is missing until Pillion has looked at it. */
  readonly statuses = new Map<string, Status>();
  private readonly changes = new vscode.EventEmitter<void>();
  /** Fires when a project comes or goes, or its status changes. */
  readonly onDidChange = this.changes.event;
  private readonly messages = new vscode.EventEmitter<Message>();
  private readonly waiting = new Map<number, (reply: Message) => void>();
  private lastId = 0;
  private connection?: Promise<Connection>;

  constructor(private readonly context: vscode.ExtensionContext) {
    const open = (): void => {
      if (vscode.workspace.isTrusted) for (const folder of this.folders) this.send("open", {}, folder);
    };
    context.subscriptions.push(
      this,
      this.on("status", (status, folder) => {
        if (this.folders.includes(folder)) this.statuses.set(folder, status);
        this.changes.fire();
      }),
      vscode.workspace.onDidGrantWorkspaceTrust(open),
      vscode.workspace.onDidChangeWorkspaceFolders(({ removed }) => {
        for (const { uri } of removed) {
          this.statuses.delete(uri.fsPath);
          this.tell("close", {}, uri.fsPath);
        }
        open();
        this.changes.fire();
      }),
      vscode.workspace.onDidChangeConfiguration((change) => {
        if (change.affectsConfiguration("pillion.program")) void this.dispose().then(open);
      }),
    );
    open();
  }

  get folders(): string[] {
    return (vscode.workspace.workspaceFolders ?? []).flatMap(({ uri }) => (uri.scheme === "file" ? [uri.fsPath] : []));
  }

  on<E extends keyof Events>(event: E, show: (fields: Events[E], folder: string) => unknown): vscode.Disposable {
    return this.messages.event((message) => {
      if (message.event === event) void reporting(() => show(message as Events[E], message.project ?? ""));
    });
  }

  /** What comes of it comes as events. */
  send(method: string, params: object, folder?: string): void {
    void reporting(() => this.write({ method, params, path: folder }));
  }

  /** The same, for news that is no reason to run Pillion. */
  tell(method: string, params: object, folder?: string): void {
    if (this.connection) this.send(method, params, folder);
  }

  async call(params: object, folder: string, token: vscode.CancellationToken): Promise<unknown> {
    const id = ++this.lastId;
    const reply = new Promise<Message>((resolve) => this.waiting.set(id, resolve));
    await this.write({ id, method: "call", params, path: folder });
    const cancellation = token.onCancellationRequested(() => {
      this.tell("cancel", { id });
    });
    const { result, error } = await reply;
    cancellation.dispose();
    if (error !== undefined) throw new Error(error);
    return result;
  }

  async dispose(): Promise<void> {
    (await this.connection?.catch(() => undefined))?.end();
  }

  private async write(request: object): Promise<void> {
    if (!vscode.workspace.isTrusted) throw new Error("Pillion starts only in a trusted workspace.");
    this.connection ??= this.connect();
    (await this.connection).write({ ...request, exact: true });
  }

  private async connect(): Promise<Connection> {
    const program = await new Programs(this.context).pillion().catch((error: unknown) => {
      this.connection = undefined;
      throw error;
    });
    const receive = (message: Message): void => {
      this.waiting.get(message.id ?? 0)?.(message);
      this.waiting.delete(message.id ?? 0);
      this.messages.fire(message);
    };
    const connection = new Connection(program, this.context.globalStorageUri.fsPath, receive, (trouble) => {
      this.connection = undefined;
      for (const id of this.waiting.keys()) receive({ id, error: "Pillion ended, so the outcome is unknown." });
      this.statuses.clear();
      this.changes.fire();
      if (trouble) complain(trouble);
    });
    for (const path of this.folders) connection.write({ method: "open", path, exact: true });
    return connection;
  }
}
