//! Which files to load, in what order, and how much of each.

use super::outcome::{Effects, Loaded, Outcome};
use super::stamps::{Stamp, Stamps, Taint, form_hash, modified};
use super::{Depth, hosted};
use crate::index::{Snapshot, SourceFile};
use crate::repl::{Dialect, Failure, Limits, Repl, Script, Turn};
use crate::services::{Services, blocking};
use crate::text::count;
use crate::workspace::Workspace;
use anyhow::{Context, Result};
use pillion_syntax::form::Tree;
use pillion_syntax::outline::{Declaration, DefinitionKind, Outline};
use pillion_syntax::position::Positions;
use serde::{Deserialize, Serialize};
use serde_json::json;
use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, SystemTime};

static SURVEY: Script = Script::new(include_str!("survey.clj"));
static LOAD: Script = Script::new(include_str!("load.clj"));

#[derive(Default)]
pub struct Goal {
    /// These files, and what they require, must end up loaded and current.
    pub files: Vec<PathBuf>,
    /// Whether they are loaded whole even if unchanged, and what else with them.
    pub whole: Option<Depth>,
    /// Texts that files had until a moment ago.
    pub before: Vec<(PathBuf, Option<String>)>,
}

#[derive(Clone, Default, Deserialize)]
pub struct Standing {
    pub loaded: bool,
    frozen: bool,
    /// What `require` would load: its name on the classpath, and its file unless it is in a jar.
    resource: Option<String>,
    file: Option<PathBuf>,
}

#[derive(Default, Deserialize)]
pub struct Survey {
    started: u64,
    namespaces: HashMap<String, Standing>,
}

impl Survey {
    pub async fn ask(repl: &Repl, names: impl IntoIterator<Item = &str>) -> Result<Self> {
        repl.query(&SURVEY, json!({"names": Vec::from_iter(names)})).await
    }

    pub fn of(&self, ns: &str) -> Standing {
        self.namespaces.get(ns).cloned().unwrap_or_default()
    }

    pub fn predates_jvm(&self, time: SystemTime) -> bool {
        time <= SystemTime::UNIX_EPOCH + Duration::from_millis(self.started)
    }
}

pub async fn is_on_classpath(repl: &Repl, ns: &str) -> bool {
    repl.dialect == Dialect::Jvm && Survey::ask(repl, [ns]).await.is_ok_and(|survey| survey.of(ns).resource.is_some())
}

pub fn main_namespace(outline: &Outline) -> &str {
    outline.namespace().map_or("user", |namespace| &namespace.name)
}

fn declares(outline: &Outline) -> bool {
    outline.namespace().is_some_and(|namespace| namespace.declaration == Declaration::Ns)
}

/// The file with the `ns` form that this REPL would load, then those that continue it with `in-ns`.
pub fn files_for(snapshot: &Snapshot, repl: &Repl, ns: &str) -> Vec<Arc<SourceFile>> {
    let rank = |file: &SourceFile| repl.dialect.extensions().iter().position(|known| *known == file.extension());
    let fitting =
        snapshot.files_of(ns).iter().filter(|file| rank(file).is_some() && main_namespace(&file.outline) == ns);
    let main = fitting.clone().filter(|file| declares(&file.outline));
    let main = main.min_by_key(|file| (!file.origin.path.starts_with(&repl.folder), rank(file)));
    let has_parts = main.and_then(|main| main.outline.namespace()).is_some_and(|namespace| !namespace.loads.is_empty());
    main.into_iter().chain(fitting.filter(|file| has_parts && !declares(&file.outline))).cloned().collect()
}

/// One file that may need loading.
pub struct Step {
    pub ns: String,
    pub path: PathBuf,
    pub requires: Vec<String>,
    pub role: Role,
    /// It continues another file's namespace, and is loaded by that file.
    is_part: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    Asked,
    Required,
    Dependent,
}

