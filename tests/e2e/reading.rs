//! Which files are read, and how: source and data only, and bytes that are not UTF-8 as Clojure takes them.

use crate::harness::*;
use std::fs;
use std::os::unix::fs::symlink;

/// Each `~` is a Latin-1 é, and each `^` an è.
fn latin(text: &str) -> Vec<u8> {
    let byte = |byte| match byte {
        b'~' => 0xe9,
        b'^' => 0xe8,
        plain => plain,
    };
    text.bytes().map(byte).collect()
}

const MENU: &str = "(ns menu)\n\n;; caf~\n(defn coffee \"Serr~.\" [] 1)\n\n;; cr^me\n(defn cream [] (coffee))\n";

fn menu(text: &str) -> Project {
    let project = Project::new();
    project.write("src/menu.clj", latin(text));
    project
}

#[track_caller]
fn assert_menu(project: &Project, expected: &str) {
    let shown = |bytes: Vec<u8>| bytes.escape_ascii().to_string();
    assert_eq!(shown(fs::read(project.path("src/menu.clj")).unwrap()), shown(latin(expected)));
}

fn edit_menu(project: &Project, op: &str, target: &str, code: &str) -> Answer {
    let edit = json!({"path": "src/menu.clj", "op": op, "target": target, "code": code});
    project.mcp(&["--mode", "edit"]).call("edit_forms", json!({"edits": [edit]}))
}

fn hook(project: &Project, flags: &[&str], path: &str) -> Finished {
    let event = json!({"tool_name": "Write", "cwd": project.root, "tool_input": {"file_path": path}});
    finish(project.command(PILLION).arg("hook").args(flags), event.to_string())
}

#[test]
fn latin_1_is_linted_balanced_and_looked_up() {
    let project = menu(MENU);
    let mut agent = project.mcp(&[]);
    agent.ok("lint", json!({})).has("No findings in 1 file");
    agent.ok("balance_brackets", json!({"path": "src/menu.clj"})).has("The brackets balance.");
    agent.ok("symbol_info", json!({"symbol": "menu/coffee"})).has("Serr\u{fffd}.").lacks("UTF-8");
    assert_eq!(hook(&project, &[], "src/menu.clj").ok(), "");
}

#[test]
fn latin_1_is_loaded_and_tested_as_clojure_reads_it() {
    let project = menu(MENU);
    let test = "(ns menu-test (:require [clojure.test :as t] menu)) ; ~\n(t/deftest one (t/is (= 1 (menu/cream))))";
    project.write("test/menu_test.clj", latin(test));
    let _nrepl = project.nrepl();
    let mut agent = project.mcp(&["--mode", "dev"]);
    agent.ok("load_namespace", json!({"ns": "menu"})).has("Loaded menu");
    let doc = "(mapv int (:doc (meta #'menu/coffee)))";
    let ours = agent.value(doc);
    agent.ok("run_tests", json!({})).has("1 assertion: 0 failures");
    agent.value("(load-file \"src/menu.clj\")");
    assert_eq!(ours, agent.value(doc));
}

#[test]
fn an_edit_keeps_the_latin_1_bytes_around_it() {
    let project = menu(MENU);
    edit_menu(&project, "replace", "(coffee)", "(inc (coffee))").text.has("Wrote 1 file.");
    assert_menu(&project, &MENU.replace("(coffee)", "(inc (coffee))"));
}

#[test]
fn a_deletion_takes_only_its_own_latin_1_bytes() {
    let project = menu(MENU);
    edit_menu(&project, "delete", "coffee", "").text.has("Wrote 1 file.");
    assert_menu(&project, "(ns menu)\n\n;; cr^me\n(defn cream [] (coffee))\n");
}

#[test]
fn a_rename_keeps_latin_1_bytes() {
    let project = menu(MENU);
    edit_menu(&project, "rename", "coffee", "espresso").text.has("Wrote 1 file.");
    assert_menu(&project, &MENU.replace("coffee", "espresso"));
}

#[test]
fn the_mark_for_a_latin_1_byte_finds_it_but_is_never_written_back() {
    let project = menu(MENU);
    let copied = edit_menu(&project, "replace", "coffee", "(defn coffee \"Serr\u{fffd}.\" [] 2)");
    copied.text.has("Nothing was changed.").has("Write the character that is meant");
    assert_menu(&project, MENU);
    edit_menu(&project, "replace", "\"Serr\u{fffd}.\"", "\"Short.\"").text.has("Wrote 1 file.");
    assert_menu(&project, &MENU.replace("Serr~", "Short"));
}

#[test]
fn a_saved_repair_keeps_latin_1_bytes() {
    let broken = MENU.replace("(coffee))", "(coffee)");
    let project = menu(&broken);
    project.run(&["balance", "--write", "src"]).ok().has("Repaired");
    assert_menu(&project, MENU);
    let project = menu(&broken);
    hook(&project, &["--write"], "src/menu.clj").ok().has("were repaired");
    assert_menu(&project, MENU);
}

#[test]
fn the_filter_keeps_latin_1_bytes() {
    let project = menu("");
    project.write("broken", latin(&MENU.replace("(coffee))", "(coffee)")));
    finish(project.command("sh").args(["-c", "\"$0\" balance <broken >src/menu.clj", PILLION]), "").ok();
    assert_menu(&project, MENU);
}

