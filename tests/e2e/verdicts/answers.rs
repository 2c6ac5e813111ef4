//! What an answer shows of a run.

use super::*;

#[test]
fn a_new_failure_is_not_buried_by_old_ones() {
    let mut bench = Bench::shared();
    let needy = String::from_iter((0..60).map(|n| format!("(deftest db-{n} (is (connect)))\n")));
    let code = "(defn connect [] (throw (Exception. \"no database\"))) (defn f [] 1)";
    bench.save("buried", code, &format!("{needy}(deftest sums (is (= (f) 1)))"));
    bench.test("buried", json!({})).text.has("60 errors").has("The same in 59 more tests");
    bench.replace("src/buried.clj", "[] 1", "[] 2");
    let answer = bench.test("buried", json!({})).text;
    answer.has("Of 61 tests failing, 1 new.\nFAIL buried-test/sums").has("expected: 1\n  actual: 2");
    assert_eq!(answer.matches("no database").count(), 1, "{answer}");
    (0..60).for_each(|n| _ = answer.has(&format!("buried-test/db-{n}")));
}

#[test]
fn colour_codes_are_left_out() {
    let mut bench = Bench::shared();
    bench.save("gaudy", "", r#"(deftest t (println "\u001b[32mgreen\u001b[0m") (is false "\u001b[1;31mred\u001b[m"))"#);
    bench.test("gaudy", json!({})).text.has("\n  red\n").has("\ngreen").lacks("\u{1b}");
}

#[test]
fn an_assertion_on_a_thread_of_its_own_is_shown() {
    let mut bench = Bench::shared();
    bench.save("threaded", "", "(deftest t (doto (Thread. #(is (= 1 2))) .start .join))");
    bench.test("threaded", json!({})).text.has("1 failure").has("FAIL threaded-test/t").has("On a thread of its own");
}

#[test]
fn tests_that_keep_their_own_counts_count_as_in_clojure_test() {
    let mut bench = Bench::shared();
    let tests = "(deftest inner (binding [*report-counters* (ref {}) *test-out* (java.io.StringWriter.)] (is false)))
        (deftest by-hand (inc-report-counter :pass))";
    bench.save("counted", "", tests);
    bench.test("counted", json!({})).text.has("2 tests, 1 assertion: 0 failures, 0 errors.");
}

#[test]
fn a_long_run_goes_on_and_the_next_call_collects_it() {
    let bench = Bench::shared();
    let tests = r#"(deftest t (spit "runs" "x" :append true) (while (not (.exists (java.io.File. "go"))) (Thread/sleep 10)) (is true))"#;
    bench.save("patient", "", tests);
    let mut command = bench.project.command(PILLION);
    let mut agent = Client::connect(command.args(["mcp", "--mode", "dev"]).env("PILLION_TEST_WAIT_MS", "1"));
    let mut run = json!({"namespaces": ["patient-test"]});
    agent.err("run_tests", run.clone()).has("still running");
    wait_until("the test runs", || bench.project.path("runs").exists());
    assert_eq!(agent.value("(+ 1 2)"), "3");
    bench.project.write("go", "");
    run["timeout_ms"] = 100_000.into();
    agent.ok("run_tests", run).has("1 test, 1 assertion: 0 failures");
    assert_eq!(bench.project.read("runs"), "x");
}

#[test]
fn an_edit_takes_a_timeout() {
    let mut bench = Bench::shared();
    bench.save("hasty", "(def ms 1)", "(deftest t (Thread/sleep (long ms)) (is true))");
    assert!(!bench.test("hasty", json!({})).is_error);
    let edit = json!({"path": "src/hasty.clj", "op": "replace", "target": "1", "code": "600000"});
    let answer = bench.agent.ok("edit_forms", json!({"edits": [edit], "verify": true, "timeout_ms": 1500}));
    answer.has("NOT VERIFIED").has("timed out after 1500 ms");
}
