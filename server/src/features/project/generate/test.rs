//! A test namespace for a source file, with a failing case for each arity of each public function.

use super::{Generated, Generator};
use crate::index::SourceFile;
use anyhow::{Context, Result, ensure};
use minijinja::{Value, context};
use pillion_analysis::near::{did_you_mean, near_names};
use pillion_analysis::outline::{Definition, DefinitionKind};
use pillion_syntax::form::{Form, Tree};
use std::collections::HashSet;

impl Generator<'_> {
    /// `source` is a path or a namespace.
    pub(super) fn test(&self, source: &str) -> Result<Generated> {
        let file = match self.snapshot.files_of(source).first() {
            Some(file) => file,
            None => self.snapshot.file(&self.workspace.resolve(source)?).with_context(|| {
                let near = did_you_mean(&near_names(source, self.snapshot.namespaces()));
                format!("{source} is no source file or namespace of the workspace.{near}")
            })?,
        };
        ensure!(file.flaw.is_none(), "{} {}", file.label, file.flaw.as_deref().unwrap_or_default());
        let namespace = &file.outline.namespace().with_context(|| format!("{} has no ns form", file.label))?.name;
        let mut seen = HashSet::new();
        let functions = file.outline.definitions.iter().filter(|found| is_testable(found) && seen.insert(&found.name));
        let functions = Vec::from_iter(functions.map(|function| {
            context! { name => function.name.as_str(), arities => Value::from_iter(arities(function)) }
        }));
        ensure!(!functions.is_empty(), "{} has no public function to test", file.label);

        let alias = namespace.rsplit('.').next().unwrap_or_default();
        let context = context! { ns => namespace.as_str(), alias => alias, functions => Value::from_iter(functions) };
        let code = self.templates.render("test.clj", &context)?;
        let edit =
            self.new_namespace(&self.test_root(file, namespace), &format!("{namespace}-test"), file.extension(), code)?;
        Ok(Generated { edits: vec![edit], note: "Its cases are meant to fail until they are filled in.".to_owned() })
    }

    /// In a sub-project such as `api/src`, the `test` folder beside its sources.
    fn test_root(&self, file: &SourceFile, namespace: &str) -> String {
        let mut root = Vec::from_iter(file.label.split('/'));
        root.truncate(root.len().saturating_sub(namespace.split('.').count()));
        match root.iter().rposition(|folder| *folder == "src") {
            Some(place) if place > 0 && root.join("/") != self.layout.source_path => {
                root[place] = "test";
                root.join("/")
            }
            _ => self.layout.test_path.clone(),
        }
    }
}

fn is_testable(definition: &Definition) -> bool {
    use DefinitionKind::{Function, Macro, Multimethod};
    matches!(definition.kind, Function | Macro | Multimethod) && !definition.private && !definition.in_comment
}

/// For each arity, the names of its parameters.
fn arities(function: &Definition) -> Vec<Value> {
    let name = |parameter: Form| match parameter.symbol().or_else(|| parameter.get(":as")?.symbol()) {
        Some(symbol) => symbol.name.to_owned(),
        None => "value".to_owned(),
    };
    let names = |parameters: Form| Value::from_iter(parameters.children().map(name).filter(|name| name != "&"));
    let tree = Tree::parse(function.arglists.as_deref().unwrap_or("([args])")).ok();
    tree.iter().flat_map(|tree| tree.forms().flat_map(Form::children)).map(names).collect()
}
