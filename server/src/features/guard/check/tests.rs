//! The checker alone. What its output does in a real REPL is tested in tests/e2e/guard.

use super::*;
use pillion_syntax::edn;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

fn checked(text: &str) -> Checked<Vec<Value>> {
    let code = Code::read(text)?;
    let meaning = |name: &String| match KNOWN.get(name.trim_start_matches("clojure.core/")) {
        _ if name == "evil" => Some((Holds::Function, "app/evil".to_owned())),
        Some(known) => {
            let holds = if matches!(known, Known::Macro(_)) { Holds::Macro } else { Holds::Function };
            Some((holds, format!("clojure.core/{}", name.trim_start_matches("clojure.core/"))))
        }
        None => None,
    };
    let symbols = code.symbols.iter().filter_map(|name| Some((name.clone(), meaning(name)?))).collect();
    check(&code, &Names { ns: "user".to_owned(), symbols, ..Names::default() }, Allowed::PureReads)
}

#[test]
fn code_is_printed_afresh() {
    let text = "(->> @evil ; comment\r(map #(let [{:keys [if]} %] #_(evil) [if ::a #\"\\d\"])))";
    assert_eq!(
        checked(text).unwrap()[0].to_string(),
        "(clojure.core/map (clojure.core/fn ([_1] (do (pillion.runtime/heed) (clojure.core/let [{if_2 :if} _1] \
         [if_2 :user/a (clojure.core/re-pattern \"\\\\d\")])))) \
         (pillion.runtime/heeding (clojure.core/deref (pillion.runtime/heeding app/evil))))"
    );
}

#[test]
fn text_cannot_hide_a_form() {
    for text in ["1 ; ends at a lone CR\r(evil)", "(sort-by :a\u{180e}evil [])", "(sort-by :a\u{1c}evil [])"] {
        assert!(checked(text).is_err(), "{text:?}");
    }
}

#[test]
fn depth_is_refused_before_the_stack_runs_out() {
    let steps = " inc".repeat(150);
    let nested = |open: &str, times| format!("{}1{}", open.repeat(times), ")".repeat(times));
    for text in [
        nested("(inc ", 100_000),
        nested("(inc ", 399),
        format!("(-> 1{})", steps.repeat(100)),
        format!("(->> 1{})", format!(" (-> 1{steps})").repeat(50)),
        format!("(-> 1{})", format!(" (->{steps})").repeat(50)),
        format!("(let [{}] 1)", "a 1 ".repeat(10_000)),
    ] {
        assert_eq!(checked(&text).unwrap_err().why, Why::TooComplex);
    }
    for open in ["(map inc ", "(some-> ", "(let [] ", "(apply map inc "] {
        assert!(checked(&nested(open, MAX_DEPTH - 1)).is_ok());
    }
}

/// Text that is often nearly code.
fn soup() -> impl Strategy<Value = String> {
    let words = "evil evil a % & 1 :a ::a :keys :or :as :let \"s\" \\( #\"r\" nil map apply comp into sort get -> ->> \
                 some-> cond-> as-> let fn for if quote var def .a [a] {a}";
    let word = prop::sample::select(Vec::from_iter(words.split(' ').map(String::from)));
    word.prop_recursive(5, 40, 4, |inner| {
        let brackets = [
            "(|)",
            "(|)",
            "(|)",
            "(let [a |)",
            "(map |)",
            "(-> |)",
            "[|]",
            "{|}",
            "#{|}",
            "#(|)",
            "'|",
            "@|",
            "^|",
            "#_|",
        ];
        (prop::sample::select(brackets.to_vec()), prop::collection::vec(inner, 0..4))
            .prop_map(|(brackets, items)| brackets.replace("[a |", "[a evil] |").replace('|', &items.join(" ")))
    })
}

/// Outside quotes, each symbol is a special form, a full name or a new local, and only known names head a list.
fn is_tame(value: &Value) -> bool {
    let is_known =
        |name: &str| KNOWN.contains_key(name.trim_prefix("clojure.core/")) || name.starts_with("pillion.runtime/heed");
    match value {
        Value::Symbol(name) => is_known(name) || name.contains('_') || matches!(&**name, "&" | "app/evil"),
        Value::List(items) => match items.first().and_then(Value::as_symbol) {
            Some("quote") => true,
            head => head.is_none_or(is_known) && items.iter().all(is_tame),
        },
        Value::Vector(items) | Value::Set(items) => items.iter().all(is_tame),
        Value::Map(entries) => entries.iter().all(|(key, value)| is_tame(key) && is_tame(value)),
        other => !matches!(other, Value::Tagged(..) | Value::Regex(_)),
    }
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(6), failure_persistence: None, cases: 5000, ..Config::default() })]

    #[test]
    fn whatever_passes_is_tame_and_reads_back(text in soup()) {
        for form in checked(&text).unwrap_or_default() {
            prop_assert!(is_tame(&form), "{form}");
            match edn::read(&form.to_string()) {
                Ok(again) => prop_assert_eq!(again, form),
                Err(error) => prop_assert!(error.to_string().contains("duplicate"), "{form}: {error}"),
            }
        }
    }
}
