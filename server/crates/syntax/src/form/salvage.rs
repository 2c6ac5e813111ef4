//! A tree for text that is broken, in which one bad form spoils no other.

use super::{Node, ParseError, Tree};
use crate::lexer::{self, Bracket, Kind};

impl<'t> Tree<'t> {
    /// Like [`Tree::parse`], but where the text does not parse, each `(` in the first column starts a top-level form,
    /// and the form before it is taken as closed. That is a guess, fit for looking things up and not for editing.
    pub fn salvage(text: &'t str) -> Result<Self, ParseError> {
        let mut tree = Tree::parse(text)?;
        if tree.error.is_none() {
            return Ok(tree);
        }
        tree.nodes.truncate(1);
        let mut start = 0;
        for end in memchr::memmem::find_iter(text.as_bytes(), "\n(").map(|at| at + 1).chain([text.len()]) {
            if let Ok(piece) = Tree::parse(&closed(&text[start..end])) {
                let shift = tree.nodes.len() as u32 - 1;
                let place = |offset: u32| (start + offset as usize).min(end) as u32;
                tree.nodes.extend(piece.nodes[1..].iter().map(|node| Node {
                    start: place(node.start),
                    bare_start: place(node.bare_start),
                    end: place(node.end),
                    parent: if node.parent == 0 { 0 } else { node.parent + shift },
                    after: node.after + shift,
                    ..*node
                }));
            }
            start = end;
        }
        tree.nodes[0].after = tree.nodes.len() as u32;
        tree.align();
        Ok(tree)
    }
}

/// `piece` with what cannot parse blanked and the missing closers added, so that every offset stays as it is.
fn closed(piece: &str) -> String {
    let mut text = String::with_capacity(piece.len() + 8);
    let mut open: Vec<Bracket> = Vec::new();
    let mut tokens = lexer::tokens(piece).peekable();
    while let Some(token) = tokens.next() {
        let has_form = tokens.peek().is_some_and(|next| !matches!(next.kind, Kind::Close(_) | Kind::UnclosedString));
        text.extend(std::iter::repeat_n(' ', token.start - text.len()));
        match token.kind {
            Kind::Close(_) => text.extend(open.pop().map(Bracket::closer)),
            Kind::Comment | Kind::UnclosedString | Kind::BadDispatch => {}
            Kind::Prefix(_) if !has_form => {}
            Kind::Open(collection) => {
                open.push(collection.bracket());
                text.push_str(token.text(piece));
            }
            _ => text.push_str(token.text(piece)),
        }
    }
    text.extend(open.into_iter().rev().map(Bracket::closer));
    text
}
