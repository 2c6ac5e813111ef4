//! At the start of a conversation: a few lines on what is here.

use super::answer::{Answer, Weight};
use super::event::{Event, Voice};
use super::memory::Memory;
use super::{ask, workspace_at};
use crate::repl::{hints, project_folders};
use crate::ways::control::protocol::{Request, Survey};
use crate::workspace::Workspace;
use crate::workspace::choices::Choices;
use crate::workspace::mode::{Mode, Needs};
use anyhow::Result;
use std::net::{Ipv4Addr, TcpStream};
use std::time::Duration;

/// How long a conversation waits to learn of REPLs.
const PATIENCE: Duration = Duration::from_secs(2);

pub async fn greet(event: &Event) -> Result<Option<Answer>> {
    let Some(workspace) = workspace_at(&event.cwd) else { return Ok(None) };
    // These may run Claude Code's hook beside their own. The others start anew when they have shortened a conversation.
    if matches!(event.voice, Voice::Cursor | Voice::Stamped) && !Memory::open()?.is_first(event.conversation) {
        return Ok(None);
    }
    let root = workspace.root();
    let survey = async |refresh, patience| ask::<Survey>(root, &Request::Status { refresh }, patience).await.ok();
    let mode =
        survey(false, 5 * PATIENCE).await.map_or_else(|| Choices::kept(&workspace).mode(), |survey| survey.status.mode);
    let repls = match survey(true, PATIENCE).await {
        Some(survey) => Vec::from_iter(survey.status.repls.iter().map(|it| format!("`{}` at {}", it.name, it.address))),
        None => by_port_files(&workspace),
    };
    let repls = match mode {
        _ if !repls.is_empty() => format!("Running REPLs: {}.", repls.join(", ")),
        Mode::Dev => "No running REPL was seen; eval with `repl: \"new\"` starts one.".to_owned(),
        _ => "No running REPL was seen.".to_owned(),
    };
    let uses = [
        (Needs::Nothing, "To find code, docs and callers, in libraries too: search, symbol_info, ns_publics."),
        (Needs::Nothing, "When brackets do not balance: balance_brackets. For a file's faults: lint."),
        (Needs::Write, "To rename, move or change a form: edit_forms."),
        (Needs::Evaluate, "To try code or look at the running app: eval."),
        (Needs::Dev, "To test: run_tests with `changed`, which is far quicker than a test command in the shell."),
    ];
    let mut lines = vec![format!("Pillion's MCP tools serve the Clojure code in {}. {repls}", root.display())];
    lines.push(match mode {
        Mode::Dev => "The mode is dev.".to_owned(),
        _ => format!("The mode is {mode}. A tool that needs another says what to ask the person for."),
    });
    lines.extend(uses.iter().filter(|(needs, _)| mode.allows(*needs)).map(|(_, words)| format!("- {words}")));
    lines.push("Your own edits are linted as you make them, and you are told of whatever is newly wrong.".to_owned());
    Ok(Some(Answer { weight: Weight::Context, words: lines.join("\n") }))
}

/// A handshake would say more, but the first one takes a JVM seconds.
fn by_port_files(workspace: &Workspace) -> Vec<String> {
    let hints = hints(&project_folders(workspace.root()).all).into_iter();
    let listening = hints.filter_map(|hint| {
        let port = hint.port.ok()?;
        TcpStream::connect_timeout(&(Ipv4Addr::LOCALHOST, port).into(), PATIENCE).ok()?;
        Some(format!("port {port} (by {})", workspace.display(&hint.file)))
    });
    listening.collect()
}
