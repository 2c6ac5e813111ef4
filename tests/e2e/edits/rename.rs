//! The `rename` operation.

use super::*;

/// Each `§` is a place that a rename must change, and each `total` one that it must not.
const FILES: [(&str, &str); 5] = [
    (
        "src/cart.clj",
        "(ns cart)\n(declare §)\n(defn ^:api § \"The total.\" [xs] ; total\n  (if (seq xs) (§ (rest xs)) :total))\n\
         (defn f [{:keys [total]}] (let [n total] [n #'§ `(§) 'total 'cart/§ cart/§]))\n(comment (§ []))\n",
    ),
    (
        "src/aliased.cljc",
        "\u{feff}(ns aliased\r\n  (:require [cart :as c]))\r\n(defn total [] #?(:clj (c/§ []) :cljs (total)))",
    ),
    (
        "src/referred.clj",
        "(ns referred (:require [cart :refer [§]]))\n(defn g [] (§ (fn [total] total)))\n(with-redefs [§ +])",
    ),
    ("src/renamed.clj", "(ns renamed (:require [cart :refer [§] :rename {§ all}]))\n(all [])"),
    ("src/other.clj", "(ns other (:require [aliased :as c]))\n(c/total)"),
];

fn project() -> Project {
    let project = Project::new();
    for (path, text) in FILES {
        project.write(path, text.replace('§', "total"));
    }
    project
}

fn assert_named(project: &Project, name: &str) {
    FILES.iter().for_each(|(path, text)| assert_eq!(project.read(path), text.replace('§', name)));
}

#[test]
fn a_var_is_renamed_wherever_it_is_meant_and_nowhere_else() {
    let project = project();
    let mut client = editor(&project);
    let answer = client.ok("edit_forms", batch([edit("src/cart.clj", "rename", "total", "sum")]));
    answer.has("4 files");
    assert!(
        answer
            .ends_with("lint:\nsrc/cart.clj:5:59: warning: `total` may mean `cart/total`, which is no longer defined"),
        "{answer}"
    );
    assert_named(&project, "sum");
    client.ok("edit_forms", batch([edit("src/aliased.cljc", "rename", "c/sum", "add-up!")]));
    assert_named(&project, "add-up!");
}

#[test]
fn a_protocol_method_is_renamed_with_its_implementations_beside_other_edits() {
    let project = Project::new();
    let text = "(ns shape)\n(defprotocol Shape (area [s]))\n(defrecord Box [] Shape (area [_] 1))\n(def a (area (->Box)))\n\
         (extend String Shape {:area count})\n(proxy [shape.Shape] [] (area [] 1))";
    let importer = "(ns dot (:import [shape Shape]))\n(reify Shape (area [_] 0))";
    project.write("src/dot.clj", importer);
    project.write("src/shape.clj", format!("{text}\n(def b area)"));
    let edits = [edit("src/shape.clj", "rename", "area", "size"), edit("src/shape.clj", "delete", "b", "")];
    editor(&project).ok("edit_forms", batch(edits));
    assert_eq!(project.read("src/shape.clj"), text.replace("area", "size"));
    assert_eq!(project.read("src/dot.clj"), importer.replace("area", "size"));
}

#[test]
fn a_name_that_means_a_var_on_each_platform_is_renamed_for_both_or_neither() {
    let project = Project::new();
    project.write("src/jvm.clj", "(ns jvm)\n(defn now [])").write("src/web.cljs", "(ns web)\n(defn now [])");
    let mut client = editor(&project);
    let rename = |path| edit(path, "rename", "now", "today");
    let referring = "(ns app (:require #?(:clj [jvm :refer [now]] :cljs [web :refer [now]])))\n(now)";
    let aliasing = "(ns app (:require #?(:clj [jvm :as host] :cljs [web :as host])))\n(host/now)";
    for app in [referring, aliasing] {
        project.write("src/app.cljc", app);
        client.err("edit_forms", batch([rename("src/jvm.clj")])).has("also stands for web/now");
    }
    client.ok("edit_forms", batch([rename("src/jvm.clj"), rename("src/web.cljs")])).lacks("lint:");
    assert_eq!(project.read("src/app.cljc"), aliasing.replace("now", "today"));
}

