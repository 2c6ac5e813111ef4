//! One open project: waiting for its settings, the person's consent or its server, and showing how it stands.

use super::commands::{Command, Request};
use super::editor::{Editor, Notice};
use super::files::{Files, OpenFile};
use super::remembered;
use super::server::Server;
use super::settings::{
    AT_START, AUTO_START, Answers, EVALUATION, LAUNCH, POLICY_FILE, PORT_FILE, Setting, Settings, TOOLSETS,
};
use crate::tools::journal::Follower;
use crate::ways::control;
use crate::workspace::Workspace;
use crate::workspace::choices::Choices;
use crate::workspace::files::has_clojure_syntax;
use crate::workspace::project::walk;
use anyhow::Result;
use pillion_relay::rendezvous::Rendezvous;
use serde_json::{Value, json};
use std::collections::VecDeque;
use std::rc::Rc;
use std::time::Duration;
use tokio::sync::{mpsc, watch};
use tokio::time::{Instant, sleep_until, timeout};

const LOOK_WITH_A_SERVER: Duration = Duration::from_millis(100);
const LOOK_FOR_A_SERVER: Duration = Duration::from_millis(500);
/// For a server that is to stop, or to greet us. It may be suspended.
const PATIENCE: Duration = Duration::from_secs(10);

/// What is to be done once the person has answered for the settings that it needs.
#[derive(Clone, Copy, PartialEq)]
pub enum Intent {
    StartIfWanted,
    Start,
    FollowEvaluation,
}

impl Intent {
    fn needs(self) -> &'static [Setting] {
        match self {
            Self::StartIfWanted => &[AUTO_START],
            Self::Start => &[EVALUATION, TOOLSETS, LAUNCH, PORT_FILE, POLICY_FILE],
            Self::FollowEvaluation => &[EVALUATION],
        }
    }
}

pub struct Project {
    pub(super) editor: Rc<Editor>,
    key: String,
    pub(super) workspace: Workspace,
    pub(super) settings: Settings,
    is_new: bool,
    /// Whether the plugin has been asked for the settings. Commands wait in `held` until they come.
    awaits_settings: bool,
    held: VecDeque<Request>,
    pub(super) intent: Option<Intent>,
    /// The question that is before the person, and those that they closed unanswered on the way to this intent.
    question: Option<String>,
    dismissed: Vec<String>,
    pub(super) server: Option<Server>,
    pub(super) files: Files,
    /// Once the person has asked for the log.
    pub(super) log: Option<Follower>,
    pub(super) shown: Value,
    pub(super) had_evaluation: bool,
}

impl Project {
    pub fn new(editor: Rc<Editor>, key: String, workspace: Workspace) -> Self {
        Self {
            editor,
            key,
            workspace,
            settings: Settings::default(),
            is_new: true,
            awaits_settings: false,
            held: VecDeque::new(),
            intent: Some(Intent::StartIfWanted),
            question: None,
            dismissed: Vec::new(),
            server: None,
            files: Files::default(),
            log: None,
            shown: Value::Null,
            had_evaluation: false,
        }
    }

    pub(super) fn tell(&self, event: &str, fields: Value) {
        self.editor.tell(Some(&self.key), event, fields);
    }

    pub(super) fn notify(&self, notice: Notice) {
        self.editor.notify(Some(&self.key), notice);
    }

    pub(super) fn answer(&self, id: Option<Value>, outcome: Result<Value>) {
        self.editor.answer(Some(&self.key), id, outcome);
    }

    fn report(&self, outcome: Result<()>) {
        self.answer(None, outcome.map(|()| Value::Null));
    }

