//! What `eval` and `interrupt` answer in ordinary use.

use super::*;

#[test]
fn answers_read_in_the_order_things_happened() {
    let (_shop, mut agent) = shared_shop();
    let answer = agent
        .err("eval", code(r#"(println "hello") (require 'shop.prices) (shop.prices/find-item "x") (def after 1)"#));
    let expected = r#"stdout:
hello
=> nil
=> nil
error: clojure.lang.ExceptionInfo: no such item {:id "x"}
  caused by java.lang.NumberFormatException: For input string: "x"
  at shop.prices/find-item (src/shop/prices.clj:13)
note: 1 form after it did not run.
ns: user"#;
    assert_eq!(answer, expected);
    assert_eq!(agent.value("[(resolve 'after) (ex-data *e)]"), r#"[nil {:id "x"}]"#);
}

#[test]
fn a_compile_error_has_its_place() {
    let (_shop, mut agent) = shared_shop();
    agent.err("eval", code("1\n  (nope)")).has("Unable to resolve symbol: nope").has("while compiling REPL:2:3");
}

#[test]
fn a_spec_failure_is_explained_and_not_dumped() {
    let (_shop, mut agent) = shared_shop();
    agent.err("eval", code("(let [a] a)")).has("even-number-of-forms?").lacks("clojure.spec.alpha/problems");
}

#[test]
fn stderr_is_told_apart() {
    let (_shop, mut agent) = shared_shop();
    assert_eq!(
        agent.ok("eval", code(r#"(binding [*out* *err*] (println "careful"))"#)),
        "stderr:\ncareful\n=> nil\nns: user"
    );
}

#[test]
fn a_value_is_cut_by_bytes_at_a_whole_character() {
    let (_shop, mut agent) = shared_shop();
    agent.ok("eval", code(r#"(apply str (repeat 9000 "語"))"#)).has("語...\nnote: the value was cut. *1 holds all");
}

#[test]
fn code_may_have_a_bom_and_crlf() {
    let (_shop, mut agent) = shared_shop();
    assert_eq!(agent.value("\u{feff}(count \"a\r\nb\")\r\n"), "3");
}

#[test]
fn an_exception_as_a_value_is_no_failure() {
    let (_shop, mut agent) = shared_shop();
    assert_eq!(agent.value(r#"(ex-message (ex-info "a value, not a failure" {}))"#), r#""a value, not a failure""#);
    agent.ok("eval", code(r#"(ex-info "a value" {})"#)).has("#error");
}

#[test]
fn nothing_runs_of_code_that_does_not_read() {
    let (_shop, mut agent) = shared_shop();
    for unreadable in ["(def ran true) (+ 1", "(def ran true) {:odd}", "(def ran true) \"open"] {
        agent.err("eval", code(unreadable)).has("line 1, column 16");
    }
    agent.err("eval", code("(defn f [x]\n  (inc x)")).has("(inc x))");
    assert_eq!(agent.value("[(resolve 'ran) (resolve 'f)]"), "[nil nil]");
}

#[test]
fn a_form_for_another_platform_gives_no_value() {
    let (_shop, mut agent) = shared_shop();
    assert_eq!(agent.ok("eval", code("1 #?(:cljs 2) #?(:clj 3)")), "=> 1\n=> 3\nns: user");
}

#[test]
fn opaque_values_have_short_names() {
    let (_shop, mut agent) = shared_shop();
    let opaque = "[inc *ns* (int-array [1 2]) (conj clojure.lang.PersistentQueue/EMPTY 3)]";
    assert_eq!(agent.value(opaque), "[#function[clojure.core/inc] #namespace[user] #array [1 2] #queue [3]]");
}

#[test]
fn a_long_seq_is_cut_and_kept_whole() {
    let (_shop, mut agent) = shared_shop();
    agent.ok("eval", code("(range)")).has(" 99 ...)").has("*1 holds");
    assert_eq!(agent.value("(nth *1 5000)"), "5000");
    agent.ok("eval", code("(range 1000000000000)")).has(" 99 ...)");
    assert_eq!(
        agent.ok("eval", json!({"code": "(range 9)", "max_items": "2"})).lines().next(),
        Some("=> (0 1 ... 7 more)")
    );
}

#[test]
fn a_big_map_keeps_its_keys() {
    let (_shop, mut agent) = shared_shop();
    let big = agent.value(r#"(zipmap (map #(keyword (str "k" %)) (range 400)) (repeat {:rows (range) :text (apply str (repeat 9999 "x"))}))"#);
    (0..400).for_each(|key| _ = big.has(&format!(":k{key} ")));
}

#[test]
fn deep_and_circular_values_end() {
    let (_shop, mut agent) = shared_shop();
    agent.ok("eval", code("(nth (iterate vector 1) 100000)")).has("[[[[...]]]]");
    agent.ok("eval", code("(let [a (atom nil)] (reset! a a))")).has("clojure.lang.Atom");
}

#[test]
fn a_values_own_printer_holds() {
    let (_shop, mut agent) = shared_shop();
    let hiding =
        r#"(defrecord Secret [key]) (defmethod print-method Secret [_ out] (.write out "<secret>")) [(->Secret 1)]"#;
    assert_eq!(agent.value(hiding), "[<secret>]");
}

#[test]
fn a_namespace_is_loaded_for_one_call_and_a_session_is_the_agents_own() {
    let Shop { agent, project, .. } = &mut Shop::open();
    let answer = agent.ok("eval", json!({"code": "(total [])", "ns": "shop.cart"}));
    answer.has("Loaded shop.prices, shop.cart").has("=> 600\nns: shop.cart (this call only)");
    agent.ok("eval", code("(ns scratch) (def shared 7) :mine")).has("ns: scratch");
    agent
        .ok("get_session_info", json!({}))
        .has("repl: clj at 127.0.0.1:")
        .has("ns scratch")
        .has("Clojure 1.")
        .has("Java ");
    agent.err("eval", json!({"code": "1", "ns": "no.such"})).has("no.such is not loaded");
    agent.err("eval", json!({"code": "1", "ns": "x) (def injected 1"})).has("not loaded");

    let mut other = project.mcp(&["--mode", "dev"]);
    assert_eq!(other.value("[(str *ns*) *1 scratch/shared (find-ns 'no.such)]"), r#"["user" nil 7 nil]"#);
    agent.ok("eval", json!({"code": "[(str *ns*) *1]", "who": "helper"})).has(r#"["user" nil]"#);
    assert_eq!(agent.value("[(str *ns*) *1]"), r#"["scratch" :mine]"#);
}

#[test]
fn a_namespace_that_does_not_load_fails_each_time() {
    let (shop, mut agent) = shared_shop();
    shop.1.write("src/shop/broken.clj", "(ns shop.broken)\n(def a 1)\n(nope)");
    for _ in 0..2 {
        agent
            .err("eval", json!({"code": "a", "ns": "shop.broken"}))
            .has("does not load")
            .has("src/shop/broken.clj:3:1");
    }
}

#[test]
fn an_interrupt_a_cancellation_and_a_mode_change_each_stop_the_code() {
    let project = Project::new();
    let (_nrepl, _server) = (project.nrepl(), project.serve(&["--mode", "dev"]));
    let (mut agent, mut other) = (project.relay(), project.relay());
    assert_eq!(agent.ok("interrupt", json!({})), "Nothing is running.");

    let call = start_sleeping(&mut agent, &project);
    assert_eq!(other.ok("interrupt", json!({})), "Nothing is running.");
    assert_eq!(other.value(SLEEPERS), "1");
    agent.err("eval", json!({"code": "(def queued 1)", "timeout_ms": 50})).has("still busy");
    assert_eq!(agent.ok("interrupt", json!({})), "Interrupted. The code has stopped.");
    agent.answer(call).text.has("interrupted. The code has stopped.");

    let call = start_sleeping(&mut agent, &project);
    agent.notify("notifications/cancelled", json!({"requestId": call}));
    assert_eq!(agent.value(&format!("[(resolve 'queued) {SLEEPERS}]")), "[nil 0]");

    let call = start_sleeping(&mut agent, &project);
    project.run(&["mode", "inspect"]).ok();
    agent.answer(call).text.has("changed the mode to `inspect`").has("The code has stopped.");
    agent.err("eval", code("1")).has("pillion mode dev");
}
