use super::*;

fn outline(text: &str) -> Outline {
    Outline::of(&Tree::parse(text).unwrap())
}

/// One line for each definition, with what is known of it.
fn summary(text: &str) -> String {
    let outline = outline(text);
    let line = |d: &Definition| {
        let flag = |set: bool, word: &str| set.then(|| word.to_string());
        let facts = [
            Some(format!("{} {:?} {}/{}", d.line, d.kind, outline.namespace_of(d).name, d.name)),
            d.dispatch.clone(),
            d.original.clone(),
            d.arglists.clone(),
            d.doc.as_ref().map(|doc| format!("{doc:?}")),
            flag(d.private, "private"),
            flag(d.dynamic, "dynamic"),
            d.deprecated.as_ref().map(|since| format!("deprecated:{since}")),
            d.feature.clone(),
            flag(d.in_comment, "comment"),
        ];
        facts.into_iter().flatten().collect::<Vec<_>>().join(" ")
    };
    outline.definitions.iter().map(line).collect::<Vec<_>>().join("\n")
}

#[test]
fn definitions() {
    let text = r#"(ns a)
(def ^:dynamic *x* "Doc." 1) (def s "value")
(defn- f "F." {:deprecated "1.2"} ([^long x] x) ([x {:keys [y], :as m}] x))
(defmacro ^{:arglists '([name & body])} m [& args])
(defmulti area "Area." :shape) (defmethod b/area [:a  :b] [s] 1)
(defprotocol P "P." :extend-via-metadata true (go [p] [p x] "Go."))
(defrecord R [a ^int b] P (go [_]))
#?(:clj (defn c []) :cljs (do (defn c [x])))
(let [n 1] (defonce o n)) (declare d e) '(def quoted) #_(def gone) (default-to x)
(comment (in-ns 'b) (def scratch 1))
(s/defn typed :- s/Int "T." [x :- s/Int] x) (defroutes app (GET "/" [] 1)) (s/def ::k int?)
(defn #?(:clj j :cljs k) [])
(p/import-vars [b.c u] d/v) (defalias w d/x)
(macros/deftime (defmacro late []))"#;
    insta::assert_snapshot!(summary(text), @r#"
    2 Var a/*x* "Doc." dynamic
    2 Var a/s
    3 Function a/f ([x] [x {:keys [y] :as m}]) "F." private deprecated:1.2
    4 Macro a/m ([name & body])
    5 Multimethod a/area "Area."
    5 Method a/b/area [:a :b] ([s])
    6 Protocol a/P "P."
    6 ProtocolMethod a/go ([p] [p x]) "Go."
    7 Record a/R ([a b])
    7 Constructor a/->R ([a b])
    7 Constructor a/map->R ([m])
    8 Function a/c ([]) clj
    8 Function a/c ([x]) cljs
    9 Var a/o
    9 Declaration a/d
    9 Declaration a/e
    10 Var b/scratch comment
    11 Function a/typed ([x :- s/Int]) "T."
    11 Other a/app
    12 Function a/j ([])
    12 Function a/k ([]) cljs
    13 Other a/u b.c/u
    13 Other a/v d/v
    13 Other a/w d/x
    14 Macro a/late ([])
    "#);
    assert_eq!(summary(&format!("\u{feff}{}", text.replace('\n', "\r\n"))), summary(text));
}

#[test]
fn requires() {
    let outline = outline(
        "(ns ^:clj-reload/no-reload a \"Doc.\"
           (:refer-clojure :exclude [map])
           (:require [b :as bb :refer [x y] :rename {y z}] (c d [e :as e]) [f :as-alias f] [\"react\" :as r]
                     #?@(:cljs [[g :refer :all]]) [#?(:clj h :cljs i) :as hi])
           (:use j [k :only (w)])
           (:import (java.util Date UUID) java.io.File))
         (require '[l :as l] :reload) (comment (require 'm)) (load \"more\")",
    );
    let ns = outline.namespace().unwrap();
    let line = |r: &Require| {
        let referred: Vec<_> = r.referred.iter().map(|r| format!("{}>{}", r.name, r.local)).collect();
        format!("{} {:?} {referred:?} all={} loads={} {:?}\n", r.namespace, r.aliases, r.refers_all, r.loads, r.feature)
    };
    insta::assert_snapshot!(ns.requires.iter().map(line).collect::<String>(), @r#"
    b ["bb"] ["x>x", "y>z"] all=false loads=true None
    c.d [] [] all=false loads=true None
    c.e ["e"] [] all=false loads=true None
    f ["f"] [] all=false loads=false None
    "react" ["r"] [] all=false loads=true None
    g [] [] all=true loads=true Some("cljs")
    h ["hi"] [] all=false loads=true Some("clj")
    i ["hi"] [] all=false loads=true Some("cljs")
    j [] [] all=true loads=true None
    k [] ["w>w"] all=false loads=true None
    l ["l"] [] all=false loads=true None
    m [] [] all=false loads=false None
    "#);
    assert!(ns.no_reload && ns.doc.as_deref() == Some("Doc."));
    assert!(!ns.core.as_ref().unwrap().may_refer("map"));
    assert_eq!(ns.imports, ["java.util.Date", "java.util.UUID", "java.io.File"]);
    assert_eq!(ns.loads, ["more"]);
}

#[test]
fn a_form_broken_halfway_hides_no_other() {
    for broken in ["(defn g [x] (let [y", "(defn g [x] \"é", "(defn g [x] (x]))))", "(defn g [x] ^"] {
        let found = summary(&format!("(ns a)\n(defn f [])\n{broken}\n(defn h \"H.\" [])\n"));
        assert_eq!(found, "2 Function a/f ([])\n3 Function a/g ([x])\n4 Function a/h ([]) \"H.\"", "{broken}");
    }
}
