//! One read-only query through the project's datasource, as a table.

use super::screen::screen;
use super::{Asking, Data, Errand, INPUT_LIMIT, namespace_of, script};
use crate::features::project::settings::{Settings, missing};
use crate::features::reload;
use crate::repl::{Script, Transcript};
use crate::text::{ANSWER_LIMIT, count};
use anyhow::{Context, Result, anyhow, bail, ensure};
use pillion_syntax::edn::Value;
use serde::Deserialize;
use serde_json::json;
use std::time::Duration;

static QUERY: Script = script!("query" in "project/errand", "project/read_only", "project/query");

pub const DEFAULT_TIMEOUT: Duration = Duration::from_secs(10);
const DEFAULT_ROWS: usize = 50;
const MOST_ROWS: usize = 1000;

pub struct Query<'a> {
    pub sql: &'a str,
    pub params: Option<&'a Data>,
    pub max_rows: Option<usize>,
    pub timeout: Duration,
}

#[derive(Deserialize)]
struct Table {
    columns: Vec<String>,
    rows: Vec<Vec<Option<String>>>,
    /// Whether the query has rows beyond these.
    more: bool,
}

pub async fn run(asking: &Asking<'_>, query: Query<'_>) -> Result<String> {
    let max_rows = query.max_rows.unwrap_or(DEFAULT_ROWS);
    ensure!((1..=MOST_ROWS).contains(&max_rows), "`max_rows` must be from 1 to {MOST_ROWS}");
    ensure!(query.sql.len() <= INPUT_LIMIT, "`sql` is over the limit of 1 MB");
    let screened =
        screen(query.sql).map_err(|why| anyhow!("Refused: {why}. `query_db` runs one query that only reads."))?;
    let datasource = Settings::read(&asking.reloader.index.workspace)?.datasource;
    let datasource = datasource.with_context(|| missing(":datasource", "{:datasource my.app.db/datasource}"))?;
    let args = json!({
        "datasource": datasource,
        "sql": screened.sql,
        "calls": screened.calls,
        "names": screened.names,
        "params": params(query.params)?.to_string(),
        "max-rows": max_rows,
        "timeout-ms": query.timeout.as_millis(),
    });
    // The script times the query itself. The rest is for loading the driver and the project's namespace, which is
    // never loaded again here, since that could open a second pool.
    let timeout = query.timeout + reload::DEFAULT_TIMEOUT - DEFAULT_TIMEOUT;
    let errand = Errand { script: &QUERY, args, about: namespace_of(&datasource), current: Vec::new(), timeout };
    Ok(asking.run::<Table>(errand, &mut Transcript::default()).await?.text(max_rows))
}

fn params(given: Option<&Data>) -> Result<Value> {
    let given = given.map(|params| params.read("params")).transpose()?.unwrap_or(Value::Vector(Vec::new()));
    let scalar = |value: &Value| match value {
        Value::Keyword(name) => Ok(Value::from(&**name)),
        Value::Symbol(_) | Value::Regex(_) | Value::List(_) | Value::Vector(_) | Value::Set(_) | Value::Map(_) => {
            bail!("a parameter must be a string, number, boolean, nil, #uuid or #inst, not {value}")
        }
        _ => Ok(value.clone()),
    };
    let (Value::Vector(items) | Value::List(items)) = &given else {
        bail!("`params` must be a vector, as in [1 \"a\"]")
    };
    items.iter().map(scalar).collect::<Result<_>>().map(Value::Vector)
}

impl Table {
    /// Without padding, which a reader would pay for.
    fn text(&self, max_rows: usize) -> String {
        let mut text = Vec::from_iter(self.columns.iter().map(|name| cell(Some(name)))).join(" | ");
        let mut shown = 0;
        for row in &self.rows {
            let line = Vec::from_iter(row.iter().map(Option::as_deref).map(cell)).join(" | ");
            if shown > 0 && text.len() + line.len() > ANSWER_LIMIT - 200 {
                break;
            }
            text += "\n";
            text += &line;
            shown += 1;
        }
        let rows = count(shown, "row");
        match (self.more || shown < self.rows.len(), shown == max_rows) {
            (false, _) => format!("{text}\n({rows})"),
            (true, true) => {
                format!("{text}\n[cut: there are more than these {rows}. Raise `max_rows`, or use OFFSET.]")
            }
            (true, false) => format!("{text}\n[cut: only these {rows} fit. Select fewer columns, or use OFFSET.]"),
        }
    }
}

/// Text that could be taken for something else is written as a string literal.
fn cell(value: Option<&str>) -> String {
    let Some(text) = value else { return "NULL".to_owned() };
    let is_plain = !matches!(text, "" | "NULL")
        && text.trim() == text
        && !text.starts_with('"')
        && !text.contains(|c: char| c == '|' || c.is_control());
    if is_plain { text.to_owned() } else { Value::from(text).to_string() }
}
