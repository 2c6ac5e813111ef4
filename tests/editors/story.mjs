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

  async function connectAgent() {
    await editor.forgetCopied();
    await editor.command("copy");
    agent = await Agent.connect(await editor.copied());
  }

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
    await sees(messages, /inspect mode/);
    await connectAgent();
    await sees(status, /1 agent/);
  });

  step("refuses an eval at first, and tells the person how to allow it", async () => {
    assert.match(await agent.eval("(+ 1 2)"), /^FAILED: .*evaluation on in the editor/);
    await sees(messages, /claude-code was refused `eval`.*(pillion-toggle-evaluation|:Pillion evaluation on)/);
  });

  step("allows an eval as soon as the setting is on", async () => {
    await editor.allowEvaluation(true);
    await sees(status, /dev/);
    assert.match(await agent.eval('(println "héllo\\u0000") (* 6 7)'), /=> 42/);
    await sees(status, /dev \| REPL clj \| 1 agent/);
  });

  aside("shows who evaluated what", async () => {
    await editor.command("log");
    await sees(() => editor.log(), /claude-code eval .*refused.*from inspect to dev.*\(\* 6 7\).*héllo.*=> 42/s);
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

  step("turns evaluation off when the setting is set to off again", async () => {
    await editor.allowEvaluation(false);
    await sees(status, /edit/);
    await editor.command("toggle");
    await sees(status, /dev/);
  });

  step("shows who runs something long, and interrupts it", async () => {
    const begun = path.join(home, "begun");
    const answer = agent.eval(`(spit "${begun}" "") (Thread/sleep ${2 * PATIENCE_MS})`);
    await eventually(() => fs.rmSync(begun));
    await sees(status, /claude-code runs \(spit .*interrupt/);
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

  step("has a second editor join by itself, and show the history", async () => {
    second = await Editor.open(project.file, { state: "second" });
    await sees(() => second.status(), /dev/);
    await second.command("log");
    await sees(() => second.log(), /=> 42.*> append in src\/shop\/cart.clj.*\+\(def theirs 2\)/s);
  });

  aside("opens a place in the log", async () => {
    const [, place] = /.*@@ (\S+) @@/s.exec(await second.log());
    assert.equal(await second.follow(place), project.path(place));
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

  step("joins a server from a terminal, and takes its mode for nobody's choice", async () => {
    await reopen({ state: "second" });
    await editor.type(";; mine");
    const server = project.serve("--mode", "edit");
    await sees(status, /edit/);
    await agent.findsUnsaved(true);
    await server.end("SIGTERM");
    await sees(status, /stopped/);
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
    await sees(messages, /-other: Pillion stopped/);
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

  aside("says that it starts the REPL, then why that failed and where to mend it", async () => {
    await reopen({ autoStart: true, launch: "clojrue -M:dev" });
    await sees(messages, /Starting the REPL: clojrue.*clojrue: .*not found.*(customize-group|pillion-options)/s);
    await sees(status, /REPL failed/);
  });

  step("leaves what it launched running while the editor restarts", async () => {
    await reopen({ autoStart: true, launch: "sleep 600" });
    await sees(status, /starting the REPL/);
    const { pid } = project.status();
    await editor.kill();
    await eventually(() => assert.equal(project.status().editors, 0));
    editor = await Editor.open(project.file);
    await sees(status, /starting the REPL/);
    assert.equal(project.status().pid, pid);
    await editor.command("stop");
    await sees(status, /stopped/);
  });

  step(`${name}: starts on a project with no REPL, and allows edits`, async () => {
    project = new Project(`${name}-edits`);
    await reopen({ autoStart: true });
    await sees(status, /inspect/);
    await editor.command("mode", "edit");
    await sees(status, /edit/);
    await connectAgent();
  });

  step("shows lint's findings in an agent's edit", async () => {
    await agent.append("(defn due [] (totl basket))");
    await sees(() => editor.diagnostics(), /^totl .*total/);
  });

  step("shows that edit as a diff, and undoes it", async () => {
    await editor.chooseFirst("changes");
    await sees(() => editor.diff(), /by claude-code.*\+\(defn due/s);
    await editor.chooseFirst("undo");
    await eventually(async () => assert.doesNotMatch(await editor.textOf(project.file), /defn due/));
    await sees(() => editor.diagnostics(), /^$/);
  });

  editsInBuffers(name, () => ({ project, editor, agent }));
}