impl Step {
    fn new(path: &Path, outline: &Outline, role: Role, dialect: Dialect) -> Self {
        let foreign = if dialect.extensions().contains(&"cljs") { "clj" } else { "cljs" };
        let requires = outline.namespaces.iter().filter(|part| !part.in_comment).flat_map(|part| &part.requires);
        let requires = requires.filter(|require| require.loads && require.feature.as_deref() != Some(foreign));
        let requires = requires.map(|require| require.namespace.clone()).collect();
        let is_part = role != Role::Asked && !declares(outline);
        Self { ns: main_namespace(outline).to_owned(), path: path.to_owned(), requires, role, is_part }
    }
}

/// A file as it is now.
pub struct Source {
    text: String,
    outline: Outline,
    pub stamp: Stamp,
}

impl Source {
    fn of(text: String, modified: Option<SystemTime>) -> Result<Self> {
        let outline = Outline::of(&Tree::parse(&text)?);
        Ok(Self { stamp: Stamp::of(&text, &outline, modified), outline, text })
    }

    pub async fn read(workspace: &Workspace, path: &Path) -> Result<Self> {
        let (workspace, path) = (workspace.clone(), path.to_owned());
        blocking(move || {
            let (modified, text) = (modified(&path), workspace.read(&path)?);
            crate::brackets::check_readable(&text)
                .with_context(|| format!("{} does not read", workspace.display(&path)))?;
            Self::of(text, modified)
        })
        .await
    }

    pub fn forbids_reload(&self) -> bool {
        self.outline.namespace().is_some_and(|namespace| namespace.no_reload)
    }

    pub fn names_of(&self, kinds: &[DefinitionKind]) -> Vec<&str> {
        let definitions =
            self.outline.definitions.iter().filter(|found| kinds.contains(&found.kind) && !found.in_comment);
        definitions.map(|found| found.name.as_str()).collect()
    }
}

/// The asked files, what they require and what depends on any of those, in load order.
async fn steps(services: &Services, repl: &Repl, goal: &Goal) -> Result<Vec<Step>> {
    let snapshot = services.index.snapshot().await;
    let mut steps = Vec::new();
    for path in &goal.files {
        steps.push(match snapshot.file(path) {
            Some(file) => Step::new(path, &file.outline, Role::Asked, repl.dialect),
            None => Step::new(path, &Source::read(&services.workspace, path).await?.outline, Role::Asked, repl.dialect),
        });
    }
    let mut seen: HashSet<PathBuf> = goal.files.iter().cloned().collect();
    let mut unseen = |ns: &str, role| -> Vec<Step> {
        let files = files_for(&snapshot, repl, ns).into_iter().filter(|file| seen.insert(file.origin.path.clone()));
        files.map(|file| Step::new(&file.origin.path, &file.outline, role, repl.dialect)).collect()
    };
    let mut next = 0;
    while let Some(step) = steps.get(next) {
        let found: Vec<Step> =
            step.requires.iter().chain([&step.ns]).flat_map(|ns| unseen(ns, Role::Required)).collect();
        steps.extend(found);
        next += 1;
    }
    let mut names = Vec::from_iter(steps.iter().map(|step| step.ns.clone()));
    for ns in snapshot.dependents(&names) {
        steps.extend(unseen(&ns, Role::Dependent));
        names.push(ns);
    }
    let order: HashMap<String, usize> = snapshot.load_order(&names).into_iter().zip(0..).collect();
    // A file that the index passes over can require others, but nothing is known to require it.
    steps.sort_by_key(|step| (snapshot.file(&step.path).is_none(), order.get(&step.ns).copied(), step.is_part));
    Ok(steps)
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
enum Scope {
    Whole,
    Changed,
    Affected,
}

#[derive(Deserialize)]
struct StepResult {
    evaluated: usize,
    failures: Vec<Failure>,
    taint: Taint,
    #[serde(flatten)]
    effects: Effects,
}

struct Run<'a> {
    turn: &'a Turn,
    goal: &'a Goal,
    limits: &'a Limits<'a>,
    survey: Survey,
    stamps: &'a mut Stamps,
    taint: Taint,
    /// The namespaces that now differ from what their dependents were loaded against.
    tainted: HashSet<String>,
    failed: HashSet<String>,
    /// The namespaces that were just loaded whole, and their parts with them.
    fresh: HashSet<String>,
    outcome: Outcome,
}

