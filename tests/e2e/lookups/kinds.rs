//! `symbol_info` for what is no plain var: keywords, protocols, multimethods, classes, and vars that macros make.

use super::*;

fn info(project: &Project, input: Value) -> String {
    let mut command = project.command(PILLION);
    command.arg("mcp").env("JAVA_HOME", test_tools().join("conda/jdk/lib/jvm"));
    Client::connect(&mut command).call("symbol_info", input).text
}

#[test]
fn a_keyword_is_found_in_every_spelling_with_its_definitions() {
    let project = Project::new();
    let spec = "(ns shop.user (:require [clojure.spec.alpha :as s]))\n(s/def ::id int?)\n(defn make [] #::{:id 1})\n";
    let user =
        "(ns app (:require [shop.user :as u]))\n(defn a [{::u/keys [id]}] id)\n(rf/reg-sub :shop.user/id first)\n:id\n";
    project
        .write("src/shop/user.clj", spec)
        .write("src/app.clj", user)
        .write("resources/a.edn", "\n#:shop.user{:id 1}");
    project.write("test/app_test.clj", "(ns app-test)\n(deftest t {:keys [shop.user/id]})\n");
    let answer = info(&project, json!({"symbol": "::u/id", "ns": "app", "references": true}));
    answer.has("defined by s/def at src/shop/user.clj:2").has("defined by rf/reg-sub at src/app.clj:3");
    answer.has("5 in 3 files").has("#::{:id 1})  ; in make").has("in EDN files:\nresources/a.edn 2").lacks("4: :id");
    answer.has("in tests:\ntest/app_test.clj\n  2: ");
    assert_eq!(info(&project, json!({"symbol": ":shop.user/id", "references": true})), answer);
    info(&project, json!({"symbol": ":no/such"})).has("No file of the workspace has the keyword :no/such");
    project
        .mcp(&[])
        .ok("ns_publics", json!({"ns": "shop.user", "private": true}))
        .has("2 s/def :shop.user/id\n3 defn make");
}

#[test]
fn a_protocol_lists_its_implementations_and_a_multimethod_its_dispatch_values() {
    let project = Project::new();
    project.write(
        "src/a.clj",
        "(ns a)\n(defprotocol P (f [x]))\n(defmulti m :kind)\n(defmethod m :own [x])\n(defrecord R [] P)",
    );
    let user = "(ns b (:require [a :as x]))\n(extend-protocol x/P nil (f [_]) String (f [_]))\n\
                (defn make [] (reify x/P))\n(defmethod x/m [:far 1] [x])\n(satisfies? x/P 1)";
    let types =
        "implemented by:\n  R src/a.clj:5\n  nil src/b.clj:2\n  String src/b.clj:2\n  reify in make src/b.clj:3";
    assert!(info(project.write("src/b.clj", user), json!({"symbol": "a/P"})).ends_with(types));
    info(&project, json!({"symbol": "a/m"})).has("dispatch values:\n  :own src/a.clj:4\n  [:far 1] src/b.clj:4");
}

#[test]
fn java_classes_are_read_with_no_repl() {
    let project = Project::new();
    project.write("src/a.clj", "(ns a (:import [java.util.zip CRC32]))");
    let ask = |symbol: &str| info(&project, json!({"symbol": symbol, "ns": "a"}));
    ask("CRC32")
        .has("java.util.zip.CRC32\nclass; inherits from java.util.zip.Checksum\nnew ()")
        .has(".getValue () -> long");
    ask("String/.substring")
        .has("java.lang.String/.substring (int) -> String\njava.lang.String/.substring (int, int) -> String");
    ask("java.io.File.").has("java.io.File/new (java.io.File, String)");
    ask("CRC32/.hashCode Long/MAX_VALUE").has("CRC32/.hashCode () -> int").has("java.lang.Long/MAX_VALUE long");
    ask("System/getEnv").has("has no public `getEnv`. Did you mean getenv");
}

#[test]
fn a_var_that_a_macro_makes_leads_to_its_original() {
    let project = Project::new();
    project.write("src/impl.clj", "(ns impl)\n(defn add \"Adds.\" [a b] (+ a b))");
    let api = "(ns api (:require impl))\n(defmacro export [v] `(def ~(symbol (name v)) ~v))\n(export impl/add)\n\
               (defmacro flag [k] `(defn ~(symbol (str (name k) \"?\")) [m#] (~k m#)))\n(flag :open)";
    project.write("src/api.clj", api).write("src/app.clj", "(ns app (:require api))\n(api/add 1 2)");
    let answer = info(&project, json!({"symbol": "api/add", "references": true}));
    answer
        .has("var made by export at src/api.clj:3")
        .has("It is impl/add ([a b])")
        .has("Adds.")
        .has("2: (api/add 1 2)");
    info(&project, json!({"symbol": "open?", "ns": "api"})).has("var made by flag at src/api.clj:5");
    project.mcp(&[]).ok("ns_publics", json!({"ns": "api"})).has("3 export add").has("5 flag open?");
}
