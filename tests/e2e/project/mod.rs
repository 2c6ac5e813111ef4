//! The `project` toolset, on the sample tests/samples/ledger, and how the projects of a workspace are told apart.

mod checkouts;
mod errors;
mod generate;
mod layouts;
#[cfg(target_os = "linux")]
mod live;
mod modules;
#[cfg(target_os = "linux")]
mod postgres;
#[cfg(target_os = "linux")]
mod writes;

use crate::harness::*;

fn client(project: &Project, mode: &str) -> Client {
    project.mcp(&["--toolsets", "project", "--mode", mode])
}

/// A library with one function, and a file of the namespace `name` that calls it.
const CORE: &str = "(ns lib.core)\n(defn old [] 1)";

fn caller(name: &str) -> String {
    format!("(ns {name} (:require [lib.core :as lib]))\n(lib/old)")
}

/// Renames `lib.core/old` from the file at `path`, and gives the answer.
#[track_caller]
fn rename(agent: &mut Client, path: &str) -> String {
    let edit = json!({"path": path, "op": "rename", "target": "lib.core/old", "code": "fresh"});
    agent.ok("edit_forms", json!({"edits": [edit]}))
}

/// The files in which a rename has changed something, sorted and separated by blanks.
fn renamed(project: &Project) -> String {
    let files = ignore::WalkBuilder::new(&project.root).standard_filters(false).build().map(Result::unwrap);
    let is_renamed = |path: &std::path::Path| std::fs::read_to_string(path).is_ok_and(|text| text.contains("fresh"));
    let clojure = files.map(|file| file.into_path()).filter(|path| path.to_string_lossy().contains(".clj"));
    let label =
        |path: std::path::PathBuf| path.strip_prefix(&project.root).unwrap().to_str().unwrap().replace('\\', "/");
    let mut labels = Vec::from_iter(clojure.filter(|path| is_renamed(path)).map(label));
    labels.sort();
    labels.join(" ")
}

#[test]
fn the_toolset_is_small_and_follows_the_mode() {
    let project = Project::sample("ledger");
    let usual = project.mcp(&["--mode", "dev"]).tools();
    let added = |mode| Vec::from_iter(client(&project, mode).tools().into_iter().filter(|tool| !usual.contains(tool)));
    let size = json!(added("dev")).to_string().len();
    assert!(added("dev").len() == 7 && size <= 4000, "{size} bytes");
    let names = |mode| json!(Vec::from_iter(added(mode).iter().map(|tool| &tool["name"])));
    assert_eq!(names("readonly"), json!(["explain_error", "describe_module"]));
    assert_eq!(names("edit"), json!(["explain_error", "describe_module", "generate"]));
}

#[test]
fn a_missing_or_bad_setting_is_named() {
    let project = Project::new();
    let mut agent = client(&project, "dev");
    agent.err("query_db", json!({"sql": "select 1"})).has(".pillion.edn names no :datasource");
    agent.err("migrate", json!({"action": "up"})).has(".pillion.edn names no :up function");
    agent.err("generate", generate::invoice()).has(":base-ns");
    for (settings, words) in [
        ("{:mode :dev}", ".pillion.edn: :mode: there is no such setting, and none grants a permission"),
        ("{:datasource ds}", ":datasource: expected a var with its namespace"),
        ("{:migrations {:up (launch)}}", ":migrations: :up: expected a symbol"),
        ("{:datasource #=(launch)}", "is code, not data"),
        ("{:schema :malli", ".pillion.edn: line 1"),
    ] {
        project.write(".pillion.edn", settings);
        agent.err("describe_module", json!({})).has(words);
    }
}
