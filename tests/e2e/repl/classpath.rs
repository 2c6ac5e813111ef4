//! Of several files for one namespace, only the one on the REPL's classpath gets into it.

use super::*;

const LIVE: &str = "components/user/src/app/user/interface.clj";
/// It sorts first.
const SHADOWED: &str = "components/remote/src/app/user/interface.clj";

/// A Polylith workspace with two components for one interface, an unrelated sub-project and a worktree.
fn polylith() -> Lent<Shop> {
    static POLYLITH: Shared<Shop> = Shared::new();
    POLYLITH.lend(|| {
        let project = Project::new();
        project.write("workspace.edn", r#"{:top-namespace "app"}"#).write(
            "deps.edn",
            r#"{:paths ["src"] :aliases {:+default {:extra-deps {poly/user {:local/root "components/user"}}}
                                         :+remote {:extra-deps {poly/remote {:local/root "components/remote"}}}}}"#,
        );
        for name in ["user", "remote"] {
            let write = |path: &str, text: String| _ = project.write(format!("components/{name}/{path}.clj"), text);
            project.write(format!("components/{name}/deps.edn"), r#"{:aliases {:test {:extra-paths ["test"]}}}"#);
            write(&format!("src/app/user/{name}"), format!("(ns app.user.{name}) (def side :{name})"));
            let requires = format!("(:require [app.user.{name} :as own])");
            write("src/app/user/interface", format!("(ns app.user.interface {requires}) (defn side [] own/side)"));
            let test = format!("(:use clojure.test app.user.interface)) (deftest {name} (is (= :{name} (side))))");
            write("test/app/user/interface_test", format!("(ns app.user.interface-test {test}"));
        }
        project.write("src/main.clj", "(ns main (:require app.user.interface))");
        project.write("tool/deps.edn", "{}").write("tool/src/tool.clj", "(ns tool)");
        project.write("patches/clojure/set.clj", "(ns clojure.set) (def union :patched)");
        finding::make_worktree(&project, "branch");
        project.write("branch/src/main.clj", "(ns main) (def from :branch)");
        let nrepl = start_jvm(project.command(Nrepl::java()), "src:components/user/src", 0);
        Shop { nrepl, agent: project.mcp(&["--mode", "dev"]), project }
    })
}

impl Shop {
    #[track_caller]
    fn runs_the_live_component(&mut self) {
        assert_eq!(self.agent.value("((requiring-resolve 'app.user.interface/side))"), ":user");
    }

    /// Gives `side` in each file a new docstring.
    fn verify_doc(&mut self, paths: &[&str], doc: &str) -> String {
        let edit = |path: &&str| {
            let is_interface = path.ends_with("interface.clj");
            let code =
                if is_interface { format!("(defn side {doc:?} [] own/side)") } else { format!("(def side {doc:?} 1)") };
            json!({"path": path, "op": "replace", "target": "side", "code": code})
        };
        let edits = Vec::from_iter(paths.iter().map(edit));
        self.agent.call("edit_forms", json!({"edits": edits, "verify": true})).text
    }
}

#[test]
fn a_namespace_is_loaded_from_the_component_on_the_classpath() {
    let mut shop = polylith();
    let answer = shop.agent.ok("load_namespace", json!({"ns": "app.user.interface"}));
    answer.has(&format!("classpath does not have them: {SHADOWED}"));
    shop.runs_the_live_component();
}

#[test]
fn so_is_one_that_is_required() {
    let mut shop = polylith();
    shop.agent.ok("load_namespace", json!({"ns": "main", "reload_all": true})).has("app.user.user, app.user.interface");
    shop.runs_the_live_component();
}

#[test]
fn a_shadowed_file_is_refused() {
    let mut shop = polylith();
    let answer = shop.agent.err("load_namespace", json!({"path": SHADOWED}));
    answer.has(&format!("{SHADOWED} was not loaded: the classpath of `clj` has app.user.interface from {LIVE}."));
    shop.runs_the_live_component();
}

