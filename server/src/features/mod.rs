//! What the tools do. Each feature takes the services that it needs, and knows no way in.

pub mod brackets;
pub mod clojuredocs;
pub mod custom;
pub mod edit;
pub mod guard;
pub mod lint;
pub mod listing;
pub mod lookup;
pub mod project;
pub mod refactor;
pub mod reload;
pub mod terminal;
pub mod testing;
pub mod trace;
