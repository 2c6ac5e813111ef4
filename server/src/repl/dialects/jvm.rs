//! Clojure on the JVM. nREPL's own hooks call the runtime, so a form goes unwrapped, in one round trip.

use super::{Driver, Form, Plan, Stopping};
use pillion_nrepl::Request;

pub struct Jvm;

fn hooked(request: Request, evaluate: &str, print: &str) -> Request {
    request
        .with("eval", evaluate)
        .with("nrepl.middleware.print/print", print)
        .with("nrepl.middleware.caught/caught", "pillion.runtime/caught")
        .with("nrepl.middleware.caught/print?", 1)
}

impl Driver for Jvm {
    fn runtime(&self) -> &'static str {
        concat!(
            include_str!("../clj/runtime.cljc"),
            include_str!("../clj/scripts.cljc"),
            include_str!("../clj/advice.cljc"),
            include_str!("../clj/violations.clj"),
            include_str!("../clj/socket.clj"),
            include_str!("../clj/jvm.clj")
        )
    }

    fn stopping(&self) -> Stopping {
        Stopping::Thread
    }

    fn is_jvm(&self) -> bool {
        true
    }

    fn keeps_sessions(&self) -> bool {
        true
    }

    fn script(&self, call: String) -> Request {
        hooked(Request::eval(call), "pillion.runtime/run-script", "pillion.runtime/write-text")
    }

    fn on_connect(&self) -> Option<Request> {
        Some(Request::eval("(pillion.runtime/connected!)").with("eval", "pillion.runtime/evaluate"))
    }

    fn form(&self, form: &Form) -> Plan {
        let past_first = |number: usize| (number > 1).then_some(number);
        let request = hooked(Request::eval(form.code), "pillion.runtime/evaluate", "pillion.runtime/write-report")
            .with("ns", form.ns)
            .with_some("line", past_first(form.position.line))
            .with_some("column", past_first(form.position.column))
            .with("pillion-items", form.items)
            .with("pillion-limit", form.limit)
            .with_some("pillion-stdin", form.stdin.filter(|_| form.is_first))
            .with_some("pillion-reads", form.stdin.map(|_| 1));
        Plan::Request(request)
    }

    /// A request is one form, the hooks flush its output first, and the session's thread takes requests in order.
    fn ends_at_value(&self) -> bool {
        true
    }

    fn unwrap(&self, printed: &str) -> Option<String> {
        Some(printed.to_owned())
    }
}
