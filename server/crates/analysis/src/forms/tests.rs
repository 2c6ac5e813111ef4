use super::*;
use crate::model::Alone;

/// The last form of `text`.
fn last(text: &str) -> TopForm {
    let text = format!("(ns a (:require [clojure.test :refer :all] [clojure.string :as s])) (defn f [] 1) {text}");
    top_forms(&Tree::parse(&text).unwrap(), &Alone).pop().unwrap()
}

fn use_of(text: &str, name: &str) -> Use {
    last(text).uses.into_iter().find(|found| found.name == name).unwrap_or_else(|| panic!("no {name} in {text}"))
}

#[test]
fn a_use_is_now_unless_its_function_is_stored() {
    for (text, now) in [
        ("(def x (f))", true),
        ("(def x (mapv (fn [_] (f)) [1]))", true),
        ("(def x (#'f))", true),
        ("(def x [#'f])", false),
        ("(defn g [] (f))", false),
        ("(deftest t (is (f)))", false),
        ("(defmacro m [] `(f))", false),
        ("(defmacro d [n] `(defn ~n [] (f))) (d g)", false),
    ] {
        assert_eq!(use_of(text, "a/f").now, now, "{text}");
    }
}

#[test]
fn tests_are_found_however_they_are_written() {
    for text in ["(deftest t)", "(with-test (defn t []) (is 1))", "(defn t {:test #(f)} [])", "(def ^{:test f} t 1)"] {
        assert_eq!(last(text).tests, ["a/t"], "{text}");
    }
}

#[test]
fn a_call_is_no_definition_whatever_its_name() {
    assert!(last("(defn default-locale! [x]) (default-locale! f)").is_statement());
}

#[test]
fn effects_are_told_apart() {
    for (text, name, effect) in [
        ("(swap! (f) inc)", "clojure.core/swap!", Effect::Mutates),
        ("(slurp \"x\")", "clojure.core/slurp", Effect::Outside),
        ("(System/setProperty \"a\" \"b\")", "java.lang.System", Effect::Shared),
        ("(defn g [] (requiring-resolve 'b/c))", "clojure.core/requiring-resolve", Effect::Dynamic),
        ("(def x #my/tag 1)", "clojure.core/*data-readers*", Effect::Dynamic),
    ] {
        assert_eq!(use_of(text, name).effect, effect, "{text}");
    }
}

#[test]
fn the_digest_follows_the_compilers_settings_and_not_the_layout_around() {
    let form = "(defn g [] (s/trim (f)))";
    assert_eq!(last(form).digest, last(&format!("(set! *warn-on-reflection* true)\n; note\n{form}")).digest);
    assert_ne!(last(form).digest, last(&format!("(set! *unchecked-math* true) {form}")).digest);
}

#[test]
fn an_entry_is_known_by_its_dispatch_value_and_not_by_its_body() {
    let entry = |method: &str| last(&format!("(defmulti m :k) (defmethod m {method})")).registers;
    assert_eq!(entry(":a [_] 1"), entry(":a [_] 2"));
    assert_ne!(entry(":a [_] 1"), entry(":b [_] 1"));
}
