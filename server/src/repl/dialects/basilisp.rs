//! Basilisp, which is Clojure on Python.

use super::{Driver, hosted_runtime};
use pillion_nrepl::Request;

pub struct Basilisp;

impl Driver for Basilisp {
    fn runtime(&self) -> &'static str {
        hosted_runtime!(include_str!("../clj/basilisp.lpy"))
    }

    fn on_session(&self) -> Option<Request> {
        Some(Request::eval("(pillion.runtime/send-at-once!)"))
    }

    /// Its tests are collected and run by pytest.
    fn outside_tests(&self) -> Option<&'static str> {
        Some("basilisp test")
    }

    fn replaces_functions(&self) -> bool {
        false
    }
}