    /// Ends when the editor closes the project.
    pub async fn run(mut self, mut inbox: mpsc::UnboundedReceiver<Request>, mut files: watch::Receiver<Vec<OpenFile>>) {
        files.mark_changed();
        self.ask_for_settings();
        let mut next_look = Instant::now();
        loop {
            let line = async { Some(self.server.as_mut()?.events.next_line().await.ok().flatten()) };
            tokio::select! {
                biased;
                Ok(()) = files.changed() => {
                    self.files.open = files.borrow_and_update().clone();
                    self.report_unsaved();
                }
                request = inbox.recv() => match request {
                    Some(request @ Request { command: Command::Settings(_), .. }) => self.held.push_front(request),
                    Some(request) => self.held.push_back(request),
                    None => break,
                },
                () = sleep_until(next_look) => {
                    self.look().await;
                    let has_work = self.server.is_some() || self.log.is_some();
                    next_look = Instant::now() + if has_work { LOOK_WITH_A_SERVER } else { LOOK_FOR_A_SERVER };
                }
                Some(line) = line => self.hear(line),
            }
            self.go_on().await;
        }
        self.leave();
        self.follow_files();
    }

    /// Does all that can be done without waiting for anybody.
    async fn go_on(&mut self) {
        loop {
            if let Err(error) = self.pursue_intent().await {
                self.intent = None;
                self.report(Err(error));
            }
            if !self.is_new {
                self.show_status().await;
            }
            let may_run = |next: &mut Request| !self.awaits_settings || matches!(next.command, Command::Settings(_));
            let Some(request) = self.held.pop_front_if(may_run) else { break };
            self.obey(request).await;
        }
        self.follow_files();
    }

    async fn look(&mut self) {
        if self.server.as_ref().and_then(|server| server.stopping).is_some_and(|since| since.elapsed() > PATIENCE) {
            self.notify(Notice::warning("The server does not answer. It may be suspended: resume it or end it."));
            self.leave();
        }
        if !self.is_new && self.intent != Some(Intent::Start) {
            self.join().await;
        }
        self.show_log(usize::MAX);
    }

    /// Joins a server that somebody else has started, if there is one.
    async fn join(&mut self) {
        if self.server.is_none()
            && Rendezvous::of(self.workspace.root()).read().is_ok()
            && let Ok(Ok(attached)) = timeout(PATIENCE, control::look_on(&self.workspace)).await
        {
            let joined = self.arrived(attached, true, None);
            self.report(joined);
        }
    }

    pub(super) fn ask_for_settings(&mut self) {
        self.awaits_settings = true;
        self.tell("settings", json!({}));
    }

    pub(super) async fn take_settings(&mut self, settings: Settings) -> Result<()> {
        let is_new = std::mem::take(&mut self.is_new);
        let before = (!is_new).then_some(std::mem::replace(&mut self.settings, settings));
        let was_awaited = std::mem::take(&mut self.awaits_settings);
        let has_changed = |setting| before.as_ref().is_some_and(|before| before.differs(&self.settings, setting));
        if self.server.is_some() && !was_awaited {
            if AT_START.into_iter().any(has_changed) {
                self.notify(Notice::info("Restart Pillion to use the new settings.").offer(
                    "Restart",
                    "restart",
                    json!({}),
                ));
            }
            let has_new_grant = before.as_ref().is_some_and(|before| before.grant() != self.settings.grant());
            if (has_changed(EVALUATION) || has_new_grant) && !self.settings.echo {
                self.intent.get_or_insert(Intent::FollowEvaluation);
            }
        }
        if is_new {
            remembered::take_over(&self.editor, &self.workspace)?;
        }
        self.follow_refusals(before.as_ref()).await?;
        if is_new {
            self.join().await;
        }
        Ok(())
    }

    /// With no `answer` the question was closed, and will be put again the next time.
    pub(super) fn take_answer(&mut self, question: String, answer: Option<bool>) -> Result<()> {
        let Some(question) = self.question.take_if(|asked| *asked == question) else { return Ok(()) };
        self.dismissed.push(question.clone());
        Choices::change(&self.workspace, |choices| choices.answers.extend(answer.map(|answer| (question, answer))))
    }

