//! Cuts a broken text into what its margin shows to be top-level forms, and tells the sound ones from the others.

use std::ops::Range;

use super::skeleton::{self, Bone};
use pillion_syntax::lexer::Bracket;

/// The last chunk takes all the lines that are left, which bounds the memory.
const MAX_CHUNKS: usize = 200_000;

/// A line at the margin with the lines under it.
pub(crate) struct Chunk {
    pub range: Range<usize>,
    balance: Balance,
}

impl Chunk {
    pub fn balances(&self) -> bool {
        self.balance.holds()
    }

    fn starts_with(&self, text: &str, starts: &[&str]) -> bool {
        starts.iter().any(|start| text[self.range.clone()].trim_start().starts_with(start))
    }

    fn absorb(&mut self, later: &Chunk) {
        self.range.end = later.range.end;
        later.balance.unopened.iter().for_each(|&bracket| self.balance.take(Bone::Close(bracket)));
        self.balance.open.extend(&later.balance.open);
        self.balance.failed |= later.balance.failed;
    }
}

/// The brackets that some tokens leave unmatched.
#[derive(Default)]
pub(crate) struct Balance {
    unopened: Vec<Bracket>,
    open: Vec<Bracket>,
    /// A closer was of the wrong kind, or a string was not closed.
    failed: bool,
}

impl Balance {
    pub fn of(text: &str) -> Balance {
        let mut balance = Balance::default();
        skeleton::walk(text, |bone, _| {
            balance.take(bone);
            Some(())
        });
        balance
    }

    #[inline]
    fn take(&mut self, bone: Bone) {
        match bone {
            Bone::Open(bracket) => self.open.push(bracket),
            Bone::Close(bracket) => match self.open.pop() {
                Some(open) => self.failed |= open != bracket,
                None => self.unopened.push(bracket),
            },
            Bone::UnclosedString => self.failed = true,
            Bone::Line => {}
        }
    }

    pub fn holds(&self) -> bool {
        self.is_clean() && self.open.is_empty()
    }

    /// Whether closers to come could make it hold.
    fn is_clean(&self) -> bool {
        !self.failed && self.unopened.is_empty()
    }

    fn is_closed_by(&self, later: &Balance) -> bool {
        self.is_clean() && !later.failed && later.open.is_empty() && self.open.iter().rev().eq(&later.unopened)
    }
}

pub(crate) struct Chunks {
    pub all: Vec<Chunk>,
    /// Whether any line is indented.
    pub is_indented: bool,
}

impl Chunks {
    pub fn of(text: &str) -> Chunks {
        let (mut all, mut current) = (Vec::new(), Chunk { range: 0..text.len(), balance: Balance::default() });
        let (mut margin, mut is_indented) = (None, false);
        skeleton::walk(
            text,
            #[inline(always)]
            |bone, spot| {
                match margin {
                    _ if bone != Bone::Line => current.balance.take(bone),
                    Some(margin) if spot.column > margin => is_indented = true,
                    Some(_) if all.len() == MAX_CHUNKS => {}
                    Some(_) => {
                        let start = spot.line as usize;
                        current.range.end = start;
                        let next = Chunk { range: start..text.len(), balance: Balance::default() };
                        all.push(std::mem::replace(&mut current, next));
                        margin = Some(spot.column);
                    }
                    None => margin = Some(spot.column),
                }
                Some(())
            },
        );
        all.push(current);
        Chunks { all: if is_indented { join_wrapped(text, all) } else { join_flat(text, all) }, is_indented }
    }

    /// The stretch of whole chunks that holds every broken one, and these offsets.
    pub fn span_with(&self, offsets: impl Iterator<Item = usize>) -> Range<usize> {
        let holder = |offset| &self.all[self.all.partition_point(|chunk| chunk.range.start <= offset) - 1];
        let ranges = self.broken().chain(offsets.map(holder)).map(|chunk| chunk.range.clone());
        ranges.reduce(|one, other| one.start.min(other.start)..one.end.max(other.end)).unwrap_or(0..0)
    }

    pub fn broken(&self) -> impl Iterator<Item = &Chunk> {
        self.all.iter().filter(|chunk| !chunk.balances())
    }
}

/// Makes one sound chunk of a form that has lines at the margin, as `(comment` often has. Two forms of which one
/// lacks a closer and the other has one too many stay apart.
fn join_wrapped(text: &str, apart: Vec<Chunk>) -> Vec<Chunk> {
    let (mut chunks, mut broken) = (Vec::<Chunk>::new(), Vec::<usize>::new());
    for chunk in apart {
        if let Some((&last, earlier)) = broken.split_last()
            && chunks[last].balance.is_closed_by(&chunk.balance)
        {
            let is_wrapper = chunks[last].starts_with(text, &["(comment", "(do\n", "(do\r", "(do ", "#?", "#_"]);
            let goes_on =
                last + 1 == chunks.len() && !chunk.starts_with(text, &["(def"]) || !chunk.starts_with(text, &["("]);
            if is_wrapper || goes_on && earlier.last().is_none_or(|&it| chunks[it].balance.open.is_empty()) {
                chunks.truncate(last + 1);
                chunks[last].absorb(&chunk);
                broken.pop();
                continue;
            }
        }
        broken.extend((!chunk.balances()).then_some(chunks.len()));
        chunks.push(chunk);
    }
    chunks
}

/// With no indentation every line is a chunk, so those after a broken one stay with it up to the next definition.
fn join_flat(text: &str, lines: Vec<Chunk>) -> Vec<Chunk> {
    let mut chunks: Vec<Chunk> = Vec::new();
    for line in lines {
        match chunks.last_mut() {
            Some(last) if !last.balances() && !line.starts_with(text, &["(def"]) => last.absorb(&line),
            _ => chunks.push(line),
        }
    }
    chunks
}
