//! Seeing what agents changed, a batch at a time, and undoing it.

use super::editor::Notice;
use super::project::Project;
use crate::text::shorten;
use crate::tools::journal::{Journal, clock, printable};
use crate::workspace::choices::Choices;
use crate::workspace::save::history::{self, Batch, Versions};
use anyhow::{Context, Result};
use serde_json::json;
use similar::TextDiff;
use std::time::Duration;

/// After this a diff is still right, but no longer the shortest.
const PATIENCE: Duration = Duration::from_millis(200);

fn byline(batch: &Batch) -> String {
    printable(&format!("by {} at {}", batch.agent, clock(batch.time)))
}

/// Plugins get a batch's number as text, since Lua would round it.
fn number(batch: &str) -> Result<u64> {
    batch.parse().with_context(|| format!("there is no batch {batch:?}"))
}

fn paths(batch: &Batch) -> String {
    printable(&shorten(&Vec::from_iter(batch.files.iter().map(|file| file.path.as_str())).join(", "), 300))
}

impl Project {
    pub(super) fn choose_batch(&self, prompt: &str, method: &str) {
        let batches = history::list(&self.workspace);
        if batches.is_empty() {
            return self.notify(Notice::info("No agent has changed a file through Pillion in this project."));
        }
        let item = |(index, (number, batch)): (usize, &(u64, Batch))| {
            let label = format!("{}. Changes {}", index + 1, byline(batch));
            json!({"label": label, "detail": paths(batch), "method": method, "params": {"batch": number.to_string()}})
        };
        self.choose(prompt, batches.iter().enumerate().map(item).collect());
    }

    pub(super) fn show_batch(&self, id: &str) -> Result<()> {
        let (batch, versions) = history::read(&self.workspace, number(id)?)?;
        let (mut text, mut files) = (String::new(), Vec::new());
        for Versions { path, before, after } in versions {
            let name =
                |bytes: &Option<Vec<u8>>| if bytes.is_some() { printable(&path) } else { "/dev/null".to_owned() };
            let (old_name, new_name) = (name(&before), name(&after));
            let [before, after] = [before, after].map(|bytes| String::from_utf8_lossy_owned(bytes.unwrap_or_default()));
            let diff = TextDiff::configure().timeout(PATIENCE).diff_lines(&before, &after);
            text += &diff.unified_diff().header(&old_name, &new_name).to_string();
            files.push(json!({"path": self.workspace.root().join(&path), "before": before, "after": after}));
        }
        self.tell(
            "diff",
            json!({"batch": id, "title": format!("Changes {}", byline(&batch)), "text": text, "files": files}),
        );
        let notice = Notice::info(format!("These are the changes {}.", byline(&batch)));
        self.notify(notice.offer("Undo These Changes", "undo", json!({"batch": id})));
        Ok(())
    }

    /// Gives the words for it.
    pub(super) fn undo(&mut self, id: &str) -> Result<String> {
        let batch = history::undo(&self.workspace, number(id)?, "an undo")?;
        self.files.is_lint_due = true;
        let mode = self.server.as_ref().map_or_else(|| Choices::kept(&self.workspace).mode(), |it| it.status.mode);
        let what = format!("the changes {} to {}", byline(&batch), paths(&batch));
        Journal::new(&self.workspace).record_choice(mode, &format!("Undid {what}."));
        Ok(format!("Undid {what}. A REPL that has loaded them keeps them until it reloads."))
    }
}
