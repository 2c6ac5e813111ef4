//! Adds fields to a module: edits to its schema as that is now, and a migration.

use super::entity::{self, Column, table_name};
use super::{Generated, Generator, Spec};
use crate::features::edit::{Edit, Op};
use anyhow::{Context, Result, bail, ensure};
use minijinja::{Value, context};
use pillion_analysis::near::{did_you_mean, near_names};
use pillion_syntax::form::{Form, Kind, Tree};
use pillion_syntax::position::Position;

impl Generator<'_> {
    pub(super) fn fields(&self, spec: &Spec) -> Result<Generated> {
        let prefix = self.module_prefix(&spec.name)?;
        let Some(file) = self.snapshot.files_of(&format!("{prefix}.schema")).first() else {
            let modules = self.snapshot.namespaces().filter_map(|namespace| namespace.strip_suffix(".schema"));
            bail!("There is no namespace {prefix}.schema.{}", did_you_mean(&near_names(&prefix, modules)));
        };
        ensure!(file.flaw.is_none(), "{} {}", file.label, file.flaw.as_deref().unwrap_or_default());
        let columns = entity::columns(&spec.fields)?;
        for Column { name, optional, unique, default, .. } in &columns {
            ensure!(
                *optional || default.is_some(),
                "the rows that exist have no {name}: give it a `default`, or make it `optional`"
            );
            ensure!(
                !unique || default.is_none(),
                "the rows that exist would share the default of {name}, so it cannot be `unique`"
            );
        }
        let text = file.text()?;
        let tree = Tree::parse(&text)?;
        let schema = Schema { path: &file.label, root: tree.root() };
        let name = prefix.rsplit('.').next().unwrap_or_default();
        let mut edits =
            schema.additions(&prefix, name, &columns).with_context(|| format!("cannot add to {}", file.label))?;

        let table = match (&spec.table, schema.value_of("table").and_then(Form::string)) {
            (Some(table), _) => table_name(table)?,
            (None, Some(table)) if table.chars().all(|c| c.is_ascii_alphanumeric() || c == '_') => table.into_owned(),
            (None, _) => bail!("{} has no (def table \"name\"): pass `table`", file.label),
        };
        let fields = Value::from_iter(columns.iter().map(Column::context));
        let context = context! { ns => prefix.as_str(), name => name, table => table.as_str(), fields => fields };
        let added = if let [only] = &columns[..] { only.name.as_str() } else { "fields" };
        edits.extend(self.templated_migration(&format!("add-{added}-to-{table}"), "add_columns", &context)?);
        Ok(Generated { edits, note: format!("`migrate` changes the table {table}.") })
    }
}

struct Schema<'t> {
    path: &'t str,
    root: Form<'t>,
}

impl<'t> Schema<'t> {
    fn definitions(&self) -> impl Iterator<Item = Form<'t>> + use<'t> {
        self.root.children().filter(|form| form.head().is_some_and(|head| head.name == "def"))
    }

