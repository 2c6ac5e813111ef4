//! REPLs that have the project's files under another path, or only a copy of them.

use super::*;

const PRICES: &str = "src/shop/prices.clj";

/// A JVM that sees the folders in `seen` at `place`, the first as its directory, and nothing of `hidden`: what a container has.
#[cfg(target_os = "linux")]
fn contained(seen: &[(&std::path::Path, &str)], place: &Project, hidden: &Project) -> Nrepl {
    let mounts = seen.iter().map(|(from, to)| {
        std::fs::create_dir_all(place.path(to)).unwrap();
        format!("mount --bind '{}' '{}' && ", from.display(), place.path(to).display())
    });
    let hide =
        if hidden.root == place.root { "" } else { &format!("mount -t tmpfs none '{}' && ", hidden.root.display()) };
    let script = format!("{}{hide}cd '{}' && exec \"$@\"", String::from_iter(mounts), place.root.display());
    let mut command = place.command("unshare");
    command.current_dir(seen[0].0).args(["--map-root-user", "--mount", "sh", "-c", &script, "sh", &Nrepl::java()]);
    start_jvm(command, "src:test", 0)
}

/// The shop's tests pass by the workspace's code, and fail by it, each failure at its place in the workspace.
fn tests_follow_the_workspace(project: &Project, agent: &mut Client) -> String {
    let prices = project.read(PRICES);
    let tests = "(ns shop.tax-test (:require [shop.prices :as prices] [clojure.test :refer :all]))
        (deftest tax (is (= 120 (prices/with-tax 100))))";
    project.write("test/shop/tax_test.clj", tests);
    let run = json!({"namespaces": ["shop.tax-test"]});
    agent.ok("run_tests", run.clone()).has("1 test");
    project.write(PRICES, prices.has("120").replace("120", "110"));
    let failed = agent.err("run_tests", run);
    failed.has("actual: 110").has("(test/shop/tax_test.clj:2)");
    agent.err("eval", code("(shop.prices/find-item \"x\")")).has("(src/shop/prices.clj:");
    failed
}

#[cfg(target_os = "linux")]
#[test]
fn a_container_with_the_project_mounted_is_the_projects() {
    let (project, place) = (Project::sample("shop"), Project::named("app"));
    let _nrepl = contained(&[(&project.root, ".")], &place, &project);
    let mut agent = project.mcp(&["--mode", "dev"]);
    agent.ok("get_session_info", json!({})).has("app, with the files mounted");
    agent.value("(require 'shop.cart) (reset! shop.prices/quotes 9)");
    tests_follow_the_workspace(&project, &mut agent).lacks("copy").lacks("reset");
}

#[cfg(target_os = "linux")]
#[test]
fn a_container_with_only_the_sources_mounted_is_the_projects() {
    let (project, place, image) = (Project::sample("shop"), Project::named("app"), Project::new());
    let seen = [(&*image.root, "."), (&project.path("src"), "src"), (&project.path("test"), "test")];
    std::fs::create_dir(image.path("test")).unwrap();
    let nrepl = contained(&seen, &place, &project);
    let mut agent = project.write(".nrepl-port", nrepl.port.to_string()).mcp(&["--mode", "dev"]);
    agent.ok("get_session_info", json!({})).has("app, with the files mounted");
    agent.value("(require 'shop.cart)");
    tests_follow_the_workspace(&project, &mut agent).lacks("copy").lacks("reset");
}

#[cfg(target_os = "linux")]
#[test]
fn a_container_with_a_copy_at_the_same_path_is_sent_the_code() {
    let (project, copy) = (Project::sample("shop"), Project::sample("shop"));
    let nrepl = contained(&[(&copy.root, ".")], &project, &project);
    let mut agent = project.write(".nrepl-port", nrepl.port.to_string()).mcp(&["--mode", "dev"]);
    agent.value("(require 'shop.cart)");
    tests_follow_the_workspace(&project, &mut agent).has("runs on a copy");
}

#[cfg(target_os = "linux")]
#[test]
fn a_container_of_another_project_is_refused() {
    let (project, other, place) = (Project::sample("shop"), Project::new(), Project::named("app"));
    other.write(PRICES, "(ns shop.prices)");
    let nrepl = contained(&[(&other.root, ".")], &place, &project);
    project.write(".nrepl-port", nrepl.port.to_string());
    // Written in the same tick of the clock as the REPL's own, it would pass for that very file.
    let later = std::time::SystemTime::now() + std::time::Duration::from_secs(10);
    std::fs::File::options().write(true).open(project.path(".nrepl-port")).unwrap().set_modified(later).unwrap();
    let mut agent = project.mcp(&["--mode", "dev"]);
    finding::is_refused(&mut agent, &project.root, &place.root);
}

#[cfg(target_os = "linux")]
#[test]
fn a_container_that_another_clone_has_started_on_the_port_is_refused() {
    let (project, place) = (Project::sample("shop"), Project::named("app"));
    let long_ago = std::time::SystemTime::now() - std::time::Duration::from_secs(3600);
    let clone = Project::sample("shop");
    let nrepl = contained(&[(&clone.root, ".")], &place, &project);
    project.write(".nrepl-port", nrepl.port.to_string());
    std::fs::File::options().write(true).open(project.path(".nrepl-port")).unwrap().set_modified(long_ago).unwrap();
    finding::is_refused(&mut project.mcp(&["--mode", "dev"]), &project.root, &place.root);
}

