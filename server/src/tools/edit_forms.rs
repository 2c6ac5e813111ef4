//! `edit_forms`: structural edits across files, all or nothing.

use super::{Call, Tool};
use crate::features::edit::{Batch, Edit, Reach};
use crate::repl::allowed_time;
use crate::workspace::mode::Needs;
use anyhow::Result;
use schemars::JsonSchema;
use serde::Deserialize;
use std::time::Duration;

#[derive(Deserialize, JsonSchema)]
pub struct EditForms {
    edits: Vec<Edit>,
    #[serde(default)]
    dry_run: bool,
    /// Then load the change and run the tests that it affects
    #[serde(default)]
    verify: bool,
    /// For verify
    timeout_ms: Option<u64>,
    repl: Option<String>,
}

impl Tool for EditForms {
    const NAME: &str = "edit_forms";
    const DESCRIPTION: &str = "Edit Clojure/EDN files by form: all or nothing, never unbalanced. \
        append adds inside target, else at the file's end; rename takes a var, record, namespace, keyword, alias or (with within) local, across the workspace; \
        move takes defs to another namespace; require adds to the ns form.";
    const NEEDS: Needs = Needs::Write;
    const NARROW: &str = "Read the files or call run_tests for the rest.";

    async fn run(self, call: &Call) -> Result<String> {
        let batch = Batch {
            edits: self.edits,
            dry_run: self.dry_run,
            verify: self.verify,
            timeout: self.timeout_ms.map(|ms| allowed_time(Some(ms), Duration::ZERO)).transpose()?,
            repl: self.repl,
            reach: Reach::Clojure,
            ..Batch::default()
        };
        call.edit(batch).await
    }
}
