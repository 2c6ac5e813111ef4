//! The same promises on nbb and basilisp, run for real.

use super::*;

fn keeps_the_contract(project: &Project, agent: &mut Client) {
    assert_eq!(
        agent.ok("eval", code("(println \"é😀\") (def x 2) (+ x 1)")),
        "stdout:\né😀\n=> nil\n=> #'user/x\n=> 3\nns: user"
    );
    agent.ok("eval", code("(range)")).has(" 99 ...)").has("*1 holds");
    let mut other = project.mcp(&["--mode", "dev"]);
    assert_eq!(other.value("[*1 x]"), "[nil 2]");
    assert_eq!(agent.value("(nth *1 500)"), "500");
    agent.err("eval", code("(throw (ex-info \"no\" {:id 7})) (def after 1)")).has("no {:id 7}").has("did not run");
    assert_eq!(agent.value("[(resolve 'after) (ex-data *e)]"), "[nil {:id 7}]");
    agent.err("eval", code("(nope)")).has("nope");
    for form in ["1", "(require 'clojure.set)"] {
        agent.err("eval", json!({"code": form, "ns": "no.such"})).has("not loaded");
    }
    agent
        .ok("eval", code("(ns mine (:require [clojure.string :as s])) (s/upper-case (name ::k))"))
        .has("=> \"K\"\nns: mine");
    agent.ok("eval", json!({"code": "x", "ns": "user"})).has("=> 2");
    assert_eq!(agent.value("[(str *ns*) (find-ns 'no.such)]"), "[\"mine\" nil]");
    assert_eq!(project.mcp(&["--mode", "dev"]).value("(str *ns*)"), "\"user\"");
    assert_eq!(agent.value(&format!("(count \"{}\")", "é".repeat(100_000))), "100000");
    assert_eq!(agent.value("(count \"\u{1}a\u{1b}bcde\u{85}0\")"), "9");
    agent.value("(tap> :tapped)");
    wait_until("the tap is logged", || agent.ok("output_log", json!({})).contains("tap>\n:tapped"));
}

#[test]
fn nbb() {
    let project = Project::new();
    let (_nrepl, mut agent) = (project.nrepl_in(".", Runtime::Nbb), project.mcp(&["--mode", "dev"]));
    keeps_the_contract(&project, &mut agent);
    assert_eq!(agent.value("(js/Promise.resolve 4)"), "#<Promise 4>");

    project.write("src/app.cljs", "(ns app) (defn old []) (defn f [] 1)");
    project.write(
        "test/app_test.cljs",
        "(ns app-test (:require [app] [cljs.test :refer [deftest is]])) (deftest one (is (= 1 (app/f))))",
    );
    agent.ok("run_tests", json!({})).has("1 test, 1 assertion");
    project.write("src/app.cljs", "(ns app) (defn f [] 2)");
    agent.err("run_tests", json!({})).has("actual: 2");
    assert_eq!(agent.value("(resolve 'app/old)"), "nil");
    project.write("src/app.cljs", "(ns app) (defn f [] 1)");
    project.write("src/derived.cljs", "(ns derived (:require [app])) (def n (app/f))");
    project.write("src/top.cljs", "(ns top (:require [derived]))");
    agent.ok("load_namespace", json!({"ns": "top"}));
    project.write("src/app.cljs", "(ns app) (defn f [] 3)");
    agent.ok("load_namespace", json!({"ns": "top"}));
    assert_eq!(agent.value("derived/n"), "3");
    project.write("src/marked.cljs", "\u{feff}(ns marked)");
    agent.err("load_namespace", json!({"ns": "marked"})).has("byte-order mark");

    let stuck = json!({"code": "(js/Promise. (fn [_ _]))", "timeout_ms": 1000});
    agent.err("eval", stuck).has("nbb cannot interrupt code").lacks("has stopped");
    agent.ok("eval", code("(+ 1 2)")).has("session was rebuilt").has("=> 3\nns: mine");
}

#[test]
fn basilisp() {
    let project = Project::new();
    let (_nrepl, mut agent) = (project.nrepl_in(".", Runtime::Basilisp), project.mcp(&["--mode", "dev"]));
    keeps_the_contract(&project, &mut agent);
    agent.err("eval", code("(/ 1 0)")).has("ZeroDivisionError");
    agent.ok("eval", json!({"code": "(read-line) (read-line)", "stdin": "a\nb\nc\n"})).has("=> \"a\"\n=> \"b\"");
    agent.ok("eval", json!({"code": "(read-line)", "stdin": "d\n"})).has("=> \"d\"");
    agent.ok("eval", code("(binding [*out* *err*] (println \"careful\"))")).has("careful");

    project.write("src/app.lpy", "(ns app) (defn f [] 1)");
    agent.ok("load_namespace", json!({"path": "src/app.lpy"}));
    assert_eq!(agent.value("(app/f)"), "1");

    let stuck = json!({"code": "(.sleep (python/__import__ \"time\") 600)", "timeout_ms": 1000});
    agent.err("eval", stuck).has("basilisp cannot interrupt code");
    agent.ok("eval", code("(+ 1 2)")).has("session was rebuilt").has("=> 3\nns: mine");
}
