// Which `pillion` to run.
//
// An extension's folder is named after its version and deleted by the next one, so the bundled
// programs run from a copy in global storage: the relay path that clients keep stays valid.

import { randomUUID } from "node:crypto";
import * as fs from "node:fs/promises";
import { homedir } from "node:os";
import * as path from "node:path";
import * as vscode from "vscode";

const EXE = process.platform === "win32" ? ".exe" : "";
const RETIRED = ".old";

export class Programs {
  constructor(private readonly context: vscode.ExtensionContext) {}

  async pillion(): Promise<string> {
    const chosen = vscode.workspace.getConfiguration("pillion").inspect("program")?.globalValue ?? "";
    if (typeof chosen !== "string") throw new Error("The setting pillion.program must be a path.");
    if (chosen.trim()) return chosen.trim().replace(/^~(?=[/\\])/, homedir);
    return this.install();
  }

  private async install(): Promise<string> {
    const bundled = this.context.asAbsolutePath("bin");
    const stable = path.join(this.context.globalStorageUri.fsPath, "bin");
    try {
      await fs.mkdir(stable, { recursive: true });
      for (const name of ["relay" + EXE, "pillion" + EXE]) {
        await update(path.join(bundled, name), path.join(stable, name));
      }
      await sweep(stable);
    } catch (error) {
      throw new Error(
        `Cannot unpack Pillion's programs (${String(error)}). Install the .vsix built for this ` +
          "platform, or set pillion.program to the path of pillion.",
        { cause: error },
      );
    }
    return path.join(stable, "pillion" + EXE);
  }
}

/** Replaces `copy` by renaming, since agents and other windows may be running it. */
async function update(source: string, copy: string): Promise<void> {
  const [wanted, found] = await Promise.all([fs.stat(source), fs.stat(copy).catch(() => undefined)]);
  if (found?.size === wanted.size && Math.abs(found.mtimeMs - wanted.mtimeMs) < 1000) return;
  const fresh = `${copy}.${randomUUID()}`;
  try {
    await fs.copyFile(source, fresh);
    await fs.chmod(fresh, 0o755);
    await fs.utimes(fresh, wanted.atime, wanted.mtime);
    // Windows lets a running program be renamed, but not replaced.
    if (found && EXE) await fs.rename(copy, fresh + RETIRED);
    await fs.rename(fresh, copy);
  } finally {
    await fs.rm(fresh, { force: true });
  }
}

/** Deletes the retired copies that nothing runs any more. */
async function sweep(folder: string): Promise<void> {
  const retired = (await fs.readdir(folder)).filter((name) => name.endsWith(RETIRED));
  await Promise.allSettled(retired.map((name) => fs.rm(path.join(folder, name))));
}
