//! Only the tests that matter run, and only a change that they cover is verified.

use super::*;

const CODE: &str = "(defn base [] 1)\n(defn price [] (base))\n(defn label [] \"a\")\n(defn spare [] 0)";
const TESTS: &str = "(deftest prices (is (= 1 (price))))\n(deftest labels (is (= \"a\" (label))))";

#[test]
fn an_edit_runs_the_tests_that_reach_it() {
    let mut bench = Bench::shared();
    bench.save("reached", CODE, TESTS);
    bench.verify("reached", "1", "(inc 0)").has("Verified").has("1 test, 1 assertion");
    bench.verify("reached", "(inc 0)", "2").has("TESTS FAILED").has("reached-test/prices").lacks("labels");
}

#[test]
fn a_change_that_no_test_reaches_is_not_verified() {
    let mut bench = Bench::shared();
    bench.save("unreached", CODE, TESTS);
    bench.verify("unreached", "0", "5").has("Loaded; no test covers `spare`.").lacks("Verified");
    let edit = |target, code| json!({"path": "src/unreached.clj", "op": "replace", "target": target, "code": code});
    let both = json!({"edits": [edit("5", "6"), edit("1", "(inc 0)")], "verify": true});
    bench.agent.ok("edit_forms", both).has("pass, but no test covers `spare`.").lacks("Verified");
}

#[test]
fn new_lint_errors_come_first() {
    let mut bench = Bench::shared();
    bench.save("linted", CODE, TESTS);
    let answer = bench.verify("linted", "0", "(base 1 2)");
    answer.lines().next().unwrap().has("LINT FOUND 1 NEW ERROR").lacks("Verified");
    assert_eq!(answer.lines().nth(1), Some("lint:"));
}

#[test]
fn changed_and_failed_narrow_a_run() {
    let mut bench = Bench::shared();
    bench.save("narrow", CODE, TESTS);
    bench.test("narrow", json!({"changed": true})).text.has("2 tests");
    bench.test("narrow", json!({"changed": true})).text.has("No test is affected");
    bench.replace("src/narrow.clj", "1", "2");
    for input in [json!({"changed": true}), json!({"changed": true}), json!({"failed": true})] {
        bench.test("narrow", input).text.has("1 test, 1 assertion: 1 failure").has("narrow-test/prices");
    }
    bench.replace("src/narrow.clj", "2", "1");
    bench.test("narrow", json!({"failed": true})).text.has("1 test, 1 assertion: 0 failures");
    bench.test("narrow", json!({"failed": true})).text.has("No test failed");
    bench.replace("src/narrow.clj", "[] 0", "[] (nothing)");
    bench.test("narrow", json!({"changed": true})).text.has("does not load").has("nothing");
}

#[test]
fn tests_in_metadata_are_run() {
    let mut bench = Bench::shared();
    let code = "(ns inline (:use clojure.test))
        (with-test (defn f [] 1) (is (= 1 (f))))
        (defn g {:test #(is (= 7 (g)))} [] 7)";
    bench.project.write("src/inline.clj", code);
    bench.verify("inline", "(defn f [] 1)", "(defn f [] 2)").has("TESTS FAILED").has("inline/f");
    bench.verify("inline", "(= 7 (g))", "(= 8 (g))").has("TESTS FAILED").has("inline/g");
}

#[test]
fn eval_names_the_changed_namespaces_that_its_code_depends_on() {
    let mut bench = Bench::shared();
    bench.save("stale", CODE, "(defn twice [] (* 2 (price)))");
    bench.agent.value("(require '[stale-test :as st])");
    bench.replace("src/stale.clj", "1", "2");
    bench.agent.ok("eval", json!({"code": "(st/twice)"})).has("ran the old code: stale.").has("=> 2");
    bench.agent.ok("eval", json!({"code": "(inc 1)"})).lacks("old code");
    bench.agent.ok("load_namespace", json!({"ns": "stale"}));
    bench.agent.ok("eval", json!({"code": "(st/twice)"})).lacks("old code").has("=> 4");
}
