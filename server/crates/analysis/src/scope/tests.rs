use super::*;

/// In each case `x` is a use where a `!` follows it, and a local or plain data where none does.
#[test]
fn locals_shadow_and_data_is_not_code() {
    for marked in [
        "(defn x! [y] (x! y a/x! \"x\" :x 'x 'a/x! #_x))",
        "(defn f ([x] x) ([] x!)) (fn x [] x) (fn [[_ & {x :a}]] x) #(x! %)",
        "(let [y x! x x! z x] x #'x! (var x!) `(x! ~x x#)) x!",
        "(let [{:keys [a/x] :or {x x!}} m] x) (let [{:a/keys [x]} m] x) (let [{y x :as x} m] x)",
        "(if-let [x x!] x x!) (when-some [x 1] x) (p/let [x 1] x) (jdbc/with-transaction [x x!] x)",
        "(for [y x! :let [x 1] :when x] x) (doseq [x x!] x) (loop [x x!] x) (dotimes [x 1] x)",
        "(letfn [(f [] (x)) (x [])] x) (letfn [(f [x] x)] x!)",
        "(try x! (catch Exception x x) (finally x!)) (try-all y (catch e (f x!))) (with-all [(x!) y] y)",
        "(fn [{:keys [x n] :or {n x}}]) (fn [{:keys [n x] :or {n x!}}]) (fn [{:keys! [x]}] x) (fn [{:select x}] x)",
        "(defmacro with [name & body] `(let [~name 1] ~@body)) (with x x) (with y x!)",
        "(binding [x! 1] x!) (let [x 1] (with-redefs [x! x] x))",
        "(as-> x! x x) (-> x! (as-> x x)) (case x! x x! (x y) 1 x!) (-> 1 (case x x!))",
        "(. x! x x!) (. y (x x!)) (.. x! x (x x!)) (.x y) (with-meta [x! y] {})",
        "(defrecord R [x] P (f [_] x)) (reify P (x! [_ y] x!) (g [x] x)) (extend-protocol P T (x! ([x] x) ([] x!)))",
        "(defprotocol P (x! [x]) (f [x])) (declare y x!) (proxy [T] [x!] (x! [x] x))",
        "(extend T P {:x! x! :y :x} Q (f {:x 1}))",
        "(defmethod x! x! [x] x) (defmulti f x!) (def y {:a x!}) (def ^{:test x!} y)",
        "(defthing f [x] x) (defthing f [x!]) (s/defn f :- x! [y :- x! x] x) (deftest t (are [x] (f x) x!))",
        "(let [#?@(:clj [x 1])] #?(:clj x :cljs x!)) #?(:cljs x! :default x!) (comment x!)",
        "(let [let 1] (let [x! 1])) (ns a (:require [b :refer [x]]))",
    ] {
        let text = marked.replace("x!", "x");
        let tree = Tree::parse(&text).unwrap();
        let mut found = text.clone();
        for found_use in uses_alone(&tree).iter().rev().filter(|found_use| found_use.name.name == "x") {
            found.insert(found_use.name_span().end, '!');
        }
        assert_eq!(found, marked);
    }
}

#[test]
fn a_special_form_is_no_use_of_a_var_of_its_name() {
    let tree = Tree::parse("(def a (try (catch E e) (finally))) `(def ~a) (finally #'def s/def)").unwrap();
    let found = Vec::from_iter(uses_alone(&tree).iter().map(|found_use| found_use.name.to_string()));
    assert_eq!(found, ["a", "E", "a", "finally", "def", "s/def"]);
}

#[test]
fn the_deepest_tree_fits_a_small_stack() {
    for (open, close) in [("(let [a ", "])"), ("(", ")"), ("(fn [] ", ")"), ("(reify P (f [] ", "))"), ("`~", "")] {
        let depth = pillion_syntax::form::MAX_DEPTH / open.matches(['(', '`', '~']).count().max(close.len()) - 1;
        let text = format!("{}x{}", open.repeat(depth), close.repeat(depth));
        let walk = move || uses_alone(&Tree::parse(&text).unwrap()).iter().any(|found_use| found_use.name.name == "x");
        assert!(std::thread::Builder::new().stack_size(3 << 19).spawn(walk).unwrap().join().unwrap());
    }
}
