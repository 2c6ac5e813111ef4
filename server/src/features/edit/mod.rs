//! Batches of edits to the workspace's files: confined, all or nothing, shown as a diff, linted and verified.
//!
//! What an edit does to one text is for `pillion_edit` to say.

mod confine;
mod delta;
mod diff;
mod findings;
mod lock;
mod orphans;
mod plan;
mod refactored;
mod unsaved;
mod verify;
mod wording;

pub use unsaved::Unsaved;
pub use verify::test_edited;

use crate::features::testing::Testing;
use crate::index::Index;
use crate::text::count;
use crate::threads::blocking;
use crate::workspace::agents::Caller;
use crate::workspace::save;
use anyhow::{Result, anyhow, ensure};
use parking_lot::Mutex;
use plan::Plan;
use schemars::JsonSchema;
use serde::Deserialize;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

const MAX_EDITS: usize = 5000;

pub struct Edits {
    index: Index,
    pub unsaved: Unsaved,
    /// Held from reading a batch's files to saving them, so that batches build on each other.
    turn: Mutex<()>,
    /// What became of killed batches, until an answer has told it.
    recovered: Mutex<Vec<String>>,
}

impl Edits {
    pub fn new(index: &Index) -> Self {
        Self { index: index.clone(), unsaved: Unsaved::default(), turn: Mutex::default(), recovered: Mutex::default() }
    }

    /// Settles the batches of killed processes. The log and the next batch's answer are told what this gives.
    pub fn recover(&self) -> Vec<String> {
        let recovered = save::recover(&self.index.workspace);
        recovered.iter().for_each(|words| log::warn!("{words}"));
        self.recovered.lock().extend(recovered.clone());
        recovered
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Op {
    #[default]
    Replace,
    InsertBefore,
    InsertAfter,
    Delete,
    Append,
    Create,
    Rename,
    Move,
    Require,
}

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
pub struct Edit {
    pub path: String,
    pub op: Op,
    /// A def's name (`f`, `area :circle`, `ns`) or any form's text (`(let [x ...)` shortens it)
    #[serde(default)]
    pub target: String,
    /// The def that target is in
    #[serde(default)]
    pub within: String,
    /// Breaks ties
    pub line: Option<usize>,
    pub column: Option<usize>,
    #[serde(default)]
    pub all: bool,
    /// For rename, the new name; for move, the namespace; for require, a namespace, libspec or class
    #[serde(default)]
    pub code: String,
}

/// Which files a batch may touch.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Reach {
    #[default]
    Clojure,
    /// It may also create .sql files.
    ClojureAndNewSql,
}

#[derive(Default)]
pub struct Batch {
    pub edits: Vec<Edit>,
    pub dry_run: bool,
    pub verify: bool,
    /// Whether the mode lets `verify` load code and run tests.
    pub may_evaluate: bool,
    /// For `verify`. With none, a long run goes on after the call.
    pub timeout: Option<Duration>,
    /// The REPL to verify in, where the files' places do not decide it.
    pub repl: Option<String>,
    pub reach: Reach,
    /// Further files that must not be written, by their canonical paths: the policy file and the audit log.
    pub protected: Vec<PathBuf>,
}

impl Batch {
    /// An error means that nothing was written. A verification that fails is told in the answer.
    pub async fn run(self, edits: &Arc<Edits>, testing: &Arc<Testing>, caller: &Caller) -> Result<String> {
        ensure!(!self.edits.is_empty(), "`edits` is empty");
        ensure!(self.edits.len() <= MAX_EDITS, "a batch takes at most {MAX_EDITS} edits");
        verify::prepare(testing, &self).await;
        let (shared, caller_there) = (edits.clone(), caller.clone());
        let (batch, written) = blocking(move || {
            let written = self.write(&shared, &caller_there);
            (self, written)
        })
        .await;
        let recovered = String::from_iter(edits.recovered.lock().drain(..).map(|words| words + "\n"));
        let (plan, details) =
            written.map_err(|error| anyhow!(format!("{error:#}\n{recovered}").trim_end().to_owned()))?;

        let files = count(plan.files.len(), "file");
        let mut headline = match (plan.files.is_empty(), batch.dry_run) {
            (true, _) => "Nothing to write: the code is already so.".to_owned(),
            (false, true) => format!("Dry run, nothing written. It would change {files}."),
            (false, false) => format!("Wrote {files}."),
        };
        let (repairs, mut verification) = (plan.repairs.join("\n"), String::new());
        if batch.verify {
            let verdict = verify::run(testing, caller, &batch, &plan).await;
            headline = format!("{headline} {}", verdict.headline);
            verification = verdict.details;
        }
        // What lint has found is the likeliest cause of whatever the verdict says.
        let (lint, none) = (findings::describe(&plan.findings), String::new());
        let (lint_first, lint_last) = if batch.verify { (lint, none) } else { (none, lint) };
        let parts =
            [repairs, headline, lint_first, recovered, plan.left_alone.join("\n"), details, lint_last, verification];
        Ok(Vec::from_iter(parts.iter().map(|part| part.trim_end()).filter(|part| !part.is_empty())).join("\n"))
    }

    /// Gives the plan, and its diff as text.
    fn write(&self, edits: &Edits, caller: &Caller) -> Result<(Plan, String)> {
        let turn = (!self.dry_run).then(|| (edits.turn.lock(), lock::take(&edits.index.workspace)));
        if turn.is_some() {
            edits.recover();
        }
        let mut plan = Plan::of(self, edits).map_err(|error| anyhow!("Nothing was changed.\n{error:#}"))?;
        plan.findings = findings::of(&plan, edits);
        let mut notes = String::new();
        if !self.dry_run {
            ensure!(!caller.cancel.is_cancelled(), "Nothing was changed: the call was cancelled.");
            let saved = plan.save(&edits.index.workspace, caller.agent.name());
            edits.index.written(plan.files.iter().flat_map(|file| file.moved_from.iter().chain([&file.path])).cloned());
            notes.extend(saved?.into_iter().map(|note| note + "\n"));
        }
        drop(turn);
        let details = notes + &diff::of(&plan.files, self.dry_run);
        Ok((plan, details))
    }
}
