//! Turns the broken parts of a text into the steps that the search walks.

use std::ops::Range;

use crate::blocks;
use crate::chunks::{Chunk, Chunks};
use crate::layout::{Placed, placed};
use crate::model::axis::{Class, Place};
use crate::model::margin::{Gap, Site};
use crate::model::usage::Usage;
use crate::model::word::Word;
use pillion_syntax::lexer::{Bracket, Collection, Kind, Prefix, Token};

/// Of a stretch of sound chunks after a broken one, the search sees this many and the last.
const SOUND_CHUNKS_SEEN: usize = 3;

/// The most tokens in broken chunks that are looked at.
const MAX_TOKENS: usize = 1_000_000;

/// A closer that was typed.
#[derive(Clone, Copy)]
pub(super) struct Closer {
    pub bracket: Bracket,
    pub offset: usize,
    pub site: Site,
    /// Whether it touches no form before it, and so could end an empty collection.
    pub is_apart: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Item {
    Prefix(Prefix),
    /// A token, or a whole collection that needs no repair, by the kind of its first token.
    Form(Kind),
    Open(Collection),
    End,
}

/// A run of closers, which may be empty, and the item after it.
pub(super) struct Step {
    pub closers: Range<usize>,
    /// The end of the token before the closers.
    pub after: usize,
    /// Where the closers are, or `None` if they may not change.
    pub place: Option<Place>,
    pub item: Item,
    pub offset: usize,
    pub site: Site,
    /// For an opener, the word after it. For a tag and the like, the word that it would be without its `#`.
    pub word: Word,
    /// Whether the item's opener may change, or one be inserted before it.
    pub is_suspect: bool,
    /// Openers less closers of each kind, from the item to the end of its chunk.
    pub surplus: [i32; 3],
}

impl Step {
    /// Where the token after the closers is, if there is one.
    pub fn next(&self) -> Option<Site> {
        (self.item != Item::End).then_some(self.site)
    }
}

pub(super) struct Steps {
    pub steps: Vec<Step>,
    pub closers: Vec<Closer>,
}

struct Builder<'a> {
    text: &'a str,
    usage: &'a Usage,
    is_indented: bool,
    built: Steps,
    run_start: usize,
    after: usize,
}

impl Steps {
    /// `None` if the broken chunks are too long.
    pub fn new(text: &str, chunks: &Chunks, usage: &Usage) -> Option<Steps> {
        let Chunks { all: chunks, is_indented } = chunks;
        let built = Steps { steps: Vec::new(), closers: Vec::new() };
        let mut builder = Builder { text, usage, is_indented: *is_indented, built, run_start: 0, after: 0 };
        let (mut budget, mut sound) = (MAX_TOKENS, 0);
        for (index, chunk) in chunks.iter().enumerate().skip_while(|(_, chunk)| chunk.balances()) {
            sound = if chunk.balances() { sound + 1 } else { 0 };
            if sound <= SOUND_CHUNKS_SEEN || chunks.get(index + 1).is_none_or(|next| !next.balances()) {
                let tokens: Vec<_> = placed(text, chunk.range.clone()).take(budget).collect();
                budget = Some(budget - tokens.len()).filter(|&left| left > 0)?;
                builder.chunk(chunk, &tokens);
            }
        }
        let end = Placed {
            line: u32::MAX,
            column: 0,
            starts_line: true,
            token: Token { kind: Kind::Comment, start: text.len(), end: text.len() },
        };
        builder.push(Item::End, &end, Word::of_class(Class::Opaque), Some(Place::FormEnd), false);
        Some(builder.built)
    }
}

