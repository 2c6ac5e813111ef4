//! The rows of the table. Each has namespaces of its own, since those of a column share a REPL.

use super::*;

const TEST_LIBRARY: &str = "[clojure.test :refer [deftest is testing use-fixtures]]";

pub fn load_ns(ns: &str) -> Value {
    json!({"ns": ns, "timeout_ms": 100_000})
}

pub fn tests_of(ns: &str) -> Value {
    json!({"namespaces": [ns], "timeout_ms": 100_000})
}

pub fn verified(agent: &mut Client, path: &str, target: &str, code: &str) -> String {
    let edit = json!({"path": path, "op": "replace", "target": target, "code": code});
    agent.call("edit_forms", json!({"edits": [edit], "verify": true})).text
}

pub fn eval(rig: &mut Rig, agent: &mut Client) {
    agent.ok("get_session_info", json!({})).has(&format!("repl: {}", rig.column.name));
    let answer = agent.ok("eval", rig.code("(println \"é😀\") (def x 2) (+ x 1)"));
    answer.has("stdout:\né😀\n=> nil\n=> #'").has("user/x\n=> 3\nns: ");
    agent.ok("eval", rig.code("(range)")).has(" 99 ...)").has("*1 holds");
    assert_eq!(rig.value(&mut rig.agent(), "[*1 x]"), "[nil 2]");
    assert_eq!(rig.value(agent, "(nth *1 500)"), "500");
    let entering = "(ns eval.mine (:require [clojure.string :as s])) (s/upper-case (name ::k))";
    agent.ok("eval", rig.code(entering)).has("=> \"K\"\nns: eval.mine");

    rig.write("eval.on-disk", "", "(def n 7)");
    let in_ns = |ns: &str, code: &str| json!({"code": code, "ns": ns, "timeout_ms": 100_000});
    agent.ok("eval", in_ns("eval.on-disk", "(inc n)")).has("Loaded eval.on-disk").has("=> 8");
    for form in ["1", "(require 'clojure.set)"] {
        agent.err("eval", json!({"code": form, "ns": "no.such", "repl": rig.repl})).has("no.such is not loaded");
    }
    if rig.column.is_javascript {
        let later = "(js/Promise. (fn [resolve] (js/setTimeout #(do (println \"late\") (resolve 4)) 200)))";
        agent.ok("eval", rig.code(later)).has("stdout:\nlate\n=> #<Promise 4>");
        assert_eq!(rig.value(agent, "(inc *1)"), "5");
    }
}

pub fn error(rig: &mut Rig, agent: &mut Client) {
    let body = "(defn find-item [id]\n  (when id\n    (throw (ex-info \"no item\" {:id id}))))\n(defn price [id]\n  [(find-item id)])";
    let path = rig.write("error.shop", "", body);
    agent.ok("load_namespace", load_ns("error.shop"));
    let answer = agent.err("eval", rig.code("(error.shop/price 7) (def after 1)"));
    answer.has("no item {:id 7}").has("1 form after it did not run").lacks("pillion");
    if rig.column.has_frames {
        answer.has(&format!("\n  at error.shop/find-item ({path}:4)\n  at error.shop/price ({path}:6)\nnote"));
    }
    assert_eq!(rig.value(agent, "(ex-data *e)"), "{:id 7}");
    agent.err("eval", rig.code("(inc (nope))")).has("nope").lacks("pillion");
    if rig.column.is_javascript {
        let rejected = "(.then (js/Promise.resolve 8) error.shop/price)";
        agent.err("eval", rig.code(rejected)).has("no item {:id 8}");
    }
}

pub fn timeout(rig: &mut Rig, agent: &mut Client) {
    let (waits, fate) = rig.column.waits;
    agent.ok("eval", rig.code("(ns timeout.mine)"));
    let answer = agent.err("eval", json!({"code": waits, "repl": rig.repl, "timeout_ms": 1000}));
    answer.has("timed out after 1000 ms").has(fate).lacks("did not say");
    agent.ok("eval", rig.code("(+ 1 2)")).has("=> 3\nns: timeout.mine");
}

