//! A workspace's REPLs in tmux, and the words for them that the tools and `pillion repl` share.

pub mod export;

use crate::workspace::Workspace;
use anyhow::{Result, ensure};
use pillion_terminal::{Echo, Ending, Origin, Session, Sessions, Submission};
use std::time::Duration;

/// How long a start waits for the first prompt. MCP clients give up on a call after a minute.
pub const START_PATIENCE: Duration = Duration::from_secs(50);

pub fn sessions(workspace: &Workspace) -> Result<Sessions> {
    Ok(Sessions::new(workspace.root(), workspace.id(), workspace.state_folder()?.join("terminal")))
}

pub async fn describe_start(session: &Session, origin: Origin) -> Result<String> {
    let verb = match origin {
        Origin::Started => "Started",
        Origin::Reused => "Reusing",
    };
    Ok(format!("{verb} {}", describe(session, 5).await?))
}

/// What runs, where, and the last `lines` of its pane.
pub async fn describe(session: &Session, lines: usize) -> Result<String> {
    let (name, state) = (session.runtime().name, session.state().await?);
    let mut text = format!(
        "{name}: {state}\n{} (pid {}) in tmux session {}; a person joins with `pillion repl attach {name}`",
        session.program(),
        session.pid(),
        session.name(),
    );
    for line in session.recent(lines).await?.lines() {
        text.extend(["\n| ", &crate::text::shorten(line, 200)]);
    }
    Ok(text)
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
