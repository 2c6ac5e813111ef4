// Works real VS Code (code-server) in headless Chromium.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import net from "node:net";
import path from "node:path";
import { text } from "node:stream/consumers";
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

/** The limit on one try at something that is tried again. */
export const ONE_TRY = { timeout: 3000 };

const QUIET = {
  "workbench.startupEditor": "none",
  "workbench.colorTheme": "Default Dark Modern",
  "workbench.quickOpen.closeOnFocusLost": false,
  "workbench.tips.enabled": false,
  "workbench.reduceMotion": "on",
  "workbench.secondarySideBar.defaultVisibility": "hidden",
  "security.workspace.trust.startupPrompt": "never",
  "files.autoSave": "off",
  "editor.minimap.enabled": false,
  "editor.stickyScroll.enabled": false,
  "remote.autoForwardPorts": false,
  "extensions.autoCheckUpdates": false,
  "extensions.ignoreRecommendations": true,
  "git.enabled": false,
};

/** Builds the .vsix by the documented command, and installs it and the story's own extensions. */
export function install() {
  const vsix = path.join(home, "pillion.vsix");
  execFileSync("npm", ["run", "vsix", "--", "--programs", programs, "--out", vsix], {
    cwd: path.join(repository, "editor-plugins/vscode"),
  });
  fs.cpSync(path.join(import.meta.dirname, "vscode-extensions"), extensions, { recursive: true });
  execFileSync(node, [...codeServer, "--install-extension", vsix], { env: codeEnv, stdio: "pipe" });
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
    await eventually(async () => {
      await this.page.keyboard.press("F1");
      await this.#choose(`>${title}`, title);
    });
  }

  /** Chooses an entry of the open quick pick. */
  async pick(prompt, label) {
    await this.page.getByPlaceholder(prompt).waitFor();
    await eventually(() => this.#choose(label, label));
  }

  async #choose(typed, label) {
    const widget = this.page.locator(".quick-input-widget");
    const input = widget.locator(".quick-input-box input");
    await input.fill(typed, ONE_TRY);
    await widget.locator(".monaco-list-row.focused", { hasText: label }).waitFor(ONE_TRY);
    await input.press("Enter");
  }

  /** Waits for a notification in the notification centre, where none times out, and presses a button of it. */
  async notice(pattern, button) {
    const notice = this.page.locator(".notifications-center .notification-list-item", { hasText: pattern }).first();
    // The centre closes itself whenever it is empty.
    await eventually(async () => {
      // Away from any button, whose tooltip could cover the next.
      await this.page.mouse.move(0, 0);
      await this.run("notifications.showList");
      await notice.waitFor(ONE_TRY);
    });
    if (button) await notice.getByRole("button", { name: button, exact: true }).click();
    await this.run("notifications.hideList");
  }

  run(command, ...args) {
    return this.api((vscode, all) => vscode.commands.executeCommand(...all).then(() => {}), [command, ...args]);
  }

  visit(file) {
    return this.api((vscode, file) => vscode.window.showTextDocument(vscode.Uri.file(file)).then(() => {}), file);
  }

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

  /** Saves a picture of the window in target/screenshots. */
  screenshot(name) {
    return this.page.screenshot({ path: path.join(repository, "target/screenshots", `${name}.png`) });
  }
}
