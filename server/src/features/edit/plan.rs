//! Works out the new text of every file in a batch, before any is written.

use super::Edits;
use super::delta::Delta;
use super::{Batch, Edit, Op, confine, refactored, wording};
use crate::threads::in_parallel;
use crate::workspace::files::{Sort, is_edn};
use crate::workspace::save::{self, Change, Old};
use crate::workspace::{Decoded, FILE_LIMIT, Workspace};
use anyhow::{Context, Result, anyhow, bail, ensure};
use pillion_edit::{self as edit, Refusal, Respelling, Target};
use pillion_syntax::form::Tree;
use pillion_syntax::reader::Readers;
use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};

const MAX_ERRORS: usize = 10;

#[derive(Default)]
pub struct Plan {
    /// Those whose text changes, in the order of their paths.
    pub files: Vec<FileChange>,
    /// In words, for each piece of code that had to be repaired.
    pub repairs: Vec<String>,
    /// In words, what is wrong after the batch and was not before it.
    pub findings: Vec<String>,
    /// In words, what has the name of a renamed var and keeps it.
    pub left_alone: Vec<String>,
    /// Each use that is respelt then means what it did, as a rename refuses anything else.
    pub only_renames_vars: bool,
}

pub struct FileChange {
    /// Canonical.
    pub path: PathBuf,
    /// Where it was, if it moves to `path`.
    pub moved_from: Option<PathBuf>,
    pub label: String,
    /// Nothing for a new file.
    pub old: Option<Decoded>,
    pub new: String,
    /// What to write in place of `new`, for a file that has bytes which are not UTF-8.
    bytes: Option<Vec<u8>>,
    pub delta: Delta,
    /// Whether the new text is still not readable, as the old one was not.
    pub is_broken: bool,
}

/// What a batch asks of one file.
#[derive(Default)]
struct Work<'b> {
    /// Each with its index in the batch.
    edits: Vec<(usize, &'b Edit)>,
    respellings: Vec<Respelling>,
    /// The text that the respellings point into.
    text: Option<String>,
    moves_to: Option<PathBuf>,
}

struct Done {
    /// Nothing if the file is already so.
    file: Option<FileChange>,
    repairs: Vec<String>,
}

impl Plan {
    pub fn of(batch: &Batch, edits: &Edits) -> Result<Self> {
        let (mut plan, mut errors) = (Self::default(), Vec::new());
        let (mut by_file, mut asked) = (BTreeMap::<PathBuf, Work>::new(), Vec::new());
        let mut resolved = HashMap::new();
        for (index, edit) in batch.edits.iter().enumerate() {
            let path = resolved
                .entry((&edit.path, edit.op == Op::Create))
                .or_insert_with(|| confine::resolve(&edits.index.workspace, batch, Path::new(&edit.path), edit.op));
            match path {
                Err(error) => errors.push(format!("{}: {error:#}", wording::name(index, edit))),
                Ok(path) if in_text(edit).is_none() && edit.op != Op::Create => asked.push((index, path.clone(), edit)),
                Ok(path) => by_file.entry(path.clone()).or_default().edits.push((index, edit)),
            }
        }
        let changes = refactored::changes(edits, &asked, &mut errors)?;
        let confined = |path: &Path, op| confine::resolve(&edits.index.workspace, batch, path, op);
        plan.left_alone = changes.left_alone;
        plan.only_renames_vars = changes.renamed_vars == batch.edits.len();
        for (path, changes) in changes.files {
            let work = by_file.entry(confined(&path, Op::Rename)?).or_default();
            work.moves_to = changes.moves_to.map(|path| confined(&path, Op::Create)).transpose()?;
            (work.text, work.respellings) = (Some(changes.text), changes.respellings);
        }
        let creation = |code| Edit { op: Op::Create, code, ..Edit::default() };
        let created = Vec::from_iter(changes.created.into_iter().map(|(path, code)| (path, creation(code))));
        for (path, edit) in &created {
            by_file.entry(confined(path, Op::Create)?).or_default().edits.push((0, edit));
        }
        for done in in_parallel(&Vec::from_iter(by_file), |(path, work)| work.carry_out(edits, path)) {
            match done {
                Ok(Done { file, repairs }) => {
                    plan.files.extend(file);
                    plan.repairs.extend(repairs);
                }
                Err(error) => errors.push(format!("{error:#}")),
            }
        }
        ensure!(errors.is_empty(), errors[..errors.len().min(MAX_ERRORS)].join("\n"));
        Ok(plan)
    }

