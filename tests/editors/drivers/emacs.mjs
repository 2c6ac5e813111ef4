// Works a batch Emacs that has the package installed, through emacsclient.
import { execFile, execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { promisify } from "node:util";
import { env, eventually, home, launch, PATIENCE_MS, programs, repository } from "../harness.mjs";

const COMMANDS = {
  toggle: "toggle-evaluation",
  mode: "choose-mode",
  copy: "copy-relay-command",
  setup: "setup-client",
  changes: "show-changes",
  undo: "undo-changes",
  log: "show-log",
};
const OPTIONS = {
  program: "program",
  autoStart: "auto-start",
  toolsets: "toolsets",
  launch: "launch-command",
  portFile: "port-file",
  policyFile: "policy-file",
};

const LOG = `(seq-find (lambda (it) (eq (buffer-local-value 'major-mode it) 'pillion-log-mode)) (buffer-list))`;

export function lisp(value) {
  if (Array.isArray(value)) return `(list ${value.map(lisp).join(" ")})`;
  return typeof value === "boolean" ? (value ? "t" : "nil") : JSON.stringify(value);
}

// As a person would install it, so that the stories go by its autoloads and compiled files.
const source = path.join(repository, "editor-plugins/emacs");
execFileSync("emacs", ["--batch", "--eval", `(package-install-file ${lisp(source)})`], { env, stdio: "pipe" });

export class Emacs {
  static async open(file, { state = "first", answers = [], ...options } = {}) {
    const emacs = new Emacs();
    emacs.socket = path.join(fs.mkdtempSync(path.join(home, "emacs-")), "socket");
    const args = ["--batch", "--funcall", "package-initialize", "--load", path.join(import.meta.dirname, "emacs.el")];
    emacs.process = launch("emacs", args, { env: { ...env, STORY_SOCKET: emacs.socket } });
    await eventually(() => emacs.eval("t"));
    const settings = Object.entries({ program: path.join(programs, "pillion"), ...options });
    await emacs.eval(`(progn
      (setq ${settings.map(([name, value]) => `pillion-${OPTIONS[name]} ${lisp(value)}`).join(" ")}
            pillion-state-directory ${lisp(path.join(home, state))}
            story-answers ${lisp(answers)})
      (pillion-mode))`);
    await emacs.visit(file);
    return emacs;
  }

  async eval(form) {
    const args = ["--socket-name", this.socket, "--eval", `(story-reply '${form})`];
    const { stdout } = await promisify(execFile)("emacsclient", args, { env, timeout: PATIENCE_MS });
    return Buffer.from(stdout, "base64").toString();
  }

  command(name, ...answers) {
    return this.eval(`(story-run 'pillion-${COMMANDS[name] ?? name} ${answers.map(lisp).join(" ")})`);
  }

  visit = (file) => this.eval(`(setq story-buffer (find-file ${lisp(file)}))`);
  // Batch Emacs draws no mode line, so this evaluates the mode's part of it.
  status = () => this.eval("(eval (cadr (cadr (assq 'pillion-mode minor-mode-alist))))");
  messages = () => this.eval("(with-current-buffer (messages-buffer) (buffer-string))");
  copied = () => eventually(() => this.eval("(current-kill 0)"));
  forgetCopied = () => this.eval("(setq kill-ring nil kill-ring-yank-pointer nil)");
  chooseFirst = (name) => this.command(name, "1.");
  log = () => this.eval(`(with-current-buffer ${LOG} (buffer-string))`);
  diff = () => this.eval('(with-current-buffer "*pillion changes*" (buffer-string))');
  /** Presses the log's button with this text, and gives the file and line that the person is then at. */
  follow = (place) =>
    this.eval(`(with-current-buffer ${LOG}
      (goto-char (point-max))
      (search-backward ${lisp(place)})
      (push-button)
      (with-current-buffer (window-buffer) (format "%s:%d" buffer-file-name (line-number-at-pos))))`);
  diagnostics = () =>
    this
      .eval(`(mapconcat (lambda (it) (concat (buffer-substring (flymake-diagnostic-beg it) (flymake-diagnostic-end it))
                                               " " (flymake-diagnostic-text it)))
                          (flymake-diagnostics) "\n")`);
  allowEvaluation = (on) => this.eval(`(customize-set-variable 'pillion-allow-evaluation ${lisp(on)})`);
  type = (text) => this.eval(`(progn (undo-boundary) (goto-char (point-max)) (insert ${lisp(text)}) (undo-boundary))`);
  typeInMisnamedFile = () =>
    this.eval(`(with-current-buffer (find-file-noselect (decode-coding-string "latin\\351.clj" 'utf-8)) (insert "x"))`);
  textOf = (file) => this.eval(`(with-current-buffer (find-buffer-visiting ${lisp(file)}) (buffer-string))`);
  discard = () => this.eval("(revert-buffer t t)");
  undo = () => this.eval("(story-run 'undo)");
  save = () => this.eval("(story-run 'save-buffer)");
  quit = () => this.process.end("SIGTERM");
  kill = () => this.process.end();
}
