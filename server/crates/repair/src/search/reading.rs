//! One way to read the text so far, and what each move does to it.

use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;

use super::closers::align;
use super::steps::{Item, Step, Steps};
use crate::Edit;
use crate::model::axis::{Class, OpenerSlip, Pair};
use crate::model::clue::{Clue, Tally};
use crate::model::frame::Frame;
use crate::model::margin::{Gap, Site};
use crate::model::usage::Usage;
use crate::model::word::Word;
use pillion_syntax::lexer::{Bracket, Collection, Kind, Prefix};

/// What any slip costs, before its clues say more.
pub(super) const SLIP_COST: i32 = 70;

/// What each kind of bracket opens with no `#` before it.
const PLAIN: [Collection; 3] = [Collection::List, Collection::Vector, Collection::Map];

/// A departure from the text as typed.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Move {
    /// Close this many forms before the item.
    Close(usize),
    /// This closer of the run ends an empty collection that lacks its opener.
    Empty(usize),
    Insert(Collection),
    /// The `#` of a tag or the like is that of a `#(` or `#{`.
    InsertAfterHash(Collection),
    Delete,
    Replace(Collection),
}

#[derive(Clone, Copy)]
pub(super) struct Reading {
    frame: Frame,
    /// The enclosing frames, as an index into [`Walker::frames`].
    parent: Option<u32>,
    /// How many of each kind of bracket are open.
    pub open: [i32; 3],
    /// Brackets inserted less those deleted, on the current line.
    shift: i8,
    pub cost: i32,
}

impl Reading {
    pub fn depth(&self) -> usize {
        self.open.iter().sum::<i32>() as usize
    }
}

struct Enclosing {
    frame: Frame,
    parent: Option<u32>,
    fingerprint: u64,
}

/// Takes readings through steps.
pub(super) struct Walker<'a> {
    pub steps: &'a Steps,
    usage: &'a Usage,
    pub tally: Tally<'a>,
    /// Shared by all readings, so that a reading is copied in constant time.
    frames: Vec<Enclosing>,
    wanted: Vec<Bracket>,
    /// Collects the edits of the moves made, if it is set.
    pub edits: Option<Vec<(usize, Edit)>>,
}

impl<'a> Walker<'a> {
    pub fn new(steps: &'a Steps, usage: &'a Usage, weights: &'a [i32]) -> Self {
        Walker { steps, usage, tally: Tally::new(weights), frames: Vec::new(), wanted: Vec::new(), edits: None }
    }

    pub fn start(&self) -> Reading {
        Reading { frame: Frame::top_level(self.steps.steps[0].site), parent: None, open: [0; 3], shift: 0, cost: 0 }
    }

    /// Equal for readings that will judge the rest of the text alike.
    pub fn fingerprint(&self, reading: &Reading) -> u64 {
        let enclosing = reading.parent.map(|parent| self.frames[parent as usize].fingerprint);
        FxBuildHasher.hash_one((enclosing, reading.frame, reading.shift))
    }

    fn site(reading: &Reading, step: &Step) -> Site {
        Site { column: step.site.column + i32::from(reading.shift), shift: reading.shift, ..step.site }
    }

    /// The brackets of the open forms, innermost first.
    pub fn brackets(&self, reading: &Reading) -> impl Iterator<Item = Bracket> {
        let enclosing = |parent: Option<u32>| parent.map(|parent| &self.frames[parent as usize]);
        let parents = std::iter::successors(enclosing(reading.parent), move |it| enclosing(it.parent));
        let collections = std::iter::once(reading.frame.collection).chain(parents.map(|it| it.frame.collection));
        collections.flatten().map(Collection::bracket)
    }

    /// Closes `count` forms, which must be open. `next` is the token after them.
    fn pop(&mut self, reading: &mut Reading, count: usize, next: Option<Site>) {
        self.wanted.clear();
        for _ in 0..count {
            let (Some(collection), Some(parent)) = (reading.frame.collection, reading.parent) else { break };
            reading.frame.close(next, self.usage, &mut self.tally);
            self.wanted.push(collection.bracket());
            reading.open[collection.bracket() as usize] -= 1;
            let enclosing = &self.frames[parent as usize];
            (reading.frame, reading.parent) = (enclosing.frame.after(&reading.frame), enclosing.parent);
        }
    }

    /// Takes the step's closers as typed, with an opener before one of them.
    pub fn close_around_empty(&mut self, mut reading: Reading, step: &Step, empty: usize) -> Reading {
        let closer = self.steps.closers[step.closers.start + empty];
        let collection = PLAIN[closer.bracket as usize];
        self.tally.cost = reading.cost;
        self.pop(&mut reading, empty, Some(closer.site));
        let edit = (closer.offset, Edit::Insert(opener(collection)));
        self.slip(&reading, closer.site, OpenerSlip::MissingFromEmpty, collection, edit);
        self.open(&mut reading, collection, &Word::of_class(Class::Opaque), closer.site);
        self.pop(&mut reading, step.closers.len() - empty, step.next());
        Reading {
            cost: self.tally.cost,
            shift: if step.site.starts_line { 0 } else { reading.shift.saturating_add(1) },
            ..reading
        }
    }

