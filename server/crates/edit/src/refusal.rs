//! Why an edit cannot be made.

use pillion_repair::Outcome;
use pillion_syntax::form::ParseError;
use pillion_syntax::position::Position;
use pillion_syntax::reader::Fault;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Refusal {
    /// The index of the edit; nothing when it is the edits together that fail.
    pub edit: Option<usize>,
    pub reason: Reason,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Reason {
    NoTarget,
    /// No definition has the name in `within`.
    NothingToBeWithin,
    /// It changes a part of what a refactoring of the same batch rewrites.
    InRefactored,
    NoCode,
    /// A deletion came with code.
    NeedlessCode,
    /// The candidates are what comes nearest.
    NoMatch(Vec<Candidate>),
    /// The candidates are the first of the matches.
    Several {
        count: usize,
        candidates: Vec<Candidate>,
    },
    /// The target matches more than [`crate::MAX_MATCHES`] times.
    Countless,
    /// The code does not balance, and no repair is sure.
    Unbalanced(Outcome),
    /// The code stops in the middle of a form.
    Truncated,
    /// The code balances, but does not read.
    Unreadable(Fault),
    /// A definition found by its name would give way to a mere value or name.
    NotADefinition,
    /// The code leaves a part out with `...`.
    Abbreviated,
    /// A definition would be appended inside one that was found by its name.
    NestsADefinition,
    /// One arm of a reader conditional would hold more or less than one form.
    ArmTakesOneForm,
    /// The target of an append has no brackets.
    NotACollection,
    /// The target lies in what another edit, given by its index, replaces or deletes.
    Overlaps(usize),
    /// The edited text, in which the fault lies, would not read.
    WouldNotRead {
        fault: Fault,
        text: String,
    },
    /// The text did not balance, and the edits mend none of it.
    StillBroken(Fault),
    PastLimit(ParseError),
}

/// A form that may have been meant, with the target that finds it and nothing else.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Candidate {
    pub target: String,
    pub position: Position,
    /// Whether the line alone leaves a tie.
    pub needs_column: bool,
    /// Its first line, cut short.
    pub excerpt: String,
    /// The top-level form around it, such as `defn handler` or `comment`.
    pub within: Option<String>,
}