#[test]
fn an_edit_of_a_shadowed_file_is_not_verified() {
    let mut shop = polylith();
    shop.verify_doc(&[SHADOWED], "a").has("NOT VERIFIED").has("was not loaded").lacks("1 test");
    shop.runs_the_live_component();
}

#[test]
fn nor_is_one_of_the_component_behind_it() {
    let answer = polylith().verify_doc(&["components/remote/src/app/user/remote.clj"], "b");
    answer.has("NOT VERIFIED").has("its project, components/remote, is not on the classpath");
}

#[test]
fn an_edit_of_both_components_tests_the_live_one() {
    polylith().verify_doc(&[LIVE, SHADOWED], "c").has("NOT VERIFIED").has("1 test, 1 assertion: 0 failures");
}

#[test]
fn an_edit_of_the_live_component_is_verified() {
    polylith().verify_doc(&[LIVE], "d").has("Verified");
}

#[test]
fn the_tests_of_the_other_component_are_left_out() {
    let mut shop = polylith();
    shop.agent.ok("run_tests", json!({})).has("1 test").has("their projects: components/remote/test/");
    shop.runs_the_live_component();
}

#[test]
fn the_tests_of_the_other_component_are_refused_by_their_path() {
    let answer = polylith().agent.err("run_tests", json!({"namespaces": ["components/remote/test"]}));
    answer.has("components/remote, is not on the classpath");
}

#[test]
fn a_file_of_a_worktree_is_refused() {
    let mut shop = polylith();
    shop.agent.err("load_namespace", json!({"path": "branch/src/main.clj"})).has("branch, another checkout");
    assert_eq!(shop.agent.value("(resolve 'main/from)"), "nil");
}

#[test]
fn a_file_of_an_unrelated_project_is_refused() {
    polylith().agent.err("load_namespace", json!({"ns": "tool"})).has("its project, tool, is not on the classpath");
}

#[test]
fn a_library_is_not_replaced_by_a_file_off_the_classpath() {
    let mut shop = polylith();
    shop.agent.ok("load_namespace", json!({"ns": "clojure.set"})).has("patches/clojure/set.clj was not loaded");
    assert_eq!(shop.agent.value("(fn? clojure.set/union)"), "true");
}

#[test]
fn a_folder_that_joins_the_classpath_later_counts() {
    let project = Project::new();
    for name in ["a", "b"] {
        project
            .write(format!("{name}/deps.edn"), "{}")
            .write(format!("{name}/src/x.clj"), format!("(ns x) (def n :{name})"));
    }
    let (_nrepl, mut agent) = (project.nrepl(), project.mcp(&["--mode", "dev"]));
    agent.value(
        "(let [loaders (take-while some? (iterate #(.getParent %) (clojure.lang.RT/baseLoader)))]
           (.addURL (last (filter #(instance? clojure.lang.DynamicClassLoader %) loaders))
                    (.toURL (.toURI (java.io.File. \"b/src/\")))))",
    );
    agent.ok("load_namespace", json!({"ns": "x"}));
    assert_eq!(agent.value("x/n"), ":b");
}

#[test]
fn a_repl_that_runs_the_projects_build_output_is_sent_the_sources() {
    let project = Project::new();
    project.write("deps.edn", "{}").write("target/classes/built.clj", "(ns built) (def n 1)");
    project.write("src/built.clj", "(ns built) (def n 2)").write("src/user_of.clj", "(ns user-of (:require built))");
    let _nrepl = start_jvm(project.command(Nrepl::java()), "target/classes", 0);
    let mut agent = project.mcp(&["--mode", "dev"]);
    assert_eq!(agent.value("(require 'built) built/n"), "1");
    agent.ok("load_namespace", json!({"ns": "user-of"}));
    assert_eq!(agent.value("built/n"), "2");
}
