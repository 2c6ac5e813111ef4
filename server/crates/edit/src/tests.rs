use super::Op::*;
use super::*;

fn edit<'a>(op: Op, target: &'a str, code: &'a str) -> Edit<'a> {
    Edit { op, target: Target { text: target, ..Target::default() }, code }
}

fn run(text: &str, edits: &[Edit]) -> Result<Edited, Reason> {
    apply(&Tree::parse_on(text, Readers::Cljc).unwrap(), edits, &[]).map_err(|mut refusals| refusals.remove(0).reason)
}

/// Each case also holds with CRLF and a byte order mark.
#[track_caller]
fn check(cases: &[(&str, Op, &str, &str, &str)]) {
    let mut wrong = Vec::new();
    for &(text, op, target, code, expected) in cases {
        for save in [str::to_owned, |text: &str| format!("\u{feff}{}", text.replace('\n', "\r\n"))] {
            let got = run(&save(text), &[edit(op, target, code)]).map(|edited| edited.text);
            let expected = if text.contains('\n') { save(expected) } else { save(expected).replace('\r', "") };
            if got.as_ref() != Ok(&expected) {
                wrong.push(format!("{op:?} {target:?} in {:?}\n  got {got:?}\n  not {expected:?}", save(text)));
            }
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn targets_are_names_or_text() {
    check(&[
        ("(defn f [] (f))", Replace, "f", "(def g)", "(def g)"),
        ("(declare f) (defn ^:private f [])", Replace, "defn f", "(def g)", "(declare f) (def g)"),
        ("(s/def ::a int?)", Replace, "::a", "(s/def ::b any?)", "(s/def ::b any?)"),
        ("(ns a.b) (f ns)", Replace, "ns", "(ns c)", "(ns c) (f ns)"),
        ("(defmethod a :x [_]) (defmethod a :y [_])", Delete, "a :y", "", "(defmethod a :x [_])"),
        ("(defmethod m/a [:x  :y] [_]) 1", Delete, "defmethod a [:x :y]", "", "1"),
        ("(comment (def a 1))", Replace, "a", "(def a 2)", "(comment (def a 2))"),
        ("#?(:clj (def a 1))", Replace, "a", "(def a 2)", "#?(:clj (def a 2))"),
        ("#_(def a 0) (def a 1)", Replace, "a", "(def a 2)", "#_(def a 0) (def a 2)"),
        ("(f (g  a,\n ; why\n b) \"(g a b)\")", Replace, "( g a b )", "x", "(f x \"(g a b)\")"),
        ("(f \"a b\" \"a  b\")", Replace, "\"a  b\"", "x", "(f \"a b\" x)"),
        ("(f \"a\n     b\")", Replace, "\"a\nb\"", "x", "(f x)"),
        ("[port :port port-x]", Replace, "port", "x", "[x :port port-x]"),
        ("{:a 1, :b 2}", Replace, ":b 2", ":c 3", "{:a 1, :c 3}"),
        ("(do (let [a 1] a) (let [b 2] b))", Replace, "(let [b ...)", "2", "(do (let [a 1] a) 2)"),
        ("(f #_(g) a)", Delete, "#_(g)", "", "(f a)"),
        (";; old\n(f)\n", Replace, ";; old", ";; new", ";; new\n(f)\n"),
    ]);
}

#[test]
fn metadata_and_marks_stay_with_their_form() {
    check(&[
        ("^:a (def x 1)", Replace, "x", "(def x 2)", "^:a (def x 2)"),
        ("^:a (def x 1)", Replace, "x", "^:b (def x 2)", "^:b (def x 2)"),
        ("^:a (def x 1)", Replace, "^:a (def x 1)", "(def x 2)", "(def x 2)"),
        ("^:a\n(def x 1)\n", InsertBefore, "x", "(f)", "(f)\n\n^:a\n(def x 1)\n"),
        ("(def ^:private x 1)", Delete, ":private", "", "(def x 1)"),
        ("(f '(a) @b)", Delete, "(a)", "", "(f @b)"),
        ("(f @b)", InsertBefore, "b", "a", "(f a @b)"),
        ("#?(:clj (def a 1)\n   :cljs (def b 2))", Delete, "a", "", "#?(:cljs (def b 2))"),
        ("#?(:clj (def a 1))\n(f)\n", Delete, "a", "", "(f)\n"),
        ("#?(:clj (def a 1))\n", InsertAfter, "a", "(f)", "#?(:clj (def a 1))\n\n(f)\n"),
        ("#?(:clj (def a 1))", InsertAfter, "a", ":cljs (f)", "#?(:clj (def a 1) :cljs (f))"),
    ]);
}

#[test]
fn comments_stay_with_their_form() {
    let text = "(a)\n\n;;; Part\n;; On b.\n(def b) ; too\n\n(c)\n";
    check(&[
        (text, Replace, "b", "(def x)", "(a)\n\n;;; Part\n;; On b.\n(def x) ; too\n\n(c)\n"),
        (text, Replace, "b", ";; On x.\n(def x)", "(a)\n\n;;; Part\n;; On x.\n(def x) ; too\n\n(c)\n"),
        (text, InsertBefore, "b", "(x)", "(a)\n\n;;; Part\n(x)\n\n;; On b.\n(def b) ; too\n\n(c)\n"),
        (text, InsertAfter, "b", "(x)", "(a)\n\n;;; Part\n;; On b.\n(def b) ; too\n\n(x)\n\n(c)\n"),
        (text, Delete, "b", "", "(a)\n\n;;; Part\n\n(c)\n"),
        ("(a) ; on a\n(b)\n", Delete, "(b)", "", "(a) ; on a\n"),
        ("(f a ; on a\n   b)\n", Delete, "b", "", "(f a ; on a\n   )\n"),
        ("  (f a b)\n", Replace, "a", "x ; why", "  (f x ; why\n  b)\n"),
    ]);
}

#[test]
fn tokens_never_fuse() {
    check(&[
        ("[a(b)c]", Replace, "(b)", "x", "[a x c]"),
        ("`~a", Replace, "a", "@b", "`~ @b"),
        ("#js{}", Replace, "{}", "x", "#js x"),
        ("'a", Replace, "a", "b", "'b"),
        ("[a(b)c]", Delete, "(b)", "", "[a c]"),
        (r"[\, b]", Delete, "b", "", r"[\,]"),
    ]);
}

#[test]
fn deletions_leave_no_gap() {
    check(&[
        ("(a)\n\n(b)\n\n(c)\n", Delete, "(a)", "", "(b)\n\n(c)\n"),
        ("(a)\n\n(b)\n\n(c)\n", Delete, "(b)", "", "(a)\n\n(c)\n"),
        ("(a)\n\n(b)\n\n(c)\n", Delete, "(c)", "", "(a)\n\n(b)\n"),
        ("(a)\n\n(b)", Delete, "(b)", "", "(a)"),
        ("(a)\n", Delete, "(a)", "", ""),
        ("{:a 1,\n :b 2}", Delete, ":b 2", "", "{:a 1}"),
        ("{:a 1,\n :b 2}", Delete, ":a 1", "", "{:b 2}"),
        ("(when a\n  (b)\n  (c))", Delete, "(b)", "", "(when a\n  (c))"),
        ("(f a\n  b)", Delete, "a", "", "(f\n  b)"),
    ]);
}

#[test]
fn insertions_follow_the_layout() {
    check(&[
        ("(f a b)", InsertAfter, "a", "x", "(f a x b)"),
        ("(do\n  (a)\n  (b))", InsertAfter, "(b)", "(x)", "(do\n  (a)\n  (b)\n  (x))"),
        ("(let [a 1\n      b 2])", InsertBefore, "a 1", "x 0", "(let [x 0\n      a 1\n      b 2])"),
        ("(comment\n  (a)\n\n  (b))", InsertAfter, "(a)", "(x)", "(comment\n  (a)\n\n  (x)\n\n  (b))"),
        ("(ns a\n  (:require [b]))", Append, "(:require ...)", "[c]", "(ns a\n  (:require [b]\n            [c]))"),
        ("{:a 1\n :b 2}", Append, "{:a ...}", ":c 3", "{:a 1\n :b 2\n :c 3}"),
        ("(f [])", Append, "[]", "x", "(f [x])"),
        ("(a) ; c\n", Append, "", "(b)\n", "(a) ; c\n\n(b)\n"),
        ("(a)\n(b)", Append, "", "(c)", "(a)\n(b)\n\n(c)"),
        ("", Append, "", "(a)", "(a)\n"),
    ]);
}

#[test]
fn nothing_comes_between_a_key_and_its_value() {
    check(&[
        ("{:a 1\n :b 2}", InsertAfter, ":a", ":c 3", "{:a 1\n :c 3\n :b 2}"),
        ("{:a 1\n :b '(f)}", InsertBefore, "(f)", ":c 3", "{:a 1\n :c 3\n :b '(f)}"),
        ("(let [a (f)] 1)", InsertAfter, "a", "b 2", "(let [a (f) b 2] 1)"),
        ("(let [a (f)] 1)", InsertBefore, "(f)", "b 2", "(let [b 2 a (f)] 1)"),
        ("(f [a b])", InsertAfter, "a", "c d", "(f [a c d b])"),
        ("{:a}", InsertAfter, ":a", "1", "{:a 1}"),
        ("{:a\n (f)}", InsertBefore, "(f)", ";; why", "{:a\n ;; why\n (f)}"),
    ]);
}

#[test]
fn a_method_may_have_the_name_of_a_definer() {
    check(&[("(defprotocol P)", Append, "P", "(define [x])", "(defprotocol P (define [x]))")]);
}

#[test]
fn dots_that_are_code_are_written() {
    check(&[
        ("(def q [])", Replace, "q", "(def q '[:find [?e ...]])", "(def q '[:find [?e ...]])"),
        ("(def q [])", Replace, "q", "(def q (f '... '(?e ...) #_(g ...)))", "(def q (f '... '(?e ...) #_(g ...)))"),
        ("(comment (f))", Replace, "(comment (f))", "(comment (g ...))", "(comment (g ...))"),
        ("(match x)", Append, "(match x)", "(!xs ...)", "(match x (!xs ...))"),
        ("(match (!xs ...) (a))", Replace, "(a)", "(!ys ...)", "(match (!xs ...) (!ys ...))"),
    ]);
}

#[test]
fn code_is_shifted_to_its_column_and_strings_are_not() {
    let (text, expected) = ("(do\n    (a))", "(do\n    (when \"x\n y\"\n\n      (b)))");
    check(&[
        (text, Replace, "(a)", "(when \"x\n y\"\n\n  (b))", expected),
        (text, Replace, "(a)", "(when \"x\r\n y\"\r\n\r\n      (b))\r\n", expected),
        (text, Replace, "(a)", "\n        (when \"x\n y\"\n\n          (b))", expected),
        (text, Replace, "(a)", "(merge x\n       y)", "(do\n    (merge x\n           y))"),
        (text, Replace, "(a)", "[abc 1\n     d 2]", "(do\n    [abc 1\n     d 2])"),
        (text, Replace, "(a)", "(b)\n(c)", "(do\n    (b)\n    (c))"),
        (text, Replace, "(a)", "(b)\n    (c)", "(do\n    (b)\n    (c))"),
        ("(do\n\t(a))", Replace, "(a)", "(b\n c)", "(do\n\t(b\n\t c))"),
        ("(é (a))\n", Replace, "(a)", "(b\n c)", "(é (b\n    c))\n"),
        ("(a)\n", Replace, "(a)", " (when b\n  c)", "(when b\n  c)\n"),
    ]);
}

#[test]
fn a_broken_text_can_be_mended() {
    let unclosed = "(ns a)\n\n;; On f.\n(defn f [x]\n  (inc x)\n\n;; On g.\n(defn g [] \"g\")\n";
    let mended = &unclosed.replace("(inc x)", "(inc x))");
    check(&[
        (unclosed, Replace, "f", "(defn f [x]\n  (inc x))", mended),
        (unclosed, Replace, "(inc x)", "(inc x))", mended),
        (&unclosed.replace("(inc x)", "(inc x)))"), Replace, "(inc x)))", "(inc x))", mended),
        (&unclosed.replace("(inc x)", "(inc x]))"), Replace, "defn f", "(defn f [x]\n  (inc x))", mended),
        (&unclosed.replace("(inc x)", "(inc \"x))"), Replace, "f", "(defn f [x]\n  (inc x))", mended),
        ("(a)\n)\n(b)\n", Replace, "(a))", "(a)", "(a)\n(b)\n"),
        ("(def a {:b})\n", Replace, "{:b}", "{:b 1}", "(def a {:b 1})\n"),
    ]);
    assert!(matches!(run(unclosed, &[edit(Delete, "g", "")]), Err(Reason::StillBroken(_))));
    let halfway = run("(def a (\n(def b (\n", &[edit(Replace, "a", "(def a)")]).unwrap();
    assert_eq!((halfway.text.as_str(), halfway.fault.unwrap().line), ("(def a)\n(def b (\n", 2));
}

#[test]
fn what_would_break_or_lose_code_is_refused() {
    let text = "(defn f [x] {:a (g x)})\n#?(:clj (def c 1)) [#_#_ a b d]";
    let refusal = |op, target, code| format!("{:?}", run(text, &[edit(op, target, code)]).unwrap_err());
    for (op, target, code, reason) in [
        (Replace, "", "(a)", "NoTarget"),
        (Replace, "f", " ", "NoCode"),
        (Delete, "f", "(a)", "NeedlessCode"),
        (Replace, "f", "(a \"b)", "Unbalanced"),
        (Replace, "f", "(defn f [x]", "Truncated"),
        (Replace, "f", "(defn f\n  \"Doc.\"\n  [x]\n", "Truncated"),
        (Replace, "f", "(defn f [x]\n  (let [y (inc x)]", "Truncated"),
        (Replace, "f", "(defn f [x]\n  (when (pos? x)", "Truncated"),
        (Replace, "f", "(defn f\n  ([] 1)\n  ([x]", "Truncated"),
        (Replace, "f", "(defn f [x]\n  (+ x", "Truncated"),
        (Replace, "f", "(a 1x)", "Unreadable"),
        (Replace, "f", "new-name", "NotADefinition"),
        (Replace, "f", "{:a 1}", "NotADefinition"),
        (Replace, "g", "(defn g [])", "NoMatch"),
        (Delete, "g", "", "NoMatch"),
        (Replace, "(defn f [x]", "(defn f [y]", "NoMatch"),
        (Replace, "(defn f ...)", "(defn h ...)", "Abbreviated"),
        (Replace, "f", "(defn f [x y]\n  ;; as before\n  ...)", "Abbreviated"),
        (Append, "f", "(defn h [])", "NestsADefinition"),
        (Delete, "#_ a b", "", "NoMatch"),
        (Replace, "c", "(def c 1) (def d 2)", "ArmTakesOneForm"),
        (Append, ":a", "1", "NotACollection"),
        (Delete, ":a", "", "WouldNotRead"),
    ] {
        assert!(refusal(op, target, code).starts_with(reason), "{target}: {}", refusal(op, target, code));
    }
    for inner in [edit(Replace, "(g x)", "1"), edit(InsertAfter, "[x]", "1"), edit(Append, "f", "1")] {
        assert_eq!(run(text, &[edit(Delete, "f", ""), inner]).unwrap_err(), Reason::Overlaps(0));
    }
}

#[test]
fn every_suggested_retry_finds_its_candidate() {
    let long = format!("(vector {})", "argument ".repeat(40));
    let text = format!(
        "(defn handler [x] (inc x) (inc x))\n(defmethod area :circle [c]\n  (inc x))\n\
         (defmethod area :square [s] {{:port 80}})\n(comment (defn handler []) {long})\n(testing \"it\" (is #(pos? %)))"
    );
    let misspelt = long.replace("vector", "vectr");
    for (target, first) in [
        ("(inc x)", "(inc x) (inc x))"),
        ("handler", "(defn handler [x]"),
        ("area", "(defmethod area :circle"),
        ("handlr", "(defn handler [x]"),
        ("defn- handler", "(defn handler [x]"),
        ("(defn handler", "(defn handler [x]"),
        ("area :squar", "(defmethod area :square"),
        ("(inc y)", "(inc x)"),
        ("(pos? %)", "#(pos? %)"),
        (":port 8080", ":port 80"),
        ("testing \"it\"", "(testing"),
        (&misspelt, "(vector argument"),
    ] {
        let (Reason::NoMatch(candidates) | Reason::Several { candidates, .. }) =
            run(&text, &[edit(Delete, target, "")]).unwrap_err()
        else {
            panic!("no candidates for {target}")
        };
        assert!(candidates[0].excerpt.starts_with(first), "{target}: {candidates:?}");
        for Candidate { target, position, needs_column, .. } in &candidates {
            let column = needs_column.then_some(position.column);
            let target = Target { text: target, line: Some(position.line), column, ..Target::default() };
            let edited = run(&text, &[Edit { op: Replace, target, code: "(:found) (:it)" }]).unwrap().text;
            assert_eq!(pillion_syntax::position::Position::of(&edited, edited.find("(:found").unwrap()), *position);
        }
    }
}

#[test]
fn a_line_only_breaks_ties_and_all_takes_every_match() {
    let at = |text, line, all| {
        let target = Target { text, line, all, ..Target::default() };
        run("(a 1)\n(a\n 1)\n(b)", &[Edit { op: Replace, target, code: "x" }]).ok().map(|edited| edited.text)
    };
    assert_eq!(at("(b)", Some(1), false).unwrap(), "(a 1)\n(a\n 1)\nx");
    assert_eq!(at("(a 1)", Some(3), false).unwrap(), "(a 1)\nx\n(b)");
    assert_eq!(at("(a 1)", Some(4), false), None);
    assert_eq!(at("(a 1)", None, true).unwrap(), "x\nx\n(b)");
}

#[test]
fn edits_around_one_form_keep_their_order() {
    let edits = [
        edit(InsertAfter, "b", "(y)"),
        edit(Delete, "b", ""),
        edit(InsertAfter, "b", "(z)"),
        edit(InsertBefore, "b", "(x)"),
        edit(Delete, "(a)", ""),
    ];
    assert_eq!(run("(a)\n\n;; On b.\n(def b)\n", &edits).unwrap().text, "(x)\n\n(y)\n\n(z)\n");
}

#[test]
fn the_readers_of_the_file_judge_the_edited_text() {
    let on = |readers| apply(&Tree::parse_on("[a]", readers).unwrap(), &[edit(Replace, "a", "#?(:clj 1)")], &[]);
    assert_eq!(on(Readers::Cljc).unwrap().text, "[#?(:clj 1)]");
    assert!(matches!(on(Readers::Clj).unwrap_err()[0].reason, Reason::WouldNotRead { .. }));
}

#[test]
fn a_target_with_countless_matches_is_refused() {
    let text = format!("[{}]", "1 ".repeat(MAX_MATCHES + 1));
    assert_eq!(run(&text, &[edit(Delete, "1", "")]).unwrap_err(), Reason::Countless);
}
