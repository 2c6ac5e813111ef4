//! Questions that can do without an answer, so that a frozen REPL makes only the first of them wait.

use super::link::Repl;
use super::script::Script;
use anyhow::{Result, anyhow, ensure};
use pillion_nrepl::Request;
use serde::de::DeserializeOwned;
use serde_json::Value;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

/// A question that fails this slowly has run into one time limit or another.
const SLOW: Duration = Duration::from_secs(2);

/// Set from a question that went unanswered until the REPL's next sign of life.
#[derive(Clone, Default)]
pub(super) struct Silence(Arc<AtomicBool>);

impl Repl {
    /// As `query`, but it gives up after `patience`, and from then on at once until the REPL speaks again.
    pub async fn query_promptly<T: DeserializeOwned>(
        &self,
        script: &Script,
        args: Value,
        patience: Duration,
    ) -> Result<T> {
        ensure!(!self.silence.0.load(Ordering::Relaxed), "it has stopped answering, and may be frozen");
        let started = Instant::now();
        let answer = tokio::time::timeout(patience, self.query(script, args)).await;
        let answer = answer.unwrap_or_else(|_| Err(anyhow!("no answer within {} s", patience.as_secs())));
        if answer.is_err() && started.elapsed() > SLOW {
            self.listen_for_life();
        }
        answer
    }

    /// One request on a connection that is open already: new ones would pile up, each a session once the REPL thaws.
    fn listen_for_life(&self) {
        let (Silence(is_silent), anchor) = (self.silence.clone(), self.anchor.clone());
        if is_silent.swap(true, Ordering::Relaxed) {
            return;
        }
        tokio::spawn(async move {
            let sent = anchor.send(Request::new("describe")).await;
            // Held on to, it would keep the session open after the server has let go of the REPL.
            drop(anchor);
            if let Ok(mut exchange) = sent {
                let _ = exchange.next().await;
            }
            is_silent.store(false, Ordering::Relaxed);
        });
    }
}
