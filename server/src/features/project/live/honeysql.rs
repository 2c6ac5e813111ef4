//! HoneySQL data as SQL, by the project's own version of HoneySQL. No database is involved.

use super::{Asking, Data, Errand, script};
use crate::features::project::Settings;
use crate::features::reload;
use crate::repl::{Script, Transcript};
use anyhow::{Result, ensure};
use serde_json::json;

static FORMAT: Script = script!("format-query" in "project/errand", "project/honeysql");

pub async fn preview(asking: &Asking<'_>, query: &Data, options: Option<&Data>) -> Result<String> {
    let settings = Settings::read(&asking.reloader.index.workspace)?;
    let options = options.map(|options| options.read("options")).transpose()?;
    ensure!(options.as_ref().is_none_or(|options| options.as_map().is_some()), "`options` must be a map");
    let layers = Vec::from_iter(settings.honeysql.iter().chain(&options).map(ToString::to_string));
    let args = json!({"query": query.text("query")?, "options": layers});
    let errand = Errand { script: &FORMAT, args, about: None, current: Vec::new(), timeout: reload::DEFAULT_TIMEOUT };
    asking.run(errand, &mut Transcript::default()).await
}
