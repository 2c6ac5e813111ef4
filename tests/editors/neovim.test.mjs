// The shared story in the oldest and the newest headless Neovim, and what only Neovim has.
import assert from "node:assert/strict";
import { hash } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import { neovim, plugin } from "./drivers/neovim.mjs";
import { Agent, aside, eventually, home, Project, sees, step, write } from "./harness.mjs";
import { story } from "./story.mjs";

for (const prefix of ["neovim-oldest", "neovim"]) {
  const Neovim = neovim(prefix);
  story(Neovim, prefix);

  let project, nvim, agent;

  step("takes options for a single project, reached by a symlink", async () => {
    project = new Project(`${prefix}-own`);
    const link = path.join(home, `${prefix}-link`);
    fs.symlinkSync(project.root, link);
    const projects = { [`~/${prefix}-link`]: { auto_start: true, allow_evaluation: true } };
    nvim = await Neovim.open(path.join(link, "src/shop/cart.clj"), { projects });
    await sees(nvim.status, /dev/);
    await nvim.command("copy");
    agent = await Agent.connect(await nvim.copied());
  });

  step("refuses an unknown option", async () => {
    await assert.rejects(nvim.lua('require("pillion").setup({ policy = "a.edn" })'), /there is no option policy/);
    await nvim.lua('vim.v.errmsg = ""');
  });

  step("shows an agent's edit of a file in that project", async () => {
    await agent.append("(def theirs 1)");
    await sees(nvim.text, /\(def theirs 1\)/);
  });

  step("shows an edit that came while the command-line window was open", async () => {
    await nvim.lua('vim.api.nvim_input("q:")');
    await sees(() => nvim.lua("return vim.fn.getcmdwintype()"), /:/);
    await agent.append("(def theirs 2)");
    await nvim.lua('vim.api.nvim_input(":quit<CR>")');
    await sees(nvim.text, /\(def theirs 2\)/);
  });

  step("notices unsaved changes to a hidden buffer", async () => {
    await nvim.ex("enew");
    await nvim.lua('vim.api.nvim_buf_set_lines(1, 0, 0, true, { ";; renamed" })');
    await agent.findsUnsaved(true);
    await nvim.ex("bdelete! 1");
    await agent.findsUnsaved(false);
    await nvim.visit(project.file);
  });

  step("completes subcommands, modes and clients", async () => {
    const complete = (line) => nvim.lua(`return table.concat(vim.fn.getcompletion("${line}", "cmdline"), " ")`);
    assert.equal(await complete("Pillion st"), "start status stop");
    assert.equal(await complete("Pillion mode "), "inspect edit readonly dev");
    assert.equal(await complete("Pillion setup cl"), "claude-code");
    assert.equal(await complete("Pillion setup codex "), "global");
  });

  aside("refuses a word that a subcommand does not take", async () => {
    await nvim.command("evaluation", "of");
    await sees(nvim.messages, /takes on or off/);
  });

  step("has a health check", async () => {
    await nvim.ex("checkhealth pillion");
    await sees(nvim.text, /OK pillion \d.*OK Status: dev.*pillion doctor/s);
  });

  step("has a help file", async () => {
    const copy = path.join(home, `${prefix}-help`);
    fs.cpSync(path.join(plugin, "doc"), path.join(copy, "doc"), { recursive: true });
    await nvim.ex(`helptags ${copy}/doc | set runtimepath+=${copy} | help pillion-options`);
    assert.match(await nvim.text(), /allow_evaluation/);
    await nvim.kill();
  });

  step("runs the launch command", async () => {
    await project.hasStopped();
    nvim = await Neovim.open(project.file, { autoStart: true, launch: "touch 'it ran'" });
    await eventually(() => fs.statSync(project.path("it ran")));
    await nvim.kill();
  });

  aside("reads the choices that version 0.1.0 remembered", async () => {
    project = new Project(`${prefix}-remembered`);
    const choices = { mode: "readonly", evaluation: false, option: true, root: project.root };
    write(
      path.join(home, ".local/state/released/pillion", `${hash("sha256", project.root)}.json`),
      JSON.stringify(choices),
    );
    // The option has not changed since, so the toggle that came after it holds.
    nvim = await Neovim.open(project.file, { state: "released", autoStart: true, allowEvaluation: true });
    await sees(nvim.status, /readonly/);
    await nvim.kill();
  });
}
