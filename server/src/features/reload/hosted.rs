//! Loading on the dialects other than the JVM: whole files, in the order that they require each other.

use super::Depth;
use super::classpath::Classpath;
use super::outcome::{Loaded, Outcome};
use super::plan::{Goal, Role, Step, read, steps};
use super::survey::Survey;
use crate::repl::{Evaluation, Limits, Script, Turn, script};
use anyhow::{Context, Result};
use pillion_analysis::outline::{DefinitionKind, Outline};
use pillion_syntax::form::Tree;
use serde::Deserialize;
use serde_json::{Value, json};
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::PathBuf;
use std::time::SystemTime;

static LOAD: Script = script!(portable "load-file!" in "hosted/load" as "cljc").or_job("load");
static SURVEY: Script = Script::job("survey");
static CHECK: Script = Script::job("check");

/// What a REPL has been sent of each file.
#[derive(Default)]
pub struct Sent {
    /// For a build, the page or process that got it.
    runtime: String,
    files: HashMap<PathBuf, SentFile>,
    loads: u64,
}

#[derive(Clone, Default)]
struct SentFile {
    /// None when it must be loaded again whatever its time.
    version: Option<Version>,
    /// Counts up with each load, so that a file can tell when what it requires is newer.
    turn: u64,
    defined: Defined,
}

/// When the file was last changed, and when the macros were that a build compiles it with.
type Version = (Option<SystemTime>, u64);

#[derive(Clone, Default)]
struct Defined {
    vars: BTreeSet<String>,
    /// Each with the text of its `defmulti`.
    multimethods: BTreeMap<String, String>,
    /// Each multimethod and dispatch value, as written.
    methods: BTreeSet<(String, String)>,
    forbids_reload: bool,
}

impl Defined {
    fn of(text: &str, outline: Outline) -> Self {
        let forbids_reload = outline.namespace().is_some_and(|namespace| namespace.no_reload);
        let mut defined = Self { forbids_reload, ..Self::default() };
        for found in outline.definitions.into_iter().filter(|found| !found.in_comment) {
            if found.kind == DefinitionKind::Multimethod {
                defined.multimethods.insert(found.name.clone(), text[found.span].to_owned());
            }
            match found.dispatch {
                Some(dispatch) => defined.methods.insert((found.name, dispatch)),
                None if found.kind.is_var() => defined.vars.insert(found.name),
                None => continue,
            };
        }
        defined
    }

    /// What a loader must undo of `self` before it runs the file that defines `new`.
    fn changes(&self, new: &Self) -> Value {
        let renewed = new.multimethods.iter().filter(|(name, form)| self.multimethods.get(*name) != Some(form));
        let removal = |(name, dispatch): &(String, String)| format!("(remove-method {name} {dispatch})");
        json!({
            "departed": Vec::from_iter(self.vars.difference(&new.vars)),
            "multimethods": Vec::from_iter(renewed.map(|(name, _)| name)),
            "removals": Vec::from_iter(self.methods.difference(&new.methods).map(removal)),
        })
    }
}

/// What a build's runtime says of the files. An interpreter is not asked.
#[derive(Default, Deserialize)]
struct Surveyed {
    runtime: String,
    files: Vec<InRuntime>,
}

#[derive(Clone, Copy, Default, Deserialize)]
#[serde(rename_all = "kebab-case")]
struct InRuntime {
    present: bool,
    /// The runtime started with the file as it is now.
    current: bool,
    macros_modified: u64,
}

/// `ns` is a checked symbol.
pub async fn require(turn: &mut Turn, ns: &str, limits: &Limits<'_>) -> Result<Loaded> {
    let evaluated = turn.eval(&Evaluation::of(&format!("(require '{ns})"), limits.remaining())?).await?;
    let mut outcome = Outcome::default();
    match evaluated.problem(&turn.repl) {
        Some(problem) => outcome.fail(format!("{problem}\n{}", evaluated.events.output()).trim_end().to_owned()),
        None => outcome.loaded.push(ns.to_owned()),
    }
    Ok(outcome.finish(&turn.repl))
}

pub async fn load(
    turn: &mut Turn,
    classpath: &Classpath<'_>,
    goal: &Goal,
    sent: &mut Sent,
    limits: &Limits<'_>,
) -> Result<Loaded> {
    let (repl, mut outcome) = (classpath.repl, Outcome::default());
    let mut steps = steps(classpath, goal).await?;
    steps.retain(|step| (step.role != Role::Dependent || repl.build.is_some()) && outcome.admit(classpath, step, None));
    if has_same_files(classpath, &steps, &mut outcome).await? {
        let mut load = Load { turn, goal, steps: &steps, sent, limits, outcome: &mut outcome };
        let surveyed = load.survey().await?;
        if let Err(error) = load.files(&surveyed).await {
            load.outcome.fail(format!("{error:#}"));
        }
        load.mind_the_watch().await;
    }
    Ok(outcome.finish(repl))
}

/// These dialects read a file themselves.
async fn has_same_files(classpath: &Classpath<'_>, steps: &[Step], outcome: &mut Outcome) -> Result<bool> {
    let (repl, mut survey) = (classpath.repl, Survey::default());
    let needed = || steps.iter().filter(|step| step.role != Role::Dependent);
    survey.compare(classpath, needed().map(|step| (step.path.as_path(), step.ns.as_str())).collect()).await?;
    let differing = Vec::from_iter(needed().filter(|step| survey.differs(&step.path)));
    let (name, directory) = (&repl.name, repl.site.directory.display());
    let why = format!("`{name}` reads its own copy of the files, in {directory}, where it differs. Copy it there");
    differing.iter().for_each(|step| outcome.refuse(repl, &step.path, &why));
    Ok(differing.is_empty())
}

