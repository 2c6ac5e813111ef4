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
    insta::assert_snapshot!(findings("/src/my/app-core.clj", text), @r"
    1:5: warning: namespace `my.app-core` does not match the path; `require` looks for my/app_core.clj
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
    assert_eq!(findings(r"C:\src\my\app-core.clj", &saved_on_windows), findings("/src/my/app-core.clj", text));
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
        assert_eq!(findings("/src/a.clj", text), "", "{text}");
    }
    assert_eq!(findings("/deps.edn", "(ns b) (let [a] x/y)"), "");
}
