//! What a repair can come to.

use std::fmt;

use pillion_syntax::position::Position;
use pillion_syntax::reader::Fault;

/// The answer of [`super::repair`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Outcome {
    /// Brackets and strings balance, so the text stands as it is.
    Valid { notes: Vec<Note> },
    /// One repair is clearly the best.
    Repaired(Repair),
    /// No repair is clearly the best. The rivals come best first; there are none when the search found nothing
    /// within its budget.
    Declined { fault: Fault, rivals: Vec<Repair> },
    /// A string is never closed, and most likely went wrong at this place.
    UnclosedString(Position),
    /// The text is longer than [`super::MAX_BYTES`].
    PastLimit,
}

/// A line of balanced text whose indentation contradicts its brackets.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Note {
    pub line: usize,
    pub kind: NoteKind,
    /// Where the form that the note speaks of opens.
    pub form: Position,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NoteKind {
    /// The line is inside the form, but indented as if it were not.
    Inside,
    /// The form has closed, but the line is indented as if it went on.
    Outside,
}

impl fmt::Display for Note {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Note { line, form, .. } = self;
        match self.kind {
            NoteKind::Inside => write!(f, "line {line} is inside the form at {form}, but is indented as if outside it"),
            NoteKind::Outside => {
                write!(f, "line {line} is outside the form at {form}, but is indented as if inside it")
            }
        }
    }
}

/// Changes to brackets that make a text balance.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Repair {
    /// The whole text after the changes. It has the same lines as before.
    pub text: String,
    /// In the text's order, placed in the text as it was.
    pub changes: Vec<Change>,
}

/// One bracket inserted, deleted or replaced.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Change {
    pub offset: usize,
    pub position: Position,
    pub edit: Edit,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Edit {
    /// Before the character at the offset.
    Insert(char),
    Delete(char),
    Replace {
        old: char,
        new: char,
    },
}

impl fmt::Display for Change {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: ", self.position)?;
        match self.edit {
            Edit::Insert(new) => write!(f, "insert `{new}`"),
            Edit::Delete(old) => write!(f, "delete `{old}`"),
            Edit::Replace { old, new } => write!(f, "replace `{old}` with `{new}`"),
        }
    }
}
