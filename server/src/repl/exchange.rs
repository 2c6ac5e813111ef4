//! Seeing one request through: collecting its replies, and interrupting it when it must end early.

use super::dialects::{Returned, Stopping};
use super::link::Repl;
use super::runaway::{self, Runaway};
use super::transcript::{Kind, Transcript};
use crate::text::head;
use crate::workspace::agents::Progress;
use crate::workspace::mode::Mode;
use anyhow::{Context, Result};
use pillion_nrepl::{Exchange, Reply, Request, Session};
use serde_json::json;
use std::fmt;
use std::time::Duration;
use tokio::time::{Instant, sleep_until, timeout};
use tokio_util::sync::CancellationToken;

/// How long the REPL has to acknowledge an interrupt, and then the thread to end.
const ACKNOWLEDGE: Duration = Duration::from_secs(4);
const UNWIND_MS: u64 = 600;
/// The first time, the question has to be compiled beside the code that keeps a core busy.
const FATE_WAIT: Duration = Duration::from_secs(9);

/// When a request must end, and who hears of its progress.
#[derive(Clone)]
pub struct Limits<'a> {
    allowed: Duration,
    deadline: Instant,
    cancel: &'a CancellationToken,
    pub progress: Option<Progress>,
}

impl<'a> Limits<'a> {
    pub fn new(allowed: Duration, cancel: &'a CancellationToken) -> Self {
        Self { allowed, deadline: Instant::now() + allowed, cancel, progress: None }
    }

    pub fn remaining(&self) -> Duration {
        self.deadline.saturating_duration_since(Instant::now())
    }

    pub fn is_reached(&self) -> bool {
        self.already_reached().is_some()
    }

    /// Waits for something that runs no code.
    pub async fn wait_for<T>(&self, wanted: impl Future<Output = T>) -> Result<T, Halt> {
        tokio::select! {
            biased;
            value = wanted => Ok(value),
            why = self.reached() => Err(Halt { why, fate: Fate::NotStarted }),
        }
    }

    async fn reached(&self) -> Why {
        tokio::select! {
            () = self.cancel.cancelled() => Why::Cancelled,
            () = sleep_until(self.deadline) => Why::TimedOut(self.allowed),
        }
    }

    fn already_reached(&self) -> Option<Why> {
        let late = (Instant::now() >= self.deadline).then_some(Why::TimedOut(self.allowed));
        if self.cancel.is_cancelled() { Some(Why::Cancelled) } else { late }
    }
}

#[derive(Clone, Copy, Debug)]
pub enum Why {
    TimedOut(Duration),
    Cancelled,
    WantsInput,
    ConnectionLost,
}

/// What is known of code that did not run to its end.
#[derive(Clone, Debug, PartialEq)]
pub enum Fate {
    NotStarted,
    Stopped,
    /// The session has a new thread, while the old one still runs.
    Lingers(Box<Runaway>),
    /// It cannot be stopped, and runs where it does not hold up the session.
    Abandoned(&'static str),
    /// The session is of no more use.
    Unknown(String),
}

impl fmt::Display for Fate {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::NotStarted => f.write_str("No further code was run."),
            Self::Stopped => f.write_str("The code has stopped."),
            Self::Lingers(outlook) => write!(f, "The code ignored the interrupt and is still running. {outlook}"),
            Self::Abandoned(why) => f.write_str(why),
            Self::Unknown(why) => f.write_str(why),
        }
    }
}

#[derive(Debug)]
pub struct Halt {
    pub why: Why,
    pub fate: Fate,
}

impl Halt {
    /// `more_time` says how to get more, should it have timed out.
    pub fn describe(&self, more_time: &str) -> String {
        let fate = &self.fate;
        match self.why {
            Why::TimedOut(allowed) => format!("timed out after {} ms ({more_time}). {fate}", allowed.as_millis()),
            Why::Cancelled => format!("interrupted. {fate}"),
            Why::WantsInput => format!("the code waits for input, and none was given; `eval` takes `stdin`. {fate}"),
            Why::ConnectionLost => fate.to_string(),
        }
    }
}

impl fmt::Display for Halt {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.describe("`timeout_ms` allows more"))
    }
}

impl std::error::Error for Halt {}

pub enum Ended {
    Returned(Returned),
    NoNamespace,
    Halted(Halt),
}

impl Returned {
    fn take(&mut self, reply: &Reply) {
        let thrown = reply.text("nrepl.middleware.caught/throwable");
        if let Some(value) = reply.text("value").or(thrown) {
            self.value = Some(value.to_owned());
        }
        if let Some(ns) = reply.text("ns") {
            self.ns = Some(ns.to_owned());
        }
        let said = [reply.text("err"), reply.text("nrepl.middleware.print/error")];
        said.into_iter()
            .flatten()
            .for_each(|text| self.stderr += head(text, 4000_usize.saturating_sub(self.stderr.len())));
        self.threw |= reply.has("eval-error") || reply.has("error") || reply.text("ex").is_some();
    }
}

/// For the server's own set-up code, which needs no runtime and is not interrupted.
pub async fn plain(session: &Session, request: Request, allowed: Duration) -> Result<Returned> {
    let collecting = async {
        let (mut exchange, mut returned) = (session.send(request).await?, Returned::default());
        loop {
            let reply = exchange.next().await?;
            returned.take(&reply);
            if reply.has("done") {
                return Ok(returned);
            }
        }
    };
    timeout(allowed, collecting).await.ok().with_context(|| format!("no answer within {} s", allowed.as_secs()))?
}

