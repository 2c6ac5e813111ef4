//! The tests that a hook has run when an agent is about to stop. They pass the gate as a call of `run_tests`.

use super::{Begun, Gate};
use crate::features::edit::test_edited;
use crate::features::testing::{Request, Standing, Tested};
use crate::tools::journal::Outcome;
use crate::workspace::agents::Caller;
use crate::workspace::mode::Needs;
use anyhow::Result;
use serde::{Deserialize, Serialize};
use serde_json::json;
use std::path::PathBuf;
use std::time::{Duration, Instant};

const TOOL: &str = "run_tests";
/// The person waits for these tests.
pub const TEST_TIME: Duration = Duration::from_secs(45);

#[derive(Serialize, Deserialize)]
pub enum Trial {
    /// The tests pass, or fail as they did before, or there are none.
    NothingNew,
    /// The mode is not `dev`, or no REPL runs.
    NotNow,
    Failed(String),
    Unfinished(String),
}

impl Gate {
    /// `edited` are files, each with its text from before the agent's changes.
    pub async fn test_changes(&self, caller: Caller, mut edited: Vec<(PathBuf, Option<String>)>) -> Result<Trial> {
        let (services, workspace) = (&self.services, &self.services.workspace);
        if self.admit(TOOL).is_err() || services.repls.refresh().await.is_empty() {
            return Ok(Trial::NotNow);
        }
        edited.retain(|(path, _)| workspace.resolve(path).is_ok());
        let mut begun = Begun {
            journal: &self.journal,
            agent: caller.agent.clone(),
            mode: self.modes.get(),
            tool: TOOL,
            input: Some(json!({"edited": Vec::from_iter(edited.iter().map(|(path, _)| workspace.display(path)))})),
            started: Instant::now(),
            _running: self.running.subscribe(),
        };
        let (call, timeout) = (self.begin(caller), Some(TEST_TIME));
        let request = Request { edited, changed: true, timeout, ..Request::default() };
        let work = Box::pin(async { Ok(test_edited(&services.testing, &call.caller, request).await) });
        let verdicts = self.supervise(&call, Needs::Dev, work).await?;
        let words = |is_meant: fn(&Tested) -> bool| {
            let meant = verdicts.iter().filter(|tested| is_meant(tested));
            Vec::from_iter(meant.map(|tested| tested.text.as_str())).join("\n")
        };
        let is_sound = verdicts.iter().all(|tested| tested.standing <= Standing::NoTests);
        begun.record(if is_sound { Outcome::Ok } else { Outcome::Error }, &words(|_| true));
        let failed = words(|tested| tested.new_failures > 0);
        let unfinished = words(|tested| tested.standing == Standing::Unfinished);
        Ok(match (failed.is_empty(), unfinished.is_empty()) {
            (false, _) => Trial::Failed(failed),
            (_, false) => Trial::Unfinished(unfinished),
            _ => Trial::NothingNew,
        })
    }
}
