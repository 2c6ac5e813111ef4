//! Clojure that the server runs in a REPL, and its arguments as data.

use serde_json::Value;
use std::fmt::Write;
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
        let mut call = format!("{{:script \"{}\" :args ", self.key.get_or_init(|| fingerprint(self.source)));
        write_edn(args, &mut call);
        if with_source {
            call += " :source ";
            write_string(self.source, &mut call);
        }
        call + "}"
    }
}

pub(super) fn fingerprint(source: &str) -> String {
    let mut hasher = DefaultHasher::new();
    source.hash(&mut hasher);
    format!("{:x}", hasher.finish())
}

/// `value` as a Clojure literal that holds no symbol or list, so that evaluating it runs nothing.
pub fn edn(value: &Value) -> String {
    let mut text = String::new();
    write_edn(value, &mut text);
    text
}

fn write_edn(value: &Value, out: &mut String) {
    match value {
        Value::Null => *out += "nil",
        Value::Bool(_) | Value::Number(_) => drop(write!(out, "{value}")),
        Value::String(text) => write_string(text, out),
        Value::Array(items) => {
            out.push('[');
            for item in items {
                write_edn(item, out);
                out.push(' ');
            }
            out.push(']');
        }
        Value::Object(fields) => {
            out.push('{');
            for (key, item) in fields {
                match pillion_syntax::edn::Value::keyword(key) {
                    Ok(keyword) => drop(write!(out, "{keyword}")),
                    Err(_) => write_string(key, out),
                }
                out.push(' ');
                write_edn(item, out);
                out.push(' ');
            }
            out.push('}');
        }
    }
}

fn write_string(text: &str, out: &mut String) {
    // A raw CR would come out of the REPL's line-numbering reader as LF.
    let _ = write!(out, "\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\"").replace('\r', "\\r"));
}
