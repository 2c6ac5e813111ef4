// Cold lint against gzip of the same bytes, and the findings after one edit, in a workspace and in one ten times its size.
// PILLION_BENCH_PROJECT names a folder to copy instead of Debian's libraries.
import fs from "node:fs";
import path from "node:path";
import { copies, workspace } from "./corpus.mjs";
import { PILLION, memory, race, report } from "./lib.mjs";

const given = process.env.PILLION_BENCH_PROJECT;
for (const scale of [1, 10]) {
  const project = given ? copies(given, scale) : workspace(scale * 12.5e6);
  const texts = project.files.map((file) => fs.readFileSync(path.join(project.root, file)));
  project.write("../all.txt", Buffer.concat(texts));
  const size = `${Math.round(texts.reduce((sum, text) => sum + text.length, 0) / 1e6)} MB`;
  const cold = await race(
    { lint: () => project.run(PILLION, ["lint"]), gzip: () => project.run("gzip", ["-6kf", "../all.txt"]) },
    { rounds: scale === 1 ? 5 : 1, batch: 1, warmUp: 0 },
  );
  report(`pillion lint of ${size}`, cold.lint, { baseline: cold.gzip, against: "gzip -6", target: "2.9x" });

  const client = await project.mcp("--mode", "edit");
  await client.call("lint");
  report("the peak memory of a server that has linted it", memory(client.child, "VmHWM"), { unit: "MB" });
  const sample = project.files.filter((file, index) => index % 23 === 0 && !file.endsWith(".edn")).slice(0, 60);
  let turn = 0;
  const next = () => sample[turn++ % sample.length];
  const warm = await race(
    {
      "lint of a file that was just saved": () => {
        const file = next();
        fs.appendFileSync(path.join(project.root, file), `\n(def added-${turn} 1)\n`);
        return client.call("lint", { paths: [file] });
      },
      "edit_forms as a dry run, with its new findings": () => {
        const edits = [{ path: next(), op: "append", code: "(defn added [] (nope))" }];
        return client.call("edit_forms", { edits, dry_run: true });
      },
    },
    { rounds: 2, batch: sample.length, warmUp: 0 },
  );
  for (const [what, time] of Object.entries(warm)) report(what, time, { target: "10 ms" });
  client.child.kill();
}
process.exit();
