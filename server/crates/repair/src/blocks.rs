//! Finds the parts of a broken top-level form on which brackets and indentation agree. The search leaves them alone.

use super::layout::Placed;
use pillion_syntax::lexer::Kind;

/// For each token, the index of the closer that matches it, if it is an opener and all between them balances.
pub(crate) fn partners(tokens: &[Placed]) -> Vec<Option<usize>> {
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
pub(crate) fn settled_end(tokens: &[Placed], partners: &[Option<usize>], first: usize) -> Option<usize> {
    let margin = Some(&tokens[first]).filter(|token| token.leads_line())?.column;
    let mut closer = None;
    for (index, token) in tokens.iter().enumerate().skip(first) {
        let is_inside = closer.is_some_and(|closer| index <= closer);
        if index > first && token.leads_line() && (token.column <= margin || !is_inside) {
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
