//! The policy file: an EDN map that says what `restricted` allows, and how both guarded modes are limited and logged.

use crate::text::shorten;
use anyhow::{Result, anyhow, bail};
use pillion_syntax::edn::Value;
use pillion_syntax::form::{Form, Kind, Tree};
use pillion_syntax::position::Position;
use pillion_syntax::reader::Readers;
use std::collections::BTreeSet;
use std::path::PathBuf;
use std::time::Duration;

const KEYS: &str = ":allowed-forms, :max-timeout-ms, :log-all-evals and :log-path";

#[derive(Debug, PartialEq)]
pub struct Policy {
    /// Full names, but without the `clojure.core/` of those that have it.
    pub allowed: Option<BTreeSet<String>>,
    pub max_timeout: Option<Duration>,
    pub log_all: bool,
    pub log_path: Option<PathBuf>,
}

impl Default for Policy {
    fn default() -> Self {
        Self { allowed: None, max_timeout: None, log_all: true, log_path: None }
    }
}

impl Policy {
    pub fn parse(text: &str) -> Result<Self> {
        let tree = Tree::read(text, Readers::Cljc)?;
        Value::from_tree(&tree)?;
        let map = tree.forms().next().unwrap_or(tree.root());
        if map.kind() != Kind::Map {
            bail!(fault(map, &format!("the policy must be a map with the keys {KEYS}")));
        }
        let mut policy = Self::default();
        for (key, form) in map.pairs() {
            let value = Value::from_form(form)?;
            let must_be = |what: &str| fault(form, &format!("{} must be {what}", key.bare_text()));
            match key.bare_text() {
                ":allowed-forms" => {
                    value.as_items().ok_or_else(|| must_be("a vector of names"))?;
                    let items =
                        if form.kind() == Kind::Quote { Err(must_be("written without a quote")) } else { Ok(form) };
                    policy.allowed = Some(items?.children().map(allowed_name).collect::<Result<_>>()?);
                }
                ":max-timeout-ms" => {
                    let ms =
                        value.as_integer().filter(|ms| *ms > 0).ok_or_else(|| must_be("a whole number above 0"))?;
                    policy.max_timeout = Some(Duration::from_millis(ms.unsigned_abs()));
                }
                ":log-all-evals" => policy.log_all = value.as_bool().ok_or_else(|| must_be("true or false"))?,
                ":log-path" => {
                    let path = value.as_str().filter(|path| !path.trim().is_empty());
                    policy.log_path = Some(path.ok_or_else(|| must_be("a file's path, as a string"))?.into());
                }
                other => bail!(fault(key, &format!("unknown key {}; the keys are {KEYS}", shorten(other, 60)))),
            }
        }
        Ok(policy)
    }
}

fn allowed_name(form: Form) -> Result<String> {
    let value = Value::from_form(form)?;
    let name = value.as_str().or(value.as_symbol()).map(str::trim).filter(|name| Value::symbol(name).is_ok());
    let not_a_name = || format!("{} is not a name such as \"count\" or \"my.app/stats\"", shorten(form.text(), 60));
    let name = name.ok_or_else(|| fault(form, &not_a_name()))?;
    Ok(name.strip_prefix("clojure.core/").unwrap_or(name).to_owned())
}

fn fault(form: Form, problem: &str) -> anyhow::Error {
    anyhow!("{}: {problem}", Position::of(form.source(), form.span().start))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_policy_reads_the_same_however_it_is_saved() {
        let text = "; note\n{:allowed-forms [\"clojure.core/deref\"] ; note\n :max-timeout-ms 3000}";
        let policy = Policy::parse(text).unwrap();
        assert!(policy.allowed.as_ref().unwrap().contains("deref"));
        assert_eq!(policy.max_timeout, Some(Duration::from_secs(3)));
        assert_eq!(Policy::parse(&format!("\u{feff}{}\r\n ", text.replace('\n', "\r\n"))).unwrap(), policy);
    }

    #[test]
    fn a_bad_policy_is_named_with_its_place() {
        for (text, message) in [
            ("{:allowed-forms []\n :max-timeout 3}", "line 2, column 2: unknown key :max-timeout;"),
            ("{:allowed-forms \"count\"}", "line 1, column 17: :allowed-forms must be a vector"),
            ("{:allowed-forms '[count]}", "line 1, column 17: :allowed-forms must be written without"),
            ("{:allowed-forms [\"count keys\"]}", "line 1, column 18: \"count keys\" is not a name"),
            ("{:max-timeout-ms 0}", "line 1, column 18: :max-timeout-ms must be a whole number"),
            ("{:log-all-evals \"no\"}", "line 1, column 17: :log-all-evals must be true or false"),
            ("{:log-path #=(str)}", "line 1, column 12: #=(str) is code"),
            ("{:log-path \"a\" :log-path \"b\"}", "line 1, column 16: duplicate key"),
            ("{:allowed-forms [\"count\"}", "line 1, column 25: `}` does not match"),
            ("{} {}", "line 1, column 4: a second value"),
            ("[]", "line 1, column 1: the policy must be a map"),
            ("", "line 1, column 1: there is no value"),
        ] {
            let error = Policy::parse(text).unwrap_err().to_string();
            assert!(error.starts_with(message), "{text}: {error}");
        }
    }
}
