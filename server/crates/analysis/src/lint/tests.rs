use super::*;

fn findings(path: &str, text: &str) -> String {
    check(path, text).iter().map(|finding| format!("{finding}\n")).collect()
}

#[test]
fn faults_are_found() {
    let text = "(ns my.app-core (:require [clojure.string :as str]))
(let [a 1 b] {:a})
(defn f [] (set/union (map pp/f)   ::s/k #::m{}) #(#(%)) 1x)
(for [#?(:clj a :cljs [a b]) #?(:clj 1)] a)";
    insta::assert_snapshot!(findings("/src/my/app-core.cljc", text), @r"
    1:5: warning: namespace `my.app-core` does not match the path; `require` looks for my/app_core.cljc
    2:6: error: the bindings of `let` have an odd number of forms, so a name lacks its value
    2:14: error: this map has an odd number of forms, so a key lacks its value
    3:13: warning: unknown alias `set`: the `ns` form has no `:as set`
    3:28: warning: unknown alias `pp`: the `ns` form has no `:as pp`
    3:36: error: unknown alias `s`: the `ns` form has no `:as s`
    3:43: error: unknown alias `m`: the `ns` form has no `:as m`
    3:52: error: `#(` cannot be nested; use `fn` for one of them
    3:58: error: `1x` is not a valid number
    4:6: error: the bindings of `for` have an odd number of forms, so a name lacks its value
    ");
    let saved_on_windows = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    assert_eq!(findings(r"C:\src\my\app-core.cljc", &saved_on_windows), findings("/src/my/app-core.cljc", text));
}

#[test]
fn what_may_be_right_is_left_alone() {
    for text in [
        "(ns a) `(let [~@bindings] x/y) '(let [a] x/y) #_(let [a]) (let [#?@(:clj [a 1]) #_b])",
        "(ns a (:refer-clojure :exclude [for])) (for [a]) (defmacro loop [x]) (loop [a]) (fn [let] (let [a]))",
        "(ns a (:require [b :refer [let]] c)) (let [a]) (c/f a/g Math/abs js/alert d.e/f long/1 ::k #::{})",
        "(ns a) (let [{:keys [x/y]} m] (case y z/w 1))",
        "(ns a) (defn f [] (require '[b :as c]) (c/g)) (alias 'd (create-ns 'e)) ::d/k",
        "(ns a (:require [b :refer [service]])) (service {:id x/y}) (b/query x/y) (defmacro m [_]) (m x/y)",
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
    assert!(findings("/a.clj", &"(def a)".repeat(MAX_ENTRIES + 1)).ends_with("so only the syntax was checked\n"));
}
