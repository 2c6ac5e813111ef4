//! `get_session_info`: where the agent is and what it may do.

use super::{Call, Tool};
use crate::repl::Repl;
use crate::text::shorten;
use crate::workspace::mode::{Mode, Needs};
use crate::workspace::project::Project;
use anyhow::Result;
use schemars::JsonSchema;
use serde::Deserialize;

#[derive(Deserialize, JsonSchema)]
pub struct GetSessionInfo {
    /// Only when asked for: the project's absolute path
    workspace: Option<String>,
}

impl Tool for GetSessionInfo {
    const NAME: &str = "get_session_info";
    const DESCRIPTION: &str =
        "The workspace, what the mode allows, and each running REPL with its name, versions and your namespace.";
    const NEEDS: Needs = Needs::Nothing;

    async fn run(self, call: &Call) -> Result<String> {
        let (workspace, repls) = (&call.services.workspace, &call.services.repls);
        let allows = match call.mode {
            Mode::Inspect => "look-ups only: no evaluation, no edits",
            Mode::Edit => "look-ups and edits; no evaluation",
            Mode::Readonly => "look-ups and evaluating pure reads; no edits",
            Mode::Restricted => "look-ups and evaluating what the policy allows; no edits",
            Mode::Dev => "evaluation and edits",
        };
        let mut lines =
            vec![format!("workspace: {}", workspace.root().display()), format!("mode: {} ({allows})", call.mode)];
        // It is the relay that acts on this field, for a client that is in no project.
        if self.workspace.is_some_and(|named| workspace.resolve(named).is_err()) {
            lines.push(
                "warning: your client is tied to this workspace, and the one that you named lies outside.".into(),
            );
        }
        let running = repls.refresh().await;
        for repl in &running {
            let ns = repls.ns(&call.caller.agent, repl);
            lines.push(format!("repl: {} at {}, ns {ns} ({})", repl.name, repl.address, repl.versions()));
            match repl.build_status().await {
                Some(Ok(status)) => lines.extend(status.notes(repl)),
                Some(Err(error)) => lines.push(format!("warning: `{}` did not tell its state: {error:#}", repl.name)),
                None => lines.extend(tasks(repl)),
            }
        }
        lines.extend(repls.runaways(false).await.iter().map(|runaway| format!("warning: {runaway}")));
        if running.is_empty() {
            lines.push(repls.why_none());
        }
        lines.extend(repls.notes().iter().map(|note| format!("note: {note}")));
        Ok(lines.join("\n"))
    }
}

/// How to run the tasks of bb.edn, at a REPL that has them.
fn tasks(repl: &Repl) -> Option<String> {
    let runner = repl.driver().task_runner()?;
    let project = Project::read(&repl.workspace, &repl.folder);
    let tasks = project.aliases.iter().filter_map(|line| line.strip_prefix("bb ")?.split(": ").next());
    let tasks = shorten(&Vec::from_iter(tasks).join(", "), 400);
    (!tasks.is_empty()).then(|| format!("tasks: {tasks}. eval runs one by ({runner} 'NAME)."))
}
