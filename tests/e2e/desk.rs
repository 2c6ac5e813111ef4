//! `pillion editor --plugin`, as a plugin uses it. The stories in tests/editors go through it in the real editors.

use crate::harness::*;
use std::fs;
use std::path::{Path, PathBuf};

struct Plugin {
    client: Client,
    folder: PathBuf,
    settings: Value,
}

impl Plugin {
    /// An editor called `name`, which has opened a file in `folder`.
    fn open(project: &Project, name: &str, folder: &Path, settings: Value) -> Self {
        let client = Client::spawn(project.command(PILLION).args(["editor", "--plugin"]).arg(project.home.join(name)));
        let mut plugin = Self { client, folder: folder.to_owned(), settings };
        plugin.ask("open", json!({}));
        plugin
    }

    fn plain(project: &Project) -> Self {
        Self::open(project, "editor", &project.root, json!({}))
    }

    fn send(&mut self, method: &str, params: Value) {
        self.client.process.send(&json!({"method": method, "params": params, "path": self.folder}).to_string());
    }

    /// Gives the reply.
    fn ask(&mut self, method: &str, params: Value) -> Value {
        self.client
            .process
            .send(&json!({"id": 1, "method": method, "params": params, "path": self.folder}).to_string());
        self.receive(|message| message["id"] == 1)
    }

    fn receive(&mut self, wanted: impl Fn(&Value) -> bool) -> Value {
        loop {
            let message = self.client.receive(|message| message["event"] == "settings" || wanted(message));
            if message["event"] != "settings" {
                return message;
            }
            self.send("settings", self.settings.clone());
        }
    }

    fn event(&mut self, name: &str) -> Value {
        self.receive(|message| message["event"] == name)
    }

    fn notice(&mut self, part: &str) -> Value {
        self.receive(|message| message["event"] == "notice" && message["message"].as_str().unwrap().contains(part))
    }

    fn shows(&mut self, part: &str) {
        self.receive(|message| message["event"] == "status" && message["text"].as_str().unwrap().contains(part));
    }

    /// Does what a button or an item of a list stands for.
    fn take(&mut self, step: &Value) -> Value {
        self.ask(step["method"].as_str().unwrap(), step["params"].clone())
    }

    fn set(&mut self, settings: Value) {
        self.settings = settings;
        self.ask("settings", self.settings.clone());
    }

    fn status(&mut self) -> String {
        self.ask("status", json!({}))["result"]["message"].as_str().unwrap().to_owned()
    }

    fn events(&self, name: &str) -> usize {
        self.client.inbox.iter().filter(|message| message["event"] == name).count()
    }
}

fn project() -> Project {
    let project = Project::new();
    project.write("deps.edn", "{}").write("src/a.clj", "(ns a)\n(def price 1)\n");
    project
}

fn price(code: &str) -> Value {
    json!({"edits": [{"path": "src/a.clj", "op": "replace", "target": "price", "code": code}]})
}

#[test]
fn the_root_is_found_and_a_choice_holds_in_every_editor() {
    let project = project();
    let mut first = Plugin::open(&project, "first", &project.path("src/not/yet"), json!({}));
    assert_eq!(first.event("status")["project"], json!(project.root));
    first.ask("mode", json!({"mode": "readonly"}));
    let mut second = Plugin::plain(&project);
    second.send("start", json!({}));
    second.shows("readonly");
    first.shows("readonly");
    assert_eq!(project.run(&["mode"]).ok(), "readonly\n");
}

#[test]
fn opening_a_project_leaves_nothing_behind_and_grants_nothing() {
    let project = project();
    let settings = json!({"own": {"allow_evaluation": true}, "project": {"launch": "touch ran"}});
    let mut plugin = Plugin::open(&project, "editor", &project.root, settings);
    plugin.status().has("stopped").has("in the inspect mode");
    assert_eq!(plugin.events("question"), 0);
    assert!(!project.path(".calva").exists());
    assert!(fs::read_dir(project.home.join(".local/state/pillion/workspaces")).is_err());
}

