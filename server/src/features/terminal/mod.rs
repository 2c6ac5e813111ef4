//! A workspace's REPLs in tmux, and the words for them that the tools and `pillion repl` share.

use crate::workspace::Workspace;
use anyhow::{Result, ensure};
use pillion_terminal::{Echo, Ending, Glance, Origin, Session, Sessions, Submission};
use std::time::Duration;

/// How long a start waits for the first prompt. MCP clients give up on a call after a minute.
pub const START_PATIENCE: Duration = Duration::from_secs(50);
/// How much of the pane a start shows.
pub const START_LINES: usize = 5;

pub fn sessions(workspace: &Workspace) -> Result<Sessions> {
    Ok(Sessions::new(workspace.root(), workspace.id(), workspace.state_folder()?.join("terminal")))
}

pub fn describe_start(glance: &Glance, origin: Origin) -> String {
    let verb = match origin {
        Origin::Started => "Started",
        Origin::Reused => "Reusing",
    };
    format!("{verb} {}", describe(glance))
}

/// What runs, where, and the end of its pane.
pub fn describe(Glance { session, state, recent }: &Glance) -> String {
    let name = session.runtime().name;
    let mut text = format!(
        "{name}: {state}\n{} (pid {}) in tmux session {}; a person joins with `pillion repl attach {name}`",
        session.program(),
        session.pid(),
        session.name(),
    );
    for line in recent.lines() {
        text.extend(["\n| ", &crate::text::shorten(line, 200)]);
    }
    text
}

/// Asks the Python session itself, whose environment may not be the caller's.
pub async fn python_environment(session: &Session) -> Result<String> {
    // In a namespace of its own, so that the person's is left as it was. A JSON string is a Python string too.
    let code = format!("exec({}, {{}})", serde_json::to_string(include_str!("environment.py"))?);
    let submission =
        Submission { code: &code, agent: "pillion", echo: Echo::Off, timeout: Duration::from_secs(10), limit: 4096 };
    let answer = session.send(submission, std::future::pending()).await?;
    ensure!(answer.ending == Ending::Done, "Python did not answer:\n{}", answer.output);
    Ok(answer.output)
}
