// Works real VS Code (code-server) in headless Chromium.
import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import fs from "node:fs";
import net from "node:net";
import path from "node:path";
import { text } from "node:stream/consumers";
import { promisify } from "node:util";
import { chromium } from "playwright-core";
import { atEnd, conda, env, eventually, home, launch, PATIENCE_MS, programs, repository, write } from "../harness.mjs";

const node = path.join(conda, "code-server/bin/node");
const extensions = path.join(home, "extensions");
const userData = path.join(home, "user-data");
const sockets = path.join(home, "sockets");
const codeServer = [
  path.join(conda, "code-server/share/code-server/out/node/entry.js"),
  ...["--user-data-dir", userData, "--extensions-dir", extensions],
];
const codeEnv = { ...env, EXTENSIONS_GALLERY: "{}", STORY_SOCKETS: sockets };

/** Where VS Code lets the extension keep its files. */
export const storage = path.join(userData, "User/globalStorage/pillion.pillion");

/**
 * Clicks in one event. VS Code redraws its lists and editors when it likes, and a real click is lost if that falls
 * between the button's going down and its coming up.
 */
export const click = (locator) => locator.dispatchEvent("click");

const QUIET = {
  "workbench.startupEditor": "none",
  "window.autoDetectColorScheme": true,
  "workbench.quickOpen.closeOnFocusLost": false,
  "workbench.tips.enabled": false,
  "workbench.reduceMotion": "on",
  "workbench.secondarySideBar.defaultVisibility": "hidden",
  "security.workspace.trust.startupPrompt": "never",
  "files.autoSave": "off",
  // VS Code's watcher misses a change now and then. In these folders it always does.
  "files.watcherExclude": { "**/src/edits/**": true, "**/src/hidden/**": true, "**/src/made/**": true },
  "editor.minimap.enabled": false,
  "editor.stickyScroll.enabled": false,
  "remote.autoForwardPorts": false,
  "extensions.autoCheckUpdates": false,
  "extensions.ignoreRecommendations": true,
  "git.enabled": false,
};

/** Builds the .vsix by the documented command, and installs it and the story's own extensions. */
export async function install() {
  const vsix = path.join(home, "pillion.vsix");
  await promisify(execFile)("npm", ["run", "vsix", "--", "--programs", programs, "--out", vsix], {
    cwd: path.join(repository, "editor-plugins/vscode"),
  });
  fs.cpSync(path.join(import.meta.dirname, "vscode-extensions"), extensions, { recursive: true });
  await promisify(execFile)(node, [...codeServer, "--install-extension", vsix], { env: codeEnv });
}

export class VSCode {
  static async launch() {
    const code = new VSCode();
    fs.mkdirSync(sockets);
    write(path.join(userData, "User/settings.json"), JSON.stringify(QUIET));
    const flags = "--bind-addr 127.0.0.1:0 --auth none --disable-telemetry --disable-update-check --disable-proxy";
    const server = launch(node, [...codeServer, ...flags.split(" ")], {
      env: codeEnv,
      stdio: ["ignore", "pipe", "ignore"],
      detached: true,
    });
    // Its process group has the extension hosts too.
    atEnd(() => process.kill(-server.pid, "SIGKILL"));
    let output = "";
    server.stdout.on("data", (chunk) => (output += chunk));

    const browser = await chromium.launch({
      executablePath: "/usr/bin/chromium",
      env,
      args: [
        "--disable-background-networking",
        "--disable-component-update",
        "--disable-sync",
        "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
      ],
    });
    atEnd(() => browser.close());
    code.page = await browser.newPage({
      colorScheme: "dark",
      viewport: { width: 1100, height: 680 },
      permissions: ["clipboard-read", "clipboard-write"],
    });
    code.page.setDefaultTimeout(PATIENCE_MS);
    code.url = await eventually(() => /http:\/\/127\.0\.0\.1:\d+\//.exec(output)[0]);
    return code;
  }

  /** Opens `{folder}` or `{workspace}` in place of what was open. */
  async open(what) {
    const newest = path.join(sockets, "newest");
    fs.rmSync(newest, { force: true });
    await this.page.goto(`${this.url}?${new URLSearchParams(what)}`);
    this.socket = await eventually(() => /.+/.exec(fs.readFileSync(newest, "utf8"))[0]);
    // VS Code sets up its last parts, such as the chat's suggestions, when the page is idle: late, on a busy machine.
    await this.page.waitForFunction(
      () => performance.getEntriesByName("code/didCreateWorkbenchContributions/4").length > 0,
    );
  }

  /**
   * Opens a multi-root workspace whose file is in the browser's own storage. That is read before the window starts, as
   * on a desktop. A file on the server is read alongside a cached copy, and if both arrive at once it has no folders.
   */
  async openFolders(roots) {
    const workspace = "vscode-userdata:/story.code-workspace";
    const folders = roots.map((root) => ({ uri: `vscode-remote://${new URL(this.url).host}${root}` }));
    await this.api(
      (vscode, [uri, text]) => vscode.workspace.fs.writeFile(vscode.Uri.parse(uri), Buffer.from(text)),
      [workspace, JSON.stringify({ folders })],
    );
    await this.open({ workspace });
  }

  /** Runs `(vscode, argument, require) => ...` in the extension host. */
  async api(action, argument) {
    const socket = net.connect(this.socket);
    socket.end(`return (${action})(vscode, ${JSON.stringify(argument)}, require)`);
    const { value, error } = JSON.parse(await text(socket));
    if (error !== undefined) throw new Error(error);
    return value;
  }

  /** The tool's text; a failure's starts with "FAILED: ". */
  invoke(tool, input = {}) {
    return this.api(
      async (vscode, [tool, input]) => (await vscode.lm.invokeTool(`pillion_${tool}`, { input })).content[0].value,
      [tool, input],
    ).catch((error) => `FAILED: ${error.message}`);
  }

  /** Invokes a tool that asks first, and says yes. */
  async invokeConfirmed(tool, input) {
    const answer = this.invoke(tool, input);
    const question = await this.answer("Yes");
    return { question, answer: await answer };
  }

  /** Presses a button of the open dialog, and gives the dialog's text. */
  async answer(button) {
    const dialog = await this.page.waitForSelector(".monaco-dialog-box");
    const question = await dialog.innerText();
    await this.page.locator(".monaco-dialog-box").getByRole("button", { name: button, exact: true }).click();
    await dialog.waitForElementState("hidden");
    return question;
  }

  /** Runs a command from the palette, by its title. */
  async command(title) {
    // The list of notifications draws only those that fit.
    await this.run("notifications.clearAll");
    await this.run("workbench.action.quickOpen", `>${title}`);
    await this.#accept(title);
  }

  /** Chooses an entry of the open quick pick. */
  async pick(prompt, label) {
    await this.page.getByPlaceholder(prompt).waitFor();
    await this.#accept(label);
  }

  /** By the commands behind the arrow key and Enter: the keys themselves go to whatever has just taken the focus. */
  async #accept(label) {
    const focused = this.page.locator(".quick-input-widget .monaco-list-row.focused:visible");
    const name = () => focused.locator(".label-name").first().innerText();
    await this.page.locator(".quick-input-widget .label-name:visible", { hasText: label }).first().waitFor();
    for (const passed = new Set(); !(await name()).startsWith(label);) {
      const row = await focused.getAttribute("data-index");
      assert.ok(!passed.has(row), `no entry starts with ${label}`);
      passed.add(row);
      await this.run("workbench.action.quickOpenSelectNext");
    }
    await this.run("workbench.action.acceptSelectedQuickOpenItem");
  }

