//! Decides whether text reads. [`crate::form::Tree`] is built in the same pass; the functions here build nothing.
//!
//! A pass stands in for one platform's reader. Only text that the likeliest platform refuses is put to the others.
//! What only a running reader knows is left to it: the aliases in `::alias/name`, which tags exist, and what `#=` gives.

mod conditional;
mod fault;
mod platform;
mod regex;
mod scan;
mod tagged;
#[cfg(test)]
mod tests;
mod token;
mod value;

use std::ops::Range;

pub(crate) use fault::excerpt;
pub use fault::{Fault, FaultKind};
pub use platform::{Platform, Readers};
use scan::Scan;

use crate::lexer::{self, Token};
use crate::position::Positions;

/// A text's faults after this many are not kept, but for the first imbalance.
pub const MAX_FAULTS: usize = 1000;

/// Deeper text does not read. Every real reader runs out of stack long before.
pub const MAX_NESTING: usize = 100_000;

/// What the readers make of a text. Faults are in the order in which a reader meets them. After a mismatched bracket
/// the structure is anyone's guess, so from there on only single tokens are judged.
#[derive(Clone, Debug, Default)]
pub struct Verdict {
    /// Empty if the text reads. Otherwise those of the platform that finds the fewest.
    pub faults: Vec<Fault>,
    /// Why Clojure refuses a [`Readers::Cljc`] text that seems meant for it, and that only another platform reads.
    pub on_the_jvm: Vec<Fault>,
}

pub fn verdict(text: &str, readers: Readers) -> Verdict {
    verdict_while(text, readers, |_| {})
}

/// Shows each token to `build` on the way.
pub(crate) fn verdict_while(text: &str, readers: Readers, build: impl FnMut(Token)) -> Verdict {
    let (best, refusal) = best_reading(text, readers, false, build);
    let is_for_the_jvm =
        best.named.contains(&Platform::Clojure) || best.named.iter().all(|&named| named == Platform::ClojureScript);
    let on_the_jvm = refusal.filter(|_| readers == Readers::Cljc && is_for_the_jvm && best.faults.is_empty());
    Verdict { faults: locate(text, best.faults), on_the_jvm: on_the_jvm.map_or_default(|it| locate(text, it.faults)) }
}

/// The spans of the top-level forms, each with its prefixes and metadata, or the first reason to reject the text.
/// Comments and discarded forms between them are left out.
pub fn read_on(text: &str, readers: Readers) -> Result<Vec<Range<usize>>, Fault> {
    let (best, _) = best_reading(text, readers, true, |_| {});
    locate(text, best.faults).into_iter().next().map_or(Ok(best.forms.unwrap_or_default()), Err)
}

/// [`read_on`], for text whose platform is not known.
pub fn read(text: &str) -> Result<Vec<Range<usize>>, Fault> {
    read_on(text, Readers::Any)
}

/// Every reason to reject a text whose platform is not known.
pub fn faults(text: &str) -> Vec<Fault> {
    verdict(text, Readers::Any).faults
}

/// The first bracket or string that fails to balance, whatever else is wrong, or nesting too deep to tell.
pub fn imbalance(text: &str) -> Option<Fault> {
    verdict(text, Readers::Only(Platform::Other)).faults.into_iter().find(|fault| fault.kind.hides_structure())
}

/// The pass with the fewest faults, and the likeliest platform's if that is another.
fn best_reading(
    text: &str,
    readers: Readers,
    keeps_spans: bool,
    mut build: impl FnMut(Token),
) -> (Scan<'_>, Option<Scan<'_>>) {
    let mut first = Scan::new(text, readers.likeliest(), keeps_spans);
    first.refuses_conditionals = readers == Readers::Clj;
    for token in lexer::tokens(text) {
        first.take(token);
        build(token);
    }
    first.finish();

    let mut better: Option<Scan> = None;
    for platform in Platform::ALL.into_iter().filter(|&platform| readers.also(platform, text, &first.named)) {
        let best = &better.as_ref().unwrap_or(&first).faults;
        // Brackets are the same everywhere.
        if best.iter().all(|(_, kind)| kind.hides_structure()) {
            break;
        }
        let mut other = Scan::new(text, platform, keeps_spans);
        lexer::tokens(text).for_each(|token| other.take(token));
        other.finish();
        if other.faults.len() < best.len() {
            better = Some(other);
        }
    }
    match better {
        Some(better) => (better, Some(first)),
        None => (first, None),
    }
}

fn locate(text: &str, found: Vec<(usize, FaultKind)>) -> Vec<Fault> {
    let mut offsets = Vec::from_iter(found.iter().map(|&(offset, _)| offset));
    offsets.sort_unstable();
    let mut positions = Positions::new(text);
    let positions = Vec::from_iter(offsets.iter().map(|&offset| positions.at(offset)));
    let position = |offset| positions[offsets.partition_point(|&earlier| earlier < offset)];
    found.into_iter().map(|(offset, kind)| Fault::new(kind, offset, position(offset))).collect()
}
