// Workspaces of any size: the source of Debian's Clojure libraries, copied under new namespaces until there is enough.
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { Project } from "./lib.mjs";

const libraries = new Project();
for (const jar of ["nrepl", "medley", "instaparse", "test.check", "tools.reader", "honeysql", "clojure"]) {
  execFileSync("unzip", ["-qo", `/usr/share/java/${jar}.jar`, "*.clj*"], { cwd: libraries.root });
}
const isSource = (file) => /\.clj[cs]?$/.test(file) && !file.startsWith("META-INF");
const originals = fs.readdirSync(libraries.root, { recursive: true }).filter(isSource).sort().reverse();

export function workspace(bytes) {
  const project = Object.assign(new Project(), { files: [] });
  for (let turn = 0, size = 0; size < bytes; turn++) {
    const [copy, original] = [`copy${Math.floor(turn / originals.length)}`, originals[turn % originals.length]];
    const text = fs
      .readFileSync(path.join(libraries.root, original), "utf8")
      .replace(/(?<![\w.])(?=(clojure|cljs|nrepl|medley|instaparse|honey|honeysql)\.[a-z])/g, `${copy}.`);
    project.files.push(path.join("src", copy, original));
    project.write(project.files.at(-1), text);
    size += Buffer.byteLength(text);
  }
  return project;
}

/** A project with so many copies of the code in `folder`. */
export function copies(folder, count) {
  const project = Object.assign(new Project(), { files: [] });
  const files = fs.readdirSync(folder, { recursive: true }).filter((file) => /\.(clj[cs]?|edn)$/.test(file));
  for (let copy = 0; copy < count; copy++) {
    for (const file of files.filter((file) => !file.startsWith(".git/"))) {
      project.files.push(path.join(`copy${copy}`, file));
      project.write(project.files.at(-1), fs.readFileSync(path.join(folder, file)));
    }
  }
  return project;
}
