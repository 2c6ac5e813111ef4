//! Reads the servers of an MCP client's config file.

use super::Named;
use super::address::{Address, Program, expand};
use crate::workspace::Decoded;
use crate::workspace::files::{self, Sort};
use anyhow::{Context, Result, bail, ensure};
use jsonc_parser::ParseOptions;
use jsonc_parser::cst::CstRootNode;
use serde::Deserialize;
use serde_json::Value;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

/// Fields that only some clients know are passed over.
#[derive(Default, Deserialize)]
#[serde(default, expecting = "an object")]
struct Entry {
    #[serde(rename = "type")]
    kind: Option<String>,
    command: Option<String>,
    args: Vec<String>,
    /// People leave the quotes off numbers and booleans.
    env: BTreeMap<String, Value>,
    cwd: Option<String>,
    #[serde(alias = "serverUrl", alias = "httpUrl")]
    url: Option<String>,
    headers: BTreeMap<String, String>,
}

pub fn read(file: &Path) -> Result<Vec<Named>> {
    let text = files::read(file, Sort::Chosen)
        .and_then(Decoded::into_exact_text)
        .with_context(|| format!("cannot read {}", file.display()))?;
    parse(text.trim_prefix('\u{feff}')).with_context(|| file.display().to_string())
}

fn parse(text: &str) -> Result<Vec<Named>> {
    let syntax = ParseOptions { allow_missing_commas: false, ..ParseOptions::default() };
    let config =
        CstRootNode::parse(text, &syntax).context("it is not valid JSON")?.to_serde_value().unwrap_or_default();
    let entries = config["mcpServers"].as_object().or(config["servers"].as_object());
    let entries = entries.context(r#"expected {"mcpServers": {NAME: {"command": ...} or {"url": ...}}}"#)?;
    let enabled = entries.iter().filter(|(_, entry)| entry["disabled"] != true && entry["enabled"] != false);
    let named = enabled.map(|(name, entry)| {
        let address = address(entry).with_context(|| format!("the server `{name}`"))?;
        Ok(Named { name: Some(name.clone()), address })
    });
    let named: Vec<_> = named.collect::<Result<_>>()?;
    ensure!(!named.is_empty(), "it names no server that is enabled");
    Ok(named)
}

fn address(entry: &Value) -> Result<Address> {
    let entry: Entry = serde_path_to_error::deserialize(entry)?;
    ensure!(
        entry.kind.as_deref() != Some("sse"),
        "the old HTTP+SSE transport is not supported; give its Streamable HTTP URL"
    );
    match (entry.command, entry.url) {
        (None, Some(url)) => {
            Address::http(&url, entry.headers.iter().map(|(name, value)| (name.as_str(), value.as_str())))
        }
        (Some(command), None) => {
            let variable = |(name, value): (String, Value)| match value {
                Value::String(text) => Ok((name, expand(&text)?)),
                Value::Number(_) | Value::Bool(_) => Ok((name, value.to_string())),
                _ => bail!("env.{name} must be a string"),
            };
            Ok(Address::Program(Program {
                command: expand(command.trim())?,
                args: entry.args.iter().map(|arg| expand(arg)).collect::<Result<_>>()?,
                env: entry.env.into_iter().map(variable).collect::<Result<_>>()?,
                cwd: entry.cwd.as_deref().map(expand).transpose()?.map(PathBuf::from),
            }))
        }
        _ => bail!("it needs either `command` or `url`"),
    }
}
