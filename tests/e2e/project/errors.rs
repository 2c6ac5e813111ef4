//! `explain_error`, on traces that Clojure throws during the test.

use super::client;
use crate::harness::*;

const WAYS: [&str; 5] = ["jvm", "data", "repl", "pst", "test"];

/// Code, and words of the advice for what it throws.
const CLASSICS: &[(&str, &str)] = &[
    ("(split-up/bill {:id 7 :total 1} [{:shares 0}])", "A divisor is zero"),
    ("(ports/post! (split-up/->EmptyBook) 1 2)", "A divisor is zero"),
    ("(require 'ledger.broken)", "The workspace defines average in src/ledger/accounts/report.clj"),
    ("(strs/trim \"\")", "strs is neither an alias"),
    ("(split-up/nothing)", "has no nothing"),
    ("(clojure.core/spread [])", "is private"),
    ("(require 'ledger.no-such)", "has ledger/no_such.clj"),
    ("(Nothing.)", "not imported"),
    ("(require 'ledger.loop)", "require each other"),
    ("(split-up/bill 1)", "split-up/bill was called with 1 arguments"),
    ("(#([%]) 1)", "often #([...])"),
    ("(1 2)", "A java.lang.Long was called as a function"),
    ("(inc \"1\")", "Arithmetic or a comparison got a java.lang.String"),
    ("(assoc (map inc [1]) 0 1)", "got a clojure.lang.LazySeq"),
    ("(swap! {} inc)", "no reference"),
    ("(clojure.string/trim 1)", "where a java.lang.CharSequence is needed"),
    ("(first 1)", "where a collection is needed"),
    ("(let [[a] {:a 1}] a)", "Destructuring"),
    ("(inc (:a {}))", "nil reached"),
    ("(inc Long/MAX_VALUE)", "64 bits"),
    ("(/ 1M 3)", "with-precision"),
    ("(nth [] 1)", "past the end"),
    ("(Long/parseLong \"\")", "not a number"),
    ("(defmulti area :shape) (area {:shape :box})", "area has no method for :box"),
    ("(ports/balance nil 1)", "is a nil"),
    ("(case 1 2 3)", "no clause"),
    ("(.nothing \"\" 1)", "no such member"),
    ("(declare later) (later)", "has no value"),
    ("(map and [1])", "is passed as if it were a function"),
    ("(fn [] (inc (recur)))", "the last thing"),
    ("((fn f [] (inc (f))))", "Recursion without an end"),
    ("(inc 1", "balance_brackets"),
    ("{:a}", "A key has no value"),
    ("#{1 1}", "has 1 twice"),
    ("(conj {} [1])", "takes [key value] pairs"),
    ("(let [a] a)", "clojure.core/let has the wrong shape"),
    ("(binding [inc dec])", "not dynamic"),
    ("(alias 'ports 'clojure.string)", "the old meaning of ports"),
    ("(assert (pos? 0))", "is false: (pos? 0)"),
    ("(doall (with-open [in (clojure.java.io/reader \"deps.edn\")] (line-seq in)))", "with-open"),
];

#[test]
fn real_traces_are_explained_however_they_were_printed() {
    let project = Project::sample("ledger");
    project.write("src/ledger/broken.clj", "(ns ledger.broken)\n\n(defn f [xs]\n  (average xs))\n");
    project.write("src/ledger/loop.clj", "(ns ledger.loop (:require ledger.pool))");
    project.write("src/ledger/pool.clj", "(ns ledger.pool (:require ledger.loop))");
    project.write("cases.edn", json!(Vec::from_iter(CLASSICS.iter().map(|(code, _)| code))).to_string());
    project.write("throw.clj", include_str!("throw.clj"));
    let java = ["-XX:TieredStopAtLevel=1", "-cp", &format!("src:{}", Nrepl::clojure()), "clojure.main", "throw.clj"];
    finish(project.command(Nrepl::java()).args(java), "").ok();

    let mut agent = client(&project, "inspect");
    let trace = |case: usize, way: &str| project.read(format!("traces/{case}.{way}"));
    let mut explain = |trace: String| agent.ok("explain_error", json!({"trace": trace}));
    let mut wrong = Vec::new();
    for (case, (code, advice)) in CLASSICS.iter().enumerate() {
        for way in WAYS {
            let text = explain(trace(case, way));
            wrong.extend((!text.contains(advice)).then(|| format!("{code}, as {way}:\n{text}\n")));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));

    let thrower = "innermost first:\n  ledger.billing.split-up/share-out! (src/ledger/billing/split_up.clj:7)\n    (/ total people)))";
    for way in WAYS {
        explain(trace(0, way)).has("ArithmeticException: ").has(thrower);
        explain(trace(2, way)).has("ledger.broken/f (src/ledger/broken.clj:4)\n    (average xs))");
    }
    for way in ["jvm", "data", "pst", "test"] {
        explain(trace(0, way))
            .has("ExceptionInfo: cannot bill")
            .has("{:order 7}")
            .has("ledger.billing.split-up/bill/fn (src/ledger/billing/split_up.clj:12)")
            .lacks("split_up.clj:4)");
    }
    explain(trace(1, "jvm")).has("ledger.billing.split-up/EmptyBook/post! (src/ledger/billing/split_up.clj:21)");

    let clean = explain(trace(0, "jvm"));
    clean.has("Root cause: java.lang.ArithmeticException: Divide by zero\nWrapped in: clojure.lang.ExceptionInfo");
    assert_eq!(explain(format!("\u{feff}{}", trace(0, "jvm").replace('\n', " \r\n"))), clean);
    assert_eq!(
        explain(format!("12:00 ERROR billing - it failed\n\x1b[31m{}\x1b[0m12:01 INFO on", trace(0, "jvm"))),
        clean
    );
    assert_eq!(explain(json!({"level": "error", "stack": trace(0, "jvm")}).to_string()), clean);
    explain(trace(0, "repl")).has("Root cause: ArithmeticException: Divide by zero\n");
    explain(format!("Exception in thread \"main\" {}", trace(2, "jvm"))).has("(src/ledger/broken.clj:4)");
    assert_eq!(explain(format!("; {}", trace(0, "jvm").replace('\n', "\n; "))), clean);
    let data = trace(0, "data");
    explain(data[..data.find("mapv").unwrap()].to_owned()).has(thrower);

    let source = "src/ledger/billing/split_up.clj";
    project.write(source, format!("{}{}", ";;\n".repeat(10), project.read(source)));
    explain(trace(0, "jvm")).has("The file has changed since it was loaded: share-out! is now at line 14.");
    agent.err("explain_error", json!({"trace": "it does not work"})).has("No exception found");
}
