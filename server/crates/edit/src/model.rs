//! Random batches of edits on random texts, against a model that only knows lists of tokens.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::target::words;
use super::*;

/// Every form holds a number of its own, so that its text finds it and nothing else.
#[derive(Clone, Debug)]
struct Item {
    gap: &'static str,
    mark: &'static str,
    shape: (&'static str, &'static str),
    children: Option<Vec<Item>>,
    edit: Option<(Op, &'static str)>,
}

const GAPS: &[&str] = &[" ", "  ", ", ", "\n", "\n  ", "\n\n", " \n\t", " ; after )\n", "\n;; above \"\n", " #_(no) "];
const MARKS: &[&str] = &["", "", "", "'", "@"];
const ATOMS: &[(&str, &str)] = &[("s", ""), (":k", "é"), ("\"a\n ;", " \""), ("#\"(", "\""), ("1", "")];
const BRACKETS: &[(&str, &str)] = &[("(f", ")"), ("[v", "]"), ("^:m (g", " )"), ("(defn d", "\n)")];
const CODES: &[&str] = &["x", "(x\n  y)", "[\"p\n q\"]", "(x) ; why", ";; how\n(x)", "\\;", "(x) (y)"];
const OPS: &[Op] = &[Op::Replace, Op::InsertBefore, Op::InsertAfter, Op::Delete, Op::Append];

fn items() -> impl Strategy<Value = Vec<Item>> {
    use prop::sample::select;
    let item = |shapes, children: BoxedStrategy<Option<Vec<Item>>>| {
        let edit = prop::option::weighted(0.3, (select(OPS), select(CODES)));
        (select(GAPS), select(MARKS), select(shapes), children, edit)
            .prop_map(|(gap, mark, shape, children, edit)| Item { gap, mark, shape, children, edit })
    };
    let tree = item(ATOMS, Just(None).boxed()).prop_recursive(3, 24, 4, move |inner| {
        item(BRACKETS, prop::collection::vec(inner, 0..4).prop_map(Some).boxed())
    });
    prop::collection::vec(tree, 1..6)
}

#[derive(Default)]
struct Model {
    text: String,
    /// The expected code, with a line for each piece.
    expected: String,
    edits: Vec<(Op, String, &'static str)>,
    /// The forms that no edit touches.
    untouched: Vec<String>,
    forms: usize,
}

impl Model {
    fn write(&mut self, item: &Item, is_doomed: bool) {
        self.forms += 1;
        let edit = item.edit.filter(|(op, _)| !is_doomed && (*op != Op::Append || item.children.is_some()));
        let (op, code) = (edit.map(|(op, _)| op), edit.map_or("", |(_, code)| code));
        let goes = is_doomed || matches!(op, Some(Op::Replace | Op::Delete));
        let own = |wanted: Op| if op == Some(wanted) { code } else { "" };
        let (opening, closing) = (format!("{}{}", item.shape.0, self.forms), item.shape.1);
        let edits_before = self.edits.len();

        self.expect(!is_doomed, &[item.gap, own(Op::InsertBefore)]);
        self.expect(!is_doomed && op != Some(Op::Delete), &[item.mark, own(Op::Replace)]);
        self.text.extend([item.gap, item.mark]);
        let start = self.text.len();
        self.text.push_str(&opening);
        match &item.children {
            Some(children) => {
                self.expect(!goes, &[&opening]);
                children.iter().for_each(|child| self.write(child, goes));
                self.expect(!goes, &[own(Op::Append), closing]);
            }
            None => self.expect(!goes, &[&(opening + closing)]),
        }
        self.text.push_str(closing);
        self.expect(true, &[own(Op::InsertAfter)]);

        let text = self.text[start..].to_owned();
        if !goes && self.edits.len() == edits_before && op != Some(Op::Append) {
            self.untouched.push(text.clone());
        }
        self.edits.extend(op.map(|op| (op, text, if op == Op::Delete { "" } else { code })));
    }

    fn expect(&mut self, stays: bool, pieces: &[&str]) {
        self.expected.extend(pieces.iter().filter(|_| stays).flat_map(|piece| [piece, "\n"]));
    }
}

proptest! {
    #![proptest_config(Config { cases: 1500, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() })]

    #[test]
    fn a_batch_does_what_the_model_does(items in items(), on_windows: bool, final_newline: bool) {
        let mut model = Model { text: "(ns n\n)".to_owned(), expected: "(ns n)".to_owned(), ..Model::default() };
        items.iter().for_each(|item| model.write(item, false));
        let saved = |text: &str| if on_windows { text.replace('\n', "\r\n") } else { text.to_owned() };
        let bom = if on_windows { "\u{feff}" } else { "" };
        let text = saved(&[bom, &model.text, if final_newline { "\n" } else { "" }].concat());
        let target = |text| Target { text, ..Target::default() };
        let edits: Vec<_> = model.edits.iter().map(|(op, text, code)| Edit { op: *op, target: target(text), code }).collect();

        let edited = apply(&Tree::parse(&text).unwrap(), &edits, &[]).unwrap().text;

        let expected = saved(&model.expected);
        prop_assert_eq!(words(&edited), words(&expected), "{:?} in {:?}", edits, text);
        prop_assert!(model.untouched.iter().all(|form| edited.contains(&saved(form))));
        prop_assert_eq!(&saved(&edited.replace("\r\n", "\n")), &edited);
        prop_assert!(edited.starts_with(&[bom, "(ns n"].concat()));
        prop_assert_eq!(edited.ends_with('\n'), final_newline);
        if edits.iter().all(|edit| edit.op != Op::Delete && (edit.op != Op::Replace || !edit.code.contains(';'))) {
            let comments = |text: &str| text.matches("; after").count() + text.matches(";; above").count();
            let replaced = edits.iter().filter(|edit| edit.op == Op::Replace).map(|edit| comments(edit.target.text));
            prop_assert_eq!(comments(&edited), comments(&text) - replaced.sum::<usize>());
        }
    }

    #[test]
    fn any_text_gets_an_answer_and_a_readable_one_stays_readable(
        text in r#"([()\[\]{}"; \n\r\\#_'^,é:]|\n\(def a|a|\.\.\.){0,14}"#,
        target in r#"([()\[\]"; \n#_'^é]|a|\.\.\.){0,3}"#,
        code in r#"([()\[\]"; \n\\#_'é\u{2003}]|b){0,4}"#,
        op in prop::sample::select(OPS),
    ) {
        let code = if op == Op::Delete { "" } else { &code };
        let edit = Edit { op, target: Target { text: &target, all: true, ..Target::default() }, code };
        if let Ok(edited) = apply(&Tree::parse(&text).unwrap(), &[edit], &[]) {
            prop_assert_eq!(edited.fault.is_none(), pillion_syntax::reader::read(&edited.text).is_ok());
            prop_assert!(edited.fault.is_none() || pillion_syntax::reader::read(&text).is_err());
        }
    }
}
