//! Where another server is: a URL with headers, or a program to start.

use anyhow::{Context, Result, ensure};
use http::{HeaderName, HeaderValue};
use regex_lite::Regex;
use reqwest::Url;
use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::LazyLock;

pub enum Address {
    Http { url: Url, headers: HashMap<HeaderName, HeaderValue> },
    Program(Program),
}

#[derive(Default)]
pub struct Program {
    pub(super) command: String,
    pub(super) args: Vec<String>,
    pub(super) env: Vec<(String, String)>,
    pub(super) cwd: Option<PathBuf>,
}

impl Address {
    /// `${NAME}` in the URL or a header's value is filled in. No error repeats either, since they hold secrets.
    pub fn http<'a>(url: &str, headers: impl IntoIterator<Item = (&'a str, &'a str)>) -> Result<Self> {
        let url = Url::parse(&expand(url)?).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
        let url = url.context("the URL must be a whole one, starting with http:// or https://")?;
        let header = |(name, value): (&str, &str)| {
            let name: HeaderName = name.trim().parse().context("a header's name is not valid")?;
            let mut value: HeaderValue = expand(value)?.trim().parse().with_context(|| format!("the header {name}"))?;
            value.set_sensitive(true);
            Ok((name, value))
        };
        Ok(Self::Http { url, headers: headers.into_iter().map(header).collect::<Result<_>>()? })
    }

    /// `line` is split into words as a POSIX shell would, but no shell runs.
    pub fn command(line: &str) -> Result<Self> {
        let line = if cfg!(windows) { line.replace('\\', "\\\\") } else { line.to_owned() };
        let mut args = shlex::split(&line).context("the command has an unclosed quote")?;
        ensure!(!args.is_empty(), "the command is empty");
        Ok(Self::Program(Program { command: args.remove(0), args, ..Program::default() }))
    }

    /// Enough to know it by, and no secret.
    pub(super) fn label(&self) -> String {
        match self {
            Self::Http { url, .. } => url.origin().ascii_serialization(),
            Self::Program(program) => program.command.clone(),
        }
    }

    /// Libraries and error pages quote the URL, which may hold a key anywhere after its host.
    pub(super) fn redact(&self, text: String) -> String {
        let Self::Http { url, .. } = self else { return text };
        let text = text.replace(url.as_str(), &self.label());
        let parts = [Some(url.path()).filter(|path| path.len() > "/v1/mcp/".len()), url.query(), url.password()];
        parts.into_iter().flatten().filter(|part| !part.is_empty()).fold(text, |text, part| text.replace(part, "..."))
    }
}

/// Fills in `${NAME}`, `${NAME:-default}` and `${env:NAME}` from the environment.
pub(super) fn expand(text: &str) -> Result<String> {
    static REFERENCE: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"\$\{(?:env:)?([^}]*?)(?::-([^}]*))?\}").expect("a valid pattern"));
    let (mut expanded, mut copied) = (String::new(), 0);
    for found in REFERENCE.captures_iter(text) {
        let (name, default) = (&found[1], found.get(2).map(|default| default.as_str().to_owned()));
        let value = std::env::var(name).ok().filter(|value| !value.is_empty() || default.is_none()).or(default);
        let whole = found.get(0).map_or(0..0, |whole| whole.range());
        expanded += &text[copied..whole.start];
        expanded += &value.with_context(|| format!("the environment variable {name} is not set"))?;
        copied = whole.end;
    }
    Ok(expanded + &text[copied..])
}
