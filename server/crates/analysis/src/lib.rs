//! What Clojure code means, as far as one file's text shows it. Nothing here does I/O, or expands or runs any code.

pub mod lint;
pub mod outline;
pub mod scope;
