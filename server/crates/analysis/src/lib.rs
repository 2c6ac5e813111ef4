//! What Clojure code means. Nothing here does I/O or runs any code: other files come from a [`model::World`].

pub mod forms;
pub mod keywords;
pub mod lint;
mod macros;
pub mod model;
pub mod munge;
pub mod near;
pub mod node;
pub mod outline;
pub mod resolve;
pub mod scope;
