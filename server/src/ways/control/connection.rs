//! The server's end of one control connection: an editor, or a command in a shell.

use super::protocol::{self, Ending, Event, Request, Survey};
use super::socket::Stream;
use super::{Hub, diagnostics};
use crate::features::lint;
use crate::threads::blocking;
use crate::ways::clients::{Parts, Programs, Route, Scope, Setup};
use crate::workspace::agents::{Caller, Progress};
use anyhow::{Result, anyhow, ensure};
use parking_lot::Mutex;
use pillion_relay::framing::{Id, Lines, TooLong, json_line, request_id};
use serde_json::{Value, json};
use std::collections::HashMap;
use std::sync::Arc;
use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncWriteExt, BufReader};
use tokio::sync::mpsc;
use tokio::task::JoinSet;
use tokio_util::sync::CancellationToken;

pub(super) struct Connection {
    hub: Arc<Hub>,
    number: u64,
    outbox: mpsc::Sender<Vec<u8>>,
    programs: Programs,
    /// Holds one task, the reporting of events, once this connection is an editor.
    reporting: JoinSet<Option<()>>,
    /// Held by an editor that the person attached.
    invitation: Option<Arc<()>>,
    calls: Arc<Mutex<HashMap<Id, CancellationToken>>>,
    /// The parent of each call's token.
    leaving: CancellationToken,
}

impl Connection {
    pub async fn serve(hub: Arc<Hub>, number: u64, stream: Stream) {
        let (reader, mut writer) = tokio::io::split(stream);
        let (outbox, mut lines) = mpsc::channel::<Vec<u8>>(64);
        let mut goodbye = hub.goodbye.subscribe();
        let (reporting, invitation, calls) = Default::default();
        let leaving = hub.stop.child_token();
        let mut connection =
            Self { hub, number, outbox, programs: Programs::running(), reporting, invitation, calls, leaving };
        let read = async move {
            connection.read(reader).await;
            drop(connection);
            // The writing goes on until what was asked for has its replies.
            std::future::pending().await
        };
        let write = async {
            loop {
                let (line, is_last) = tokio::select! {
                    biased;
                    line = lines.recv() => (line.unwrap_or_default(), lines.is_closed() && lines.is_empty()),
                    Ok(words) = goodbye.wait_for(Option::is_some) => {
                        let message = words.clone().unwrap_or_default();
                        (Event::Stopped { reason: Ending::Stopped, message }.line(), true)
                    }
                };
                if writer.write_all(&line).await.is_err() || is_last {
                    break;
                }
            }
        };
        tokio::select! {
            biased;
            () = read => {}
            () = write => {}
        }
        if goodbye.borrow().is_some() {
            // Left for the system to close, which tells `pillion stop` that this process has gone.
            std::mem::forget(writer);
        }
    }

    async fn read(&mut self, reader: impl AsyncRead + Unpin) {
        let (mut reader, mut lines) = (BufReader::new(reader), Lines::default());
        while let Ok(bytes @ [_, ..]) = reader.fill_buf().await {
            let (complete, count) = (lines.push(bytes), bytes.len());
            reader.consume(count);
            for line in complete {
                self.take(line).await;
            }
        }
        if let Some(unended) = lines.finish() {
            self.take(unended).await;
        }
    }

    async fn take(&mut self, line: Result<Vec<u8>, TooLong>) {
        let (id, request) = match line {
            Ok(line) => (request_id(&line), protocol::parse(&line).map_err(anyhow::Error::from)),
            Err(too_long) => (too_long.id.clone(), Err(too_long.into())),
        };
        let outcome = match request {
            Ok(request) => self.handle(&id, request).await.transpose().filter(|_| id.is_some()),
            Err(error) => Some(Err(error)),
        };
        if let Some(outcome) = outcome {
            let _ = self.outbox.send(reply(&id, outcome)).await;
        }
    }

