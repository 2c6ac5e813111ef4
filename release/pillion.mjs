#!/usr/bin/env node
// The command of the npm package. It hands over to the program in this platform's package.
import { spawnSync } from "node:child_process";
import { findPackageJSON } from "node:module";
import path from "node:path";

const platform = `${process.platform}-${process.arch}`;
const words = process.argv.slice(2);

function programsFolder() {
  try {
    return path.dirname(findPackageJSON(`pillion-mcp-${platform}`, import.meta.url) ?? "");
  } catch {
    console.error(`pillion: there is no program for ${platform} here. Install again without --omit=optional, or build it with Cargo.`);
    process.exit(1);
  }
}

if (process.platform === "win32") {
  // Ctrl-C reaches the program too, which then ends in its own time.
  process.on("SIGINT", () => {});
  const { status, error } = spawnSync(path.join(programsFolder(), "pillion.exe"), words, { stdio: "inherit" });
  if (error) throw error;
  process.exit(status ?? 1);
}
const program = path.join(programsFolder(), "pillion");
process.execve?.(program, [program, ...words], process.env);
console.error(`pillion: this command needs Node.js 26. You can also run ${program} itself.`);
process.exit(1);