#[test]
fn a_refusal_is_told_once_and_grants_nothing_by_itself() {
    let project = project();
    let _server = project.serve(&[]);
    let mut agent = project.relay();
    // Before the editor has found the server, as when the call itself started that.
    agent.err("eval", json!({"code": "1"}));
    let mut plugin = Plugin::plain(&project);
    let notice = plugin.notice("tester was refused `eval`");
    agent.err("eval", json!({"code": "2"}));
    agent.err("edit_forms", price("(def price 2)"));
    assert_eq!(plugin.notice("was refused")["actions"][0]["title"], "Allow Edits");
    assert_eq!(project.run(&["mode"]).ok(), "inspect\n");
    plugin.take(&notice["actions"][0]);
    assert_eq!(project.run(&["mode"]).ok(), "dev\n");
}

#[test]
fn a_server_that_was_only_found_still_gives_way_to_the_persons() {
    let project = project();
    project.run(&["start"]).ok();
    let mut plugin = Plugin::plain(&project);
    plugin.shows("inspect");
    let _server = project.serve(&["--mode", "edit"]);
    plugin.shows("edit");
}

#[test]
fn unsaved_files_are_safe_from_a_process_that_no_editor_can_join() {
    let project = project();
    let (mut plugin, mut agent) = (Plugin::plain(&project), project.mcp(&["--mode", "edit"]));
    plugin.ask("files", json!({"files": [{"path": project.path("src/a.clj"), "unsaved": true}]}));
    agent.err("edit_forms", price("(def price 2)")).has("unsaved");
    plugin.client.process.kill();
    agent.ok("edit_forms", price("(def price 2)"));
}

