//! The tools, one a file, and the lists that put them in toolsets.

mod declaration;
mod gate;
pub mod journal;
mod services;

mod balance_brackets;
mod clojuredocs;
mod edit_forms;
mod eval;
mod get_session_info;
mod get_var;
mod interrupt;
mod lint;
mod list_namespaces;
mod load_namespace;
mod ns_publics;
mod output_log;
mod run_tests;
mod search;
mod symbol_info;
mod trace;

mod project;
mod terminal;

pub use declaration::{Answer, Declaration, Effect, Tool, declare};
pub use gate::{Call, Gate, TEST_TIME, Trial, WIND_UP};
pub use services::Services;

use clap::ValueEnum;
use serde::{Deserialize, Serialize};
use std::fmt;

/// What an agent is told at the handshake.
pub const INSTRUCTIONS: &str = include_str!("instructions.txt").trim_ascii_end();

const CLOJURE: &[Declaration] = &[
    declare::<eval::Eval>(),
    declare::<interrupt::Interrupt>(),
    declare::<get_var::GetVar>(),
    declare::<load_namespace::LoadNamespace>(),
    declare::<run_tests::RunTests>(),
    declare::<trace::Trace>(),
    declare::<get_session_info::GetSessionInfo>(),
    declare::<list_namespaces::ListNamespaces>(),
    declare::<ns_publics::NsPublics>(),
    declare::<symbol_info::SymbolInfo>(),
    declare::<search::Search>(),
    declare::<clojuredocs::Clojuredocs>(),
    declare::<output_log::OutputLog>(),
    declare::<balance_brackets::BalanceBrackets>(),
    declare::<lint::Lint>(),
    declare::<edit_forms::EditForms>(),
];

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Toolset {
    /// Evaluation, look-ups, bracket repair and edits; always on
    Clojure,
    /// Error explanations, module maps, code generation and database queries
    Project,
    /// REPLs of other languages in tmux
    Terminal,
    /// Functions in the REPL that carry :pillion/tool
    Custom,
}

impl Toolset {
    pub fn tools(self) -> &'static [Declaration] {
        match self {
            Self::Clojure => CLOJURE,
            Self::Project => project::TOOLS,
            Self::Terminal => terminal::TOOLS,
            Self::Custom => &[],
        }
    }
}

/// The toolset that has a built-in tool of this name, whether or not it is switched on.
fn toolset_of(name: &str) -> Option<Toolset> {
    Toolset::value_variants().iter().copied().find(|toolset| toolset.tools().iter().any(|tool| tool.name == name))
}

impl fmt::Display for Toolset {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::Clojure => "clojure",
            Self::Project => "project",
            Self::Terminal => "terminal",
            Self::Custom => "custom",
        })
    }
}
