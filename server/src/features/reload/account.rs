//! Keeping the ledger in step with what others load, and finding what is stale.

use super::classpath::Classpath;
use super::code::Code;
use super::keys::Keys;
use super::stamp::{Stamp, around};
use super::survey::{Drift, Survey};
use super::{Account, Reloader};
use crate::repl::{Repl, Script, script};
use crate::threads::blocking;
use anyhow::Result;
use pillion_analysis::forms::Kind as FormKind;
use pillion_syntax::lexer::{self, Kind};
use serde_json::json;
use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;
use tokio::task::JoinHandle;
use tokio::time::timeout;

static MEANT: Script = script!("meant" in "reload/live", "reload/ledger", "reload/survey");

/// How long a call waits for the files to be noted. One that was not noted in time is only of an unknown version.
const STOCKTAKING: Duration = Duration::from_secs(10);
/// How long an evaluation's answer waits for the account. Whoever holds it for longer is loading.
const PATIENCE: Duration = Duration::from_secs(1);

impl Reloader {
    /// Notes the files as they are, before they are changed or loaded by other means.
    pub async fn take_stock(&self, repl: &Arc<Repl>) {
        if repl.driver().is_jvm() {
            let _ = timeout(STOCKTAKING, self.take_stock_soon(repl)).await;
        }
    }

    pub(super) fn take_stock_soon(&self, repl: &Arc<Repl>) -> JoinHandle<()> {
        let (reloader, repl) = (self.clone(), repl.clone());
        tokio::spawn(async move {
            let mut account = reloader.account(&repl).lock_owned().await;
            let _ = reloader.settle(&repl, &mut account).await;
        })
    }

    /// Stamps each file of which it is known what the JVM has, or would get by `require`. A loaded file that is newer
    /// than the JVM gets no stamp, as its version is unknown.
    pub(super) async fn settle(&self, repl: &Arc<Repl>, account: &mut Account) -> Result<()> {
        let snapshot = self.index.snapshot().await;
        if account.settled.as_ref().is_some_and(|settled| Arc::ptr_eq(settled, &snapshot)) {
            return Ok(());
        }
        let (code, classpath) = (self.code(repl, &[], &[]).await?, Classpath::of(&snapshot, repl));
        let files = Vec::from_iter(code.units.iter().map(|unit| (unit.path.as_path(), unit.ns.as_str(), false)));
        let mut survey = Survey::locate(repl, files.iter().map(|(_, ns, _)| *ns).collect()).await?;
        survey.ask(&classpath, &files).await?;
        let shared = code.clone();
        let (mut survey, (stale, stamps)) = blocking(move || {
            let found = examine(&shared, &survey);
            (survey, found)
        })
        .await;
        if !stamps.is_empty() {
            let entries = stamps.into_iter().map(|(unit, stamp)| {
                let path = code.units[unit].path.as_path();
                (path, survey.files[path].version.as_deref(), stamp)
            });
            survey.note(repl, entries.collect()).await?;
            // Asking is what has the JVM seal the vars of a stamped file.
            survey.ask(&classpath, &files).await?;
        }
        account.stale = stale.into_iter().map(|unit| code.units[unit].ns.clone()).collect();
        (account.settled, account.is_known) = (Some(snapshot.clone()), true);
        Ok(())
    }

    /// The namespaces that `text` depends on when it is evaluated in `ns`, and whose files have changed since they were
    /// loaded. It `may_have_loaded` some itself.
    pub(super) async fn stale_for(
        &self,
        repl: &Arc<Repl>,
        ns: &str,
        text: &str,
        may_have_loaded: bool,
    ) -> Option<Vec<String>> {
        let mut account = timeout(PATIENCE, self.account(repl).lock_owned()).await.ok()?;
        if !std::mem::replace(&mut account.is_known, true) && !may_have_loaded {
            // A first evaluation does not wait for the whole workspace to be analysed.
            self.take_stock_soon(repl);
            return None;
        }
        account.settled.take_if(|_| may_have_loaded);
        let recent = self.index.recent_snapshot().await;
        if !account.settled.as_ref().is_some_and(|settled| Arc::ptr_eq(settled, &recent)) {
            self.settle(repl, &mut account).await.ok()?;
        }
        if account.stale.is_empty() {
            return None;
        }
        let words = lexer::tokens(text).filter(|token| token.kind == Kind::Symbol).map(|token| token.text(text));
        let question = json!({"ns": ns, "symbols": BTreeSet::from_iter(words)});
        let meant: Option<Vec<String>> = repl.query(&MEANT, question).await.ok()?;
        let code = self.code(repl, &[], &[]).await.ok()?;
        let closure = code.closure_of(meant?.iter().flat_map(|ns| code.files_of(ns)).copied());
        let names = closure.units.iter().map(|unit| &code.units[*unit].ns).filter(|ns| account.stale.contains(*ns));
        Some(Vec::from_iter(BTreeSet::from_iter(names.cloned())))
    }
}

/// The files that have changed since they were loaded, and the new stamps.
fn examine(code: &Code, survey: &Survey) -> (Vec<usize>, Vec<(usize, Stamp)>) {
    let standing = |unit: usize| &survey.files[&code.units[unit].path];
    let is_outdated = |unit: usize| {
        standing(unit).loaded
            && match &standing(unit).stamp {
                Some(stamp) => stamp.text != code.units[unit].digest,
                None => !survey.is_as_at_start(&code.units[unit].path),
            }
    };
    let (mut keys, mut stamps) = (Keys::new(code, &survey.salts, survey.is_linked), Vec::new());
    for unit in (0..code.units.len()).filter(|unit| standing(*unit).version.is_some() && !is_outdated(*unit)) {
        let it = standing(unit);
        let is_due = match &it.stamp {
            None if it.loaded => true,
            Some(_) if it.loaded => false,
            // It would be compiled against what the JVM has, and not against what is on disk.
            _ if code.closure(unit).units.iter().any(|other| is_outdated(*other)) => false,
            stamp => it.touched || stamp.as_ref().is_none_or(|stamp| stamp.around != around(code, unit, &survey.salts)),
        };
        stamps.extend(is_due.then(|| (unit, Stamp::of(code, unit, &keys.of_unit(unit), &survey.salts))));
    }
    // Whoever has loaded a file again may have loaded the text that it has now.
    let is_reloaded = |unit: usize| {
        let has_drifted = |name: &str| standing(unit).drift.iter().any(|(other, _)| other == name);
        let mut vars =
            code.forms(unit).filter(|(_, form)| form.kind == FormKind::Code).flat_map(|(_, form)| form.vars());
        standing(unit).drift.iter().any(|(_, drift)| *drift == Drift::Reloaded)
            || (vars.next().is_some_and(has_drifted) && vars.all(has_drifted))
    };
    let is_stale = |unit: &usize| is_outdated(*unit) && standing(*unit).stamp.is_some() && !is_reloaded(*unit);
    ((0..code.units.len()).filter(is_stale).collect(), stamps)
}
