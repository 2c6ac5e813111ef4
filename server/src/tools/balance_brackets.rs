//! `balance_brackets`: checks the brackets of a text or file, and says how to mend them.

use super::{Call, Tool};
use crate::features::brackets;
use crate::text::ANSWER_LIMIT;
use crate::threads::blocking;
use crate::workspace::mode::Needs;
use anyhow::{Result, bail};
use pillion_repair::{Outcome, repair};
use schemars::JsonSchema;
use serde::Deserialize;

#[derive(Deserialize, JsonSchema)]
pub struct BalanceBrackets {
    /// Code; it comes back repaired
    text: Option<String>,
    /// Or a file; the answer is a diff
    path: Option<String>,
}

impl Tool for BalanceBrackets {
    const NAME: &str = "balance_brackets";
    const DESCRIPTION: &str = "Check and repair the brackets of Clojure code. Use it instead of counting them. \
        Changes only brackets, shows the choices when unsure, and never writes.";
    const NEEDS: Needs = Needs::Nothing;
    const CHAT_REFERENCE: Option<&str> = Some("balance-brackets");
    const NARROW: &str = "Mend these, then ask again.";

    async fn run(self, call: &Call) -> Result<String> {
        let workspace = call.services.workspace.clone();
        // Some clients fill every field that they leave out with an empty string.
        let path = self.path.filter(|path| !path.is_empty());
        match (self.text.filter(|text| path.is_none() || !text.is_empty()), path) {
            (Some(text), None) => blocking(move || balance_text(&text)).await,
            (None, Some(path)) => {
                blocking(move || {
                    let text = workspace.read(path.as_ref())?;
                    answer(&text, &repair(&text))
                })
                .await
            }
            _ => bail!("give either `text` or `path`"),
        }
    }
}

fn balance_text(text: &str) -> Result<String> {
    let outcome = repair(text);
    let Outcome::Repaired(repair) = &outcome else { return answer(text, &outcome) };
    let whole = format!("{}\nRepaired:\n{}", brackets::list_changes(repair), repair.text);
    if whole.len() <= ANSWER_LIMIT {
        return Ok(whole);
    }
    Ok(format!("The text is too long to give back whole. {}", brackets::describe(text, &outcome)))
}

fn answer(text: &str, outcome: &Outcome) -> Result<String> {
    let words = brackets::describe(text, outcome);
    match outcome {
        Outcome::Valid { .. } => Ok(words),
        Outcome::Repaired(_) => Ok(format!("The brackets do not balance, and the file is unchanged. {words}")),
        _ => bail!(words),
    }
}
