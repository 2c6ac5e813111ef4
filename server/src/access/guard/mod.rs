//! The guard of the `readonly` and `restricted` modes, with their policy file and audit log.

pub mod audit;
mod policy;

use super::Mode;
use crate::workspace::Workspace;
use anyhow::{Context, Result, ensure};
use audit::Audit;
use policy::Policy;
use std::path::{Path, PathBuf};
use std::time::Duration;

#[derive(Default)]
pub struct Guard {
    policy: Policy,
    policy_file: Option<PathBuf>,
    audit: Option<Audit>,
}

impl Guard {
    /// Reads the policy file, once: a later change to it has no effect on this process.
    pub fn load(workspace: &Workspace, mode: Mode, policy: Option<&Path>) -> Result<Self> {
        let Some(given) = policy else {
            ensure!(mode != Mode::Restricted, "the `restricted` mode needs a policy file: add `--config POLICY.edn`");
            return Ok(Self::default());
        };
        let in_file = || format!("the policy file {}", given.display());
        let file = dunce::canonicalize(given).with_context(in_file)?;
        let policy = Policy::parse(&workspace.read(&file)?).with_context(in_file)?;
        ensure!(
            mode != Mode::Restricted || policy.allowed.is_some(),
            "{} has no :allowed-forms, which the `restricted` mode needs",
            in_file()
        );
        let log = match &policy.log_path {
            Some(path) => workspace.root().join(path),
            None => workspace.state_folder()?.join("audit.jsonl"),
        };
        let audit = Audit::open(&log, policy.log_all)?;
        ensure!(audit.path() != file, "{} names itself as :log-path", in_file());
        Ok(Self { policy, policy_file: Some(file), audit: Some(audit) })
    }

    /// Canonical. No tool may write it.
    pub fn policy_file(&self) -> Option<&Path> {
        self.policy_file.as_deref()
    }

    /// Canonical. No tool may write it.
    pub fn audit_log(&self) -> Option<&Path> {
        self.audit.as_ref().map(Audit::path)
    }

    /// The time that a call in `mode` gets when it asks for `wanted`.
    pub fn timeout(&self, mode: Mode, wanted: Duration) -> Duration {
        self.policy.max_timeout.filter(|_| mode.is_guarded()).map_or(wanted, |most| most.min(wanted))
    }
}
