//! Clojure that the server runs in a REPL, and its arguments as data.

use pillion_syntax::edn::{self, Value as Edn};
use serde_json::Value;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::OnceLock;

/// One form that gives a function of one argument. A REPL compiles it once, in `pillion.runtime`.
/// The argument is a map with keyword keys; the result comes back as JSON.
pub struct Script {
    source: &'static str,
    key: OnceLock<String>,
}

impl Script {
    pub const fn new(source: &'static str) -> Self {
        Self { source, key: OnceLock::new() }
    }

    /// The argument of the runtime's `answer`.
    pub(super) fn call(&self, args: &Value, with_source: bool) -> String {
        let key = self.key.get_or_init(|| fingerprint(self.source));
        let source = if with_source { self.source.into() } else { Edn::Nil };
        format!("{{:script \"{key}\" :args {} :source {source}}}", data(args))
    }
}

pub(super) fn fingerprint(source: &str) -> String {
    let mut hasher = DefaultHasher::new();
    source.hash(&mut hasher);
    format!("{:x}", hasher.finish())
}

/// `value` as a Clojure literal that holds no symbol or list, so that evaluating it runs nothing.
pub fn edn(value: &Value) -> String {
    data(value).to_string()
}

fn data(value: &Value) -> Edn {
    match value {
        Value::Null => Edn::Nil,
        Value::Bool(truth) => Edn::Bool(*truth),
        Value::Number(number) => match number.as_i64() {
            Some(whole) => Edn::Integer(whole),
            None => edn::read(&number.to_string()).unwrap_or(Edn::Nil),
        },
        Value::String(text) => text.as_str().into(),
        Value::Array(items) => Edn::Vector(items.iter().map(data).collect()),
        Value::Object(fields) => {
            let key = |name: &str| Edn::keyword(name).unwrap_or_else(|_| name.into());
            Edn::Map(fields.iter().map(|(name, item)| (key(name), data(item))).collect())
        }
    }
}
