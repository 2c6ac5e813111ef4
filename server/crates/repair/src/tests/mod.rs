//! Repairs as data. In a case, `«x»` was lost from the text and `‹x›` was typed in error.

mod properties;

use super::{NoteKind, Outcome, repair};

/// `case` without what lies between one pair of marks, and without the marks.
fn without(case: &str, open: char, close: char) -> String {
    let kept = case.split(open).map(|part| part.split_once(close).map_or(part, |(_, after)| after));
    kept.collect::<String>().replace(['«', '»', '‹', '›'], "")
}

#[track_caller]
fn assert_repairs(cases: &[&str]) {
    let is_missed = |case: &&&str| !matches!(repair(&without(case, '«', '»')), Outcome::Repaired(repair) if repair.text == without(case, '‹', '›'));
    let missed: Vec<_> = cases.iter().filter(is_missed).map(|case| (case, repair(&without(case, '«', '»')))).collect();
    assert!(missed.is_empty(), "{missed:#?}");
}

#[test]
fn miscounted_closers() {
    assert_repairs(&[
        "(+ 1 2«)»",
        "(println \"hi\")‹))›",
        "(defn f [x] (+ x 1)«)»",
        "(foo (bar 1 2)«)»",
        "(map inc [1 2 3«]»)",
        "{:a 1 :b [1 2«]»}",
        "(defn f [x]\n  (let [a (inc x«)»\n        b (dec x)]\n    (* a b)))",
        "(defn f [x]\n  (when x\n    (println x)‹)›\n    (inc x)))",
        "(defn f [xs]\n  (doseq [x xs]\n    (when x\n      (let [y (inc x)]\n        (if y\n          (prn {:y [y«]}))))))»\n",
        "(defn f [x]\n  (inc x))\n‹)›\n",
        "(comment\n  (foo 1«)»\n  )",
    ]);
}

#[test]
fn shapes_decide_where_indentation_cannot() {
    assert_repairs(&[
        "(defn f [x«]» (+ x 1))",
        "(let [x 1«]» (inc x))",
        "(if (> x 1«)» :a :b)",
        "(->> xs (map inc«)» (filter odd?))",
        "(assoc m :n (count xs«)» :k 2)",
        "(map (fn [x] (inc x))‹)› xs)",
        "{:a (inc x«)» :b 2}",
        "(defn area [w] w)\n(defn f [a b]\n  (g (area a«)» b))",
        "(defn area [w h] w)\n(defn f [a b]\n  (g (area a b))«)»",
    ]);
}

#[test]
fn openers_and_wrong_kinds() {
    assert_repairs(&[
        "«(»defn f [x]\n  (inc x))",
        "(defn f «[»x y]\n  (+ x y))",
        "(defn f [x]\n  «(»when x\n    (inc x)))",
        "(map #«(»inc %) xs)",
        "(reduce f «[»] xs)",
        "(into #«{»} xs)",
        "(defn f [x]\n  ‹(›(let [y x]\n    y))",
        "(let ‹(›«[»a 1\n      b 2]\n  (+ a b))",
        "(def m {:a 1 :b 2‹)›«}»)",
        "(let [a (inc 1‹])›«)]»\n  a)",
    ]);
}

#[test]
fn only_broken_forms_are_touched() {
    assert_repairs(&[
        "(defn a []\n  (f 1)«)»\n\n(defn odd []\n(g\n    2)\n      3)\n\n(defn b []\n  (f 2))‹)›\n\n(defn c [x«]»\n  x)\n",
        "(def a 1«)»\n(def b 2)\n(def c 3«)»\n",
        "(defn f [x]\n  (inc x)«)»\n\n(comment\n\n(f 1)\n(f 2)\n\n)\n",
        "#?(:clj\n(defn f [x]\n  (inc x)))\n\n(defn g [x]\n  (dec x))‹)›\n",
        "(defn f [x] ; it's \"odd (\n  (str \\( \"(\" #\"[(]\" #_(x) x)«)» ; )\n",
        "\u{feff}(defn f [x]\r\n\t(inc x)«)»\r\n\r\n(def é 1)\r\n",
        "(defn f [x]\r  (inc x)«)» ; one\r(def b 1)",
    ]);
}

