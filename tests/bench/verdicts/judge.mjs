// What a cold JVM says of a project's whole suite.
import { createHash } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import { spawnSync } from "node:child_process";
import { classpath, java, quickStart } from "../../node/jvm.mjs";
import { Project } from "../lib.mjs";
import { namespacesIn } from "./subjects.mjs";

/** A change that takes this long has made a loop endless, and has no verdict to compare. */
const PATIENCE = 60_000;
const project = new Project();

/** "passes", "fails" or "hangs", and the milliseconds that it took. */
export function runCold(files) {
  fs.rmSync(project.root, { recursive: true });
  Object.entries(files).forEach(([file, text]) => project.write(file, text));
  const namespaces = `'[${namespacesIn(files, "test").join(" ")}]`;
  const code = `(apply require 'clojure.test ${namespaces})
    (System/exit (if (clojure.test/successful? (apply clojure.test/run-tests ${namespaces})) 0 1))`;
  const options = { cwd: project.root, env: project.env, stdio: "ignore", timeout: PATIENCE, killSignal: "SIGKILL" };
  const started = performance.now();
  const { status } = spawnSync(java, [...quickStart, "-cp", classpath(), "clojure.main", "-e", code], options);
  return { verdict: status === null ? "hangs" : status === 0 ? "passes" : "fails", took: performance.now() - started };
}

/** The verdict of runCold, which is kept for later runs. */
export function judge(files) {
  const digest = createHash("sha256").update(JSON.stringify([java, classpath(), files]));
  const kept = path.join(process.env.PILLION_TEST_TOOLS, "verdicts", digest.digest("hex"));
  if (!fs.existsSync(kept)) {
    fs.mkdirSync(path.dirname(kept), { recursive: true });
    fs.writeFileSync(kept, runCold(files).verdict);
  }
  return fs.readFileSync(kept, "utf8");
}
