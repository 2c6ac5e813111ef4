//! Going through the files in order: how much of each to load, and what its changes mean for the next.

use super::Reloader;
use super::classpath::Classpath;
use super::outcome::{Effects, Loaded, Outcome};
use super::plan::{Goal, Role, Step, cycles, declares, steps};
use super::source::Source;
use super::stamps::{Stamp, Stamps, Taint, form_hash, modified};
use super::survey::{Standing, Survey};
use super::{Depth, hosted};
use crate::index::Snapshot;
use crate::repl::{Failure, Files, Limits, Repl, Script, Turn, script};
use crate::text::count;
use anyhow::{Context, Result, bail};
use pillion_syntax::position::Positions;
use serde::{Deserialize, Serialize};
use serde_json::json;
use std::collections::{HashMap, HashSet};
use std::path::PathBuf;

static LOAD: Script = script!("load-forms!" in "reload/live", "reload/survey", "reload/forms", "reload/names", "reload/step", "reload/load");

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
enum Scope {
    Whole,
    /// Whole, but for the definitions of state, because it is not known which version was loaded.
    Unsure,
    Changed,
    Affected,
}

#[derive(Deserialize)]
struct StepResult {
    evaluated: usize,
    failures: Vec<Failure>,
    taint: Taint,
    /// State that was kept does not go with the rest: loading wrote to it, or a form that did not change threw after
    /// other state was reset.
    #[serde(default)]
    mismatched: bool,
    #[serde(flatten)]
    effects: Effects,
}

struct Run<'a> {
    turn: &'a Turn,
    goal: &'a Goal,
    limits: &'a Limits<'a>,
    classpath: &'a Classpath<'a>,
    survey: Survey,
    /// By namespace, the file that `require` would load.
    found: HashMap<String, PathBuf>,
    stamps: &'a mut Stamps,
    outcome: &'a mut Outcome,
    cycles: HashMap<&'a str, String>,
    /// The namespaces that are needed, and whose files are gone.
    deleted: HashMap<String, PathBuf>,
    taint: Taint,
    /// The namespaces that now differ from what their dependents were loaded against.
    tainted: HashSet<String>,
    failed: HashSet<String>,
    /// The namespaces that were just loaded, and how much of each. A whole one loads its parts itself.
    fresh: HashMap<String, Scope>,
}

pub async fn reach(reloader: &Reloader, turn: &mut Turn, goal: Goal, limits: &Limits<'_>) -> Result<Loaded> {
    let (repl, snapshot) = (turn.repl.clone(), reloader.index.snapshot().await);
    // One load at a time in a REPL: two at once would each see the other's half-made namespaces.
    let mut stamps = limits
        .wait_for(reloader.stamps(&repl).lock_owned())
        .await
        .context("another agent is loading code into this REPL")?;
    if !repl.driver().is_jvm() {
        return hosted::load(turn, &Classpath::of(&snapshot, &repl), &goal, &mut stamps, limits).await;
    }
    stamps.take_baseline(&reloader.index, &repl).await;
    stamps.take_texts_before(&goal.before).await;
    let mut outcome = Outcome::default();
    pass(turn, &snapshot, &goal, &mut stamps, limits, &mut outcome).await?;
    if !outcome.left_to_copy.is_empty() && outcome.is_ok() {
        // The files just loaded may have required them, from the copy.
        outcome.left_to_copy.clear();
        pass(turn, &snapshot, &Goal { whole: None, ..goal }, &mut stamps, limits, &mut outcome).await?;
    }
    Ok(outcome.finish(&repl))
}

/// The steps, and the survey of their namespaces and of those that they need from files that may be gone.
async fn prepare<'a>(
    snapshot: &'a Snapshot,
    repl: &'a Repl,
    goal: &Goal,
    stamps: &Stamps,
) -> Result<(Classpath<'a>, Vec<Step>, Survey, HashMap<String, PathBuf>)> {
    loop {
        let classpath = Classpath::of(snapshot, repl);
        let steps = steps(&classpath, goal).await?;
        let planned = HashSet::<&str>::from_iter(steps.iter().map(|step| step.ns.as_str()));
        let others = &HashSet::from_iter(steps.iter().flat_map(|step| &step.needs).map(String::as_str)) - &planned;
        let mut deleted = stamps.deleted(&others);
        let doubtful = others.iter().filter(|ns| repl.site.files == Files::Copied || deleted.contains_key(**ns));
        let mut survey = Survey::ask(repl, Vec::from_iter(planned.iter().chain(doubtful).copied())).await?;
        let found = survey.found(repl);
        if found.iter().filter(|(ns, file)| classpath.learn(ns, file)).count() > 0 {
            continue;
        }
        deleted.retain(|ns, _| !found.contains_key(ns));
        let only_there = found.into_iter().filter(|(ns, file)| others.contains(ns.as_str()) && classpath.is_gone(file));
        deleted.extend(only_there);
        survey.compare(&classpath, steps.iter().map(|step| (step.path.as_path(), step.ns.as_str())).collect()).await?;
        return Ok((classpath, steps, survey, deleted));
    }
}

