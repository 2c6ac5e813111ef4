//! nbb: ClojureScript interpreted on Node.js, on one thread and with one state for all sessions.

use super::{Driver, Form, Plan, require_again};
use pillion_nrepl::Request;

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
    fn script(&self, call: String) -> Request {
        ascii(format!("(pillion.runtime/answer {call})"))
    }

    fn form(&self, form: &Form) -> Plan {
        if form.loads_code() {
            Plan::Bare(Request::eval(form.code).with("ns", form.ns))
        } else {
            Plan::Reported(ascii(format!("(pillion.runtime/run {})", form.options())))
        }
    }

    fn unwrap(&self, printed: &str) -> Option<String> {
        let awaited = printed.strip_prefix("#<Promise ").and_then(|rest| rest.strip_suffix('>'));
        serde_json::from_str(awaited.unwrap_or(printed)).ok()
    }

    fn shares_namespace(&self) -> bool {
        true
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
