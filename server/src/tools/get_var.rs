//! `get_var`: a var's value, metadata and source.

use super::{Call, Effect, Tool};
use crate::features::lookup::{SymbolQuery, plain_name};
use crate::repl::{Halt, Limits, Printed, Script, Transcript};
use crate::text::{count, head, shorten};
use crate::workspace::mode::Needs;
use anyhow::{Context, Result, anyhow};
use pillion_syntax::edn::Value;
use pillion_syntax::form::Name;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;
use std::fmt::Write;
use std::time::Duration;

static GET_VAR: Script = Script::new(include_str!("get_var.cljc")).or_job("get-var");

const TIMEOUT: Duration = Duration::from_secs(10);
const ITEMS: usize = 100;
/// In characters.
const VALUE_LIMIT: usize = 7_000;
const META_LIMIT: usize = 1_000;
/// The bytes of the docstring and the source together. The caller came for the value.
const CARD_LIMIT: usize = 2_000;

#[derive(Deserialize, JsonSchema)]
pub struct GetVar {
    symbol: String,
    /// Resolves aliases
    ns: Option<String>,
    repl: Option<String>,
}

#[derive(Deserialize)]
struct Found {
    var: String,
    /// The kind of reference that holds the value: "atom".
    holder: Option<String>,
    dynamic: bool,
    value: Printed,
    meta: Option<Printed>,
}

impl Tool for GetVar {
    const NAME: &str = "get_var";
    const DESCRIPTION: &str = "A var's live value (an atom's contents), metadata and source. Private vars too.";
    const NEEDS: Needs = Needs::Evaluate;
    const AUDITED: Option<&str> = Some("symbol");
    const EFFECT: Effect = Effect::Reads;

    async fn run(self, call: &Call) -> Result<String> {
        let ns = self.ns.as_deref().map(str::trim).filter(|ns| !ns.is_empty());
        let (symbol, ns) = (plain_name(&self.symbol)?, ns.map(plain_name).transpose()?);
        Value::symbol(symbol)?;
        let Name { namespace: qualifier, name } = Name::parse(symbol);
        let (repl, ns) = call.repl_for_var(self.repl.as_deref(), ns, symbol).await?;

        let arguments = json!({
            "ns": ns, "qualifier": qualifier, "simple-name": name,
            "items": ITEMS, "value-limit": VALUE_LIMIT, "meta-limit": META_LIMIT,
        });
        let limits = Limits::new(call.time(TIMEOUT), &call.caller.cancel);
        let found = repl.run_script::<Option<Found>>(&GET_VAR, &arguments, &limits, &mut Transcript::default()).await;
        let found = found.map_err(|error| match error.downcast_ref::<Halt>() {
            Some(halt) => anyhow!(halt.describe("select a part of the value with eval")),
            None => error,
        });
        let found = found?.with_context(|| {
            format!("`{symbol}` names no loaded var, as seen from {ns}. symbol_info finds those that are only on disk.")
        })?;

        let query = SymbolQuery { symbols: found.var.clone(), namespace: None, source: true, references: false };
        let card = call.services.lookup(Some(&repl.name)).symbols(query).await;
        let card =
            card.unwrap_or_else(|error| format!("{}\nsource: {}", found.var, shorten(&format!("{error:#}"), 300)));
        Ok(found.describe()? + &abridged(card))
    }
}

fn abridged(card: String) -> String {
    if card.len() <= CARD_LIMIT {
        return card;
    }
    let kept = head(&card, CARD_LIMIT);
    let kept = kept.rsplit_once('\n').map_or(kept, |(lines, _)| lines);
    let rest = count(card.lines().count() - kept.lines().count(), "line");
    format!("{kept}\n[cut: {rest} more. symbol_info with `source` has the whole.]")
}

impl Found {
    fn describe(&self) -> Result<String> {
        let label = match (&self.holder, self.dynamic) {
            (Some(holder), _) => format!("value, in its {holder}"),
            (None, true) => "root value".to_owned(),
            (None, false) => "value".to_owned(),
        };
        let mut text = format!("{label}: {}\n", self.value.text);
        if self.value.cut {
            text += "note: the value was cut; select from it with eval.\n";
        }
        self.meta.iter().try_for_each(|meta| writeln!(text, "meta: {}", meta.text))?;
        Ok(text)
    }
}
