//! What a plugin can ask for. A command that lacks its argument has the person choose one.

use super::editor::Notice;
use super::files::OpenFile;
use super::project::{Intent, Project};
use super::server::{Asker, Server};
use super::settings::Settings;
use crate::tools::journal::{Follower, Journal};
use crate::ways::control::protocol;
use crate::workspace::choices::{Choices, Kept};
use crate::workspace::mode::Mode;
use anyhow::{Result, anyhow, ensure};
use serde::Deserialize;
use serde_json::{Value, json};
use std::time::Instant;

/// How many earlier entries the log opens with.
const HISTORY: usize = 200;
const FIXED: &str = "The mode is fixed until Pillion starts without a policy file.";

pub struct Request {
    pub id: Option<Value>,
    pub command: Command,
}

#[derive(Clone, Deserialize)]
#[serde(tag = "method", content = "params", rename_all = "lowercase")]
pub enum Command {
    Open {},
    Close {},
    Files {
        #[serde(default)]
        files: Vec<OpenFile>,
    },
    Settings(Settings),
    Answer {
        question: String,
        allow: Option<bool>,
    },
    Start {},
    Stop {},
    Restart {},
    Status {},
    Evaluation {
        on: Option<bool>,
    },
    Mode {
        mode: Option<Mode>,
    },
    Forget {},
    Copy {},
    Setup(Value),
    Interrupt {},
    Log {},
    Changes {
        batch: Option<String>,
    },
    Undo {
        batch: Option<String>,
    },
    Call(Value),
    Cancel {
        id: Value,
    },
    Output(Value),
}

/// What became of a command.
enum Outcome {
    Done(Value),
    /// It is for the server, by this method.
    Passed(&'static str, Value),
}

fn said(message: String) -> Result<Outcome> {
    Ok(Outcome::Done(json!({"message": message})))
}

impl Project {
    pub(super) async fn obey(&mut self, Request { id, command }: Request) {
        match (self.carry_out(command).await, &mut self.server) {
            (Ok(Outcome::Passed(method, params)), Some(server)) => {
                server.ask(id.map_or(Asker::Person, Asker::Plugin), method, params);
            }
            (Ok(Outcome::Passed(..)), None) => {
                self.notify(Notice::info("Pillion is not running in this project.").offer("Start", "start", json!({})));
                if id.is_some() {
                    self.answer(id, Err(anyhow!("Pillion is not running. Ask the person to run \"Pillion: Start\".")));
                }
            }
            (Ok(Outcome::Done(result)), _) => self.answer(id, Ok(result)),
            (Err(error), _) => self.answer(id, Err(error)),
        }
    }

    async fn carry_out(&mut self, command: Command) -> Result<Outcome> {
        match (command, &mut self.server) {
            (Command::Settings(settings), _) => self.take_settings(settings).await?,
            (Command::Answer { question, allow }, _) => self.take_answer(question, allow)?,
            (Command::Start {}, Some(Server { is_found: false, stopping: None, status, .. })) => {
                let message = format!("Pillion is already running: {}.", status.text);
                self.announce(message);
            }
            (command @ (Command::Start {} | Command::Restart {}), server) => {
                server.iter_mut().filter(|_| matches!(command, Command::Restart {})).for_each(stop);
                self.intent = Some(Intent::Start);
                self.ask_for_settings();
            }
            (Command::Stop {}, Some(server)) => stop(server),
            (Command::Stop {}, None) => return said("Pillion is not running in this project.".to_owned()),
            (Command::Status {}, _) => {
                let text = |field: &str| self.shown[field].as_str().unwrap_or_default();
                return said(format!(
                    "Pillion in {}: {}\n{}",
                    self.workspace.root().display(),
                    text("text"),
                    text("detail")
                ));
            }
            (Command::Evaluation { on }, _) => {
                return self.steer("evaluation", json!({"on": on}), |kept| Kept {
                    evaluation: on.unwrap_or(!kept.evaluation),
                    ..kept
                });
            }
            (Command::Mode { mode: Some(mode) }, _) => {
                ensure!(mode != Mode::Restricted, "`restricted` is entered by starting with a policy file.");
                return self.steer("mode", json!({"mode": mode}), |kept| kept.with(mode));
            }
            (Command::Mode { mode: None }, _) => self.choose_mode()?,
            (Command::Forget {}, _) => {
                Choices::forget(&self.workspace, self.editor.name())?;
                return said("Pillion will start afresh in this project, and ask again about its settings.".to_owned());
            }
            (Command::Copy {}, Some(server)) => {
                let text = server.status.relay.text.clone();
                self.tell("copy", json!({"text": text}));
                return said(format!("Copied: {text}"));
            }
            (Command::Setup(params), Some(server)) if params["client"].is_null() => {
                let items = setups(&server.clients, params["global"] == true);
                self.choose("Which MCP client?", items);
            }
            (Command::Copy {}, None) => return Ok(Outcome::Passed("status", Value::Null)),
            (Command::Setup(params), _) => return Ok(Outcome::Passed("setup", params)),
            (Command::Interrupt {}, _) => return Ok(Outcome::Passed("interrupt", Value::Null)),
            (Command::Call(params), _) => return Ok(Outcome::Passed("call", params)),
            (Command::Cancel { id }, Some(server)) => server.cancel(&Asker::Plugin(id)),
            (Command::Output(params), Some(server)) => server.ask(Asker::Nobody, "output", params),
            (Command::Log {}, _) => {
                self.log = Some(Follower::new(&self.workspace)?);
                let heading = format!("What agents have done in {}:\n", self.workspace.root().display());
                self.tell("log", json!({"text": heading, "fresh": true}));
                self.show_log(HISTORY);
            }
            (Command::Changes { batch: Some(batch) }, _) => self.show_batch(&batch)?,
            (Command::Changes { batch: None }, _) => self.choose_batch("Show which changes?", "changes"),
            (Command::Undo { batch: Some(batch) }, _) => return said(self.undo(&batch)?),
            (Command::Undo { batch: None }, _) => self.choose_batch("Undo which changes?", "undo"),
            (Command::Open {} | Command::Close {} | Command::Files { .. }, _) => {}
            (Command::Cancel { .. } | Command::Output(_), None) => {}
        }
        Ok(Outcome::Done(json!({})))
    }

