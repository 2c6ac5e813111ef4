//! Lists the places that use something: by file, with the definition that each is in, and the tests apart.

use super::{flaws, gaps};
use crate::index::sources::{VarName, Written};
use crate::index::{Snapshot, SourceFile, Usage};
use crate::text::{count, shorten};
use anyhow::Result;
use pillion_analysis::outline::DefinitionKind;
use std::fmt::Write;
use std::path::Path;
use std::sync::Arc;

/// A file's lines are shown with their text while they keep the count within this, and else by number alone.
const QUOTED: usize = 60;
/// Up to this count, lines that are shown by number still have the name of their definition.
const NAMED: usize = 250;
const MOST: usize = 1000;

pub(super) fn of_var(workspace: &Snapshot, var: &VarName, written: Option<&Written>) -> Result<String> {
    let is_type = written
        .map(Written::definition)
        .is_some_and(|it| matches!(it.kind, DefinitionKind::Record | DefinitionKind::Type));
    let home = written.map_or(Path::new(""), |written| &written.file.origin.path);
    let (target, family) = (workspace.target(home, &var.namespace, &var.name), workspace.family(home, &var.namespace));
    let text = listed(workspace, family.users.clone(), |file| {
        let found = if is_type {
            workspace.type_references_in_file(file, target)
        } else {
            workspace.references_in_file(file, target)
        };
        found.into_iter().filter(|it| it.usage != Usage::Definition).map(|it| it.span.start).collect()
    })?;
    let notes =
        String::from_iter(family.left_out(workspace, target).iter().map(|what| format!("\nnote: left out {what}")));
    let hint = if notes.is_empty() { "" } else { "\nGive a file's path as `ns` to look from there." };
    Ok(format!("{text}{notes}{hint}"))
}

/// `find` gives the offsets in one file, in order.
pub(super) fn listed(
    workspace: &Snapshot,
    files: Vec<&Arc<SourceFile>>,
    find: impl Fn(&SourceFile) -> Vec<usize>,
) -> Result<String> {
    let (mut found, mut total, mut searched) = (Vec::new(), 0, 0);
    for &file in &files {
        if total >= MOST {
            break;
        }
        let offsets = find(file);
        (searched, total) = (searched + 1, total + offsets.len());
        found.extend((!offsets.is_empty()).then(|| (workspace.is_test_code(file), file, offsets)));
    }
    found.sort_by_key(|(is_test, ..)| *is_test);
    let mut text = match total {
        0 => "\nreferences: none in the workspace".into(),
        _ if searched < files.len() => {
            format!("\nreferences: the first {total}; {} not searched", count(files.len() - searched, "file"))
        }
        _ => format!("\nreferences: {total} in {}", count(found.len(), "file")),
    };
    let (mut shown, mut in_tests) = (0, false);
    for (is_test, file, offsets) in &found {
        if *is_test && !std::mem::replace(&mut in_tests, true) {
            text += "\nin tests:";
        }
        write_lines(&mut text, file, offsets, shown)?;
        shown += offsets.len();
    }
    Ok(text + &flaws(found.iter().map(|(_, file, _)| *file)) + &gaps(workspace))
}

fn write_lines(list: &mut String, file: &SourceFile, offsets: &[usize], shown: usize) -> Result<()> {
    let holder = |at| (shown < NAMED).then(|| file.definition_at(at)).flatten();
    let mut lines = Vec::from_iter(offsets.iter().map(|&at| (file.line_at(at), holder(at))));
    lines.dedup();
    write!(list, "\n{}", file.label)?;
    let text = (shown + lines.len() <= QUOTED).then(|| file.text()).transpose()?;
    for run in lines.chunk_by(|one, other| one.1 == other.1 && text.is_none()) {
        let (((number, start), holder), numbers) = (&run[0], run.iter().map(|((number, _), _)| format!(" {number}")));
        match text.as_ref().and_then(|text| text[*start..].split(['\n', '\r']).next()) {
            Some(line) => write!(
                list,
                "\n  {number}: {}{}",
                shorten(line.trim(), 120),
                holder.as_ref().map_or_default(|it| format!("  ; in {it}"))
            )?,
            None => list.extend(numbers.chain(holder.as_ref().map(|it| format!(" ({})", shorten(it, 40))))),
        }
    }
    Ok(())
}
