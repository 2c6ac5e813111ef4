//! Migrations, by the functions that the project names.

use super::{Asking, Errand, namespace_of, script};
use crate::features::project::settings::{Settings, missing};
use crate::repl::{Script, Transcript};
use anyhow::{Context, Result, anyhow};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;
use std::time::Duration;

static CALL: Script = script!("call" in "project/errand", "project/migrations");

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Action {
    Up,
    Status,
}

pub async fn run(asking: &Asking<'_>, action: Action, timeout: Duration) -> Result<String> {
    let migrations = Settings::read(&asking.reloader.index.workspace)?.migrations;
    let (key, function) = match action {
        Action::Up => (":up", &migrations.up),
        Action::Status => (":status", &migrations.status),
    };
    let example = "{:migrations {:up my.app.db/migrate! :status my.app.db/pending}}";
    let function =
        function.as_deref().with_context(|| missing(&format!("{key} function under :migrations"), example))?;
    let current = Vec::from_iter(migrations.config.as_deref().into_iter().chain([function]).filter_map(namespace_of));
    let args = json!({"function": function, "config": migrations.config});
    let errand = Errand { script: &CALL, args, about: current.first().copied(), current, timeout };
    let mut transcript = Transcript::default();
    let result = asking.run::<String>(errand, &mut transcript).await;
    let output = transcript.render_within(6000);
    result.map(|value| format!("{output}{value}")).map_err(|error| anyhow!("{output}{error:#}"))
}
