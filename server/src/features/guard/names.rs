//! What the names in some code mean in the live REPL, where a namespace may alias, refer or redefine any of them.

use super::code::Code;
use crate::repl::{NoNamespace, Repl, Script};
use crate::text::shorten;
use anyhow::Result;
use serde::Deserialize;
use serde_json::json;
use std::collections::{BTreeSet, HashMap};

static NAMES: Script = Script::new(include_str!("names.clj"));

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Holds {
    Data,
    Function,
    Macro,
    /// An imported class.
    Class,
    /// A var that its own full name does not lead to.
    Hidden,
}

#[derive(Debug, Default)]
pub struct Names {
    pub ns: String,
    /// Each symbol that means something, with its full name.
    pub symbols: HashMap<String, (Holds, String)>,
    pub aliases: HashMap<String, String>,
    /// `clojure.core` or `pillion.runtime`, if it is an alias here, which would redirect what the checker writes.
    pub hidden: Option<String>,
}

impl Names {
    /// One round trip, at every call: anything may have been redefined since the last.
    pub async fn ask(repl: &Repl, ns: &str, code: &Code) -> Result<Self> {
        type Answer = (Option<String>, Vec<Option<(Holds, String)>>, Vec<Option<String>>);
        let spaced = |names: &BTreeSet<String>| Vec::from_iter(names.iter().map(String::as_str)).join(" ");
        let question = json!({"ns": ns, "symbols": spaced(&code.symbols), "aliases": spaced(&code.aliases)});
        let answer: Option<Answer> = repl.query(&NAMES, question).await?;
        let (hidden, symbols, aliases) = answer.ok_or_else(|| NoNamespace(shorten(ns, 200)))?;
        let (symbols, aliases) = (found(&code.symbols, symbols), found(&code.aliases, aliases));
        Ok(Self { ns: ns.to_owned(), symbols, aliases, hidden })
    }
}

fn found<T>(asked: &BTreeSet<String>, answers: Vec<Option<T>>) -> HashMap<String, T> {
    asked.iter().zip(answers).filter_map(|(name, answer)| Some((name.clone(), answer?))).collect()
}
