//! Several projects in one workspace: renames, references and tests follow their real dependencies, and only those.

use super::{CORE, caller, client, rename, renamed};
use crate::harness::*;

const LIB: &str = "lib/src/lib/core.clj";
const BOTH: &str = "app/src/app.clj lib/src/lib/core.clj";
const ON_LIB: &str = r#"{:deps {my/lib {:local/root "../lib"}}}"#;

/// `lib`, a caller in `app` with this build file, and `other`, which has a `lib.core` of its own.
fn workspace(build_file: &str, text: &str) -> Project {
    let project = Project::new();
    project.write("lib/deps.edn", "{}").write("lib/project.clj", "(defproject my/lib \"1\")").write(LIB, CORE);
    project.write(format!("app/{build_file}"), text).write("app/src/app.clj", caller("app"));
    project.write("other/deps.edn", "{}").write("other/src/lib/core.clj", CORE);
    project.write("other/src/app.clj", caller("app"));
    project
}

#[track_caller]
fn assert_renamed(project: &Project, files: &str) -> String {
    let answer = rename(&mut client(project, "edit"), LIB);
    assert_eq!(renamed(project), files, "{answer}");
    answer
}

/// A test for each way in which `app` can depend on `lib`.
macro_rules! dependencies {
    ($($name:ident: $file:literal, $text:expr;)*) => {$(
        #[test]
        fn $name() {
            assert_renamed(&workspace($file, $text), BOTH).lacks("lint:");
        }
    )*};
}

dependencies! {
    a_local_root_is_followed: "deps.edn", ON_LIB;
    so_is_one_in_an_alias: "deps.edn", r#"{:aliases {:dev {:extra-deps {my/lib {:local/root "../lib"}}}}}"#;
    so_is_an_override: "deps.edn", r#"{:aliases {:dev {:override-deps {my/lib #:local{:root "../lib/"}}}}}"#;
    so_is_a_deps_root: "deps.edn", r#"{:deps {my/lib {:local/root ".." :deps/root "lib"}}}"#;
    so_is_a_path_into_another_project: "deps.edn", r#"{:paths ["src" "../lib/src"]}"#;
    so_is_a_path_kept_in_an_alias: "deps.edn", r#"{:paths [:all] :aliases {:all ["src" "../lib/src"]}}"#;
    so_is_a_leiningen_name: "project.clj", r#"(def v "1") (defproject app "1" :dependencies [[my/lib ~v]])"#;
    so_is_one_in_a_profile: "project.clj", r#"(defproject app "1" :profiles {:dev [:a {:dependencies [[my/lib]]}]})"#;
    so_are_shadow_source_paths: "shadow-cljs.edn", r#"{:source-paths ["src" "../lib/src"]}"#;
    so_is_bb_edn: "bb.edn", r#"{:paths ["src"] :deps {my/lib {:local/root "../lib"}}}"#;
    so_is_a_babashka_task: "bb.edn", r#"{:paths ["src"] :tasks {t {:extra-paths ["../lib/src"]}}}"#;
    so_is_nbb_edn: "nbb.edn", r#"{:paths ["src"] :deps {my/lib {:local/root "../lib"}}}"#;
    a_bom_and_crlf_change_nothing: "deps.edn", "\u{feff};; App.\r\n{:deps\r\n {my/lib {:local/root \"../lib\"}}}\r\n";
    nor_does_a_reader_conditional: "deps.edn", r#"{:deps {#?@(:clj [my/lib {:local/root "../lib"}])}}"#;
    nor_does_a_missing_bracket: "deps.edn", r#"{:deps {my/lib {:local/root "../lib"}} :paths ["src""#;
}

#[test]
fn a_rename_says_what_it_left_alone() {
    let answer = assert_renamed(&workspace("deps.edn", ON_LIB), BOTH);
    answer.has("Left alone: another project's namespace `lib.core`, with its users: other/src/lib/core.clj\n");
}

