//! The messages of the control socket.

use crate::features::lint::Saved;
use crate::text::{count, shorten};
use crate::ways::clients::{Client, Programs};
use crate::workspace::mode::Mode;
use clap::ValueEnum;
use pillion_relay::framing::{Id, json_line};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use std::path::PathBuf;

/// Raised when a plugin written for the last number would break.
pub const VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
#[serde(tag = "method", content = "params", rename_all = "lowercase")]
pub enum Request {
    /// Sent by `pillion editor` itself: makes this connection an editor, which gets events and keeps the server up.
    Attach {
        joined: bool,
        /// Whether the editor joins unasked, having found the server running.
        #[serde(default)]
        onlooker: bool,
        programs: Programs,
    },
    Status {
        /// Whether to look for REPLs first.
        #[serde(default)]
        refresh: bool,
    },
    Mode {
        mode: Mode,
    },
    Evaluation {
        on: Option<bool>,
    },
    Interrupt {},
    Stop {},
    /// Sent by a server or an editor that is to take this server's place. Only a summoned one with no editor agrees.
    GiveWay {},
    Call {
        tool: String,
        #[serde(default)]
        arguments: Value,
        agent: Option<String>,
    },
    Cancel {
        id: Id,
    },
    Tools {},
    Output {
        text: String,
        category: Option<String>,
        who: Option<String>,
    },
    Unsaved {
        paths: Vec<PathBuf>,
    },
    Diagnostics {
        paths: Vec<PathBuf>,
    },
    Setup {
        client: Client,
        #[serde(default)]
        global: bool,
        #[serde(default)]
        hook: bool,
    },
    /// Sent by `pillion hook`, as is the next.
    Findings {
        files: Vec<Saved>,
    },
    Test {
        edited: Vec<(PathBuf, Option<String>)>,
    },
}

/// A line with a `method` and perhaps `params`.
pub fn parse<T: DeserializeOwned>(line: &[u8]) -> serde_json::Result<T> {
    let mut fields: serde_json::Map<String, Value> = serde_json::from_slice(line)?;
    let params = fields.entry("params").or_insert(Value::Null);
    // Lua and Emacs Lisp cannot tell an empty object from an empty list, or from nothing.
    if params.is_null() || params.as_array().is_some_and(Vec::is_empty) {
        *params = json!({});
    }
    serde_json::from_value(fields.into())
}

/// The modes that a person can change to, each with what it allows.
pub fn choosable() -> impl Iterator<Item = (Mode, String)> {
    let modes = Mode::value_variants().iter().filter(|&&mode| mode != Mode::Restricted);
    modes.filter_map(|&mode| Some((mode, mode.to_possible_value()?.get_help()?.to_string())))
}

#[derive(Serialize, Deserialize)]
#[serde(tag = "event", rename_all = "lowercase")]
pub enum Event {
    Hello {
        protocol: u32,
        version: String,
        joined: bool,
        message: String,
        status: Status,
        modes: Value,
        clients: Value,
    },
    Status {
        status: Status,
    },
    Log {
        text: String,
        agent: String,
        tool: String,
        ok: bool,
        /// For a call that has just been refused, the mode in which it would not have been.
        #[serde(skip_serializing_if = "Option::is_none")]
        wants: Option<Mode>,
    },
    Progress {
        id: Id,
        message: String,
    },
    Stopped {
        reason: Ending,
        message: String,
    },
}

impl Event {
    pub fn line(&self) -> Vec<u8> {
        json_line(&json!(self))
    }
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Ending {
    Stopped,
    Crashed,
    /// It never started.
    Failed,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Status {
    pub text: String,
    pub workspace: String,
    pub pid: u32,
    pub port: u16,
    /// The URL of MCP over HTTP.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub http: Option<String>,
    pub mode: Mode,
    pub base_mode: Mode,
    pub evaluation: bool,
    pub fixed: bool,
    pub repls: Vec<Repl>,
    pub agents: Vec<String>,
    pub editors: usize,
    pub relay: RelayCommand,
    /// The calls that have taken over a second so far, the oldest first.
    #[serde(default)]
    pub running: Vec<LongCall>,
    /// The `--launch` command, while it gives no REPL.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub launch: Option<Launching>,
}

impl Status {
    /// What `text` has no room for, a line each.
    pub fn detail(&self) -> String {
        let repls = self.repls.iter().map(|repl| format!("REPL {} is at {}.", repl.name, repl.address));
        let agents = self.agents.iter().map(|agent| format!("{agent} is connected."));
        let running = self.running.iter().map(|call| format!("{} runs {} {}", call.agent, call.tool, call.code));
        let launch = self.launch.iter().map(|launch| launch.message.clone());
        let place = format!("Pillion is serving {}.", self.workspace);
        Vec::from_iter([place].into_iter().chain(repls).chain(launch).chain(agents).chain(running)).join("\n")
    }
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct LongCall {
    pub agent: String,
    pub tool: String,
    /// The start of its code on one line, if it has any.
    pub code: String,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Launching {
    pub has_ended: bool,
    pub message: String,
}

/// The result of a `status` request.
#[derive(Serialize, Deserialize)]
pub struct Survey {
    pub status: Status,
    /// Given when a refresh found none.
    pub why_no_repl: Option<String>,
    /// A line for each piece of interrupted code that still runs.
    #[serde(default)]
    pub runaways: Vec<String>,
    /// What else to know of the REPLs.
    #[serde(default)]
    pub notes: Vec<String>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Repl {
    pub name: String,
    pub address: String,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct RelayCommand {
    pub command: String,
    pub args: [String; 1],
    pub text: String,
}

/// The status in one line, for an editor's status bar.
pub(super) fn summary(status: &Status) -> String {
    let repls = match (&status.repls[..], &status.launch) {
        ([], None) => "no REPL".to_owned(),
        ([], Some(launch)) => if launch.has_ended { "REPL failed" } else { "starting the REPL" }.to_owned(),
        ([only], _) => format!("REPL {}", only.name),
        (several, _) => count(several.len(), "REPL"),
    };
    let agents = match &status.running[..] {
        [] => count(status.agents.len(), "agent"),
        [LongCall { agent, tool, code }, more @ ..] => {
            let what = shorten(if code.is_empty() { tool } else { code }, 24);
            let more = if more.is_empty() { String::new() } else { format!(" (+{})", more.len()) };
            format!("{} runs {what}{more}", shorten(agent, 24))
        }
    };
    format!("{} | {repls} | {agents}", status.mode)
}
