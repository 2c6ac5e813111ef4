//! The plugin, as its desk speaks to it.

use anyhow::Result;
use pillion_relay::framing::json_line;
use serde_json::{Value, json};
use std::cell::Cell;
use std::path::{Path, PathBuf};
use tokio::sync::mpsc;

pub struct Editor {
    /// The plugin's own state folder, which tells one installation of an editor from another.
    pub home: PathBuf,
    /// How many projects it has open.
    pub projects: Cell<usize>,
    outbox: mpsc::UnboundedSender<Vec<u8>>,
}

/// Something for the person to read, with the steps that they may take next.
pub struct Notice {
    level: &'static str,
    message: String,
    actions: Vec<Value>,
}

impl Notice {
    pub fn info(message: impl Into<String>) -> Self {
        Self { level: "info", message: message.into(), actions: Vec::new() }
    }

    pub fn warning(message: impl Into<String>) -> Self {
        Self { level: "warning", ..Self::info(message) }
    }

    pub fn error(message: impl Into<String>) -> Self {
        Self { level: "error", ..Self::info(message) }
    }

    /// A step that is a request.
    pub fn offer(self, title: &str, method: &str, params: Value) -> Self {
        self.with(json!({"title": title, "method": method, "params": params}))
    }

    pub fn with(mut self, action: Value) -> Self {
        self.actions.push(action);
        self
    }
}

impl Editor {
    pub fn new(home: PathBuf, outbox: mpsc::UnboundedSender<Vec<u8>>) -> Self {
        Self { home, projects: Cell::default(), outbox }
    }

    /// What its settings are remembered under.
    pub fn name(&self) -> String {
        self.home.to_string_lossy().into_owned()
    }

    /// `fields` is an object.
    pub fn tell(&self, project: Option<&str>, event: &str, mut fields: Value) {
        (fields["event"], fields["project"]) = (json!(event), json!(project));
        let _ = self.outbox.send(json_line(&fields));
    }

    /// Among several projects, it says which one it is about.
    pub fn notify(&self, project: Option<&str>, Notice { level, message, actions }: Notice) {
        let name = project.filter(|_| self.projects.get() > 1).and_then(|key| Path::new(key).file_name());
        let message = name.map_or_default(|name| format!("{}: ", name.display())) + &message;
        self.tell(project, "notice", json!({"level": level, "message": message, "actions": actions}));
    }

    /// What comes of a request with no `id` is a notice, if it has any words.
    pub fn answer(&self, project: Option<&str>, id: Option<Value>, outcome: Result<Value>) {
        match (id, outcome) {
            (Some(id), Ok(result)) => drop(self.outbox.send(json_line(&json!({"id": id, "result": result})))),
            (Some(id), Err(error)) => {
                drop(self.outbox.send(json_line(&json!({"id": id, "error": format!("{error:#}")}))))
            }
            (None, Err(error)) => self.notify(project, Notice::error(format!("{error:#}"))),
            (None, Ok(result)) => {
                let Some(notice) = result["message"].as_str().map(Notice::info) else { return };
                match result["path"].as_str() {
                    Some(file) => self.notify(project, notice.with(json!({"title": "Open File", "file": file}))),
                    None => self.notify(project, notice),
                }
            }
        }
    }
}
