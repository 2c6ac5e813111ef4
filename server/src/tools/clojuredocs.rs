//! `clojuredocs`: the community's examples for a var.

use super::{Call, Tool};
use crate::features::lookup::{SymbolQuery, plain_name};
use crate::threads::blocking;
use crate::workspace::mode::Needs;
use anyhow::{Result, bail, ensure};
use pillion_syntax::form::Name;
use schemars::JsonSchema;
use serde::Deserialize;

#[derive(Deserialize, JsonSchema)]
pub struct Clojuredocs {
    /// A var, or words to search for
    symbol: String,
    page: Option<usize>,
}

impl Tool for Clojuredocs {
    const NAME: &str = "clojuredocs";
    const DESCRIPTION: &str = "Examples, see-alsos and notes from ClojureDocs for Clojure's own vars.";
    const NEEDS: Needs = Needs::Nothing;
    const IS_OPEN_WORLD: bool = true;
    const CHAT_REFERENCE: Option<&str> = Some("clojuredocs");

    async fn run(self, call: &Call) -> Result<String> {
        let text = plain_name(&self.symbol)?.to_owned();
        ensure!(!text.is_empty(), "`symbol` is empty; give a name such as `map`, or words to search for");
        let (symbol, page) = (Name::parse(&text), self.page.unwrap_or(1).max(1));
        let docstring = || async {
            let query = SymbolQuery { symbols: text.clone(), ..SymbolQuery::default() };
            call.services.lookup(None).symbols(query).await
        };
        let export = match call.services.clojuredocs.export().await {
            Ok(export) => export,
            Err(why) => match docstring().await {
                Ok(doc) => return Ok(format!("{doc}\n\nNo examples, as ClojureDocs is not available: {why:#}")),
                Err(miss) => bail!("ClojureDocs is not available: {why:#}\n{miss:#}"),
            },
        };
        if let Some(page) = export.page(symbol, page) {
            return page;
        }
        if let Some(alias) = symbol.namespace.map(String::from) {
            let usual =
                call.services.index.with_sources(move |sources| sources.usual_meaning(&alias).map(String::from)).await;
            if let Some(page) = usual.and_then(|usual| export.page(Name { namespace: Some(&usual), ..symbol }, page)) {
                return page;
            }
            if let Ok(doc) = docstring().await {
                return Ok(format!("{doc}\n\nClojureDocs has no entry for it."));
            }
        }
        let words = text.clone();
        match blocking(move || export.search(&words)).await {
            Some(hits) => Ok(format!("No one var on ClojureDocs is called `{text}`. The closest:\n{hits}")),
            None => {
                bail!("ClojureDocs has nothing on `{text}`. For a var of the project or a library, use symbol_info.")
            }
        }
    }
}
