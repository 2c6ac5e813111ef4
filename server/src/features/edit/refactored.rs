//! Hands the renames, moves and requires of a batch to `refactor`.

use super::{Edit, Edits, Op, wording};
use crate::features::refactor::{Ask, Changes, Refactoring};
use anyhow::Result;
use std::path::PathBuf;

/// `asked` has each edit's index and path. Each one that is refused adds to `errors`.
pub fn changes(edits: &Edits, asked: &[(usize, PathBuf, &Edit)], errors: &mut Vec<String>) -> Result<Changes> {
    if asked.is_empty() {
        return Ok(Changes::default());
    }
    let before = errors.len();
    let changes = Refactoring::run(&edits.index, |refactoring| {
        for (index, path, edit) in asked {
            // Definitions that go the same way go together, as one may use another.
            let is_alike = |(_, other_path, other): &&(usize, PathBuf, &Edit)| {
                (other.op, other_path, other.code.trim()) == (Op::Move, path, edit.code.trim())
            };
            let alike = Vec::from_iter(asked.iter().filter(|_| edit.op == Op::Move).filter(is_alike));
            let targets = Vec::from_iter(alike.iter().map(|(.., edit)| edit.target.as_str())).join(" ");
            let Edit { target, within, line, all, code, .. } = edit;
            let ask = Ask { path, target, within, line: *line, all: *all, code };
            let result = match edit.op {
                Op::Move if alike[0].0 != *index => Ok(()),
                Op::Move => refactoring.move_definitions(Ask { target: &targets, ..ask }),
                Op::Require => refactoring.require(ask),
                _ => refactoring.rename(ask),
            };
            errors.extend(result.err().map(|error| format!("{}: {error:#}", wording::name(*index, edit))));
        }
    });
    if errors.len() > before { Ok(Changes::default()) } else { changes }
}
