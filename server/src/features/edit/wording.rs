//! The words for why an edit was refused, and what to send instead.

use super::{Edit, Op};
use crate::features::brackets;
use crate::text::shorten;
use pillion_edit::{Candidate, MAX_MATCHES, Reason, Refusal};
use pillion_repair::Repair;
use pillion_syntax::position::Lines;
use pillion_syntax::reader;
use serde_json::json;

/// `edit 2 (src/a.clj)`, counting from 1.
pub fn name(index: usize, edit: &Edit) -> String {
    format!("edit {} ({})", index + 1, shorten(&edit.path, 200))
}

pub fn repair((index, edit): (usize, &Edit), repair: &Repair) -> String {
    let changes = brackets::list_changes(repair).replace('\n', "; ");
    format!("Repaired the brackets in the code of {}: {changes}. Check the result.", name(index, edit))
}

/// `edits` are those of the file `label`, each with its index in the batch.
pub fn refusals(label: &str, edits: &[(usize, &Edit)], refusals: &[Refusal]) -> String {
    let lines = refusals.iter().map(|refusal| match refusal.edit.map(|index| edits[index]) {
        Some((index, edit)) => format!("{}: {}", name(index, edit), reason(&refusal.reason, edit, edits)),
        None => format!("{label}: {}", reason(&refusal.reason, &Edit::default(), edits)),
    });
    Vec::from_iter(lines).join("\n")
}

fn reason(reason: &Reason, edit: &Edit, edits: &[(usize, &Edit)]) -> String {
    let target = shorten(&Vec::from_iter(edit.target.split_whitespace()).join(" "), 80);
    match reason {
        Reason::NoTarget => "`target` is missing: give a definition's name or the text of a form".to_owned(),
        Reason::NothingToBeWithin => {
            format!("`within` is `{}`, and the file has no definition of that name", shorten(&edit.within, 80))
        }
        Reason::InRefactored => {
            "a move or a require of this batch rewrites the same code. Make them in two calls.".into()
        }
        Reason::NoCode if edit.op == Op::Replace => "`code` is missing; to remove a form use `delete`".to_owned(),
        Reason::NoCode => "`code` is missing".to_owned(),
        Reason::NeedlessCode => "`delete` takes no `code`; say what to delete in `target`".to_owned(),
        Reason::NoMatch(candidates) if !candidates.is_empty() && reader::imbalance(&edit.target).is_some() => format!(
            "`{target}` is only part of a form. Target a smaller form that is whole, or one of these, for which `code` \
             must then be the whole form too:{}",
            list(candidates, true)
        ),
        Reason::NoMatch(candidates) if candidates.is_empty() => {
            format!("no whole form matches `{target}`, and none comes near. Read the file again.")
        }
        Reason::NoMatch(candidates) => {
            format!("no definition or whole form matches `{target}`. The nearest:{}", list(candidates, true))
        }
        Reason::Countless => format!("`{target}` matches over {MAX_MATCHES} times. Target it with its neighbours."),
        Reason::Several { count, candidates } => {
            let line = edit.line.map_or_default(|line| format!(", and line {line} does not single one out"));
            let cut = if *count > candidates.len() { "\n..." } else { "" };
            let choices = list(candidates, false);
            format!(
                "`{target}` matches {count} forms{line}. Choose one, or take them all with \"all\":true.{choices}{cut}"
            )
        }
        Reason::Unbalanced(outcome) => format!("`code` does not balance: {}", brackets::describe(&edit.code, outcome)),
        Reason::Truncated => {
            "`code` stops in the middle of a form, as if it was cut off. Send the whole form.".to_owned()
        }
        Reason::Unreadable(fault) => format!("`code` does not read: {fault}"),
        Reason::NotADefinition => format!(
            "`{target}` names a whole definition, and `code` is not one. \
             Send the whole new form, target the part that changes, or use `rename`."
        ),
        Reason::Abbreviated => "`...` shortens only `target`; `code` must be written out in full. \
             If the dots are code, use `insert_after` and `delete`."
            .to_owned(),
        Reason::NestsADefinition => format!("`append` would put this definition inside `{target}`; use `insert_after`"),
        Reason::ArmTakesOneForm => {
            "an arm of a reader conditional holds one form; wrap `code` in `(do ...)`".to_owned()
        }
        Reason::NotACollection => format!("`{target}` has no brackets to append in; use `insert_after`"),
        Reason::Overlaps(other) => {
            format!("its target overlaps what edit {} replaces or deletes. Make the two one edit.", edits[*other].0 + 1)
        }
        Reason::WouldNotRead { fault, text } => {
            let line = Lines::new(text).text(fault.line).unwrap_or_default();
            format!("after these edits the file would not read: {fault}\n{}", shorten(line, 200))
        }
        Reason::StillBroken(fault) => format!(
            "the file does not balance, and still would not after these edits: {fault}\n\
             Mend it first or in the same batch: replace the broken definition by its name, or any piece of it by \
             its text. `balance_brackets` suggests a repair."
        ),
        Reason::PastLimit(error) => error.to_string(),
    }
}

fn list(candidates: &[Candidate], with_target: bool) -> String {
    let entries = (1..).zip(candidates).map(|(number, candidate)| {
        let mut retry = if with_target { json!({"target": candidate.target}) } else { json!({}) };
        retry["line"] = candidate.position.line.into();
        if candidate.needs_column {
            retry["column"] = candidate.position.column.into();
        }
        let within = candidate.within.as_ref().map_or_default(|name| format!(" (in {})", shorten(name, 60)));
        format!("\n{number}. {}{within}\n   retry with {retry}", candidate.excerpt)
    });
    entries.collect()
}
