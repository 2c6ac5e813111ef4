//! What needs no other file. The rules' cases are in tests/e2e/lint, where a JVM judges them.

use super::*;
use crate::model::Alone;
use pillion_syntax::reader::MAX_FAULTS;

fn findings(path: &str, text: &str) -> String {
    let check = Check { path, world: &Alone, host: Platform::Jvm, with_info: false };
    check.text(text).findings.iter().map(|finding| format!("{finding}\n")).collect()
}

#[test]
fn faults_of_the_reader_and_of_the_rules_come_together() {
    let text = "(ns my.app-core)\n(def m [{:a} (nope) #(#(%)) 1x])";
    let found = findings("/src/my/app-core.clj", text);
    let places = Vec::from_iter(found.lines().map(|line| line.split(' ').next().unwrap_or_default()));
    assert_eq!(places, ["1:5:", "2:9:", "2:15:", "2:23:", "2:29:"], "{found}");
    assert_eq!(findings(r"C:\src\my\app-core.clj", &text.replace('\n', "\r\n")), found);
}

#[test]
fn what_may_be_right_is_left_alone() {
    for text in [
        "(ns a) (defmacro m [bindings] `(let [~@bindings] x.z/y)) '(let [a] x/y) #_(let [a])",
        "(ns a (:require [b :refer [let]] c)) (let [a]) (c/f Math/abs ::k #::{})",
        "(ns a) (defn f [] (require '[b :as c]) (c/g)) (alias 'd (create-ns 'e)) ::d/k",
        "(ns a (:require [b :refer [service]])) (service {:id x/y}) (b/query x/y) (defmacro m [_] nil) (m x/y)",
        "(in-ns 'b) (str/join)",
        "#!/usr/bin/env bb\n(ns script)",
        "(ns user)",
    ] {
        assert_eq!(findings("/src/a.cljc", text), "", "{text}");
    }
    assert_eq!(findings("/deps.edn", "(ns b) (let [a] x/y)"), "");
}

#[test]
fn the_reader_needs_an_alias_before_it_meets_it() {
    for (text, why) in [
        ("(ns a) #::nope{:id 1}", "has no `:as nope`"),
        ("#::nope{:id 1}", "no `ns` form or `require` comes before it"),
        ("(ns a) #_::nope/k", "has no `:as nope`"),
        ("(ns a (:require nope)) ::nope/k", "has no `:as nope`"),
        ("(ns a) ::nope/k (require '[b :as nope])", "an earlier one"),
        ("(ns a) (comment (require '[b :as nope]) ::nope/k)", "an earlier one"),
        ("(ns a #?(:cljs (:require [b :as nope]))) #?(:cljs ::nope/k)", "Clojure reads every branch"),
    ] {
        let found = findings("/src/a.cljc", text);
        assert!(found.contains("error: unknown alias `nope`") && found.contains(why), "{text}: {found}");
    }
}

#[test]
fn an_alias_may_be_made_in_many_ways() {
    for (path, text) in [
        ("/src/a.clj", "(require '[b :as c]) ::c/k #::c{}"),
        ("/src/a.clj", "(in-ns 'b) ::c/k"),
        ("/src/a.clj", "(ns a (:load \"more\")) ::c/k"),
        ("/src/a.cljs", "(ns a (:require b.c)) ::b.c/k"),
        ("/src/a.cljc", "(ns a (:require [b #?(:clj :as-alias :cljs :as) c])) ::c/k"),
        ("/src/a.cljc", "(ns a (:require #?(:clj [b :as c] :cljs [d :as c]))) ::c/k"),
        ("/bb.edn", "{:tasks {:requires ([b :as c]) t ::c/k}}"),
    ] {
        assert_eq!(findings(path, text), "", "{text}");
    }
}

#[test]
fn data_has_no_aliases() {
    assert!(findings("/a.edn", "[\"::a/b\" #::nope{:id 1}]").starts_with("1:10: error: unknown alias `nope`"));
}

#[test]
fn a_cljc_file_is_held_to_clojure() {
    assert_eq!(findings("/src/a.cljc", "{:a 1 #_#?(:cljs :x) :gone :b 2}"), "");
    assert!(
        findings("/src/a.cljc", "{:a #?(:cljs 1)}").starts_with("1:1: error: for Clojure on the JVM, this map has")
    );
}

#[test]
fn past_a_limit_it_says_what_was_not_checked() {
    assert!(
        findings("/a.edn", &"1x ".repeat(2 * MAX_FAULTS)).ends_with("the faults after the first 1000 are not listed\n")
    );
    let huge = format!("(def a [{}])", "1 ".repeat(LARGEST_FORM));
    assert!(findings("/a.clj", &huge).ends_with("so only its syntax was checked\n"));
}
