//! What only a ClojureScript build has: warnings, a watch, runtimes, and a JVM beside it.

use super::scenarios::{load_ns, tests_of, verified};
use super::*;

const TEST_LIBRARY: &str = "[clojure.test :refer [deftest is]]";

pub fn warnings_are_failures(rig: &mut Rig, agent: &mut Client) {
    let answer = agent.err("eval", rig.code("1\n  (do (println \"ran\") (nope))"));
    answer.has("REPL:2:24: Use of undeclared Var").lacks("stdout");
    agent.err("eval", rig.code("1\n  (let [a] a)")).has("while compiling REPL:2:3").lacks("pillion");

    let path = rig.write("warn.cart", "", "(defn total [n]\n  (+ n fee))");
    for _ in 0..2 {
        agent
            .err("load_namespace", load_ns("warn.cart"))
            .has(&format!("{path}:3:8: Use of undeclared Var warn.cart/fee"));
    }
    rig.write("warn.cart", "", "(defn total [n] n)");
    let view = rig.write("warn.view", "[warn.cart :as cart]", "(defn show [] (cart/total 1))");
    agent.ok("load_namespace", load_ns("warn.view"));
    agent.ok("load_namespace", load_ns("warn.cart"));
    assert_eq!(rig.value(agent, "(warn.view/show)"), "1");
    verified(agent, &path, "total", "(defn total [n fee] (+ n fee))")
        .has("LOADING FAILED")
        .has(&format!("{view}:2:15: Wrong number"));
}

pub fn names_are_clojurescripts(rig: &mut Rig, agent: &mut Client) {
    let path = rig.write("names.page", "[goog.object :as object] [\"react\" :as react :refer [useState]]", "");
    let mut about = |symbol: &str| agent.ok("symbol_info", json!({"symbol": symbol, "ns": path}));
    about("clj->js").has("cljs.core/clj->js").has("Recursively transforms");
    about("map when").has("cljs.core/map").has("cljs.core/when").lacks("clojure.core");
    about("object/get").has("goog.object/get ([obj key").has("Returns the value for the given key");
    about("goog.string/format").has("goog.string/format ([formatString");
    about("js/console.log").has("global of JavaScript");
    about("react/memo useState").has("`memo` of \"react\"").has("`useState` of \"react\"");
    agent.err("symbol_info", json!({"symbol": "slurp", "ns": path})).has("not found");
    std::fs::remove_file(rig.project.path(path)).unwrap();
}

pub fn changed_macros_take_effect(rig: &mut Rig, agent: &mut Client) {
    let write = |factor: u8| {
        rig.project.write("src/sums/macros.clj", format!("(ns sums.macros) (defmacro scaled [n] (* {factor} n))"))
    };
    write(2);
    let ns = format!("(ns sums.scale-test (:require {TEST_LIBRARY}) (:require-macros [sums.macros :refer [scaled]]))");
    rig.project.write("test/sums/scale_test.cljs", format!("{ns}\n(deftest scales (is (= 4 (scaled 2))))"));
    agent.ok("run_tests", tests_of("sums.scale-test"));
    write(3);
    agent.err("run_tests", tests_of("sums.scale-test")).has("actual: 6");
}

pub fn the_watch_is_heard(rig: &mut Rig, agent: &mut Client) {
    let (path, info) = ("src/app/words.cljs", |agent: &mut Client| agent.ok("get_session_info", json!({})));
    info(agent).lacks("warning");
    let warning = "src/app/main.cljs:2:15: Wrong number of args (0)";
    verified(agent, path, "greet", "(defn greet [whom] whom)").has("LOADING FAILED").has(warning);
    info(agent).has("the watch of `cljs:app` reloads nothing while it has warnings").has(warning);

    rig.write("app.words", "", "(defn greet [] (let [a] a))");
    wait_until("the watch fails", || info(agent).contains("the watch of `cljs:app` has failed"));
    verified(agent, path, "greet", "(defn greet [] \"hi\")").has("Loaded; no test covers");
    info(agent).lacks("warning");
    assert_eq!(agent.value("(app.words/greet)"), "\"hi\"");
}

pub fn runtimes_can_be_chosen(rig: &mut Rig, agent: &mut Client) {
    agent.ok("eval", rig.code("(set! js/globalThis.mark :first)"));
    rig.add_runtime();
    let info = agent.ok("get_session_info", json!({}));
    let tabs = Vec::from_iter(info.split('`').filter(|part| part.starts_with("cljs:app#")));
    let mut mark =
        |repl: &str| agent.ok("eval", json!({"code": "js/globalThis.mark", "repl": repl, "timeout_ms": 100_000}));
    mark(tabs[0]).has("=> :first");
    mark(tabs[1]).has("=> nil");
    mark("cljs:app").has("=> :first");

    rig.close_runtimes();
    agent.err("eval", rig.code("1")).has("has no JavaScript runtime");
    verified(agent, "src/app/words.cljs", "greet", "(defn greet [] \"hey\")")
        .has("NOT VERIFIED")
        .has("no JavaScript runtime");
    agent.ok("symbol_info", json!({"symbol": "app.words/greet"})).has("from the REPL");
    rig.add_runtime();
    agent.err("eval", json!({"code": "1", "repl": tabs[1]})).has("is gone, so nothing was run. Connected: #");
}

pub fn the_person_works_meanwhile(rig: &mut Rig, agent: &mut Client) {
    let waiting = "(js/Promise. (fn [resolve] (set! js/globalThis.answer resolve)))";
    let call = agent.start("eval", rig.code(waiting));
    let person = rig.person.as_mut().unwrap();
    wait_until("the agent waits", || person.value("(fn? js/globalThis.answer)") == "true");
    for number in 0..20 {
        assert_eq!(person.value(&format!("(inc {number})")), (number + 1).to_string());
    }
    person.value("(js/globalThis.answer :from-the-person)");
    agent.answer(call).text.has("=> #<Promise :from-the-person>");
    agent.process.kill();
    assert_eq!(person.value("(+ 1 2)"), "3");
}

pub fn a_cljc_file_is_verified_on_each_platform(rig: &mut Rig, agent: &mut Client) {
    let (path, has_jvm) = ("src/both/price.cljc", rig.repl.is_some());
    rig.project.write(path, "(ns both.price)\n(defn cents [] 100)");
    let tests = format!(
        "(ns both.price-test (:require [both.price] {TEST_LIBRARY}))\n(deftest cents (is (= 100 (both.price/cents))))"
    );
    rig.project.write("test/both/price_test.cljc", tests);
    agent.ok("run_tests", json!({"namespaces": ["both.price-test"], "repl": rig.repl, "timeout_ms": 100_000}));
    verified(agent, path, "cents", "(defn cents [] #?(:clj 100 :cljs 99))").has("TESTS FAILED").has("actual: 99");
    let answer = verified(agent, path, "cents", "(defn cents [] #?(:clj 98 :cljs 100))");
    if has_jvm {
        answer.has("TESTS FAILED").has("actual: 98");
        verified(agent, path, "cents", "(defn cents [] #?(:clj 100 :cljs 100))").has("Verified").lacks("not tried");
        let left = format!(
            "This covers only `clj`. For the other tests, call again with `repl`: `{}` (",
            rig.repl.as_ref().unwrap()
        );
        agent.call("run_tests", json!({"changed": true})).text.has(&left);
    } else {
        answer.lines().next().unwrap().has("Verified").has("not tried on the JVM");
    }
}