    /// A choice of mode: for the server, which keeps it, or else for the next start.
    fn steer(&self, method: &'static str, params: Value, change: impl FnOnce(Kept) -> Kept) -> Result<Outcome> {
        // A change of the setting that is still waiting came earlier, and must not overrule this later.
        self.follow_setting(true)?;
        if self.server.is_some() {
            return Ok(Outcome::Passed(method, params));
        }
        ensure!(!self.settings.has_policy(&Choices::of(&self.workspace)?.answers), FIXED);
        let kept = Choices::change(&self.workspace, |it| *it.kept.insert(change(it.kept.unwrap_or_default())))?;
        let (mode, state) = (kept.mode(), if kept.evaluation { "on" } else { "off" });
        Journal::new(&self.workspace).record_choice(mode, &format!("The {mode} mode was chosen for the next start."));
        let notice = Notice::info(format!("Evaluation will be {state} when Pillion starts, in the {mode} mode."));
        self.notify(notice.offer("Start", "start", json!({})));
        Ok(Outcome::Done(json!({})))
    }

    fn choose_mode(&self) -> Result<()> {
        let status = self.server.as_ref().map(|server| &server.status);
        ensure!(status.is_none_or(|it| !it.fixed), FIXED);
        let current = status.map_or_else(|| Choices::kept(&self.workspace).mode(), |status| status.mode);
        let item = |(mode, meaning): (Mode, String)| {
            let detail = if mode == current { format!("{meaning} (current)") } else { meaning };
            json!({"label": mode, "detail": detail, "method": "mode", "params": {"mode": mode}})
        };
        self.choose("What may agents do?", protocol::choosable().map(item).collect());
        Ok(())
    }

    /// Each item is a request, with a `label` of its own and a `detail`.
    pub(super) fn choose(&self, prompt: &str, items: Vec<Value>) {
        let name = self.workspace.root().file_name().filter(|_| self.editor.projects.get() > 1);
        let prompt = name.map_or_default(|name| format!("{}: ", name.display())) + prompt;
        self.tell("choose", json!({"prompt": prompt, "items": items}));
    }
}

fn stop(server: &mut Server) {
    server.stopping = Some(Instant::now());
    server.ask(Asker::Nobody, "stop", Value::Null);
}

/// Each client's config files: the project's, then the one for all projects.
fn setups(clients: &Value, is_only_global: bool) -> Vec<Value> {
    let scopes = [("project", false, "", "this project"), ("global", true, " (all projects)", "all projects")];
    let mut items = Vec::new();
    for client in clients.as_array().into_iter().flatten() {
        for (scope, global, mark, detail) in scopes.into_iter().skip(is_only_global.into()) {
            let label = format!("{}{mark}", client["title"].as_str().unwrap_or_default());
            let params = json!({"client": client["name"], "global": global});
            let item = json!({"label": label, "detail": format!("For {detail}"), "method": "setup", "params": params});
            items.extend((client[scope] == true).then_some(item));
        }
    }
    items
}
