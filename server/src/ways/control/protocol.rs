//! The messages of the control socket.

use crate::features::lint::Saved;
use crate::text::count;
use crate::ways::clients::{Client, Programs};
use crate::workspace::mode::Mode;
use pillion_relay::framing::{Id, json_line};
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

impl Request {
    pub fn parse(line: &[u8]) -> serde_json::Result<Self> {
        let mut fields: serde_json::Map<String, Value> = serde_json::from_slice(line)?;
        let params = fields.entry("params").or_insert(Value::Null);
        // Lua and Emacs Lisp cannot tell an empty object from an empty list, or from nothing.
        if params.is_null() || params.as_array().is_some_and(Vec::is_empty) {
            *params = json!({});
        }
        serde_json::from_value(fields.into())
    }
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
pub(super) fn summary(mode: Mode, repls: &[Repl], agents: usize) -> String {
    let repls = match repls {
        [] => "no REPL".to_owned(),
        [only] => format!("REPL {}", only.name),
        several => count(several.len(), "REPL"),
    };
    format!("{mode} | {repls} | {}", count(agents, "agent"))
}
