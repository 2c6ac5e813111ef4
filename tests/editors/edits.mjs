// What every editor must do: show an edit of an open file, so that the person's next save does not undo it.
import assert from "node:assert/strict";
import fs from "node:fs";
import { aside, sees, write } from "./harness.mjs";

const SOURCE = "(def price 1)\n";
const UNCLOSED = "(defn twice [x]\n  (* 2 x)\n\n(def price 1)\n";
const CLOSED = /\(\* 2 x\)\)/;

/**
 * `scene` gives `{ project, editor, agent }`, with a server that allows edits. Each test has a file of its own.
 * Gives the helpers, for the cases of a single editor.
 */
export function edits(name, scene) {
  let count = 0;

  /** A test that gets the path of a file that does not exist yet. */
  const scenario = (title, action) =>
    aside(`${name}: ${title}`, () => action({ ...scene(), file: scene().project.path(`src/edits/e${++count}.clj`) }));

  async function open(file, text = SOURCE) {
    write(file, text);
    await scene().editor.visit(file);
    assert.match(await scene().editor.textOf(file), /price 1/);
  }

  async function edit(...edits) {
    assert.doesNotMatch(await scene().agent.call("edit_forms", { edits }), /^FAILED/);
  }
  const append = (path, code) => ({ path, op: "append", code });
  const replace = (path, code) => ({ path, op: "replace", target: "price", code });

  /** The buffer comes to show `theirs` untouched. The person then types and saves, and the file has both. */
  async function survives(file, theirs) {
    const { editor } = scene();
    await sees(() => editor.textOf(file), theirs);
    await editor.visit(file);
    await editor.type(";; mine");
    await editor.save();
    await sees(() => fs.readFileSync(file, "utf8"), /;; mine/);
    assert.match(fs.readFileSync(file, "utf8"), theirs);
  }

  scenario("shows an agent's edit, and the next save keeps it", async ({ file }) => {
    await open(file);
    await edit(append(file, "(def theirs 1)"));
    await survives(file, /\(def theirs 1\)/);
  });

  // VS Code's guard against saving over a newer file goes by the size.
  scenario("shows an edit that keeps the file's size", async ({ file }) => {
    await open(file);
    await edit(replace(file, "(def price 2)"));
    assert.equal(fs.statSync(file).size, SOURCE.length);
    await survives(file, /\(def price 2\)/);
  });

  scenario("shows the last of several edits in a row", async ({ file }) => {
    await open(file);
    for (const price of [2, 3, 4]) await edit(replace(file, `(def price ${price})`));
    await survives(file, /\(def price 4\)/);
  });

  scenario("shows an edit that follows the one just shown", async ({ editor, file }) => {
    await open(file);
    await edit(replace(file, "(def price 2)"));
    await sees(() => editor.textOf(file), /\(def price 2\)/);
    await edit(replace(file, "(def price 3)"));
    await survives(file, /\(def price 3\)/);
  });

  scenario("shows an edit that follows the person's save", async ({ editor, agent, file }) => {
    await open(file);
    await editor.type(";; first");
    await agent.findsUnsaved(true, file);
    await editor.save();
    await agent.findsUnsaved(false, file);
    await edit(replace(file, "(def price 2)"));
    await survives(file, /\(def price 2\).*;; first/s);
  });

  scenario("shows one batch in a visible buffer and in a hidden one", async ({ project, file }) => {
    const hidden = project.path("src/hidden/behind.clj");
    await open(hidden);
    await open(file);
    await edit(replace(hidden, "(def price 2)"), replace(file, "(def price 3)"));
    await survives(hidden, /\(def price 2\)/);
    await survives(file, /\(def price 3\)/);
  });

  scenario("follows a file that an agent created in a new folder", async ({ project, editor }) => {
    const file = project.path("src/made/by/agent.clj");
    await edit({ path: file, op: "create", code: `(ns made.by.agent)\n${SOURCE}` });
    await editor.visit(file);
    await edit(replace(file, "(def price 2)"));
    await survives(file, /\(def price 2\)/);
  });

  scenario("shows a repair by pillion balance", async ({ project, file }) => {
    await open(file, UNCLOSED);
    assert.equal(project.pillion(["balance", "--write", file]).status, 0);
    await survives(file, CLOSED);
  });

  scenario("shows a repair by the hook", async ({ project, file }) => {
    await open(file, UNCLOSED);
    const event = { tool_name: "Write", cwd: project.root, tool_input: { file_path: file } };
    assert.match(project.pillion(["hook", "--write"], JSON.stringify(event)).stdout, /repaired/);
    await survives(file, CLOSED);
  });

  scenario("keeps the person's unsaved text when its file changes", async ({ project, editor, file }) => {
    const witness = project.path("src/edits/witness.clj");
    await open(witness);
    await open(file, UNCLOSED);
    await editor.type(";; mine");
    assert.equal(project.pillion(["balance", "--write", file]).status, 0);
    // Once the editor shows this later edit, it has heard of the earlier one.
    await edit(replace(witness, "(def price 2)"));
    await sees(() => editor.textOf(witness), /\(def price 2\)/);
    assert.match(await editor.textOf(file), /;; mine/);
    await editor.discard();
  });

  return { scenario, open, edit, replace, survives };
}

/** The same, and what only an editor can meet that opens files which do not exist, or by way of a link. */
export function editsInBuffers(name, scene) {
  const { scenario, open, edit, replace, survives } = edits(name, scene);

  scenario("fills a buffer whose file and folder an agent then creates", async ({ project, editor }) => {
    const file = project.path("src/not/yet/there.clj");
    await editor.visit(file);
    await edit({ path: file, op: "create", code: `(ns not.yet.there)\n${SOURCE}` });
    await survives(file, /\(def price 1\)/);
  });

  scenario("shows an edit of a file that was opened by a link", async ({ project, editor, file }) => {
    const link = `${project.root} link.clj`;
    write(file, SOURCE);
    fs.symlinkSync(file, link);
    await editor.visit(link);
    await edit(replace(file, "(def price 2)"));
    await survives(link, /\(def price 2\)/);
  });

  scenario("shows edits after a switch of branches has replaced the folder", async ({ project, editor }) => {
    const file = project.path("src/branch/only.clj");
    await open(file);
    fs.rmSync(project.path("src/branch"), { recursive: true });
    write(file, "(def price 20)\n");
    await sees(() => editor.textOf(file), /\(def price 20\)/);
    await edit(replace(file, "(def price 30)"));
    await survives(file, /\(def price 30\)/);
  });
}
