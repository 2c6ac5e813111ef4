//! `repl_send`: runs code in a REPL in tmux, and words how it ended.

use crate::features::terminal;
use crate::text::{ANSWER_LIMIT, shorten};
use crate::tools::{Call, Tool};
use crate::workspace::mode::Needs;
use anyhow::{Context, Result, anyhow, bail, ensure};
use pillion_terminal::{Answer, Echo, Ending, Error, Runtime, Submission};
use schemars::JsonSchema;
use serde::Deserialize;
use std::time::Duration;

const DEFAULT_TIMEOUT_MS: u64 = 10_000;
const LONGEST_TIMEOUT_MS: u64 = 24 * 60 * 60 * 1000;
/// Leaves room in the answer for the mark of a cut and for how the run ended.
const OUTPUT_LIMIT: usize = ANSWER_LIMIT - 1024;

#[derive(Deserialize, JsonSchema)]
pub struct ReplSend {
    /// The runtime, as given to repl_start
    target: String,
    code: String,
    /// Interrupt the code after this long (default 10000)
    timeout_ms: Option<u64>,
    /// How much of the code the person's pane shows: off, summary or full
    echo: Option<String>,
}

impl Tool for ReplSend {
    const NAME: &str = "repl_send";
    const DESCRIPTION: &str = "Run code in a terminal REPL that is already started. Returns its output and the last \
        expression's value. Definitions persist, and the person shares them.";
    const NEEDS: Needs = Needs::Dev;
    const NARROW: &str = "Print less at a time.";

    async fn run(self, call: &Call) -> Result<String> {
        let runtime = Runtime::named(&self.target)?;
        let timeout_ms = self.timeout_ms.unwrap_or(DEFAULT_TIMEOUT_MS);
        ensure!((1..=LONGEST_TIMEOUT_MS).contains(&timeout_ms), "`timeout_ms` must be from 1 to {LONGEST_TIMEOUT_MS}");
        ensure!(!self.code.trim().is_empty(), "`code` is empty");
        ensure!(!self.code.contains('\0'), "`code` holds a NUL character; write it as an escape");
        let submission = Submission {
            code: &self.code,
            agent: call.caller.agent.name(),
            echo: echo(self.echo)?,
            timeout: Duration::from_millis(timeout_ms),
            limit: OUTPUT_LIMIT,
        };
        let session = terminal::sessions(&call.services.workspace)?.find(runtime).map_err(refusal)?;
        let Answer { output, ending } =
            session.send(submission, call.caller.cancel.cancelled()).await.map_err(refusal)?;

        let cause = if call.caller.cancel.is_cancelled() {
            "Cancelled".to_owned()
        } else {
            format!("Timed out after {timeout_ms} ms")
        };
        let name = runtime.name;
        let verdict = match ending {
            Ending::Done if output.is_empty() => return Ok("(no output)".to_owned()),
            Ending::Done => return Ok(output),
            Ending::Failed if output.is_empty() => "The code failed, and printed nothing.".to_owned(),
            Ending::Failed => bail!(output),
            Ending::Interrupted => format!("{cause}, and was interrupted. The REPL is usable."),
            Ending::StillRunning => format!(
                "{cause}, and is still running: it did not heed the interrupt. `repl_status` shows when it ends, or \
                 the person can run `pillion repl stop {name}`."
            ),
            Ending::Unacknowledged => format!(
                "{cause} with no sign that the REPL began the code. Above is the end of its screen; check there \
                 before you send it again."
            ),
            Ending::Exited => {
                format!("The {name} REPL has exited, and its state is gone. `repl_start` starts a new one.")
            }
        };
        bail!("{}", [output, verdict].join("\n").trim_start_matches('\n'))
    }
}

fn echo(given: Option<String>) -> Result<Echo> {
    match (given, std::env::var("PILLION_ECHO")) {
        (Some(given), _) => Ok(given.parse()?),
        (None, Ok(set)) if !set.trim().is_empty() => set.parse().context("PILLION_ECHO"),
        (None, _) => Ok(Echo::default()),
    }
}

fn refusal(error: Error) -> anyhow::Error {
    let next = match error {
        Error::NotRunning(_) => " `repl_start` starts one.",
        Error::NoTurn | Error::NotReady(_) => " Try again later, or ask the person; `repl_status` shows the screen.",
        Error::Cancelled | Error::Unclosed { .. } => "",
        // These can come at any point, so nothing is claimed about the code.
        _ => return error.into(),
    };
    anyhow!("Nothing was run: {}.{next}", shorten(&error.to_string(), 400))
}