#[test]
fn a_projects_setting_counts_once_it_is_allowed_in_any_editor() {
    let project = project();
    let settings = json!({"project": {"allow_evaluation": true, "launch": "touch ran #\u{202e}"}});
    let mut first = Plugin::open(&project, "first", &project.root, settings.clone());
    first.send("start", json!({}));
    // An answer to a question that is not being asked counts for nothing.
    first.send("answer", json!({"question": "auto_start = true", "allow": true}));
    let question = first.event("question")["question"].take();
    first.send("answer", json!({"question": question, "allow": false}));
    let asked = first.event("question");
    asked["detail"].as_str().unwrap().has(r#"Launch command: "touch ran #\u{202e}""#);
    assert!(!project.path(".calva").exists());
    first.send("answer", json!({"question": asked["question"], "allow": true}));
    first.notice("Starting the REPL: touch ran");
    assert_eq!(first.notice("There is no REPL")["actions"][0]["setting"], "launch");
    first.send("stop", json!({}));
    first.notice("Pillion stopped");

    let mut second = Plugin::open(&project, "second", &project.root, settings);
    second.send("start", json!({}));
    second.shows("inspect | REPL failed");
    assert_eq!(second.events("question"), 0);
}

#[test]
fn unticking_turns_evaluation_off_in_closed_projects_too() {
    let (project, settings) =
        (project(), |on| json!({"has_box": true, "own": {"allow_evaluation": on, "only_chosen": on}}));
    project.write("closed/deps.edn", "{}").run(&["mode", "dev", "--keep", "--cwd", "closed"]).ok();
    let mut plugin = Plugin::open(&project, "editor", &project.root, settings(false));
    plugin.ask("evaluation", json!({}));
    assert_eq!(plugin.event("box")["ticked"], true);
    plugin.set(settings(true));
    plugin.ask("evaluation", json!({}));
    plugin.status().has("inspect");
    assert_eq!(plugin.events("box"), 0, "the other project still has evaluation");
    plugin.set(settings(false));
    Plugin::open(&project, "other", &project.path("closed"), json!({})).status().has("inspect");
}

#[test]
fn a_policy_leaves_no_wider_mode_for_an_agent_to_start_in() {
    let project = project();
    project.write("rules/policy.edn", r#"{:allowed-forms ["count"]}"#).run(&["mode", "dev", "--keep"]).ok();
    let settings = json!({"own": {"allow_evaluation": true, "policy_file": "rules/policy.edn"}});
    let mut plugin = Plugin::open(&project, "editor", &project.root, settings);
    plugin.send("start", json!({}));
    plugin.shows("restricted");
    project.run(&["stop"]).ok();
    project.run(&["start"]).ok().has("inspect");
    project.run(&["stop"]).ok();
}

/// What each plugin of version 0.1.0 wrote, and the file that it wrote it to.
fn released(editor: &str, root: &Path, mode: &str, evaluation: bool, is_allowed: bool) -> (&'static str, String) {
    match editor {
        "vscode" => {
            let answers =
                json!({r#""pillion.toolsets": ["project"]"#: is_allowed, r#""pillion.portFile": "a \"b\"""#: true});
            let old = json!({"mode": mode, "evaluation": evaluation, "setting": {"own": false}, "answers": answers, "folder": root});
            ("projects/0a.json", old.to_string())
        }
        "neovim" => ("0b.json", json!({"mode": mode, "evaluation": evaluation, "root": root}).to_string()),
        _ => {
            let (yes, evaluation) = (if is_allowed { " . t" } else { "" }, if evaluation { "t" } else { "nil" });
            let answers = format!(r#"(((pillion-toolsets "project"){yes}) ((pillion-port-file . "a \"b\"") . t))"#);
            let rest = format!(r#":own-setting off :project-setting nil :mode "{mode}" :evaluation {evaluation}"#);
            ("0c.eld", format!(r#"(:root "{}/" :answers {answers} {rest})"#, root.display()))
        }
    }
}

#[test]
fn what_the_released_plugins_remembered_is_taken_over_and_never_widened() {
    type Memory = (&'static str, &'static str, bool, bool);
    let cases: [(&[Memory], &str, bool); 6] = [
        (&[("vscode", "edit", true, true)], "dev", true),
        (&[("emacs", "readonly", false, true)], "readonly", true),
        (&[("neovim", "edit", false, true), ("vscode", "inspect", true, true)], "edit", true),
        (&[("emacs", "edit", true, true), ("neovim", "readonly", false, true)], "readonly", true),
        (&[("vscode", "edit", false, true), ("emacs", "readonly", false, false)], "inspect", false),
        (&[("emacs", "restricted", false, false), ("vscode", "dev", false, true)], "inspect", false),
    ];
    for (memories, mode, has_toolset) in cases {
        let project = project();
        let settings = json!({"project": {"toolsets": ["project"], "port_file": "a \"b\""}});
        let open = |&(editor, mode, evaluation, is_allowed): &Memory| {
            let (file, text) = released(editor, &project.root, mode, evaluation, is_allowed);
            project.write(project.home.join(editor).join(file), text);
            Plugin::open(&project, editor, &project.root, settings.clone())
        };
        let mut plugins = Vec::from_iter(memories.iter().map(open));
        plugins[0].send("start", json!({}));
        plugins[0].shows(" | ");
        assert_eq!(project.run(&["mode"]).ok().trim(), mode, "{memories:?}");
        assert_eq!(project.run(&["tools"]).ok().contains("query_db("), has_toolset, "{memories:?}");
        plugins[0].ask("forget", json!({}));
        project.run(&["stop"]).ok();
        for memory in memories {
            open(memory).status().has("in the inspect mode");
        }
    }
}

#[test]
fn a_batch_is_shown_and_undone_unless_a_file_has_changed_since() {
    let project = project();
    let (a, b) = ("\u{feff}(ns a)\r\n(def price 1)\r\n", "(ns b (:require [a]))\n(inc a/price)\n");
    project.write("src/a.clj", a).write("src/b.clj", b);
    let rename = json!({"edits": [{"path": "src/a.clj", "op": "rename", "target": "ns", "code": "shop.prices"}]});
    project.mcp(&["--mode", "edit"]).ok("edit_forms", rename);
    let (mut plugin, edited) = (Plugin::plain(&project), project.read("src/b.clj"));
    plugin.send("changes", json!({}));
    let item = plugin.event("choose")["items"][0].take();
    item["label"].as_str().unwrap().has("Changes by tester");
    plugin.take(&item);
    plugin.event("diff")["text"].as_str().unwrap().has("+++ src/shop/prices.clj").has("-(inc a/price)");
    let undo = plugin.notice("These are the changes")["actions"][0].take();

    project.write("src/b.clj", format!("{edited};; mine"));
    plugin.take(&undo)["error"].as_str().unwrap().has("src/b.clj has changed since");
    project.write("src/b.clj", &edited);
    plugin.ask("files", json!({"files": [{"path": project.path("src/b.clj"), "unsaved": true}]}));
    plugin.take(&undo)["error"].as_str().unwrap().has("src/b.clj has unsaved changes");
    assert!(!project.path("src/a.clj").exists());

    plugin.ask("files", json!({}));
    plugin.take(&undo)["result"]["message"].as_str().unwrap().has("Undid");
    assert_eq!((project.read("src/a.clj"), project.read("src/b.clj")), (a.to_owned(), b.to_owned()));
    assert!(!project.path("src/shop/prices.clj").exists());

    plugin.send("undo", json!({}));
    let redo = plugin.event("choose")["items"][0].take();
    plugin.take(&redo);
    assert_eq!(project.read("src/b.clj"), edited);
}

#[test]
fn the_log_has_the_history_in_words() {
    let project = project();
    let server = project.serve(&[]);
    project.run(&["mode", "edit"]).ok();
    project.relay().ok("edit_forms", price("(def price 2)"));
    project.relay().ok("lint", json!({"paths": ["src/a.clj", "deps.edn"]}));
    drop(server);
    let mut plugin = Plugin::plain(&project);
    plugin.send("log", json!({}));
    assert_eq!(plugin.event("log")["fresh"], true);
    let log = plugin.event("log")["text"].as_str().unwrap().to_owned();
    log.has("The mode was changed from inspect to edit.").has("> replace price in src/a.clj");
    log.has("@@ src/a.clj:1 @@")
        .has("  -(def price 1)\n  +(def price 2)")
        .has("> paths: src/a.clj, deps.edn")
        .lacks("{");
}

#[test]
fn findings_follow_the_files_and_go_with_the_server() {
    let project = project();
    project.write("src/b.clj", "(ns b (:require [a]))\n\"é\" (inc a/price)\n");
    let _server = project.serve(&["--mode", "edit"]);
    let mut plugin = Plugin::plain(&project);
    plugin.ask("files", json!({"files": [{"path": project.path("src/b.clj"), "lint": true}]}));
    project.relay().ok("edit_forms", price("(def cost 1)"));
    let finding = plugin.event("diagnostics")["findings"][0].take();
    assert_eq!(
        (&finding["line"], &finding["before"], &finding["text"]),
        (&json!(2), &json!("\"é\" (inc "), &json!("a/price"))
    );
    project.run(&["stop"]).ok();
    plugin.receive(|message| message["findings"] == json!([]));
    project.run(&["log"]).ok().lacks(" lint ");
}

#[test]
fn bad_requests_and_settings_get_errors_that_name_the_cause() {
    let project = project();
    let mut plugin = Plugin::open(&project, "editor", &project.root, json!({"own": {"launch": 7}}));
    plugin.ask("dance", json!({}))["error"].as_str().unwrap().has("`dance`");
    plugin.ask("undo", json!({"batch": "1"}))["error"].as_str().unwrap().has("no longer kept");
    plugin.ask("call", json!({"tool": "lint"}))["error"].as_str().unwrap().has("not running");
    plugin.send("start", json!({}));
    plugin.notice("\"Launch command\" cannot be 7");
    plugin.folder = project.home.clone();
    plugin.ask("start", json!({}))["error"].as_str().unwrap().has("is in no project");
}
