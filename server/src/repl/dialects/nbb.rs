//! nbb: ClojureScript interpreted on Node.js, on one thread and with one state for all sessions.

use super::{Driver, Form, Plan, require_again};
use pillion_nrepl::Request;
use pillion_syntax::edn;

pub struct Nbb;

/// nbb hangs on a long request that is not ASCII. Such characters stand only in our string literals.
fn ascii(code: String) -> Request {
    let escape = |unit: u16| match u8::try_from(unit) {
        Ok(byte) if byte.is_ascii() => char::from(byte).to_string(),
        _ => format!("\\u{unit:04x}"),
    };
    Request::eval(if code.is_ascii() { code } else { code.encode_utf16().map(escape).collect() })
}

impl Driver for Nbb {
    fn is_javascript(&self) -> bool {
        true
    }

    fn shares_last_values(&self) -> bool {
        true
    }

    fn script(&self, call: String) -> Request {
        ascii(format!("(pillion.runtime/answer {call})"))
    }

    fn form(&self, form: &Form) -> Plan {
        match self.shared_namespace(form.ns).filter(|_| form.loads_code()) {
            Some(enter) => Plan::Bare(Request::eval(format!("{enter} {}", form.code))),
            None => Plan::Reported(ascii(format!("(pillion.runtime/run {})", form.options()))),
        }
    }

    fn unwrap(&self, printed: &str) -> Option<String> {
        let awaited = printed.strip_prefix("#<Promise ").and_then(|rest| rest.strip_suffix('>'));
        serde_json::from_str(awaited.unwrap_or(printed)).ok()
    }

    /// Its server passes over both a request's `ns` and `in-ns`.
    fn shared_namespace(&self, ns: &str) -> Option<String> {
        edn::Value::symbol(ns).ok().map(|ns| format!("(ns {ns})"))
    }

    fn load_code(&self, ns: &str, _file: &str) -> String {
        require_again(ns)
    }

    fn test_library(&self) -> Option<&'static str> {
        Some("cljs.test")
    }

    fn when_abandoned(&self) -> &'static str {
        "If it is an endless loop, nbb answers nobody until the person restarts it."
    }
}
