//! Clojure text to a tree and back. Nothing here does I/O, or knows what a form means.

pub mod edn;
pub mod form;
pub mod lexer;
mod literal;
pub mod position;
pub mod reader;
