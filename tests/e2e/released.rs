//! What version 0.1.0 stored is still used. Its build wrote tests/samples/released, or accepted the settings there.
//!
//! The editors' stories do the same for the choices that they remember.

use crate::harness::*;
use std::fs;
use std::path::{Path, PathBuf};

/// The sample, and the workspace's folder in the user's state folder, to which its `state` has been moved.
pub fn upgraded() -> (Project, PathBuf) {
    let project = Project::sample("released");
    project.run(&["log"]).ok();
    let mut workspaces = project.home.join(".local/state/pillion/workspaces").read_dir().unwrap();
    let state = workspaces.next().unwrap().unwrap().path();
    fs::rename(project.path("state"), &state).unwrap();
    (project, state)
}

#[test]
fn the_journal_is_shown_and_continued() {
    let (project, state) = upgraded();
    let before = fs::read_to_string(state.join("journal.jsonl")).unwrap();
    assert_eq!(project.run(&["log", "--json"]).ok(), before);
    project.mcp(&[]).ok("list_namespaces", json!({}));
    let log = project.run(&["log"]).ok();
    log.has("ada eval (restricted, ok, ").has("  > (count [1 2])\n  => 2").has("(restricted, refused, ");
    log.has("tester list_namespaces (inspect, ok, ");
}

#[test]
fn the_policy_holds_and_its_audit_log_is_continued() {
    let (project, _) = upgraded();
    let (_nrepl, before) = (project.nrepl(), project.read("evals.log"));
    let mut agent = project.mcp(&["--mode", "restricted", "--config", "policy.edn"]);
    agent.ok("eval", json!({"code": "(count [1 2])"}));
    agent.err("eval", json!({"code": "(spit \"x\" 1)"})).has("not in the policy");
    let after = project.read("evals.log");
    let shape = |line: &str| {
        let line: Value = serde_json::from_str(line).unwrap();
        (Vec::from_iter(line.as_object().unwrap().keys().cloned()), line["status"].clone())
    };
    let added = Vec::from_iter(after.strip_prefix(&before).unwrap().lines().map(shape));
    assert_eq!(added, Vec::from_iter(before.lines().take(2).map(shape)));
}

#[test]
fn the_projects_settings_hold() {
    let (project, _) = upgraded();
    let module = json!({"kind": "module", "name": "stock", "fields": [{"name": "count", "type": "int"}]});
    let answer = project.mcp(&["--toolsets", "project", "--mode", "edit"]).ok("generate", module);
    answer.has("checks/ledger/stock/core_test.clj").has("db/changes/");
    project.read("app/ledger/stock/schema.clj").has("clojure.spec");
}

#[test]
fn each_clients_entry_needs_no_change() {
    let (project, _) = upgraded();
    let run = |line: &str| {
        finish(project.command(PILLION).env("PATH", Path::new(PILLION).parent().unwrap()).args(line.split(' ')), "")
    };
    for client in ["cursor", "claude-code", "vscode", "copilot-cli", "codex", "opencode", "gemini"] {
        run(&format!("setup {client}")).ok().has("already set up").lacks("now set up");
    }
    let report = run("doctor").err();
    assert_eq!(report.matches("ok    client").count(), 7, "{report}");
}

#[test]
fn the_hook_gains_the_new_events_and_keeps_the_persons_flag() {
    let (project, _) = upgraded();
    let file = ".claude/settings.json";
    project.write(file, project.read(file).replace("pillion hook", "pillion hook --write"));
    let mut setup = project.command(PILLION);
    finish(setup.env("PATH", Path::new(PILLION).parent().unwrap()).args(["setup", "claude-code", "--hook"]), "").ok();
    let hooks = serde_json::from_str::<Value>(&project.read(file)).unwrap()["hooks"].take();
    let hook = json!({"type": "command", "command": "pillion hook --write"});
    assert_eq!(hooks["PostToolUse"], json!([{"matcher": hooks["PreToolUse"][0]["matcher"], "hooks": [hook]}]));
    assert!(hooks["Stop"].is_array());
}
