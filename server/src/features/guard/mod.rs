//! The guard of the `readonly` and `restricted` modes, with their policy file and audit log.

mod audit;
mod check;
mod code;
pub mod known;
mod names;
mod policy;
mod refusal;

pub use audit::Asked;
pub use refusal::Refused;

use crate::repl::Repl;
use crate::workspace::Workspace;
use crate::workspace::files::{self, Sort};
use crate::workspace::mode::Mode;
use anyhow::{Context, Result, bail, ensure};
use audit::Audit;
use check::Allowed;
use code::{Code, MAX_LENGTH};
use names::Names;
use pillion_syntax::edn::Value;
use pillion_syntax::position::Position;
use policy::Policy;
use refusal::{Refusal, Why};
use std::collections::BTreeSet;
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
        let policy = files::read(&file, Sort::Chosen).and_then(|text| Policy::parse(&text)).with_context(in_file)?;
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

    /// The policy file and the audit log, which no tool may write. Canonical.
    pub fn protected_files(&self) -> Vec<PathBuf> {
        self.policy_file.iter().cloned().chain(self.audit.iter().map(|audit| audit.path().to_owned())).collect()
    }

    /// The most time that a call in `mode` gets, if the policy says.
    pub fn time_cap(&self, mode: Mode) -> Option<Duration> {
        self.policy.max_timeout.filter(|_| mode.is_guarded())
    }

    /// The code to evaluate in `ns` in place of `text`, which must read. The error may be a [`Refused`].
    pub async fn clear(&self, mode: Mode, repl: &Repl, ns: &str, text: &str) -> Result<String> {
        static NOTHING: BTreeSet<String> = BTreeSet::new();
        if !repl.driver().is_jvm() {
            bail!(Refused { mode, place: None, why: Why::Dialect(repl.dialect.name()) });
        }
        if text.len() > MAX_LENGTH {
            bail!(Refused { mode, place: None, why: Why::TooLong });
        }
        let refused = |Refusal { at, why }| Refused { mode, place: Some(Position::of(text, at)), why };
        let code = Code::read(text).map_err(refused)?;
        let names = Names::ask(repl, ns, &code).await?;
        let allowed = match mode {
            Mode::Readonly => Allowed::PureReads,
            _ => Allowed::Listed(self.policy.allowed.as_ref().unwrap_or(&NOTHING)),
        };
        let forms = check::check(&code, &names, allowed).map_err(refused)?;
        Ok(Vec::from_iter(forms.iter().map(Value::to_string)).join("\n"))
    }

    /// Runs `work` and logs it, if there is a policy. What cannot be logged is not run.
    pub async fn audited(&self, asked: Asked<'_>, work: impl Future<Output = Result<String>>) -> Result<String> {
        let Some(audit) = &self.audit else { return work.await };
        let attempt = audit.begin(asked).context("Nothing was run, because the audit log cannot be written")?;
        let answer = work.await;
        attempt.end(&answer).context("The call ended, but its answer is withheld because it cannot be logged")?;
        answer
    }
}
