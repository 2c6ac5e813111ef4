// What happens to a project: one change after another, each of which stays unless it breaks the suite.
import { randomChange, seeded } from "./changes.mjs";
import { judge } from "./judge.mjs";

/** Gives `length` steps. Each has the files after it, and the cold JVM's verdict on them. */
export function* story(files, length, seed) {
  if (judge(files) !== "passes") throw new Error("the suite must pass at the start");
  const random = seeded(seed);
  while (length > 0) {
    const change = randomChange(files, random);
    const way = random(2) && change.kind !== "resource" ? "verify" : random(2) ? "changed" : "all";
    const changed = { ...files, [change.path]: change.text };
    const verdict = judge(changed);
    if (verdict === "hangs") continue;
    length--;
    yield { ...change, way, files: changed, verdict };
    if (verdict === "passes") files = changed;
    else if (length-- > 0) {
      yield { kind: "undo", path: change.path, text: files[change.path], way: random(2) ? "changed" : "all", files, verdict: "passes" };
    }
  }
}
