//! What a REPL is known to have loaded of each file.

use super::Reloader;
use super::classpath::Classpath;
use super::plan::{Step, main_namespace};
use super::source::Source;
use super::survey::Survey;
use crate::index::{Index, SourceFile};
use crate::repl::{Repl, Script, digest, script};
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

static RECALL: Script = script!("recall" in "reload/live", "reload/survey");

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
    /// Of the text, to tell whether a REPL's own copy of the file has the same.
    #[serde(default)]
    pub digest: String,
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
        let (ns, digest) = (main_namespace(outline).to_owned(), digest(text.as_bytes()));
        Self { ns, digest, modified, forms, layered, vars, multis, owed: Taint::default() }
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
        if std::mem::replace(&mut self.has_baseline, true) || !repl.driver().is_jvm() {
            return;
        }
        let snapshot = index.snapshot().await;
        let files = snapshot.files().filter(|file| repl.dialect.extensions().contains(&file.extension()));
        let files = Vec::from_iter(files.cloned());
        let named =
            Vec::from_iter(files.iter().map(|file| (file.origin.path.as_path(), main_namespace(&file.outline))));
        let Ok(mut survey) = Survey::ask(repl, Vec::from_iter(named.iter().map(|(_, ns)| *ns))).await else { return };
        if survey.compare(&Classpath::of(&snapshot, repl), named).await.is_err() {
            return;
        }
        let stamp = move |file: &Arc<SourceFile>| {
            let (path, is_loaded) = (&file.origin.path, survey.of(main_namespace(&file.outline)).loaded);
            let time = modified(path)?;
            let is_known = if is_loaded { survey.is_as_at_start(path, time) } else { !survey.differs(path) };
            let text = file.text().ok().filter(|_| is_known)?;
            Some((path.clone(), Stamp::of(&text, &file.outline, Some(time))))
        };
        self.files.extend(blocking(move || Vec::from_iter(files.iter().filter_map(stamp))).await);
        let left: HashMap<PathBuf, Option<String>> = repl.query(&RECALL, json!({})).await.unwrap_or_default();
        self.files.extend(left.into_iter().filter_map(|(path, text)| Some((path, serde_json::from_str(&text?).ok()?))));
    }

    /// The baseline may have been taken after an edit, in which these files had these texts.
    pub async fn take_texts_before(&mut self, texts: &[(PathBuf, Option<String>)]) {
        for (path, text) in texts {
            let is_after = self.files.get(path).is_none_or(|stamp| stamp.modified == modified(path));
            if let Some(text) = text.clone().filter(|_| is_after) {
                let source = blocking(|| Source::of(text, None)).await;
                self.files.extend(source.map(|source| (path.clone(), source.stamp)));
            }
        }
    }

    /// Whoever else loaded the namespace got the REPL's own copy of the file, which may be of any version.
    pub fn doubt(&mut self, step: &Step, survey: &Survey) {
        let (standing, copy) = (survey.of(&step.ns), survey.copies.get(&step.path).filter(|copy| copy.differs));
        if let Some(theirs) = copy.and_then(|copy| copy.file.as_ref()).filter(|_| standing.loaded && !standing.sent)
            && let Some(stamp) = self.files.get_mut(&step.path).filter(|stamp| stamp.digest != theirs.digest)
        {
            stamp.forms.clear();
            stamp.modified = None;
        }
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