impl Builder<'_> {
    fn chunk(&mut self, chunk: &Chunk, tokens: &[Placed]) {
        let first_step = self.built.steps.len();
        let partners = blocks::partners(tokens);
        let mut settled = if chunk.balances() { 0..tokens.len() } else { 0..0 };
        let mut index = 0;
        while let Some(token) = tokens.get(index) {
            if index >= settled.end
                && let Some(end) = blocks::settled_end(tokens, &partners, index)
            {
                settled = index..end;
            }
            let is_settled = settled.contains(&index);
            let place = match token.starts_line {
                _ if index == 0 => Some(Place::FormEnd),
                _ if is_settled && index > settled.start => None,
                true => Some(Place::LineEnd),
                false => Some(Place::MidLine),
            };
            let word = |at: usize| self.word(chunk, tokens, at);
            let (item, word) = match (token.token.kind, partners[index]) {
                (Kind::Close(bracket), _) => {
                    let is_apart = !tokens[..index]
                        .last()
                        .is_some_and(|last| ends_form(last) && last.token.end == token.token.start);
                    self.built.closers.push(Closer {
                        bracket,
                        offset: token.token.start,
                        site: self.site(token),
                        is_apart,
                    });
                    index += 1;
                    continue;
                }
                // What is left of `#{}` without its opener.
                (Kind::BadDispatch, _) if self.text[token.token.end..].starts_with('}') => {
                    index += 1;
                    continue;
                }
                (Kind::Open(collection), Some(closer)) if is_settled => {
                    let whole = Word::of_collection(collection, &word(index + 1));
                    index = closer;
                    (Item::Form(token.token.kind), whole)
                }
                (Kind::Open(collection), _) => (Item::Open(collection), word(index + 1)),
                (Kind::Prefix(prefix), _) => (Item::Prefix(prefix), word(index)),
                (kind, _) => (Item::Form(kind), word(index)),
            };
            self.push(item, token, word, place, !is_settled);
            self.after = tokens[index].token.end;
            index += 1;
        }
        self.count_surplus(first_step);
    }

    fn word(&self, chunk: &Chunk, tokens: &[Placed], index: usize) -> Word {
        let Some(Placed { token, .. }) = tokens.get(index) else { return Word::of_class(Class::Opaque) };
        let text = token.text(self.text);
        let (kind, text) = match token.kind {
            Kind::Prefix(Prefix::Tag | Prefix::Eval) => (Kind::Symbol, &text[1..]),
            Kind::Prefix(Prefix::NamespacedMap) => (Kind::Keyword, &text[1..]),
            Kind::Prefix(_) | Kind::Open(_) | Kind::Close(_) => return Word::of_class(Class::Opaque),
            kind => (kind, text),
        };
        Word::new(kind, text, self.usage.is_local(chunk, text), self.usage)
    }

    fn site(&self, placed: &Placed) -> Site {
        let Placed { line, column, starts_line, token } = *placed;
        let gap = Gap::before(self.text, token.start);
        Site { line, column: column as i32, shift: 0, starts_line, gap, in_indented_text: self.is_indented }
    }

    fn push(&mut self, item: Item, token: &Placed, word: Word, place: Option<Place>, is_suspect: bool) {
        let closers = self.run_start..self.built.closers.len();
        self.run_start = closers.end;
        let (after, offset, site) = (self.after, token.token.start, self.site(token));
        self.built.steps.push(Step { closers, after, place, item, offset, site, word, is_suspect, surplus: [0; 3] });
    }

    fn count_surplus(&mut self, first_step: usize) {
        let Steps { steps, closers } = &mut self.built;
        let (mut surplus, mut following) = ([0; 3], self.run_start..closers.len());
        for step in steps[first_step..].iter_mut().rev() {
            closers[following].iter().for_each(|closer| surplus[closer.bracket as usize] -= 1);
            if let Item::Open(collection) = step.item {
                surplus[collection.bracket() as usize] += 1;
            }
            (step.surplus, following) = (surplus, step.closers.clone());
        }
    }
}

fn ends_form(placed: &Placed) -> bool {
    !matches!(placed.token.kind, Kind::Open(_) | Kind::Prefix(_) | Kind::BadDispatch)
}
