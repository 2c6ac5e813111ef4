//! Babashka. Its own server ignored printers and interrupts; from 1.13.221 it runs nREPL's.

use super::{Driver, Form, Plan, Stopping, hosted_runtime};
use crate::repl::script::{Script, edn};
use pillion_nrepl::Request;
use serde_json::json;

pub struct Babashka;

static ENDS_WITHIN: Script = Script::new("ends-within?");

impl Driver for Babashka {
    fn runtime(&self) -> &'static str {
        hosted_runtime!(include_str!("../clj/babashka.clj"))
    }

    fn feature(&self) -> &'static str {
        "bb"
    }

    /// Its newer server reads a request without the feature `:bb`.
    fn bare(&self, form: &str) -> Request {
        Request::eval(format!("(load-string {})", edn(&json!(form))))
    }

    fn install(&self, source: &str) -> Request {
        self.bare(source)
    }

    fn script(&self, call: String) -> Request {
        Request::eval(format!("(pillion.runtime/watched pillion.runtime/answer {call})"))
    }

    fn form(&self, form: &Form) -> Plan {
        Plan::Request(Request::eval(format!("(pillion.runtime/watched pillion.runtime/run {})", form.options())))
    }

    fn needs_nudges(&self) -> bool {
        true
    }

    fn task_runner(&self) -> Option<&'static str> {
        Some("babashka.tasks/run")
    }

    fn stopping(&self) -> Stopping {
        Stopping::Asked(&ENDS_WITHIN)
    }
}
