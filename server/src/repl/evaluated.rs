//! What a REPL did with an agent's code, as events and an outcome. The words for it are chosen by whoever asked.

use super::exchange::Halt;
use super::report::Failure;
use super::transcript::Transcript;

pub struct Evaluated {
    /// What was printed and returned, in order.
    pub events: Transcript,
    pub outcome: Outcome,
    /// How many forms did not run because one before them failed.
    pub not_run: usize,
    /// The latest value that was too large to show whole.
    pub cut: Option<Cut>,
    /// Why the session is a new one, if it replaces another.
    pub rebuilt: Option<Rebuilt>,
    pub started_in: String,
    pub ended_in: String,
}

pub enum Outcome {
    /// Every form ran.
    Done,
    Threw(Failure),
    /// The code itself took away the namespace that it ran in.
    NamespaceGone,
    Halted(Halt),
}

#[derive(Clone, Copy)]
pub enum Cut {
    LastValue,
    EarlierValue,
}

#[derive(Clone, Copy)]
pub enum Rebuilt {
    SameRepl,
    NewRepl,
    /// The page of a build was reloaded, or another took its place.
    NewRuntime,
}

/// The namespace to evaluate in does not exist. Nothing was run.
#[derive(Debug)]
pub struct NoNamespace(pub String);

impl std::fmt::Display for NoNamespace {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "the namespace {} is not loaded, so nothing was run. list_namespaces shows what there is.", self.0)
    }
}

impl std::error::Error for NoNamespace {}

impl Evaluated {
    /// Why it did not run to its end, in the usual words.
    pub fn problem(&self, repl: &super::Repl) -> Option<String> {
        match &self.outcome {
            Outcome::Done => None,
            Outcome::Threw(failure) => Some(failure.describe(repl)),
            Outcome::NamespaceGone => Some(format!("the namespace {} is gone", self.ended_in)),
            Outcome::Halted(halt) => Some(halt.to_string()),
        }
    }
}
