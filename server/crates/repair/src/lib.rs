//! Mends unbalanced brackets, and changes nothing else.
//!
//! Text that balances takes one pass (`notes`). Otherwise indentation narrows the fault to some top-level forms
//! (`chunks`, `blocks`), a beam search (`search`) finds the readings of them that balance, and a model of how Clojure is written
//! and mistyped (`model`) ranks those, with what lint finds in each. The best is the answer only when it is far likelier than all the rest.

mod blocks;
mod chunks;
mod layout;
mod model;
mod notes;
mod outcome;
mod search;
mod skeleton;
mod strings;
#[cfg(test)]
mod tests;
mod weighing;

use chunks::{Balance, Chunks};
use notes::PerForm;
pub use outcome::{Change, Edit, Note, NoteKind, Outcome, Repair};
use search::Candidate;

use std::cell::LazyCell;

use pillion_syntax::lexer::{self, Kind, Token};
use pillion_syntax::position::{Position, Positions, bom_len};
use pillion_syntax::reader;

/// The longest text that is looked at.
pub const MAX_BYTES: usize = 16 << 20;

/// The share of the likelihood that the best repair must hold.
const CONFIDENCE: f64 = 0.85;

/// How many candidates are weighed, how far behind the best they may be, and how many are shown as rivals.
const WEIGHED: usize = 8;
const REACH: i32 = 50;
const RIVALS: usize = 3;

/// Says whether the brackets and strings of `text` balance, and if not, how to mend them.
pub fn repair(text: &str) -> Outcome {
    if text.len() > MAX_BYTES {
        return Outcome::PastLimit;
    }
    let chunks = LazyCell::new(|| Chunks::of(text));
    // Two broken chunks may make up for each other.
    if let Some(notes) = notes::of_balanced(text, PerForm::First, || chunks.broken().count() == 1) {
        return Outcome::Valid { notes };
    }
    if chunks.broken().next().is_none() {
        return Outcome::Valid { notes: Vec::new() };
    }
    if let Some(offset) = strings::missing_quote(text, &chunks) {
        return Outcome::UnclosedString(Position::of(text, offset));
    }
    let search = |count, reach| {
        let mut candidates = search::candidates(text, &chunks, &model::clue::WEIGHTS, count, reach);
        candidates.retain(|candidate| is_sound(text, &candidate.edits, &chunks));
        let is_well_formed = weighing::rank(text, &chunks, &mut candidates);
        (candidates, is_well_formed)
    };
    let (mut candidates, mut is_well_formed) = search(WEIGHED, REACH);
    if !is_well_formed {
        (candidates, is_well_formed) = search(4 * WEIGHED, 3 * REACH);
    }
    let mut repairs = candidates.iter().map(|candidate| apply(text, &candidate.edits));
    if confidence(&candidates) >= CONFIDENCE
        && is_well_formed
        && let Some(repair) = repairs.next()
    {
        return Outcome::Repaired(repair);
    }
    match reader::imbalance(text) {
        Some(fault) => Outcome::Declined { fault, rivals: repairs.take(RIVALS).collect() },
        None => Outcome::Valid { notes: Vec::new() },
    }
}

/// The lines of a balanced text whose indentation contradicts its brackets. None for any other text.
pub fn notes(text: &str) -> Vec<Note> {
    (text.len() <= MAX_BYTES).then(|| notes::of_balanced(text, PerForm::All, || false)).flatten().unwrap_or_default()
}

/// The share of the likelihood that the first candidate holds.
fn confidence(candidates: &[Candidate]) -> f64 {
    let likelihood = |candidate: &Candidate| (-f64::from(candidate.cost) / 10.0).exp();
    candidates.first().map_or(0.0, |best| likelihood(best) / candidates.iter().map(likelihood).sum::<f64>())
}

fn apply(text: &str, edits: &[(usize, Edit)]) -> Repair {
    let mut positions = Positions::new(text);
    let changes = edits.iter().map(|&(offset, edit)| Change { offset, position: positions.at(offset), edit });
    Repair { text: edited(text, edits.iter().copied()), changes: changes.collect() }
}

/// `text` after edits at rising offsets.
pub fn edited(text: &str, edits: impl IntoIterator<Item = (usize, Edit)>) -> String {
    let (mut mended, mut copied) = (String::with_capacity(text.len() + 16), 0);
    for (offset, edit) in edits {
        mended.push_str(&text[copied..offset]);
        copied = offset + usize::from(!matches!(edit, Edit::Insert(_)));
        if let Edit::Insert(new) | Edit::Replace { new, .. } = edit {
            mended.push(new);
        }
    }
    mended + &text[copied..]
}

/// Whether the edits make the text balance, and leave every other token as it was. Two that a deleted bracket kept
/// apart might run together.
fn is_sound(text: &str, edits: &[(usize, Edit)], chunks: &Chunks) -> bool {
    let span = chunks.span_with(edits.iter().map(|&(offset, _)| offset));
    let start = span.start.max(bom_len(text));
    let before = &text[start..span.end];
    let after = edited(before, edits.iter().map(|&(offset, edit)| (offset - start, edit)));
    let is_word = |token: &Token| !matches!(token.kind, Kind::Open(_) | Kind::Close(_));
    // A `#` that lost its opener is right to become part of one again.
    let lost_opener = |token: &Token| token.kind == Kind::BadDispatch && before[token.end..].starts_with('}');
    let mut old = lexer::tokens_from(before, 0).filter(|token| is_word(token) && !lost_opener(token));
    let keeps_words = lexer::tokens_from(&after, 0).filter(is_word).all(|new| {
        let (old, new) = (old.next().map_or("", |old| old.text(before)), new.text(&after));
        old == new || old.strip_prefix('#') == Some(new)
    });
    keeps_words && old.next().is_none() && Balance::of(&after).holds() && bom_len(&after) == bom_len(before)
}

/// What the `fit` example needs to derive the model's weights.
#[doc(hidden)]
pub mod fitting {
    pub use super::model::clue::{TABLES, Table};
    pub use super::search::Candidate;

    /// The best `count` repairs under other weights.
    pub fn candidates(text: &str, weights: &[i32], count: usize) -> Vec<(String, Candidate)> {
        let chunks = super::Chunks::of(text);
        let candidates = super::search::candidates(text, &chunks, weights, count, i32::MAX);
        candidates
            .into_iter()
            .map(|candidate| (super::edited(text, candidate.edits.iter().copied()), candidate))
            .collect()
    }
}