#[test]
fn what_may_still_mean_a_var_that_is_gone_is_named() {
    let project = Project::new();
    project.write("deps.edn", "{:aliases {:run {:exec-fn shape/run}}}").write(
        "src/shape.clj",
        "(ns shape)\n(defprotocol Shape (top-area [s]))\n(declare run)\n(defn f [s] (run (.top_area s)))\n\
         (def usual {:top-area f})\n(extend String Shape usual)\n(defn run [_])",
    );
    let edits = [edit("src/shape.clj", "rename", "top-area", "lid"), edit("src/shape.clj", "delete", "run", "")];
    editor(&project)
        .ok("edit_forms", batch(edits))
        .has("deps.edn:1:33: warning: `shape/run` is no longer defined")
        .has("src/shape.clj:4:14: warning: `shape/run` is no longer defined")
        .has("src/shape.clj:4:19: warning: `.top_area` may mean `shape/top-area`")
        .has("src/shape.clj:5:13: warning: `:top-area` may mean `shape/top-area`");
}

#[test]
fn a_rename_that_would_change_a_meaning_is_refused() {
    let project = project();
    project
        .write("src/local.clj", "(ns local (:require [cart :refer :all]))\n(defrecord R [])\n(fn [acc] (total acc))");
    project.write("src/impl.clj", "(ns impl)\n(defprotocol P)\n(defn p? [x] (instance? impl.P x))");
    project.write("src/api.clj", "(ns api (:require [impl :as i]))\n(potemkin/import-vars [i p?])");
    let mut client = editor(&project);
    for (path, target, name, cause) in [
        ("src/cart.clj", "total", "f", "cart defines `f` already"),
        ("src/cart.clj", "total", "g", "`g` means something else at src/referred.clj:2"),
        ("src/cart.clj", "total", "rest", "`rest` means something else at src/cart.clj:4"),
        ("src/cart.clj", "total", "acc", "`acc` is a local that would hide the var at src/local.clj:3"),
        ("src/cart.clj", "total", "a b", "a plain symbol"),
        ("src/cart.clj", "total", "if", "a plain symbol"),
        ("src/cart.clj", "totl", "sum", "Did you mean total?"),
        ("src/local.clj", "->R", "S", "Rename its record or type"),
        ("src/impl.clj", "p?", "q?", "src/api.clj re-exports `p?`"),
        ("src/api.clj", "p?", "q?", "src/api.clj re-exports `p?`"),
    ] {
        client.err("edit_forms", batch([edit(path, "rename", target, name)])).has(cause);
    }
    project.write("src/local.clj", "(ns local (:require [cart]))\n(cart/total");
    client.err("edit_forms", batch([edit("src/cart.clj", "rename", "total", "sum")])).has("src/local.clj may use");
    assert_named(&project, "total");
}

#[test]
fn a_rename_is_linted_where_it_defines_and_lists_what_it_leaves() {
    let project = Project::new();
    project.write(
        "src/cart.clj",
        "(ns cart)\n(defn total [])\n(defmacro made [] (list (symbol \"cart\" \"total\")))\n(made)",
    );
    project.write("src/sought.clj", "(ns sought (:require cart))\n(ns-resolve 'cart (quote total)) (defn subtotal [])");
    project.write("src/spelt.clj", "(ns spelt (:require cart))\n(resolve (symbol \"cart/total\")) (str \"total\")");
    project.write("config.edn", "{:f cart/total :g cart/total-tax}");
    let answer =
        editor(&project).ok("edit_forms", json!({"edits": [edit("src/cart.clj", "rename", "total", "count")]}));
    answer.has("src/cart.clj:4:2: error: `made` expands to `cart/total`").has("config.edn:1:10: warning:");
    answer.has(r#"src/spelt.clj:2:18: warning: `"cart/total"` may mean"#);
    assert_eq!(answer.matches("warning:").count(), 3, "{answer}");
    project.read("src/sought.clj").has("(quote count)) (defn subtotal [])");
}
