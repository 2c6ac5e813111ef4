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
    shop.agent.err("load_namespace", ns(PRICES)).has("pass a file as `path`");
    shop.project.write("data.edn", "{}");
    shop.agent.err("load_namespace", json!({"path": "data.edn"})).has("not a Clojure source file");
    shop.save("misnamed", "(ns other-name)");
    shop.agent.err("load_namespace", ns("misnamed")).has("No namespace: misnamed");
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

impl Shop {
    fn save(&self, name: &str, text: &str) {
        self.project.write(format!("src/{name}.clj"), text);
    }

    /// Saves a namespace and runs its tests, which loads only what changed.
    fn test(&mut self, name: &str, text: &str) -> String {
        self.save(name, text);
        self.agent.call("run_tests", json!({"namespaces": [name]})).text
    }
}

#[test]
fn forms_that_did_not_change_keep_their_effects() {
    let mut shop = Shop::open();
    let first = r#"(ns kept "A docstring resets the metadata." (:require [clojure.test :refer :all] [clojure.string :as lib])
          (:import java.util.Date))
        (when true (require '[clojure.walk :as walk]))
        (declare level old)
        (def ^:dynamic level 1)
        (def state (atom 0))
        (def lib-var (-> #'lib/join meta :ns str))
        (def date Date)
        (defn old [] (walk/postwalk identity 1))
        (defmulti area :kind)
        (defmethod area :plain [_] 1)
        (doseq [kind [:a :b]] (defmethod area kind [_] 2))
        (defmacro defshape [kind] `(defmethod area ~kind [_#] 3))
        (defshape :c)
        (defn install! [] (defmethod area :late [_] 4))
        (use-fixtures :each (fn [test] (binding [level 2] (test))))
        (deftest fixed (is (= 2 level)))"#;
    let kinds = "(sort (keys (methods kept/area)))";
    shop.test("kept", first).has("0 failures, 0 errors");
    shop.agent.value("(kept/install!) (reset! kept/state 7)");
    shop.test("kept", &format!("{first} (defn more [])")).has("0 failures, 0 errors").lacks("Removed");
    assert_eq!(shop.agent.value(kinds), "(:a :b :c :late :plain)");

    // A new server goes on where the last one stopped.
    shop.agent = shop.project.mcp(&["--mode", "dev"]);
    shop.save("other", "(ns other) (defn join [])");
    let second = first.replace("clojure.string", "other").replace("util.Date", "sql.Date").replace("[:a :b]", "[:a]");
    shop.test("kept", &second).has("0 failures, 0 errors").has("method kept/area :b");
    assert_eq!(shop.agent.value("[kept/lib-var kept/date @kept/state]"), r#"["other" java.sql.Date 7]"#);

    let third = second.replace("(defn old [] (walk/postwalk identity 1))", "");
    shop.test("kept", &third).has("left the file: kept/old");
    assert_eq!(shop.agent.value("(bound? #'kept/old)"), "false");
    shop.test("kept", &third.replace("(:import java.sql.Date)", "")).has("Unable to resolve symbol: Date");

    let plain = third.replace(r#""A docstring resets the metadata.""#, "");
    shop.test("kept", &plain).has("0 failures, 0 errors");
    shop.test("kept", &plain.replace("(use-fixtures :each", "(comment")).has("1 failure");

    let twice =
        "(ns twice) (defn f [] 1) (def f (comp inc f)) (defrecord R []) (defmulti m class) (defmethod m R [_] 1)";
    shop.test("twice", twice);
    shop.agent.value("(def old (twice/->R))");
    shop.agent.ok("load_namespace", ns("twice"));
    shop.test("twice", &format!("{twice} (defn more [])")).lacks("Removed");
    assert_eq!(shop.agent.value("[(twice/f) (twice/m old)]"), "[2 1]");
    shop.test("twice", &twice.replace("inc", "dec"));
    assert_eq!(shop.agent.value("(twice/f)"), "0");

    let paired =
        "(ns paired) (def names (atom #{:a})) (def table (atom {:a 1})) (assert (= @names (set (keys @table))))";
    shop.test("paired", paired);
    shop.agent.value("(swap! paired/names conj :b) (swap! paired/table assoc :b 2)");
    shop.test("paired", &paired.replace(":a 1", ":a 2"))
        .has("reset: atom paired/names, atom paired/table.")
        .lacks("Assert");

    // The person's own load stopped halfway.
    let half = "(ns half) (def a (/ 1 0)) (defrecord R []) (defonce r (->R))";
    shop.save("half", half);
    shop.agent.err("eval", code(r#"(load-file "./src/half.clj")"#));
    let mend = json!({"path": "src/half.clj", "op": "replace", "target": "(/ 1 0)", "code": "1"});
    shop.agent.ok("edit_forms", json!({"edits": [mend], "verify": true})).has("It loads");
    assert_eq!(shop.agent.value("half/r"), "#half.R{}");
}

#[test]
fn requires_mean_what_they_would_in_a_fresh_jvm() {
    let mut shop = Shop::open();
    shop.save("broken", "(ns broken (:require [not.installed]))");
    shop.save("extra", "(ns extra) (defn n [] 1)");
    let optional = "(ns optional (:require #?(:bb [broken] :clj [clojure.set])))
        (try (require 'broken) (catch Exception _)) (when false (require 'shop.cart)) (when true (require 'extra))";
    shop.project.write("src/optional.cljc", optional);
    assert_eq!(shop.agent.ok("load_namespace", ns("optional")), "Loaded optional.");
    shop.save("extra", "(ns extra) (defn n [] 2)");
    shop.agent.ok("load_namespace", ns("optional"));
    assert_eq!(shop.agent.value("[(extra/n) (find-ns 'shop.cart)]"), "[2 nil]");

    let upper = "(ns upper (:require [lower] [clojure.test :refer :all])) (deftest two (is (= 2 (lower/f))))";
    shop.save("lower", "(ns lower) (defn f [] 1)");
    shop.test("upper", upper).has("1 failure");
    shop.agent.ok("eval", json!({"code": "(defn f [] 2)", "ns": "lower"}));
    shop.test("upper", upper).has("0 failures").has("redefined at the REPL (load_namespace undoes that): lower/f.");

    shop.save("lower", "(ns lower) (defn- f [] 2)");
    shop.agent.err("load_namespace", ns("lower")).has("#'lower/f is not public").has("src/upper.clj:1");
    shop.save("lower", "(ns lower (:require upper)) (defn f [] 2)");
    shop.agent.err("load_namespace", ns("lower")).has("Cyclic load dependency: upper -> lower -> upper");
    shop.save("lower", "(ns lower) (defn f [] 2)");
    shop.test("upper", upper).has("0 failures").lacks("redefined");
    std::fs::remove_file(shop.project.path("src/lower.clj")).unwrap();
    shop.test("upper", upper).has("upper requires lower, whose file src/lower.clj is gone");

    shop.agent.value("(require '[shop.prices :as-alias prices])");
    shop.agent.err("eval", json!({"code": "(inc 1)", "ns": "shop.prices"})).has("Call load_namespace");
    shop.agent.err("eval", json!({"code": "1", "ns": "shop.price"})).has("Did you mean shop.prices?");
    shop.agent.err("load_namespace", ns("shop.price")).has("Did you mean shop.prices?");
}

#[test]
fn a_file_without_an_ns_form_leaves_the_rest_of_its_namespace_alone() {
    let mut shop = Shop::open();
    let main = r#"(ns main) (defn f [] 1) (defmulti m :k) (defmethod m :main [_] 1) (load "main_part")"#;
    shop.save("main", main);
    shop.save("main_part", "(in-ns 'main) (defn g [] (f)) (defmethod m :part [_] 2)");
    for _ in ["not loaded", "loaded"] {
        shop.agent.ok("load_namespace", json!({"path": "src/main_part.clj"})).has("src/main_part.clj");
    }
    shop.test("main", &format!("{main} (defn h [])")).has("Loaded the changes in main");
    assert_eq!(shop.agent.value("(sort (keys (methods main/m)))"), "(:main :part)");

    shop.agent.value("(defmulti typed :k) (defmethod typed :a [_] 1)");
    shop.save("script", "(def answer (typed {:k :a}))");
    assert_eq!(shop.agent.ok("load_namespace", json!({"path": "src/script.clj"})), "Loaded src/script.clj.");
    assert_eq!(shop.agent.value("[answer (typed {:k :a})]"), "[1 1]");
}

#[test]
fn files_that_were_loaded_by_other_means() {
    let mut shop = Shop::open();
    let app = "(ns app) (def users (atom {})) (def rate 1) (defn f [] 1)";
    shop.save("app", app);
    shop.save("hooks", "(ns hooks) (def all (atom [])) (defn add! [x] (swap! all conj x)) (add! :a)");
    shop.agent.value("(require 'app 'hooks) (swap! app/users assoc :ann 1)");

    // A new server cannot tell which version that was.
    shop.save("app", &app.replace('1', "2"));
    shop.save("hooks", &shop.project.read("src/hooks.clj"));
    shop.agent = shop.project.mcp(&["--mode", "dev"]);
    let check = "(ns check (:require app hooks) (:use clojure.test)) (deftest rate (is (= 2 app/rate (app/f))))";
    let answer = shop.test("check", check);
    answer.has("0 failures").has("State was reset: atom hooks/all.").has("load_namespace resets it): atom app/users.");
    assert_eq!(shop.agent.value("[@app/users @hooks/all (.getWatches app/users)]"), "[{:ann 1} [:a] {}]");

    // A change is tried by `require`, and then undone.
    shop.save("app", app);
    shop.save("check", &format!("{check} (deftest tried (is false))"));
    shop.agent.value("(require 'app 'check :reload)");
    shop.save("app", &app.replace('1', "2"));
    shop.test("check", check).has("1 test, 1 assertion: 0 failures").has("left the file: check/tried");
}

#[test]
fn a_value_follows_a_change_wherever_in_the_file_it_is() {
    let mut shop = Shop::open();
    for (name, text, value) in [
        ("declared", "(declare b) (defn f [] (b)) (defn g [] (f)) (defn b [] 1)", "(declared/g)"),
        ("near", "(declare b) (defn f [] (b)) (defn b [] 1) (def v (f))", "near/v"),
        ("method", "(defmulti m :k) (defn f [] (m {:k :a})) (defmethod m :a [_] 1)", "(method/f)"),
        ("called", "(defn- f [] 1)", "(#'called/f)"),
        ("mapped", "(defn- f [x] 1)", "(first (mapv #(#'mapped/f %) [0]))"),
        ("taken", "(def ^:private n 1)", "@#'taken/n"),
        ("nested", "(def n 1) (let [k 0]\n(defn f [] (+ k 0)))", "(+ nested/n (nested/f))"),
    ] {
        let user = format!("{name}-user");
        let uses =
            format!("(ns {user} (:require {name}) (:use clojure.test)) (def v {value}) (deftest t (is (= 2 v)))");
        shop.save(name, &format!("(ns {name}) {text}"));
        shop.test(&user, &uses).has("1 failure");
        shop.save(name, &format!("(ns {name}) {}", text.replace('1', "2")));
        shop.agent.ok("run_tests", json!({"namespaces": [user]})).lacks("Removed");
    }

    let (state, f, v) = ("(def state (atom (let [f 0] f)))", "(defn f [] 1)", "(def v (f))");
    shop.test("order", &format!("(ns order) {state} {f} {v}"));
    shop.agent.value("(reset! order/state 7)");
    shop.test("order", &format!("(ns order) {state} {v} {f}")).has("Unable to resolve symbol: f");
    shop.test("order", &format!("(ns order) (defn g [] @state) {state} {f} {v}")).has("resolve symbol: state");
    shop.test("order", &format!("(ns order) {state} {f} {v} (defn g [] @state)")).lacks("error");
    assert_eq!(shop.agent.value("(order/g)"), "7");
}

#[test]
fn a_var_stays_the_same_one_when_it_names_itself_or_shadows_the_core() {
    let mut shop = Shop::open();
    let text = "(ns same) (def early (abs -1)) (def abs 5) (defn update [] 1)
        (defmacro twice ([] `(twice 1)) ([x] x)) (defn down [n] (if (pos? n) (same/down (dec n)) n))";
    shop.test("same", text);
    shop.agent.value("(def held (ns-interns 'same))");
    assert_eq!(shop.agent.ok("load_namespace", ns("same")).lines().next(), Some("Loaded same."));
    shop.test("same", &format!("{text} (def more 1)")).lacks("Removed").lacks("WARNING");
    assert_eq!(shop.agent.value("[(= held (dissoc (ns-interns 'same) 'more)) same/early same/abs]"), "[true 1 5]");
}

#[test]
fn a_server_that_calls_its_handler_by_var_keeps_running() {
    let mut shop = Shop::open();
    let text = "(ns web) (defn handler [_] 1) (def server (atom {:handler #(#'handler %)}))";
    shop.test("web", text);
    shop.agent.value("(swap! web/server assoc :up true)");
    shop.test("web", &text.replace('1', "2")).lacks("reset");
    assert_eq!(shop.agent.value("[(:up @web/server) ((:handler @web/server) {})]"), "[true 2]");
}

#[test]
fn a_macro_may_declare_what_is_defined_further_down() {
    let mut shop = Shop::open();
    let text = "(ns soon) (defmacro promised [n] `(declare ~n)) (promised a) (def b #(a)) (defn c [] (a)) (defn a [])";
    shop.test("soon", text);
    shop.test("soon", &format!("{text} (def more 1)")).has("Loaded the changes in soon.");
}
