//! Decides whether text reads, without building any value.
//!
//! It accepts what any of Clojure, ClojureScript, babashka and basilisp accepts. What only a running reader knows is
//! left to it: aliases in `::alias/name`, which tags exist and what they take, and the grammar of regexes.

mod fault;
mod literal;
mod scan;
#[cfg(test)]
mod tests;

use std::ops::Range;

pub use fault::{Fault, FaultKind};
use scan::Scan;

use crate::lexer;
use crate::position::Positions;

/// The spans of the top-level forms, each with its prefixes and metadata, or the first reason to reject the text.
/// Comments and discarded forms between them are left out.
pub fn read(text: &str) -> Result<Vec<Range<usize>>, Fault> {
    let mut scan = Scan::new(text);
    for token in lexer::tokens(text) {
        scan.take(token);
        if !scan.faults.is_empty() {
            break;
        }
    }
    scan.finish();
    match scan.faults.into_iter().next() {
        Some(found) => Err(locate(found, &mut Positions::new(text))),
        None => Ok(scan.forms),
    }
}

/// Every reason to reject the text, in the text's order. After a mismatched bracket the structure is anyone's guess,
/// so from there on only single tokens are judged.
pub fn faults(text: &str) -> Vec<Fault> {
    let mut scan = Scan::new(text);
    lexer::tokens(text).for_each(|token| scan.take(token));
    scan.finish();
    scan.faults.sort_by_key(|(offset, _)| *offset);
    let mut positions = Positions::new(text);
    scan.faults.into_iter().map(|found| locate(found, &mut positions)).collect()
}

/// The first bracket or string that fails to balance, whatever else is wrong.
pub fn imbalance(text: &str) -> Option<Fault> {
    let mut scan = Scan::new(text);
    let first = |scan: &mut Scan<'_>| scan.faults.drain(..).find(|(_, kind)| kind.is_imbalance());
    let found = lexer::tokens(text).find_map(|token| {
        scan.take(token);
        first(&mut scan)
    });
    scan.finish();
    found.or_else(|| first(&mut scan)).map(|found| locate(found, &mut Positions::new(text)))
}

fn locate((offset, kind): (usize, FaultKind), positions: &mut Positions<'_>) -> Fault {
    let position = positions.at(offset);
    Fault { kind, offset, line: position.line, column: position.column }
}