pub fn look_up(rig: &mut Rig, agent: &mut Client) {
    let body = "(def ^:private cart (atom {:items 2}))\n(defn total \"Adds up.\" [prices] (reduce + prices))";
    let path = rig.write("look.shop", "[clojure.string :as text]", body);
    agent.ok("load_namespace", load_ns("look.shop"));
    let answer = agent.ok("symbol_info", json!({"symbol": "total reduce text/join", "ns": "look.shop"}));
    answer.has("look.shop/total ([prices])").has(&format!("{path}:3 (from the REPL)\nAdds up."));
    answer.has(&format!("{}/reduce", rig.column.core)).has(".string/join");
    agent.ok("eval", json!({"code": "(defn typed [a b] a)", "ns": "look.shop"}));
    agent.ok("ns_publics", json!({"ns": "look.shop"})).has("total").has("typed");
    agent.ok("get_var", json!({"symbol": "look.shop/cart"})).has("value, in its atom: {:items 2}");
    agent.err("get_var", json!({"symbol": "look.shop/nope"})).has("names no loaded var");
}

pub fn load(rig: &mut Rig, agent: &mut Client) {
    let shapes = |dispatch: &str, more: &str| {
        let methods = "(defmethod area :default [_] :unknown)\n(defmethod area :square [_] :square)";
        rig.write("load.shapes", "", &format!("(defmulti area {dispatch})\n{methods}\n{more}"))
    };
    shapes(":kind", "(defmethod area :line [_] :line)\n(def unit 1)\n(defn old [])");
    rig.write("load.round", "[load.shapes :as shapes]", "(defmethod shapes/area :circle [_] :circle)");
    rig.write("load.derived", "[load.shapes :as shapes]", "(def two (* 2 shapes/unit))");
    agent.ok("load_namespace", load_ns("load.round")).has("load.shapes").has("load.round");
    agent.ok("load_namespace", load_ns("load.derived"));

    let path = shapes(":type", "(def unit 5)\n(println \"loading\")");
    agent.ok("load_namespace", load_ns("load.shapes")).has("load.shapes").has("stdout:\nloading");
    let areas = "(mapv #(load.shapes/area {:type %}) [:square :circle :line])";
    assert_eq!(rig.value(agent, areas), "[:square :circle :unknown]");
    agent.err("eval", rig.code("(load.shapes/old)")).has("old");
    agent.ok("load_namespace", load_ns("load.derived"));
    assert_eq!(rig.value(agent, "load.derived/two"), "10");

    rig.project.write(
        &path,
        "(ns load.shapes)\n(when (pos? (rand)) (throw (ex-info \"half way\" {})))\n(defmulti area :other)",
    );
    agent.err("load_namespace", load_ns("load.shapes")).has("half way");
    assert_eq!(rig.value(agent, "(load.shapes/area {:type :circle})"), ":circle");
}

