// The projects that are changed: real libraries with their own tests, and an app with state.
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { repository } from "../lib.mjs";

const usual = { src: "src", test: "test" };
const contrib = { src: "src/main/clojure", test: "src/test/clojure" };

/** By Debian's name. What is left out needs a further library, or is not for the JVM. */
export const libraries = {
  medley: { ...usual, leftOut: /\.cljs$/ },
  hiccup: usual,
  honeysql: { ...usual, leftOut: /cache_test/ },
  "ring-codec": usual,
  "data-csv": contrib,
  "data-json": { ...contrib, leftOut: /gen_test/ },
  "tools-cli": contrib,
};

function read(root, folders, leftOut) {
  const files = {};
  for (const [to, from] of Object.entries(folders)) {
    for (const name of fs.readdirSync(path.join(root, from), { recursive: true }).sort()) {
      const file = path.join(root, from, name);
      if (fs.statSync(file).isFile() && !leftOut?.test(name)) files[`${to}/${name}`] = fs.readFileSync(file, "utf8");
    }
  }
  return files;
}

/** The text of each file, by its path. */
export function filesOf(name) {
  if (!libraries[name]) return read(path.join(repository, "tests/samples", name), { ...usual, resources: "resources" });
  const sources = path.join(process.env.PILLION_TEST_TOOLS, "sources");
  const root = path.join(sources, `${name}-clojure`);
  if (!fs.existsSync(root)) {
    execFileSync(path.join(import.meta.dirname, "sources"), [sources, `${name}-clojure`], { stdio: "inherit" });
  }
  const { leftOut, ...folders } = libraries[name];
  return read(root, folders, leftOut);
}

/** The namespaces of the files in a folder. */
export const namespacesIn = (files, folder) =>
  Object.keys(files)
    .filter((file) => file.startsWith(`${folder}/`) && /\.cljc?$/.test(file))
    .map((file) => file.slice(folder.length + 1).replace(/\.\w+$/, "").replaceAll("/", ".").replaceAll("_", "-"));
