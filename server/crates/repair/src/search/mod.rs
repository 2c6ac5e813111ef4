//! A beam search, left to right, for the likeliest readings of a broken text that balance.
//!
//! A reading chooses how many forms close between each two tokens, and may insert, delete or replace an opener.
//! Readings that reach the same state merge, so the work grows in step with the text.

mod closers;
mod history;
mod reading;
mod steps;

use history::{History, Trail};
use reading::{Move, Reading, SLIP_COST, Walker};
use steps::{Item, Step, Steps};

use super::Edit;
use super::chunks::Chunks;
use super::model::axis::Place;
use super::model::usage::Usage;

/// How many readings are kept, and how far behind the best they may fall.
const WIDTH: usize = 48;
const MARGIN: i32 = 260;

/// Once one closer of a run is missing or extra, more come cheap.
const FURTHER_SLIP_COST: i32 = 25;

/// The budget: readings taken through a step, the depth of nesting, and closers in one run.
const MAX_WORK: usize = 3_000_000;
const MAX_DEPTH: usize = 200;

/// One way to balance the text.
pub struct Candidate {
    /// Above that of the best.
    pub cost: i32,
    /// By offset.
    pub edits: Vec<(usize, Edit)>,
    /// The index of each clue's weight.
    pub clues: Vec<usize>,
}

#[derive(Clone, Copy)]
struct Runner {
    reading: Reading,
    trail: Trail,
    /// The cost so far, with a guess at the slips that the rest of the chunk must hold.
    outlook: i32,
}

pub(super) struct Search<'a> {
    walker: Walker<'a>,
    history: History,
    /// The readings for the next round, and the best outlook among them.
    next: Vec<Runner>,
    best: i32,
    work: usize,
}

/// Up to `count` candidates within `reach` of the best, best first. There are none if the budget runs out.
pub(super) fn candidates(text: &str, chunks: &Chunks, weights: &[i32], count: usize, reach: i32) -> Vec<Candidate> {
    let usage = Usage::survey(text, chunks);
    let Some(steps) = Steps::new(text, chunks, &usage) else { return Vec::new() };
    let walker = Walker::new(&steps, &usage, weights);
    let mut search = Search { walker, history: History::default(), next: Vec::new(), best: i32::MAX, work: 0 };
    let Some(end) = search.run() else { return Vec::new() };
    let paths = search.history.paths(end).take(count).take_while(|(cost, _)| *cost <= reach);
    paths.map(|(cost, moves)| replay(Walker::new(&steps, &usage, weights), cost, &moves)).collect()
}

fn replay(mut walker: Walker<'_>, cost: i32, moves: &[(usize, Move)]) -> Candidate {
    (walker.edits, walker.tally.record) = (Some(Vec::new()), Some(Vec::new()));
    let (mut reading, mut moves) = (walker.start(), moves.iter().peekable());
    for (index, step) in walker.steps.steps.iter().enumerate() {
        let closes = |(at, change): &&(usize, Move)| *at == index && matches!(change, Move::Close(_) | Move::Empty(_));
        reading = match moves.next_if(closes) {
            Some(&(_, Move::Close(count))) => walker.close(reading, step, count),
            Some(&(_, Move::Empty(closer))) => walker.close_around_empty(reading, step, closer),
            _ => walker.close(reading, step, step.closers.len()),
        };
        reading = walker.read(reading, index, moves.next_if(|(at, _)| *at == index).map(|(_, change)| *change));
    }
    Candidate { cost, edits: walker.edits.unwrap_or_default(), clues: walker.tally.record.unwrap_or_default() }
}

/// About the least that it costs to account for brackets that are open and for a surplus to come.
fn cost_ahead(open: [i32; 3], surplus: [i32; 3]) -> i32 {
    let totals = [0, 1, 2].map(|kind| open[kind] + surplus[kind]);
    let sum = |sign: i32| totals.iter().map(|total| (sign * total).max(0)).sum::<i32>();
    match sum(1).max(sum(-1)) {
        0 => 0,
        slips => SLIP_COST + (slips - 1) * FURTHER_SLIP_COST,
    }
}