#[test]
fn a_repair_that_would_join_two_tokens_is_never_offered() {
    for text in ["(f a]b)", "(f a)b)", "(f \\"] {
        match repair(text) {
            Outcome::Repaired(repair) => assert!(!repair.text.contains("ab") && !repair.text.ends_with("\\)")),
            Outcome::Declined { rivals, .. } => assert!(rivals.iter().all(|rival| !rival.text.contains("ab"))),
            other => panic!("{text}: {other:?}"),
        }
    }
}

#[test]
fn close_rivals_are_declined_and_shown() {
    let Outcome::Declined { fault, rivals } = repair("(+ (f a b c)") else { panic!("not declined") };
    assert_eq!((fault.line, fault.column), (1, 1));
    assert!((2..=3).contains(&rivals.len()));
    assert!(rivals.iter().any(|rival| rival.text == "(+ (f a b) c)"));
}

#[test]
fn a_missing_quote_is_placed_where_it_went_missing() {
    for (text, line) in [
        ("(def a \"x\")\n(def b \"y)\n(def c \"z\")\n(def d \"w\")", 2),
        ("(def a \"x\")\n(def b y\")\n(def c \"z\")", 2),
        ("(defn f\n  \"One\n  two.\"\n  [])\n(defn g\n  \"Three\n  [x]\n  (str \" \" x))", 6),
        ("(def a \"x\")\n(defn f [s]\n  (replace s \"& \"&amp;\"))\n", 3),
        ("(def a \"x\")\n(re-find #\"a+ s)", 2),
    ] {
        assert!(matches!(repair(text), Outcome::UnclosedString(at) if at.line == line), "{text}: {:?}", repair(text));
    }
}

#[test]
fn indentation_that_contradicts_balanced_brackets_draws_a_note() {
    let notes = |text| match repair(text) {
        Outcome::Valid { notes } => Vec::from_iter(notes.iter().map(|note| (note.line, note.kind, note.form.line))),
        other => panic!("{text}: {other:?}"),
    };
    assert_eq!(notes("(defn a []\n  (f 1)\n\n(defn b []\n  (f 2)))"), [(4, NoteKind::Inside, 1)]);
    assert_eq!(notes("(let [a (f 1\n      b 2)]\n  b)"), [(2, NoteKind::Inside, 1)]);
    assert_eq!(notes("(defn f [x]\n  (when x)\n    (g x))"), [(3, NoteKind::Outside, 2)]);
    assert_eq!(notes("(defn f [x])\n  (g x)"), [(2, NoteKind::Outside, 1)]);
    for customary in [
        "(comment\n(f 1)\n)",
        "(def m {\n  :a 1})",
        "(cond\n  (odd? x)\n    (f x)\n  :else\n    (g x))",
        "(throw (ex-info\n  \"no\" {}))",
        "(defn f [x]\n\t(when x\n\t\t(g x)))",
    ] {
        assert_eq!(notes(customary), [], "{customary}");
    }
}

#[test]
fn absurd_input_gets_an_answer() {
    for text in ["(".repeat(100_000), ")".repeat(100_000), "(]".repeat(50_000)] {
        assert!(matches!(repair(&text), Outcome::Declined { .. }));
    }
    assert_eq!(repair(&("[".repeat(100_000) + &"]".repeat(100_000))), Outcome::Valid { notes: Vec::new() });
    assert_eq!(repair(&" ".repeat(super::MAX_BYTES + 1)), Outcome::PastLimit);
}

#[test]
fn a_long_collection_keeps_the_opener_that_it_was_given() {
    let rows = "(f 1)\n ".repeat(500);
    assert_repairs(&[&format!("[{rows}(f 2)«]»"), &format!("(g {}(f 2)«)»", rows.replace('\n', "\n  "))]);
}

#[test]
fn a_repair_that_leaves_a_misshapen_form_is_no_answer() {
    let odd = "(def m {:a 1\n        :b 2\n        :c)\n";
    assert!(matches!(repair(odd), Outcome::Declined { rivals, .. } if !rivals.is_empty()));
}
