//! `run_tests`.

use super::*;

/// A JVM for the tests that name what they run, and leave the sample's own files alone.
fn shop() -> Lent<Shop> {
    static SHOP: Shared<Shop> = Shared::new();
    SHOP.lend(Shop::open)
}

#[test]
fn changed_code_is_loaded_and_failures_have_their_place() {
    let mut shop = Shop::open();
    shop.agent.ok("run_tests", json!({})).has("2 tests, 2 assertions: 0 failures, 0 errors.");
    shop.agent
        .receive(|message| message["params"]["message"].as_str().is_some_and(|text| text.starts_with("Running shop.")));
    assert_eq!(
        shop.agent.ok("run_tests", json!({"vars": "shop.cart-test/totals"})),
        "1 test, 1 assertion: 0 failures, 0 errors. Ran in the REPL."
    );

    shop.replace("src/shop/prices.clj", "120", "110");
    shop.agent.err("run_tests", json!({})).has(
        "FAIL shop.cart-test/totals (test/shop/cart_test.clj:7)
  two items
  (= 960 (cart/total [{:cents 100} {:cents 200}]))
  expected: 960
  actual: 880",
    );
    shop.replace("test/shop/cart_test.clj", "(deftest totals", "(comment");
    shop.agent
        .err("run_tests", json!({}))
        .has("1 test, 1 assertion: 1 failure")
        .has("left the file: shop.cart-test/totals");
}

#[test]
fn a_name_that_is_no_test_gets_the_near_ones() {
    let mut shop = shop();
    shop.agent.err("run_tests", json!({"namespaces": ["shop.cart"]})).has("No tests found").has("shop.cart-test");
    shop.agent.err("run_tests", json!({"namespaces": ["shop.cart-tests"]})).has("Did you mean shop.cart-test?");
    shop.agent.err("run_tests", json!({"vars": ["shop.cart-test/none"]})).has("no such test");
    shop.agent.err("run_tests", json!({"namespaces": ["no.such-test"]})).has("Could not locate");
}

#[test]
fn failures_have_diffs_and_errors_their_frames() {
    let mut shop = shop();
    let more = r#"(ns more-test (:require [clojure.test :refer :all] [shop.prices :as prices]))
        (deftest maps (is (= {:user {:name "a" :tags [1 2]}} {:user {:name "b" :tags [1] :age 3}})))
        (deftest throws
          (println "trying")
          (is (= 1 (prices/find-item "x"))))"#;
    shop.project.write("checks/more_test.clj", more);
    let answer = shop.agent.err("run_tests", json!({"vars": ["more-test/maps", "more-test/throws"]}));
    answer
        .has(r#"diff: at [:user :name]: expected "a", actual "b""#)
        .has("at [:user :tags 1]: missing 2")
        .has("[:user :age]: extra 3");
    answer
        .has("ERROR more-test/throws (checks/more_test.clj:5)")
        .has("(src/shop/prices.clj:13)")
        .has("stdout:\ntrying");
}

#[test]
fn long_texts_differ_from_a_character_and_tests_go_by_name_or_path() {
    let mut shop = shop();
    shop.project.write(
        "checks/long_test.clj",
        r#"(ns long-test (:require [clojure.test :refer :all]))
           (deftest texts (let [start (apply str (repeat 300 "x"))] (is (= [(str start "a")] [(str start "b")]))))"#,
    );
    let differs = r#"at [0]: from character 300: expected "xxxxxxxxxxa", actual "xxxxxxxxxxb""#;
    shop.agent.err("run_tests", json!({"vars": ["texts"]})).has(differs);
    shop.agent.err("run_tests", json!({"namespaces": ["checks/long_test.clj"]})).has(differs);
}

#[test]
fn a_namespace_that_does_not_load_leaves_the_others_to_run() {
    let mut shop = shop();
    shop.project.write("checks/needy_test.clj", "(ns needy-test (:require [not.installed])) (deftest t)");
    shop.project.write("checks/fine_test.clj", "(ns fine-test (:use clojure.test)) (deftest t (is true))");
    let partly = shop.agent.err("run_tests", json!({"namespaces": ["needy-test", "fine-test"]}));
    partly.has("does not load: needy-test").has("1 test, 1 assertion: 0 failures").has("not/installed");
    shop.agent.err("run_tests", json!({"vars": ["t"]})).has("fine-test/t, needy-test/t");
}

#[test]
fn a_test_that_hangs_is_named() {
    let mut shop = Shop::open();
    let hung = failing(&mut shop, "more", "(deftest hangs (Thread/sleep 600000))", 4000);
    hung.has("more/hangs: timed out").has("The code has stopped.");
}

#[test]
fn a_project_with_no_tests_is_an_error() {
    let mut shop = Shop::open();
    std::fs::remove_dir_all(shop.project.path("test")).unwrap();
    shop.agent.err("run_tests", json!({})).has("No tests found");
}

/// The answer of a failing run of one namespace, which holds `tests`.
fn failing(shop: &mut Shop, name: &str, tests: &str, timeout_ms: u64) -> String {
    shop.project.write(format!("test/{name}.clj"), format!("(ns {name} (:use clojure.test))\n{tests}"));
    // This also compiles the runner, which then takes nothing of `timeout_ms`.
    shop.agent.ok("run_tests", json!({"namespaces": ["shop.cart-test"]}));
    shop.agent.ok("load_namespace", json!({"ns": name}));
    shop.agent.err("run_tests", json!({"namespaces": [name], "timeout_ms": timeout_ms}))
}

#[test]
fn a_tests_own_interrupt_does_not_end_the_run() {
    let mut shop = shop();
    let own = r#"(deftest throws (throw (InterruptedException. "mine")))
        (deftest flags (.interrupt (Thread/currentThread)))
        (deftest sleeps (Thread/sleep 1) (is (thrown-with-msg? Exception #"a" (throw (Exception. "b")))))"#;
    let answer = failing(&mut shop, "own", own, 50_000);
    answer.has("3 tests, 2 assertions: 1 failure, 1 error.").has("actual: java.lang.Exception: b");
}

#[test]
fn a_librarys_own_kind_of_failure_counts() {
    let mut shop = shop();
    let library = "(defmethod report ::mismatch [_] (inc-report-counter :fail))
        (deftest matches (do-report {:type ::mismatch :expected 1 :actual 2}))";
    failing(&mut shop, "library", library, 50_000)
        .has("1 failure")
        .has("FAIL library/matches (test/library.clj:3)\n  expected: 1");
}

#[test]
fn a_run_that_is_cut_short_keeps_its_verdicts() {
    let mut shop = Shop::open();
    // Tests run in no set order, so each takes the next of these steps.
    let steps = |name: &str, second: &str| {
        format!(
            r#"(defn step []
                 (spit "{name}" "x" :append true)
                 (case (count (slurp "{name}")) 1 (is (= 1 2)) 2 {second} (spit "ran" "")))
               (deftest a (step)) (deftest b (step)) (deftest c (step))"#
        )
    };
    let swallows = steps("stubborn", "(try (Thread/sleep 600000) (catch Exception _))");
    let answer = failing(&mut shop, "stubborn", &swallows, 3000);
    answer.has("Running stubborn/").has("timed out").has("The code has stopped.");
    answer.has("Until then, 2 tests, 1 assertion: 1 failure").has("FAIL stubborn/");
    failing(&mut shop, "fatal", &steps("fatal", "(System/exit 1)"), 100_000)
        .has("the fresh JVM ended")
        .has("FAIL fatal/");
    assert!(!shop.project.path("ran").exists());
    assert_eq!(shop.agent.value("(+ 1 2)"), "3");
}
