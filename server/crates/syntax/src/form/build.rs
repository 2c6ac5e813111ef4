//! Builds a tree from tokens, without recursion. It takes any tokens: a closer ends the innermost collection, whatever
//! its kind, and what is still open at the end is closed there.

use std::ops::Range;

use super::nodes::{MAX_INDEX, Nodes, ROOT};
use super::{Kind, MAX_DEPTH, ParseError};
use crate::lexer::{self, Bracket, Collection, Prefix, Token};

/// What an open node waits for.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Awaits {
    Closer(Bracket),
    /// The bracket after `#?` or `#:ns`.
    Opener(Collection),
    Operand,
    /// The form that its metadata is for.
    Target,
}

pub(super) struct Builder<'t> {
    text: &'t str,
    pub nodes: Nodes,
    open: Vec<(u32, Awaits)>,
    /// Of the latest token.
    end: usize,
    /// The first place where the shape is a guess.
    pub flaw: Option<usize>,
    pub is_unbalanced: bool,
    /// Once it is set, nothing more is built.
    pub past_limit: Option<ParseError>,
}

impl<'t> Builder<'t> {
    pub fn new(text: &'t str) -> Self {
        let nodes = Nodes::for_text(text);
        Builder { text, nodes, open: Vec::new(), end: 0, flaw: None, is_unbalanced: false, past_limit: None }
    }

    #[inline]
    pub fn take(&mut self, token: Token) {
        if self.past_limit.is_some() {
            return;
        }
        match token.kind {
            lexer::Kind::Open(collection) => self.open_collection(collection, token.start),
            lexer::Kind::Close(bracket) => self.close_collection(bracket, token),
            lexer::Kind::Prefix(prefix) => self.open_prefix(prefix, token),
            lexer::Kind::Comment => drop(self.nodes.add_token(Kind::Comment, token.range(), self.parent())),
            lexer::Kind::Symbol => match token.text(self.text) {
                "nil" => self.add(Kind::Nil, token),
                "true" | "false" => self.add(Kind::Bool, token),
                _ => self.add(Kind::Symbol, token),
            },
            lexer::Kind::Keyword => self.add(Kind::Keyword, token),
            lexer::Kind::Number => self.add(Kind::Number, token),
            lexer::Kind::SymbolicValue => self.add(Kind::SymbolicValue, token),
            lexer::Kind::Character => self.add(Kind::Char, token),
            lexer::Kind::String => self.add(Kind::String, token),
            lexer::Kind::Regex => self.add(Kind::Regex, token),
            lexer::Kind::UnclosedString | lexer::Kind::BadDispatch => {
                self.note_flaw(token.start, token.kind == lexer::Kind::UnclosedString);
                self.add(Kind::Error, token);
            }
        }
        self.end = token.end;
    }

    /// Closes all that is open but the root.
    pub fn close_all(&mut self) {
        while let Some((index, awaits)) = self.open.pop() {
            self.note_flaw(self.nodes.start(index), matches!(awaits, Awaits::Closer(_)));
            self.nodes.close(index, self.end);
        }
    }

    #[cold]
    fn note_flaw(&mut self, offset: usize, is_imbalance: bool) {
        self.flaw.get_or_insert(offset);
        self.is_unbalanced |= is_imbalance;
    }

    #[inline]
    fn parent(&self) -> u32 {
        self.open.last().map_or(ROOT, |&(index, _)| index)
    }

    /// The node that has been waiting, with its metadata, for the form that comes now.
    #[inline]
    fn annotated(&mut self) -> Option<u32> {
        self.open.pop_if(|(_, awaits)| *awaits == Awaits::Target).map(|(index, _)| index)
    }

    #[inline]
    fn add(&mut self, kind: Kind, token: Token) {
        if let Some(index) = self.annotated() {
            self.nodes.set_target(index, kind, token.start);
            self.nodes.close(index, token.end);
        } else {
            self.nodes.add_token(kind, token.range(), self.parent());
        }
        self.close_prefixes(token.end);
    }

    #[inline]
    fn start(&mut self, kind: Kind, start: usize, awaits: Awaits) {
        let is_a_form = !matches!(kind, Kind::Meta | Kind::Discard);
        let index = match is_a_form.then(|| self.annotated()).flatten() {
            Some(index) => {
                self.nodes.set_target(index, kind, start);
                index
            }
            None => self.nodes.open(kind, start, self.parent()),
        };
        self.open.push((index, awaits));
        if self.open.len() > MAX_DEPTH {
            self.past_limit = Some(ParseError::TooDeep { offset: start });
        }
    }

