//! What the runtime inside a REPL reports, and the words for a failure.

use super::link::Repl;
use super::unresolved::Unresolved;
use anyhow::{Context, Result};
use serde::Deserialize;
use std::fmt::Write;
use std::path::Path;

#[derive(Default, Deserialize)]
pub struct Report {
    pub value: Option<Printed>,
    pub failure: Option<Failure>,
    #[serde(default)]
    pub data: serde_json::Value,
    pub missing: Option<Missing>,
    /// The namespace after the evaluation.
    pub ns: Option<String>,
    /// In a build, names the life of the page or process that evaluated.
    pub runtime: Option<String>,
}

impl Report {
    /// One that came as the data of another.
    pub fn of(data: serde_json::Value) -> Result<Self> {
        serde_json::from_value(data).context("the REPL's answer has an unexpected shape")
    }
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Missing {
    Script,
    Namespace,
}

/// What the runtime's `render` gives.
#[derive(Deserialize)]
pub struct Printed {
    pub text: String,
    pub cut: bool,
}

/// What the runtime's `describe-failure` gives.
#[derive(Debug, Default, Deserialize)]
pub struct Failure {
    pub causes: Vec<Cause>,
    pub phase: Option<String>,
    pub place: Option<Place>,
    #[serde(default)]
    pub frames: Vec<Place>,
    /// Those that kept a ClojureScript compiler's output from being run.
    #[serde(default)]
    pub warnings: Vec<Warning>,
    pub unresolved: Option<Box<Unresolved>>,
    /// The arglists of a function that was called with others.
    pub takes: Option<String>,
}

#[derive(Debug, Deserialize)]
pub struct Warning {
    message: String,
    place: Place,
}

impl Warning {
    /// Each on a new line.
    pub fn list(warnings: &[Self], repl: &Repl) -> String {
        warnings.iter().map(|it| format!("\n  {}: {}", it.place.describe(repl), it.message)).collect()
    }
}

#[derive(Debug, Default, Deserialize)]
pub struct Cause {
    pub class: String,
    pub message: String,
    pub data: Option<String>,
}

#[derive(Debug, Deserialize)]
pub struct Place {
    pub name: Option<String>,
    /// None in code that was typed at the REPL.
    pub file: Option<String>,
    pub line: i64,
    pub column: Option<i64>,
}

impl Place {
    pub fn describe(&self, repl: &Repl) -> String {
        let column = self.column.filter(|column| *column > 0).map(|column| format!(":{column}")).unwrap_or_default();
        let file = self.file.as_ref().map_or("REPL".to_owned(), |file| repl.display(Path::new(file)));
        format!("{file}:{}{column}", self.line)
    }
}

impl Failure {
    /// For a failure that only the server's own words tell of.
    pub fn plain(message: &str) -> Self {
        let message = crate::text::shorten(message.trim(), 2000);
        Self { causes: vec![Cause { message, ..Cause::default() }], ..Self::default() }
    }

    /// The cause chain from the outside in, then where it happened, then how to fix it.
    pub fn describe(&self, repl: &Repl) -> String {
        if !self.warnings.is_empty() {
            return format!("the compiler warns, so it was not run:{}", Warning::list(&self.warnings, repl));
        }
        let causes = self.causes.iter().map(|cause| {
            let said =
                [Some(&cause.message), cause.data.as_ref()].into_iter().flatten().filter(|part| !part.is_empty());
            let said = Vec::from_iter(said.map(String::as_str)).join(" ").replace(" \n", "\n");
            Vec::from_iter([cause.class.as_str(), &said].into_iter().filter(|part| !part.is_empty())).join(": ")
        });
        let mut text = Vec::from_iter(causes).join("\n  caused by ");
        for frame in &self.frames {
            let _ = write!(text, "\n  at {} ({})", frame.name.as_deref().unwrap_or_default(), frame.describe(repl));
        }
        let doing = match self.phase.as_deref() {
            Some("print-eval-result") => return text + "\n  while printing the value, which *1 holds",
            Some("read-source") => "reading",
            Some("macroexpansion" | "macro-syntax-check") => "expanding a macro at",
            Some("compile-syntax-check" | "compilation") => "compiling",
            _ => "running",
        };
        if let Some(place) = &self.place {
            let _ = write!(text, "\n  while {doing} {}", place.describe(repl));
        }
        let fix = self.unresolved.as_ref().and_then(|unresolved| unresolved.fix());
        fix.iter().chain(&self.takes).fold(text, |text, fix| format!("{text}\n  {fix}"))
    }
}
