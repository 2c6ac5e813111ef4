// Makes a release's files from programs that are built already. It publishes nothing.
//
//   node release/make.mjs --url URL --out FOLDER PLATFORM=FOLDER...
//
// URL is where the files will be served from. Each further FOLDER holds that platform's `pillion` and `relay`.
import { execFileSync } from "node:child_process";
import { hash } from "node:crypto";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { parseArgs } from "node:util";

/** By the names that Node.js and VS Code have for them. */
const PLATFORMS = ["darwin-arm64", "darwin-x64", "linux-arm64", "linux-x64", "win32-x64"];
const NPM_NAME = "pillion-mcp";

/** @typedef {{ platform: string, programs: string[] }} Build */
/** @typedef {{ platform: string, url: string, sha256: string }} Archive */

const repository = path.resolve(import.meta.dirname, "..");
const read = (/** @type {string} */ file) => fs.readFileSync(path.join(repository, file), "utf8");
const field = (/** @type {string} */ file, /** @type {string} */ name) => read(file).split(`\n${name} = "`)[1].split('"')[0];
const [version, description] = [field("Cargo.toml", "version"), field("server/Cargo.toml", "description")];

/**
 * @param {string} cause
 * @returns {never}
 */
function fail(cause) {
  console.error(`${cause}\nusage: node release/make.mjs --url URL --out FOLDER PLATFORM=FOLDER...`);
  process.exit(2);
}

/**
 * @param {string} argument
 * @returns {Build}
 */
function buildOf(argument) {
  const [platform, folder] = argument.split(/=(.*)/s);
  if (!PLATFORMS.includes(platform) || !folder) fail(`${argument} must start with one of ${PLATFORMS.join("=, ")}=`);
  const programs = ["pillion", "relay"].map((name) => path.join(folder, platform.startsWith("win32") ? `${name}.exe` : name));
  for (const program of programs) if (!fs.existsSync(program)) fail(`There is no ${program}.`);
  return { platform, programs };
}

const { values, positionals } = parseArgs({ options: { url: { type: "string" }, out: { type: "string" } }, allowPositionals: true });
// It is written into shell and Ruby code.
if (!values.url || !/^https?:\/\/[\w.:/~%@+-]+$/.test(values.url)) fail("--url must be a plain http or https address.");
if (!values.out || positionals.length === 0) fail("Give --out and at least one platform.");
const [url, out, builds] = [values.url.replace(/\/$/, ""), path.resolve(values.out), positionals.map(buildOf)];
using scratch = fs.mkdtempDisposableSync(path.join(os.tmpdir(), "pillion-release-"));
fs.mkdirSync(out, { recursive: true });

/**
 * A new folder with the licence and these programs.
 * @param {string} name
 * @param {string[]} programs
 */
function folderWith(name, programs) {
  const folder = path.join(scratch.path, name);
  fs.mkdirSync(folder);
  fs.writeFileSync(path.join(folder, "LICENSE"), read("LICENSE"));
  for (const program of programs) {
    // A workflow's artifacts have lost their run bit.
    fs.writeFileSync(path.join(folder, path.basename(program)), fs.readFileSync(program), { mode: 0o755 });
  }
  return folder;
}

/**
 * @param {Build} build
 * @returns {Archive}
 */
function archive({ platform, programs }) {
  const name = `pillion-v${version}-${platform}`;
  folderWith(name, programs);
  const bytes = execFileSync("tar", ["-czf", "-", name], { cwd: scratch.path, maxBuffer: Infinity });
  fs.writeFileSync(path.join(out, `${name}.tar.gz`), bytes);
  return { platform, url: `${url}/${name}.tar.gz`, sha256: hash("sha256", bytes) };
}

/**
 * @param {string} name
 * @param {string[]} programs
 * @param {object} manifest
 */
function npmPackage(name, programs, manifest) {
  const folder = folderWith(name, programs);
  const whole = { name, version, description, license: "MIT", ...manifest };
  fs.writeFileSync(path.join(folder, "package.json"), JSON.stringify(whole, null, 2));
  execFileSync("npm", ["pack", "--silent", "--pack-destination", out], { cwd: folder });
}

/** npm installs only that one of the optional packages which fits the machine. */
function npmPackages() {
  for (const { platform, programs } of builds) {
    const [system, cpu] = platform.split("-");
    npmPackage(`${NPM_NAME}-${platform}`, programs, { os: [system], cpu: [cpu], libc: system === "linux" ? ["glibc"] : undefined });
  }
  npmPackage(NPM_NAME, [path.join(repository, "release/pillion.mjs")], {
    bin: { pillion: "pillion.mjs" },
    engines: { node: ">=26" },
    optionalDependencies: Object.fromEntries(builds.map(({ platform }) => [`${NPM_NAME}-${platform}`, version])),
  });
}

/** @param {Archive[]} archives */
function installScript(archives) {
  const rows = archives.map(({ platform, url, sha256 }) => `${platform} ${url} ${sha256}`);
  return read("release/install.sh").replace("archives=''", () => `archives='${rows.join("\n")}'`);
}

/** @param {Archive[]} archives */
function formula(archives) {
  const system = (/** @type {string} */ prefix, /** @type {string} */ block) => {
    const own = archives.filter(({ platform }) => platform.startsWith(prefix));
    const cpus = own.map(({ platform, url, sha256 }) => {
      return `    on_${platform.endsWith("arm64") ? "arm" : "intel"} do\n      url "${url}"\n      sha256 "${sha256}"\n    end\n`;
    });
    return own.length === 0 ? "" : `  on_${block} do\n${cpus.join("")}  end\n\n`;
  };
  return `class Pillion < Formula
  desc "${description}"
  homepage "${url.split("/releases/")[0]}"
  version "${version}"
  license "MIT"

${system("darwin", "macos")}${system("linux", "linux")}  def install
    bin.install "pillion", "relay"
  end

  test do
    assert_equal "(inc 1)", pipe_output("#{bin}/pillion balance", "(inc 1").strip
  end
end
`;
}

const archives = builds.map(archive);
npmPackages();
fs.writeFileSync(path.join(out, "install.sh"), installScript(archives));
fs.writeFileSync(path.join(out, "pillion.rb"), formula(archives));
const names = fs.readdirSync(out).filter((name) => name !== "SHA256SUMS");
const sums = names.map((name) => `${hash("sha256", fs.readFileSync(path.join(out, name)))}  ${name}\n`);
fs.writeFileSync(path.join(out, "SHA256SUMS"), sums.join(""));
