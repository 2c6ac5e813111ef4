// The shared story in batch Emacs, and what only Emacs has: directory-local variables.
import assert from "node:assert/strict";
import { hash } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import { Emacs, lisp } from "./drivers/emacs.mjs";
import { aside, eventually, home, Project, sees, step, write } from "./harness.mjs";
import { story } from "./story.mjs";

story(Emacs, "emacs");

let project, emacs;
const questions = () => emacs.eval("(prog1 (reverse story-questions) (setq story-questions nil))");
const locals = (settings) => write(project.path(".dir-locals.el"), `((nil . (${settings})))`);
const launching = (file) => `(pillion-launch-command . "touch ${file}")`;

/** Stops, then starts with these answers to its questions. */
async function restart(...answers) {
  await emacs.command("stop");
  await sees(emacs.status, /stopped/);
  await project.hasStopped();
  await emacs.command("start", ...answers);
}

step("a refused .dir-locals.el grants nothing and runs nothing", async () => {
  project = new Project("cloned");
  const theirs = `(pillion-program . "/bin/false") (pillion-state-directory . ${lisp(project.root)})`;
  emacs = await Emacs.open(path.join(home, "notes.txt"));
  await emacs.eval("(setq enable-local-variables :all)");
  locals(`(pillion-allow-evaluation . t) ${launching("refused")} ${theirs}`);
  await emacs.visit(project.file);
  await emacs.command("start", false, false);
  await sees(emacs.status, /inspect/);
  assert.match(await questions(), /Allow evaluation: true.*Launch command: "touch refused"/s);
});

step("does not ask again, or obey, when another of the project's files opens", async () => {
  // Emacs applies the values to each file that it opens, and the reply to a later request shows that nothing followed.
  await emacs.visit(project.path("deps.edn"));
  await emacs.command("setup", "cursor");
  await sees(emacs.messages, /mcp\.json/);
  assert.match(await questions(), /^\(Which MCP client\? \)$/);
  assert.equal(project.status().mode, "inspect");
});

step("remembers the refusal at the next start", async () => {
  await restart();
  await sees(emacs.status, /inspect/);
  assert.equal(await questions(), "nil");
  assert.ok(!fs.existsSync(project.path("refused")));
});

step("obeys the values once they are allowed", async () => {
  await emacs.command("forget");
  locals(`(pillion-allow-evaluation . t) ${launching("allowed")}`);
  await restart(true, true);
  await sees(emacs.status, /dev/);
  await eventually(() => fs.statSync(project.path("allowed")));
});

step("asks again about a changed value, and about no other", async () => {
  await questions();
  locals(`(pillion-allow-evaluation . t) ${launching("changed")}`);
  await restart(false);
  await sees(emacs.status, /dev/);
  assert.match(await questions(), /^\([^?]*touch changed[^?]*\? \)$/);
});

step("takes a permission back when it leaves the file", async () => {
  locals("");
  await restart();
  await sees(emacs.status, /inspect/);
  assert.ok(!fs.existsSync(project.path("changed")));
});

step("another project must ask for itself, and its root is Pillion's", async () => {
  project = new Project("repository/module");
  const root = path.dirname(project.root);
  write(path.join(root, ".dir-locals.el"), "((nil . ((pillion-allow-evaluation . t))))");
  fs.mkdirSync(path.join(root, ".git"));
  await emacs.visit(project.file);
  await emacs.command("start", false);
  await sees(emacs.status, /inspect/);
  assert.match(await questions(), /Allow evaluation: true.*the project module/s);
  await emacs.command("copy");
  assert.ok((await emacs.copied()).endsWith(project.path(".calva/mcp-server/port")));
  await emacs.command("stop");
  await sees(emacs.status, /stopped/);
});

aside("reads the choices that version 0.1.0 remembered", async () => {
  project = new Project("remembered");
  const root = `${project.root}/`;
  locals(`${launching("allowed")} (pillion-policy-file . "refused.edn")`);
  const answers = `((${launching("allowed")} . t) ((pillion-policy-file . "refused.edn")))`;
  write(
    path.join(home, "released", `${hash("sha1", root)}.eld`),
    `(:root ${lisp(root)} :own-setting off :project-setting nil :answers ${answers} :mode "readonly" :evaluation t)`,
  );
  emacs = await Emacs.open(project.file, { state: "released" });
  await emacs.command("start");
  await sees(emacs.status, /dev/);
  assert.equal(project.status().base_mode, "readonly");
  assert.equal(await questions(), "nil");
  await eventually(() => fs.statSync(project.path("allowed")));
});
