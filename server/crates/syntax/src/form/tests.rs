use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::*;

fn texts<'t>(forms: impl IntoIterator<Item = Form<'t>>) -> Vec<&'t str> {
    forms.into_iter().map(Form::text).collect()
}

fn with_first(text: &str, check: impl FnOnce(Form)) {
    let tree = Tree::parse(text).unwrap();
    assert_eq!(tree.error(), None, "{text}");
    check(tree.forms().next().unwrap());
}

#[test]
fn children_leave_out_comments_discards_and_metadata() {
    with_first("^:a ^{:doc \"d\"} (f ; c\r\n #_#_ x y ^T z)", |form| {
        assert_eq!(texts(form.children()), ["f", "^T z"]);
        assert_eq!(texts(form.children_with_trivia()), ["f", "; c", "#_#_ x y", "^T z"]);
        assert_eq!(texts(form.descendants()), [":a", "{:doc \"d\"}", ":doc", "\"d\"", "f", "^T z", "T"]);
        assert!(form.bare_text().starts_with("(f"));
        assert_eq!(form.meta_value(":doc").unwrap().string().unwrap(), "d");
        assert!(form.meta_value(":a").is_some());
        assert!(form.child(1).unwrap().is_symbol("z"));
        assert_eq!(form.child(1).unwrap().parent(), Some(form));
    });
}

#[test]
fn tags_and_prefixes_are_not_children() {
    for (text, tag, children) in [("#inst \"x\"", "inst", 1), ("#:a{:b 1}", ":a", 2), ("#::{:b 1}", "::", 2)] {
        with_first(text, |form| assert_eq!((form.tag().unwrap().text(), form.children().count()), (tag, children)));
    }
}

#[test]
fn a_lone_cr_ends_a_comment_and_a_bom_is_skipped() {
    assert_eq!(texts(Tree::parse("\u{feff}a ; c\r(b)").unwrap().forms()), ["a", "(b)"]);
    assert_eq!(Tree::parse("").unwrap().forms().count(), 0);
}

#[test]
fn a_token_is_one_form() {
    assert_eq!(texts(Tree::parse(r"true/x 1abc \ab \a\b").unwrap().forms()), ["true/x", "1abc", r"\ab", r"\a", r"\b"]);
}

#[test]
fn names_strings_and_characters_are_decoded() {
    with_first("clojure.core//", |form| assert_eq!(form.symbol().unwrap().in_core(), Some("/")));
    with_first("::s/k", |form| assert_eq!(form.keyword(), Some(Name { namespace: Some("s"), name: "k" })));
    with_first(r#""a\n\"\101\ud83d\ude00""#, |form| assert_eq!(form.string().unwrap(), "a\n\"A😀"));
    with_first(r#""\q""#, |form| assert_eq!(form.string(), None));
    with_first(r"\u0041", |form| assert_eq!(form.char(), Some('A')));
}

#[test]
fn conditionals_are_read_for_a_feature() {
    with_first("[a #?(:clj b :default c) #?@(:cljs [d e])]", |form| {
        assert_eq!(texts(form.children_for("clj")), ["a", "b"]);
        assert_eq!(texts(form.children_for("cljs")), ["a", "c", "d", "e"]);
    });
}

#[test]
fn broken_text_has_a_tree_and_an_error() {
    for text in ["(a", "a)", "\"a", "(a]", "^", "#", "(((("] {
        assert!(Tree::parse(text).unwrap().error().is_some(), "{text}");
    }
}

#[test]
fn a_form_full_of_errors_is_given_up() {
    let text = format!("[{}]\n(b)", "(^)".repeat(100_000));
    let tree = Tree::parse(&text).unwrap();
    assert!(tree.error().is_some());
    assert_eq!(tree.forms().map(Form::kind).collect::<Vec<_>>(), [Kind::Error, Kind::List]);
}

#[test]
fn depth_is_bounded() {
    let nested = |depth| "(".repeat(depth) + &")".repeat(depth);
    assert!(Tree::parse(&nested(MAX_DEPTH)).is_ok());
    assert_eq!(Tree::parse(&nested(100_000)).unwrap_err(), ParseError::TooDeep { offset: MAX_DEPTH });
    assert!(Tree::parse(&("'".repeat(100_000) + "a")).is_err());
}

#[test]
fn compact_text_has_no_layout_or_metadata() {
    with_first("^:m ( a ,^T b ; c\n #_d {:k  \"a  b\"} ' ^:m e #inst  \"1\" #:n {} #(f  %) #?@(:clj [ ]))", |form| {
        assert_eq!(form.compact(), "(a b {:k \"a  b\"} 'e #inst \"1\" #:n{} #(f %) #?@(:clj []))");
    });
}

const FRAGMENTS: &[&str] = &[
    "(",
    ")",
    "[",
    "]",
    "{",
    "}",
    "#{",
    "#(",
    "#?(:clj ",
    "#?@(:clj ",
    "#:a",
    "#::",
    "'",
    "`",
    "~",
    "~@",
    "@",
    "#'",
    "^",
    "#^",
    "#_",
    "#=",
    "#inst",
    "##Inf",
    "#",
    " ",
    " ",
    " ",
    ",",
    "\n",
    "\r",
    "\r\n",
    ";",
    "#!",
    "\"",
    "\"s\"",
    "#\"\\\n\"",
    "\\",
    "\\a",
    "\\newline",
    "a",
    "é",
    "/",
    ":",
    ":k",
    "::k",
    "1",
    "-",
    "1.5",
    "%",
    "nil",
    "true",
    "\0",
    "\u{a0}",
    "\u{2028}",
    "\u{feff}",
    "(a b)",
    "[a]",
    "{:a 1}",
];

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, cases: 20_000, ..Config::default() })]

    /// Whatever reads has a tree, with the reader's top-level forms and the lexer's tokens.
    #[test]
    fn the_tree_agrees_with_the_lexer(fragments in prop::collection::vec(prop::sample::select(FRAGMENTS), 0..9)) {
        let text = fragments.concat();
        let tree = Tree::salvage(&text).unwrap();
        tree.root().descendants().for_each(|form| drop((form.compact(), form.string(), form.keyword())));
        if let Ok(spans) = crate::reader::read(&text) {
            prop_assert_eq!(tree.error(), None, "{:?}", text);
            prop_assert_eq!(tree.forms().map(Form::span).collect::<Vec<_>>(), spans, "{:?}", text);
            for token in crate::lexer::tokens(&text) {
                use crate::lexer::Kind::*;
                let is_a_node = |node: &Node| (node.bare_start as usize..node.end as usize) == token.range();
                let is_a_form = !matches!(token.kind, Open(_) | Close(_) | Prefix(_));
                prop_assert!(!is_a_form || tree.nodes[1..].iter().any(is_a_node), "{:?} in {:?}", token, text);
            }
        }
    }
}
