//! Evaluating an agent's code in its own session, one top-level form at a time.

use super::dialects::{Form, Plan};
use super::evaluated::{Cut, Evaluated, NoNamespace, Outcome, Rebuilt};
use super::exchange::{self, Ended, Fate, Halt, Limits};
use super::lanes::Turn;
use super::report::{Failure, Missing, Report};
use super::transcript::{Kind, Transcript};
use crate::text::shorten;
use anyhow::{Result, ensure};
use pillion_syntax::position::Positions;
use pillion_syntax::reader;
use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

/// The characters that all values of one call share, and what those before the last may take of them.
const VALUES_LIMIT: usize = 11_000;
const EARLIER_VALUES_LIMIT: usize = 6_000;
const CODE_LIMIT: usize = 1024 * 1024;
const DEFAULT_ITEMS: usize = 100;
/// The most that any call may run.
pub const TIMEOUT_LIMIT: Duration = Duration::from_secs(3600);

/// A caller's `timeout_ms`, checked.
pub fn allowed_time(timeout_ms: Option<u64>, default: Duration) -> Result<Duration> {
    let allowed = timeout_ms.map_or(default, Duration::from_millis);
    ensure!(
        !allowed.is_zero() && allowed <= TIMEOUT_LIMIT,
        "`timeout_ms` must be from 1 to {}",
        TIMEOUT_LIMIT.as_millis()
    );
    Ok(allowed)
}

/// Code that reads, split into its top-level forms.
pub struct Evaluation<'a> {
    pub code: &'a str,
    forms: Vec<Range<usize>>,
    /// For this call only.
    pub ns: Option<&'a str>,
    pub stdin: Option<&'a str>,
    pub max_items: Option<usize>,
    pub timeout: Duration,
}

impl<'a> Evaluation<'a> {
    /// Refuses code that does not read, with its [`reader::Fault`], since a REPL would run the forms before the fault.
    pub fn of(code: &'a str, timeout: Duration) -> Result<Self> {
        ensure!(
            code.len() <= CODE_LIMIT,
            "the code is over the limit of 1 MB; save it to a file and use load_namespace"
        );
        let forms = reader::read(code)?;
        ensure!(!forms.is_empty(), "there is no form to evaluate: the code is empty or only comments");
        Ok(Self { code, forms, ns: None, stdin: None, max_items: None, timeout })
    }

    pub fn forms(&self) -> impl Iterator<Item = &'a str> {
        self.forms.iter().map(|span| &self.code[span.clone()])
    }

    /// The same evaluation of other code.
    pub fn with_code(&self, code: &'a str) -> Result<Self> {
        Ok(Self { ns: self.ns, stdin: self.stdin, max_items: self.max_items, ..Self::of(code, self.timeout)? })
    }
}

impl Turn {
    /// Opens the session if need be. Says so when it replaces one that was lost.
    pub async fn prepare(&mut self) -> Result<Option<Rebuilt>> {
        let same_repl = self.session.as_ref().map(|(_, repl)| repl.as_ptr() == Arc::as_ptr(&self.repl));
        if same_repl == Some(true) && self.session.as_ref().is_some_and(|(session, _)| session.is_open()) {
            return Ok(None);
        }
        let session = Box::pin(self.repl.open_session(Some(self.caller.agent.id), &self.label)).await?;
        *self.session = Some((session, Arc::downgrade(&self.repl)));
        Ok(same_repl.map(|same_repl| if same_repl { Rebuilt::SameRepl } else { Rebuilt::NewRepl }))
    }

    /// Moves the session to `ns`.
    pub fn go_to(&self, ns: &str) {
        *self.lane.ns.lock() = Some(ns.to_owned());
    }

    /// Moves the session back to the namespace that sessions start in.
    pub fn go_home(&self) {
        *self.lane.ns.lock() = None;
    }

    /// An error, such as [`NoNamespace`], means that nothing was run.
    pub async fn eval(&mut self, evaluation: &Evaluation<'_>) -> Result<Evaluated> {
        let rebuilt = self.prepare().await?;
        let started_in = evaluation.ns.map_or_else(|| self.ns(), str::to_owned);
        let (events, ended_in) = (Transcript::default(), started_in.clone());
        let mut evaluated =
            Evaluated { events, outcome: Outcome::Done, not_run: 0, cut: None, rebuilt, started_in, ended_in };
        self.run_forms(evaluation, &mut evaluated).await?;
        if evaluation.ns.is_none() {
            self.go_to(&evaluated.ended_in);
        }
        Ok(evaluated)
    }

