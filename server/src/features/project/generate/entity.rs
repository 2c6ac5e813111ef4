//! The fields of an entity: checked, and spelt in Clojure and in SQL. No caller's text reaches a template unchecked.

use crate::text::shorten;
use anyhow::{Context, Result, bail, ensure};
use heck::ToKebabCase;
use minijinja::context;
use pillion_syntax::edn::Value;
use regex_lite::Regex;
use schemars::JsonSchema;
use serde::Deserialize;
use std::collections::HashSet;

const MOST_FIELDS: usize = 200;
/// PostgreSQL cuts longer names short.
const NAME_LIMIT: usize = 63;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Type {
    #[serde(alias = "text")]
    String,
    #[serde(alias = "integer", alias = "long")]
    Int,
    Decimal,
    #[serde(alias = "bool")]
    Boolean,
    Uuid,
    Date,
    #[serde(alias = "inst", alias = "timestamp")]
    Instant,
    Enum,
}

#[derive(Deserialize, JsonSchema)]
pub struct Field {
    name: String,
    r#type: Type,
    #[serde(default)]
    optional: bool,
    #[serde(default)]
    unique: bool,
    default: Option<String>,
    /// Of an enum
    #[serde(default)]
    values: Vec<String>,
}

/// One value in both languages.
#[derive(Clone)]
pub struct Literal {
    pub clojure: String,
    sql: String,
}

pub struct Column {
    /// In kebab case.
    pub name: String,
    /// The name of its type.
    pub kind: String,
    pub optional: bool,
    pub unique: bool,
    pub default: Option<Literal>,
    spec: String,
    malli: String,
    sql_type: &'static str,
    example: Literal,
}

/// `dueDate` and `due_date` become `due-date`.
pub fn kebab(name: &str) -> Result<String> {
    let is_plain = name.starts_with(|c: char| c.is_ascii_alphabetic())
        && name.chars().all(|c| c.is_ascii_alphanumeric() || matches!(c, '-' | '_' | ' '));
    let shown = shorten(name, 80);
    ensure!(is_plain, "{shown:?} is no name: use ASCII letters, digits and dashes, starting with a letter");
    Some(name.to_kebab_case())
        .filter(|name| name.len() <= NAME_LIMIT)
        .with_context(|| format!("{shown} is over {NAME_LIMIT} characters"))
}

pub fn table_name(name: &str) -> Result<String> {
    Ok(kebab(name.trim())?.replace('-', "_"))
}

pub fn columns(fields: &[Field]) -> Result<Vec<Column>> {
    ensure!(fields.len() <= MOST_FIELDS, "an entity takes at most {MOST_FIELDS} fields");
    let mut names = HashSet::new();
    let column = |field: &Field| {
        let column = Column::of(field).with_context(|| format!("the field {}", shorten(&field.name, 80)))?;
        ensure!(column.name != "id", "leave out the field id: every entity has one, a UUID");
        ensure!(names.insert(column.name.clone()), "the field {} comes twice", column.name);
        Ok(column)
    };
    fields.iter().map(column).collect()
}

