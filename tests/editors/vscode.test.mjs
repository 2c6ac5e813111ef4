// The story in real VS Code. Calva and Cursor cannot be installed, so stand-ins play them.
import assert from "node:assert/strict";
import { hash } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import { java, nreplArguments, quickStart } from "../node/jvm.mjs";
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
const log = () =>
  code.api((vscode) => vscode.workspace.textDocuments.find((it) => it.languageId === "pillion-log").getText());
const isTicked = (ticked) => eventually(async () => assert.equal(await code.box().isChecked(), ticked));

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

// VS Code ticks off only what happens once it has loaded the walkthroughs.
step("has a walkthrough", async () => {
  await code.command("Welcome: Open Walkthrough");
  await code.pick("Select a walkthrough to open", "Get Started with Pillion");
  await code.page.locator('[data-done-step-id^="pillion"][aria-checked="false"]').first().waitFor();
  await code.run("workbench.action.closeActiveEditor");
});

step("starts from the palette, and offers the relay command", async () => {
  await code.api((vscode, _, require) => {
    const main = vscode.extensions.getExtension("pillion.pillion").extensionPath + "/out/extension.js";
    globalThis.registered = [];
    globalThis.reloaded = [];
    vscode.commands.registerCommand("mcp.reloadClient", ({ identifier }) => globalThis.reloaded.push(identifier));
    require("node:module").createRequire(main)("vscode").cursor = {
      mcp: { registerServer: (config) => globalThis.registered.push(config), unregisterServer() {} },
    };
  });
  await code.visit(project.file);
  await code.command("Pillion: Start");
  await sees(status, /Pillion: inspect/);
  await code.notice("Copy Relay Command", "Copy Relay Command", "started");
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

step("is refused an eval by either route", async () => {
  const { question, answer } = await code.invokeConfirmed("eval", { code: '(str "\n```\n<!-- a -->")' });
  assert.match(question, /```\s+<!-- a -->/, "no code may hide from the confirmation");
  assert.match(answer, /^FAILED: .*evaluation on in the editor/);
  assert.match(await agent.eval("(+ 1 2)"), /^FAILED: .*evaluation on in the editor/);
});

step("tells the person of that once, with a button that allows it", async () => {
  await code.notice("was refused `eval`");
  await code.run("notifications.showList");
  assert.equal(
    await code.page.locator(".notifications-center .notification-list-item", { hasText: "refused" }).count(),
    1,
  );
  assert.equal(project.status().mode, "inspect");
  await code.notice("was refused `eval`", "Allow Evaluation", "refused");
  await sees(status, /Pillion: dev/);
});

step("has the setting agree with the state, and turns evaluation off when it is unticked", async () => {
  await code.run("workbench.action.openSettings", "@ext:pillion.pillion");
  await isTicked(true);
  await code.picture("settings");
  await code.run("pillion.toggleEvaluation");
  await sees(status, /Pillion: inspect/);
  await isTicked(false);
  await code.run("pillion.toggleEvaluation");
  await isTicked(true);
  await click(code.box());
  await sees(status, /Pillion: inspect/);
});

step("lets an agent evaluate once the setting is ticked", async () => {
  await eventually(async () => assert.equal(await code.get("onlyChosenProjects"), false));
  await click(code.box());
  await sees(status, /Pillion: dev/);
  await code.run("workbench.action.closeActiveEditor");
  assert.match(await agent.eval(`(load-file "${project.file}")`), /=> #'shop.cart\/basket/);
});

step("lets a chat evaluate in the same REPL, after a confirmation that shows the code", async () => {
  const invoked = code.invoke("eval", { code: "(map :name basket)", ns: "shop.cart" });
  await code.page.locator(".monaco-dialog-box").waitFor();
  await code.picture("confirmation");
  assert.match(await code.answer("Yes"), /;; ns: "shop.cart"\s+\(map :name basket\)/);
  assert.match(await invoked, /=> \("tea" "scone"\)/);
  assert.match(await agent.eval("(total basket)", { ns: "shop.cart" }), /=> 1725/);
  await sees(status, /dev \| REPL clj \| \d agents?/);
});

aside("shows who evaluated what", async () => {
  await code.command("Pillion: Show Log");
  await sees(log, /vscode-chat eval .*"scone".*claude-code eval .*\(total basket\).*=> 1725/s);
});

aside("has ticked off each step of the walkthrough by now", async () => {
  await code.run("workbench.action.closePanel");
  await code.run("workbench.action.openWalkthrough", "pillion.pillion#firstEvaluation");
  const done = code.page.locator('[data-done-step-id^="pillion"][aria-checked="true"]');
  await eventually(async () => assert.equal(await done.count(), 5));
  await code.picture("walkthrough");
  await code.run("workbench.action.closeActiveEditor");
  await code.run("pillion.showLog");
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
  await code.picture("chat");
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

step("shows who runs something long, with Interrupt a click away", async () => {
  const answer = agent.eval(endless);
  await eventually(() => fs.rmSync(begun));
  await sees(status, /claude-code runs \(spit /);
  await code.picture("running");
  await click(code.page.locator('.statusbar-item[id="pillion.pillion.pillion.stop"] a'));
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

step("shows lint's findings, but beside Calva only when told to", async () => {
  const problems = () =>
    code.api(
      ({
        languages,
        window: {
          activeTextEditor: { document },
        },
      }) =>
        languages
          .getDiagnostics(document.uri)
          .map((it) => `${document.getText(it.range)} ${it.message}`)
          .join("\n"),
    );
  await agent.append("(defn due [] (totl basket))");
  await sees(() => code.textOf(project.file), /defn due/);
  assert.equal(await problems(), "");
  await code.set("diagnostics", "on");
  await sees(problems, /^totl .*total/);
  await code.run("workbench.actions.view.problems");
  await code.picture("problems");
  await code.run("workbench.action.closePanel");
});

step("shows that edit as a diff, and undoes it", async () => {
  await code.command("Pillion: Show Agents' Changes");
  await code.pick("Show which changes?", "1. Changes by claude-code");
  await code.page.locator(".multiDiffEditor .view-line", { hasText: "totl" }).first().waitFor();
  await code.notice("These are the changes", "Undo These Changes", "diff");
  await eventually(async () => assert.doesNotMatch(await code.textOf(project.file), /defn due/));
  await eventually(async () =>
    assert.equal(await code.api((vscode) => vscode.languages.getDiagnostics().flatMap(([, all]) => all).length), 0),
  );
  await code.run("workbench.action.closeActiveEditor");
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
  await code.notice("crashed", "Start Again", "crashed");
  await sees(status, /readonly/);
  await sees(() => agent.eval("(inc 2)"), /=> 3/);
});

aside("has registered the relay with Cursor once, and had it list the tools of each server", async () => {
  const [command, ...args] = relayCommand.split(" ");
  const [{ name, server }, ...more] = await code.api(() => globalThis.registered);
  assert.deepEqual([server, more], [{ command, args, env: {} }, []]);
  const identifier = `user-pillion.pillion-extension-${name}`;
  await eventually(async () => assert.deepEqual(await code.api(() => globalThis.reloaded), [identifier, identifier]));
});

step("says what to do when the program is missing", async () => {
  await code.command("Pillion: Stop");
  await sees(status, /stopped/);
  await project.hasStopped();
  await code.set("program", path.join(home, "absent"));
  await code.command("Pillion: Start");
  await code.notice(/Cannot run .*absent.*pillion\.program/);
  await code.set("program", null);
});

step("joins a server from a terminal, and keeps it off unsaved files", async () => {
  await code.visit(project.file);
  await code.type(";");
  const server = project.serve("--mode", "edit");
  await sees(status, /Pillion: edit/);
  await agent.findsUnsaved(true);
  await code.discard();
  await server.end("SIGTERM");
  await sees(status, /stopped/);
});

step("says that it starts the REPL, then why that failed, with a way to the setting", async () => {
  await code.set("launchCommand", "clojrue -M:dev");
  await code.command("Pillion: Start");
  await code.notice("Starting the REPL: clojrue");
  await code.notice(/There is no REPL.*not found/s, "Open Setting", "launch-failed");
  await code.page.locator('.settings-editor .setting-item-contents[data-key="pillion.launchCommand"]').waitFor();
  await code.run("workbench.action.closeActiveEditor");
});

step("restarts with a launch command that works", async () => {
  await code.set("launchCommand", [java, ...quickStart, ...nreplArguments()].map((word) => `'${word}'`).join(" "));
  await code.notice("use the new settings", "Restart");
  await sees(status, /readonly \| REPL clj/);
  await code.run("pillion.toggleEvaluation");
  await sees(status, /dev/);
  await sees(() => agent.eval("(defonce state (atom 41))"), /=> /);
  await code.set("launchCommand", null);
});

let cloned, last;
const startCloned = () => code.command("Pillion: Start");
const stopCloned = async () => {
  await code.command("Pillion: Stop");
  await code.notice("cloned: Pillion stopped");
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
  assert.match(await code.answer("Allow"), /Auto start: true/);
  await code.page.locator(".monaco-dialog-box").waitFor();
  await code.picture("consent");
  assert.match(await code.answer("Don't Allow"), /Allow evaluation: true/);
  assert.match(await code.answer("Don't Allow"), /Launch command: "touch ran"/);
  await code.visit(cloned.file);
  await sees(status, /Pillion \(cloned\): inspect/);
});

step("has kept the launched REPL and the log through that reload of the window", async () => {
  await code.visit(project.file);
  await sees(status, /Pillion \(shop\): dev \| REPL clj/);
  assert.match(await agent.eval("(swap! state inc)"), /=> 42/);
  await code.command("Pillion: Show Log");
  await sees(log, /=> 1725.*> append in src\/shop\/cart.clj.*\+\(defn due.*from readonly to dev.*swap! state/s);
  const places = await code.api(async ({ commands, workspace }) => {
    const { uri } = workspace.textDocuments.find((it) => it.languageId === "pillion-log");
    return (await commands.executeCommand("vscode.executeLinkProvider", uri)).map(({ target }) => `${target}`);
  });
  assert.ok(
    places.some((place) => /shop\/src\/shop\/cart.clj#L\d\d$/.test(place)),
    `${places}`,
  );
  await code.picture("log");
});

step("acts on the folder that the bar shows, and says which", async () => {
  await code.command("Pillion: Toggle Evaluation");
  await code.notice("shop: Evaluation is off", undefined, "two-folders");
  assert.deepEqual([project.status().mode, cloned.status().mode], ["readonly", "inspect"]);
  await code.command("Pillion: Choose Folder");
  await code.pick("Which folder?", "cloned");
  await sees(status, /Pillion \(cloned\): inspect/);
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
  await code.notice("start afresh");
  await startCloned();
  await code.answer("Allow");
  await code.answer("Allow");
  await sees(status, /Pillion \(cloned\): dev/);
  await eventually(() => fs.statSync(cloned.path("ran")));
});

aside("has a chat name the folder while several run", async () => {
  assert.match(await code.invoke("get_session_info"), /^FAILED: Set "folder" to one of/);
  assert.match(await code.invoke("get_session_info", { folder: "shop" }), /readonly/);
});

step("reads the choices that version 0.1.0 remembered, and finds a policy file in the project", async () => {
  const old = new Project("shop/old");
  write(old.path("rules/policy.edn"), '{:allowed-forms ["count"]}');
  write(
    old.path(".vscode/settings.json"),
    JSON.stringify({ "pillion.autoStart": true, "pillion.policyFile": "rules/policy.edn" }),
  );
  const answers = { '"pillion.autoStart": true': true, '"pillion.policyFile": "rules/policy.edn"': true };
  const choices = { mode: "edit", evaluation: false, setting: { own: false }, answers, folder: old.root };
  write(path.join(storage, "projects", `${hash("sha256", old.root)}.json`), JSON.stringify(choices));
  await code.api(
    (vscode, root) => vscode.workspace.updateWorkspaceFolders(1, 1, { uri: vscode.Uri.file(root) }),
    old.root,
  );
  await code.visit(old.file);
  await sees(status, /Pillion \(old\): restricted/);
  await code.hasNoDialog();
  await code.picture("restricted");
  last = old;
});

step("has ended the server of the folder that it replaced", () => cloned.hasStopped());

step("ends the rest when the window is killed", async () => {
  process.kill(await code.api(() => process.pid), "SIGKILL");
  await last.hasStopped();
});
