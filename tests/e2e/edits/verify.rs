//! The verify loop on a real nREPL.

use super::*;

const PRICE: &str = "src/price.clj";

fn shop() -> Project {
    let project = Project::new();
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
    project
}

#[track_caller]
fn verified<const N: usize>(client: &mut Client, edits: [Value; N]) -> String {
    client.ok("edit_forms", json!({"edits": Vec::from(edits), "verify": true}))
}

#[test]
fn one_call_shows_what_an_edit_broke_and_state_stays() {
    let project = shop();
    let _repl = project.nrepl();
    let client = &mut project.mcp(&["--mode", "dev"]);
    client.value("(require 'cart) (reset! price/hits 7) (reset! cart/carts 8)");
    let replace = |target, code| [edit(PRICE, "replace", target, code)];

    // A regression shows in a dependent namespace, also in a value that was computed while loading.
    let answer = verified(client, replace("rate", "(defn rate [] 3)"));
    answer.has("TESTS FAILED").has("totals").has("cart_test.clj:2").has("fees").lacks("unrelated").lacks("the job ran");
    verified(client, replace("rate", "(defn rate [] (inc 1))")).has("Verified");

    verified(client, replace("(* 2 ~x)", "(* 3 ~x)")).has("TESTS FAILED").has("pairs");
    verified(client, replace("(* 3 ~x)", "(* 2 ~x)")).has("Verified");

    // No test calls `show`, so only compiling it again can tell.
    let answer = verified(client, [edit(PRICE, "delete", "label", "")]);
    answer.has("LOADING FAILED").has("No such var: p/label").has("src/cart.clj:12");
    verified(client, [edit("src/cart.clj", "replace", "(p/label n)", "(str n)")]).has("Verified");

    // The running REPL has `spare`, but a fresh one would not have it yet.
    verified(client, replace("rate", "(defn rate [] (+ 2 (spare)))")).has("LOADING FAILED").has("spare");
    let require = edit(PRICE, "append", "ns", "(:require [clojure.set :as set])");
    verified(client, [require, edit(PRICE, "replace", "rate", "(defn rate [] (count (set/union #{1} #{2})))")])
        .has("Verified");

    verified(client, [edit(PRICE, "rename", "tax", "duty")]).has("Verified");
    assert_eq!(client.value("[(resolve 'price/tax) (price/duty 1) @price/hits @cart/carts]"), "[nil 2 7 8]");

    verified(client, replace("spare", "(defn spare []\n  (inc 0)")).has("Repaired").has("not loaded or tested");
    assert_eq!(client.value("(price/spare)"), "0");

    verified(client, [edit("src/fresh.clj", "create", "", "(ns fresh)\n(def n 5)")]).has("no tests depend on it");
    let head = "(ns fresh-test (:require [fresh] [clojure.test :as t]))";
    verified(client, [edit("test/fresh_test.clj", "create", "", head)]).has("no tests depend on it");
    let test = "(t/deftest five (t/is (= 5 fresh/n)))";
    let edits = [edit("test/fresh_test.clj", "append", "", test), edit("run.clj", "create", "", "(System/exit 1)")];
    verified(client, edits).has("Verified").has("Not loaded, having no namespace: run.clj");

    let slow = "(t/deftest slow (spit \"begun\" 1) (Thread/sleep 600000))";
    let edits = [edit("test/fresh_test.clj", "append", "", slow)];
    let running = client.start("edit_forms", json!({"edits": edits, "verify": true}));
    wait_until("the test runs", || project.path("begun").exists());
    client.ok("interrupt", json!({}));
    client.answer(running).text.has("NOT VERIFIED").has("interrupted");
}

#[test]
fn without_a_repl_the_edit_is_written_and_not_called_verified() {
    let project = shop();
    verified(&mut project.mcp(&["--mode", "dev"]), [edit(PRICE, "delete", "spare", "")])
        .has("NOT VERIFIED")
        .has("REPL");
    project.read(PRICE).lacks("spare");
}
