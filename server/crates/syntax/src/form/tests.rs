use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::*;
use crate::reader;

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
fn a_discard_takes_what_the_platform_reads_next() {
    with_first("[#_#?(:cljs a) b #_#?@(:clj [c d]) e]", |form| {
        assert_eq!(texts(form.children_for("clj")), ["d", "e"]);
        assert_eq!(texts(form.children_for("cljs")), ["b"]);
    });
}

#[test]
fn babashka_takes_the_branch_for_clojure() {
    with_first("[#?(:clj a :cljs b) #?(:bb c :clj d)]", |form| assert_eq!(texts(form.children_for("bb")), ["a", "c"]));
}

#[test]
fn one_broken_form_spoils_no_other() {
    for broken in ["(def a (f 1)", "(def a (f (g", "(def a 1))", "(def a [1)", "(def a \"x)"] {
        let text = format!("{broken}\n(def b 2)");
        let tree = Tree::parse(&text).unwrap();
        let names = tree.forms().filter(|form| form.kind() == Kind::List).filter_map(|form| form.child(1));
        assert_eq!(texts(names), ["a", "b"], "{text}");
    }
}

#[test]
fn a_long_form_full_of_faults_has_a_tree_and_only_so_many_faults() {
    let text = format!("[{}\n(b)", "(^)".repeat(100_000));
    let tree = Tree::parse(&text).unwrap();
    assert_eq!(tree.forms().map(Form::kind).collect::<Vec<_>>(), [Kind::Vector, Kind::List]);
    assert_eq!(tree.verdict().faults.len(), reader::MAX_FAULTS + 1);
    assert!(tree.verdict().faults.last().unwrap().kind.is_imbalance());
}

#[test]
fn a_token_of_any_length_keeps_its_span() {
    for length in [1, 126, 127, 128, 70_000] {
        let word = "a".repeat(length);
        with_first(&format!("[{word} b]"), |form| assert_eq!(texts(form.children()), [&word, "b"]));
    }
}

#[test]
fn a_form_is_found_where_it_starts() {
    let tree = Tree::parse("(a ^:m [b] #_c 'd)").unwrap();
    let found = Vec::from_iter((0..18).filter_map(|offset| Some((offset, tree.form_at(offset)?.bare_text()))));
    let expected = [(0, tree.text()), (1, "a"), (3, "[b]"), (4, ":m"), (7, "[b]"), (8, "b"), (15, "'d"), (16, "d")];
    assert_eq!(found, expected);
}

#[test]
fn each_kind_is_stored_as_itself() {
    assert!(Kind::ALL.iter().enumerate().all(|(index, &kind)| kind as usize == index));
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

#[rustfmt::skip]
const FRAGMENTS: &[&str] = &[
    "(", ")", "[", "]", "{", "}", "#{", "#(", "#?(:clj ", "#?@(:clj ", "#:a", "#::", "'", "`", "~", "~@", "@", "#'", "^",
    "#^", "#_", "#=", "#inst", "##Inf", "#", " ", " ", " ", ",", "\n", "\r", "\r\n", ";", "#!", "\"", "\"s\"",
    "#\"\\\n\"", "\\", "\\a", "\\newline", "a", "é", "/", ":", ":k", "::k", "1", "-", "1.5", "%", "nil", "true", "\0",
    "\u{a0}", "\u{2028}", "\u{feff}", "(a b)", "[a]", "{:a 1}", "\n(",
];

/// Well-formed code, in tokens that tree-sitter's grammar cuts as Clojure does.
fn code() -> impl Strategy<Value = String> {
    let one_of = |words: &'static str| prop::sample::select(Vec::from_iter(words.split('|')));
    let token = one_of(r#"a|a.b/c|:k|::s/k|1|-1.5e3|nil|true|"s\""|#"\d"|\a|\newline|##Inf|é"#).prop_map(String::from);
    token.prop_recursive(5, 40, 4, move |form| {
        let gap = one_of(" |, |\n| ; c\r\n| #_ x | #_#_ (x) y ");
        let forms = prop::collection::vec((form.clone(), gap), 0..4);
        let forms =
            forms.prop_map(|forms| String::from_iter(forms.iter().flat_map(|(form, gap)| [form.as_str(), gap])));
        let brackets = one_of("( )|[ ]|{ }|#{ }|#( )|#:n{ }|#::{ }|#?( )|#?@( )|#=( )");
        let marks = one_of("'|`|~ |~@|@|#'|#t |#_ x ");
        let metadata = one_of("|^:m |^T ^{:a 1} |#^\"s\" ; c\n|^:m #_ x ");
        prop_oneof![
            (metadata.clone(), brackets, forms)
                .prop_map(|(meta, pair, forms)| meta.to_owned() + &pair.replace(' ', &forms)),
            (marks, form).prop_map(|(mark, form)| format!("{mark}{form}")),
            metadata.prop_map(|meta| format!("{meta}a")),
        ]
    })
}

/// All that a tree says of each of its forms.
fn describe(tree: &Tree) -> Vec<String> {
    let forms = tree.root().descendants_with_trivia();
    Vec::from_iter(forms.map(|it| format!("{it:?} {:?} {:?} in {:?}", it.bare_span(), it.tag(), it.parent())))
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, cases: 3000, ..Config::default() })]

    #[test]
    fn the_tree_is_the_one_that_tree_sitter_gives(text in code()) {
        let nodes = recover::by_tree_sitter(&text).expect("the grammar takes it");
        let theirs = Tree { nodes, ..Tree::parse(&text).unwrap() };
        prop_assert_eq!(describe(&Tree::parse(&text).unwrap()), describe(&theirs));
    }
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, cases: 20_000, ..Config::default() })]

    /// Any text has a tree that can be walked, and one that reads has the reader's top-level forms.
    #[test]
    fn the_tree_agrees_with_the_reader(fragments in prop::collection::vec(prop::sample::select(FRAGMENTS), 0..9)) {
        let text = fragments.concat();
        let tree = Tree::parse(&text).unwrap();
        for form in tree.root().descendants_with_trivia() {
            drop((form.compact(), form.string(), form.keyword()));
            let around = form.parent().unwrap().span();
            prop_assert!(around.start <= form.span().start && form.span().end <= around.end, "{:?}", text);
        }
        let read = reader::read(&text);
        prop_assert_eq!(tree.verdict().faults.first(), read.as_ref().err());
        if let Ok(spans) = read {
            prop_assert_eq!(tree.error(), None, "{:?}", text);
            // For a reader, a mark before a conditional that gives nothing goes with the next form.
            let forms = Vec::from_iter(tree.forms().map(Form::span));
            prop_assert!(forms == spans || text.contains("#?"), "{:?}", text);
        }
    }
}
