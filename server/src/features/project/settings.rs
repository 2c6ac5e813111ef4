//! `.pillion.edn`: what is particular to a project. It is read at each call, and nothing in it is a permission.

use crate::workspace::Workspace;
use anyhow::{Context, Result, bail, ensure};
use pillion_syntax::edn::{self, Value};

const FILE: &str = ".pillion.edn";
const KEYS: &str = ":base-ns, :source-path, :test-path, :schema, :templates, :modules, :guidelines, :datasource, :honeysql, :migrations";

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum SchemaLibrary {
    Malli,
    Spec,
}

#[derive(Default)]
pub struct Settings {
    pub base_ns: Option<String>,
    pub source_path: Option<String>,
    pub test_path: Option<String>,
    pub schema: Option<SchemaLibrary>,
    pub templates: Option<String>,
    pub modules: Vec<String>,
    pub guidelines: Vec<String>,
    pub datasource: Option<String>,
    /// The options of HoneySQL's `format`.
    pub honeysql: Option<Value>,
    pub migrations: Migrations,
}

#[derive(Default)]
pub struct Migrations {
    pub path: Option<String>,
    pub up: Option<String>,
    pub status: Option<String>,
    /// The var whose value `up` and `status` are called with.
    pub config: Option<String>,
}

impl Settings {
    /// The defaults when there is no file.
    pub fn read(workspace: &Workspace) -> Result<Self> {
        let path = workspace.resolve(FILE)?;
        if !path.exists() {
            return Ok(Self::default());
        }
        Self::parse(&workspace.read(&path)?).context(FILE)
    }

    fn parse(text: &str) -> Result<Self> {
        let mut settings = Self::default();
        match edn::read_all(text)?.as_slice() {
            [] => {}
            [map] => each_entry(map, |key, value| settings.set(key, value))?,
            _ => bail!("it must hold one map"),
        }
        Ok(settings)
    }

    fn set(&mut self, key: &str, value: &Value) -> Result<()> {
        match key {
            "base-ns" => self.base_ns = Some(namespace(value)?),
            "source-path" => self.source_path = Some(path(value)?),
            "test-path" => self.test_path = Some(path(value)?),
            "templates" => self.templates = Some(path(value)?),
            "modules" => self.modules = several(value, namespace)?,
            "guidelines" => self.guidelines = several(value, path)?,
            "datasource" => self.datasource = Some(var(value)?),
            "honeysql" => self.honeysql = Some(value.as_map().map(|_| value.clone()).context("expected a map")?),
            "migrations" => each_entry(value, |key, value| self.migrations.set(key, value))?,
            "schema" => match value.as_keyword() {
                Some("malli") => self.schema = Some(SchemaLibrary::Malli),
                Some("spec") => self.schema = Some(SchemaLibrary::Spec),
                _ => bail!("expected :malli or :spec, not {value}"),
            },
            _ => bail!("there is no such setting, and none grants a permission. The settings are {KEYS}"),
        }
        Ok(())
    }
}

impl Migrations {
    fn set(&mut self, key: &str, value: &Value) -> Result<()> {
        match key {
            "path" => self.path = Some(path(value)?),
            "up" => self.up = Some(var(value)?),
            "status" => self.status = Some(var(value)?),
            "config" => self.config = Some(var(value)?),
            _ => bail!("there is no such setting. The settings are :path, :up, :status, :config"),
        }
        Ok(())
    }
}

/// What to say when a tool needs a setting that is not there. Agents cannot write the file.
pub fn missing(what: &str, example: &str) -> String {
    format!("{FILE} names no {what}. Ask the person to add one there, as in {example}")
}

fn each_entry(map: &Value, mut set: impl FnMut(&str, &Value) -> Result<()>) -> Result<()> {
    map.as_map().context("expected a map")?.iter().filter(|(_, value)| *value != Value::Nil).try_for_each(
        |(key, value)| {
            set(key.as_keyword().with_context(|| format!("the key {key} is not a keyword"))?, value)
                .with_context(|| key.to_string())
        },
    )
}

fn several(value: &Value, read: fn(&Value) -> Result<String>) -> Result<Vec<String>> {
    value.as_items().with_context(|| format!("expected a vector, not {value}"))?.iter().map(read).collect()
}

fn path(value: &Value) -> Result<String> {
    let text = value.as_str().filter(|text| !text.is_empty());
    Ok(text.with_context(|| format!("expected a path in a string, not {value}"))?.trim_end_matches('/').to_owned())
}

/// A symbol, which may be quoted or in a string.
fn symbol(value: &Value) -> Result<String> {
    let value = super::live::unquoted(value);
    let text = value.as_symbol().or(value.as_str()).with_context(|| format!("expected a symbol, not {value}"))?;
    Ok(Value::symbol(text)?.to_string())
}

fn namespace(value: &Value) -> Result<String> {
    let name = symbol(value)?;
    ensure!(!name.contains('/') && !name.split('.').any(str::is_empty), "expected a namespace, not {name}");
    Ok(name)
}

fn var(value: &Value) -> Result<String> {
    let name = symbol(value)?;
    ensure!(name.contains('/'), "expected a var with its namespace, as in my.app.db/{name}");
    Ok(name)
}
