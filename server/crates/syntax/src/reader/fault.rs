//! The reasons for which text does not read.

use crate::lexer::{Bracket, Collection};
use crate::position::Position;

/// One reason that the reader would reject a text, and where.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("line {line}, column {column}: {kind}")]
pub struct Fault {
    pub kind: FaultKind,
    pub offset: usize,
    pub line: usize,
    pub column: usize,
}

impl Fault {
    pub(crate) fn new(kind: FaultKind, offset: usize, Position { line, column }: Position) -> Self {
        Fault { kind, offset, line, column }
    }
}

/// What is wrong. Its `Display` gives the words without the place. Quoted source is cut short.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum FaultKind {
    #[error("`{}` is never closed", .0.opener())]
    Unclosed(Collection),
    #[error("`{}` has nothing to close", .0.closer())]
    Unopened(Bracket),
    #[error("`{}` does not match the `{}` at {opened_at}", found.closer(), open.opener())]
    Mismatched { found: Bracket, open: Collection, opened_at: Position },
    #[error("this string is never closed")]
    UnclosedString,
    #[error("this map has an odd number of forms, so a key lacks its value")]
    OddMap,
    #[error("duplicate key `{0}` in a map")]
    DuplicateKey(String),
    #[error("duplicate element `{0}` in a set")]
    DuplicateElement(String),
    #[error("`{0}` is not a valid number")]
    BadNumber(String),
    #[error("`{0}` is not a valid character")]
    BadCharacter(String),
    #[error("`{0}` is not a valid escape in a string; a backslash is written `\\\\`")]
    BadEscape(String),
    #[error("`{0}` is not a valid keyword")]
    BadKeyword(String),
    #[error("`{0}` is not a valid symbol")]
    BadSymbol(String),
    #[error("`{0}` is not valid reader syntax")]
    BadDispatch(String),
    #[error("`{0}` is not an argument of `#(`: use `%`, `%&` or `%` with a number")]
    BadArgument(String),
    #[error("`#(` cannot be nested; use `fn` for one of them")]
    NestedFunction,
    #[error("`{0}` has no form after it")]
    MissingForm(String),
    #[error("metadata must be a symbol, keyword, string, vector or map")]
    BadMetadata,
    #[error("`{0}` cannot carry metadata")]
    BadMetadataTarget(String),
    #[error("a reader conditional must be a list of keywords, each with a form")]
    BadConditional,
    #[error("`#?@` cannot splice at the top level")]
    TopLevelSplice,
    #[error("`{0}` must be followed by a map")]
    BadNamespacedMap(String),
    #[error("a reader conditional is not allowed in a .clj file; make it a .cljc file")]
    ConditionalInClj,
    #[error("`{0}` is reserved; the feature for any other platform is `:default`")]
    ReservedFeature(String),
    #[error("`#?@` splices a list or a vector, and `{0}` is neither")]
    BadSplice(String),
    #[error("`~@` can only splice into a collection")]
    SpliceWithoutCollection,
    #[error("`{mark}` must be followed by {wanted}")]
    BadOperand { mark: String, wanted: &'static str },
    #[error("this regex is not valid: {0}")]
    BadRegex(&'static str),
    #[error("forms are nested more than {0} deep")]
    TooDeep(usize),
    #[error("the text is larger than {0} MB")]
    TooLarge(usize),
}

impl FaultKind {
    /// Whether brackets or strings fail to balance, which is what bracket repair deals with.
    pub fn is_imbalance(&self) -> bool {
        matches!(self, Self::Unclosed(_) | Self::Unopened(_) | Self::Mismatched { .. } | Self::UnclosedString)
    }

    pub(super) fn hides_structure(&self) -> bool {
        self.is_imbalance() || matches!(self, Self::TooDeep(_))
    }
}

/// Source text as a fault quotes it: on one line, and short.
pub(crate) fn excerpt(source: &str) -> String {
    const MAX_CHARACTERS: usize = 40;
    let mut short: String = source.chars().take_while(|c| !matches!(c, '\n' | '\r')).take(MAX_CHARACTERS).collect();
    if short.len() < source.len() {
        short.push_str("...");
    }
    short
}