    /// Requests take effect in the order they came. One that takes time gives `None` here, and replies later.
    async fn handle(&mut self, id: &Option<Id>, request: Request) -> Result<Option<Value>> {
        ensure!(!self.hub.stop.is_cancelled(), "the server is stopping");
        let (hub, gate) = (self.hub.clone(), self.hub.gate.clone());
        let result = match request {
            Request::Attach { joined, onlooker, programs } => {
                return self.attach(joined, onlooker, programs).await.map(|()| None);
            }
            Request::Status { refresh: false } => json!({"status": hub.status(&self.programs)}),
            Request::Status { refresh: true } => {
                let programs = self.programs.clone();
                return self.later(id, async move {
                    let repls = &gate.services.repls;
                    let why_no_repl = repls.refresh().await.is_empty().then(|| repls.why_none());
                    Ok(json!(Survey {
                        status: hub.status(&programs),
                        why_no_repl,
                        notes: repls.notes(),
                        runaways: repls.runaways(false).await
                    }))
                });
            }
            Request::Mode { mode } => {
                hub.steer(!self.reporting.is_empty(), |modes| modes.set(mode))?;
                json!({"message": format!("The mode is {mode}."), "status": hub.status(&self.programs)})
            }
            Request::Evaluation { on } => {
                let on = on.unwrap_or(!hub.status(&self.programs).evaluation);
                hub.steer(!self.reporting.is_empty(), |modes| modes.set_evaluation(on))?;
                let status = hub.status(&self.programs);
                let state = if status.evaluation { "on" } else { "off" };
                json!({"message": format!("Evaluation is {state}: the mode is {}.", status.mode), "status": status})
            }
            Request::Interrupt {} => {
                return self.later(id, async move { Ok(json!({"message": hub.interrupt().await})) });
            }
            Request::Stop {} => {
                hub.stop.cancel();
                json!({"message": "Pillion is stopping."})
            }
            Request::GiveWay {} => {
                ensure!(hub.is_summoned && !hub.has_invited_editor(), "this server is a person's");
                hub.giving_way.cancel();
                json!({})
            }
            Request::Call { tool, arguments, agent } => return self.call(id, tool, arguments, agent),
            Request::Cancel { id } => {
                self.calls.lock().get(&id).inspect(|call| call.cancel());
                json!({})
            }
            Request::Tools {} => return self.later(id, async move { Ok(json!({"tools": gate.list().await})) }),
            Request::Output { text, category, who } => {
                let (who, category) = (who.as_deref().unwrap_or("editor"), category.as_deref().unwrap_or("output"));
                gate.services.repls.output.add_outside(who, category, &text);
                json!({})
            }
            Request::Unsaved { paths } => {
                gate.services.edits.unsaved.set(self.number, paths);
                json!({})
            }
            Request::Diagnostics { paths } => return self.later(id, diagnostics::of(gate.services.clone(), paths)),
            Request::Setup { client, global, hook } => {
                let (scope, programs) = (if global { Scope::Global } else { Scope::Project }, self.programs.clone());
                let workspace = gate.services.workspace.clone();
                let parts = Parts { entry: true, hooks: hook };
                let setup = Setup { client, scope, route: Route::Relay, parts, programs, workspace };
                return self.later(id, blocking(move || Ok(json!(setup.apply()?))));
            }
            Request::Findings { files } => {
                let index = gate.services.index.clone();
                index.written(files.iter().map(|file| file.path.clone()));
                let find = move || Ok(json!(index.with_program(|program| lint::after_saving(program, &files))));
                return self.later(id, blocking(find));
            }
            Request::Test { edited } => {
                let (agent, cancel) = (gate.services.agents.by_name("hook"), self.leaving.child_token());
                let caller = Caller { agent, cancel, on_progress: None };
                return self.later(id, async move { Ok(json!(gate.test_changes(caller, edited).await?)) });
            }
        };
        Ok(Some(result))
    }

    async fn attach(&mut self, joined: bool, is_onlooker: bool, programs: Programs) -> Result<()> {
        ensure!(self.reporting.is_empty(), "this editor is attached already");
        ensure!(!self.hub.giving_way.is_cancelled(), "another server is taking this one's place");
        self.programs = programs;
        let room = self.outbox.reserve().await.map_err(|_| anyhow!("the editor has left"))?;
        self.hub.editors.send_modify(|count| *count += 1);
        self.invitation = (!is_onlooker).then(|| self.hub.invitation.clone());
        let status = self.hub.status(&self.programs);
        room.send(self.hub.hello(joined, status.clone()).line());
        self.reporting.spawn(self.hub.clone().report(self.programs.clone(), status, self.outbox.clone()));
        Ok(())
    }

    fn call(&self, id: &Option<Id>, tool: String, arguments: Value, agent: Option<String>) -> Result<Option<Value>> {
        let (gate, calls, key) = (self.hub.gate.clone(), self.calls.clone(), id.clone());
        let agent = gate.services.agents.by_name(agent.as_deref().unwrap_or("editor"));
        let cancel = self.leaving.child_token();
        calls.lock().extend(id.clone().map(|id| (id, cancel.clone())));
        let outbox = self.outbox.clone();
        let on_progress = id.clone().map(|id| -> Progress {
            Arc::new(move |message| drop(outbox.try_send(Event::Progress { id: id.clone(), message }.line())))
        });
        self.later(id, async move {
            let answer = gate.call(Caller { agent, cancel, on_progress }, &tool, arguments).await;
            key.and_then(|id| calls.lock().remove(&id));
            Ok(json!({"text": answer.text, "is_error": answer.is_error, "structured": answer.structured}))
        })
    }

    /// Runs `work` to its end even if the connection closes: a call that is dropped is not interrupted.
    fn later(
        &self,
        id: &Option<Id>,
        work: impl Future<Output = Result<Value>> + Send + 'static,
    ) -> Result<Option<Value>> {
        let (id, outbox) = (id.clone(), self.outbox.clone());
        tokio::spawn(async move {
            let outcome = work.await;
            if id.is_some() {
                let _ = outbox.send(reply(&id, outcome)).await;
            }
        });
        Ok(None)
    }
}

impl Drop for Connection {
    fn drop(&mut self) {
        self.leaving.cancel();
        self.hub.gate.services.edits.unsaved.set(self.number, Vec::new());
        if !self.reporting.is_empty() {
            self.hub.editors.send_modify(|count| *count -= 1);
        }
    }
}

fn reply(id: &Option<Id>, outcome: Result<Value>) -> Vec<u8> {
    json_line(&match outcome {
        Ok(result) => json!({"id": id, "result": result}),
        Err(error) => json!({"id": id, "error": format!("{error:#}")}),
    })
}