pub async fn reach(services: &Services, turn: &mut Turn, goal: Goal, limits: &Limits<'_>) -> Result<Loaded> {
    let repl = turn.repl.clone();
    let steps = steps(services, &repl, &goal).await?;
    // One load at a time in a REPL: two at once would each see the other's half-made namespaces.
    let mut stamps =
        limits.wait_for(repl.stamps.lock()).await.context("another agent is loading code into this REPL")?;
    if repl.dialect != Dialect::Jvm {
        return hosted::load(turn, &steps, goal.whole, &mut stamps, limits).await;
    }
    stamps.take_baseline(&services.index, &repl).await;
    for (path, before) in &goal.before {
        // The baseline may have been taken after the edit.
        if let Some(before) =
            before.clone().filter(|_| stamps.files.get(path).is_none_or(|stamp| stamp.modified == modified(path)))
        {
            stamps.files.extend(blocking(|| Source::of(before, None)).await.map(|source| (path.clone(), source.stamp)));
        }
    }
    let survey = Survey::ask(&repl, steps.iter().map(|step| step.ns.as_str())).await?;
    let (taint, tainted, failed, fresh, outcome) = Default::default();
    let mut run =
        Run { turn, goal: &goal, limits, survey, stamps: &mut stamps, taint, tainted, failed, fresh, outcome };
    let mut halted = false;
    for step in &steps {
        if halted {
            run.postpone(step);
        } else if let Err(error) = run.take(step).await {
            halted = error.is::<crate::repl::Halt>();
            run.failed.insert(step.ns.clone());
            run.outcome.fail(format!("{:#}", turn.tell_fate(error)));
        }
    }
    Ok(run.outcome.finish())
}