    /// Gives the notes of [`save::all`].
    pub fn save(&self, workspace: &Workspace, agent: &str) -> Result<Vec<String>> {
        let mut changes = Vec::new();
        for FileChange { path, moved_from, label, old, new, bytes, .. } in &self.files {
            let (new, old) = (bytes.as_deref().unwrap_or(new.as_bytes()), old.as_ref().map(Decoded::bytes));
            match moved_from.as_deref().zip(old) {
                Some((from, old)) => changes.extend([
                    Change { path, label, old: Old::MissingLike(from), new },
                    Change { path: from, label, old: Old::Removed(old), new: &[] },
                ]),
                None => changes.push(Change { path, label, old: old.map_or(Old::Missing, Old::Bytes), new }),
            }
        }
        save::all(&changes).inspect(|_| save::history::keep(workspace, agent, &changes)).map_err(|failure| {
            let verdict = if failure.is_undone { "Nothing was changed.\n" } else { "" };
            anyhow!("{verdict}{}", failure.message)
        })
    }
}

impl Work<'_> {
    fn carry_out(&self, edits: &Edits, path: &Path) -> Result<Done> {
        let label = edits.index.workspace.display(path);
        ensure!(
            !edits.unsaved.contains(path),
            "{label} has unsaved changes in the person's editor. Ask them to save it or to discard the changes."
        );
        let creation = self.edits.iter().map(|(_, edit)| *edit).find(|edit| edit.op == Op::Create);
        let old = match creation {
            Some(_) if self.edits.len() > 1 => bail!("{label} is created, and so can take no other edit"),
            Some(_) => None,
            None => Some(edits.index.workspace.read_as(path, Sort::Clojure)?),
        };
        ensure!(
            self.text.is_none() || self.text.as_deref() == old.as_deref(),
            "{label} changed during this call. Try again."
        );
        let readers = Readers::of_file(path);
        let before = Tree::parse_on(old.as_deref().unwrap_or_default(), readers)
            .with_context(|| format!("cannot edit {label}"))?;
        let edited = match creation {
            Some(edit) if confine::is_sql(path) => {
                let (new, bytes, delta) = (edit.code.clone(), None, Delta::default());
                let file = FileChange {
                    path: path.to_owned(),
                    moved_from: None,
                    label,
                    old: None,
                    new,
                    bytes,
                    delta,
                    is_broken: false,
                };
                return Ok(Done { file: Some(file), repairs: Vec::new() });
            }
            Some(edit) => edit::create(&edit.code, readers).map_err(|reason| vec![Refusal { edit: Some(0), reason }]),
            None => {
                let edits = Vec::from_iter(self.edits.iter().filter_map(|(_, edit)| in_text(edit)));
                edit::apply(&before, &edits, &self.respellings)
            }
        };
        let edited = edited.map_err(|refusals| anyhow!(wording::refusals(&label, &self.edits, &refusals)))?;
        ensure!(edited.text.len() as u64 <= FILE_LIMIT, "{label} would be over the limit of {} MB", FILE_LIMIT >> 20);
        let repairs =
            Vec::from_iter(edited.repairs.iter().map(|(index, repair)| wording::repair(self.edits[*index], repair)));
        let bytes = match &old {
            Some(old) => old.encode(&edited.text, &edited.removed).with_context(|| format!("cannot edit {label}"))?,
            None => edited.text.clone().into(),
        };
        if old.as_ref().is_some_and(|old| old.bytes() == bytes) {
            return Ok(Done { file: None, repairs });
        }
        let bytes = Some(bytes).filter(|bytes| bytes != edited.text.as_bytes());

        let after = edited.tree.attach(&edited.text);
        let delta = if is_edn(path) { Delta::default() } else { Delta::of(&before, &after) };
        let (new, is_broken) = (edited.text, edited.fault.is_some());
        let (path, moved_from) =
            self.moves_to.clone().map_or((path.to_owned(), None), |to| (to, Some(path.to_owned())));
        let label = edits.index.workspace.display(&path);
        Ok(Done { file: Some(FileChange { path, moved_from, label, old, new, bytes, delta, is_broken }), repairs })
    }
}

fn in_text(edit: &Edit) -> Option<edit::Edit<'_>> {
    let op = match edit.op {
        Op::Replace => edit::Op::Replace,
        Op::InsertBefore => edit::Op::InsertBefore,
        Op::InsertAfter => edit::Op::InsertAfter,
        Op::Delete => edit::Op::Delete,
        Op::Append => edit::Op::Append,
        Op::Create | Op::Rename | Op::Move | Op::Require => return None,
    };
    // What is appended within a definition, with no target, goes at the end of that.
    let text = if edit.target.trim().is_empty() && op == edit::Op::Append { &edit.within } else { &edit.target };
    let target = Target { text, within: &edit.within, line: edit.line, column: edit.column, all: edit.all };
    Some(edit::Edit { op, target, code: &edit.code })
}
