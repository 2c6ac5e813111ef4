//! The words for bracket repairs and refusals, chosen once for the tools, the command line and the hook.

mod diff;
mod files;

pub use files::save;

use crate::text::count;
use anyhow::{Result, anyhow};
use pillion_repair::{MAX_BYTES, Outcome, Repair};
use pillion_syntax::reader;
use std::fmt::Write;
use std::ops::Range;

/// How many changes of one repair are spelled out.
const CHANGES_SHOWN: usize = 30;

/// The spans of the top-level forms of `code`, or why it does not read, with a repair if there is one to suggest.
pub fn check_readable(code: &str) -> Result<Vec<Range<usize>>> {
    reader::read(code).map_err(|fault| explain(code, &fault))
}

/// The `fault` of `code`, with a repair if there is one to suggest. The search for it can take long.
pub fn explain(code: &str, fault: &reader::Fault) -> anyhow::Error {
    match pillion_repair::repair(code) {
        Outcome::Valid { .. } | Outcome::PastLimit => anyhow!("{fault}"),
        outcome @ Outcome::Repaired(_) => anyhow!("{fault}\n{}", describe(code, &outcome)),
        outcome => anyhow!(describe(code, &outcome)),
    }
}

/// What `outcome` means for `text`, in lines with no line end after the last. A repair is told as a suggestion.
pub fn describe(text: &str, outcome: &Outcome) -> String {
    match outcome {
        Outcome::Valid { notes } if notes.is_empty() => "The brackets balance.".to_owned(),
        Outcome::Valid { notes } => {
            let notes: String = notes.iter().map(|note| format!("\nnote: {note}")).collect();
            format!("The brackets balance, but one may be misplaced.{notes}")
        }
        Outcome::Repaired(repair) => format!("Suggested repair:\n{}", describe_repair(text, repair)),
        Outcome::Declined { fault, rivals } if rivals.is_empty() => {
            format!("{fault}\nNo repair was found within the search's limits. Mend it by hand, or try a smaller part.")
        }
        Outcome::Declined { fault, rivals } => {
            let mut words = format!("{fault}\nNo one repair is clearly right. The likeliest:");
            for (number, rival) in (1..).zip(rivals) {
                let _ = write!(words, "\n({number}) {}", describe_repair(text, rival));
            }
            words
        }
        Outcome::UnclosedString(position) => format!(
            "{position}: a string is never closed, and most likely a quote mark is missing or unescaped about here\n{}",
            diff::quote(text, *position)
        ),
        Outcome::PastLimit => format!("The text is over the limit of {} MB.", MAX_BYTES >> 20),
    }
}

/// Each change by line and column, then the changed lines before and after.
pub fn describe_repair(text: &str, repair: &Repair) -> String {
    let shown = &repair.changes[..repair.changes.len().min(CHANGES_SHOWN)];
    format!("{}\n{}", list_changes(repair), diff::changed_lines(text, shown))
}

/// Each change by line and column.
pub fn list_changes(repair: &Repair) -> String {
    let mut lines: Vec<_> = repair.changes.iter().take(CHANGES_SHOWN).map(ToString::to_string).collect();
    if let Some(more @ 1..) = repair.changes.len().checked_sub(CHANGES_SHOWN) {
        lines.push(format!("and {}", count(more, "more change")));
    }
    lines.join("\n")
}
