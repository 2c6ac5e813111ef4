//! After an edit, `edit_forms` and the hook give the findings that it caused, wherever they are.

use super::*;

const OLD: &str = "(ns b)\n\n(defn total [items] (count items))\n\n(defn stale [] (nope))\n";
const NEW_TOTAL: &str = "(defn total [items tax] (* tax (count items)))";
const CALLER: &str = "src/a.clj:3:15: error: `b/total` is called with 1 argument; it takes 2";

fn shop() -> Project {
    let project = resolved();
    project.write("src/b.clj", OLD).write("src/a.clj", "(ns a (:require b))\n\n(defn f [xs] (b/total xs) (gone))\n");
    project
}

#[test]
fn edit_forms_names_the_callers_that_it_broke() {
    let project = shop();
    let mut client = Client::connect(pillion(&project).args(["mcp", "--mode", "edit"]));
    let edit = json!({"path": "src/b.clj", "op": "replace", "target": "total", "code": NEW_TOTAL});
    client.ok("edit_forms", json!({"edits": [edit]})).has(CALLER).lacks("nope").lacks("gone");
    client.ok("lint", json!({})).has(CALLER).has("nope").has("gone");
}

#[test]
fn the_hook_names_them_too() {
    let project = shop();
    project.write("src/b.clj", OLD.replace("(defn total [items] (count items))", NEW_TOTAL));
    let event = json!({
        "cwd": project.root,
        "tool_name": "Write",
        "tool_input": {"file_path": project.path("src/b.clj")},
        "tool_response": {"originalFile": OLD},
    });
    finish(pillion(&project).arg("hook"), event.to_string()).ok().has(CALLER).lacks("nope").lacks("gone");
}

#[test]
fn a_server_sees_a_changed_macro_in_the_files_that_use_it() {
    let project = resolved();
    project.write("src/a.clj", "(ns a (:require b))\n(b/defthing x)\n");
    project.write("src/c.clj", "(ns c (:require a))\n(def y a/x)\n");
    let mut client = Client::connect(pillion(&project).arg("mcp"));
    for (made, verdict) in [("name", "No findings"), ("(symbol (str name 2))", "a has no `x`"), ("name", "No findings")]
    {
        project.write("src/b.clj", format!("(ns b)\n(defmacro defthing [name] `(def ~{made} 1))\n"));
        client.ok("lint", json!({})).has(verdict);
    }
}

#[test]
fn a_repl_tells_the_classpath() {
    let project = Project::new();
    project.write("project.clj", "(defproject a \"1\" :dependencies [[own/medley \"9\"]])");
    project.write("src/a.clj", "(ns a (:require [medley.core :as m]))\n(def x (m/map-valz inc {}))\n");
    let mut client = Client::connect(pillion(&project).args(["mcp", "--mode", "dev"]));
    client.ok("lint", json!({})).has("No findings").has("Not checked");
    let _repl = project.nrepl_in("", Runtime::Jvm(&["medley"]));
    client.ok("lint", json!({})).has("medley.core has no `map-valz`; did you mean `m/map-vals`?");
}

#[test]
fn a_require_that_closes_a_cycle_is_told() {
    let project = shop();
    let mut client = Client::connect(pillion(&project).args(["mcp", "--mode", "edit"]));
    let edits = json!({"edits": [{"path": "src/b.clj", "op": "require", "code": "a"}]});
    client.ok("edit_forms", edits).has("error: the requires form a cycle: b -> a -> b");
}