fn record(reply: &Reply, transcript: &mut Transcript) {
    for (key, kind) in [("out", Kind::Stdout), ("err", Kind::Stderr)] {
        if let Some(text) = reply.text(key).filter(|text| !text.is_empty()) {
            transcript.push(kind, text);
        }
    }
}

fn lost(repl: &Repl, cause: impl fmt::Display) -> Ended {
    let words = format!(
        "lost the REPL `{}` at {} during the call: {cause}. How far the code got is unknown, and it was not sent \
         again. The next call looks for the REPL anew.",
        repl.name, repl.address
    );
    Ended::Halted(Halt { why: Why::ConnectionLost, fate: Fate::Unknown(words) })
}

pub async fn run(
    repl: &Repl,
    session: &Session,
    request: Request,
    limits: &Limits<'_>,
    transcript: &mut Transcript,
) -> Ended {
    if let Some(why) = limits.already_reached() {
        return Ended::Halted(Halt { why, fate: Fate::NotStarted });
    }
    // Code that was begun in `dev` is stopped as in `dev`, also when it is the change of mode that ends it.
    let force = repl.output.mode() == Mode::Dev;
    let reached = limits.reached();
    tokio::pin!(reached);
    let mut exchange = tokio::select! {
        biased;
        sent = session.send(request) => match sent {
            Ok(exchange) => exchange,
            Err(error) => return lost(repl, error),
        },
        why = &mut reached => {
            return Ended::Halted(Halt { why, fate: Fate::Unknown("The REPL is not reading requests.".to_owned()) });
        }
    };
    let mut returned = Returned::default();
    let why = loop {
        let reply = tokio::select! {
            // The limits come first, or a flood of output would hide them.
            biased;
            why = &mut reached => break why,
            reply = exchange.next() => match reply {
                Ok(reply) => reply,
                Err(error) => return lost(repl, error),
            },
        };
        record(&reply, transcript);
        returned.take(&reply);
        if let Some((report, message)) = limits.progress.as_ref().zip(reply.text("progress")) {
            report(message.to_owned());
        }
        if reply.has("namespace-not-found") {
            return Ended::NoNamespace;
        } else if reply.has("unknown-session") {
            return lost(repl, "it has closed the session");
        } else if reply.has("nrepl.middleware.print/error") {
            let _ = Box::pin(repl.reinstall()).await;
            return lost(repl, "code there had removed the namespace pillion.runtime, which is now back");
        } else if reply.has("need-input") {
            break Why::WantsInput;
        } else if reply.has("done") || (reply.text("value").is_some() && repl.driver().ends_at_value()) {
            return Ended::Returned(returned);
        }
    };
    if !repl.description.supports("interrupt") {
        let words = format!("{} cannot interrupt code. {}", repl.dialect.name(), repl.driver().when_abandoned());
        return Ended::Halted(Halt { why, fate: Fate::Unknown(words) });
    }
    let fate = match timeout(ACKNOWLEDGE, Box::pin(interrupt(session, &mut exchange, &mut returned, transcript))).await
    {
        Ok(Ok(Interrupt::TooLate)) => return Ended::Returned(returned),
        Ok(Ok(Interrupt::Taken)) => Box::pin(fate(repl, &exchange.id, force)).await,
        Ok(Err(error)) => return lost(repl, error),
        Err(_) => Fate::Unknown("The REPL did not answer the interrupt, so the code may still be running.".to_owned()),
    };
    Ended::Halted(Halt { why, fate })
}

enum Interrupt {
    Taken,
    /// The code ended by itself first.
    TooLate,
}

async fn interrupt(
    session: &Session,
    exchange: &mut Exchange,
    returned: &mut Returned,
    transcript: &mut Transcript,
) -> Result<Interrupt, pillion_nrepl::Error> {
    // An interrupt that overtakes its request finds the session idle, so it is repeated.
    let mut again = tokio::time::interval(Duration::from_millis(500));
    loop {
        tokio::select! {
            biased;
            _ = again.tick() => drop(session.send(Request::new("interrupt").with("interrupt-id", exchange.id.as_str())).await?),
            reply = exchange.next() => {
                let reply = reply?;
                record(&reply, transcript);
                returned.take(&reply);
                if reply.has("done") {
                    return Ok(if reply.has("interrupted") { Interrupt::Taken } else { Interrupt::TooLate });
                }
            }
        }
    }
}

/// nREPL says "interrupted" as soon as it has asked. Only the thread itself tells whether the code stopped.
async fn fate(repl: &Repl, id: &str, force: bool) -> Fate {
    let question = json!({"id": id, "ms": UNWIND_MS, "force": force});
    let fate = async {
        anyhow::Ok(match repl.driver().stopping() {
            Stopping::Thread => {
                repl.query::<Option<_>>(&runaway::FATE, question).await?.map_or(Fate::Stopped, Fate::Lingers)
            }
            Stopping::Asked(has_ended) if repl.query(has_ended, question).await? => Fate::Stopped,
            Stopping::Asked(_) => Fate::Unknown(
                "The code ignored the interrupt and is still running. Only a restart of the REPL ends it.".to_owned(),
            ),
            Stopping::Never(words) => Fate::Abandoned(words),
        })
    };
    let unknown = || Fate::Unknown("The REPL took the interrupt, but did not say whether the code stopped.".to_owned());
    timeout(FATE_WAIT, fate).await.ok().and_then(Result::ok).unwrap_or_else(unknown)
}
