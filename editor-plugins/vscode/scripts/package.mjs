// Builds pillion.vsix with both programs inside. See docs/vscode.md for the options.

import { execFileSync } from "node:child_process";
import { copyFileSync, cpSync, existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { parseArgs } from "node:util";
import { manifest } from "./manifest.mjs";

const here = resolve(import.meta.dirname, "..");
const repository = resolve(here, "../..");
const dist = join(here, "dist");

const { values: options } = parseArgs({
  options: {
    programs: { type: "string" },
    target: { type: "string", default: `${process.platform}-${process.arch}` },
    out: { type: "string", default: join(here, "pillion.vsix") },
  },
});

/** npm runs scripts in the package's folder; a path on the command line is relative to the person's. */
const fromShell = (/** @type {string} */ path) => resolve(process.env.INIT_CWD ?? ".", path);
const readJson = (/** @type {string} */ name) => JSON.parse(readFileSync(join(here, name), "utf8"));

/** Builds the release programs and gives their folder. */
function buildPrograms() {
  execFileSync("cargo", ["build", "--release", "--locked", "--bins", "-p", "pillion"], {
    cwd: repository,
    stdio: "inherit",
  });
  const metadata = execFileSync("cargo", ["metadata", "--no-deps", "--format-version=1"], { cwd: repository });
  return join(JSON.parse(metadata.toString()).target_directory, "release");
}

if (!existsSync(join(here, "node_modules"))) {
  execFileSync("npm", ["ci"], { cwd: here, stdio: "inherit", shell: process.platform === "win32" });
}
const programs = options.programs ? fromShell(options.programs) : buildPrograms();

rmSync(dist, { recursive: true, force: true });
mkdirSync(join(dist, "bin"), { recursive: true });
execFileSync(process.execPath, [join(here, "node_modules/typescript/bin/tsc"), "-p", here], { stdio: "inherit" });

const suffix = options.target.startsWith("win32") ? ".exe" : "";
for (const name of ["pillion" + suffix, "relay" + suffix]) copyFileSync(join(programs, name), join(dist, "bin", name));
for (const name of ["tools.json", "repl.instructions.md", "log.tmLanguage.json", "walkthrough"]) {
  cpSync(join(here, name), join(dist, name), { recursive: true });
}
copyFileSync(join(repository, "LICENSE"), join(dist, "LICENSE"));
copyFileSync(join(here, "README.md"), join(dist, "README.md"));
writeFileSync(join(dist, ".vscodeignore"), "");
writeFileSync(
  join(dist, "package.json"),
  JSON.stringify(manifest(readJson("package.json"), readJson("tools.json")), null, 2),
);

const { createVSIX } = await import("@vscode/vsce");
await createVSIX({
  cwd: dist,
  packagePath: fromShell(options.out),
  target: options.target,
  dependencies: false,
  allowMissingRepository: true,
});
