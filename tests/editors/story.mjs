// The story that Emacs and Neovim share. `Editor` is one of drivers/, which works the editor as a person would.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { editsInBuffers } from "./edits.mjs";
import { Agent, aside, eventually, home, PATIENCE_MS, programs, Project, sees, step, write } from "./harness.mjs";

export function story(Editor, name) {
  let project, editor, second, agent;
  const status = () => editor.status();
  const messages = () => editor.messages();

  /** A fresh editor on the project's file, in place of the last. */
  async function reopen(options = {}) {
    await editor?.kill();
    await project.hasStopped();
    editor = await Editor.open(project.file, options);
  }

  step(`${name}: starts, and offers the relay command`, async () => {
    project = new Project(`${name}'s café`);
    await project.startRepl();
    await reopen();
    assert.match(await status(), /stopped/);
    await editor.command("start");
    await sees(status, /inspect/);
    await sees(messages, /copies the relay command/);
    await editor.command("copy");
    agent = await Agent.connect(await editor.copied());
    await sees(status, /1 agent/);
  });

  step("refuses an eval at first", async () => {
    assert.match(await agent.eval("(+ 1 2)"), /^FAILED: .*evaluation on in the editor/);
  });

  step("allows an eval as soon as the setting is on", async () => {
    await editor.allowEvaluation(true);
    await sees(status, /dev/);
    assert.match(await agent.eval('(println "héllo\\u0000") (* 6 7)'), /=> 42/);
    await sees(status, /dev \| REPL clj \| 1 agent/);
  });

  aside("shows who evaluated what", async () => {
    await sees(() => editor.log(), /claude-code eval .*refused.*\(\* 6 7\).*héllo.*=> 42/s);
  });

  step("refuses an eval as soon as the setting is off", async () => {
    await editor.allowEvaluation(false);
    await sees(status, /inspect/);
    assert.match(await agent.eval("(+ 1 2)"), /^FAILED/);
  });

  step("toggles evaluation, and goes back to the chosen mode", async () => {
    await editor.command("mode", "edit");
    await sees(status, /edit/);
    await editor.command("toggle");
    await sees(status, /dev/);
    await editor.command("toggle");
    await sees(status, /edit/);
    await editor.command("toggle");
    await sees(status, /dev/);
  });

  step("interrupts an agent's evaluation", async () => {
    const begun = path.join(home, "begun");
    const answer = agent.eval(`(spit "${begun}" "") (Thread/sleep ${2 * PATIENCE_MS})`);
    await eventually(() => fs.rmSync(begun));
    await editor.command("interrupt");
    assert.match(await answer, /^FAILED: .*interrupt/is);
  });

  step("keeps agents off a file with unsaved changes, even beside one whose name is not UTF-8", async () => {
    await editor.typeInMisnamedFile();
    await editor.type(";; mine");
    await agent.findsUnsaved(true);
    assert.match(await agent.append("(def theirs 1)"), /^FAILED: .*unsaved/s);
  });

  step("lets agents back once the changes are undone", async () => {
    await editor.undo();
    await agent.findsUnsaved(false);
  });

  step("lets agents back once the changes are saved", async () => {
    await editor.type(";; mine");
    await agent.findsUnsaved(true);
    await editor.save();
    await agent.findsUnsaved(false);
    assert.doesNotMatch(await agent.append("(def theirs 2)"), /^FAILED/);
    assert.match(fs.readFileSync(project.file, "utf8"), /;; mine.*\(def theirs 2\)/s);
  });

  step("sets up an MCP client", async () => {
    await editor.command("setup", "claude-code");
    await sees(messages, /\.mcp\.json/);
    assert.ok(JSON.parse(fs.readFileSync(project.path(".mcp.json"), "utf8")).mcpServers.pillion);
    assert.doesNotMatch(await messages(), /Error|Pillion: \(/, "nothing so far should have gone wrong");
  });

  step("lets a second editor join without a change of mode", async () => {
    second = await Editor.open(project.file, { state: "second" });
    await second.command("start");
    await sees(() => second.status(), /dev/);
  });

  step("runs on when the editor that started it quits", async () => {
    const { pid } = project.status();
    await editor.quit();
    await eventually(() => assert.equal(project.status().editors, 1));
    assert.equal(project.status().pid, pid);
    assert.match(await agent.eval("(inc 1)"), /=> 2/);
  });

  step("ends with the last editor, even a killed one", async () => {
    await second.kill();
    await project.hasStopped();
  });

  step("does not take a joined server's mode for the person's choice", async () => {
    await reopen({ state: "second" });
    await editor.command("start");
    await sees(status, /inspect/);
  });

  step("starts by itself, with the choices of that project", async () => {
    await reopen({ autoStart: true });
    await sees(status, /dev/);
    await sees(() => agent.eval("(inc 2)"), /=> 3/);
    await editor.command("toggle");
    await sees(status, /edit/);
  });

  step("gives another project none of those choices, and stops it alone", async () => {
    const other = new Project(`${name}-other`);
    await editor.visit(other.file);
    await sees(status, /inspect/);
    await editor.command("stop");
    await sees(status, /stopped/);
    await other.hasStopped();
    await editor.visit(project.file);
    assert.match(await status(), /edit/);
  });

  step("says what to do after a crash", async () => {
    process.kill(project.status().pid, "SIGKILL");
    await sees(status, /stopped/);
    await sees(messages, /crashed.*Start it again/);
    await editor.command("start");
    await sees(status, /edit/);
  });

  step("obeys a setting that was turned off while the project was closed", async () => {
    await editor.allowEvaluation(true);
    await sees(status, /dev/);
    await reopen({ autoStart: true });
    await sees(status, /edit/);
  });

  step("hands on the toolsets", async () => {
    const toolNames = async () => (await agent.client.listTools()).tools.map((tool) => tool.name);
    const defaultTools = await eventually(toolNames);
    await reopen({ autoStart: true, toolsets: ["project", "terminal"] });
    await eventually(async () => assert.ok((await toolNames()).length > defaultTools.length));
  });

  step("hands on the port file", async () => {
    fs.renameSync(project.path(".nrepl-port"), project.path("my port"));
    await reopen({ autoStart: true, portFile: "my port" });
    await sees(status, /edit/);
    await editor.command("toggle");
    await sees(status, /dev/);
    await sees(() => agent.eval("(inc 3)"), /=> 4/);
  });

  step("hands on the policy file", async () => {
    write(project.path("policy.edn"), '{:allowed-forms ["count"]}');
    await reopen({ autoStart: true, policyFile: "policy.edn", portFile: "my port" });
    await sees(status, /restricted/);
    await sees(() => agent.eval("(count [1 2])"), /=> 2/);
    assert.match(await agent.eval("(inc 1)"), /^FAILED/);
  });

  aside("says that the mode is fixed under a policy", async () => {
    await editor.command("toggle");
    await sees(messages, /fixed/);
  });

  for (const [cause, options, words] of [
    ["a missing policy file", { policyFile: "absent.edn" }, /absent\.edn/],
    ["an unknown toolset", { toolsets: ["nonsense"] }, /nonsense/],
    ["a missing program", { program: path.join(programs, "absent") }, /Cannot find .*absent: install Pillion/],
    ["another program", { program: "echo" }, /which Pillion would not/],
  ]) {
    aside(`says why it cannot start with ${cause}`, async () => {
      await reopen({ autoStart: true, ...options });
      await sees(messages, words);
      await sees(status, /stopped/);
    });
  }

  step(`${name}: starts on a project with no REPL, and allows edits`, async () => {
    project = new Project(`${name}-edits`);
    await reopen({ autoStart: true });
    await sees(status, /inspect/);
    await editor.command("mode", "edit");
    await sees(status, /edit/);
    await editor.command("copy");
    agent = await Agent.connect(await editor.copied());
  });

  editsInBuffers(name, () => ({ project, editor, agent }));
}
