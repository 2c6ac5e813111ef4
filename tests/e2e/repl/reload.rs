//! A load changes what changed, and disturbs no more than it must.

use super::*;

const PRICES: &str = "src/shop/prices.clj";

fn ns(name: &str) -> Value {
    json!({"ns": name})
}

/// A JVM that the tests here use in turn. Each keeps to namespaces of its own.
fn shop() -> Lent<Shop> {
    static SHOP: Shared<Shop> = Shared::new();
    SHOP.lend(Shop::open)
}

/// With the sample's own namespaces as on disk, and just loaded.
fn loaded_shop() -> Lent<Shop> {
    let (mut shop, sample) = (shop(), Project::sample("shop"));
    for file in [PRICES, "src/shop/cart.clj"] {
        shop.project.write(file, sample.read(file));
    }
    shop.agent
        .ok("load_namespace", json!({"ns": "shop.cart", "reload_all": true}))
        .has("Loaded shop.prices, shop.cart.");
    shop
}

impl Shop {
    /// `NS` in the text stands for the name.
    fn save(&self, name: &str, text: &str) {
        self.project.write(format!("src/{}.clj", name.replace('-', "_")), text.replace("NS", name));
    }

    fn load(&mut self, name: &str, text: &str) -> String {
        self.save(name, text);
        self.agent.ok("load_namespace", ns(name))
    }

    fn fail_to_load(&mut self, name: &str, text: &str) -> String {
        self.save(name, text);
        self.agent.err("load_namespace", ns(name))
    }

    /// Saves a namespace and loads it, with whatever outcome.
    fn change(&mut self, name: &str, text: &str) -> String {
        self.save(name, text);
        self.agent.call("load_namespace", ns(name)).text
    }