impl Run<'_> {
    fn is_affected(&self, step: &Step) -> bool {
        step.requires.iter().chain([&step.ns]).any(|ns| self.tainted.contains(ns))
    }

    fn scope(&self, step: &Step, standing: &Standing) -> Option<Scope> {
        let is_ours = standing.resource.is_none() || standing.file.as_ref() == Some(&step.path) || step.is_part;
        // The REPL of a container sees the same files under other paths.
        let is_ours = is_ours || standing.file.as_ref().is_some_and(|file| !file.exists());
        let forced = match step.role {
            Role::Asked => self.goal.whole.is_some(),
            Role::Required => self.goal.whole == Some(Depth::All) && !step.is_part,
            Role::Dependent => false,
        };
        let (stamp, now) = (self.stamps.files.get(&step.path), modified(&step.path));
        let is_current =
            stamp.map_or(now.is_some_and(|time| self.survey.predates_jvm(time)), |stamp| stamp.modified == now);
        match step.role {
            Role::Required | Role::Dependent if !is_ours => None,
            Role::Dependent if !standing.loaded || !self.is_affected(step) => None,
            _ if step.is_part && self.fresh.contains(&step.ns) => None,
            _ if forced || !standing.loaded => Some(Scope::Whole),
            _ if is_current => self.is_affected(step).then_some(Scope::Affected),
            _ if stamp.is_some_and(|stamp| !stamp.forms.is_empty()) || step.is_part => Some(Scope::Changed),
            _ => Some(Scope::Whole),
        }
    }

    /// Keeps, for the next load, the changes that this file has not been brought in line with.
    fn postpone(&mut self, step: &Step) {
        if self.is_affected(step) {
            let stamp = self.stamps.files.entry(step.path.clone()).or_default();
            stamp.modified = None;
            stamp.owed.absorb(self.taint.clone());
        }
    }

    async fn take(&mut self, step: &Step) -> Result<()> {
        let standing = self.survey.of(&step.ns);
        let Some(scope) = self.scope(step, &standing) else { return Ok(()) };
        if standing.loaded && standing.frozen {
            self.outcome.frozen.push(step.ns.clone());
            return Ok(());
        }
        if step.requires.iter().any(|ns| self.failed.contains(ns)) {
            self.postpone(step);
            self.failed.insert(step.ns.clone());
            self.outcome.held.push(step.ns.clone());
            return Ok(());
        }
        let workspace = &self.turn.repl.workspace;
        let source = Source::read(workspace, &step.path).await.inspect_err(|_| self.postpone(step))?;
        let old = self.stamps.files.remove(&step.path);
        let old = old.unwrap_or_else(|| if scope == Scope::Affected { source.stamp.clone() } else { Stamp::default() });
        self.taint.absorb(old.owed.clone());
        self.turn.caller.progress(format!("Loading {}", step.ns));
        let result = self.load(step, scope, &standing, &source, &old).await;
        let is_loaded = result.as_ref().is_ok_and(|result| result.failures.is_empty());
        let before = (self.taint.soft.len(), self.taint.hard.len());
        result.iter().for_each(|result| self.taint.absorb(result.taint.clone()));
        if before != (self.taint.soft.len(), self.taint.hard.len()) || !old.owed.is_empty() {
            self.tainted.insert(step.ns.clone());
        }
        let stamp = if is_loaded { source.stamp } else { old.after_failure(source.stamp, self.taint.clone()) };
        self.stamps.files.insert(step.path.clone(), stamp);
        let result = result.with_context(|| format!("loading {}", step.ns))?;
        self.outcome.absorb(result.effects);
        result.failures.iter().for_each(|failure| self.outcome.fail(failure.describe(workspace)));
        match scope {
            _ if !is_loaded => drop(self.failed.insert(step.ns.clone())),
            Scope::Whole => {
                self.fresh.insert(step.ns.clone());
                self.outcome.loaded.push(step.ns.clone());
            }
            Scope::Changed => self.outcome.changed.push(step.ns.clone()),
            Scope::Affected if result.evaluated == 0 => {}
            Scope::Affected => self.outcome.updated.push(format!("{} ({})", step.ns, count(result.evaluated, "form"))),
        }
        Ok(())
    }

    async fn load(
        &mut self,
        step: &Step,
        scope: Scope,
        standing: &Standing,
        source: &Source,
        old: &Stamp,
    ) -> Result<StepResult> {
        let mut positions = Positions::new(&source.text);
        let forms = pillion_syntax::reader::read(&source.text)?.into_iter().map(|span| {
            let (position, text) = (positions.at(span.start), &source.text[span]);
            json!({"text": text, "line": position.line, "column": position.column, "known": old.forms.contains(&form_hash(text))})
        });
        let file = step.path.to_string_lossy();
        let on_classpath = standing.resource.as_deref().filter(|resource| step.path.ends_with(resource));
        let recompiled = source.outline.definitions.iter().filter(|found| {
            matches!(found.definer.as_str(), "defn" | "defn-" | "defmacro")
                && !found.in_comment
                && found.feature.is_none()
        });
        let recompiled = recompiled.filter(|found| source.text[..found.span.start].ends_with('\n'));
        let args = json!({
            "ns": step.ns,
            "file": file,
            "source": on_classpath.unwrap_or(&file),
            "forms": Vec::from_iter(forms),
            "scope": scope,
            "departed": Vec::from_iter(old.vars.difference(&source.stamp.vars)),
            "recompiled": Vec::from_iter(recompiled.map(|found| &found.name)),
            "multis": old.multis,
            "taint": self.taint,
        });
        self.turn.repl.run_script(&LOAD, &args, self.limits, &mut self.outcome.transcript).await
    }
}