struct Load<'a> {
    turn: &'a Turn,
    goal: &'a Goal,
    steps: &'a [Step],
    sent: &'a mut Sent,
    limits: &'a Limits<'a>,
    outcome: &'a mut Outcome,
}

impl Load<'_> {
    fn there(&self, step: &Step) -> Value {
        json!({"ns": step.ns, "path": self.turn.repl.site.there(&step.path)})
    }

    async fn run<T: serde::de::DeserializeOwned>(&mut self, script: &Script, args: &Value) -> Result<T> {
        let ran = self.turn.repl.run_script(script, args, self.limits, &mut self.outcome.transcript).await;
        ran.map_err(|error| self.turn.tell_fate(error))
    }

    /// One for each step.
    async fn survey(&mut self) -> Result<Vec<InRuntime>> {
        let files = json!({"files": Vec::from_iter(self.steps.iter().map(|step| self.there(step)))});
        let mut surveyed = Surveyed::default();
        if self.turn.repl.build.is_some() {
            surveyed = self.run(&SURVEY, &files).await?;
        }
        if surveyed.runtime != self.sent.runtime {
            *self.sent = Sent { runtime: surveyed.runtime, ..Sent::default() };
        }
        surveyed.files.resize(self.steps.len(), InRuntime::default());
        Ok(surveyed.files)
    }

    async fn files(&mut self, surveyed: &[InRuntime]) -> Result<()> {
        let (dependents, needed): (Vec<_>, Vec<_>) =
            self.steps.iter().zip(surveyed).partition(|(step, _)| step.role == Role::Dependent);
        for (step, found) in needed {
            self.file(step, *found).await?;
        }
        // They are not run again, since they may hold the app's state, but they must still compile.
        let dependents = dependents.iter().filter(|(_, found)| found.present).map(|(step, _)| self.there(step));
        let dependents = Vec::from_iter(dependents);
        if !dependents.is_empty() && !self.goal.texts_before.is_empty() {
            let checked = self.run::<()>(&CHECK, &json!({"files": dependents})).await;
            checked.context("what depends on it does not compile")?;
        }
        Ok(())
    }

    fn is_due(&self, step: &Step, version: Version, found: InRuntime) -> bool {
        let (whole, had) = (self.goal.whole, self.sent.files.get(&step.path));
        let is_forced = whole == Some(Depth::All) || (whole.is_some() && step.role == Role::Asked);
        let is_current = had.map_or(found.current, |had| had.version == Some(version));
        let required = self.steps.iter().filter(|other| step.requires.contains(&other.ns));
        let latest = required.filter_map(|other| Some(self.sent.files.get(&other.path)?.turn)).max();
        is_forced || !is_current || latest.unwrap_or(0) > had.map_or(0, |had| had.turn)
    }

    /// What the file defined when the REPL last got it, as far as that is known.
    fn before(&self, step: &Step) -> Defined {
        let edited = || {
            let text = self.goal.texts_before.iter().find(|(path, _)| *path == step.path)?.1.as_ref()?;
            Some(Defined::of(text, Outline::of(&Tree::parse(text).ok()?)))
        };
        self.sent.files.get(&step.path).map(|had| had.defined.clone()).or_else(edited).unwrap_or_default()
    }

    async fn file(&mut self, step: &Step, found: InRuntime) -> Result<()> {
        let repl = &*self.turn.repl;
        let version = (step.path.metadata().and_then(|about| about.modified()).ok(), found.macros_modified);
        let (is_due, is_known) = (self.is_due(step, version, found), self.sent.files.contains_key(&step.path));
        if !is_due && is_known {
            return Ok(());
        }
        let (text, outline) = read(&repl.workspace, &step.path).await?;
        let defined = Defined::of(&text, outline);
        if !is_due || (step.role == Role::Optional && !is_known && !found.present) {
            self.sent.files.insert(step.path.clone(), SentFile { version: Some(version), turn: 0, defined });
            return Ok(());
        }
        if defined.forbids_reload && (is_known || found.present) {
            self.outcome.frozen.push(step.ns.clone());
            return Ok(());
        }
        self.turn.caller.progress(format!("Loading {}", step.ns));
        let before = self.before(step);
        let request = json!({"file": self.there(step), "changes": before.changes(&defined)});
        if let Err(error) = self.run::<()>(&LOAD, &request).await {
            // The REPL may now have any mix of both texts.
            let mut mixed = Defined { multimethods: BTreeMap::new(), ..before };
            mixed.vars.extend(defined.vars);
            mixed.methods.extend(defined.methods);
            self.sent.files.insert(step.path.clone(), SentFile { version: None, turn: 0, defined: mixed });
            if text.starts_with('\u{feff}') {
                self.outcome
                    .remark("The file starts with a byte-order mark, which nbb cannot read. Save it without.".into());
            }
            return Err(error.context(format!("loading {}", repl.workspace.display(&step.path))));
        }
        self.sent.loads += 1;
        self.sent.files.insert(step.path.clone(), SentFile { version: Some(version), turn: self.sent.loads, defined });
        self.outcome.loaded.push(step.ns.clone());
        Ok(())
    }

    /// An edit that the watch will not bring to the app has not worked, however well it loads.
    async fn mind_the_watch(&mut self) {
        let repl = &*self.turn.repl;
        let status = if self.outcome.is_ok() { repl.build_status().await } else { None };
        match status.and_then(|status| status.ok()?.trouble(repl)) {
            Some(trouble) if !self.goal.texts_before.is_empty() => self.outcome.fail(trouble),
            Some(trouble) => self.outcome.remark(format!("note: {trouble}")),
            None => {}
        }
    }
}
