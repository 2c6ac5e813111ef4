//! `eval`: runs code in the agent's own REPL session, and words what came of it.

use super::{Call, Tool};
use crate::features::brackets;
use crate::features::reload::Provided;
use crate::features::trace::Among;
use crate::repl::{Cut, Evaluated, Evaluation, Kind, Origin, Outcome, Rebuilt, Repl, allowed_time};
use crate::text::{count, shorten};
use crate::threads::blocking;
use crate::workspace::mode::{Mode, Needs};
use anyhow::{Result, bail, ensure};
use schemars::JsonSchema;
use serde::Deserialize;
use std::time::Duration;

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(10);
/// How much of the code `output_log` shows.
const LOGGED_CODE: usize = 1000;

#[derive(Deserialize, JsonSchema)]
pub struct Eval {
    code: String,
    /// Namespace for this call only; loaded if it is on disk
    ns: Option<String>,
    /// Default 10000; then it is interrupted
    timeout_ms: Option<u64>,
    /// What the code reads from *in*
    stdin: Option<String>,
    /// Items shown of each collection; default 100
    max_items: Option<usize>,
    /// Run among the locals of this frame of your last trace
    frame: Option<usize>,
    /// Name from get_session_info, if several run; `new` starts one
    repl: Option<String>,
    /// Names a separate session, for subagents
    who: Option<String>,
}

impl Tool for Eval {
    const NAME: &str = "eval";
    const DESCRIPTION: &str = "Evaluate Clojure in the live REPL, in your own lasting session. Gives output, values and \
        errors in order, and stops at the first form that throws. Big values are cut; *1 holds the rest.";
    const NEEDS: Needs = Needs::Evaluate;
    const AUDITED: Option<&str> = Some("code");
    const CHAT_REFERENCE: Option<&str> = Some("eval-clojure");

    async fn run(self, call: &Call) -> Result<String> {
        let mut evaluation = self.evaluation(call).await?;
        let among = self.among(call).await?.map(|among| (among.wrap(&evaluation), among));
        let mut repl = self.repl.as_deref();
        if let Some((code, among)) = &among {
            evaluation = evaluation.with_code(code)?;
            (evaluation.ns, repl) = (evaluation.ns.or(Some(&among.ns)), Some(among.repl.name.as_str()));
        }
        let mut seat = call.seat(repl, self.who.as_deref(), &evaluation).await?;
        let (provided, mut evaluated) = seat.evaluate(&evaluation).await?;

        let story = tell(&mut evaluated, seat.repl(), call.more_time(evaluation.timeout, "`timeout_ms` allows more"));
        let label = format!("{} eval in {}", seat.label(), evaluated.started_in);
        let logged = format!("{}\n{story}", shorten(self.code.trim(), LOGGED_CODE));
        call.services.repls.output.add(Origin { agent: Some(call.caller.agent.id), label }, &logged);

        let notes = notes(&evaluated, provided);
        let for_now = if evaluated.ended_in == seat.ns() { "" } else { " (this call only)" };
        let answer = format!("{notes}{story}ns: {}{for_now}", evaluated.ended_in);
        if matches!(evaluated.outcome, Outcome::Done) { Ok(answer) } else { bail!(answer) }
    }
}

impl Eval {
    async fn evaluation(&self, call: &Call) -> Result<Evaluation<'_>> {
        let timeout = call.time(allowed_time(self.timeout_ms, DEFAULT_TIMEOUT)?);
        let mut evaluation = readable(&self.code, timeout).await?;
        evaluation.ns = self.ns.as_deref().map(str::trim).filter(|ns| !ns.is_empty());
        (evaluation.stdin, evaluation.max_items) = (self.stdin.as_deref(), self.max_items);
        Ok(evaluation)
    }

    async fn among(&self, call: &Call) -> Result<Option<Among>> {
        let Some(frame) = self.frame else { return Ok(None) };
        ensure!(call.mode == Mode::Dev, "`frame` needs the `dev` mode, as `trace` does");
        Box::pin(call.services.traces.among(call.caller.agent.id, frame)).await.map(Some)
    }
}

/// Refuses code that does not read, with the place and a repair.
pub(super) async fn readable(code: &str, timeout: Duration) -> Result<Evaluation<'_>> {
    match Evaluation::of(code, timeout).map_err(anyhow::Error::downcast) {
        Ok(evaluation) => Ok(evaluation),
        Err(Err(error)) => Err(error),
        Err(Ok(fault)) => {
            let code = code.to_owned();
            let why = blocking(move || brackets::explain(&code, &fault)).await;
            Err(why.context("the code does not read, so nothing was run"))
        }
    }
}

/// The events, then how it ended.
fn tell(evaluated: &mut Evaluated, repl: &Repl, more_time: &str) -> String {
    let problem = match &evaluated.outcome {
        Outcome::Halted(halt) => Some(halt.describe(more_time)),
        _ => evaluated.problem(repl),
    };
    if let Some(problem) = &problem {
        evaluated.events.push(Kind::Error, problem);
    }
    let remark = match (evaluated.not_run, evaluated.cut.filter(|_| problem.is_none())) {
        (forms @ 1.., _) => &format!("note: {} after it did not run.\n", count(forms, "form")),
        (_, Some(Cut::LastValue)) => {
            "note: the value was cut. *1 holds all of it: select from it, or raise `max_items`.\n"
        }
        (_, Some(Cut::EarlierValue)) => "note: an earlier value was cut. Evaluate that form last to have it in *1.\n",
        (_, None) => "",
    };
    evaluated.events.render() + remark
}

/// What happened before the code ran.
fn notes(evaluated: &Evaluated, provided: Option<Provided>) -> String {
    let rebuilt = evaluated.rebuilt.map(|rebuilt| match rebuilt {
        Rebuilt::SameRepl => "your session was rebuilt, in the same namespace.",
        Rebuilt::NewRepl => {
            "the REPL is a new one, so your session was rebuilt. *1 and whatever was defined only at the old REPL are \
             gone."
        }
        Rebuilt::NewRuntime => {
            "the page or process is a new one. *1 and whatever was defined only at the REPL are gone."
        }
    });
    let ns = &evaluated.started_in;
    let provided = provided.map(|provided| match provided {
        Provided::Loaded(loaded) => loaded.text,
        Provided::MadeEmpty => format!("your namespace {ns} was gone and is not on disk, so it was made again, empty."),
        Provided::Stale(names) => {
            format!(
                "changed on disk and not loaded, so this ran the old code: {}. Call load_namespace.",
                shorten(&names.join(", "), 400)
            )
        }
        Provided::NeverLoaded => format!("{ns} is empty, as its file was never loaded. Call load_namespace."),
    });
    rebuilt.into_iter().chain(provided.as_deref()).map(|note| format!("note: {note}\n")).collect()
}
