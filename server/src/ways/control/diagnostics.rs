//! Lint's findings in the saved text of some files, for an editor to underline. They pass no gate and reach no journal.

use crate::features::lint::{Finding, Hooks, Level, Request};
use crate::threads::blocking;
use crate::tools::Services;
use anyhow::Result;
use pillion_syntax::position::Lines;
use serde_json::{Value, json};
use std::path::PathBuf;
use std::sync::Arc;

const MAX_IN_A_FILE: usize = 200;

/// A list for each of `paths`, in their order.
pub async fn of(services: Arc<Services>, paths: Vec<PathBuf>) -> Result<Value> {
    services.lookup(None).learn_classpath().await;
    blocking(move || {
        let Services { index, workspace, .. } = &*services;
        let lists = paths.into_iter().map(|path| {
            let Ok(text) = workspace.read(&path) else { return Vec::new() };
            let request = Request { paths: vec![path], with_info: false, hooks: Hooks::Withhold };
            let (report, lines) = (index.with_program(|program| request.run(program)), Lines::new(&text));
            let findings = report.unwrap_or_default().findings.into_iter().take(MAX_IN_A_FILE);
            findings.map(|(_, finding)| underline(&finding, lines.text(finding.line).unwrap_or_default())).collect()
        });
        Ok(json!({"findings": Vec::from_iter(lists)}))
    })
    .await
}

/// Each editor counts columns in a unit of its own, so it gets text to measure.
fn underline(finding: &Finding, line: &str) -> Value {
    let start = line.char_indices().nth(finding.column.saturating_sub(1)).map_or(line.len(), |(start, _)| start);
    let (before, rest) = line.split_at(start);
    let ends = |&(_, c): &(usize, char)| c.is_whitespace() || "()[]{}".contains(c);
    let end = rest.char_indices().skip(1).find(ends).map_or(rest.len(), |(end, _)| end);
    let level = if finding.level == Level::Error { "error" } else { "warning" };
    let message = format!("{}; {}", finding.message, finding.fix);
    json!({
        "line": finding.line, "before": before, "text": &rest[..end],
        "level": level, "rule": finding.rule, "message": message.trim_suffix("; "),
    })
}
