//! Keeping evaluation and the editor's `allow_evaluation` in step. Of the setting and a choice of mode, the later holds.

use super::project::Project;
use super::server::Asker;
use super::settings::Settings;
use crate::ways::control::Link;
use crate::ways::control::protocol::Request;
use crate::workspace::Workspace;
use crate::workspace::choices::{Choices, Grant, Kept, Seen};
use anyhow::Result;
use futures::future::join_all;
use pillion_relay::rendezvous::Rendezvous;
use serde_json::json;
use std::time::Duration;
use tokio::time::timeout;

/// For another project's server, which may be suspended.
const PATIENCE: Duration = Duration::from_secs(5);

/// Which projects lose evaluation when the person's own setting is found to be off.
#[derive(Clone, Copy, PartialEq)]
enum Losing {
    /// The person has just turned it off.
    All,
    /// It was turned off while the editor was closed: those that last saw it on.
    Granted,
    /// The plugin cleared the box, because none had evaluation.
    None,
}

/// What a change of the settings asks for, if anything.
fn wish(before: Seen, now: Seen) -> Option<bool> {
    match now.project {
        Some(on) => (now.project != before.project).then_some(on),
        None if now.own == Grant::All => (before.own != Grant::All).then_some(true),
        // A value that leaves the project's file can take a permission with it, but never gives one.
        None => (before.project == Some(true)).then_some(false),
    }
}

impl Project {
    /// Takes away what the new settings no longer allow. `before` is nothing when the project has just opened.
    pub(super) async fn follow_refusals(&mut self, before: Option<&Settings>) -> Result<()> {
        if self.settings.grant() != Grant::Off {
            self.note_box()?;
        } else if self.settings.echo {
            self.withdraw(Losing::None).await?;
        } else if before.is_some_and(|before| before.grant() != Grant::Off) {
            self.withdraw(Losing::All).await?;
        } else if before.is_none() {
            self.withdraw(Losing::Granted).await?;
        }
        if self.follow_setting(false)? == Some(false) {
            self.set_evaluation(false);
        }
        Ok(())
    }

    /// Lets a changed setting overrule the kept mode. Merely opening a project grants nothing, so a grant may wait.
    pub(super) fn follow_setting(&self, may_grant: bool) -> Result<Option<bool>> {
        let (choices, editor) = (Choices::of(&self.workspace)?, self.editor.name());
        if self.settings.has_policy(&choices.answers) {
            // A server that an agent's call starts knows of no policy, so it must get nothing in its place.
            if choices.kept.is_some() {
                Choices::change(&self.workspace, |choices| choices.kept = None)?;
            }
            return Ok(None);
        }
        let (before, now) = (choices.editors.get(&editor), self.settings.evaluation(&choices.answers));
        let wish = wish(before.copied().unwrap_or_default(), now);
        if before.copied().unwrap_or_default() == now || (!may_grant && wish != Some(false)) {
            return Ok(None);
        }
        Choices::change(&self.workspace, |choices| {
            choices.editors.insert(editor, now);
            choices.kept =
                wish.map(|evaluation| Kept { evaluation, ..choices.kept.unwrap_or_default() }).or(choices.kept);
            wish
        })
    }

    pub(super) fn set_evaluation(&mut self, on: bool) {
        if let Some(server) = self.server.as_mut().filter(|server| !server.status.fixed) {
            server.ask(Asker::Person, "evaluation", json!({"on": on}));
        }
    }

    async fn withdraw(&self, losing: Losing) -> Result<()> {
        let mut losers = Vec::new();
        for (workspace, _) in every_project() {
            let loses = Choices::change(&workspace, |choices| {
                let seen = choices.editors.get_mut(&self.editor.name());
                let had =
                    seen.is_some_and(|seen| std::mem::take(&mut seen.own) != Grant::Off && seen.project != Some(true));
                let loses = losing == Losing::All || (losing == Losing::Granted && had);
                choices.kept = choices.kept.map(|kept| Kept { evaluation: kept.evaluation && !loses, ..kept });
                loses
            })?;
            losers.extend(loses.then_some(workspace));
        }
        let turn_off = async |workspace: &Workspace| {
            Link::open(&Rendezvous::of(workspace.root())).await?.ask(&Request::Evaluation { on: Some(false) }).await
        };
        join_all(losers.iter().map(|workspace| timeout(PATIENCE, turn_off(workspace)))).await;
        Ok(())
    }

    /// A project that has evaluation while the box is ticked loses it with the tick, even if it is closed by then.
    fn note_box(&self) -> Result<()> {
        if !self.settings.has_box || self.settings.grant() == Grant::Off || !self.had_evaluation {
            return Ok(());
        }
        Choices::change(&self.workspace, |choices| {
            let seen = choices.editors.entry(self.editor.name()).or_default();
            seen.own = seen.own.max(Grant::Chosen);
        })
    }

    /// After evaluation has gone on or off here: the box is ticked for as long as any project has it.
    pub(super) async fn follow_with_box(&mut self, is_chosen: bool) -> Result<()> {
        if !self.settings.has_box {
            return Ok(());
        }
        // A tick that the person made for all projects does not go merely because a server has.
        let may_clear = is_chosen || self.settings.grant() != Grant::All;
        if self.had_evaluation || (may_clear && !has_any_evaluation().await) {
            self.tell("box", json!({"ticked": self.had_evaluation}));
        }
        self.note_box()
    }
}

fn every_project() -> impl Iterator<Item = (Workspace, Choices)> {
    let workspaces = Workspace::registered().into_iter().flatten().flat_map(|root| Workspace::open(Some(&root)));
    workspaces.filter_map(|workspace| Some((workspace.clone(), Choices::of(&workspace).ok()?)))
}

async fn has_any_evaluation() -> bool {
    let has_it = async |(workspace, choices): (Workspace, Choices)| {
        let ask = async { Link::open(&Rendezvous::of(workspace.root())).await?.status(false).await };
        choices.kept.is_some_and(|kept| kept.evaluation)
            || matches!(timeout(PATIENCE, ask).await, Ok(Ok(survey)) if survey.status.evaluation)
    };
    join_all(every_project().map(has_it)).await.contains(&true)
}
