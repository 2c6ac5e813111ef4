//! The kinds of form.

/// What a form is, going by its syntax alone.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    /// The whole text; its children are the top-level forms.
    Root,
    List,
    Vector,
    Map,
    Set,
    /// `#(...)`; its children are those of the list.
    Fn,
    /// `#:ns{...}`; its children are those of the map, and [`super::Form::tag`] is the prefix.
    NamespacedMap,
    /// `#?(...)`
    Conditional,
    /// `#?@(...)`
    SplicingConditional,
    Symbol,
    Keyword,
    String,
    Regex,
    Char,
    Number,
    Nil,
    Bool,
    /// `##Inf`
    SymbolicValue,
    /// `'x`
    Quote,
    /// `` `x ``
    SyntaxQuote,
    /// `~x`
    Unquote,
    /// `~@x`
    UnquoteSplicing,
    /// `@x`
    Deref,
    /// `#'x`
    Var,
    /// `#=x`
    ReadEval,
    /// `#inst "..."`; its one child is the value, and [`super::Form::tag`] is the tag.
    Tagged,
    /// `^x`, seen only as the parent of what [`super::Form::meta`] gives.
    Meta,
    /// `; ...` or `#! ...`, without the line ending.
    Comment,
    /// `#_x`
    Discard,
    /// Text that did not parse, with the forms found inside it as children.
    Error,
}

impl Kind {
    /// Each at the index of its discriminant.
    #[rustfmt::skip]
    pub(super) const ALL: [Kind; 30] = {
        use Kind::*;
        [
            Root, List, Vector, Map, Set, Fn, NamespacedMap, Conditional, SplicingConditional, Symbol, Keyword, String,
            Regex, Char, Number, Nil, Bool, SymbolicValue, Quote, SyntaxQuote, Unquote, UnquoteSplicing, Deref, Var,
            ReadEval, Tagged, Meta, Comment, Discard, Error,
        ]
    };

    /// Whether the reader skips it.
    pub fn is_trivia(self) -> bool {
        matches!(self, Kind::Comment | Kind::Discard)
    }

    /// Whether it is `#?(...)` or `#?@(...)`.
    pub fn is_conditional(self) -> bool {
        matches!(self, Kind::Conditional | Kind::SplicingConditional)
    }

    /// Whether it has brackets of its own.
    pub fn is_bracketed(self) -> bool {
        matches!(self, Kind::List | Kind::Vector | Kind::Map | Kind::Set | Kind::Fn | Kind::NamespacedMap)
            || self.is_conditional()
    }
}