impl Column {
    fn of(field: &Field) -> Result<Self> {
        let values = field.values.iter().map(|value| enum_value(value)).collect::<Result<Vec<_>>>()?;
        ensure!(
            values.is_empty() != (field.r#type == Type::Enum),
            "an enum needs `values`, and no other type takes them"
        );
        ensure!(HashSet::<&str>::from_iter(values.iter().copied()).len() == values.len(), "a value comes twice");
        let name = kebab(field.name.trim().trim_start_matches(':'))?;
        let keywords = Vec::from_iter(values.iter().map(|value| format!(":{value}"))).join(" ");
        let (choice, malli_choice) = (format!("#{{{keywords}}}"), format!("[:enum {keywords}]"));
        let (spec, malli, sql_type, example) = match field.r#type {
            Type::String => ("string?", ":string", "TEXT", name.as_str()),
            Type::Int => ("int?", ":int", "BIGINT", "42"),
            Type::Decimal => ("decimal?", "decimal?", "NUMERIC", "19.95"),
            Type::Boolean => ("boolean?", ":boolean", "BOOLEAN", "true"),
            Type::Uuid => ("uuid?", ":uuid", "UUID", "00000000-0000-4000-8000-000000000002"),
            Type::Date => (
                "#(instance? java.time.LocalDate %)",
                "[:fn {:error/message \"should be a LocalDate\"} #(instance? java.time.LocalDate %)]",
                "DATE",
                "2020-01-31",
            ),
            Type::Instant => ("inst?", "inst?", "TIMESTAMP WITH TIME ZONE", "2020-01-31T12:00:00Z"),
            Type::Enum => (choice.as_str(), malli_choice.as_str(), "TEXT", values[0]),
        };
        let default = field.default.as_ref().map(|text| {
            literal(field.r#type, &values, text)
                .with_context(|| format!("the default {:?} is not a value such as {example}", shorten(text, 80)))
        });
        Ok(Self {
            kind: format!("{:?}", field.r#type).to_lowercase(),
            optional: field.optional,
            unique: field.unique,
            default: default.transpose()?,
            spec: spec.to_owned(),
            malli: malli.to_owned(),
            sql_type,
            example: literal(field.r#type, &values, example)?,
            name,
        })
    }

    pub fn spec(&self) -> String {
        if self.optional { format!("(s/nilable {})", self.spec) } else { self.spec.clone() }
    }

    /// An entry of a `:map` schema.
    pub fn malli(&self) -> String {
        let Self { name, malli, .. } = self;
        if self.optional {
            format!("[:{name} {{:optional true}} [:maybe {malli}]]")
        } else {
            format!("[:{name} {malli}]")
        }
    }

    pub fn context(&self) -> minijinja::Value {
        let default = |spell: fn(&Literal) -> &str| self.default.as_ref().map_or("", spell).to_owned();
        context! {
            name => self.name.as_str(),
            column => self.name.replace('-', "_"),
            type => self.kind.as_str(),
            optional => self.optional,
            unique => self.unique,
            spec => self.spec(),
            malli => self.malli(),
            sql_type => self.sql_type,
            default => default(|literal| &literal.clojure),
            sql_default => default(|literal| &literal.sql),
            example => self.example.clojure.as_str(),
        }
    }
}

fn enum_value(value: &str) -> Result<&str> {
    let value = value.trim().trim_start_matches(':');
    let is_plain = value.chars().all(|c| c.is_alphanumeric() || matches!(c, '-' | '_')) && !value.contains("--");
    ensure!(is_plain && !value.is_empty(), "the value {:?} must be letters, digits and dashes", shorten(value, 80));
    Ok(value)
}

fn literal(kind: Type, values: &[&str], text: &str) -> Result<Literal> {
    let quoted = |text: &str| format!("'{}'", text.replace('\'', "''"));
    let fitting = |pattern: &str| Some(text).filter(|text| Regex::new(pattern).is_ok_and(|regex| regex.is_match(text)));
    let (clojure, sql) = match kind {
        Type::String if text.contains("--") || text.contains(char::is_control) => {
            bail!("Migratus would take `--` for a comment and change line breaks")
        }
        Type::String => (Value::from(text).to_string(), quoted(text)),
        Type::Int => text.parse::<i64>().map(|number| (number.to_string(), number.to_string()))?,
        Type::Decimal => {
            let number = fitting(r"^-?\d+(\.\d+)?M?$").context("it is no decimal")?.trim_end_matches('M');
            (format!("{number}M"), number.to_owned())
        }
        Type::Boolean => text.parse::<bool>().map(|_| (text.to_owned(), text.to_uppercase()))?,
        Type::Uuid => {
            let uuid =
                fitting(r"(?i)^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$").context("it is no UUID")?.to_lowercase();
            (format!("#uuid \"{uuid}\""), quoted(&uuid))
        }
        Type::Date => {
            let date = text.parse::<jiff::civil::Date>()?.to_string();
            (format!("(java.time.LocalDate/parse \"{date}\")"), quoted(&date))
        }
        Type::Instant => {
            let instant = text.parse::<jiff::Timestamp>()?.to_string();
            (format!("(java.time.Instant/parse \"{instant}\")"), quoted(&instant))
        }
        Type::Enum => {
            let value =
                values.iter().find(|value| **value == text.trim_start_matches(':')).context("it is not in `values`")?;
            (format!(":{value}"), quoted(value))
        }
    };
    Ok(Literal { clojure, sql })
}
