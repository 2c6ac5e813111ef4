//! How likely a reading of a text is: as Clojure, as layout, and as a slip of whoever typed it.
//!
//! Code here only names what it sees, as clues. What each clue costs is in weights.txt, which the `fit` example
//! derives from faults seeded into real libraries.

pub(super) mod axis;
pub(super) mod clue;
pub(super) mod frame;
pub(super) mod margin;
mod signatures;
pub(super) mod usage;
pub(super) mod word;
