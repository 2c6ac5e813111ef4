//! `describe_module`: one module, the graph of them all, or the project's conventions.

use crate::features::project::modules::{self, Graph};
use crate::features::project::{Settings, conventions};
use crate::tools::{Call, Tool};
use crate::workspace::mode::Needs;
use anyhow::{Result, bail};
use schemars::JsonSchema;
use serde::Deserialize;

#[derive(Deserialize, JsonSchema)]
pub struct DescribeModule {
    prefix: Option<String>,
    /// Of the whole project, without prefix
    view: Option<View>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum View {
    Graph,
    Mermaid,
    Conventions,
}

impl Tool for DescribeModule {
    const NAME: &str = "describe_module";
    const DESCRIPTION: &str = "For a namespace prefix: its namespaces, protocols, requires, dependents and libraries. \
        Without one: the module graph and its cycles.";
    const NEEDS: Needs = Needs::Nothing;
    const NARROW: &str = "Ask for one module, by `prefix`.";

    async fn run(self, call: &Call) -> Result<String> {
        let workspace = call.services.workspace.clone();
        let describe = move |sources: &crate::index::Sources| {
            let (settings, snapshot) = (Settings::read(&workspace)?, &sources.workspace);
            let text = match (self.prefix.as_deref().map(str::trim).filter(|prefix| !prefix.is_empty()), self.view) {
                (Some(_), Some(_)) => bail!("`view` is of the whole project: give it or `prefix`, not both"),
                (Some(prefix), None) => modules::describe(sources, &settings, prefix)?,
                (None, None | Some(View::Graph)) => Graph::of(snapshot, &settings).text(),
                (None, Some(View::Mermaid)) => return Ok(Graph::of(snapshot, &settings).mermaid()),
                (None, Some(View::Conventions)) => return Ok(conventions::describe(&workspace, &settings, snapshot)),
            };
            let is_whole = snapshot.unread.is_empty() && !snapshot.is_cut;
            Ok(if is_whole {
                text
            } else {
                format!("note: some files could not be indexed, and are left out.\n{text}")
            })
        };
        call.services.index.with_sources(describe).await
    }
}
