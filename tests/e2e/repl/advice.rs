//! Errors that carry their fix.

use super::*;

#[test]
fn an_unresolved_name_comes_with_near_names_or_its_require() {
    let (_shop, mut agent) = shared_shop();
    agent.value("(ns advised (:require [clojure.string :as string]))");
    for (wrong, fix) in [
        ("(fitler odd? [1])", "Did you mean filter"),
        ("(string/trimm \"\")", "Did you mean string/trim"),
        ("(blank? \"\")", "Did you mean string/blank?"),
        ("(str/trim \"\")", "clojure.string is called `string` here."),
        ("(with-tax 1)", "It needs a require of [shop.prices :refer [with-tax]]."),
        ("(prices/with-tax 1)", "It needs a require of [shop.prices :as prices]."),
        ("(strng/trim \"\")", "Did you mean the alias string?"),
        ("(clojure.zip/node 1)", "clojure.zip is not loaded."),
        ("(string/join)", "clojure.string/join takes [coll] or [separator coll]"),
    ] {
        agent.err("eval", code(wrong)).has(fix);
    }
}

#[test]
fn with_no_frame_of_the_project_a_library_s_is_named() {
    let (_shop, mut agent) = shared_shop();
    agent.err("eval", code("(clojure.string/trim nil)")).has("\n  at clojure.string/trim (string.clj:");
    agent.err("eval", code("(/ 1 0)")).lacks("\n  at ");
}

#[test]
fn a_spec_failure_is_a_path_a_value_and_an_expectation() {
    let (_shop, mut agent) = shared_shop();
    agent.value("(require '[clojure.spec.alpha :as s]) (s/def ::qty pos-int?) (s/def ::line (s/keys :req-un [::qty]))");
    let refuse = r#"(throw (ex-info "bad order" (s/explain-data (s/coll-of ::line) [{:qty 1} {:qty -2} {}])))"#;
    agent
        .err("eval", code(refuse))
        .has("bad order\n  at [1 :qty]: -2 should satisfy pos-int?, of :user/qty")
        .has("at [2]: {} should satisfy (contains? % :qty)");
}
