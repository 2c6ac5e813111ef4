//! Answers from the source alone.

use super::*;

#[test]
fn a_var_is_described_with_its_source() {
    let project = shop();
    let mut client = project.mcp(&[]);
    let expected = "shop.cart/total ([items] [items discount])
function at src/shop/cart.clj:6 (from disk)
The sum of the items.
With tax.";
    assert_eq!(info(&mut client, "shop.cart/total"), expected);
    assert_eq!(info(&mut client, " #'total "), expected);
    let with_source = json!({"symbol": "shop.cart/total", "source": true});
    let answer = client.ok("symbol_info", with_source.clone());
    answer.has("source:\n(defn total\n").has("discount)))").lacks("label");

    project.write("src/shop/cart.clj", format!("\u{feff}{}", CART.replace('\n', "\r\n")));
    assert_eq!(client.ok("symbol_info", with_source), answer);
}

#[test]
fn symbols_resolve_through_a_namespace() {
    let project = shop();
    let symbols = "str/join vat label map if price price/cost price/in-cents price/->Book scratch *out* defn";
    let answer = project.mcp(&[]).ok("symbol_info", json!({"symbol": symbols, "ns": "shop.cart"}));
    answer.has("clojure.string/join ([coll] [separator coll])\nfunction at clojure-").has(".jar:clojure/string.clj:");
    answer.has("shop.price/tax ([n])\nfunction, deprecated (2.0)").has("shop.cart/label ([sum])\nfunction, private");
    answer.has("clojure.core/map ([f] [f coll]").has("if (if test then else?)\nspecial form");
    answer.has("shop.price\nnamespace at src/shop/price.clj:1").has("method of Priced at src/shop/price.clj:11");
    answer.has("in-cents ([n])\nmacro").has("shop.price/->Book ([title])").has("inside (comment ...)");
    answer.has("clojure.core/*out*\nvar").has("attr-map?])\nmacro");
}

#[test]
fn a_miss_suggests_near_names() {
    let project = shop();
    project.write("src/other.clj", "(ns other) (defn sum []) (defn map [])");
    let mut client = project.mcp(&[]);
    missing(&mut client, "shop.cart/totl").has("Did you mean total?");
    missing(&mut client, "shop.crat/total").has("Did you mean shop.cart?");
    missing(&mut client, "redcue").has("Did you mean reduce");
    missing(&mut client, "upper-case").has("clojure.string/upper-case");
    missing(&mut client, "sum").has("ambiguous").has("other/sum, shop.price/sum");
    missing(&mut client, "  ").has("empty");
    info(&mut client, "map").has("also in the workspace: other/map");
    info(&mut client, "set/union nonesuch").has("clojure.set/union").has("`nonesuch` was not found");
    client.err("symbol_info", json!({"symbol": "set/union", "ns": "shop.cart"})).has("no namespace or alias `set`");
    client.ok("symbol_info", json!({"symbol": "inc", "ns": "shop.crat"})).has("no namespace `shop.crat`");
}

#[test]
fn each_platform_gets_its_own_definition() {
    let project = Project::new();
    project.write("src/both.cljc", "(ns both)\n#?(:cljs (defn now [js]) :clj (defn now [jvm]))");
    project.write("src/ui.cljs", "(ns ui (:require [both :as b]))").write("tasks.bb", "(defn task [bb])");
    let mut client = project.mcp(&[]);
    info(&mut client, "both/now task").has("([jvm])").has("user/task ([bb])");
    client.ok("symbol_info", json!({"symbol": "b/now inc", "ns": "ui"})).has("([js])").has("core/inc");
}

#[test]
fn a_var_that_two_files_define_has_both_places() {
    let project = Project::new();
    project
        .write("api/build.clj", "(ns build) (defn jar [api])")
        .write("web/build.clj", "(ns build)\n(defn jar [web])");
    info(&mut project.mcp(&[]), "build/jar").has("at web/build.clj:2").has("\nalso defined at api/build.clj:1");
}

#[test]
fn what_is_no_var_is_not_taken_for_one() {
    let project = shop();
    project
        .write("project.clj", "(defproject store \"1.0\")")
        .write("src/ui.cljs", "(ns ui (:require [\"react\" :as r]))");
    let mut client = project.mcp(&[]);
    missing(&mut client, "store");
    client.ok("list_namespaces", json!({})).lacks("user");
    let answer = client.ok("symbol_info", json!({"symbol": "r r/useState", "ns": "ui"}));
    assert_eq!(answer.matches("\"react\" is a JavaScript module").count(), 2, "{answer}");
    client.ok("symbol_info", json!({"symbol": "Book.", "ns": "shop.price"})).has("shop.price/Book ([title])\nrecord");
}

#[test]
fn namespaces_and_their_vars_are_listed() {
    let project = shop();
    let mut client = project.mcp(&[]);
    insta::assert_snapshot!(client.ok("list_namespaces", json!({})), @r"
    In the workspace, on disk:
    shop.cart src/shop/cart.clj
    shop.price src/shop/price.clj
    ");
    client.ok("list_namespaces", json!({"filter": "STRING"})).has("In libraries:\nclojure.string").lacks("shop");
    insta::assert_snapshot!(client.ok("ns_publics", json!({"ns": "shop.price"})), @r"
    shop.price (from disk)
    src/shop/price.clj
    3 defn sum [items]
    5 defn tax [n] (deprecated)
    7 defmulti discount
    10 defprotocol Priced
    11 method cost [thing]
    13 defrecord Book [title]
    13 constructor ->Book [title]
    13 constructor map->Book [m]
    17 defmacro in-cents [n]
    ");
    insta::assert_snapshot!(client.ok("ns_publics", json!({"ns": "src/shop/cart.clj", "private": true})), @r"
    shop.cart (from disk)
    src/shop/cart.clj
    6 defn total
    12 defn- label
    16 def scratch (in comment)
    ");
    client.ok("ns_publics", json!({"ns": "shop.cart"})).lacks("label").lacks("scratch");
    client
        .ok("ns_publics", json!({"ns": "shop.price", "private": true, "filter": "disc"}))
        .has("8 defmethod discount :sale [item]");
    client
        .ok("ns_publics", json!({"ns": "clojure.core"}))
        .has("defn map\n")
        .has("defmacro defrecord")
        .has("[cut: arguments");
    client.ok("ns_publics", json!({"ns": "clojure.core", "filter": "zipmap"})).has("defn zipmap [keys vals]");
    client.err("ns_publics", json!({"ns": "shop.prise"})).has("Did you mean shop.price?");
}

#[test]
fn symbol_info_is_a_resource() {
    let project = shop();
    let mut client = project.mcp(&[]);
    let templates = client.request("resources/templates/list", json!({})).to_string();
    templates.has("pillion://symbol-info/{symbol}@{ns}").has("pillion://clojuredocs/{symbol}");
    let mut read = |uri: &str| client.request("resources/read", json!({"uri": uri})).to_string();
    read("pillion://symbol-info/price%2Fsum@shop.cart").has("Adds prices.");
    read("pillion://symbol-info/clojure.core/nil?").has("clojure.core/nil? ([x])");
    read("pillion://symbol-info/nonesuch").has("\"error\"").has("was not found");
    read("pillion://other").has("there is no resource");
}
