// The story that Emacs and Neovim share. `Editor` is one of drivers/, which works the editor as a person would.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { Agent, eventually, home, PATIENCE_MS, programs, Project, sees, step, write } from "./harness.mjs";

export function story(Editor, name) {
  let project, editor, agent;
  const status = () => editor.status();
  const messages = () => editor.messages();

  /** A fresh editor on the project's file, in place of the last. */
  async function reopen(options = {}) {
    await editor?.kill();
    await project.hasStopped();
    editor = await Editor.open(project.file, options);
  }

  step(`${name}: starts, and offers the relay command`, async () => {
    project = await Project.create(`${name}'s café`);
    await reopen();
    assert.match(await status(), /stopped/);
    await editor.command("start");
    await sees(status, /inspect/);
    await sees(messages, /copies the relay command/);
    await editor.command("copy");
    agent = await Agent.connect(await editor.copied());
    await sees(status, /1 agent/);
  });

  step("refuses an eval, then allows it as soon as the setting flips", async () => {
    assert.match(await agent.eval("(+ 1 2)"), /^FAILED: .*evaluation on in the editor/);
    await editor.allowEvaluation(true);
    await sees(status, /dev/);
    assert.match(await agent.eval('(println "héllo\\u0000") (* 6 7)'), /=> 42/);
    await sees(status, /dev \| REPL clj \| 1 agent/);
    await sees(() => editor.log(), /claude-code eval .*refused.*\(\* 6 7\).*héllo.*=> 42/s);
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

  step("keeps agents off a file while it has unsaved changes", async () => {
    await editor.typeInMisnamedFile();
    await editor.type(";; mine");
    await agent.findsUnsaved(true);
    assert.match(await agent.append("(def theirs 1)"), /^FAILED: .*unsaved/s);
    await editor.undo();
    await agent.findsUnsaved(false);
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

  step("lets a second editor join unchanged, and ends with the last, even a killed one", async () => {
    const { pid } = project.status();
    const second = await Editor.open(project.file, { state: "second" });
    await second.command("start");
    await sees(() => second.status(), /dev/);
    await editor.quit();
    await eventually(() => assert.equal(project.status().editors, 1));
    assert.equal(project.status().pid, pid);
    assert.match(await agent.eval("(inc 1)"), /=> 2/);
    await second.kill();
    await project.hasStopped();
  });

  step("does not take a joined server's mode for the person's choice", async () => {
    await reopen({ state: "second" });
    await editor.command("start");
    await sees(status, /inspect/);
  });

  step("starts by itself, with the choices of that project and no other", async () => {
    await reopen({ autoStart: true });
    await sees(status, /dev/);
    await sees(() => agent.eval("(inc 2)"), /=> 3/);
    await editor.command("toggle");
    await sees(status, /edit/);
    const other = await Project.create(`${name}-other`);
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

  step("hands on the policy file and the port file", async () => {
    write(project.path("policy.edn"), '{:allowed-forms ["count"]}');
    fs.renameSync(project.path(".nrepl-port"), project.path("my port"));
    await reopen({ autoStart: true, policyFile: "policy.edn", portFile: "my port" });
    await sees(status, /restricted/);
    await sees(() => agent.eval("(count [1 2])"), /=> 2/);
    assert.match(await agent.eval("(inc 1)"), /^FAILED/);
    await editor.command("toggle");
    await sees(messages, /fixed/);
  });

  step("says why it cannot start", async () => {
    await reopen({ autoStart: true, policyFile: "absent.edn" });
    await sees(messages, /absent\.edn/);
    await reopen({ autoStart: true, toolsets: ["nonsense"] });
    await sees(messages, /nonsense/);
    await reopen({ autoStart: true, program: path.join(programs, "absent") });
    await sees(messages, /Cannot find .*absent: install Pillion/);
    await reopen({ autoStart: true, program: "echo" });
    await sees(messages, /which Pillion would not/);
    assert.match(await status(), /stopped/);
    await editor.kill();
  });
}
