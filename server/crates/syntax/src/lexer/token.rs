//! The kinds of token.

use std::ops::Range;

/// One token and the bytes that it covers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Token {
    pub kind: Kind,
    pub start: usize,
    pub end: usize,
}

impl Token {
    pub fn range(&self) -> Range<usize> {
        self.start..self.end
    }

    /// The token's own text, given the text that it was cut from.
    pub fn text<'a>(&self, source: &'a str) -> &'a str {
        &source[self.range()]
    }
}

/// What a token is, going by how it starts. Whether its content is well formed is for [`crate::reader`] to say.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    /// Includes the `#` of `#(` and `#{`.
    Open(Collection),
    Close(Bracket),
    Prefix(Prefix),
    /// Also `nil`, `true`, `false` and `%1`.
    Symbol,
    Keyword,
    Number,
    /// `##Inf`, `##-Inf` or `##NaN`.
    SymbolicValue,
    Character,
    String,
    Regex,
    /// From `;` or `#!` to the end of the line, without the line end.
    Comment,
    /// A string or regex that runs to the end of the text.
    UnclosedString,
    /// A `#` that starts nothing, as in `#<Object>`.
    BadDispatch,
}

/// The three pairs of brackets.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Bracket {
    Round,
    Square,
    Curly,
}

impl Bracket {
    pub const ALL: [Bracket; 3] = [Bracket::Round, Bracket::Square, Bracket::Curly];

    pub fn opener(self) -> char {
        match self {
            Bracket::Round => '(',
            Bracket::Square => '[',
            Bracket::Curly => '{',
        }
    }

    pub fn closer(self) -> char {
        match self {
            Bracket::Round => ')',
            Bracket::Square => ']',
            Bracket::Curly => '}',
        }
    }
}

/// What an opening bracket starts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Collection {
    List,
    Vector,
    Map,
    Set,
    /// `#(`
    Function,
}

impl Collection {
    pub fn bracket(self) -> Bracket {
        match self {
            Collection::List | Collection::Function => Bracket::Round,
            Collection::Vector => Bracket::Square,
            Collection::Map | Collection::Set => Bracket::Curly,
        }
    }

    pub fn opener(self) -> &'static str {
        match self {
            Collection::List => "(",
            Collection::Vector => "[",
            Collection::Map => "{",
            Collection::Set => "#{",
            Collection::Function => "#(",
        }
    }
}

/// A mark that applies to the form after it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Prefix {
    /// `'`
    Quote,
    /// `` ` ``
    SyntaxQuote,
    /// `~`
    Unquote,
    /// `~@`
    UnquoteSplicing,
    /// `@`
    Deref,
    /// `#'`
    Var,
    /// `^` or `#^`. It takes two forms: the metadata, then what carries it.
    Metadata,
    /// `#_`
    Discard,
    /// `#=`
    Eval,
    /// `#?`
    Conditional,
    /// `#?@`
    ConditionalSplicing,
    /// `#:ns`, `#::` or `#::alias`
    NamespacedMap,
    /// `#inst`, `#js`, `#my.Record`
    Tag,
}