  /** Waits for a notification in the notification centre, where none times out, and presses a button of it. */
  async notice(pattern, button, picture) {
    const notice = this.page.locator(".notifications-center .notification-list-item", { hasText: pattern }).first();
    // The centre closes itself when its last notification goes, as VS Code's own do. This one stays.
    await this.api((vscode) => void vscode.window.showInformationMessage("The story waits."));
    await this.run("notifications.showList");
    await notice.waitFor();
    if (picture) await this.picture(picture);
    if (button) await click(notice.getByRole("button", { name: button, exact: true }));
    await this.run("notifications.hideList");
  }

  run(command, ...args) {
    return this.api((vscode, all) => vscode.commands.executeCommand(...all).then(() => {}), [command, ...args]);
  }

  /** Shows a file in a tab of its own. */
  visit(file) {
    return this.api(async (vscode, file) => {
      await vscode.window.showTextDocument(vscode.Uri.file(file), { preview: false });
    }, file);
  }

  /** What an open file's tab holds. Asking does not make VS Code read the file again. */
  textOf(file) {
    return this.api(
      (vscode, file) => vscode.workspace.textDocuments.find(({ uri }) => uri.fsPath === file).getText(),
      file,
    );
  }

  /** Types at the end of the active file. */
  type(text) {
    return this.api(async ({ window: { activeTextEditor: editor } }, text) => {
      const end = editor.document.positionAt(Infinity);
      if (!(await editor.edit((change) => change.insert(end, text)))) throw new Error("The text changed meanwhile.");
    }, text);
  }

  save = () => this.run("workbench.action.files.save");
  discard = () => this.run("workbench.action.files.revert");

  get = (name) => this.api((vscode, name) => vscode.workspace.getConfiguration("pillion").get(name), name);

  /** Changes a user setting. */
  set(name, value) {
    return this.api(
      (vscode, [name, value]) => vscode.workspace.getConfiguration("pillion").update(name, value, true),
      [name, value],
    );
  }

  status = () => this.page.locator('.statusbar-item[id="pillion.pillion.pillion.status"]').innerText();

  async hasNoDialog() {
    assert.equal(await this.page.locator(".monaco-dialog-box").count(), 0);
  }

  /** "Allow Evaluation" in the Settings editor, which must be open. */
  box = () => this.page.getByRole("checkbox", { name: "pillion.allowEvaluation" });

  /** Saves a picture of the window in target/screenshots. */
  screenshot(name) {
    return this.page.screenshot({ path: path.join(repository, "target/screenshots", `${name}.png`) });
  }

  /** With PILLION_TEST_PICTURES set, saves a picture of a state in a light and a dark theme, for a person to look at. */
  async picture(name) {
    if (!process.env.PILLION_TEST_PICTURES) return;
    for (const [colorScheme, theme] of [
      ["light", "vs"],
      ["dark", "vs-dark"],
    ]) {
      await this.page.emulateMedia({ colorScheme });
      await this.page.locator(`.monaco-workbench.${theme}`).waitFor();
      await this.page.waitForTimeout(1500);
      await this.screenshot(`${name}-${colorScheme}`);
    }
  }
}