    async fn pursue_intent(&mut self) -> Result<()> {
        while let Some(intent) = self.intent
            && !self.awaits_settings
            && self.server.as_ref().is_none_or(|server| server.stopping.is_none())
        {
            let answers = Choices::of(&self.workspace)?.answers;
            if self.asks(intent, &answers) {
                return Ok(());
            }
            self.intent = None;
            self.dismissed.clear();
            match intent {
                Intent::StartIfWanted if self.wants_start(&answers) => self.intent = Some(Intent::Start),
                Intent::StartIfWanted => {}
                Intent::Start => {
                    if let Err(error) = self.start(&answers).await {
                        let notice = Notice::error(format!("Pillion could not start: {error:#}"));
                        let notice = notice.with(json!({"title": "Open Settings", "setting": ""}));
                        self.notify(notice.offer("Start Again", "start", json!({})));
                    }
                }
                Intent::FollowEvaluation => {
                    self.follow_setting(true)?.into_iter().for_each(|on| self.set_evaluation(on))
                }
            }
        }
        Ok(())
    }

    /// Whether the person has yet to answer for a setting that `intent` needs.
    fn asks(&mut self, intent: Intent, answers: &Answers) -> bool {
        let asked = intent.needs().iter().filter_map(|&setting| Some((setting, self.settings.asked(setting)?)));
        let mut open = asked.map(|(setting, value)| (setting.question(value), setting.explain(value)));
        let next = open.find(|(question, _)| !answers.contains_key(question) && !self.dismissed.contains(question));
        if let Some((question, detail)) = next.as_ref().filter(|(next, _)| self.question.as_ref() != Some(next)) {
            let name = self.workspace.root().file_name().unwrap_or_default().display();
            let message = format!("Use this setting from the project {name}?");
            self.tell("question", json!({"question": question, "message": message, "detail": detail}));
        }
        self.question = next.map(|(question, _)| question);
        self.question.is_some()
    }

    /// A window may have folders of other languages too, and those get no server unasked.
    fn wants_start(&self, answers: &Answers) -> bool {
        let has_clojure = || !walk::list(self.workspace.root(), has_clojure_syntax).files.is_empty();
        *self.settings.value(AUTO_START, answers) == true && (self.workspace.has_build_file() || has_clojure())
    }

    async fn start(&mut self, answers: &Answers) -> Result<()> {
        self.follow_setting(true)?;
        let flags = self.settings.flags(&self.workspace, Choices::kept(&self.workspace), answers)?;
        if self.server.is_none() {
            self.show(json!({"text": "starting", "evaluation": false, "detail": ""}));
        }
        let attached = control::attach(&self.workspace, &flags).await?;
        self.arrived(attached, false, self.settings.text(LAUNCH, answers)?)
    }

    pub(super) fn announce(&self, message: String) {
        let notice = Notice::info(message).offer("Copy Relay Command", "copy", json!({}));
        self.notify(notice.offer("Set Up MCP Client", "setup", json!({})));
    }

    async fn show_status(&mut self) {
        let now = match &self.server {
            Some(Server { status, modes, clients, has_evaluated, .. }) => json!({
                "text": status.text, "evaluation": status.evaluation, "detail": status.detail(),
                "server": status, "modes": modes, "clients": clients, "evaluated": has_evaluated,
            }),
            None => {
                let kept = Choices::of(&self.workspace).unwrap_or_default().kept.unwrap_or_default();
                let detail = format!("It will start in the {} mode.", kept.mode());
                json!({"text": "stopped", "evaluation": kept.evaluation, "detail": detail})
            }
        };
        let (had_server, evaluation) = (self.shown["server"].is_object(), now["evaluation"] == true);
        let is_same_server = had_server == self.server.is_some() && self.shown["text"] != "starting";
        self.show(now);
        if std::mem::replace(&mut self.had_evaluation, evaluation) != evaluation {
            let followed = self.follow_with_box(is_same_server).await;
            self.report(followed);
        }
    }

    fn show(&mut self, status: Value) {
        if status != self.shown {
            self.shown = status.clone();
            self.tell("status", status);
        }
    }

    /// Sends the `last` of the entries that the editor lacks.
    pub(super) fn show_log(&mut self, last: usize) {
        let entries = self.log.as_mut().map_or_default(|log| log.read(last).unwrap_or_default());
        if !entries.is_empty() {
            self.tell("log", json!({"text": String::from_iter(entries.iter().map(|(_, entry)| format!("{entry}\n")))}));
        }
    }
}
