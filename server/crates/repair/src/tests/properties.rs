//! What holds for any text, checked on seeded noise and on seeded damage to code.

use fastrand::Rng;

use crate::layout::placed;
use crate::skeleton::{self, Bone};
use crate::{Outcome, Repair, repair};
use pillion_syntax::lexer::{self, Kind};
use pillion_syntax::position::{Lines, Position};
use pillion_syntax::reader;

const PIECES: &[&str] = &[
    "(", "(", "(", ")", ")", ")", "[", "]", "{", "}", "#(", "#{", " ", " ", " ", "\n", "\n  ", "\r\n", "\r", "\t", ",",
    "\"", "\"s\"", "#\"", "\\", ";", "#", "#_", "#?", "#?@", "#:", "##", "#!", "#=", "^", "'", "`", "~", "@", "%", "&",
    ":", "/", "a", ":k", "1", "-", "u", "é", "\u{2003}", "\u{feff}", "😀", "let ", "defn ", "-> ", "if ", "comment ",
];

const CODE: &str = r#"(ns shop.cart
  (:require [clojure.string :as str]))

(defn- price ^long [{:keys [cents count] :or {count 1}}]
  (* cents count)) ; it's "cents"

(defn receipt
  "One line (or more) for each item."
  ([items] (receipt items \newline))
  ([items gap]
   (let [lines (->> items
                    (filter #(pos? (price %)))
                    (map (fn [item] (str (:name item) \( #_(id item) ")"))))]
     #?(:clj (str/join gap lines)
        :cljs (into #{} lines)))))
"#;

fn noise(rng: &mut Rng) -> String {
    (0..rng.usize(..24)).map(|_| PIECES[rng.usize(..PIECES.len())]).collect()
}

fn damaged(rng: &mut Rng) -> String {
    let mut text = CODE.to_owned();
    for _ in 0..rng.usize(1..4) {
        let brackets: Vec<_> = text.match_indices(is_bracket).map(|(at, _)| at).collect();
        let at = brackets[rng.usize(..brackets.len())];
        match rng.u8(..3) {
            0 => _ = text.remove(at),
            1 => text.insert_str(at, PIECES[rng.usize(..10)]),
            _ => text.insert_str(at, PIECES[rng.usize(..PIECES.len())]),
        }
    }
    text
}

fn is_bracket(character: char) -> bool {
    "()[]{}".contains(character)
}

fn check_tokens(text: &str) {
    let mut end = 0;
    for token in lexer::tokens(text) {
        assert!(token.start < token.end, "{text:?}");
        let is_blank = |c: char| c.is_whitespace() || matches!(c, ',' | '\u{feff}' | '\u{1c}'..='\u{1f}');
        assert!(text[end..token.start].chars().all(is_blank), "{text:?}");
        end = token.end;
    }
}

fn check_skeleton(text: &str) {
    let (mut found, mut expected) = (Vec::new(), Vec::new());
    skeleton::walk(text, |bone, spot| {
        found.push((bone, (bone != Bone::UnclosedString).then_some((spot.offset as usize, spot.column))));
        Some(())
    });
    for it in placed(text, 0..text.len()) {
        let (start, last) = (it.token.start, it.token.end - 1);
        let at_bracket = Some((last, it.column + (last - start) as u32));
        expected.extend(it.leads_line().then_some((Bone::Line, Some((start, it.column)))));
        expected.extend(match it.token.kind {
            Kind::Open(collection) => Some((Bone::Open(collection.bracket()), at_bracket)),
            Kind::Close(bracket) => Some((Bone::Close(bracket), at_bracket)),
            Kind::UnclosedString => Some((Bone::UnclosedString, None)),
            _ => None,
        });
    }
    // To the skeleton, a tag's name on the line after its `#` starts that line, and so does a `#!` comment.
    if text.contains('#') && text != CODE {
        [&mut found, &mut expected].into_iter().for_each(|bones| bones.retain(|(bone, _)| *bone != Bone::Line));
    }
    assert_eq!(found, expected, "{text:?}");
}

fn check_reader(text: &str) {
    let faults = reader::faults(text);
    let lines = Lines::new(text);
    for fault in &faults {
        assert_eq!(lines.position(fault.offset), Position { line: fault.line, column: fault.column }, "{text:?}");
    }
    match reader::read(text) {
        Ok(forms) => {
            assert_eq!(faults, [], "{text:?}");
            for form in forms.into_iter().map(|span| format!(" {}", &text[span])) {
                assert_eq!(reader::read(&form), Ok(Vec::from_iter(Some(1..form.len()))), "{text:?}");
            }
        }
        Err(fault) => assert!(faults.contains(&fault), "{text:?}"),
    }
}

fn check_repair(text: &str, mended: &Repair) {
    let Repair { text: after, changes } = mended;
    assert!(matches!(repair(after), Outcome::Valid { .. }), "{text:?} became {after:?}");
    assert_eq!(text.replace(is_bracket, ""), after.replace(is_bracket, ""));
    let prose = |text| {
        let tokens = lexer::tokens(text).filter(|token| matches!(token.kind, Kind::Comment | Kind::Character));
        Vec::from_iter(tokens.map(|token| token.text(text)))
    };
    assert_eq!(prose(text), prose(after), "{text:?} became {after:?}");
    assert!(!changes.is_empty() && changes.is_sorted_by_key(|change| change.offset), "{text:?}");
}

/// Checks all properties, and says whether the text was repaired.
fn check(text: &str) -> bool {
    check_tokens(text);
    check_skeleton(text);
    check_reader(text);
    let outcome = repair(text);
    assert_eq!(matches!(outcome, Outcome::Valid { .. }), reader::imbalance(text).is_none(), "{text:?}");
    match &outcome {
        Outcome::Repaired(mended) => check_repair(text, mended),
        Outcome::Declined { rivals, .. } => rivals.iter().for_each(|rival| check_repair(text, rival)),
        _ => {}
    }
    matches!(outcome, Outcome::Repaired(_))
}

#[test]
fn properties_hold_on_noise() {
    // A line end can be a character, and then the next line's first bracket is all that ends it.
    check("a \\\r(#_");
    // Moved to the very start, this character would become a byte order mark.
    check(")\u{feff}#!}");
    let mut rng = Rng::with_seed(1);
    let repaired = (0..3000).filter(|_| check(&noise(&mut rng))).count();
    assert!(repaired > 100, "only {repaired} were repaired");
}

#[test]
fn the_skeleton_agrees_with_the_lexer_across_its_blocks() {
    check_skeleton(CODE);
    let mut rng = Rng::with_seed(3);
    for _ in 0..2000 {
        let text: String = (0..12).map(|_| noise(&mut rng) + &" ".repeat(rng.usize(..20))).collect();
        check_skeleton(&text);
        check_skeleton(&text.replace('#', ""));
    }
}

#[test]
fn properties_hold_on_damaged_code() {
    let mut rng = Rng::with_seed(2);
    let repaired = (0..200).filter(|_| check(&damaged(&mut rng))).count();
    assert!(repaired > 50, "only {repaired} were repaired");
}
