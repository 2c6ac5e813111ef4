//! Worktrees, clones and submodules inside a workspace, made by git.

use super::{CORE, caller, client, rename, renamed};
use crate::harness::*;

const LIB: &str = "src/lib/core.clj";
const OWN: &str = "src/app.clj src/lib/core.clj";

#[track_caller]
fn git(project: &Project, line: &str) {
    let settings = ["user.name=Test", "user.email=test@example.com", "protocol.file.allow=always"];
    let settings = settings.into_iter().flat_map(|setting| ["-c", setting]);
    finish(project.command("git").args(settings).args(line.split(' ')), "").ok();
}

fn repository() -> Project {
    let project = Project::new();
    project.write("deps.edn", "{}").write(LIB, CORE).write("src/app.clj", caller("app"));
    ["init -q", "add .", "commit -qm start"].iter().for_each(|line| git(&project, line));
    project
}

#[test]
fn a_worktree_or_a_clone_is_not_indexed_or_renamed() {
    for line in ["worktree add -q copy", "clone -q . copy"] {
        let project = repository();
        let mut agent = client(&project, "edit");
        agent.ok("list_namespaces", json!({}));
        git(&project, line);
        agent.ok("list_namespaces", json!({})).lacks("copy");
        agent.ok("lint", json!({})).has("in 3 files");
        rename(&mut agent, LIB).lacks("copy");
        assert_eq!(renamed(&project), OWN);
    }
}

#[test]
fn a_worktree_is_left_out_of_a_project_without_a_build_file_too() {
    let project = repository();
    ["rm -q deps.edn", "commit -qm bare", "worktree add -q copy"].iter().for_each(|line| git(&project, line));
    rename(&mut client(&project, "edit"), LIB);
    assert_eq!(renamed(&project), OWN);
}

#[test]
fn the_main_checkout_knows_nothing_of_a_worktrees_files() {
    let project = repository();
    git(&project, "worktree add -q copy");
    let mut agent = client(&project, "edit");
    let edit = |op| json!({"edits": [{"path": "copy/src/lib/core.clj", "op": op, "target": "old", "code": "fresh"}]});
    agent.err("edit_forms", edit("rename")).has("copy is another checkout");
    agent.err("symbol_info", json!({"symbol": "lib/old", "ns": "copy/src/app.clj"})).has("copy is another checkout");
    let deletion = json!({"edits": [{"path": "copy/src/lib/core.clj", "op": "delete", "target": "old"}]});
    agent.ok("edit_forms", deletion).lacks("src/app.clj");
}

#[test]
fn a_server_works_in_a_worktree_that_the_main_checkout_ignores() {
    let project = repository();
    project.write(".gitignore", "trees/\n");
    git(&project, "worktree add -q trees/copy");
    let mut command = project.command(PILLION);
    rename(&mut Client::connect(command.args(["mcp", "--mode", "edit"]).current_dir(project.path("trees/copy"))), LIB);
    assert_eq!(renamed(&project), "trees/copy/src/app.clj trees/copy/src/lib/core.clj");
}

#[test]
fn a_folder_of_clones_is_indexed_and_each_is_kept_apart() {
    let (source, project) = (repository(), Project::new());
    ["one", "two"].iter().for_each(|name| git(&project, &format!("clone -q {} {name}", source.root.display())));
    rename(&mut client(&project, "edit"), "one/src/lib/core.clj").has("Left alone");
    assert_eq!(renamed(&project), "one/src/app.clj one/src/lib/core.clj");
}

#[test]
fn a_submodule_or_a_clone_that_is_depended_on_is_part_of_the_workspace() {
    for line in ["submodule -q add", "clone -q"] {
        let (library, project) = (repository(), Project::new());
        project
            .write("deps.edn", r#"{:deps {my/lib {:local/root "vendor/lib"}}}"#)
            .write("src/main.clj", caller("main"));
        git(&project, "init -q");
        git(&project, &format!("{line} {} vendor/lib", library.root.display()));
        rename(&mut client(&project, "edit"), "src/main.clj");
        assert_eq!(renamed(&project), "src/main.clj vendor/lib/src/app.clj vendor/lib/src/lib/core.clj");
    }
}

#[test]
fn the_repl_of_a_worktree_is_not_the_main_checkouts() {
    let project = repository();
    git(&project, "worktree add -q copy");
    let _repl = project.nrepl_in("copy", Runtime::Jvm(&[]));
    client(&project, "dev").err("eval", json!({"code": "1"})).has("No REPL is running");
}

#[test]
fn an_edit_in_a_worktree_is_not_loaded_into_the_main_checkouts_repl() {
    let project = repository();
    let _repl = project.nrepl();
    let mut agent = client(&project, "dev");
    agent.value("(require 'lib.core)");
    for folder in ["copy", ".agents/hidden"] {
        git(&project, &format!("worktree add -q {folder}"));
        let edit = json!({"path": format!("{folder}/{LIB}"), "op": "replace", "target": "1", "code": "2"});
        let answer = agent.ok("edit_forms", json!({"edits": [edit], "verify": true}));
        answer.has("NOT VERIFIED").has("another checkout");
        assert_eq!(agent.value("(lib.core/old)"), "1");
    }
}