async fn pass(
    turn: &Turn,
    snapshot: &Snapshot,
    goal: &Goal,
    stamps: &mut Stamps,
    limits: &Limits<'_>,
    outcome: &mut Outcome,
) -> Result<()> {
    let (classpath, steps, survey, deleted) = prepare(snapshot, &turn.repl, goal, stamps).await?;
    steps.iter().for_each(|step| stamps.doubt(step, &survey));
    let (classpath, found, cycles) = (&classpath, survey.found(&turn.repl), cycles(&steps));
    let (taint, tainted, failed, fresh) = Default::default();
    let mut run = Run {
        turn,
        goal,
        limits,
        classpath,
        survey,
        found,
        stamps,
        outcome,
        cycles,
        deleted,
        taint,
        tainted,
        failed,
        fresh,
    };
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
    let is_sound = |step: &&Step| {
        !halted
            && step.role == Role::Asked
            && !run.failed.contains(&step.ns)
            && !run.outcome.refused.contains(&step.path)
    };
    run.outcome.sound = steps.iter().filter(is_sound).map(|step| step.ns.clone()).collect();
    Ok(())
}

impl Run<'_> {
    fn is_affected(&self, step: &Step) -> bool {
        step.requires.iter().chain([&step.ns]).any(|ns| self.tainted.contains(ns))
    }

    fn scope(&self, step: &Step, standing: &Standing) -> Option<Scope> {
        let forced = match step.role {
            Role::Asked => self.goal.whole.is_some(),
            Role::Required | Role::Optional => self.goal.whole == Some(Depth::All) && !step.is_part(),
            Role::Dependent => false,
        };
        let (stamp, now) = (self.stamps.files.get(&step.path), modified(&step.path));
        let is_current = stamp.map_or(now.is_some_and(|time| self.survey.is_as_at_start(&step.path, time)), |stamp| {
            stamp.modified == now
        });
        let main = self.fresh.get(&step.ns).filter(|_| step.is_part());
        match step.role {
            Role::Optional if !standing.loaded => None,
            Role::Dependent if !standing.loaded || !self.is_affected(step) => None,
            // Its main file may just have loaded it from the REPL's copy.
            _ if main.is_some() && self.survey.differs(&step.path) => Some(Scope::Unsure),
            _ if main == Some(&Scope::Whole) || main == Some(&Scope::Unsure) => None,
            _ if forced || !standing.loaded => Some(Scope::Whole),
            _ if is_current => self.is_affected(step).then_some(Scope::Affected),
            _ if stamp.is_some_and(|stamp| !stamp.forms.is_empty()) || step.is_part() => Some(Scope::Changed),
            _ => Some(Scope::Unsure),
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

    /// Fails as the `ns` form would in a JVM that had not yet loaded what it requires.
    fn check_needs(&self, step: &Step) -> Result<()> {
        if !matches!(step.role, Role::Asked | Role::Required) {
            return Ok(());
        }
        if let Some(way) = self.cycles.get(step.ns.as_str()) {
            bail!("Cyclic load dependency: {way}");
        }
        if let Some((ns, path)) = step.needs.iter().find_map(|ns| self.deleted.get_key_value(ns)) {
            bail!("{} requires {ns}, whose file {} is gone", step.ns, self.turn.repl.workspace.display(path));
        }
        Ok(())
    }

    /// Without this, tests could pass by a fix that was only tried at the REPL.
    fn note_redefined(&mut self, step: &Step, standing: &Standing) {
        // After an edit the tests' own load follows, and says it.
        let matters = step.role != Role::Dependent && self.goal.before.is_empty();
        let Some(stamp) = self.stamps.files.get(&step.path).filter(|_| matters) else { return };
        let redefined = standing.typed.iter().filter(|name| stamp.vars.contains(*name));
        self.outcome.redefined.extend(redefined.map(|name| format!("{}/{name}", step.ns)));
    }

    /// Without this, tests could pass after an edit of a file that is not the one that they ran.
    fn note_shadowed(&mut self, step: &Step) {
        let is_asked = step.role == Role::Asked && self.goal.whole.is_some();
        for path in self.classpath.shadowed_by(&step.path, &step.ns).map(|file| &file.origin.path) {
            let is_edited = modified(path).is_some_and(|time| !self.survey.is_as_at_start(path, time));
            if is_asked || (is_edited && step.role != Role::Dependent && !self.goal.files.contains(path)) {
                self.outcome.shadowed.push(self.turn.repl.workspace.display(path));
            }
        }
    }

    async fn take(&mut self, step: &Step) -> Result<()> {
        let (standing, found) = (self.survey.of(&step.ns), self.found.get(&step.ns));
        if !self.outcome.admit(self.classpath, step, found.map(PathBuf::as_path)) {
            return Ok(());
        }
        self.note_shadowed(step);
        self.outcome.copy_differs |= self.survey.differs(&step.path);
        if step.role == Role::Optional && !standing.loaded && self.survey.differs(&step.path) {
            self.outcome.left_to_copy.push(step.ns.clone());
        }
        self.check_needs(step).inspect_err(|_| self.postpone(step))?;
        let is_held = step.requires.iter().any(|ns| self.failed.contains(ns));
        if is_held {
            self.failed.insert(step.ns.clone());
        }
        let scope = self.scope(step, &standing);
        if matches!(scope, None | Some(Scope::Affected)) {
            self.note_redefined(step, &standing);
        }
        let Some(scope) = scope else { return Ok(()) };
        if standing.loaded && standing.frozen {
            self.outcome.frozen.push(step.ns.clone());
            return Ok(());
        }
        if is_held {
            self.postpone(step);
            self.outcome.held.push(step.ns.clone());
            return Ok(());
        }
        let workspace = &self.turn.repl.workspace;
        let source = Source::read(workspace, &step.path).await.inspect_err(|_| self.postpone(step))?;
        let old = self.stamps.files.remove(&step.path);
        let old = old.unwrap_or_else(|| if scope == Scope::Affected { source.stamp.clone() } else { Stamp::default() });
        let lost_layer = scope == Scope::Changed && !old.layered.is_subset(&source.stamp.forms);
        let mut scope = if lost_layer { Scope::Whole } else { scope };
        self.taint.absorb(old.owed.clone());
        self.turn.caller.progress(format!("Loading {}", step.ns));
        let before = (self.taint.soft.len(), self.taint.hard.len());
        let mut result = self.load(step, scope, &source, &old).await;
        let is_partial = matches!(scope, Scope::Changed | Scope::Unsure);
        if let Some(partial) = result.as_ref().ok().filter(|result| result.mismatched && is_partial) {
            self.taint.absorb(partial.taint.clone());
            scope = Scope::Whole;
            result = self.load(step, scope, &source, &old).await;
        }
        let is_loaded = result.as_ref().is_ok_and(|result| result.failures.is_empty());
        result.iter().for_each(|result| self.taint.absorb(result.taint.clone()));
        if before != (self.taint.soft.len(), self.taint.hard.len()) || !old.owed.is_empty() {
            self.tainted.insert(step.ns.clone());
        }
        let stamp = if is_loaded { source.stamp } else { old.mixed_with(source.stamp, self.taint.clone()) };
        self.stamps.files.insert(step.path.clone(), stamp);
        let result = result.with_context(|| format!("loading {}", step.ns))?;
        self.outcome.absorb(result.effects);
        result.failures.iter().for_each(|failure| self.outcome.fail(failure.describe(&self.turn.repl)));
        if is_loaded && scope != Scope::Affected && declares(&source.outline) {
            self.fresh.insert(step.ns.clone(), scope);
        }
        match scope {
            _ if !is_loaded => drop(self.failed.insert(step.ns.clone())),
            Scope::Whole | Scope::Unsure if !declares(&source.outline) => {
                self.outcome.loaded.push(workspace.display(&step.path))
            }
            Scope::Whole | Scope::Unsure => self.outcome.loaded.push(step.ns.clone()),
            Scope::Changed => self.outcome.changed.push(step.ns.clone()),
            Scope::Affected if result.evaluated == 0 => {}
            Scope::Affected => self.outcome.updated.push(format!("{} ({})", step.ns, count(result.evaluated, "form"))),
        }
        Ok(())
    }

    async fn load(&mut self, step: &Step, scope: Scope, source: &Source, old: &Stamp) -> Result<StepResult> {
        let mut positions = Positions::new(&source.text);
        let forms = pillion_syntax::reader::read(&source.text)?.into_iter().map(|span| {
            let (position, defines, text) = (positions.at(span.start), source.vars_in(&span), &source.text[span]);
            let known = old.forms.contains(&form_hash(text));
            json!({"text": text, "line": position.line, "column": position.column, "known": known, "defines": defines})
        });
        let file = step.path.to_string_lossy();
        let resource = self.classpath.resource(&step.path, &step.ns);
        // The REPL must be able to find the file by that name, or its errors would have no place in the workspace.
        let is_found = match self.survey.copies.get(&step.path) {
            _ if declares(&source.outline) => self.found.get(&step.ns) == Some(&step.path),
            Some(copy) => copy.file.is_some(),
            None => true,
        };
        let sharing = match source.outline.namespace().filter(|_| declares(&source.outline)) {
            Some(namespace) if namespace.loads.is_empty() => "alone",
            Some(_) => "main",
            None => "guest",
        };
        let args = json!({
            "ns": step.ns,
            "file": file,
            "source": resource.as_deref().filter(|_| is_found).unwrap_or(&file),
            "resource": resource,
            "forms": Vec::from_iter(forms),
            "scope": scope,
            "sharing": sharing,
            "departed": Vec::from_iter(old.vars.difference(&source.stamp.vars)),
            "multis": old.multis,
            "taint": self.taint,
            "stamp": serde_json::to_string(&source.stamp).ok(),
        });
        self.turn.repl.run_script(&LOAD, &args, self.limits, &mut self.outcome.transcript).await
    }
}
