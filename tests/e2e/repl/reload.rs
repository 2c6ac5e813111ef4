//! `load_namespace` ends where a fresh JVM would, and disturbs no more than it must.

use super::*;

const PRICES: &str = "src/shop/prices.clj";

fn ns(name: &str) -> Value {
    json!({"ns": name})
}

#[test]
fn dependents_follow_and_keep_their_state() {
    let mut shop = Shop::open();
    assert_eq!(shop.agent.ok("load_namespace", ns("shop.cart")), "Loaded shop.prices, shop.cart.");
    shop.agent.value("(swap! shop.cart/carts assoc :a 1) (def held #'shop.prices/with-tax)");
    let expected = "Loaded shop.prices.\nState was reset: atom shop.prices/quotes.";
    assert_eq!(shop.agent.ok("load_namespace", json!({"path": PRICES})), expected);

    shop.replace(PRICES, "120", "110");
    shop.agent.ok("load_namespace", ns("shop.prices")).has("Updated what depends on that in shop.cart (1 form)");
    assert_eq!(shop.agent.value("[shop.cart/postage @shop.cart/carts (held 100)]"), "[550 {:a 1} 110]");

    // A required file that changed is loaded form by form.
    shop.agent.value("(reset! shop.prices/quotes 9)");
    shop.replace(PRICES, "110", "100");
    shop.agent.ok("load_namespace", ns("shop.cart")).has("Loaded the changes in shop.prices").lacks("quotes");
    assert_eq!(shop.agent.value("[shop.cart/postage @shop.prices/quotes]"), "[500 9]");
    shop.agent.ok("load_namespace", json!({"ns": "shop.cart", "reload_all": true})).has("atom shop.prices/quotes");

    shop.replace(PRICES, "with-tax", "taxed");
    let broken = shop.agent.err("load_namespace", ns("shop.prices"));
    broken.has("No such var: prices/with-tax").has("src/shop/cart.clj:6:").has("src/shop/cart.clj:9:");
    shop.agent.err("run_tests", json!({})).has("does not load");
    shop.replace("src/shop/cart.clj", "with-tax", "taxed");
    shop.agent.err("run_tests", json!({})).has("2 tests");

    shop.agent.ok("load_namespace", ns("clojure.data")).has("from the classpath");
    shop.agent.err("load_namespace", ns("no.such")).has("Could not locate");
    shop.agent.err("load_namespace", json!({"path": "../outside.clj"})).has("outside the workspace");
}

#[test]
fn what_left_the_file_is_gone_and_what_changed_takes_effect() {
    let Shop { agent, project, .. } = &mut Shop::open();
    let mut load = |text: &str| {
        project.write("src/geo.clj", format!("\u{feff}{}", text.replace('\n', "\r\n")));
        agent.call("load_namespace", ns("geo"))
    };
    let first = "(ns geo (:require [clojure.string :as lib :refer [join]]))
        (defonce kept (atom 0)) (defn old [] 1) (defn user [] (old)) (defmacro two [] 2)
        (defprotocol Shape (edges [s])) (defrecord Square [] Shape (edges [_] 4))
        (defmulti area :kind) (defmethod area :square [_] 1) (defmethod area :gone [_] 0)";
    project.write(
        "src/more.clj",
        "(ns more (:require [geo]) (:import geo.Square)) (def state (atom 0)) (defn twice [] (geo/two))
         (defrecord Line [] geo/Shape (edges [_] 1)) (defmethod geo/area :line [_] 7) (defn square [] (Square.))",
    );
    assert!(!load(first).is_error);

    let caller_stays = load(&first.replace("(defn old [] 1)", "")).text;
    caller_stays.has("Unable to resolve symbol: old").has("src/geo.clj:2:");
    load(&first.replace("(defn old [] 1) (defn user [] (old))", "(defn user [] (old)) (defn old [] 1)"))
        .text
        .has("symbol: old");
    load(&format!("{first}\n\n(/ 1 0)")).text.has("Divide by zero").has("src/geo.clj:6");
    load(&format!("{first}\n(defn open []")).text.has("does not read").has("line 5");
    assert!(!load(first).is_error);
    agent.value("(require 'more) (reset! geo/kept 5) (reset! more/state 6) (intern 'geo 'scratch 1)");

    let second = first
        .replace("clojure.string :as lib :refer [join]", "clojure.set :as lib")
        .replace("(defn old [] 1) (defn user [] (old))", "(defn join [] (lib/union #{1}))")
        .replace("[] 2", "[] 22")
        .replace(":kind", ":type")
        .replace("(defmethod area :gone [_] 0)", "");
    project.write("src/geo.clj", second);
    let answer = agent.ok("load_namespace", ns("geo"));
    answer.has("geo/old, geo/user, method geo/area :gone").has("protocol geo/Shape").has("record type geo.Square");
    answer.has("record type more.Line").lacks("kept").lacks("more/state");
    let facts = "[(resolve 'geo/old) (geo/join) (more/twice) (geo/area {:type :square}) (geo/area {:type :line})
                  (geo/edges (more/->Line)) (geo/edges (more/square)) @geo/kept @more/state geo/scratch]";
    assert_eq!(agent.value(facts), "[nil #{1} 22 1 7 1 4 5 6 1]");

    project.write("src/sided.clj", "(ns sided) (defprotocol P (f [x])) (extend-type String P (f [_] 1))");
    assert_eq!(agent.ok("load_namespace", ns("sided")), "Loaded sided.");
}

#[test]
fn no_reload_is_honoured_and_an_interrupted_load_can_be_retried() {
    let Shop { agent, project, .. } = &mut Shop::open();
    project.write("src/system.clj", "(ns system {:clojure.tools.namespace.repl/load false}) (def state (atom 0))");
    agent.ok("load_namespace", ns("system"));
    agent.value("(reset! system/state 1)");
    agent.ok("load_namespace", ns("system")).has("metadata forbids it: system");
    assert_eq!(agent.value("@system/state"), "1");

    for (name, tool, input) in [("slow", "load_namespace", ns("slow")), ("slower", "eval", code("(require 'slower)"))] {
        let text = format!(
            r#"(ns {name}) (when-not (.exists (java.io.File. "{name}")) (spit "{name}" "") (Thread/sleep 600000)) (def done true)"#
        );
        project.write(format!("src/{name}.clj"), text);
        let call = agent.start(tool, input.clone());
        wait_until("the load blocks", || project.path(name).exists());
        agent.ok("interrupt", json!({})).has("has stopped");
        assert!(agent.answer(call).is_error);
        agent.ok(tool, input);
        assert_eq!(agent.value(&format!("{name}/done")), "true");
    }
}
