//! The MiniJinja templates: the project's own where it has one, else the built-in.

use crate::features::project::Settings;
use crate::workspace::Workspace;
use crate::workspace::files::Sort;
use anyhow::{Context, Result, anyhow, ensure};
use minijinja::syntax::SyntaxConfig;
use minijinja::{Environment, UndefinedBehavior, Value};
use pillion_analysis::near::{did_you_mean, near_names};
use pillion_syntax::position::bom_len;
use std::path::PathBuf;

macro_rules! built_in {
    ($($name:literal),* $(,)?) => { &[$(($name, include_str!(concat!("templates/", $name, ".jinja")))),*] };
}

const BUILT_IN: &[(&str, &str)] = built_in![
    "schema.spec.clj",
    "schema.malli.clj",
    "ports.clj",
    "core.clj",
    "shell.clj",
    "core_test.clj",
    "shell_test.clj",
    "test.clj",
    "create_table.up.sql",
    "create_table.down.sql",
    "add_columns.up.sql",
    "add_columns.down.sql",
    "migration.up.sql",
    "migration.down.sql",
];

pub struct Templates<'a> {
    workspace: &'a Workspace,
    /// The project's own.
    folder: Option<PathBuf>,
    environment: Environment<'static>,
}

impl<'a> Templates<'a> {
    pub fn new(workspace: &'a Workspace, settings: &Settings) -> Result<Self> {
        let folder = settings.templates.as_ref().map(|folder| workspace.resolve(folder)).transpose()?;
        if let Some(folder) = &folder {
            let shown = workspace.display(folder);
            // A misnamed template would be passed over in silence.
            for file in
                folder.read_dir().with_context(|| format!("cannot read the :templates folder {shown}"))?.flatten()
            {
                let file_name = file.file_name().to_string_lossy().into_owned();
                let Some(name) = file_name.strip_suffix(".jinja").filter(|name| !name.starts_with('.')) else {
                    continue;
                };
                let known = || BUILT_IN.iter().map(|(known, _)| *known);
                let near = did_you_mean(&near_names(name, known()));
                ensure!(known().any(|known| known == name), "{shown}/{file_name} replaces no template.{near}");
            }
        }
        let mut environment = Environment::new();
        environment.set_undefined_behavior(UndefinedBehavior::Strict);
        environment.set_syntax(SyntaxConfig::builder().trim_blocks(true).lstrip_blocks(true).build()?);
        Ok(Self { workspace, folder, environment })
    }

    pub fn render(&self, name: &str, context: &Value) -> Result<String> {
        let own = self.folder.as_ref().map(|folder| folder.join(format!("{name}.jinja"))).filter(|path| path.exists());
        let (label, source) = match own {
            Some(path) => {
                let (label, source) = (self.workspace.display(&path), self.workspace.read_as(&path, Sort::Template)?);
                (label.clone(), source.into_exact_text().with_context(|| format!("cannot read {label}"))?)
            }
            None => {
                let (_, source) = BUILT_IN.iter().find(|(known, _)| *known == name).context("no such template")?;
                (name.to_owned(), (*source).to_owned())
            }
        };
        let source = source[bom_len(&source)..].replace("\r\n", "\n");
        let text = self.environment.render_named_str(&label, &source, context.clone());
        Ok(text.map_err(|error| anyhow!("Nothing was changed: a template failed: {error}"))?.trim_end().to_owned()
            + "\n")
    }
}
