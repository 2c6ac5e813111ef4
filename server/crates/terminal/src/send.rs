//! Runs one submission: takes a turn, waits for the prompt, loads the code and collects what it prints.

use std::pin::{Pin, pin};
use std::time::Duration;

use tokio::time::{Instant, timeout};

use crate::log::{self, Log};
use crate::output::Output;
use crate::parcel::{Marker, Parcel};
use crate::transcript::Transcript;
use crate::turn::Turn;
use crate::{Echo, Error, Session, State};

/// How long code gets to heed an interrupt, and a slow REPL to begin after the time is up.
const GRACE: Duration = Duration::from_secs(5);
/// More than a prompt and a closing line.
const LONGEST_ECHO: usize = 512;

#[derive(Debug, Clone, Copy)]
pub struct Submission<'a> {
    pub code: &'a str,
    /// Labels the markers.
    pub agent: &'a str,
    pub echo: Echo,
    /// Bounds the wait for the REPL to be free, and then, anew, the run.
    pub timeout: Duration,
    /// The most bytes of output to keep.
    pub limit: usize,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Ending {
    Done,
    /// The runtime reported an error, which is in the output.
    Failed,
    /// It timed out or was cancelled, and has stopped.
    Interrupted,
    /// It timed out or was cancelled, and did not heed the interrupt.
    StillRunning,
    /// The opening marker never came. The output is the end of the screen.
    Unacknowledged,
    /// The REPL has ended.
    Exited,
}

#[derive(Debug)]
pub struct Answer {
    pub output: String,
    pub ending: Ending,
}

impl Session {
    /// Runs code, and interrupts it at the timeout or when `cancelled` completes.
    pub async fn send(&self, submission: Submission<'_>, cancelled: impl Future<Output = ()>) -> Result<Answer, Error> {
        let mut cancelled = pin!(cancelled);
        let deadline = Instant::now() + submission.timeout;
        let lock = self.folder.join("send.lock");
        let _turn =
            unless(&mut cancelled, timeout(submission.timeout, Turn::take(&lock))).await?.or(Err(Error::NoTurn))??;

        let parcel = Parcel::pack(self.runtime, &submission, &self.folder.join("parcel"))?;
        log::rotate(&self.log())?;
        if !self.log().exists() {
            self.pipe().await?;
        }
        let mut log = Log::follow(&self.log())?;
        // The REPL may still be drawing its prompt after the last submission, however little time is left.
        let deadline = deadline.max(Instant::now() + Duration::from_secs(1));
        loop {
            let look = unless(&mut cancelled, self.await_prompt(&mut log, deadline)).await??;
            if look.state != State::Ready {
                return Err(Error::NotReady(look.state));
            }
            if !look.piped {
                self.pipe().await?;
            }
            if self.enter(&parcel.address(self.runtime.load), &look).await? {
                break;
            }
        }

        let (transcript, output) = (Transcript::default(), Output::new(submission.limit));
        let run = Run { session: self, parcel, log, transcript, output, phase: Phase::Loading };
        run.finish(submission.timeout, cancelled).await
    }
}

async fn unless<T>(
    cancelled: &mut Pin<&mut impl Future<Output = ()>>,
    work: impl Future<Output = T>,
) -> Result<T, Error> {
    tokio::select! {
        biased;
        () = cancelled => Err(Error::Cancelled),
        result = work => Ok(result),
    }
}

enum Phase {
    Loading,
    Running,
    /// The closing line has been typed. This has been held back since, because it should only be that line's echo.
    Closing(String),
}

struct Run<'a> {
    session: &'a Session,
    parcel: Parcel,
    log: Log,
    transcript: Transcript,
    output: Output,
    phase: Phase,
}

