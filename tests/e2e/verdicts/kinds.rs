//! Changes that leave a REPL passing a test which a fresh JVM fails.

use super::*;

/// A namespace's name and code, what its test asserts, and a piece of the code with what takes its place.
type Case = (&'static str, &'static str, &'static str, &'static str, &'static str);

/// Each passes, is changed, and must then fail.
fn each_fails(cases: &[Case]) {
    let mut bench = Bench::at(Project::new());
    cases.iter().for_each(|(name, code, claim, ..)| bench.save(name, code, &format!("(deftest t (is {claim}))")));
    let names = String::from_iter(cases.iter().map(|(name, ..)| format!(" '{name}-test")));
    let summary = format!("(require{names}) (clojure.test/successful? (clojure.test/run-tests{names}))");
    assert_eq!(bench.agent.value(&summary), "true");
    for (name, _, _, old, new) in cases {
        bench.replace(&format!("src/{name}.clj"), old, new);
        let answer = bench.test(name, json!({}));
        assert!(answer.is_error && !answer.text.contains("may differ"), "{name}: {}", answer.text);
    }
}

#[test]
fn what_was_registered_or_kept_does_not_outlive_its_form() {
    each_fails(&[
        ("entry", "(def all (atom {})) (swap! all assoc :a 1)", "(:a @all)", "(swap! all assoc :a 1)", ""),
        ("sided", "(defprotocol P (f [x])) (extend-type String P (f [_] 1))", "(f \"\")", "String", "Long"),
        ("once", "(defonce n 1)", "(= 1 n)", "1", "2"),
        ("cached", "(defn g [] 1) (def f (memoize #(#'g)))", "(= 1 (f))", "1", "2"),
        ("derived", "(derive ::a ::b)", "(isa? :derived/a :derived/b)", "(derive ::a ::b)", ""),
    ]);
}

#[test]
fn what_only_the_repl_has_does_not_count() {
    each_fails(&[
        ("typed", "(deftype Gone []) (defn f [] (typed.Gone.))", "(f)", "(deftype Gone [])", ""),
        (
            "borrowed",
            "(require 'clojure.zip) (defn f [] (clojure.zip/vector-zip []))",
            "(f)",
            "(require 'clojure.zip)",
            "",
        ),
        ("marked", "(def n 1)", "n", "(ns marked)", "\u{feff}(ns marked)"),
        ("wrapped", "(set! *unchecked-math* true) (defn f [^long n] (inc n))", "(f Long/MAX_VALUE)", "true", "false"),
        (
            "called",
            "(def l (atom 0)) (defn default-l! [x] (reset! l x)) (def a 1) (default-l! a)",
            "(= 1 @l)",
            "(default-l! a)",
            "",
        ),
    ]);
}

#[test]
fn a_redefinition_at_the_repl_is_neither_tested_nor_undone() {
    let mut bench = Bench::shared();
    bench.save("tried", "(defn f [] 1) (defn g [] 1)", "(deftest t (is (= 2 (f))))");
    bench.test("tried", json!({})).text.has("1 failure, 0 errors. Ran in the REPL.");
    bench.agent.ok("eval", json!({"code": "(defn f [] 2)", "ns": "tried"}));
    bench.replace("src/tried.clj", "(defn g [] 1)", "(defn g [] 3)");
    bench.test("tried", json!({})).text.has("1 failure, 0 errors. Ran in a fresh JVM, since tried/f was redefined");
    assert_eq!(bench.agent.value("[(tried/f) (tried/g)]"), "[2 3]");
    bench.agent.ok("load_namespace", json!({"ns": "tried"}));
    bench.test("tried", json!({})).text.has("1 failure, 0 errors. Ran in the REPL.");
}

#[test]
fn a_resource_and_a_file_that_is_found_at_run_time_lead_to_their_tests() {
    let project = Project::new();
    project.write("resources/rate.edn", "{:rate 1}").write("src/plugin.clj", "(ns plugin) (defn n [] 1)");
    let mut bench = Bench::at(project);
    let code = r#"(def rate (:rate (read-string (slurp (clojure.java.io/resource "rate.edn")))))
        (defn n [] ((requiring-resolve (symbol "plugin" "n"))))"#;
    bench.save("far", code, "(deftest rates (is (= 1 rate))) (deftest plugins (is (= 1 (n))))");
    bench.agent.value("(require 'far-test) (far/n)");
    let edit = json!({"path": "resources/rate.edn", "op": "replace", "target": "1", "code": "2"});
    bench.agent.ok("edit_forms", json!({"edits": [edit], "verify": true})).has("TESTS FAILED").has("far-test/rates");
    bench.verify("plugin", "1", "2").has("TESTS FAILED").has("far-test/plugins");
}

#[test]
fn a_file_that_has_moved_from_where_require_looks_fails() {
    let mut bench = Bench::shared();
    bench.save("astray", "(def n 1)", "(deftest t (is n))");
    assert!(!bench.test("astray", json!({})).is_error);
    std::fs::rename(bench.project.path("src/astray.clj"), bench.project.path("src/elsewhere.clj")).unwrap();
    bench.test("astray", json!({})).text.has("does not load").has("Could not locate astray");
}

#[test]
fn a_hint_in_another_namespace_follows_a_record_that_gains_a_field() {
    let mut bench = Bench::shared();
    let tests = "(defn width [^boxes.Box box] (.w box)) (deftest t (is (= 1 (width (make)) (.w (make)))))";
    bench.save("boxes", "(defrecord Box [w]) (defn make ^boxes.Box [] (map->Box {:w 1}))", tests);
    assert!(!bench.test("boxes", json!({})).is_error);
    bench.verify("boxes", "[w]", "[w h]").has("Verified: it loads and its tests pass. Ran in the REPL.");
}