    #[inline]
    fn open_collection(&mut self, collection: Collection, start: usize) {
        let closer = Awaits::Closer(collection.bracket());
        let kind = match (self.open.last_mut(), collection) {
            (Some((_, awaits)), _) if *awaits == Awaits::Opener(collection) => return *awaits = closer,
            (_, Collection::List) => Kind::List,
            (_, Collection::Vector) => Kind::Vector,
            (_, Collection::Map) => Kind::Map,
            (_, Collection::Set) => Kind::Set,
            (_, Collection::Function) => Kind::Fn,
        };
        self.start(kind, start, closer);
    }

    fn open_prefix(&mut self, prefix: Prefix, Token { start, end, .. }: Token) {
        let (kind, awaits) = match prefix {
            Prefix::Quote => (Kind::Quote, Awaits::Operand),
            Prefix::SyntaxQuote => (Kind::SyntaxQuote, Awaits::Operand),
            Prefix::Unquote => (Kind::Unquote, Awaits::Operand),
            Prefix::UnquoteSplicing => (Kind::UnquoteSplicing, Awaits::Operand),
            Prefix::Deref => (Kind::Deref, Awaits::Operand),
            Prefix::Var => (Kind::Var, Awaits::Operand),
            Prefix::Metadata => (Kind::Meta, Awaits::Operand),
            Prefix::Discard => (Kind::Discard, Awaits::Operand),
            Prefix::Eval => (Kind::ReadEval, Awaits::Operand),
            Prefix::Tag => (Kind::Tagged, Awaits::Operand),
            Prefix::Conditional => (Kind::Conditional, Awaits::Opener(Collection::List)),
            Prefix::ConditionalSplicing => (Kind::SplicingConditional, Awaits::Opener(Collection::List)),
            Prefix::NamespacedMap => (Kind::NamespacedMap, Awaits::Opener(Collection::Map)),
        };
        if kind == Kind::Meta && self.open.last().is_none_or(|&(_, awaits)| awaits != Awaits::Target) {
            let index = self.nodes.open_annotated(start, self.parent());
            self.open.push((index, Awaits::Target));
        }
        self.start(kind, start, awaits);
        match kind {
            Kind::Tagged => self.add_tag(Kind::Symbol, lexer::skip_blanks(self.text, start + 1)..end),
            Kind::NamespacedMap => self.add_tag(Kind::Keyword, start + 1..end),
            _ => {}
        }
    }

    fn add_tag(&mut self, kind: Kind, span: Range<usize>) {
        let index = self.nodes.add_token(kind, span, self.parent());
        self.nodes.set_tag(index);
    }

    #[inline]
    fn close_collection(&mut self, bracket: Bracket, token: Token) {
        while let Some((index, awaits)) = self.open.pop() {
            let Awaits::Closer(awaited) = awaits else {
                self.note_flaw(self.nodes.start(index), false);
                self.nodes.close(index, self.end);
                continue;
            };
            if awaited != bracket {
                self.note_flaw(token.start, true);
            }
            self.nodes.close(index, token.end);
            return self.close_prefixes(token.end);
        }
        self.note_flaw(token.start, true);
    }

    /// Closes the prefixes that waited for the form which ends at `end`.
    #[inline]
    fn close_prefixes(&mut self, end: usize) {
        let is_prefix = |(_, awaits): &mut (u32, Awaits)| matches!(awaits, Awaits::Operand | Awaits::Opener(_));
        while let Some((index, awaits)) = self.open.pop_if(is_prefix) {
            if awaits != Awaits::Operand {
                self.note_flaw(self.nodes.start(index), false);
            }
            self.nodes.close(index, end);
            if matches!(self.nodes.kind(index), Kind::Meta | Kind::Discard) {
                break;
            }
        }
    }

    /// The nodes, with the root closed.
    pub fn finish(mut self) -> Result<Nodes, ParseError> {
        self.nodes.close(ROOT, self.text.len());
        let is_too_large = self.nodes.next_index() as usize > MAX_INDEX;
        self.past_limit.or(is_too_large.then_some(ParseError::TooLarge)).map_or(Ok(self.nodes), Err)
    }
}
