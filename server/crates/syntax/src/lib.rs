//! Clojure text in, text out. Nothing here does I/O or knows a protocol.
//!
//! The lexer alone decides whether text reads. Every tree comes from tree-sitter, behind [`form::Form`].

pub mod edit;
pub mod edn;
pub mod form;
pub mod lexer;
pub mod lint;
pub mod outline;
pub mod position;
pub mod reader;
pub mod repair;
pub mod scope;
