//! The moves behind every reading, shared, with the readings that merged into it.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::reading::Move;

/// The latest entry of one reading. `None` is the text as typed.
pub(super) type Trail = Option<u32>;

enum Entry {
    Moved {
        before: Trail,
        step: usize,
        change: Move,
    },
    /// A second way to the same state, at a higher cost.
    Merged {
        best: Trail,
        other: Trail,
        extra_cost: i32,
    },
}

#[derive(Default)]
pub(super) struct History(Vec<Entry>);

impl History {
    fn push(&mut self, entry: Entry) -> Trail {
        self.0.push(entry);
        Some(self.0.len() as u32 - 1)
    }

    pub fn moved(&mut self, before: Trail, step: usize, change: Move) -> Trail {
        self.push(Entry::Moved { before, step, change })
    }

    pub fn merged(&mut self, best: Trail, other: Trail, extra_cost: i32) -> Trail {
        self.push(Entry::Merged { best, other, extra_cost })
    }

    /// The ways to `end`, cheapest first, each with its cost above the cheapest and its moves by step.
    pub fn paths(&self, end: Trail) -> impl Iterator<Item = (i32, Vec<(usize, Move)>)> {
        let mut found: Vec<Vec<(usize, Move)>> = Vec::new();
        // A path that waits here shares its last moves with one found before: which one, and how many.
        let mut waiting = BinaryHeap::from([Reverse((0, end, 0, 0))]);
        std::iter::from_fn(move || {
            let Reverse((cost, mut trail, sibling, shared)) = waiting.pop()?;
            let mut moves = found.get(sibling).map_or(Vec::new(), |moves: &Vec<_>| moves[..shared].to_vec());
            while let Some(index) = trail {
                match self.0[index as usize] {
                    Entry::Moved { before, step, change } => {
                        moves.push((step, change));
                        trail = before;
                    }
                    Entry::Merged { best, other, extra_cost } => {
                        waiting.push(Reverse((cost + extra_cost, other, found.len(), moves.len())));
                        trail = best;
                    }
                }
            }
            found.push(moves.clone());
            moves.reverse();
            Some((cost, moves))
        })
    }
}
