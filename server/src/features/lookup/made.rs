//! Vars that a macro defines or exports again, which an outline of the source does not show.

use crate::index::sources::{Sources, VarName};
use crate::index::{Platform, SourceFile};
use pillion_analysis::model::{self, Arities, World};
use pillion_syntax::form::Name;
use std::sync::Arc;

pub(super) struct Made {
    pub name: String,
    pub file: Arc<SourceFile>,
    pub line: usize,
    /// The head of the call that makes it.
    pub maker: String,
    pub var: model::Var,
    pub original: Option<VarName>,
}

/// Those of `namespace`, in the order of its file.
pub(super) fn vars(sources: &Sources, namespace: &str) -> Vec<Made> {
    let files = sources.files_of(namespace);
    let Some(file) =
        files.iter().rev().filter(|file| file.declares(namespace)).min_by_key(|it| it.platform() != Platform::Jvm)
    else {
        return Vec::new();
    };
    let platform = if file.platform() == Platform::Jvm { model::Platform::Jvm } else { model::Platform::JavaScript };
    let found = sources.with_program(|program, from| {
        let from = if sources.workspace.file(&file.origin.path).is_some() { &file.origin.path } else { from };
        program.seen_from(from).namespace(namespace, platform).found()
    });
    let Some(found) = found else { return Vec::new() };
    let mut unwritten =
        found.vars.iter().filter(|(name, _)| file.definitions_of(namespace, name).next().is_none()).peekable();
    let text = unwritten.peek().and_then(|_| file.text().ok()).unwrap_or_default();
    let mut made = Vec::from_iter(unwritten.filter_map(|(name, var)| {
        let maker = text
            .get(var.span())?
            .trim_start_matches('(')
            .split(|c: char| c.is_whitespace() || c == ')')
            .next()?
            .to_owned();
        let original = found
            .originals
            .get(name)
            .map(|it| Name::parse(it))
            .map(|it| VarName::new(it.namespace.unwrap_or_default(), it.name));
        Some(Made {
            name: name.to_string(),
            file: file.clone(),
            line: file.line_at(var.span().start).0,
            maker,
            var: *var,
            original,
        })
    }));
    made.sort_by(|one, other| (one.line, &one.name).cmp(&(other.line, &other.name)));
    made
}

impl Made {
    pub fn describe(&self, var: &VarName) -> String {
        let takes = if self.var.arities == Arities::ANY {
            String::new()
        } else {
            format!("; takes {} arguments", self.var.arities)
        };
        format!("{var}\nvar made by {} at {}:{} (from disk){takes}", self.maker, self.file.label, self.line)
    }
}