    async fn run_forms(&mut self, evaluation: &Evaluation<'_>, evaluated: &mut Evaluated) -> Result<(), NoNamespace> {
        let Evaluated { events: transcript, ended_in: ns, .. } = evaluated;
        let (cancel, total) = (self.caller.cancel.clone(), evaluation.forms.len());
        let limits = Limits::new(evaluation.timeout, &cancel);
        let session = format!("{}-{}-{}", std::process::id(), self.caller.agent.id, self.label);
        let mut positions = Positions::new(evaluation.code);
        for (index, span) in evaluation.forms.iter().enumerate() {
            let later = total - index - 1;
            let limit = match later {
                0 => VALUES_LIMIT.saturating_sub(transcript.size(Kind::Value)).max(VALUES_LIMIT - EARLIER_VALUES_LIMIT),
                _ => (EARLIER_VALUES_LIMIT / (total - 1)).max(300),
            };
            let form = Form {
                code: &evaluation.code[span.clone()],
                position: positions.at(span.start),
                ns,
                session: &session,
                stdin: evaluation.stdin,
                is_first: index == 0,
                items: evaluation.max_items.unwrap_or(DEFAULT_ITEMS).min(VALUES_LIMIT),
                limit,
            };
            let ran = self.run_form(&form, &limits, transcript).await;
            if ran.as_ref().is_ok_and(|report| report.missing.is_none() && self.has_moved(report)) {
                evaluated.rebuilt = Some(Rebuilt::NewRuntime);
            }
            evaluated.outcome = match ran {
                Ok(Report { missing: Some(Missing::Namespace), .. }) if index == 0 => {
                    return Err(NoNamespace(ns.clone()));
                }
                Ok(Report { value: Some(value), ns: after, .. }) => {
                    // The REPL counts characters, of which one may be several bytes.
                    let is_over = value.text.len() > VALUES_LIMIT + 100;
                    transcript.push(Kind::Value, &if is_over { shorten(&value.text, limit) } else { value.text });
                    *ns = after.unwrap_or(std::mem::take(ns));
                    if value.cut || is_over {
                        evaluated.cut = Some(if later == 0 { Cut::LastValue } else { Cut::EarlierValue });
                    }
                    continue;
                }
                Ok(Report { failure: Some(failure), .. }) => Outcome::Threw(failure),
                Ok(Report { missing: Some(_), .. }) => Outcome::NamespaceGone,
                Ok(_) => continue,
                Err(halt) => {
                    Box::pin(self.recover(&halt.fate)).await;
                    Outcome::Halted(halt)
                }
            };
            evaluated.not_run = later;
            break;
        }
        Ok(())
    }

    async fn run_form(
        &mut self,
        form: &Form<'_>,
        limits: &Limits<'_>,
        transcript: &mut Transcript,
    ) -> Result<Report, Halt> {
        let failed = |words: &str| Report { failure: Some(Failure::plain(words)), ..Report::default() };
        let Some((session, _)) = self.session.as_ref() else { return Ok(failed("the session has ended")) };
        let request = match self.repl.driver().form(form) {
            Plan::Request(request) => request,
            Plan::Job(args) => {
                let done = Box::pin(self.repl.do_job(session, "evaluate", &args, limits, transcript)).await;
                let report =
                    done.and_then(|done| if done.failure.is_some() { Ok(done) } else { Report::of(done.data) });
                return report
                    .or_else(|error| error.downcast().map_or_else(|other| Ok(failed(&format!("{other:#}"))), Err));
            }
        };
        let returned = match exchange::run(&self.repl, session, request, limits, transcript).await {
            Ended::Returned(returned) => returned,
            Ended::NoNamespace => return Ok(Report { missing: Some(Missing::Namespace), ..Report::default() }),
            Ended::Halted(halt) => return Err(halt),
        };
        // A reader conditional for another dialect reads as nothing.
        if form.code.starts_with("#?") && returned.value.is_none() && !returned.threw && returned.stderr.is_empty() {
            return Ok(Report { ns: returned.ns, ..Report::default() });
        }
        let report = self.repl.driver().report(&returned);
        // The failure is then the server's own words, which came as output.
        if report.failure.as_ref().is_some_and(|failure| failure.causes.iter().all(|cause| cause.class.is_empty())) {
            transcript.retract(Kind::Stderr);
        }
        Ok(Report { ns: report.ns.or(returned.ns), ..report })
    }

    /// Whether a build has evaluated in another page or process than the last time.
    fn has_moved(&self, report: &Report) -> bool {
        let before = report.runtime.clone().and_then(|now| self.lane.runtime.lock().replace(now));
        before.is_some() && before != report.runtime
    }

    /// After a halt, leaves the session fit for the next call.
    async fn recover(&mut self, fate: &Fate) {
        if let (Fate::Lingers(_) | Fate::Unknown(_), Some((session, _))) = (fate, &mut *self.session) {
            // Code that ends later would write its own *1 over the session's.
            let copy = match fate {
                Fate::Lingers(_) => tokio::time::timeout(Duration::from_secs(2), session.copy()).await.ok(),
                _ => None,
            };
            match copy {
                Some(Ok(copy)) => *session = copy,
                _ => session.close(),
            }
        }
        self.fate.send_replace(Some(fate.clone()));
    }

    /// Lets a waiting `interrupt` know what became of the code.
    pub fn tell_fate(&self, error: anyhow::Error) -> anyhow::Error {
        if let Some(halt) = error.downcast_ref::<Halt>() {
            self.fate.send_replace(Some(halt.fate.clone()));
        }
        error
    }
}