pub fn failing_test(rig: &mut Rig, agent: &mut Client) {
    rig.write("fail.cart", "", "(defn total [] {:sum 3})");
    let tests = "(def ready (atom false))
(use-fixtures :each (fn [run] (reset! ready true) (run)))
(deftest passes (is @ready))
(deftest fails
  (testing \"a sum\"
    (is (= {:sum 4} (cart/total)))))
(deftest throws (is (= 1 (throw (ex-info \"broken\" {})))))";
    let path = rig.write("fail.cart-test", &format!("[fail.cart :as cart] {TEST_LIBRARY}"), tests);
    let answer = agent.err("run_tests", tests_of("fail.cart-test"));
    if !rig.column.runs_tests {
        answer.has("runs its tests outside the REPL");
        return;
    }
    answer.has("3 tests, 3 assertions: 1 failure, 1 error.").has(&format!("fail.cart-test/fails ({path}:"));
    answer.has("a sum").has("at [:sum]: expected 4, actual 3").has("ERROR fail.cart-test/throws").has("broken");
    agent.ok("run_tests", json!({"vars": ["fail.cart-test/passes"]})).has("1 test, 1 assertion: 0 failures");
    agent.err("run_tests", json!({"vars": ["fail.cart-test/nope"]})).has("no such test");
    rig.write("fail.cart", "", "(defn total [] {:sum 4})");
    agent.ok("run_tests", json!({"vars": ["fail.cart-test/fails"]})).has("0 failures");
}

/// Its assertions come after the test's function has returned, or on another thread.
pub fn async_test(rig: &mut Rig, agent: &mut Client) {
    let later = |body: &str| match rig.column.is_javascript {
        true => format!("(cljs.test/async done (js/setTimeout (fn [] {body} (done)) 50))"),
        false => format!("@(future {body})"),
    };
    let (passes, fails, throws) = (later("(is true)"), later("(is (= 1 2))"), later("(throw (ex-info \"late\" {}))"));
    let never = if rig.column.is_javascript { "(cljs.test/async done)" } else { "(Thread/sleep 600000)" };
    let tests = format!("(deftest fails {fails})\n(deftest throws {throws})\n(deftest passes {passes})");
    rig.write("later.some-test", TEST_LIBRARY, &tests);
    let answer = agent.err("run_tests", tests_of("later.some-test"));
    if !rig.column.runs_tests {
        answer.has("runs its tests outside the REPL");
        return;
    }
    answer.has("3 tests, 3 assertions: 1 failure, 1 error.").has("FAIL later.some-test/fails").has("late");

    rig.write("later.never-test", TEST_LIBRARY, &format!("(deftest ends (is true))\n(deftest never {never})"));
    agent.ok("load_namespace", load_ns("later.never-test"));
    let answer = agent.err("run_tests", json!({"namespaces": ["later.never-test"], "timeout_ms": 5000}));
    answer.has("later.never-test/never").has("timed out");
    agent.ok("run_tests", json!({"vars": ["later.some-test/passes"]})).has("1 test, 1 assertion: 0 failures");
}

pub fn verify(rig: &mut Rig, agent: &mut Client) {
    let path = rig.write("verify.tax", "", "(defn rate [] 2)");
    let tests = "(def doubled (* 2 (tax/rate)))\n(deftest rates (is (= 4 doubled)))";
    rig.write("verify.tax-test", &format!("[verify.tax :as tax] {TEST_LIBRARY}"), tests);
    let (same, wrong) = ("(defn rate [] (inc 1))", "(defn rate [] 3)");
    if rig.column.runs_tests {
        agent.ok("run_tests", tests_of("verify.tax-test"));
        verified(agent, &path, "rate", same).has("Verified");
        verified(agent, &path, "rate", wrong).has("TESTS FAILED").has("actual: 6");
    } else {
        verified(agent, &path, "rate", same).has("NOT VERIFIED").has("outside the REPL");
    }
    verified(agent, &path, "rate", "(def rate (nth [] 1))").has("LOADING FAILED");
}

pub fn restart(rig: &mut Rig, agent: &mut Client) {
    rig.write("restart.app", "", "(def n 1)");
    agent.ok("load_namespace", load_ns("restart.app"));
    agent.ok("eval", rig.code("(ns restart.app)"));
    assert_eq!(rig.value(agent, "(inc n)"), "2");
    (rig.column.restart)(rig);
    agent.ok("eval", rig.code("[*1 n]")).has("is a new one").has("=> [nil 1]\nns: restart.app");
}

pub fn trace(rig: &mut Rig, agent: &mut Client) {
    let tax = "(defn tax ([cents] (tax cents 2)) ([cents rate] (when-not cents (throw (ex-info \"no cents\" {}))) (* cents rate)))";
    rig.write("traced.cart", "", &format!("{tax}\n(defn total [items & _] (reduce + (map #(tax (:cents %)) items)))"));
    let good = rig.code("(traced.cart/total [{:cents 1} {:cents 4}] :more)");
    if rig.column.name == "basilisp" {
        agent.err("trace", good).has("cannot be traced");
        return;
    }
    agent
        .ok("trace", good)
        .has("=> 10\n")
        .has("(traced.cart/total [{:cents 1} {:cents 4}] :more) => 10")
        .has("(tax 4 2) => 8");
    rig.value(agent, "(def tax-before traced.cart/tax) nil");
    agent
        .err("trace", rig.code("(traced.cart/total [{:cents 1} {}])"))
        .has("no cents")
        .has("1 (traced.cart/tax nil 2)");
    assert_eq!(rig.value(agent, "(identical? tax-before traced.cart/tax)"), "true");
}
