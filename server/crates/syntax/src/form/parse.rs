//! The one pass over a text, in which the reader judges each token and the tree grows by it.

use super::build::Builder;
use super::nodes::MAX_OFFSET;
use super::{Tree, recover};
use crate::position::Position;
use crate::reader::{self, Fault, FaultKind, Readers};

/// The deepest nesting that a tree may have. Each bracket and each prefix such as `'` or `^` is one level.
pub const MAX_DEPTH: usize = 400;

const MAX_MEGABYTES: usize = (MAX_OFFSET + 1) >> 20;

/// Why a text has no tree. Text that merely does not read still has one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{}", FaultKind::from(*self))]
pub enum ParseError {
    TooDeep { offset: usize },
    TooLarge,
}

impl ParseError {
    /// Where the limit was passed.
    pub fn offset(self) -> usize {
        match self {
            ParseError::TooDeep { offset } => offset,
            ParseError::TooLarge => 0,
        }
    }
}

impl From<ParseError> for FaultKind {
    fn from(limit: ParseError) -> Self {
        match limit {
            ParseError::TooDeep { .. } => FaultKind::TooDeep(MAX_DEPTH),
            ParseError::TooLarge => FaultKind::TooLarge(MAX_MEGABYTES),
        }
    }
}

impl<'t> Tree<'t> {
    /// The tree of `text`, whether it reads or not. Spans are offsets into `text` as given, byte order mark and all.
    pub fn parse_on(text: &'t str, readers: Readers) -> Result<Self, ParseError> {
        if text.len() > MAX_OFFSET {
            return Err(ParseError::TooLarge);
        }
        let mut builder = Builder::new(text);
        let verdict = reader::verdict_while(text, readers, |token| builder.take(token));
        builder.close_all();
        // `#_#_ #?@(:clj [a b])` reads, though one of its marks has no form of its own.
        let error = builder.flaw.filter(|_| !verdict.faults.is_empty());
        if builder.is_unbalanced && builder.past_limit.is_none() {
            drop(builder);
            builder = recover::form_by_form(text);
        }
        Ok(Tree { text, nodes: builder.finish()?, readers, verdict, error })
    }

    /// [`Self::parse_on`], for text whose platform is not known.
    pub fn parse(text: &'t str) -> Result<Self, ParseError> {
        Self::parse_on(text, Readers::Any)
    }

    /// The tree of a text that reads, or the first reason why there is none.
    pub fn read(text: &'t str, readers: Readers) -> Result<Self, Fault> {
        let past = |limit: ParseError| Fault::new(limit.into(), limit.offset(), Position::of(text, limit.offset()));
        let tree = Self::parse_on(text, readers).map_err(past)?;
        tree.verdict.faults.first().cloned().map_or(Ok(tree), Err)
    }
}