    fn value_of(&self, name: &str) -> Option<Form<'t>> {
        self.definitions().find(|form| form.child(1).is_some_and(|defined| defined.is_symbol(name)))?.children().last()
    }

    fn edit(&self, op: Op, form: Form, pieces: impl IntoIterator<Item = String>, between: &str) -> Option<Edit> {
        let Position { line, column } = Position::of(form.source(), form.span().start);
        let code = Some(Vec::from_iter(pieces).join(between)).filter(|code| !code.is_empty())?;
        let (path, target) = (self.path.to_owned(), form.text().to_owned());
        Some(Edit { path, op, target, line: Some(line), column: Some(column), code, ..Edit::default() })
    }

    fn additions(&self, prefix: &str, name: &str, columns: &[Column]) -> Result<Vec<Edit>> {
        let map = |name| self.value_of(name).filter(|value| value.kind() == Kind::Map);
        let mut edits = Vec::new();
        if let Some(types) = map("columns") {
            edits.extend(self.edit(
                Op::Append,
                types,
                columns.iter().map(|new| format!(":{} :{}", new.name, new.kind)),
                "\n",
            ));
        }
        if let Some(defaults) = map("defaults") {
            let entries =
                columns.iter().filter_map(|new| Some(format!(":{} {}", new.name, new.default.as_ref()?.clojure)));
            edits.extend(self.edit(Op::Append, defaults, entries, "\n"));
        }

        let entity = self.entity(name)?;
        let has = |name: &str| {
            let keys = entity
                .children()
                .flat_map(|part| part.children().take(if entity.kind() == Kind::Vector { 1 } else { usize::MAX }));
            keys.filter_map(Form::keyword).any(|key| key.name == name)
        };
        if let Some(old) = columns.iter().find(|column| has(&column.name)) {
            bail!("it has the field {} already", old.name);
        }
        if entity.kind() == Kind::Vector {
            edits.extend(self.edit(Op::Append, entity, columns.iter().map(Column::malli), "\n"));
        } else {
            edits.extend(self.spec_additions(entity, prefix, columns)?);
        }
        Ok(edits)
    }

    /// The `[:map ...]` or `(s/keys ...)` that is named after the module, or else the only one.
    fn entity(&self, name: &str) -> Result<Form<'t>> {
        let is_entity = |form: &Form| match form.kind() {
            Kind::Vector => form.child(0).is_some_and(|first| first.is_keyword(":map")),
            _ => form.head().is_some_and(|head| head.name == "keys" && head.namespace.is_some()),
        };
        let found = self.definitions().filter_map(|form| Some((form.child(1)?, form.descendants().find(is_entity)?)));
        let found = Vec::from_iter(found);
        let letters = |name: &str| name.replace(['-', ':'], "").to_lowercase();
        let is_named =
            |defined: Form| [letters(name), letters(name) + "schema"].contains(&letters(defined.bare_text()));
        match (found.iter().find(|(defined, _)| is_named(*defined)), &found[..]) {
            (Some((_, entity)), _) | (None, [(_, entity)]) => Ok(*entity),
            _ => bail!("it defines no s/keys spec or Malli :map named after {name}"),
        }
    }

    fn spec_additions(&self, keys: Form<'t>, prefix: &str, columns: &[Column]) -> Result<Vec<Edit>> {
        let has = |options: [&str; 2]| keys.children().any(|form| options.iter().any(|option| form.is_keyword(option)));
        ensure!(
            has([":req-un", ":opt-un"]) || !has([":req", ":opt"]),
            "its keys are qualified (:req, :opt). Add the field with edit_forms, and generate a migration"
        );
        let alias = keys.head().and_then(|head| head.namespace).unwrap_or("s");
        let definition =
            self.definitions().find(|form| form.span().contains(&keys.span().start)).context("it changed")?;
        let specs = columns.iter().map(|new| {
            format!("({alias}/def :{prefix}/{} {})", new.name, new.spec().replace("(s/", &format!("({alias}/")))
        });
        let before = self.root.children().take_while(|form| form.span().start < definition.span().start).last();
        let mut edits = Vec::from_iter(match before {
            Some(before) => self.edit(Op::InsertAfter, before, specs, "\n"),
            None => self.edit(Op::InsertBefore, definition, specs, "\n"),
        });
        for (option, optional) in [(":req-un", false), (":opt-un", true)] {
            let names =
                columns.iter().filter(|new| new.optional == optional).map(|new| format!(":{prefix}/{}", new.name));
            let names = Vec::from_iter(names);
            edits.extend(match keys.option(option) {
                _ if names.is_empty() => None,
                Some(vector) => self.edit(Op::Append, vector, names, "\n"),
                None => self.edit(Op::Append, keys, [format!("{option} [{}]", names.join(" "))], ""),
            });
        }
        Ok(edits)
    }
}
