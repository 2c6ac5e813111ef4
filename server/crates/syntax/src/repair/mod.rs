//! Mends unbalanced brackets, and changes nothing else.

mod outcome;

pub use outcome::{Change, Edit, Note, NoteKind, Outcome, Repair};

use crate::position::Position;
use crate::reader::{self, FaultKind};

/// The longest text that is looked at.
pub const MAX_BYTES: usize = 16 << 20;

/// Says whether the brackets and strings of `text` balance, and if not, how to mend them.
pub fn repair(text: &str) -> Outcome {
    if text.len() > MAX_BYTES {
        return Outcome::PastLimit;
    }
    match reader::faults(text).into_iter().find(|fault| fault.kind.is_imbalance()) {
        None => Outcome::Valid { notes: Vec::new() },
        Some(fault) if fault.kind == FaultKind::UnclosedString => {
            Outcome::UnclosedString(Position::of(text, fault.offset))
        }
        Some(fault) => Outcome::Declined { fault, rivals: Vec::new() },
    }
}
