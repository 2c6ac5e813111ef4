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