    /// Has the JVM load a file in a version that Pillion never sees.
    fn load_unseen(&mut self, name: &str, text: &str) {
        let text = json!(text.replace("NS", name));
        self.agent.value(&format!(r#"(do (spit "src/{name}.clj" {text}) (clojure.lang.RT/load "{name}"))"#));
    }

    /// Saves a namespace and runs its tests.
    fn test(&mut self, name: &str, text: &str) -> String {
        self.save(name, text);
        self.agent.call("run_tests", json!({"namespaces": [name]})).text
    }

    fn restart_server(&mut self) {
        self.agent = self.project.mcp(&["--mode", "dev"]);
    }

    #[track_caller]
    fn gives(&mut self, code: &str, expected: &str) {
        assert_eq!(self.agent.value(code), expected);
    }
}

#[test]
fn state_is_reset_only_when_its_form_changes_and_is_then_named() {
    let mut shop = loaded_shop();
    shop.agent.ok("load_namespace", json!({"path": PRICES})).has("is loaded as it is on disk");
    shop.replace(PRICES, "(atom 0)", "(atom 1)");
    let expected = "Loaded the changes in shop.prices.\nState was reset: atom shop.prices/quotes.";
    assert_eq!(shop.agent.ok("load_namespace", json!({"path": PRICES})), expected);
}

#[test]
fn dependents_follow_and_keep_their_state() {
    let mut shop = loaded_shop();
    shop.agent.value("(reset! shop.cart/carts {:a 1}) (def held #'shop.prices/with-tax)");
    shop.replace(PRICES, "120", "110");
    shop.agent.ok("load_namespace", ns("shop.prices")).has("Updated what depends on that in shop.cart (1 form)");
    shop.gives("[shop.cart/postage @shop.cart/carts (held 100)]", "[550 {:a 1} 110]");
}

#[test]
fn a_required_file_that_changed_is_loaded_form_by_form() {
    let mut shop = loaded_shop();
    shop.agent.value("(reset! shop.prices/quotes 9)");
    shop.replace(PRICES, "120", "100");
    shop.agent.ok("load_namespace", ns("shop.cart")).has("Loaded the changes in shop.prices").lacks("quotes");
    shop.gives("[shop.cart/postage @shop.prices/quotes]", "[500 9]");
}

#[test]
fn reload_all_loads_required_files_whole() {
    let all = json!({"ns": "shop.cart", "reload_all": true});
    loaded_shop().agent.ok("load_namespace", all).has("atom shop.prices/quotes");
}

#[test]
fn every_caller_of_a_renamed_function_is_named_until_it_is_mended() {
    let (mut shop, tests) = (loaded_shop(), json!({"namespaces": ["shop.cart-test"]}));
    shop.replace(PRICES, "with-tax", "taxed");
    let broken = shop.agent.err("load_namespace", ns("shop.prices"));
    broken.has("No such var: prices/with-tax").has("src/shop/cart.clj:6:").has("src/shop/cart.clj:9:");
    shop.agent.err("run_tests", tests.clone()).has("does not load");
    shop.replace("src/shop/cart.clj", "with-tax", "taxed");
    shop.agent.call("run_tests", tests).text.has("2 tests");
}

#[test]
fn a_library_is_required() {
    shop().agent.ok("load_namespace", ns("clojure.data")).has("from the classpath");
}

#[test]
fn an_unknown_namespace_gets_the_near_ones() {
    let mut shop = shop();
    shop.agent.err("load_namespace", ns("shop.price")).has("Could not locate").has("Did you mean shop.prices?");
    shop.agent.err("eval", json!({"code": "1", "ns": "shop.price"})).has("Did you mean shop.prices?");
}

#[test]
fn a_path_is_no_namespace() {
    shop().agent.err("load_namespace", ns(PRICES)).has("pass a file as `path`");
}

#[test]
fn a_data_file_is_not_loaded() {
    let mut shop = shop();
    shop.project.write("data.edn", "{}");
    shop.agent.err("load_namespace", json!({"path": "data.edn"})).has("not a Clojure source file");
}

#[test]
fn a_file_outside_the_workspace_is_not_loaded() {
    shop().agent.err("load_namespace", json!({"path": "../outside.clj"})).has("outside the workspace");
}

#[test]
fn a_file_that_declares_another_namespace_is_an_error() {
    shop().fail_to_load("misnamed", "(ns other-name)").has("No namespace: misnamed");
}

#[test]
fn a_failure_has_its_line_in_a_file_with_a_bom_and_crlf() {
    let text = "\u{feff}(ns NS)\r\n(def a 1)\r\n\r\n(/ 1 0)";
    shop().fail_to_load("marked", text).has("Divide by zero").has("src/marked.clj:4");
}

#[test]
fn a_file_that_does_not_read_is_not_begun() {
    let mut shop = shop();
    shop.fail_to_load("unread", "(ns NS)\n(defn open []").has("does not read").has("line 2");
    shop.gives("(find-ns 'unread)", "nil");
}

#[test]
fn a_failed_load_leaves_the_aliases_that_the_namespace_had() {
    let mut shop = shop();
    shop.load("aliased", "(ns NS (:require [clojure.string :as s :refer [join]]) (:import java.util.Date))");
    shop.fail_to_load("aliased", "(ns NS (:require not.installed))");
    shop.agent
        .ok("eval", json!({"code": "[(s/trim (join [1 2])) Date]", "ns": "aliased"}))
        .has("[\"12\" java.util.Date]");
}

#[test]
fn a_use_of_a_deleted_function_fails() {
    let mut shop = shop();
    shop.load("deleted", "(ns NS) (defn old [] 1)\n(defn user [] (old))");
    let answer = shop.fail_to_load("deleted", "(ns NS)\n(defn user [] (old))");
    answer.has("Unable to resolve symbol: old").has("src/deleted.clj:2:");
}

#[test]
fn a_use_of_a_function_that_moved_below_it_fails() {
    let mut shop = shop();
    shop.load("moved", "(ns NS) (defn old [] 1) (defn user [] (old))");
    shop.fail_to_load("moved", "(ns NS) (defn user [] (old)) (defn old [] 1)").has("symbol: old");
}

#[test]
fn vars_and_methods_that_left_the_file_are_gone() {
    let (mut shop, rest) = (shop(), "(ns NS) (defmulti area :kind) (defmethod area :square [_] 1)");
    shop.load("geo", &format!("{rest} (defn old []) (defn user [] (old)) (defmethod area :gone [_] 0)"));
    shop.load("geo", rest).has("left the file: geo/old, geo/user, method geo/area :gone.");
    shop.gives("[(resolve 'geo/old) (keys (methods geo/area))]", "[nil (:square)]");
}

#[test]
fn a_defonce_and_a_var_from_the_repl_are_kept() {
    let (mut shop, text) = (shop(), "(ns NS) (defonce state (atom 0))");
    shop.load("once", text);
    shop.agent.value("(reset! once/state 5) (intern 'once 'scratch 1)");
    shop.load("once", text).lacks("state");
    shop.gives("[@once/state once/scratch]", "[5 1]");
}

#[test]
fn an_alias_can_be_repointed_and_a_refer_redefined() {
    let mut shop = shop();
    shop.load("repointed", "(ns NS (:require [clojure.string :as lib :refer [join]]))");
    shop.load("repointed", "(ns NS (:require [clojure.set :as lib])) (defn join [] (lib/union #{1}))");
    shop.gives("(repointed/join)", "#{1}");
}

#[test]
fn a_changed_macro_reaches_its_users() {
    let mut shop = shop();
    shop.save("macro", "(ns NS) (defmacro two [] 2)");
    shop.load("expander", "(ns NS (:require macro)) (def state (atom 0)) (defn twice [] (macro/two))");
    shop.load("macro", "(ns NS) (defmacro two [] 22)").lacks("state");
    shop.gives("(expander/twice)", "22");
}

#[test]
fn a_changed_defmulti_takes_effect_and_keeps_the_methods_of_others() {
    let (mut shop, text) = (shop(), "(ns NS) (defmulti area :kind) (defmethod area :square [_] 1)");
    shop.save("multi", text);
    shop.load("lines", "(ns NS (:require multi)) (defmethod multi/area :line [_] 7)");
    shop.load("multi", &text.replace(":kind", ":type"));
    shop.gives("[(multi/area {:type :square}) (multi/area {:type :line})]", "[1 7]");
}

#[test]
fn new_protocols_and_records_are_named_and_reach_their_users() {
    let (mut shop, text) =
        (shop(), "(ns NS) (defprotocol Shape (edges [s])) (defrecord Square [] Shape (edges [_] 4))");
    shop.save("shapes", text);
    let user = "(ns NS (:require shapes) (:import shapes.Square))
        (defrecord Line [] shapes/Shape (edges [_] 1)) (defn square [] (Square.))";
    shop.load("more", user);
    let answer = shop.load("shapes", &text.replace("(edges [s])", "(edges [s]) (area [s])"));
    answer.has("protocol shapes/Shape, record type shapes.Square, record type more.Line");
    shop.gives("[(shapes/edges (more/->Line)) (shapes/edges (more/square))]", "[1 4]");
}

#[test]
fn extending_a_protocol_resets_nothing() {
    let text = "(ns NS) (defprotocol P (f [x])) (extend-type String P (f [_] 1))";
    assert_eq!(shop().load("sided", text), "Loaded sided.");
}

#[test]
fn no_reload_is_honoured() {
    let (mut shop, text) = (shop(), "(ns NS {:clojure.tools.namespace.repl/load false}) (def state (atom 0))");
    shop.load("system", text);
    shop.agent.value("(reset! system/state 1)");
    shop.load("system", text).has("metadata forbids it: system");
    shop.gives("@system/state", "1");
}

fn an_interrupted_call_can_be_retried(name: &str, tool: &str, input: Value) {
    let mut shop = shop();
    let text =
        r#"(ns NS) (when-not (.exists (java.io.File. "NS")) (spit "NS" "") (Thread/sleep 600000)) (def done true)"#;
    shop.save(name, text);
    let call = shop.agent.start(tool, input.clone());
    wait_until("the load blocks", || shop.project.path(name).exists());
    shop.agent.ok("interrupt", json!({})).has("has stopped");
    assert!(shop.agent.answer(call).is_error);
    shop.agent.ok(tool, input);
    shop.gives(&format!("{name}/done"), "true");
}

#[test]
fn an_interrupted_load_can_be_retried() {
    an_interrupted_call_can_be_retried("slow", "load_namespace", ns("slow"));
}

#[test]
fn an_interrupted_require_can_be_retried() {
    an_interrupted_call_can_be_retried("slower", "eval", code("(require 'slower)"));
}

const FIXED: &str = r#"(ns NS "A docstring resets the metadata." (:require [clojure.test :refer :all]))
    (declare level)
    (def ^:dynamic level 1)
    (use-fixtures :each (fn [test] (binding [level 2] (test))))
    (deftest fixed (is (= 2 level)))"#;

#[test]
fn a_fixture_and_a_declared_dynamic_var_outlast_a_change() {
    let mut shop = shop();
    shop.test("fixed", FIXED).has("0 failures, 0 errors");
    shop.test("fixed", &format!("{FIXED} (defn more [])")).has("0 failures, 0 errors").lacks("Removed");
}

#[test]
fn a_fixture_goes_with_its_form_and_not_with_the_docstring() {
    let (mut shop, plain) = (shop(), FIXED.replace(r#""A docstring resets the metadata.""#, ""));
    shop.test("unfixed", FIXED);
    shop.test("unfixed", &plain).has("0 failures, 0 errors");
    shop.test("unfixed", &plain.replace("(use-fixtures :each", "(comment")).has("1 failure");
}

#[test]
fn methods_stay_as_long_as_the_forms_that_add_them() {
    let mut shop = shop();
    let text = "(ns NS) (defmulti area :kind) (defmethod area :plain [_] 1)
        (doseq [kind [:a :b]] (defmethod area kind [_] 2))
        (defmacro defshape [kind] `(defmethod area ~kind [_#] 3)) (defshape :c)
        (defn install! [] (defmethod area :late [_] 4))";
    shop.change("kinds", text);
    shop.agent.value("(kinds/install!)");
    shop.change("kinds", &format!("{text} (defn more [])")).lacks("Removed");
    shop.change("kinds", &text.replace("[:a :b]", "[:a]")).has("method kinds/area :b");
    shop.gives("(sort (keys (methods kinds/area)))", "(:a :c :late :plain)");
}

const BORROWED: &str = "(ns NS (:require [clojure.string :as lib]) (:import java.util.Date))
    (when true (require '[clojure.walk :as walk]))
    (def lib-var (-> #'lib/join meta :ns str))
    (def date Date)
    (defn walked [] (walk/postwalk identity 1))";

#[test]
fn forms_follow_an_alias_and_an_import_that_changed() {
    let mut shop = shop();
    shop.change("borrower", BORROWED);
    shop.save("joiner", "(ns NS) (defn join [])");
    shop.change("borrower", &BORROWED.replace("clojure.string", "joiner").replace("util.Date", "sql.Date"));
    shop.gives("[borrower/lib-var borrower/date (borrower/walked)]", r#"["joiner" java.sql.Date 1]"#);
}

#[test]
fn a_use_of_a_deleted_import_fails() {
    let mut shop = shop();
    shop.change("importer", BORROWED);
    shop.change("importer", &BORROWED.replace("(:import java.util.Date)", "")).has("Unable to resolve symbol: Date");
}

#[test]
fn a_new_server_goes_on_where_the_last_one_stopped() {
    let (mut shop, text) = (shop(), "(ns NS) (def state (atom 0)) (def n 1)");
    shop.change("resumed", text);
    shop.agent.value("(reset! resumed/state 7)");
    shop.restart_server();
    shop.change("resumed", &text.replace('1', "2")).has("Loaded the changes in resumed.");
    shop.gives("[resumed/n @resumed/state]", "[2 7]");
}

#[test]
fn a_declared_var_that_loses_its_definition_is_unbound() {
    let mut shop = shop();
    shop.change("unbound", "(ns NS) (declare old) (defn old [])");
    shop.change("unbound", "(ns NS) (declare old)").has("left the file: unbound/old");
    shop.gives("(bound? #'unbound/old)", "false");
}

#[test]
fn a_second_definition_stays_on_top_of_the_first() {
    let (mut shop, text) = (shop(), "(ns NS) (defn f [] 1) (def f (comp inc f))");
    shop.load("twice", text);
    shop.change("twice", &format!("{text} (defn more [])"));
    shop.gives("(twice/f)", "2");
    shop.change("twice", &text.replace("inc", "dec"));
    shop.gives("(twice/f)", "0");
}

#[test]
fn instances_of_an_old_record_type_keep_their_methods() {
    let (mut shop, text) = (shop(), "(ns NS) (defrecord R []) (defmulti m class) (defmethod m R [_] 1)");
    shop.load("aged", text);
    shop.agent.value("(def old (aged/->R))");
    shop.load("aged", &text.replace("R []", "R [x]"));
    shop.change("aged", &format!("{text} (defn more [])")).lacks("Removed");
    shop.gives("(aged/m old)", "1");
}

#[test]
fn a_load_of_the_persons_that_stopped_halfway_is_completed() {
    let mut shop = shop();
    shop.save("half", "(ns NS) (def a (/ 1 0)) (defrecord R []) (defonce r (->R))");
    shop.agent.err("eval", code(r#"(load-file "./src/half.clj")"#));
    let mend = json!({"path": "src/half.clj", "op": "replace", "target": "(/ 1 0)", "code": "1"});
    shop.agent.ok("edit_forms", json!({"edits": [mend], "verify": true})).has("Loaded;");
    shop.gives("half/r", "#half.R{}");
}

#[test]
fn only_what_the_ns_form_requires_is_loaded_ahead() {
    let mut shop = shop();
    shop.save("broken", "(ns NS (:require [not.installed]))");
    shop.save("unwanted", "(ns NS)");
    let text = "(ns optional (:require #?(:bb [broken] :clj [clojure.set])))
        (try (require 'broken) (catch Exception _)) (when false (require 'unwanted))";
    shop.project.write("src/optional.cljc", text);
    assert_eq!(shop.agent.ok("load_namespace", ns("optional")), "Loaded optional.");
    shop.gives("(find-ns 'unwanted)", "nil");
}

#[test]
fn requires_are_loaded_in_the_order_that_the_ns_form_has() {
    let mut shop = shop();
    ["zebra", "ant"].iter().for_each(|name| shop.save(name, "(ns NS)"));
    assert_eq!(shop.load("zoo", "(ns NS (:require zebra ant))"), "Loaded zebra, ant, zoo.");
}

#[test]
fn what_code_has_required_is_kept_current() {
    let (mut shop, text) = (shop(), "(ns NS) (when true (require 'extra))");
    shop.save("extra", "(ns NS) (defn n [] 1)");
    shop.load("lazy", text);
    shop.save("extra", "(ns NS) (defn n [] 2)");
    shop.load("lazy", text);
    shop.gives("(extra/n)", "2");
}

/// With `NAME` loaded, whose `f` gives 1, and `NAME-test`, which wants 2. Gives the call that runs the test.
fn tested_pair(name: &str) -> (Lent<Shop>, Value) {
    let (mut shop, test) = (shop(), format!("{name}-test"));
    shop.save(name, "(ns NS) (defn f [] 1)");
    let text = format!("(ns NS (:require {name}) (:use clojure.test)) (deftest two (is (= 2 ({name}/f))))");
    shop.test(&test, &text).has("1 failure");
    (shop, json!({"namespaces": [test]}))
}

#[test]
fn a_fix_that_was_only_tried_at_the_repl_is_named() {
    let (mut shop, tests) = tested_pair("tried");
    shop.agent.ok("eval", json!({"code": "(defn f [] 2)", "ns": "tried"}));
    shop.agent.err("run_tests", tests.clone()).has("redefined at the REPL (load_namespace undoes that): tried/f.");
    shop.save("tried", "(ns NS) (defn f [] 2)");
    shop.agent.ok("run_tests", tests).lacks("redefined");
}

#[test]
fn a_use_of_a_function_that_became_private_fails() {
    let answer = tested_pair("hidden").0.fail_to_load("hidden", "(ns NS) (defn- f [] 2)");
    answer.has("#'hidden/f is not public").has("src/hidden_test.clj:1");
}

#[test]
fn a_cycle_of_requires_fails_until_it_is_cut() {
    let (mut shop, tests) = tested_pair("round");
    let answer = shop.fail_to_load("round", "(ns NS (:require round-test)) (defn f [] 2)");
    answer.has("Cyclic load dependency: round-test -> round -> round-test");
    shop.save("round", "(ns NS) (defn f [] 2)");
    shop.agent.ok("run_tests", tests);
}

#[test]
fn a_require_of_a_deleted_file_fails() {
    let (mut shop, _) = tested_pair("lost");
    std::fs::remove_file(shop.project.path("src/lost.clj")).unwrap();
    shop.agent.err("load_namespace", ns("lost-test")).has("Could not locate lost.clj on the classpath");
}

#[test]
fn a_namespace_that_was_only_aliased_is_said_to_be_empty() {
    let mut shop = shop();
    shop.save("hollow", "(ns NS)");
    shop.agent.value("(require '[hollow :as-alias h])");
    shop.agent.err("eval", json!({"code": "(inc 1)", "ns": "hollow"})).has("Call load_namespace");
}

#[test]
fn a_part_and_its_main_file_leave_each_other_alone() {
    let (mut shop, main) =
        (shop(), r#"(ns NS) (defn f [] 1) (defmulti m :k) (defmethod m :main [_] 1) (load "main_part")"#);
    shop.save("main", main);
    shop.save("main_part", "(in-ns 'main) (defn g [] (f)) (defmethod m :part [_] 2)");
    for _ in ["not loaded", "loaded"] {
        shop.agent.ok("load_namespace", json!({"path": "src/main_part.clj"})).has("src/main_part.clj");
    }
    shop.change("main", &format!("{main} (defn h [])")).has("Loaded the changes in main");
    shop.gives("(sort (keys (methods main/m)))", "(:main :part)");
}

#[test]
fn a_script_leaves_the_rest_of_user_alone() {
    let mut shop = shop();
    shop.agent.value("(defmulti typed :k) (defmethod typed :a [_] 1)");
    shop.save("script", "(def answer (typed {:k :a}))");
    assert_eq!(shop.agent.ok("load_namespace", json!({"path": "src/script.clj"})), "Loaded src/script.clj.");
    shop.gives("[answer (typed {:k :a})]", "[1 1]");
}

#[test]
fn a_file_of_an_unknown_version_is_loaded_but_for_its_state() {
    let (mut shop, text) = (shop(), "(ns NS) (def users (atom {})) (def rate 1) (defn f [] 1)");
    shop.load_unseen("app", text);
    shop.agent.value("(swap! app/users assoc :ann 1)");
    shop.change("app", &text.replace('1', "2")).has("`reload_all` resets it): atom app/users.");
    shop.gives("[app/rate (app/f) @app/users]", "[2 2 {:ann 1}]");
}

#[test]
fn a_file_of_an_unknown_version_does_not_fill_its_state_twice() {
    let (mut shop, text) = (shop(), "(ns NS) (def all (atom [])) (defn add! [x] (swap! all conj x)) (add! :a)");
    shop.load_unseen("hooks", text);
    shop.change("hooks", text).has("may have run already (`reload_all` runs them): src/hooks.clj:1.");
    shop.gives("@hooks/all", "[:a]");
}

#[test]
fn a_change_that_was_tried_by_require_and_then_undone_is_undone() {
    let (mut shop, text) = (shop(), "(ns NS (:use clojure.test)) (def rate 2) (deftest same (is (= 2 rate)))");
    shop.test("undone", text);
    shop.save("undone", &format!("{} (deftest tried (is false))", text.replace("rate 2", "rate 1")));
    shop.agent.value("(require 'undone :reload)");
    shop.test("undone", text).has("1 test, 1 assertion: 0 failures").has("left the file: undone/tried");
}

/// Another namespace computes `value` while loading, which must become 2 when each 1 in `text` does.
fn a_value_follows(name: &str, text: &str, value: &str) {
    let (mut shop, user) = (shop(), format!("{name}-user"));
    shop.save(name, &format!("(ns NS) {text}"));
    shop.load(&user, &format!("(ns NS (:require {name})) (def v {value})"));
    shop.gives(&format!("{user}/v"), "1");
    shop.save(name, &format!("(ns NS) {}", text.replace('1', "2")));
    shop.agent.ok("load_namespace", ns(name)).lacks("Removed");
    shop.gives(&format!("{user}/v"), "2");
}

#[test]
fn a_value_follows_a_declared_function_through_its_callers() {
    a_value_follows("declared", "(declare b) (defn f [] (b)) (defn g [] (f)) (defn b [] 1)", "(declared/g)");
}

#[test]
fn a_value_follows_a_declared_function_of_its_own_file() {
    a_value_follows("near", "(declare b) (defn f [] (b)) (defn b [] 1) (def v (f))", "near/v");
}

#[test]
fn a_value_follows_a_method() {
    a_value_follows("method", "(defmulti m :k) (defn f [] (m {:k :a})) (defmethod m :a [_] 1)", "(method/f)");
}

#[test]
fn a_value_follows_a_function_that_is_called_by_its_var() {
    a_value_follows("called", "(defn- f [] 1)", "(#'called/f)");
}

#[test]
fn a_value_follows_a_private_function_that_a_lambda_calls() {
    a_value_follows("mapped", "(defn- f [x] 1)", "(first (mapv #(#'mapped/f %) [0]))");
}

#[test]
fn a_value_follows_a_dereferenced_var() {
    a_value_follows("taken", "(def ^:private n 1)", "@#'taken/n");
}

#[test]
fn a_value_follows_a_file_with_a_nested_definition() {
    a_value_follows("nested", "(def n 1) (let [k 0]\n(defn f [] (+ k 0)))", "(+ nested/n (nested/f))");
}

#[test]
fn an_unchanged_value_that_moves_above_its_function_fails() {
    let mut shop = shop();
    shop.change("order", "(ns NS) (defn f [] 1) (def v (f))");
    shop.change("order", "(ns NS) (def v (f)) (defn f [] 1)").has("Unable to resolve symbol: f");
}

#[test]
fn state_outlasts_a_use_that_was_put_above_it() {
    let (mut shop, state, f, g) = (shop(), "(def state (atom (let [f 0] f)))", "(defn f [] 1)", "(defn g [] @state)");
    shop.change("above", &format!("(ns NS) {state} {f}"));
    shop.agent.value("(reset! above/state 7)");
    shop.change("above", &format!("(ns NS) {g} {state} {f}")).has("resolve symbol: state");
    shop.change("above", &format!("(ns NS) {state} {f} {g}")).lacks("error");
    shop.gives("(above/g)", "7");
}

#[test]
fn a_var_stays_the_same_one_when_it_names_itself_or_shadows_the_core() {
    let mut shop = shop();
    let text = "(ns NS) (def early (abs -1)) (def abs 5) (defn update [] 1)
        (defmacro twice ([] `(twice 1)) ([x] x)) (defn down [n] (if (pos? n) (same/down (dec n)) n))";
    shop.change("same", text);
    shop.agent.value("(def held (ns-interns 'same))");
    shop.agent.ok("load_namespace", json!({"ns": "same", "reload_all": true})).has("Loaded same.");
    shop.change("same", &format!("{text} (def more 1)")).lacks("Removed").lacks("WARNING");
    shop.gives("[(= held (dissoc (ns-interns 'same) 'more)) same/early same/abs]", "[true 1 5]");
}

#[test]
fn a_server_that_calls_its_handler_by_var_keeps_running() {
    let (mut shop, text) = (shop(), "(ns NS) (defn handler [_] 1) (def server (atom {:handler #(#'handler %)}))");
    shop.change("web", text);
    shop.agent.value("(swap! web/server assoc :up true)");
    shop.change("web", &text.replace('1', "2")).lacks("reset");
    shop.gives("[(:up @web/server) ((:handler @web/server) {})]", "[true 2]");
}

#[test]
fn a_macro_may_declare_what_is_defined_further_down() {
    let mut shop = shop();
    let text = "(ns NS) (defmacro promised [n] `(declare ~n)) (promised a) (def b #(a)) (defn c [] (a)) (defn a [])";
    shop.change("soon", text);
    shop.change("soon", &format!("{text} (def more 1)")).has("Loaded the changes in soon.");
}

#[test]
fn the_loader_replaces_one_that_another_version_left() {
    let mut shop = shop();
    shop.load("upgraded", "(ns NS)");
    shop.agent.value(
        "(intern 'pillion.reload.load 'read-at (fn [_] (throw (Exception. \"old\"))))
         (alter-meta! (the-ns 'pillion.reload.load) assoc :pillion.runtime/fingerprint \"old\")
         (reset! @#'pillion.runtime/scripts {})",
    );
    shop.load("upgraded", "(ns NS) (def n 1)");
    shop.gives("upgraded/n", "1");
}

#[test]
fn pillions_namespaces_load_from_a_classpath_without_reflection() {
    let mut shop = shop();
    let folder = repository().join("server/src");
    let check = format!(
        "(let [loader (doto (clojure.lang.DynamicClassLoader.) (.addURL (.toURL (.toURI (java.io.File. {folder:?})))))]
           (with-bindings {{Compiler/LOADER loader #'*warn-on-reflection* true}}
             (doseq [part '[live ledger survey names load]] (require (symbol (str \"pillion.reload.\" part)) :reload))
             (require 'pillion.testing.audit 'pillion.testing.fresh :reload)
             (require 'pillion.testing.run 'pillion.testing.kaocha 'pillion.project.query 'pillion.project.schema)
             (pillion.reload.load/read-at {{:text \"(f)\" :line 1 :column 1}})))"
    );
    shop.agent.ok("eval", code(&check)).has("=> (f)").lacks("warning");
}
