//! `trace`, and `eval` with `frame`, on one JVM.

use super::*;

struct Market {
    agent: Client,
    shared: Lent<(Nrepl, Project)>,
}

/// All that a trace replaces while it runs.
const FUNCTIONS: &str = "[(into {} (for [v (vals (ns-interns 'market.kinds))] [v (System/identityHashCode @v)]))
                          (map #(System/identityHashCode %) (vals (methods market.kinds/price)))]";

impl Market {
    fn open() -> Self {
        static MARKET: Shared<(Nrepl, Project)> = Shared::new();
        let shared = MARKET.lend(|| {
            let project = Project::sample("traced");
            (project.nrepl(), project)
        });
        let mut market = Self { agent: shared.1.mcp(&["--mode", "dev"]), shared };
        market.agent.value("(require '[market.kinds :as k] '[market.orders :as o])");
        market
    }

    fn another_agent(&self) -> Client {
        self.shared.1.mcp(&["--mode", "dev"])
    }

    #[track_caller]
    fn ok(&mut self, traced: &str) -> String {
        self.agent.ok("trace", code(traced))
    }

    #[track_caller]
    fn err(&mut self, traced: &str) -> String {
        self.agent.err("trace", code(traced))
    }

    #[track_caller]
    fn among(&mut self, frame: usize, code: &str) -> String {
        self.agent.ok("eval", json!({"code": code, "frame": frame}))
    }

    fn functions(&mut self) -> String {
        self.agent.value(&format!("(hash {FUNCTIONS})"))
    }

    /// Starts a trace that waits until `gate` is delivered.
    fn hold(&mut self, gate: &str) -> (Client, u64) {
        self.agent.value(&format!("(def {gate} (promise)) (def begun (promise))"));
        let mut other = self.another_agent();
        let call = other.start("trace", code(&format!("(market.kinds/wait-for begun {gate})")));
        self.agent.value("@begun");
        (other, call)
    }
}

#[test]
fn a_throw_shows_the_one_bad_call_with_its_locals() {
    let mut market = Market::open();
    let answer = market.err("(o/total (o/lines 10000 7012))");
    answer
        .has("NullPointerException")
        .has("market.orders/line-total (src/market/orders.clj:9)")
        .has("1 (market.orders/line-total {:id 7012, :cents 7})")
        .has("qty = nil; cents = 7; gross = 700; off = 0")
        .has("2 (market.orders/total ");
    assert!(answer.len() < 4000 && answer.matches("(market.orders/line-total {").count() == 1, "{answer}");
    market.among(1, "(assoc line :gross gross) (discount 11)").has("=> {:id 7012, :cents 7, :gross 700}\n=> 15");
    market.among(2, "(count lines)").has("=> 10000");
    market.agent.err("eval", json!({"code": "1", "frame": 99})).has("has the frames 1 to ");
    market.another_agent().err("eval", json!({"code": "1", "frame": 1})).has("Call trace first");

    market
        .err("(doall (o/weights 2 (o/lines 10000 9001)))")
        .has("factor = 2")
        .has("line = {:id 9001, :cents 7}; grams = nil");
    market.err("(k/descend 300)").has("1 (market.kinds/descend 0)").has("287 more frames").has("descend 300)");
}

#[test]
fn a_test_shows_the_calls_of_the_assertion_that_failed() {
    let mut market = Market::open();
    market
        .agent
        .err("trace", json!({"test": "market.orders-test/totals"}))
        .has("1 test, 11 assertions: 1 failure")
        .has("bulk = [{:qty 20, :cents 1}]")
        .has("(discount 20) => 15")
        .lacks("(discount 9)");
    market.among(1, "bulk").has("=> [{:qty 20, :cents 1}]");
    market.agent.err("trace", json!({"test": "throws"})).has("1 (market.orders/line-total {:cents 1})");
    market.agent.err("trace", json!({"test": "market.orders-test/nope"})).has("no such test");
    market.agent.err("trace", json!({})).has("either `code` or `test`");
}

#[test]
fn each_kind_of_function_is_seen_and_works_as_before() {
    let mut market = Market::open();
    let before = market.functions();
    for (traced, seen) in [
        ("(k/greet)", r#"(greet "you") => "hi you""#),
        ("(k/factorial 5 1)", "(market.kinds/factorial 5 1) => 120"),
        ("(k/mean (double-array [1 2 3]))", "(twice 1) => 2"),
        ("(k/price {:kind :book :pages 2})", "per-page = 3"),
        ("(k/area (k/->Square 3))", "side = 3; other = 3"),
        ("(k/areas [\"abc\"])", "width = 3"),
        ("(k/in-parallel [4])", "[on another thread]"),
        ("(k/stepped 4)", "step = 5; n = 4; after = 5"),
        ("(o/apply-rule :discount 11)", "(discount 11) => 15"),
        ("(k/loud 1)", "(market.kinds/loud 1) => \"1\""),
        ("(k/default?)", "=> true"),
        ("(k/overflow 1)", "=> -9223372036854775808"),
        ("(o/total (o/lines 10000 -1))", "more calls of line-total"),
        ("(defn typed [n] (let [half (/ n 2)] (k/twice half))) (typed 4)", "half = 2"),
    ] {
        market.ok(traced).has(seen);
    }
    market.err("(k/in-parallel [1 -1 2])").has("1 (market.kinds/stepped -1)").has("after = 0");
    market.err("(k/twice 1 2)").has("passed to: market.kinds/twice").has("takes [n]");
    market.err("(k/twise 1)").has("Did you mean k/twice?");
    assert_eq!(market.functions(), before);
}

#[test]
fn ns_and_vars_narrow_and_widen() {
    let mut market = Market::open();
    let total = "(o/total (o/lines 1 -1))";
    market.agent.ok("trace", json!({"code": total, "vars": ["market.orders/discount"]})).has("\n1 call traced");
    market
        .agent
        .ok("trace", json!({"code": "(discount 1)", "ns": "market.orders"}))
        .has("(market.orders/discount 1) => 0");
    let library = json!({"code": "(clojure.string/capitalize \"ab\")", "ns": ["clojure.string"]});
    market.agent.ok("trace", library).has("(clojure.string/capitalize \"ab\") => \"Ab\"");
    market.agent.err("trace", json!({"code": total, "vars": ["market.orders/nope"]})).has("there is no var");
    market.agent.err("trace", json!({"code": total, "ns": ["clojure.core"]})).has("cannot be traced");
}

#[test]
fn nothing_lazy_is_realised_and_a_redefinition_is_what_runs() {
    let mut market = Market::open();
    market.agent.value("(def made (atom 0)) (defn endless [] (repeatedly #(swap! made inc)))");
    market.ok("(k/two-of (endless))").has("(1 2 <lazy>)");
    assert_eq!(market.agent.value("@made"), "2");

    market.agent.value("(alter-var-root #'k/sum (fn [old] (def old-sum old) (constantly :replaced)))");
    market.ok("(k/sum [1])").has("(market.kinds/sum [1]) => :replaced");
    market.agent.value("(alter-var-root #'k/sum (constantly old-sum))");
}

#[test]
fn the_app_is_left_as_it_was_however_a_trace_ends() {
    let mut market = Market::open();
    let before = market.functions();
    let ((mut first, first_call), (mut second, second_call)) = (market.hold("one"), market.hold("two"));
    assert_eq!(market.agent.value("[(k/twice 21) (k/price {:kind :book :pages 1}) (k/area \"abc\")]"), "[42 3 4]");
    market.agent.value("(deliver one :go)");
    first.answer(first_call).text.has("\n1 call traced");
    second.ok("interrupt", json!({}));
    second.answer(second_call).text.has("interrupted").has("waiting = :yes");
    assert_eq!(market.functions(), before);

    market.agent.err("trace", json!({"code": "(k/spin 0)", "timeout_ms": 300})).has("timed out");
    wait_until("the timed-out run has ended", || market.functions() == before);

    let (mut killed, _) = market.hold("three");
    killed.process.kill();
    wait_until("the killed server's run has ended", || market.functions() == before);

    let (mut holder, call) = market.hold("four");
    market.agent.value("(def taken k/sum) (intern 'market.kinds 'sum :redefined) (deliver four :go)");
    holder.answer(call);
    assert_eq!(market.agent.value("k/sum"), ":redefined");
    // As `with-redefs` does at its end.
    market.agent.value("(alter-var-root #'k/sum (constantly taken))");
    assert_eq!(market.functions(), before);
}
