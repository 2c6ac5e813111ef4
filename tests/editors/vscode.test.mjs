// The story in real VS Code. Calva and Cursor cannot be installed, so stand-ins play them.
import assert from "node:assert/strict";
import { hash } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import { click, install, storage, VSCode } from "./drivers/vscode.mjs";
import { edits } from "./edits.mjs";
import { Agent, aside, eventually, home, onFailure, PATIENCE_MS, Project, sees, step, write } from "./harness.mjs";

let project, code, agent, relayCommand;
onFailure(async () => {
  if (!code) return;
  await code.screenshot("failure");
  await code.run("notifications.showList");
  console.error("Notifications:", await code.page.locator(".notifications-center").allInnerTexts());
});
const status = () => code.status();

step("installs the .vsix", async () => {
  project = new Project("shop");
  await Promise.all([project.startRepl(), install()]);
  code = await VSCode.launch();
  await code.open({ folder: project.root });
  await sees(status, /Pillion: stopped/);
});

step("does not start in an untrusted workspace", async () => {
  await code.command("Pillion: Start");
  await code.notice("only in a trusted workspace", "Manage Workspace Trust");
  assert.equal(project.status(), undefined);
  await click(code.page.getByRole("button", { name: /^Trust\b/ }).first());
  await eventually(async () => assert.ok(await code.api((vscode) => vscode.workspace.isTrusted)));
  await code.run("workbench.action.closeAllEditors");
});

aside("tells a chat that calls a tool too early what to ask for", async () => {
  assert.match(await code.invoke("get_session_info"), /^FAILED: .*"Pillion: Start"/);
});

step("starts from the palette, and offers the relay command", async () => {
  await code.api((vscode, _, require) => {
    const main = vscode.extensions.getExtension("pillion.pillion").extensionPath + "/out/extension.js";
    globalThis.registered = [];
    require("node:module").createRequire(main)("vscode").cursor = {
      mcp: { registerServer: (config) => globalThis.registered.push(config), unregisterServer() {} },
    };
  });
  await code.visit(project.file);
  await code.command("Pillion: Start");
  await sees(status, /Pillion: inspect/);
  await code.screenshot("started");
  await code.notice("Copy Relay Command", "Copy Relay Command");
  await code.notice("Copied");
  relayCommand = await code.api((vscode) => vscode.env.clipboard.readText());
  assert.match(relayCommand, /globalStorage\/pillion\.pillion\/bin\/relay /, "the path must have no version in it");
  agent = await Agent.connect(relayCommand);
  await sees(status, /1 agent/);
});

aside("offers the server's own tools", async () => {
  const offered = await code.api((vscode) => vscode.lm.tools.filter(({ name }) => name.startsWith("pillion_")));
  for (const { inputSchema } of offered) delete inputSchema.properties.folder;
  const { tools } = await agent.client.listTools();
  const summary = (all, prefix) =>
    Object.fromEntries(all.map((t) => [prefix + t.name, [t.description, t.inputSchema]]));
  assert.deepEqual(summary(offered, ""), summary(tools, "pillion_"));
  assert.match(await code.invoke("balance_brackets", { text: "(defn f [x]\n  (inc x)\n" }), /\(inc x\)\)/);
});

