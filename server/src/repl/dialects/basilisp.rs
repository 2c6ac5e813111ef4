//! Basilisp, which is Clojure on Python.

use super::Driver;

pub struct Basilisp;

impl Driver for Basilisp {
    /// Its tests are collected and run by pytest, outside the REPL.
    fn test_library(&self) -> Option<&'static str> {
        None
    }
}