/// The shop, whose REPL runs in a copy of it.
struct Copied {
    nrepl: Nrepl,
    project: Project,
    copy: Project,
}

impl Copied {
    fn lend() -> Lent<Self> {
        static COPIED: Shared<Copied> = Shared::new();
        COPIED.lend(|| {
            let (project, copy) = (Project::sample("shop"), Project::sample("shop"));
            Self { nrepl: copy.nrepl(), project, copy }
        })
    }

    /// Saves a namespace that has 1 for each `?` in the copy, and 2 in the workspace.
    fn diverge(&self, name: &str, text: &str) {
        self.copy.write(format!("src/{name}.clj"), text.replace('?', "1"));
        self.project.write(format!("src/{name}.clj"), text.replace('?', "2"));
    }

    fn agent(&self) -> Client {
        self.project.mcp(&["--mode", "dev", "--port", &self.nrepl.port.to_string()])
    }
}

#[test]
fn a_copy_is_sent_what_changes() {
    let copied = Copied::lend();
    let mut agent = copied.agent();
    agent.ok("get_session_info", json!({})).has("on a copy of the files");
    tests_follow_the_workspace(&copied.project, &mut agent).has("runs on a copy");
}

#[test]
fn a_copy_is_sent_what_differed_from_the_start() {
    let copied = Copied::lend();
    copied.diverge("early", "(ns early) (def state (atom 0)) (defn f [] ?)");
    copied.diverge("above", "(ns above (:require early))");
    let mut agent = copied.agent();
    assert_eq!(agent.value("(require 'early) (reset! early/state 7) (early/f)"), "1");
    agent.ok("load_namespace", json!({"ns": "above"})).has("Loaded early, above.");
    assert_eq!(agent.value("[(early/f) @early/state]"), "[2 7]");
    agent.ok("load_namespace", json!({"ns": "above"})).has("above is loaded as it is on disk.");
}

#[test]
fn a_copy_is_sent_the_code_again_after_it_has_reloaded_its_own() {
    let copied = Copied::lend();
    copied.diverge("again", "(ns again) (defn f [] ?)");
    copied.diverge("over", "(ns over (:require again))");
    let mut agent = copied.agent();
    agent.ok("load_namespace", json!({"ns": "over"}));
    assert_eq!(copied.copy.mcp(&["--mode", "dev"]).value("(require 'again :reload) (again/f)"), "1");
    agent.ok("load_namespace", json!({"ns": "over"}));
    assert_eq!(agent.value("(again/f)"), "2");
}

#[test]
fn a_copy_is_sent_the_parts_of_a_namespace() {
    let copied = Copied::lend();
    copied.diverge("whole", r#"(ns whole) (load "whole_part")"#);
    copied.diverge("whole_part", "(in-ns 'whole) (defn f [] ?) (defn only-in-? [])");
    let mut agent = copied.agent();
    agent.ok("load_namespace", json!({"ns": "whole"}));
    assert_eq!(agent.value("[(whole/f) (resolve 'whole/only-in-1)]"), "[2 nil]");
}

#[test]
fn a_copy_is_sent_what_code_requires_by_itself() {
    let copied = Copied::lend();
    copied.diverge("late", "(ns late) (defn f [] ?)");
    copied.diverge("never", "(ns never) (defn f [] ?)");
    copied.diverge("eager", "(ns eager) (when true (require 'late)) (def n (late/f)) (when false (require 'never))");
    let mut agent = copied.agent();
    agent.ok("load_namespace", json!({"ns": "eager"})).has("the REPL's copy differs: never.");
    assert_eq!(agent.value("eager/n"), "2");
}

#[test]
fn a_file_that_only_the_copy_has_is_missed() {
    let copied = Copied::lend();
    copied.copy.write("src/dropped.clj", "(ns dropped)");
    copied.diverge("needy", "(ns needy (:require dropped))");
    copied.agent().err("load_namespace", json!({"ns": "needy"})).has("whose file src/dropped.clj is gone");
}

#[test]
fn an_edit_is_verified_by_the_workspaces_code() {
    let copied = Copied::lend();
    copied.diverge("base", "(ns base) (defn f [] ?)");
    copied
        .diverge("sum", "(ns sum (:require base) (:use clojure.test)) (def n 0) (deftest t (is (= 3 (+ n (base/f)))))");
    let mut agent = copied.agent();
    agent.value("(require 'sum)");
    let edit = json!({"path": "src/sum.clj", "op": "replace", "target": "n", "code": "(def n 1)"});
    agent.ok("edit_forms", json!({"edits": [edit], "verify": true})).has("Verified");
}

fn a_differing_copy_is_refused(runtime: Runtime, file: &str) {
    let (project, copy) = (Project::new(), Project::new());
    project.write(file, "(ns app) (def n 2)");
    let nrepl = copy.write(file, "(ns app) (def n 1)").nrepl_in(".", runtime);
    let mut agent = project.mcp(&["--mode", "dev", "--port", &nrepl.port.to_string()]);
    agent.err("load_namespace", json!({"path": file})).has(&format!("{file} was not loaded")).has("its own copy");
    copy.write(file, project.read(file));
    agent.ok("load_namespace", json!({"path": file}));
    assert_eq!(agent.value("app/n"), "2");
}

#[test]
fn nbb_says_that_its_copy_differs() {
    a_differing_copy_is_refused(Runtime::Nbb, "src/app.cljs");
}

#[test]
fn basilisp_says_that_its_copy_differs() {
    a_differing_copy_is_refused(Runtime::Basilisp, "src/app.lpy");
}
