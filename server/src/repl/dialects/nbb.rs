//! nbb: ClojureScript interpreted on Node.js, on one thread and with one state for all sessions.

use super::{Driver, Form, Plan, hosted_runtime};
use crate::repl::script::edn;
use pillion_nrepl::Request;
use serde_json::json;
use std::hash::{BuildHasher, RandomState};

pub struct Nbb;

const QUIETLY: &str = include_str!("../clj/quietly.cljs");

/// nbb hangs on a long request that is not ASCII. Such characters stand only in our string literals.
fn ascii(code: String) -> Request {
    let escape = |unit: u16| match u8::try_from(unit) {
        Ok(byte) if byte.is_ascii() => char::from(byte).to_string(),
        _ => format!("\\u{unit:04x}"),
    };
    Request::eval(if code.is_ascii() { code } else { code.encode_utf16().map(escape).collect() })
}

/// Waits for the promise that `hold` makes of an id, and then sends what was held: see nbb.cljs.
fn awaiting(hold: impl FnOnce(u32) -> String) -> Request {
    let id = RandomState::new().hash_one(()) as u32;
    ascii(format!("(nbb.core/await {}) (pillion.runtime/release {id})", hold(id)))
}

impl Driver for Nbb {
    fn runtime(&self) -> &'static str {
        hosted_runtime!("(def quietly\n", include_str!("../clj/quietly.cljs"), ")", include_str!("../clj/nbb.cljs"))
    }

    fn is_javascript(&self) -> bool {
        true
    }

    fn feature(&self) -> &'static str {
        "cljs"
    }

    fn bare(&self, form: &str) -> Request {
        ascii(format!("({QUIETLY} [*1 *2 *3] {form}\n)"))
    }

    fn bare_value<'a>(&self, printed: &'a str) -> &'a str {
        printed.strip_circumfix("#<Promise ", '>').or(printed.strip_circumfix("#js [", ']')).unwrap_or(printed)
    }

    /// Evaluated directly, its `ns` form would move the person.
    fn install(&self, source: &str) -> Request {
        let source = edn(&json!(source));
        awaiting(|id| format!("(.then (nbb.core/load-string {source}) #((resolve 'pillion.runtime/hold) {id} %))"))
    }

    fn script(&self, call: String) -> Request {
        awaiting(|id| format!("(pillion.runtime/hold {id} (pillion.runtime/answer {call}))"))
    }

    fn form(&self, form: &Form) -> Plan {
        Plan::Request(awaiting(|id| format!("(pillion.runtime/hold {id} (pillion.runtime/run {}))", form.options())))
    }

    fn when_abandoned(&self) -> &'static str {
        "If it is an endless loop, nbb answers nobody until the person restarts it."
    }
}
