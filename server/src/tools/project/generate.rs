//! `generate`: new parts of a project from templates, written and verified as one batch of edits.

use crate::features::edit::{Batch, Reach};
use crate::features::project::generate::{self, Field, Generated, Kind, Spec};
use crate::threads::blocking;
use crate::tools::{Call, Effect, Tool};
use crate::workspace::mode::Needs;
use anyhow::Result;
use schemars::JsonSchema;
use serde::Deserialize;

#[derive(Deserialize, JsonSchema)]
pub struct Generate {
    kind: Kind,
    /// The module or migration; for test, the source file
    name: String,
    #[serde(default)]
    fields: Vec<Field>,
    table: Option<String>,
    /// A migration's SQL
    up: Option<String>,
    down: Option<String>,
    #[serde(default)]
    dry_run: bool,
    repl: Option<String>,
}

impl Tool for Generate {
    const NAME: &str = "generate";
    const DESCRIPTION: &str = "Create, load and test a module (schema, ports, core, shell, tests, migration), \
        fields added to one, a test namespace, or a SQL migration. Never overwrites.";
    const NEEDS: Needs = Needs::Write;
    const EFFECT: Effect = Effect::Adds;
    const NARROW: &str = "Read the files or call run_tests for the rest.";

    async fn run(self, call: &Call) -> Result<String> {
        let Self { kind, name, fields, table, up, down, dry_run, repl } = self;
        let (spec, services) = (Spec { kind, name, fields, table, up, down }, call.services.clone());
        let Generated { edits, note } =
            blocking(move || generate::plan(&services.workspace, &services.index.snapshot_blocking(), &spec)).await?;
        let batch = Batch {
            edits,
            dry_run,
            verify: kind != Kind::Migration && !dry_run,
            repl,
            reach: Reach::ClojureAndNewSql,
            ..Batch::default()
        };
        let answer = call.edit(batch).await?;
        Ok(if dry_run { answer } else { format!("{answer}\nnote: {note}") })
    }
}