aside("is refused an eval by either route", async () => {
  const { question, answer } = await code.invokeConfirmed("eval", { code: '(str "\n```\n<!-- a -->")' });
  assert.match(question, /```\s+<!-- a -->/, "no code may hide from the confirmation");
  assert.match(answer, /^FAILED: .*evaluation on in the editor/);
  assert.match(await agent.eval("(+ 1 2)"), /^FAILED: .*evaluation on in the editor/);
});

step("lets an agent evaluate once the setting is ticked", async () => {
  await code.run("workbench.action.openSettings", "@ext:pillion.pillion");
  await click(code.page.getByRole("checkbox", { name: "pillion.allowEvaluation" }));
  await sees(status, /Pillion: dev/);
  await code.screenshot("settings");
  await code.run("workbench.action.closeActiveEditor");
  assert.match(await agent.eval(`(load-file "${project.file}")`), /=> #'shop.cart\/basket/);
});

step("lets a chat evaluate in the same REPL, after a confirmation that shows the code", async () => {
  const invoked = code.invoke("eval", { code: "(map :name basket)", ns: "shop.cart" });
  await code.page.locator(".monaco-dialog-box").waitFor();
  await code.screenshot("confirmation");
  assert.match(await code.answer("Yes"), /;; ns: "shop.cart"\s+\(map :name basket\)/);
  assert.match(await invoked, /=> \("tea" "scone"\)/);
  assert.match(await agent.eval("(total basket)", { ns: "shop.cart" }), /=> 1725/);
  await sees(status, /dev \| REPL clj \| \d agents?/);
});

aside("shows who evaluated what", async () => {
  await code.command("Pillion: Show Log");
  const log = () =>
    code.api((vscode) => vscode.workspace.textDocuments.find(({ uri }) => uri.scheme === "output").getText());
  await sees(log, /vscode-chat eval .*"scone".*claude-code eval .*\(total basket\).*=> 1725/s);
});

step("offers #eval-clojure in the chat box", async () => {
  await code.run("notifications.clearAll");
  await code.run("workbench.action.closeSidebar");
  await code.run("workbench.action.chat.open");
  await code.page.locator(".interactive-input-part .monaco-editor.focused").waitFor();
  const suggestions = code.page.locator(".suggest-widget .monaco-list-row");
  await code.page.keyboard.type("#");
  await suggestions.first().waitFor();
  await code.page.keyboard.type("eval-clo");
  await suggestions.filter({ hasText: "#eval-clojure" }).waitFor();
  await code.screenshot("chat");
  await code.run("hideSuggestWidget");
  await code.run("workbench.action.closeAuxiliaryBar");
});

aside("ships chat instructions", async () => {
  // Not awaited, since the command ends only when its quick pick closes.
  await code.api((vscode) => void vscode.commands.executeCommand("workbench.action.chat.configure.instructions"));
  await code.page.locator(".quick-input-widget .monaco-list-row", { hasText: "pillion-repl" }).waitFor();
  await code.run("workbench.action.closeQuickOpen");
});

const begun = path.join(home, "begun");
const endless = `(spit "${begun}" "") (Thread/sleep ${2 * PATIENCE_MS})`;

step("interrupts from the palette", async () => {
  const answer = agent.eval(endless);
  await eventually(() => fs.rmSync(begun));
  await code.command("Pillion: Interrupt");
  assert.match(await answer, /^FAILED: .*interrupt/is);
});

step("interrupts when a chat request is cancelled", async () => {
  await code.api((vscode, code) => {
    globalThis.request = new vscode.CancellationTokenSource();
    const input = { code, timeout_ms: 600_000 };
    vscode.lm.invokeTool("pillion_eval", { input }, globalThis.request.token).then(undefined, () => {});
  }, endless);
  await code.answer("Yes");
  await eventually(() => fs.rmSync(begun));
  await code.api(() => globalThis.request.cancel());
  assert.match((await code.invokeConfirmed("eval", { code: "(inc 1)", timeout_ms: PATIENCE_MS })).answer, /=> 2/);
});

step("keeps agents off a file while it has unsaved changes", async () => {
  await code.visit(project.file);
  await code.type(";");
  await agent.findsUnsaved(true);
  assert.match(await agent.append("(def theirs 1)"), /^FAILED: .*unsaved/s);
});

aside("keeps a chat off it too, after a confirmation that shows the edit", async () => {
  const edits = [{ path: "src/shop/cart.clj", op: "append", code: "(def\ntheirs 1)" }];
  const { question, answer } = await code.invokeConfirmed("edit_forms", { edits });
  assert.match(question, /;; op: "append"\s+\(def\s+theirs 1\)/);
  assert.match(answer, /^FAILED: .*unsaved/s);
});

step("lets agents back once the changes are undone", async () => {
  await code.run("undo");
  await agent.findsUnsaved(false);
});

step("lets agents back once the changes are saved", async () => {
  await code.type(" ");
  await agent.findsUnsaved(true);
  await code.save();
  await agent.findsUnsaved(false);
});

edits("vscode", () => ({ project, editor: code, agent }));

aside("feeds Calva's output into output_log", async () => {
  await code.api((vscode) => {
    const { log } = vscode.extensions.getExtension("betterthantomorrow.calva").exports;
    log({ category: "evaluationResults", text: "from-calva \ud83d", who: "ui", ns: "user" });
  });
  await sees(() => code.invoke("output_log"), /from-calva/);
});

step("chooses a mode", async () => {
  await code.command("Pillion: Choose Mode");
  await code.pick("What may agents do?", "readonly");
  await sees(status, /readonly/);
});

step("toggles evaluation, and goes back to the chosen mode", async () => {
  await code.command("Pillion: Toggle Evaluation");
  await sees(status, /dev/);
  await code.command("Pillion: Toggle Evaluation");
  await sees(status, /readonly/);
});

aside("sets up an MCP client", async () => {
  await code.command("Pillion: Set Up MCP Client");
  await code.pick("Which MCP client?", "Claude Code");
  await code.notice(".mcp.json");
  assert.ok(JSON.parse(fs.readFileSync(project.path(".mcp.json"), "utf8")).mcpServers.pillion);
});

step("says what to do after a crash, and comes back in the remembered mode", async () => {
  await code.run("notifications.clearAll");
  process.kill(project.status().pid, "SIGKILL");
  await sees(status, /stopped/);
  await code.notice("crashed", "Start Again");
  await sees(status, /readonly/);
  await sees(() => agent.eval("(inc 2)"), /=> 3/);
});

aside("has registered the relay with Cursor once", async () => {
  const [command, ...args] = relayCommand.split(" ");
  const registered = await code.api(() => globalThis.registered);
  assert.deepEqual(registered, [{ name: "pillion", server: { command, args, env: {} } }]);
});

step("says what to do when the program is missing", async () => {
  await code.command("Pillion: Stop");
  await sees(status, /stopped/);
  await project.hasStopped();
  await code.set("program", path.join(home, "absent"));
  await code.command("Pillion: Start");
  await code.notice(/Cannot run .*absent.*pillion\.program/);
  await code.set("program", null);
  await code.set("allowEvaluation", false);
});

let cloned;
const startCloned = async () => {
  await code.command("Pillion: Start");
  await code.pick("Which project?", "cloned");
};
const stopCloned = async () => {
  await code.command("Pillion: Stop");
  await sees(status, /stopped/);
  await cloned.hasStopped();
};

step("in a multi-root workspace, asks before it obeys a project's settings", async () => {
  // Inside the folder that is trusted already.
  cloned = new Project("shop/cloned");
  const settings = {
    "pillion.autoStart": true,
    "pillion.allowEvaluation": true,
    "pillion.launchCommand": "touch ran",
    "pillion.program": "false",
  };
  write(cloned.path(".vscode/settings.json"), JSON.stringify(settings));
  const relay = path.join(storage, "bin/relay");
  fs.rmSync(relay);
  write(relay, "the relay of an older version");
  await code.openFolders([project.root, cloned.root]);
  assert.match(await code.answer("Allow"), /"pillion.autoStart": true/);
  await code.page.locator(".monaco-dialog-box").waitFor();
  await code.screenshot("consent");
  assert.match(await code.answer("Don't Allow"), /"pillion.allowEvaluation": true/);
  assert.match(await code.answer("Don't Allow"), /"pillion.launchCommand": "touch ran"/);
  await code.visit(cloned.file);
  await sees(status, /Pillion \(cloned\): inspect/);
  assert.equal(project.status(), undefined);
});

aside("has replaced the relay of an older version", async () => {
  await Agent.connect(`${path.join(storage, "bin/relay")} ${cloned.root}`);
  await sees(status, /1 agent/);
});

step("remembers the refusals at the next start", async () => {
  await stopCloned();
  await startCloned();
  await sees(status, /inspect/);
  await code.hasNoDialog();
  assert.ok(!fs.existsSync(cloned.path("ran")));
});

step("asks again once told to forget, and obeys what is allowed", async () => {
  await stopCloned();
  await code.command("Pillion: Forget This Project's Choices");
  await code.pick("Which project?", "cloned");
  await code.notice("start afresh");
  await startCloned();
  await code.answer("Allow");
  await code.answer("Allow");
  await sees(status, /Pillion \(cloned\): dev/);
  await eventually(() => fs.statSync(cloned.path("ran")));
});

step("reads the choices that version 0.1.0 remembered", async () => {
  await stopCloned();
  fs.rmSync(cloned.path("ran"));
  const choices = {
    mode: "edit",
    evaluation: false,
    // The setting has not changed since, so the toggle that came after it holds.
    setting: { own: false, project: true },
    answers: { '"pillion.allowEvaluation": true': true, '"pillion.launchCommand": "touch ran"': true },
    folder: cloned.root,
  };
  write(path.join(storage, "projects", `${hash("sha256", cloned.root)}.json`), JSON.stringify(choices));
  await startCloned();
  await sees(status, /Pillion \(cloned\): edit/);
  await eventually(() => fs.statSync(cloned.path("ran")));
});

step("starts the other folder with its own choices", async () => {
  await code.visit(project.file);
  await code.command("Pillion: Start");
  await code.pick("Which project?", "shop");
  await sees(status, /Pillion \(shop\): readonly/);
});

aside("has a chat name the folder while several run", async () => {
  assert.match(await code.invoke("get_session_info"), /^FAILED: Set "folder" to one of/);
  assert.match(await code.invoke("get_session_info", { folder: "shop" }), /readonly/);
});

step("ends a server when its folder is removed", async () => {
  await code.api((vscode) => vscode.workspace.updateWorkspaceFolders(1, 1));
  await cloned.hasStopped();
  assert.equal(project.status().mode, "readonly");
});

step("ends the rest when the window is killed", async () => {
  process.kill(await code.api(() => process.pid), "SIGKILL");
  await project.hasStopped();
});
