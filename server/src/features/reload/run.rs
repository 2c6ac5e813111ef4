//! Going through the files in order: how much of each to load, and what its changes mean for the next.

use super::Reloader;
use super::outcome::{Effects, Loaded, Outcome};
use super::plan::{Goal, Role, Step, cycles, declares, steps};
use super::source::Source;
use super::stamps::{Stamp, Stamps, Taint, form_hash, modified};
use super::survey::{Standing, Survey};
use super::{Depth, hosted};
use crate::repl::{Dialect, Failure, Limits, Script, Turn, script};
use crate::text::count;
use crate::threads::blocking;
use anyhow::{Context, Result, bail};
use pillion_syntax::position::Positions;
use serde::{Deserialize, Serialize};
use serde_json::json;
use std::collections::{HashMap, HashSet};
use std::path::PathBuf;

static LOAD: Script = script!("load-forms!" in "reload/survey", "reload/forms", "reload/live", "reload/names", "reload/step", "reload/load");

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
    survey: Survey,
    stamps: &'a mut Stamps,
    cycles: HashMap<&'a str, String>,
    /// The namespaces that are needed, and whose files are gone.
    deleted: HashMap<String, PathBuf>,
    taint: Taint,
    /// The namespaces that now differ from what their dependents were loaded against.
    tainted: HashSet<String>,
    failed: HashSet<String>,
    /// The namespaces that were just loaded whole, and their parts with them.
    fresh: HashSet<String>,
    outcome: Outcome,
}

pub async fn reach(reloader: &Reloader, turn: &mut Turn, goal: Goal, limits: &Limits<'_>) -> Result<Loaded> {
    let repl = turn.repl.clone();
    let steps = steps(reloader, &repl, &goal).await?;
    // One load at a time in a REPL: two at once would each see the other's half-made namespaces.
    let mut stamps = limits
        .wait_for(reloader.stamps(&repl).lock_owned())
        .await
        .context("another agent is loading code into this REPL")?;
    if repl.dialect != Dialect::Jvm {
        return hosted::load(turn, &steps, goal.whole, &mut stamps, limits).await;
    }
    stamps.take_baseline(&reloader.index, &repl).await;
    for (path, before) in &goal.before {
        // The baseline may have been taken after the edit.
        if let Some(before) =
            before.clone().filter(|_| stamps.files.get(path).is_none_or(|stamp| stamp.modified == modified(path)))
        {
            stamps.files.extend(blocking(|| Source::of(before, None)).await.map(|source| (path.clone(), source.stamp)));
        }
    }
    let planned = HashSet::<&str>::from_iter(steps.iter().map(|step| step.ns.as_str()));
    let needed = HashSet::from_iter(steps.iter().flat_map(|step| &step.needs).map(String::as_str));
    let mut deleted = stamps.deleted(&(&needed - &planned));
    let survey = Survey::ask(&repl, planned.iter().copied().chain(deleted.keys().map(String::as_str))).await?;
    deleted.retain(|ns, _| survey.of(ns).resource.is_none());
    let cycles = cycles(&steps);
    let (taint, tainted, failed, fresh, outcome) = Default::default();
    let mut run = Run {
        turn,
        goal: &goal,
        limits,
        survey,
        stamps: &mut stamps,
        cycles,
        deleted,
        taint,
        tainted,
        failed,
        fresh,
        outcome,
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
    let is_sound = |step: &&Step| !halted && step.role == Role::Asked && !run.failed.contains(&step.ns);
    run.outcome.sound = steps.iter().filter(is_sound).map(|step| step.ns.clone()).collect();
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
            Role::Required | Role::Optional => self.goal.whole == Some(Depth::All) && !step.is_part,
            Role::Dependent => false,
        };
        let (stamp, now) = (self.stamps.files.get(&step.path), modified(&step.path));
        let is_current =
            stamp.map_or(now.is_some_and(|time| self.survey.predates_jvm(time)), |stamp| stamp.modified == now);
        match step.role {
            Role::Required | Role::Optional | Role::Dependent if !is_ours => None,
            Role::Optional if !standing.loaded => None,
            Role::Dependent if !standing.loaded || !self.is_affected(step) => None,
            _ if step.is_part && self.fresh.contains(&step.ns) => None,
            _ if forced || !standing.loaded => Some(Scope::Whole),
            _ if is_current => self.is_affected(step).then_some(Scope::Affected),
            _ if stamp.is_some_and(|stamp| !stamp.forms.is_empty()) || step.is_part => Some(Scope::Changed),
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

    async fn take(&mut self, step: &Step) -> Result<()> {
        let standing = self.survey.of(&step.ns);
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
        let mut result = self.load(step, scope, &standing, &source, &old).await;
        let is_partial = matches!(scope, Scope::Changed | Scope::Unsure);
        if let Some(partial) = result.as_ref().ok().filter(|result| result.mismatched && is_partial) {
            self.taint.absorb(partial.taint.clone());
            scope = Scope::Whole;
            result = self.load(step, scope, &standing, &source, &old).await;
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
        result.failures.iter().for_each(|failure| self.outcome.fail(failure.describe(workspace)));
        match scope {
            _ if !is_loaded => drop(self.failed.insert(step.ns.clone())),
            Scope::Whole | Scope::Unsure if !declares(&source.outline) => {
                self.outcome.loaded.push(workspace.display(&step.path))
            }
            Scope::Whole | Scope::Unsure => {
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
            let (position, defines, text) = (positions.at(span.start), source.vars_in(&span), &source.text[span]);
            let known = old.forms.contains(&form_hash(text));
            json!({"text": text, "line": position.line, "column": position.column, "known": known, "defines": defines})
        });
        let file = step.path.to_string_lossy();
        let on_classpath = standing.resource.as_deref().filter(|resource| step.path.ends_with(resource));
        let sharing = match source.outline.namespace().filter(|_| declares(&source.outline)) {
            Some(namespace) if namespace.loads.is_empty() => "alone",
            Some(_) => "main",
            None => "guest",
        };
        let args = json!({
            "ns": step.ns,
            "file": file,
            "source": on_classpath.unwrap_or(&file),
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
