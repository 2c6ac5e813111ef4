//! Gives each name to at most one var, and says why the others are not tools.

use super::Seen;
use super::definition::CustomTool;
use crate::features::listing::Listing;
use anyhow::{Result, ensure};
use std::collections::BTreeMap;
use std::fmt;

/// OpenAI's API takes 128 tools in all.
const LIMIT: usize = 100;

#[derive(Default)]
pub struct Catalog {
    pub tools: BTreeMap<String, CustomTool>,
    pub rejected: Vec<Rejected>,
}

#[derive(PartialEq)]
pub struct Rejected {
    pub name: String,
    var: String,
    why: String,
}

impl fmt::Display for Rejected {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} is not offered as a tool: {}", self.var, self.why)
    }
}

impl Catalog {
    pub fn of(seen: &Seen, is_taken: fn(&str) -> bool) -> Self {
        let mut claims = BTreeMap::<_, Vec<_>>::new();
        for (repl, marked) in seen.iter().flat_map(|(repl, vars)| vars.iter().map(move |marked| (repl, marked))) {
            let var = if seen.len() > 1 { format!("{} at `{}`", marked.var(), repl.name) } else { marked.var() };
            claims.entry(marked.tool_name()).or_default().push((var, repl, marked));
        }
        let mut catalog = Self::default();
        for (name, claimants) in claims {
            let vars = Vec::from_iter(claimants.iter().map(|(var, ..)| var.as_str()));
            let (_, repl, marked) = claimants[0];
            match catalog.check_free(&name, &vars, is_taken(&name)).and_then(|()| CustomTool::of(marked, repl)) {
                Ok(tool) => drop(catalog.tools.insert(name, tool)),
                Err(why) => catalog.rejected.push(Rejected { var: vars[0].to_owned(), name, why: format!("{why:#}") }),
            }
        }
        catalog
    }

    /// Of two vars that want one name neither gets it: which of them a call ran would depend on the order of loading.
    fn check_free(&self, name: &str, vars: &[&str], is_taken: bool) -> Result<()> {
        ensure!(!is_taken, "`{name}` is the name of a built-in tool. Give it another `:name`.");
        ensure!(
            vars.len() == 1,
            "the name `{name}` is also wanted by {}. Give each its own `:name`.",
            vars[1..].join(", ")
        );
        ensure!(self.tools.len() < LIMIT, "there are {LIMIT} custom tools already, which is the limit.");
        Ok(())
    }

    pub fn listings(&self) -> Vec<Listing> {
        self.tools.values().map(|tool| tool.listing.clone()).collect()
    }
}
