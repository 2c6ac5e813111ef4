// Bugs seeded in a library, each with the test that fails and the wrong value, as judge.clj finds them.
import path from "node:path";
import readline from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { classpath, java, quickStart } from "../../node/jvm.mjs";
import { Project } from "../lib.mjs";
import { randomChange } from "../verdicts/changes.mjs";
import { namespacesIn } from "../verdicts/subjects.mjs";

/** A change that takes this long has made a loop endless. */
const PATIENCE = 90_000;

class Judge {
  project = new Project();

  constructor(files) {
    this.files = files;
    const named = (folder) => `[${namespacesIn(files, folder).join(" ")}]`;
    this.request = `{:sources ${named("src")} :tests ${named("test")}}\n`;
    Object.entries(files).forEach(([file, text]) => this.project.write(file, text));
  }

  async #ask() {
    this.jvm.stdin.write(this.request);
    for (let line; !(line = await this.lines.next()).done; ) {
      if (line.value.startsWith("judged ")) return JSON.parse(line.value.slice("judged ".length));
    }
  }

  async judge(change) {
    if (!this.jvm) {
      const script = path.join(import.meta.dirname, "judge.clj");
      this.jvm = this.project.spawn(java, [...quickStart, "-Xmx1g", "-cp", classpath(), "clojure.main", script]);
      this.lines = readline.createInterface({ input: this.jvm.stdout })[Symbol.asyncIterator]();
      await this.#ask();
    }
    this.project.write(change.path, change.text);
    const found = await Promise.race([this.#ask(), sleep(PATIENCE)]);
    this.project.write(change.path, this.files[change.path]);
    if (!found) this.end();
    return found ?? {};
  }

  end() {
    this.jvm?.kill("SIGKILL");
    this.jvm = undefined;
  }
}

/** The first `wanted` changes of a literal or an operator that fail a test, and how many more did so in no call. */
export async function seedBugs(files, random, wanted) {
  const [judge, bugs] = [new Judge(files), []];
  let inNoCall = 0;
  while (bugs.length < wanted) {
    const change = randomChange(files, random);
    if (!["literal", "operator"].includes(change.kind) || !change.path.startsWith("src/")) continue;
    if (bugs.some(({ text }) => text === change.text)) continue;
    const found = await judge.judge(change);
    if (found.name) bugs.push({ ...change, ...found });
    else if (found.test) inNoCall++;
  }
  judge.end();
  return { bugs, inNoCall };
}

/** Whether one numbered line of the answer has that function, its short arguments, and the wrong value in its place. */
export function holds(answer, bug) {
  const lines = answer.split("\n");
  const named = (text) =>
    text.replace(/\$(\d+)(?![\d=])/g, (_, name) => answer.match(new RegExp(`\\$${name}=(.*?)(?= \\$\\d|\\) => | \\[\\+|$)`, "m"))?.[1]);
  return lines.some((line) => {
    if (line.match(/^\d+ +\((?:[^\s/]+\/)?([^\s)[]+)/)?.[1] !== bug.name) return false;
    const [call, ...result] = line.split(/\) (?:=>|threw) /).map(named);
    const place = bug.in === "result" ? result.join() : call;
    return place.includes(bug.wrong) && bug.args.every((argument) => call.includes(argument));
  });
}
