//! `migrate`: applies or lists migrations, by the project's own functions.

use crate::features::project::live::migrations::{self, Action};
use crate::features::reload;
use crate::repl::allowed_time;
use crate::tools::{Call, Tool};
use crate::workspace::mode::Needs;
use anyhow::Result;
use schemars::JsonSchema;
use serde::Deserialize;

#[derive(Deserialize, JsonSchema)]
pub struct Migrate {
    action: Action,
    timeout_ms: Option<u64>,
    repl: Option<String>,
}

impl Tool for Migrate {
    const NAME: &str = "migrate";
    const DESCRIPTION: &str = "Apply pending migrations, or show their status, by the project's own functions.";
    const NEEDS: Needs = Needs::Dev;

    async fn run(self, call: &Call) -> Result<String> {
        let timeout = allowed_time(self.timeout_ms, reload::DEFAULT_TIMEOUT)?;
        migrations::run(&super::asking(call, self.repl.as_deref()), self.action, timeout).await
    }
}
