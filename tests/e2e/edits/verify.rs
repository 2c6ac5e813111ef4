//! The verify loop on a real nREPL.

use super::*;

const PRICE: &str = "src/price.clj";

fn write_shop(project: &Project) {
    project.write(
        PRICE,
        "(ns price)\n\n(def hits (atom 0))\n\n(defn rate [] 2)\n\n(defn tax [n] (* n (rate)))\n\n\
         (defmacro twice [x] `(* 2 ~x))\n\n(defn label [n] (str n))\n\n(defn spare [] 0)\n",
    );
    project.write(
        "src/cart.clj",
        "(ns cart (:require [price :as p]))\n\n(def carts (atom 0))\n\n(def fee (p/tax 1))\n\n\
         (defn total [n] (+ n (p/tax n)))\n\n(defn pair [n] (p/twice n))\n\n(defn show [n]\n  (p/label n))\n",
    );
    project.write(
        "test/cart_test.clj",
        "(ns cart-test (:require [cart] [clojure.test :refer :all]))\n\
         (deftest totals (is (= 30 (cart/total 10))))\n\
         (deftest fees (is (= 2 cart/fee)))\n\
         (deftest pairs (is (= 6 (cart/pair 3))))\n",
    );
    project.write(
        "test/far_test.clj",
        "(ns far-test (:require [clojure.test :refer :all]))\n(deftest unrelated (is false))",
    );
    project.write("src/job.clj", "(ns job (:require [price]))\n(throw (ex-info \"the job ran\" {}))");
}

#[track_caller]
fn verified<const N: usize>(client: &mut Client, edits: [Value; N]) -> String {
    client.ok("edit_forms", json!({"edits": Vec::from(edits), "verify": true}))
}

fn replace(target: &str, code: &str) -> [Value; 1] {
    [edit(PRICE, "replace", target, code)]
}

/// The shop as it was written, newly loaded in a JVM that the tests share.
fn loaded_shop() -> (Client, Lent<(Nrepl, Project)>) {
    static JVM: Shared<(Nrepl, Project)> = Shared::new();
    let jvm = JVM.lend(|| {
        let project = Project::new();
        (project.nrepl(), project)
    });
    for made in ["src/fresh.clj", "test/fresh_test.clj", "run.clj"] {
        let _ = std::fs::remove_file(jvm.1.path(made));
    }
    write_shop(&jvm.1);
    let mut client = jvm.1.mcp(&["--mode", "dev"]);
    client.value(
        "(doseq [ns '[price cart cart-test far-test fresh fresh-test]]
           (remove-ns ns)
           (dosync (alter @#'clojure.core/*loaded-libs* disj ns)))
         (require 'cart) (reset! price/hits 7) (reset! cart/carts 8)",
    );
    (client, jvm)
}

#[test]
fn a_regression_shows_in_a_dependent_namespace_and_in_a_value_computed_while_loading() {
    let (client, _jvm) = &mut loaded_shop();
    let answer = verified(client, replace("rate", "(defn rate [] 3)"));
    answer.has("TESTS FAILED").has("totals").has("cart_test.clj:2").has("fees").lacks("unrelated").lacks("the job ran");
    verified(client, replace("rate", "(defn rate [] (inc 1))")).has("Verified");
    assert_eq!(client.value("[@price/hits @cart/carts]"), "[7 8]");
}

#[test]
fn the_users_of_a_changed_macro_are_compiled_again() {
    let (client, _jvm) = &mut loaded_shop();
    verified(client, replace("(* 2 ~x)", "(* 3 ~x)")).has("TESTS FAILED").has("pairs");
    verified(client, replace("(* 3 ~x)", "(* 2 ~x)")).has("Verified");
}

#[test]
fn a_use_of_a_deleted_var_fails_to_load() {
    let (client, _jvm) = &mut loaded_shop();
    // No test calls `show`, so only compiling it again can tell.
    let answer = verified(client, [edit(PRICE, "delete", "label", "")]);
    answer.has("LOADING FAILED").has("No such var: p/label").has("src/cart.clj:12");
    verified(client, [edit("src/cart.clj", "replace", "(p/label n)", "(str n)")]).has("Loaded; no test covers `show`");
}

#[test]
fn a_use_before_the_definition_fails_to_load() {
    let (client, _jvm) = &mut loaded_shop();
    // The running REPL has `spare`, but a fresh one would not have it yet.
    verified(client, replace("rate", "(defn rate [] (+ 2 (spare)))")).has("LOADING FAILED").has("spare");
}

#[test]
fn a_new_require_is_loaded_with_its_use() {
    let (client, _jvm) = &mut loaded_shop();
    let require = edit(PRICE, "append", "ns", "(:require [clojure.set :as set])");
    verified(client, [require, edit(PRICE, "replace", "rate", "(defn rate [] (count (set/union #{1} #{2})))")])
        .has("Verified");
}

#[test]
fn a_rename_is_verified_and_state_stays() {
    let (client, _jvm) = &mut loaded_shop();
    verified(client, [edit(PRICE, "rename", "tax", "duty")]).has("Verified");
    assert_eq!(client.value("[(resolve 'price/tax) (price/duty 1) @price/hits @cart/carts]"), "[nil 2 7 8]");
}

#[test]
fn repaired_code_is_not_loaded() {
    let (client, _jvm) = &mut loaded_shop();
    verified(client, replace("spare", "(defn spare []\n  (inc 0)")).has("Repaired").has("not loaded or tested");
    assert_eq!(client.value("(price/spare)"), "0");
}

#[test]
fn new_files_are_loaded_and_a_script_is_not() {
    let (client, _jvm) = &mut loaded_shop();
    verified(client, [edit("src/fresh.clj", "create", "", "(ns fresh)\n(def n 5)")]).has("Loaded; no test covers");
    let head = "(ns fresh-test (:require [fresh] [clojure.test :as t]))";
    verified(client, [edit("test/fresh_test.clj", "create", "", head)]).has("Loaded; no test covers");
    let test = "(t/deftest five (t/is (= 5 fresh/n)))";
    let edits = [edit("test/fresh_test.clj", "append", "", test), edit("run.clj", "create", "", "(System/exit 1)")];
    verified(client, edits).has("Verified").has("Not loaded, having no namespace: run.clj");
}

#[test]
fn an_interrupted_test_is_not_called_verified() {
    let (client, jvm) = &mut loaded_shop();
    let slow = "(deftest slow (spit \"begun\" 1) (Thread/sleep 600000))";
    let edits = [edit("test/cart_test.clj", "append", "", slow)];
    let running = client.start("edit_forms", json!({"edits": edits, "verify": true}));
    wait_until("the test runs", || jvm.1.path("begun").exists());
    client.ok("interrupt", json!({}));
    client.answer(running).text.has("NOT VERIFIED").has("interrupted");
}

#[test]
fn without_a_repl_the_edit_is_written_and_not_called_verified() {
    let project = Project::new();
    write_shop(&project);
    verified(&mut project.mcp(&["--mode", "dev"]), [edit(PRICE, "delete", "spare", "")])
        .has("NOT VERIFIED")
        .has("REPL");
    project.read(PRICE).lacks("spare");
}
