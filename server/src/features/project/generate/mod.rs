//! Turns a small spec into the edits that make a module, a field, a test namespace or a migration. Writes nothing.

mod entity;
mod field;
mod migration;
mod templates;
mod test;

pub use entity::Field;

use super::Settings;
use super::conventions::Layout;
use super::settings::{SchemaLibrary, missing};
use crate::features::edit::{Edit, Op};
use crate::index::Snapshot;
use crate::workspace::Workspace;
use crate::workspace::project::Project;
use anyhow::{Context, Result, ensure};
use entity::{kebab, table_name};
use heck::ToUpperCamelCase;
use minijinja::{Value, context};
use pillion_analysis::munge;
use schemars::JsonSchema;
use serde::Deserialize;
use templates::Templates;

#[derive(Clone, Copy, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    Module,
    Field,
    Test,
    Migration,
}

pub struct Spec {
    pub kind: Kind,
    pub name: String,
    pub fields: Vec<Field>,
    pub table: Option<String>,
    pub up: Option<String>,
    pub down: Option<String>,
}

pub struct Generated {
    pub edits: Vec<Edit>,
    /// What the caller should know or do next.
    pub note: String,
}

struct Generator<'a> {
    workspace: &'a Workspace,
    snapshot: &'a Snapshot,
    layout: Layout,
    templates: Templates<'a>,
}

pub fn plan(workspace: &Workspace, snapshot: &Snapshot, spec: &Spec) -> Result<Generated> {
    let settings = Settings::read(workspace)?;
    let layout = Layout::of(&settings, &Project::read(workspace, workspace.root()), snapshot);
    let generator = Generator { workspace, snapshot, layout, templates: Templates::new(workspace, &settings)? };
    let has_entity = matches!(spec.kind, Kind::Module | Kind::Field);
    ensure!(
        has_entity || spec.fields.is_empty() && spec.table.is_none(),
        "`fields` and `table` are for a module or a field"
    );
    ensure!(
        !has_entity || !spec.fields.is_empty(),
        "give `fields`, as in [{{\"name\": \"title\", \"type\": \"string\"}}]"
    );
    ensure!(
        spec.kind == Kind::Migration || spec.up.is_none() && spec.down.is_none(),
        "`up` and `down` are for a migration"
    );
    match spec.kind {
        Kind::Module => generator.module(spec),
        Kind::Field => generator.fields(spec),
        Kind::Test => generator.test(spec.name.trim()),
        Kind::Migration => generator.migration(spec),
    }
}

fn create(path: String, code: String) -> Edit {
    Edit { path, op: Op::Create, code, ..Edit::default() }
}

fn file_path(root: &str, namespace: &str, extension: &str) -> String {
    format!("{root}/{}.{extension}", munge::stem_of(namespace))
}

impl Generator<'_> {
    /// The prefix of the module called `name`. A dotted name is one already.
    fn module_prefix(&self, name: &str) -> Result<String> {
        let segments = name.trim().split('.').map(kebab).collect::<Result<Vec<_>>>()?;
        if segments.len() > 1 {
            return Ok(segments.join("."));
        }
        let advice = || {
            format!("Give the module's whole prefix, as in my.app.{name}: {}", missing(":base-ns", "{:base-ns my.app}"))
        };
        Ok(format!("{}.{}", self.layout.base_ns.as_ref().with_context(advice)?, segments[0]))
    }

    /// Also a file of another extension, or on another path, would be hidden by a new one.
    fn new_namespace(&self, root: &str, namespace: &str, extension: &str, code: String) -> Result<Edit> {
        let taken = self.snapshot.files_of(namespace).first().map(|file| &file.label);
        ensure!(
            taken.is_none(),
            "Nothing was changed: {namespace} exists already, in {}",
            taken.map_or("", String::as_str)
        );
        Ok(create(file_path(root, namespace, extension), code))
    }

    fn module(&self, spec: &Spec) -> Result<Generated> {
        let prefix = self.module_prefix(&spec.name)?;
        let name = prefix.rsplit('.').next().unwrap_or_default();
        let table = table_name(spec.table.as_deref().unwrap_or(name))?;
        let context = context! {
            ns => prefix.as_str(),
            name => name,
            type_name => name.to_upper_camel_case(),
            table => table.as_str(),
            fields => Value::from_iter(entity::columns(&spec.fields)?.iter().map(entity::Column::context)),
        };
        let schema = if self.layout.schema == SchemaLibrary::Malli { "schema.malli.clj" } else { "schema.spec.clj" };
        let (sources, tests) = (&self.layout.source_path, &self.layout.test_path);
        let parts = [
            (sources, "schema", schema),
            (sources, "ports", "ports.clj"),
            (sources, "core", "core.clj"),
            (sources, "shell", "shell.clj"),
            (tests, "core-test", "core_test.clj"),
            (tests, "shell-test", "shell_test.clj"),
        ];
        let mut edits = Vec::new();
        for (root, part, template) in parts {
            let code = self.templates.render(template, &context)?;
            edits.push(self.new_namespace(root, &format!("{prefix}.{part}"), "clj", code)?);
        }
        edits.extend(self.templated_migration(&format!("create-{table}"), "create_table", &context)?);
        Ok(Generated { edits, note: format!("`migrate` makes the table {table}.") })
    }
}
