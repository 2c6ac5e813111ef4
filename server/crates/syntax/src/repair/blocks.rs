//! Uses indentation to tell the parts of a broken text that may hold a fault from those that cannot.

use std::ops::Range;

use super::layout::{Placed, placed};
use crate::lexer::{Bracket, Kind};

/// A line at the margin with the indented lines under it: what looks like one top-level form.
pub(super) struct Chunk {
    pub range: Range<usize>,
    pub balances: bool,
}

/// Follows brackets, and remembers whether one failed to match.
#[derive(Default)]
pub(super) struct Balance {
    open: Vec<Bracket>,
    failed: bool,
}

impl Balance {
    pub fn take(&mut self, kind: Kind) {
        match kind {
            Kind::Open(collection) => self.open.push(collection.bracket()),
            Kind::Close(bracket) => self.failed |= self.open.pop() != Some(bracket),
            Kind::UnclosedString => self.failed = true,
            _ => {}
        }
    }

    /// Whether all since the last call balances.
    pub fn settle(&mut self) -> bool {
        let balances = self.open.is_empty() && !self.failed;
        self.open.clear();
        self.failed = false;
        balances
    }
}

fn leads_line(token: &Placed) -> bool {
    token.starts_line && !matches!(token.token.kind, Kind::Close(_))
}

/// The text's chunks, and whether any line is indented.
pub(super) fn chunks(text: &str) -> (Vec<Chunk>, bool) {
    let (mut chunks, mut balance) = (Vec::new(), Balance::default());
    let (mut start, mut margin, mut is_indented) = (0, None, false);
    for token in placed(text, 0..text.len()) {
        if leads_line(&token) {
            match margin {
                Some(margin) if token.column > margin => is_indented = true,
                Some(_) => {
                    chunks.push(Chunk { range: start..token.line as usize, balances: balance.settle() });
                    (start, margin) = (token.line as usize, Some(token.column));
                }
                None => margin = Some(token.column),
            }
        }
        balance.take(token.token.kind);
    }
    chunks.push(Chunk { range: start..text.len(), balances: balance.settle() });
    (chunks, is_indented)
}

/// For each token, the index of the closer that matches it, if it is an opener and all between them balances.
pub(super) fn partners(tokens: &[Placed]) -> Vec<Option<usize>> {
    let mut partners = vec![None; tokens.len()];
    let mut open = Vec::new();
    for (index, token) in tokens.iter().enumerate() {
        match token.token.kind {
            Kind::Open(collection) => open.push((index, collection.bracket())),
            Kind::Close(found) => match open.pop() {
                Some((opener, bracket)) if bracket == found => partners[opener] = Some(index),
                _ => open.clear(),
            },
            _ => {}
        }
    }
    partners
}

/// The end of the block that starts at token `first`, if that block is settled: a line, with the deeper lines under
/// it, that balances and is followed by a line at its own depth. Brackets and indentation agree on such a block.
pub(super) fn settled_end(tokens: &[Placed], partners: &[Option<usize>], first: usize) -> Option<usize> {
    let margin = Some(&tokens[first]).filter(|token| leads_line(token))?.column;
    let mut closer = None;
    for (index, token) in tokens.iter().enumerate().skip(first) {
        let is_inside = closer.is_some_and(|closer| index <= closer);
        if index > first && leads_line(token) && (token.column <= margin || !is_inside) {
            return (token.column == margin && !is_inside).then_some(index);
        }
        match token.token.kind {
            _ if is_inside => {}
            Kind::Open(_) => closer = Some(partners[index]?),
            Kind::Close(_) => return None,
            _ => {}
        }
    }
    None
}
