//! A run that outlasts the client's patience goes on, and the agent's next call collects it.

use super::{Request, Standing, Tested, Testing, verdict};
use crate::index::Snapshot;
use crate::repl::{Limits, Repl, TESTS};
use crate::workspace::agents::{Caller, Progress};
use crate::workspace::mode::Mode;
use anyhow::{Result, anyhow};
use parking_lot::Mutex;
use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;
use tokio::sync::watch;
use tokio::time::Instant;
use tokio_util::sync::CancellationToken;

/// How long a run may take in all, unless the caller says.
const RUN_LIMIT: Duration = Duration::from_secs(15 * 60);

/// How long a call waits for a run. Most clients give up at 60 s.
fn patience() -> Duration {
    let given = std::env::var("PILLION_TEST_WAIT_MS").ok().and_then(|ms| ms.parse().ok());
    Duration::from_millis(given.unwrap_or(50_000))
}

struct Job {
    request: Request,
    /// The workspace when it began.
    snapshot: Arc<Snapshot>,
    started: Instant,
    cancel: CancellationToken,
    /// The latest word of progress, and the call that wants to hear of it.
    news: Arc<Mutex<(String, Option<Progress>)>>,
    result: watch::Receiver<Option<Result<Tested, String>>>,
}

/// Those that no call waits for, by agent and REPL.
#[derive(Default)]
pub struct Jobs(Mutex<HashMap<(u64, String), Job>>);

impl Testing {
    /// Gives the verdict, or else says that the run goes on.
    pub async fn run(self: &Arc<Self>, repl: Arc<Repl>, caller: &Caller, request: Request) -> Result<Tested> {
        let (key, snapshot) = ((caller.agent.id, repl.name.clone()), self.reloader.index.snapshot().await);
        let deadline = request.timeout.is_none().then(|| Instant::now() + patience());
        let is_meant = |job: &Job| {
            let is_same = Request { timeout: job.request.timeout, ..request.clone() } == job.request;
            let is_plain = request == Request { timeout: request.timeout, ..Request::default() };
            (is_same || is_plain) && Arc::ptr_eq(&job.snapshot, &snapshot) && !job.cancel.is_cancelled()
        };
        let earlier = self.jobs.0.lock().remove(&key);
        let (job, preface) = match earlier {
            Some(job) if is_meant(&job) => {
                let is_other = !job.request.edited.is_empty() || job.request.selection != request.selection;
                (
                    job,
                    if is_other { "This is the run that your earlier call began; call again for another." } else { "" },
                )
            }
            earlier => {
                earlier.iter().for_each(|job| job.cancel.cancel());
                let preface =
                    earlier.map_or("", |_| "Your earlier run was given up, as the code or the request is another.");
                (self.start(repl, caller, request, snapshot), preface)
            }
        };
        job.news.lock().1 = caller.on_progress.clone();
        let (called, mut result) = (Instant::now(), job.result.clone());
        let ended = async { result.wait_for(Option::is_some).await.ok().and_then(|result| result.clone()) };
        let given_up = async {
            tokio::select! {
                () = tokio::time::sleep_until(deadline.unwrap_or(called)), if deadline.is_some() => {}
                // A cancellation that comes this late is a client's own timeout.
                () = caller.cancel.cancelled() => if called.elapsed() < patience() {
                    job.cancel.cancel();
                    std::future::pending().await
                }
            }
        };
        tokio::select! {
            biased;
            ended = ended => {
                let tested = ended.unwrap_or(Err("the run ended without a verdict".to_owned())).map_err(|words| anyhow!(words))?;
                return Ok(Tested { text: format!("{}\n{preface}", tested.text).trim_end().to_owned(), ..tested });
            }
            () = given_up => {}
        }
        let (doing, _) = std::mem::take(&mut *job.news.lock());
        let text = format!(
            "The tests are still running, after {} s. {doing}\nCall run_tests again for the verdict, or `interrupt` to stop them.",
            job.started.elapsed().as_secs()
        );
        self.jobs.0.lock().insert(key, job);
        Ok(Tested::new(Standing::Running, text))
    }

    fn start(self: &Arc<Self>, repl: Arc<Repl>, caller: &Caller, request: Request, snapshot: Arc<Snapshot>) -> Job {
        let (cancel, (sender, result)) = (caller.agent.left.child_token(), watch::channel(None));
        let news = Arc::new(Mutex::new((String::new(), caller.on_progress.clone())));
        let heard = news.clone();
        let on_progress: Progress = Arc::new(move |message: String| {
            let (latest, listener) = &mut *heard.lock();
            *latest = format!("{message}.");
            listener.iter().for_each(|tell| tell(message.clone()));
        });
        let caller = Caller { agent: caller.agent.clone(), cancel: cancel.clone(), on_progress: Some(on_progress) };
        let (testing, asked, mut mode) = (self.clone(), request.clone(), self.mode.clone());
        tokio::spawn(async move {
            let allowed = asked.timeout.unwrap_or(RUN_LIMIT);
            let run = async {
                let mut turn = testing.repls.turn(repl, &caller, Some(TESTS), allowed).await?;
                let cancel = turn.caller.cancel.clone();
                Box::pin(verdict::reach(&testing, &mut turn, &asked, &Limits::new(allowed, &cancel))).await
            };
            let forbidden = async {
                drop(mode.wait_for(|mode| *mode != Mode::Dev).await);
                caller.cancel.cancel();
                std::future::pending().await
            };
            let tested = tokio::select! { tested = run => tested, never = forbidden => never };
            sender.send_replace(Some(tested.map_err(|error: anyhow::Error| format!("{error:#}"))));
        });
        Job { request, snapshot, started: Instant::now(), cancel, news, result }
    }
}
