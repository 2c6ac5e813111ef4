//! Basilisp, which is Clojure on Python.

use super::Driver;

pub struct Basilisp;

impl Driver for Basilisp {
    fn needs_nudges(&self) -> bool {
        true
    }

    /// Its tests are collected and run by pytest.
    fn outside_tests(&self) -> Option<&'static str> {
        Some("basilisp test")
    }

    fn replaces_functions(&self) -> bool {
        false
    }
}
