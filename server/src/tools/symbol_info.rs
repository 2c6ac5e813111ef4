//! `symbol_info`: what a name means, from the REPL or the source.

use super::{Call, Tool};
use crate::features::lookup::SymbolQuery;
use crate::workspace::mode::Needs;
use anyhow::Result;
use schemars::JsonSchema;
use serde::Deserialize;

#[derive(Deserialize, JsonSchema)]
pub struct SymbolInfo {
    /// One or more, space-separated
    symbol: String,
    /// Resolves aliases
    ns: Option<String>,
    #[serde(default)]
    source: bool,
    /// Uses in the workspace
    #[serde(default)]
    references: bool,
    repl: Option<String>,
}

impl Tool for SymbolInfo {
    const NAME: &str = "symbol_info";
    const DESCRIPTION: &str = "Doc, arglists and location of vars, keywords, Java classes and members. Needs no REPL.";
    const NEEDS: Needs = Needs::Nothing;
    const CHAT_REFERENCE: Option<&str> = Some("clojure-symbol");
    const NARROW: &str = "Ask for one symbol at a time, or read the file.";

    async fn run(self, call: &Call) -> Result<String> {
        let Self { symbol, ns, source, references, repl } = self;
        let query = SymbolQuery { symbols: symbol, namespace: ns, source, references };
        call.services.lookup(repl.as_deref()).symbols(query).await
    }
}