impl Run<'_> {
    async fn finish(
        mut self,
        limit: Duration,
        mut cancelled: Pin<&mut impl Future<Output = ()>>,
    ) -> Result<Answer, Error> {
        let mut deadline = Instant::now() + limit;
        let (mut overdue, mut interrupted) = (false, false);
        let ending = loop {
            let bytes = if overdue { Ok(self.log.next().await) } else { unless(&mut cancelled, self.log.next()).await };
            let was_cancelled = bytes.is_err();
            let bytes = bytes.unwrap_or(Ok(Vec::new()))?;
            let ending = if bytes.is_empty() { self.when_quiet(interrupted).await } else { Ok(self.take(&bytes)) };
            match ending {
                Ok(Some(Ending::Done | Ending::Failed)) if interrupted => break Ending::Interrupted,
                Ok(Some(ending)) => break ending,
                // The log may hold more, and `when_quiet` says so once it is read.
                Ok(None) | Err(Error::NotRunning(_)) => {}
                Err(error) => return Err(error),
            }
            if was_cancelled || Instant::now() >= deadline {
                if overdue {
                    break if matches!(self.phase, Phase::Loading) {
                        Ending::Unacknowledged
                    } else {
                        Ending::StillRunning
                    };
                }
                (overdue, deadline) = (true, Instant::now() + GRACE);
            }
            // Not while loading: only the driver makes an interrupt safe.
            if overdue && !interrupted && !matches!(self.phase, Phase::Loading) {
                match self.session.interrupt().await {
                    Ok(()) | Err(Error::NotRunning(_)) => (interrupted, deadline) = (true, Instant::now() + GRACE),
                    Err(error) => return Err(error),
                }
            }
        };
        self.answer(ending).await
    }

    /// Takes in output, and gives the ending if the closing marker is in it.
    fn take(&mut self, bytes: &[u8]) -> Option<Ending> {
        for line in self.transcript.feed(bytes).split_inclusive('\n') {
            match (self.parcel.marker(line), &mut self.phase) {
                (Some(Marker::Begin), _) => self.phase = Phase::Running,
                (_, Phase::Loading) => {}
                // The closing line prints `failed`, so the driver was still running.
                (Some(Marker::End(Ending::Done)), Phase::Closing(held)) => {
                    self.output.push(held);
                    return Some(Ending::Done);
                }
                (Some(Marker::End(ending)), _) => return Some(ending),
                (None, Phase::Running) => self.output.push(line),
                (None, Phase::Closing(held)) => {
                    held.push_str(line);
                    // What looked like the prompt was output, and the code runs on.
                    if held.len() > LONGEST_ECHO {
                        self.output.push(held);
                        self.phase = Phase::Running;
                    }
                }
            }
        }
        None
    }

    /// Notices the ways to end that print no marker.
    async fn when_quiet(&mut self, interrupted: bool) -> Result<Option<Ending>, Error> {
        let session = self.session;
        if !session.is_alive() {
            return Ok(self.log.has_settled().then_some(Ending::Exited));
        }
        let close = session.runtime.close;
        let line = self.transcript.unfinished();
        let may_be_over = matches!(self.phase, Phase::Running) && (interrupted || close.is_some());
        let Some(prompt) = session.prompt.find(&line).filter(|_| may_be_over) else { return Ok(None) };
        // Only a prompt that stays is taken for one.
        if !self.log.has_settled() {
            return Ok(None);
        }
        let look = session.look().await?;
        match (&look.state, close) {
            (State::Ready, Some(close)) => {
                if session.enter(&self.parcel.address(close), &look).await? {
                    self.output.push(&line[..prompt.start()]);
                    self.phase = Phase::Closing(String::new());
                }
                Ok(None)
            }
            (State::Busy, _) => Ok(None),
            // The driver was cut short, and no closing line can be typed.
            _ => Ok(Some(Ending::Failed)),
        }
    }

    async fn answer(mut self, ending: Ending) -> Result<Answer, Error> {
        match ending {
            Ending::StillRunning | Ending::Exited => self.output.push(&self.transcript.unfinished()),
            Ending::Unacknowledged => {
                // One cause is a tmux plugin that has taken the pane's only pipe.
                self.session.pipe().await?;
                self.output.push(&self.session.state_and_recent(10).await?.1);
            }
            Ending::Done | Ending::Failed | Ending::Interrupted => {}
        }
        Ok(Answer { output: self.parcel.unaddress(&self.output.finish(&self.session.log())), ending })
    }
}