impl Search<'_> {
    fn run(&mut self) -> Option<Trail> {
        let mut beam = vec![Runner { reading: self.walker.start(), trail: None, outlook: 0 }];
        for (index, step) in self.walker.steps.steps.iter().enumerate() {
            if self.work > MAX_WORK || step.closers.len() > MAX_DEPTH || beam.first()?.reading.depth() > MAX_DEPTH {
                return None;
            }
            beam.iter().for_each(|runner| self.close(runner, index, step));
            if step.item == Item::End {
                break;
            }
            self.select(&mut beam, 2 * WIDTH);
            let moves = self.walker.opener_moves(index);
            let mut surplus = step.surplus;
            if let Item::Open(collection) = step.item {
                surplus[collection.bracket() as usize] -= 1;
            }
            beam.iter().for_each(|runner| self.read(runner, index, None, surplus));
            for runner in &beam {
                for &change in &moves {
                    if self.is_worth_trying(runner, opener_effect(step, change), step) {
                        self.read(runner, index, Some(change), surplus);
                    }
                }
            }
            self.merge();
            self.select(&mut beam, WIDTH);
        }
        self.next.sort_by_key(|runner| runner.reading.cost);
        let (best, others) = self.next.split_first()?;
        let merge =
            |trail, other: &Runner| self.history.merged(trail, other.trail, other.reading.cost - best.reading.cost);
        Some(others.iter().fold(best.trail, merge))
    }

    /// Whether a reading could stay in the beam after one more slip, which changes its open brackets by `effect`.
    fn is_worth_trying(&self, runner: &Runner, effect: [i32; 3], step: &Step) -> bool {
        let open = [0, 1, 2].map(|kind| runner.reading.open[kind] + effect[kind]);
        runner.reading.cost + SLIP_COST + cost_ahead(open, step.surplus) <= self.best.saturating_add(MARGIN / 2)
    }

    fn close(&mut self, runner: &Runner, index: usize, step: &Step) {
        let (typed, depth) = (step.closers.len(), runner.reading.depth());
        let counts = match step.place {
            _ if step.item == Item::End => depth..=depth,
            None => 0..=0,
            Some(Place::MidLine) => typed.min(depth).saturating_sub(3)..=depth.min(typed + 2),
            Some(Place::LineEnd | Place::FormEnd) => 0..=depth,
        };
        let closers = &self.walker.steps.closers[step.closers.clone()];
        for empty in (0..typed).filter(|&at| closers[at].is_apart && (step.item != Item::End || typed - 1 == depth)) {
            let others = closers[..empty].iter().chain(&closers[empty + 1..]).map(|closer| closer.bracket);
            self.work += typed;
            if self.walker.brackets(&runner.reading).take(typed - 1).eq(others) {
                let reading = self.walker.close_around_empty(runner.reading, step, empty);
                self.enter(reading, runner.trail, Some((index, Move::Empty(empty))), step.surplus);
            }
        }
        let matches = self.walker.brackets(&runner.reading).take(typed).eq(closers.iter().map(|closer| closer.bracket));
        for count in counts {
            let is_typed = matches && count == typed;
            let reading = if is_typed && typed == 0 && !step.site.starts_line {
                runner.reading
            } else {
                self.walker.close(runner.reading, step, count)
            };
            self.work += count;
            self.enter(reading, runner.trail, (!is_typed).then_some((index, Move::Close(count))), step.surplus);
        }
    }

    fn read(&mut self, runner: &Runner, index: usize, change: Option<Move>, surplus: [i32; 3]) {
        let reading = self.walker.read(runner.reading, index, change);
        self.enter(reading, runner.trail, change.map(|change| (index, change)), surplus);
    }

    fn enter(&mut self, reading: Reading, trail: Trail, change: Option<(usize, Move)>, surplus: [i32; 3]) {
        self.work += 1;
        let outlook = reading.cost + cost_ahead(reading.open, surplus);
        self.best = self.best.min(outlook);
        if outlook <= self.best + MARGIN {
            let trail = change.map_or(trail, |(step, change)| self.history.moved(trail, step, change));
            self.next.push(Runner { reading, trail, outlook });
        }
    }

    /// Leaves one reading of each state, which remembers the others.
    fn merge(&mut self) {
        let key =
            |(index, runner): (usize, &Runner)| (self.walker.fingerprint(&runner.reading), runner.reading.cost, index);
        let mut keys: Vec<_> = self.next.iter().enumerate().map(key).collect();
        keys.sort_unstable();
        for alike in keys.chunk_by(|one, other| one.0 == other.0) {
            let (_, best_cost, best) = alike[0];
            for &(_, cost, other) in &alike[1..] {
                self.next[best].trail =
                    self.history.merged(self.next[best].trail, self.next[other].trail, cost - best_cost);
                self.next[other].outlook = i32::MAX;
            }
        }
    }

    /// Makes the best of the next readings the beam, in order.
    fn select(&mut self, beam: &mut Vec<Runner>, width: usize) {
        let limit = self.best.saturating_add(MARGIN);
        let ranks = self.next.iter().enumerate().map(|(index, runner)| (runner.outlook, index));
        let mut ranks: Vec<_> = ranks.filter(|(outlook, _)| *outlook <= limit).collect();
        ranks.sort_unstable();
        beam.clear();
        beam.extend(ranks.iter().take(width).map(|&(_, index)| self.next[index]));
        self.next.clear();
        self.best = i32::MAX;
    }
}

/// What a move does to the count of each kind of opener.
fn opener_effect(step: &Step, change: Move) -> [i32; 3] {
    let mut effect = [0; 3];
    if let Move::Insert(new) | Move::InsertAfterHash(new) | Move::Replace(new) = change {
        effect[new.bracket() as usize] += 1;
    }
    if let (Move::Delete | Move::Replace(_), Item::Open(old)) = (change, step.item) {
        effect[old.bracket() as usize] -= 1;
    }
    effect
}