#[test]
fn a_caller_that_declares_no_dependency_is_named_and_not_changed() {
    let project = workspace("deps.edn", r#"{:deps {#_#_my/lib {:local/root "../lib"}}}"#);
    assert_renamed(&project, LIB).has("no build file says that this project's is meant: app/src/app.clj");
}

#[test]
fn a_dependency_brings_its_own_but_not_those_of_its_aliases() {
    for (between, files) in [(ON_LIB.to_owned(), BOTH), (format!("{{:aliases {{:test {ON_LIB}}}}}"), LIB)] {
        let project = workspace("deps.edn", r#"{:deps {my/between {:local/root "../between"}}}"#);
        assert_renamed(project.write("between/deps.edn", between), files);
    }
}

#[cfg(unix)]
#[test]
fn a_leiningen_checkout_is_a_dependency() {
    let project = workspace("project.clj", "(defproject app \"1\")");
    project.write(".gitignore", "checkouts/").write("app/checkouts/.keep", "");
    let mut agent = client(&project, "edit");
    agent.ok("list_namespaces", json!({}));
    std::os::unix::fs::symlink("../../lib", project.path("app/checkouts/lib")).unwrap();
    rename(&mut agent, LIB);
    assert_eq!(renamed(&project), BOTH);
}

#[test]
fn shadow_cljs_with_deps_takes_the_classpath_of_deps_edn() {
    let project = workspace("shadow-cljs.edn", r#"{:deps true :source-paths ["../other/src"]}"#);
    assert_renamed(project.write("app/deps.edn", ON_LIB), BOTH);
}

#[test]
fn a_computed_dependency_may_be_on_any_project() {
    let project = workspace("project.clj", r#"(defproject app "1" :dependencies ~(read-string (slurp "deps")))"#);
    std::fs::remove_dir_all(project.path("other")).unwrap();
    assert_renamed(&project, BOTH);
}

#[test]
fn a_root_that_lists_every_project_does_not_tie_them_together() {
    let project = workspace("deps.edn", ON_LIB);
    project.write("deps.edn", r#"{:deps {my/app {:local/root "app"} my/other {:local/root "other"}}}"#);
    project.write("scripts/stray.clj", caller("stray"));
    assert_renamed(&project, BOTH).has("is meant: scripts/stray.clj");
}

#[test]
fn a_rename_from_a_file_that_could_mean_either_is_refused() {
    let project = workspace("deps.edn", ON_LIB);
    project.write("stray.clj", caller("stray"));
    let edit = json!({"path": "stray.clj", "op": "rename", "target": "lib/old", "code": "fresh"});
    let answer = client(&project, "edit").err("edit_forms", json!({"edits": [edit]}));
    answer.has("`old` may be that of lib/src/lib/core.clj or of other/src/lib/core.clj");
}

#[test]
fn namesakes_are_renamed_each_in_its_own_way_in_one_batch() {
    let project = workspace("deps.edn", ON_LIB);
    let edit = |path, name| json!({"path": path, "op": "rename", "target": "lib/old", "code": name});
    let edits = [edit("app/src/app.clj", "ours"), edit("other/src/app.clj", "theirs")];
    client(&project, "edit").ok("edit_forms", json!({"edits": edits}));
    project.read(LIB).has("(defn ours");
    project.read("other/src/lib/core.clj").has("(defn theirs");
}

#[test]
fn files_outside_the_declared_paths_go_with_their_project() {
    let project = workspace("deps.edn", ON_LIB);
    project.write("app/dev/user.clj", caller("user")).write("other/dev/user.clj", caller("user"));
    project.write("app/dev/patch.clj", "(in-ns 'lib.core)\n(old)");
    assert_renamed(&project, &format!("app/dev/patch.clj app/dev/user.clj {BOTH}"));
}

#[test]
fn what_a_library_expects_of_its_applications_is_renamed_in_all_of_them() {
    let project = Project::new();
    project.write("lib/deps.edn", "{}").write("lib/src/shared.clj", caller("shared"));
    for app in ["api", "web"] {
        project.write(format!("{app}/deps.edn"), ON_LIB).write(format!("{app}/src/lib/core.clj"), CORE);
    }
    rename(&mut client(&project, "edit"), "api/src/lib/core.clj");
    assert_eq!(renamed(&project), "api/src/lib/core.clj lib/src/shared.clj web/src/lib/core.clj");
}

#[test]
fn a_source_file_called_project_clj_makes_no_project() {
    let project = workspace("deps.edn", ON_LIB);
    project.write("lib/src/lib/project.clj", "(ns lib.project)");
    assert_renamed(&project, BOTH);
}

fn references(agent: &mut Client, from: &str) -> String {
    agent.ok("symbol_info", json!({"symbol": "lib.core/old", "ns": from, "references": true}))
}

#[test]
fn a_look_up_from_a_file_stays_among_its_dependencies() {
    let project = workspace("deps.edn", ON_LIB);
    let mut agent = project.mcp(&[]);
    references(&mut agent, "app/src/app.clj")
        .has("function at lib/src/lib/core.clj:2")
        .has("references: 1 in 1 file\napp/src/app.clj")
        .has("note: left out another project's namespace `lib.core`, with its users: other/src/lib/core.clj");
    references(&mut agent, "other/src/app.clj").has("function at other/src/").has("1 in 1 file\nother/src/app.clj");
}

#[test]
fn a_change_to_a_build_file_counts_at_the_next_call() {
    for watch in ["on", "marker", "off"] {
        let project = workspace("deps.edn", r#"{:deps {my/between {:local/root "../../home/between"}}}"#);
        let outside = project.home.join("between/deps.edn");
        project.write(&outside, "{}");
        let mut agent = Client::connect(project.command(PILLION).arg("mcp").env("PILLION_WATCH", watch));
        let mut count = || references(&mut agent, LIB);
        count().has("references: none");
        project.write(&outside, ON_LIB.replace("../lib", "../../shop/lib"));
        count().has("references: 1 in");
        project.write("app/deps.edn", "{}");
        count().has("references: none");
        project.write("app/nbb.edn", ON_LIB);
        count().has("references: 1 in");
    }
}

#[test]
fn only_real_users_are_orphaned_by_a_deletion() {
    let project = workspace("deps.edn", ON_LIB);
    project.write("app/config.edn", "{:run lib.core/old}").write("other/config.edn", "{:run lib.core/old}");
    let answer =
        client(&project, "edit").ok("edit_forms", json!({"edits": [{"path": LIB, "op": "delete", "target": "old"}]}));
    answer.has("app/src/app.clj:2:2: error: lib.core has no `old`").has("app/config.edn:1").lacks("other/");
}

/// Two components with the interface `shop.store.interface`, each with a `shop.store.core`, and a base.
fn polylith() -> Project {
    let project = Project::new();
    project.write("workspace.edn", r#"{:top-namespace "shop"}"#).write("deps.edn", "{}");
    for store in ["disk", "memory"] {
        let interface = "(ns shop.store.interface (:require [shop.store.core :as core]))\n(defn put [] (core/save))";
        project.write(format!("components/{store}/src/shop/store/interface.clj"), interface);
        project.write(format!("components/{store}/src/shop/store/core.clj"), "(ns shop.store.core)\n(defn save [])");
    }
    project.write("components/disk/deps.edn", "{}").write("bases/cli/deps.edn", "{}");
    project.write("bases/cli/src/shop/cli.clj", "(ns shop.cli (:require [shop.store.interface :as s]))\n(s/put)");
    project
}

fn rename_in_disk(project: &Project, file: &str, old: &str) -> String {
    let path = format!("components/disk/src/shop/store/{file}");
    let edit = json!({"path": path, "op": "rename", "target": old, "code": "fresh"});
    client(project, "edit").ok("edit_forms", json!({"edits": [edit]})).lacks("lint:");
    renamed(project).replace("/src/shop/store", "")
}

#[test]
fn a_polylith_interface_is_renamed_in_each_implementation_and_its_callers() {
    let interfaces = "components/disk/interface.clj components/memory/interface.clj";
    assert_eq!(rename_in_disk(&polylith(), "interface.clj", "put"), format!("bases/cli/src/shop/cli.clj {interfaces}"));
    let uncalled = polylith();
    std::fs::remove_dir_all(uncalled.path("bases")).unwrap();
    assert_eq!(rename_in_disk(&uncalled, "interface.clj", "put"), interfaces);
}

#[test]
fn what_is_behind_a_polylith_interface_is_each_components_own() {
    assert_eq!(
        rename_in_disk(&polylith(), "core.clj", "save"),
        "components/disk/core.clj components/disk/interface.clj"
    );
}

#[test]
fn a_test_path_is_what_the_build_file_says() {
    let project = Project::new();
    project.write("project.clj", r#"(defproject shop "1" :source-paths ["latest"] :test-paths ["checks"])"#);
    project
        .write("latest/shop/a/core.clj", "(ns shop.a.core)")
        .write("latest/shop/test/core.clj", "(ns shop.test.core)");
    project.write("checks/shop/b/help.clj", "(ns shop.b.help)").write("tests/shop/c/help.clj", "(ns shop.c.help)");
    let graph = client(&project, "inspect").ok("describe_module", json!({}));
    assert_eq!(graph, "2 modules, without tests. No cycles.\nshop.a (1 namespace)\nshop.test (1 namespace)");
}

fn test_of(name: &str) -> String {
    format!(
        "(ns {name}-test (:require [lib.core] [clojure.test :as t]))\n(t/deftest {name} (t/is (= 1 (lib.core/old))))"
    )
}

#[test]
fn verify_runs_the_tests_that_really_depend_on_the_edit() {
    let project = Project::new();
    project.write("deps.edn", "{}").write("src/lib/core.clj", CORE).write("test/ours_test.clj", test_of("ours"));
    project.write("other/deps.edn", "{}").write("other/src/lib/core.clj", CORE);
    project.write("other/test/theirs_test.clj", test_of("theirs"));
    let _repl = project.nrepl();
    let edit = json!({"path": "src/lib/core.clj", "op": "replace", "target": "1", "code": "2"});
    let answer = client(&project, "dev").ok("edit_forms", json!({"edits": [edit], "verify": true}));
    answer.has("TESTS FAILED").has("ours").has("1 test,").lacks("theirs");
}

#[test]
fn a_repl_neither_speaks_for_a_namesake_nor_gets_the_tests_of_its_dependents() {
    let project = workspace("deps.edn", ON_LIB);
    project.write("app/test/app_test.clj", test_of("app")).write("lib/test/lib_test.clj", test_of("lib"));
    project.write("other/src/lib/core.clj", "(ns lib.core)\n(defn old [theirs])");
    let _repl = project.nrepl_in("lib", Runtime::Jvm(&[]));
    let mut agent = client(&project, "dev");
    let edit = json!({"path": LIB, "op": "replace", "target": "1", "code": "(inc 0)"});
    let answer = agent.ok("edit_forms", json!({"edits": [edit], "verify": true}));
    answer.has("1 test,").has("Not run, being in projects that have no REPL: app/test/app_test.clj");

    agent.ok("symbol_info", json!({"symbol": "lib.core/old"})).has("at lib/src/lib/core.clj:2 (from the REPL)");
    references(&mut agent, "other/src/app.clj").has("old ([theirs])").has("other/src/lib/core.clj:2 (from disk)");
    agent.ok("ns_publics", json!({"ns": "other/src/lib/core.clj"})).has("lib.core (from disk)\n");
}
