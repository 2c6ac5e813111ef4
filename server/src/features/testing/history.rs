//! How each test did when it last ran at one REPL.

use super::choice::{Trial, What};
use std::collections::HashMap;

#[derive(Default)]
pub struct History {
    /// The print that each had when it last passed.
    passed: HashMap<What, u64>,
    /// Why each failed, by the name of the test, or of the namespace if no one test is to blame.
    pub causes: HashMap<String, String>,
}

/// Whether a failure under this `name` is one of the trial.
fn concerns(what: &What, name: &str) -> bool {
    let namespace_of = |name: &'_ str| name.split('/').next().unwrap_or_default().to_owned();
    match what {
        What::Load(_) => false,
        What::Test(test) => test == name || namespace_of(test) == name,
        What::Namespace(ns) => *ns == namespace_of(name),
    }
}

impl History {
    pub fn has_passed(&self, trial: &Trial) -> bool {
        self.passed.get(&trial.what) == Some(&trial.print) && !self.has_failed(trial)
    }

    pub fn has_failed(&self, trial: &Trial) -> bool {
        self.causes.keys().any(|name| concerns(&trial.what, name))
    }

    /// Notes the `trials` that ran to their end, and the failures of the run.
    pub fn note<'t>(&mut self, trials: impl Iterator<Item = &'t Trial>, causes: HashMap<String, String>) {
        let trials = Vec::from_iter(trials);
        self.causes.retain(|name, _| !trials.iter().any(|trial| concerns(&trial.what, name)));
        self.causes.extend(causes);
        for trial in trials {
            match self.has_failed(trial) {
                true => self.passed.remove(&trial.what),
                false => self.passed.insert(trial.what.clone(), trial.print),
            };
        }
    }
}