    /// Closes `count` forms where the step's closers are.
    pub fn close(&mut self, mut reading: Reading, step: &Step, count: usize) -> Reading {
        self.tally.cost = reading.cost;
        self.pop(&mut reading, count, step.next());
        let typed = &self.steps.closers[step.closers.clone()];
        if let Some(place) = step.place {
            align(typed, &self.wanted, step.after, |slip, edits| {
                self.tally.cost += SLIP_COST;
                self.tally.add(Clue::Closers(slip, place));
                self.edits.iter_mut().for_each(|all| all.extend(edits));
            });
        }
        let shift = i32::from(reading.shift) + count as i32 - typed.len() as i32;
        reading.shift = if step.site.starts_line { 0 } else { shift.clamp(-9, 9) as i8 };
        Reading { cost: self.tally.cost, ..reading }
    }

    /// The moves that could mend an opener at a step. Of those that give the same text, only one is offered.
    pub fn opener_moves(&self, index: usize) -> Vec<Move> {
        let step = &self.steps.steps[index];
        if !step.is_suspect {
            return Vec::new();
        }
        let previous = index.checked_sub(1).filter(|_| step.closers.is_empty()).map(|at| self.steps.steps[at].item);
        let is_new = |collection: &Collection| previous != Some(Item::Open(*collection));
        let mut moves: Vec<_> = PLAIN.into_iter().filter(is_new).map(Move::Insert).collect();
        match step.item {
            Item::Open(typed) if PLAIN.contains(&typed) => {
                moves.extend(PLAIN.into_iter().filter(|&other| other != typed).map(Move::Replace));
                let next = &self.steps.steps[index + 1];
                moves.extend((next.item != step.item || !next.closers.is_empty()).then_some(Move::Delete));
            }
            Item::Prefix(Prefix::Tag | Prefix::Eval | Prefix::NamespacedMap) => {
                moves.extend([Collection::Function, Collection::Set].map(Move::InsertAfterHash));
            }
            _ => {}
        }
        moves
    }

    /// Reads a step's item, as typed or with a move of [`Self::opener_moves`].
    pub fn read(&mut self, mut reading: Reading, index: usize, change: Option<Move>) -> Reading {
        let step = &self.steps.steps[index];
        self.tally.cost = reading.cost;
        let (mut item, mut site) = (step.item, Self::site(&reading, step));
        match (change, step.item) {
            (Some(Move::Insert(collection)), _) => {
                self.slip(
                    &reading,
                    step.site,
                    OpenerSlip::Missing,
                    collection,
                    (step.offset, Edit::Insert(opener(collection))),
                );
                self.open(&mut reading, collection, &step.word, site);
                reading.shift = reading.shift.saturating_add(1);
                site = Site { starts_line: false, gap: Gap::None, ..Self::site(&reading, step) };
            }
            (Some(Move::InsertAfterHash(collection)), _) => {
                self.slip(
                    &reading,
                    step.site,
                    OpenerSlip::MissingAfterHash,
                    collection,
                    (step.offset + 1, Edit::Insert(opener(collection))),
                );
                self.open(&mut reading, collection, &step.word, site);
                reading.shift = reading.shift.saturating_add(1);
                site = Site { starts_line: false, gap: Gap::None, column: site.column + 2, ..site };
                item = Item::Form(Kind::Symbol);
            }
            (Some(Move::Replace(collection)), Item::Open(typed)) => {
                let edit = Edit::Replace { old: opener(typed), new: opener(collection) };
                self.slip(&reading, step.site, OpenerSlip::WrongKind, collection, (step.offset, edit));
                item = Item::Open(collection);
            }
            (Some(Move::Delete), Item::Open(typed)) => {
                let repeats = index > 0 && self.steps.steps[index - 1].item == item && step.closers.is_empty();
                let slip = if repeats { OpenerSlip::Repeated } else { OpenerSlip::Stray };
                self.slip(&reading, step.site, slip, typed, (step.offset, Edit::Delete(opener(typed))));
                reading.frame.place(site, &mut self.tally);
                reading.shift = reading.shift.saturating_sub(1);
                item = Item::End;
            }
            _ => {}
        }
        match item {
            Item::Prefix(prefix) => reading.frame.prefix(prefix, site, &mut self.tally),
            Item::Form(kind) => _ = reading.frame.take(kind, &step.word, site, self.usage, &mut self.tally),
            Item::Open(collection) => self.open(&mut reading, collection, &step.word, site),
            Item::End => {}
        }
        Reading { cost: self.tally.cost, ..reading }
    }

    fn slip(&mut self, reading: &Reading, site: Site, slip: OpenerSlip, collection: Collection, edit: (usize, Edit)) {
        let pair = [Pair::Round, Pair::Square, Pair::Curly][collection.bracket() as usize];
        self.tally.cost += SLIP_COST;
        self.tally.add(Clue::Opener(slip, pair));
        self.tally.add(Clue::OpenerAt(slip, reading.frame.spot(site)));
        self.edits.iter_mut().for_each(|all| all.push(edit));
    }

    fn open(&mut self, reading: &mut Reading, collection: Collection, head: &Word, site: Site) {
        let inner = reading.frame.open(collection, head, site, self.usage, &mut self.tally);
        let fingerprint = self.fingerprint(&Reading { shift: 0, ..*reading });
        self.frames.push(Enclosing { frame: reading.frame, parent: reading.parent, fingerprint });
        (reading.frame, reading.parent) = (inner, Some(self.frames.len() as u32 - 1));
        reading.open[collection.bracket() as usize] += 1;
    }
}

fn opener(collection: Collection) -> char {
    collection.bracket().opener()
}
