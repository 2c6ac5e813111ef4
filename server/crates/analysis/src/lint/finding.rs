//! What lint reports.

use pillion_syntax::position::Positions;
use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Level {
    /// It cannot load, or must throw.
    Error,
    /// It is nearly always a slip.
    Warning,
    /// It is unused, or in `(comment ...)`.
    Info,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Finding {
    pub line: usize,
    pub column: usize,
    pub level: Level,
    /// The name that clj-kondo has for such a finding, where it has one.
    pub rule: String,
    /// What is wrong. It has no line numbers, so it stays the same when other code moves.
    pub message: String,
    /// How to mend it, or nothing.
    pub fix: String,
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let level = match self.level {
            Level::Error => "error",
            Level::Warning => "warning",
            Level::Info => "info",
        };
        let separator = if self.fix.is_empty() { "" } else { "; " };
        write!(f, "{}:{}: {level}: {}{separator}{}", self.line, self.column, self.message, self.fix)
    }
}

/// A finding at a byte offset.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Found {
    pub at: usize,
    pub level: Level,
    pub rule: &'static str,
    pub message: String,
    pub fix: String,
}

impl Found {
    pub fn new(at: usize, level: Level, rule: &'static str, message: String) -> Self {
        Self { at, level, rule, message, fix: String::new() }
    }
}

pub(super) fn locate(text: &str, mut found: Vec<Found>) -> Vec<Finding> {
    found.sort_by_key(|found| found.at);
    let mut positions = Positions::new(text);
    let finding = |Found { at, level, rule, message, fix }| {
        let position = positions.at(at);
        Finding { line: position.line, column: position.column, level, rule: rule.into(), message, fix }
    };
    found.into_iter().map(finding).collect()
}
