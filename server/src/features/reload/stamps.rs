//! What a REPL is known to have loaded of each file.

use super::Reloader;
use super::plan::main_namespace;
use super::source::Source;
use super::survey::Survey;
use crate::index::{Index, SourceFile};
use crate::repl::{Dialect, Repl, Script, script};
use crate::threads::blocking;
use pillion_analysis::outline::{DefinitionKind, Outline};
use pillion_syntax::reader;
use serde::{Deserialize, Serialize};
use serde_json::json;
use std::collections::{BTreeSet, HashMap, HashSet};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

static RECALL: Script = script!("recall" in "reload/survey");

/// The names of what has changed; pillion.reload.load says what each kind affects.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Taint {
    pub soft: BTreeSet<String>,
    pub hard: BTreeSet<String>,
}

impl Taint {
    pub fn is_empty(&self) -> bool {
        self.soft.is_empty() && self.hard.is_empty()
    }

    pub fn absorb(&mut self, other: Self) {
        self.soft.extend(other.soft);
        self.hard.extend(other.hard);
    }
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Stamp {
    pub ns: String,
    /// The file's time when it was loaded. None when it must be loaded again whatever its time.
    pub modified: Option<SystemTime>,
    /// The hashes of the forms whose effect is in place.
    pub forms: HashSet<u64>,
    /// Those that only a whole load can take back: they install fixtures, or define a var for the second time.
    pub layered: HashSet<u64>,
    pub vars: BTreeSet<String>,
    /// The multimethods that the file adds methods to.
    pub multis: BTreeSet<String>,
    /// Changes that a failed load left unanswered.
    pub owed: Taint,
}

pub fn form_hash(text: &str) -> u64 {
    let mut hasher = DefaultHasher::new();
    text.lines().for_each(|line| line.hash(&mut hasher));
    hasher.finish()
}

pub fn modified(path: &Path) -> Option<SystemTime> {
    path.metadata().and_then(|metadata| metadata.modified()).ok()
}

impl Stamp {
    pub fn of(text: &str, outline: &Outline, modified: Option<SystemTime>) -> Self {
        let definitions = outline.definitions.iter().filter(|definition| !definition.in_comment);
        let vars = definitions.clone().filter(|found| found.kind.is_var() && found.kind != DefinitionKind::Declaration);
        let mut seen = HashSet::new();
        let repeated = Vec::from_iter(vars.clone().filter(|var| !seen.insert((&var.name, &var.feature))));
        let vars = vars.map(|var| var.name.clone()).collect();
        let (mut forms, mut layered) = (HashSet::new(), HashSet::new());
        for span in reader::read(text).unwrap_or_default() {
            let (form, repeats) = (&text[span.clone()], repeated.iter().any(|var| span.contains(&var.span.start)));
            let hash = form_hash(form);
            forms.insert(hash);
            layered.extend((repeats || form.contains("use-fixtures")).then_some(hash));
        }
        let methods = definitions.filter(|definition| definition.kind == DefinitionKind::Method);
        let multis = methods.filter_map(|method| method.name.rsplit('/').next()).map(str::to_owned).collect();
        Self { ns: main_namespace(outline).to_owned(), modified, forms, layered, vars, multis, owed: Taint::default() }
    }

    /// When the REPL may have any mix of `self` and `attempted`, as after a failed load, only what both have is sure.
    pub fn mixed_with(mut self, attempted: Self, owed: Taint) -> Self {
        self.forms.retain(|form| attempted.forms.contains(form));
        self.layered.extend(attempted.layered);
        self.vars.extend(attempted.vars);
        self.multis.extend(attempted.multis);
        Self { ns: attempted.ns, modified: None, owed, ..self }
    }
}

#[derive(Default)]
pub struct Stamps {
    pub files: HashMap<PathBuf, Stamp>,
    has_baseline: bool,
}

impl Stamps {
    /// The namespaces among `names` whose files have been deleted or moved, each with its old path.
    pub fn deleted(&self, names: &HashSet<&str>) -> HashMap<String, PathBuf> {
        let deleted = self.files.iter().filter(|(path, stamp)| names.contains(stamp.ns.as_str()) && !path.exists());
        deleted.map(|(path, stamp)| (stamp.ns.clone(), path.clone())).collect()
    }

    /// Notes the files as they are at first contact, so that a later change can be told from the rest. A loaded file
    /// that is newer than the JVM is left out, as its version is unknown, unless an earlier server loaded it.
    pub async fn take_baseline(&mut self, index: &Index, repl: &Repl) {
        if std::mem::replace(&mut self.has_baseline, true) || repl.dialect != Dialect::Jvm {
            return;
        }
        let files = Vec::from_iter(index.snapshot().await.files().cloned());
        let Ok(survey) = Survey::ask(repl, files.iter().map(|file| main_namespace(&file.outline))).await else {
            return;
        };
        let stamp = move |file: &Arc<SourceFile>| {
            let (time, is_loaded) = (modified(&file.origin.path)?, survey.of(main_namespace(&file.outline)).loaded);
            let text = file.text().ok().filter(|_| !is_loaded || survey.predates_jvm(time))?;
            Some((file.origin.path.clone(), Stamp::of(&text, &file.outline, Some(time))))
        };
        self.files.extend(blocking(move || Vec::from_iter(files.iter().filter_map(stamp))).await);
        let left: HashMap<PathBuf, Option<String>> = repl.query(&RECALL, json!({})).await.unwrap_or_default();
        self.files.extend(left.into_iter().filter_map(|(path, text)| Some((path, serde_json::from_str(&text?).ok()?))));
    }
}

/// Before an agent loads files by its own code. From then on either version of a changed file may be in place, so a
/// form that later changes back must still be loaded again, and one that leaves again must still be removed.
pub async fn expect_own_load(reloader: &Reloader, repl: &Arc<Repl>) {
    // Whoever holds them is reading the files as they are now.
    let Ok(mut stamps) = reloader.stamps(repl).try_lock_owned() else { return };
    for (path, stamp) in stamps.files.iter_mut().filter(|(path, stamp)| stamp.modified != modified(path)) {
        if let Ok(source) = Source::read(&repl.workspace, path).await {
            *stamp = stamp.clone().mixed_with(source.stamp, stamp.owed.clone());
        }
    }
}

pub fn take_baseline_soon(reloader: &Reloader, repl: &Arc<Repl>) {
    let stamps = reloader.stamps(repl);
    if stamps.try_lock().is_ok_and(|stamps| !stamps.has_baseline) {
        let (index, repl) = (reloader.index.clone(), repl.clone());
        tokio::spawn(async move { stamps.lock().await.take_baseline(&index, &repl).await });
    }
}
