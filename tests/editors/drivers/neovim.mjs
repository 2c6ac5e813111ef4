// Works a headless Neovim through its remote interface.
import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import path from "node:path";
import { promisify } from "node:util";
import { conda, env, eventually, home, launch, PATIENCE_MS, programs, repository } from "../harness.mjs";

export const plugin = path.join(repository, "editor-plugins/neovim");
const client = path.join(conda, "neovim/bin/nvim");
const snakeCase = (name) => name.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`);

/** The driver for the Neovim in one conda prefix. */
export const neovim = (prefix) =>
  class Neovim {
    static async open(file, { state = "first", ...options } = {}) {
      const nvim = new Neovim();
      nvim.socket = path.join(fs.mkdtempSync(path.join(home, "nvim-")), "socket");
      const named = Object.entries(options).map(([name, value]) => [snakeCase(name), value]);
      const args = ["--headless", "--listen", nvim.socket, "-u", path.join(import.meta.dirname, "neovim.lua"), file];
      nvim.process = launch(path.join(conda, prefix, "bin/nvim"), args, {
        env: {
          ...env,
          NVIM_APPNAME: state,
          STORY_PLUGIN: plugin,
          STORY_OPTIONS: JSON.stringify({ program: path.join(programs, "pillion"), ...Object.fromEntries(named) }),
        },
      });
      await eventually(async () => assert.equal(await nvim.lua("return vim.v.vim_did_enter"), "1"));
      return nvim;
    }

    /** Runs a chunk of Lua. Also fails on an error in any callback since, which Neovim only prints. */
    async lua(chunk) {
      const wrapped = `(function() assert(vim.v.errmsg == "", vim.v.errmsg); ${chunk} end)()`;
      const expression = `luaeval('tostring((${wrapped.replaceAll("'", "''")}) or "")')`;
      const args = ["--clean", "--headless", "--server", this.socket, "--remote-expr", expression];
      return (await promisify(execFile)(client, args, { env, timeout: PATIENCE_MS })).stdout;
    }

    ex = (line) => this.lua(`vim.cmd([=[${line}]=])`);
    command = (name, word = "") => this.ex(`Pillion ${name === "toggle" ? "evaluation" : name} ${word}`);
    // `:edit` would read the file again, and so hide a buffer that had fallen behind.
    visit = (file) => this.lua(`vim.cmd.buffer(tostring(vim.fn.bufadd([=[${file}]=])))`);
    status = () => this.lua("return vim.api.nvim_eval_statusline(vim.o.statusline, { maxwidth = 200 }).str");
    messages = () => this.lua('return table.concat(messages, "\\n")');
    copied = () => eventually(async () => /.+/.exec(await this.lua("return vim.fn.getreg()"))[0]);
    forgetCopied = () => this.lua(`vim.fn.setreg('"', "")`);
    chooseFirst = (name) => this.command(name);
    text = (buffer = "0") => this.lua(`return table.concat(vim.api.nvim_buf_get_lines(${buffer}, 0, -1, true), "\\n")`);
    log = () => this.text('vim.fn.bufnr("pillion:///*")');
    diff = () => this.text('vim.fn.bufnr("pillion://changes")');
    /** Presses Enter on this text in the log, and gives the file and line that the person is then at. */
    follow = (place) =>
      this.lua(`vim.fn.win_gotoid(vim.fn.bufwinid("pillion:///*"))
        vim.fn.search([[\\V${place}]], "b")
        vim.cmd.normal(vim.keycode("<CR>"))
        return vim.api.nvim_buf_get_name(0) .. ":" .. vim.fn.line(".")`);
    diagnostics = () =>
      this.lua(`return vim.iter(vim.diagnostic.get(0)):map(function(it)
        return vim.fn.getline(it.lnum + 1):sub(it.col + 1, it.end_col) .. " " .. it.message
      end):join(" ")`);
    allowEvaluation = (on) => this.lua(`options.allow_evaluation = ${on}; require("pillion").setup(options)`);
    type = (text) => this.ex(`normal! Go${text}`);
    typeInMisnamedFile = () =>
      this.lua('local b = vim.fn.bufadd("latin\\233.clj"); vim.fn.bufload(b); vim.fn.setbufline(b, 1, "x")');
    textOf = (file) => this.text(`vim.fn.bufadd([=[${file}]=])`);
    discard = () => this.ex("edit!");
    undo = () => this.ex("undo");
    save = () => this.ex("write");
    kill = () => this.process.end();

    async quit() {
      const exited = once(this.process, "exit");
      // It may be gone before it answers.
      await this.ex("qall!").catch(() => {});
      await exited;
    }
  };