#[test]
fn utf_16_is_named_and_not_edited() {
    let project = Project::new();
    project.write("src/menu.clj", Vec::from_iter("\u{feff}(ns menu)".encode_utf16().flat_map(u16::to_le_bytes)));
    edit_menu(&project, "append", "", "1").text.has("Nothing was changed.").has("UTF-16");
}

/// Reads as a definition, and then does not balance, so that any tool that saw it would quote it.
const SECRET: &str = "(ns secret) (def key \"hunter2\" 1)\n(hunter2 [hunter2)\n";
/// `.env`, links to it, and files outside the workspace.
const SECRETS: [&str; 6] =
    [".env", "src/secret.clj", "src/secret.edn", "src/outside.clj", "src/home/outside.clj", "../home/outside.clj"];

fn with_secrets() -> Project {
    let project = Project::new();
    project.write(".env", SECRET).write("../home/outside.clj", SECRET).write("../home/outside.md", SECRET);
    let links = [
        ("src/secret.clj", "../.env"),
        ("src/secret.edn", "../.env"),
        ("src/outside.clj", "../../home/outside.clj"),
        ("src/home", "../../home"),
    ];
    for (link, target) in links {
        symlink(target, project.path(link)).unwrap();
    }
    project
}

/// Every one of [`SECRETS`] is refused as the path in `input`.
#[track_caller]
fn refuses_secrets(tool: &str, input: fn(&str) -> Value) {
    let project = with_secrets();
    let mut agent = project.mcp(&["--mode", "edit"]);
    for path in SECRETS {
        agent.err(tool, input(path)).lacks("hunter2");
    }
}

#[test]
fn balance_brackets_refuses_secrets() {
    refuses_secrets("balance_brackets", |path| json!({"path": path}));
    let project = with_secrets();
    let refusal = project.mcp(&[]).err("balance_brackets", json!({"path": ".env"}));
    assert_eq!(refusal, "cannot read .env: it is not a Clojure or EDN file");
}

#[test]
fn lint_refuses_secrets() {
    refuses_secrets("lint", |path| json!({"paths": [path]}));
}

#[test]
fn ns_publics_refuses_secrets() {
    refuses_secrets("ns_publics", |path| json!({"ns": path}));
}

#[test]
fn edit_forms_refuses_secrets() {
    refuses_secrets("edit_forms", |path| json!({"edits": [{"path": path, "op": "delete", "target": "kye"}]}));
}

#[test]
fn loading_and_testing_refuse_secrets() {
    let project = with_secrets();
    let _nrepl = project.nrepl();
    let mut agent = project.mcp(&["--mode", "dev"]);
    for path in SECRETS {
        agent.err("load_namespace", json!({"path": path})).lacks("hunter2");
        agent.err("run_tests", json!({"namespaces": [path]})).lacks("hunter2");
    }
}

#[test]
fn what_walks_the_workspace_passes_over_secrets() {
    let project = with_secrets();
    project.write("deps.edn", "{:paths [\"src\"]}").write(".cpcache/1.cp", "src");
    let mut agent = project.mcp(&["--toolsets", "project"]);
    agent.ok("lint", json!({})).has("No findings in 1 file");
    agent.ok("list_namespaces", json!({})).lacks("secret");
    agent.call("symbol_info", json!({"symbol": "secret/key"})).text.lacks("hunter2");
    agent.request("resources/read", json!({"uri": "pillion://symbol-info/secret/key"})).to_string().lacks("hunter2");
    let trace = "java.lang.Exception: no\n\tat secret$key.invoke(secret.clj:1)\n\tat outside$f.invoke(outside.clj:2)";
    agent.ok("explain_error", json!({"trace": trace})).lacks("hunter2");
}

#[test]
fn the_files_that_describe_a_project_are_no_way_to_secrets() {
    let names = ["deps.edn", "project.clj", "bb.edn", "shadow-cljs.edn", ".nrepl-port", "AGENTS.md", ".pillion.edn"];
    for target in [".env", "../home/outside.clj", "../home/outside.md"] {
        let project = with_secrets();
        let mut agent = project.mcp(&["--toolsets", "project"]);
        for name in names {
            symlink(target, project.path(name)).unwrap();
            agent.call("describe_module", json!({"view": "conventions"})).text.lacks("hunter2");
        }
        agent.ok("get_session_info", json!({})).lacks("hunter2");
    }
}

#[test]
fn a_template_is_no_way_to_secrets() {
    let project = with_secrets();
    project.write(".pillion.edn", "{:templates \"src\"}");
    symlink("../.env", project.path("src/migration.up.sql.jinja")).unwrap();
    let mut agent = project.mcp(&["--mode", "edit", "--toolsets", "project"]);
    agent.err("generate", json!({"kind": "migration", "name": "one"})).has("is not a .jinja template").lacks("hunter2");
}

#[test]
fn the_hook_reads_no_secret_behind_a_link() {
    let project = with_secrets();
    assert_eq!(hook(&project, &["--write"], ".env").ok(), "");
    hook(&project, &["--write"], "src/secret.clj").err().has("not a Clojure or EDN file").lacks("hunter2");
    hook(&project, &["--write"], "src/outside.clj").err().has("outside").lacks("hunter2");
    assert_eq!((project.read(".env"), project.read("../home/outside.clj")), (SECRET.into(), SECRET.into()));
}
