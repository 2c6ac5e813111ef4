//! A project's link to its server, and what the person is told of that server's events.

use super::editor::Notice;
use super::project::{Intent, Project};
use super::settings::LAUNCH;
use crate::ways::control::protocol::{Event, Status};
use crate::ways::control::{Attached, Stream, crash_words};
use crate::workspace::mode::Mode;
use anyhow::{Result, anyhow, bail};
use pillion_relay::framing::json_line;
use serde::Deserialize;
use serde_json::{Value, json};
use std::collections::HashMap;
use std::path::PathBuf;
use std::time::Instant;
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader, Lines, ReadHalf};
use tokio::sync::mpsc;

/// Who gets the reply to a request.
#[derive(PartialEq)]
pub enum Asker {
    /// Under this id of its own.
    Plugin(Value),
    /// As a notice.
    Person,
    Lint,
    Nobody,
}

pub struct Server {
    pub status: Status,
    pub modes: Value,
    pub clients: Value,
    /// Whether it was joined unasked, on being found.
    pub is_found: bool,
    pub has_evaluated: bool,
    /// When it was asked to stop.
    pub stopping: Option<Instant>,
    pub events: Lines<BufReader<ReadHalf<BufReader<Stream>>>>,
    requests: mpsc::UnboundedSender<Vec<u8>>,
    waiting: HashMap<u64, Asker>,
    last_id: u64,
    log: Option<PathBuf>,
    /// The modes that the person has been offered for a refused call, since the mode last changed.
    offered: Vec<Mode>,
}

impl Server {
    pub fn ask(&mut self, asker: Asker, method: &str, params: Value) {
        self.last_id += 1;
        self.waiting.insert(self.last_id, asker);
        let _ = self.requests.send(json_line(&json!({"id": self.last_id, "method": method, "params": params})));
    }

    pub fn is_asked_by(&self, asker: &Asker) -> bool {
        self.waiting.values().any(|waiting| waiting == asker)
    }

    pub fn cancel(&mut self, call: &Asker) {
        if let Some(&id) = self.waiting.iter().find(|(_, asker)| *asker == call).map(|(id, _)| id) {
            self.ask(Asker::Nobody, "cancel", json!({"id": id}));
        }
    }
}

impl Project {
    /// Takes up a new link. `launch` is the command that a server started just now was given.
    pub(super) fn arrived(&mut self, attached: Attached, is_found: bool, launch: Option<String>) -> Result<()> {
        let Attached { hello, stream, log } = attached;
        let Event::Hello { message, joined, status, modes, clients, .. } = serde_json::from_slice(&hello)? else {
            bail!("the server did not say hello");
        };
        let (events, mut writer) = tokio::io::split(stream);
        let (requests, mut lines) = mpsc::unbounded_channel::<Vec<u8>>();
        // A task of its own, so that a suspended server holds up nothing else.
        tokio::spawn(async move {
            while let Some(line) = lines.recv().await
                && writer.write_all(&line).await.is_ok()
            {}
        });
        self.leave();
        self.server = Some(Server {
            status: Status { launch: None, ..status.clone() },
            modes,
            clients,
            is_found,
            has_evaluated: false,
            stopping: None,
            events: BufReader::new(events).lines(),
            requests,
            waiting: HashMap::new(),
            last_id: 0,
            log,
            offered: Vec::new(),
        });
        self.report_unsaved();
        if !is_found {
            self.announce(message);
        }
        if let Some(command) = launch.filter(|_| !joined) {
            self.notify(Notice::info(format!("Starting the REPL: {command}")));
        }
        self.update(status);
        Ok(())
    }

    /// Lets go of the server, which runs on if another editor uses it.
    pub(super) fn leave(&mut self) {
        for asker in self.server.take().into_iter().flat_map(|server| server.waiting.into_values()) {
            if let Asker::Plugin(id) = asker {
                self.answer(Some(id), Err(anyhow!("Pillion stopped before it answered, so the outcome is unknown.")));
            }
        }
    }

    /// Takes in one line from the server, or its end.
    pub(super) fn hear(&mut self, line: Option<String>) {
        let Some(server) = &mut self.server else { return };
        let Some(mut message) = line.and_then(|line| serde_json::from_str::<Value>(&line).ok()) else {
            let notice = Notice::error(crash_words(server.log.as_deref()));
            self.notify(notice.offer("Start Again", "start", json!({})));
            return self.leave();
        };
        if let Some(asker) = message["id"].as_u64().filter(|_| message["event"].is_null()) {
            let asker = server.waiting.remove(&asker).unwrap_or(Asker::Nobody);
            let result = message["result"].take();
            if let Ok(status) = Status::deserialize(&result["status"]) {
                self.update(status);
            }
            let outcome = message["error"].as_str().map_or(Ok(result), |error| Err(anyhow!("{error}")));
            return match asker {
                Asker::Plugin(id) => self.answer(Some(id), outcome),
                Asker::Person => self.answer(None, outcome),
                Asker::Lint => self.show_findings(&outcome.unwrap_or_default()["findings"]),
                Asker::Nobody => {}
            };
        }
        match Event::deserialize(message) {
            Ok(Event::Status { status }) => self.update(status),
            Ok(Event::Log { agent, tool, ok, wants, .. }) => {
                server.has_evaluated |= ok && tool == "eval";
                // An edit of a file that is not open can make one that is wrong.
                self.files.is_lint_due |= tool == "edit_forms";
                wants.into_iter().for_each(|mode| self.offer(&agent, &tool, mode));
            }
            Ok(Event::Stopped { message, .. }) => {
                if (!server.is_found || server.stopping.is_some()) && self.intent != Some(Intent::Start) {
                    self.notify(Notice::info(message));
                }
                self.leave();
            }
            _ => {}
        }
    }

    fn update(&mut self, status: Status) {
        let Some(server) = &mut self.server else { return };
        let has_failed = |status: &Status| status.launch.as_ref().is_some_and(|launch| launch.has_ended);
        let before = std::mem::replace(&mut server.status, status.clone());
        if before.mode != status.mode {
            server.offered.clear();
        }
        if let Some(launch) = status.launch.as_ref().filter(|_| has_failed(&status) && !has_failed(&before)) {
            let notice = Notice::error(format!("There is no REPL: {}", launch.message));
            let notice = notice.with(json!({"title": "Open Setting", "setting": LAUNCH.name}));
            self.notify(notice.offer("Restart", "restart", json!({})));
        }
    }

    /// Tells of a refused call once, however often the agent tries. Only the person's click changes anything.
    fn offer(&mut self, agent: &str, tool: &str, mode: Mode) {
        let Some(server) = self.server.as_mut().filter(|server| !server.offered.contains(&mode)) else { return };
        server.offered.push(mode);
        let notice = Notice::warning(format!("{agent} was refused `{tool}` in the {} mode.", server.status.mode));
        self.notify(match mode {
            Mode::Dev => notice.offer("Allow Evaluation", "evaluation", json!({"on": true})),
            _ => notice.offer("Allow Edits", "mode", json!({"mode": mode})),
        });
    }
}
