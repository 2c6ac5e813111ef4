// The shared story in the oldest and the newest headless Neovim, and what only Neovim has.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { neovim, plugin } from "./drivers/neovim.mjs";
import { Agent, eventually, home, Project, sees, step } from "./harness.mjs";
import { story } from "./story.mjs";

for (const prefix of ["neovim-oldest", "neovim"]) {
  const Neovim = neovim(prefix);
  story(Neovim, prefix);

  let project, nvim, agent;

  step("takes options for a single project, reached by a symlink", async () => {
    project = await Project.create(`${prefix}-own`);
    const link = path.join(home, `${prefix}-link`);
    fs.symlinkSync(project.root, link);
    const projects = { [`~/${prefix}-link`]: { auto_start: true, allow_evaluation: true } };
    nvim = await Neovim.open(path.join(link, "src/shop/cart.clj"), { projects });
    await sees(nvim.status, /dev/);
    await nvim.command("copy");
    agent = await Agent.connect(await nvim.copied());
    await assert.rejects(nvim.lua('require("pillion").setup({ policy = "a.edn" })'), /there is no option policy/);
    await nvim.lua('vim.v.errmsg = ""');
  });

  step("shows an agent's edit, and notices changes to a hidden buffer", async () => {
    await agent.append("(def theirs 1)");
    await sees(nvim.text, /\(def theirs 1\)/);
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
    await nvim.command("evaluation", "of");
    await sees(nvim.messages, /takes on or off/);
  });

  step("has a health check and a help file", async () => {
    await nvim.ex("checkhealth pillion");
    await sees(nvim.text, /OK pillion \d.*OK Running: dev.*pillion doctor/s);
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
}
