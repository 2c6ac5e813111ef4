//! Going through the files in order, and loading what is due of each.

use super::classpath::Classpath;
use super::code::{Code, FormId};
use super::due::{Demand, Reloading};
use super::keys::{Keys, Salts};
use super::outcome::{Effects, Loaded, Outcome};
use super::plan::{Goal, Role, Step, cycles, steps};
use super::stamp::{Stamp, around};
use super::survey::{Drift, Survey};
use super::{Depth, Reloader, hosted};
use crate::index::Snapshot;
use crate::repl::{Failure, Halt, Limits, Repl, Script, Turn, script};
use crate::text::count;
use crate::threads::blocking;
use anyhow::{Context, Result, bail};
use pillion_analysis::forms::Use;
use pillion_analysis::munge;
use serde::Deserialize;
use serde_json::json;
use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

static LOAD: Script = script!("load-forms!" in "reload/live", "reload/ledger", "reload/names", "reload/load");

#[derive(Deserialize)]
struct StepResult {
    failures: Vec<Failure>,
    #[serde(flatten)]
    effects: Effects,
}

struct Run<'a> {
    turn: &'a Turn,
    goal: &'a Goal,
    limits: &'a Limits<'a>,
    classpath: &'a Classpath<'a>,
    code: &'a Code,
    survey: &'a Survey,
    /// By namespace, the file that `require` would load.
    found: HashMap<String, PathBuf>,
    /// By file, for those whose forms may be due.
    keys: HashMap<usize, Vec<u64>>,
    cycles: HashMap<&'a str, String>,
    outcome: &'a mut Outcome,
    /// The namespaces that were not there before this run.
    new: HashSet<&'a str>,
    failed: HashSet<&'a str>,
    /// The stamps that change though nothing is loaded.
    notes: Vec<(&'a Path, Option<&'a str>, Stamp)>,
}

pub async fn reach(reloader: &Reloader, turn: &mut Turn, goal: Goal, limits: &Limits<'_>) -> Result<Loaded> {
    let (repl, snapshot) = (turn.repl.clone(), reloader.index.snapshot().await);
    // One load at a time in a REPL: two at once would each see the other's half-made namespaces.
    let mut account = limits
        .wait_for(reloader.account(&repl).lock_owned())
        .await
        .context("another agent is loading code into this REPL")?;
    if !repl.driver().is_jvm() {
        return hosted::load(turn, &Classpath::of(&snapshot, &repl), &goal, &mut account.sent, limits).await;
    }
    if account.settled.is_none() {
        reloader.settle(&repl, &mut account).await?;
    }
    let mut outcome = Outcome::default();
    let mut passed = pass(reloader, turn, &snapshot, &goal, limits, &mut outcome).await;
    if !outcome.left_to_copy.is_empty() && outcome.is_ok() && passed.is_ok() {
        // The files just loaded may have required them, from the copy.
        outcome.left_to_copy.clear();
        passed = pass(reloader, turn, &snapshot, &Goal { whole: None, ..goal }, limits, &mut outcome).await;
    }
    account.settled = None;
    reloader.take_stock_soon(&repl);
    passed.map(|()| outcome.finish(&repl))
}

async fn prepare<'a>(
    snapshot: &'a Snapshot,
    repl: &'a Repl,
    goal: &Goal,
) -> Result<(Classpath<'a>, Vec<Step>, Survey)> {
    loop {
        let classpath = Classpath::of(snapshot, repl);
        let steps = steps(&classpath, goal).await?;
        let names = steps.iter().flat_map(|step| step.needs.iter().chain([&step.ns])).map(String::as_str);
        let mut survey = Survey::locate(repl, Vec::from_iter(HashSet::<&str>::from_iter(names))).await?;
        if survey.found(repl).iter().filter(|(ns, file)| classpath.learn(ns, file)).count() == 0 {
            let files = steps.iter().map(|step| (step.path.as_path(), step.ns.as_str(), step.role == Role::Asked));
            survey.ask(&classpath, &Vec::from_iter(files)).await?;
            return Ok((classpath, steps, survey));
        }
    }
}

fn demand(goal: &Goal, step: &Step) -> Demand {
    match (goal.whole, step.role) {
        (Some(Depth::All), Role::Asked | Role::Required) => Demand::Whole,
        (Some(Depth::Changed), Role::Asked) => Demand::Faithful,
        _ => Demand::Changes,
    }
}

/// The salts after those forms have been forced that must be.
fn salt(code: &Code, goal: &Goal, steps: &[Step], survey: &Survey) -> Salts {
    let mut salts = survey.salts.clone();
    for (step, unit) in steps.iter().filter_map(|step| Some((step, code.at(&step.path)?))) {
        let (standing, demand) = (&survey.files[&step.path], demand(goal, step));
        if !standing.loaded || standing.frozen || (step.role == Role::Dependent && standing.touched) {
            continue;
        }
        let file = Reloading { code, unit, standing, demand };
        // What another file gave for an entry that this one had replaced.
        let lost = file.lost_entries();
        let is_lost =
            |id: &FormId| code.form(*id).registers.iter().any(|it| lost.contains(&&(it.table.clone(), it.entry)));
        let beneath = code.tables().filter(|_| !lost.is_empty()).flat_map(|(_, forms)| forms).copied().filter(is_lost);
        file.forced().into_iter().chain(beneath).for_each(|id| *salts.entry(code.form(id).digest).or_default() += 1);
    }
    salts
}

/// Where the version of an edited file or a dependent is unknown, the code before the edit is the best guess.
fn presume(before: &Code, goal: &Goal, steps: &[Step], survey: &mut Survey) {
    let mut keys = Keys::new(before, &survey.salts, survey.is_linked);
    for step in steps.iter().filter(|step| step.role == Role::Dependent || goal.files.contains(&step.path)) {
        if let Some(standing) = survey.files.get_mut(&step.path).filter(|it| it.loaded && it.stamp.is_none()) {
            standing.stamp =
                before.at(&step.path).map(|unit| Stamp::of(before, unit, &keys.of_unit(unit), &survey.salts));
        }
    }
}

async fn pass(
    reloader: &Reloader,
    turn: &Turn,
    snapshot: &Snapshot,
    goal: &Goal,
    limits: &Limits<'_>,
    outcome: &mut Outcome,
) -> Result<()> {
    let (classpath, mut steps, mut survey) = prepare(snapshot, &turn.repl, goal).await?;
    let code = reloader.code(&turn.repl, &goal.files, &[]).await?;
    goal.before.iter().for_each(|before| presume(before, goal, &steps, &mut survey));
    if goal.only_loaded {
        leave_unloaded(&mut steps, goal, &survey);
    }
    let salts = salt(&code, goal, &steps, &survey);
    if std::mem::replace(&mut survey.salts, salts) != survey.salts {
        survey.note(&turn.repl, Vec::new()).await?;
    }
    let keys = keys_of(&code, &steps, &survey).await;
    let (found, cycles) = (survey.found(&turn.repl), cycles(&steps));
    let (classpath, code, survey, (new, failed, notes)) = (&classpath, &*code, &survey, Default::default());
    let mut run = Run { turn, goal, limits, classpath, code, survey, found, keys, cycles, outcome, new, failed, notes };
    let mut halted = false;
    for step in &steps {
        if halted {
            run.postpone(step);
        } else if let Err(error) = run.take(step).await {
            halted = error.is::<Halt>();
            run.failed.insert(&step.ns);
            run.outcome.broken.push(step.path.clone());
            run.outcome.fail(format!("{:#}", turn.tell_fate(error)));
        }
    }
    if !run.notes.is_empty() {
        let _ = survey.note(&turn.repl, std::mem::take(&mut run.notes)).await;
    }
    let is_sound = |step: &&Step| {
        let is_refused = run.outcome.refused.contains(&step.path);
        !halted && step.role == Role::Asked && !run.failed.contains(&*step.ns) && !is_refused
    };
    run.outcome.sound = steps.iter().filter(is_sound).map(|step| step.ns.clone()).collect();
    (run.outcome.is_halted, run.outcome.started) = (halted, Some(survey.started()));
    run.outcome.found = run.found;
    Ok(())
}

/// Makes optional the files that are not loaded, not named in the goal and not needed by such a one.
fn leave_unloaded(steps: &mut [Step], goal: &Goal, survey: &Survey) {
    let mut needed = HashSet::new();
    for step in steps.iter_mut().rev().filter(|step| step.role != Role::Dependent) {
        if survey.files[&step.path].loaded || goal.files.contains(&step.path) || needed.contains(&step.ns) {
            needed.extend(step.needs.iter().cloned());
        } else {
            step.role = Role::Optional;
        }
    }
}

async fn keys_of(code: &Arc<Code>, steps: &[Step], survey: &Survey) -> HashMap<usize, Vec<u64>> {
    let may_be_due = |step: &Step| {
        let (unit, standing) = (code.at(&step.path)?, &survey.files[&step.path]);
        let is_as_stamped =
            standing.stamp.as_ref().is_some_and(|stamp| stamp.around == around(code, unit, &survey.salts));
        let is_wanted = standing.loaded || step.role != Role::Dependent;
        (is_wanted && !(standing.loaded && is_as_stamped && !standing.touched)).then_some(unit)
    };
    let units = Vec::from_iter(steps.iter().filter_map(may_be_due));
    let (code, salts, is_linked) = (code.clone(), survey.salts.clone(), survey.is_linked);
    blocking(move || {
        let mut keys = Keys::new(&code, &salts, is_linked);
        units.into_iter().map(|unit| (unit, keys.of_unit(unit))).collect()
    })
    .await
}

impl<'a> Run<'a> {
    fn stamp(&self, step: &Step) -> Option<Stamp> {
        let unit = self.code.at(&step.path)?;
        Some(Stamp::of(self.code, unit, self.keys.get(&unit)?, &self.survey.salts))
    }

    /// Keeps the forms due that this file was not brought in line with, even if the change is undone.
    fn postpone(&mut self, step: &'a Step) {
        let standing = &self.survey.files[&step.path];
        let stamps = standing.stamp.as_ref().filter(|_| standing.loaded).zip(self.stamp(step));
        if let Some((old, new)) = stamps.filter(|(old, new)| old.keys != new.keys) {
            let version = standing.version.as_deref().filter(|_| !standing.touched);
            self.notes.push((&step.path, version, Stamp { text: old.text, ..old.mixed_with(&new) }));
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
        let is_gone = |ns: &&String| self.found.get(*ns).is_some_and(|file| self.classpath.is_gone(file));
        if let Some(ns) = step.needs.iter().find(is_gone) {
            bail!(
                "{} requires {ns}, whose file {} is gone",
                step.ns,
                self.turn.repl.workspace.display(&self.found[ns])
            );
        }
        let is_nowhere =
            |ns: &&String| !self.found.contains_key(*ns) && self.classpath.snapshot.files_of(ns).is_empty();
        if let Some(ns) = step.needs.iter().find(is_nowhere) {
            let resource = munge::stem_of(ns);
            bail!("Could not locate {resource}.clj on the classpath, and {} requires {ns}", step.ns);
        }
        Ok(())
    }

    /// Without this, tests could pass after an edit of a file that is not the one that they ran.
    fn note_shadowed(&mut self, step: &Step) {
        let is_asked = step.role == Role::Asked && self.goal.whole.is_some();
        for path in self.classpath.shadowed_by(&step.path, &step.ns).map(|file| &file.origin.path) {
            let is_edited = !self.survey.is_as_at_start(path);
            if is_asked || (is_edited && step.role != Role::Dependent && !self.goal.files.contains(path)) {
                self.outcome.shadowed.push(self.turn.repl.workspace.display(path));
            }
        }
    }

    async fn take(&mut self, step: &'a Step) -> Result<()> {
        let (standing, differs) = (&self.survey.files[&step.path], self.survey.differs(&step.path));
        if !self.outcome.admit(self.classpath, step, self.found.get(&step.ns).map(PathBuf::as_path)) {
            return Ok(());
        }
        self.note_shadowed(step);
        self.outcome.copy_differs |= differs;
        let Some(unit) = self.code.at(&step.path) else { return Ok(()) };
        // A file that code loads comes from the REPL's own copy.
        let is_left_to_code = step.role == Role::Optional || step.is_part();
        if !standing.loaded && (is_left_to_code || step.role == Role::Dependent) {
            self.outcome.left_to_copy.extend((differs && is_left_to_code).then(|| step.ns.clone()));
            let stamp = self.stamp(step).filter(|_| !differs && self.new.contains(&*step.ns));
            self.notes.extend(stamp.map(|stamp| (&*step.path, standing.version.as_deref(), stamp)));
            return Ok(());
        }
        self.check_needs(step).inspect_err(|_| self.postpone(step))?;
        let is_held = step.requires.iter().any(|ns| self.failed.contains(ns.as_str()));
        self.failed.extend(is_held.then_some(&*step.ns));
        let file = Reloading { code: self.code, unit, standing, demand: demand(self.goal, step) };
        match self.stamp(step) {
            None => self.outcome.current.push(step.path.clone()),
            Some(_) if standing.loaded && standing.frozen => self.outcome.frozen.push(step.ns.clone()),
            Some(_) if is_held => {
                self.postpone(step);
                self.outcome.held.push(step.ns.clone());
            }
            // Its own changes were not asked for.
            Some(_) if step.role == Role::Dependent && standing.touched && !self.must_follow(unit) => {
                self.postpone(step)
            }
            Some(_) if step.role == Role::Dependent && standing.stamp.is_none() => {
                self.outcome.behind.push(step.ns.clone())
            }
            Some(stamp) => self.load(step, &file, stamp).await?,
        }
        let typed = standing.drift.iter().filter(|(name, drift)| {
            let is_left = |id: &FormId| id.0 == unit && !self.outcome.evaluated.contains(id);
            *drift == Drift::Typed && standing.stamp.is_some() && self.code.definers(name).iter().any(is_left)
        });
        let typed = Vec::from_iter(typed.filter(|_| step.role != Role::Dependent).map(|(name, _)| name.clone()));
        self.outcome.redefined.extend(typed);
        Ok(())
    }

    /// Whether it holds on to something that has just been evaluated, or uses something that is gone.
    fn must_follow(&self, unit: usize) -> bool {
        let is_held = |used: &Use| {
            let mut changed = self.code.targets(used, None).filter(|id| self.outcome.evaluated.contains(id));
            changed.any(|id| used.now || used.is_class() || self.code.form(id).is_compiled_in)
        };
        self.code.forms(unit).any(|(_, form)| form.is_unresolved || form.uses.iter().any(is_held))
    }

    async fn load(&mut self, step: &'a Step, file: &Reloading<'a>, stamp: Stamp) -> Result<()> {
        let (unit, standing, repl) = (&self.code.units[file.unit], file.standing, &self.turn.repl);
        if let Some(fault) = &unit.fault {
            bail!("{fault}");
        }
        let old = standing.stamp.clone().filter(|_| standing.loaded);
        let is_due = |id: &FormId| old.as_ref().is_none_or(|old| !old.keys.contains(&self.keys[&id.0][id.1]));
        let all = || self.code.forms(file.unit).map(|(id, _)| id);
        let (risky, due): (Vec<_>, Vec<_>) = all().filter(is_due).partition(|id| standing.loaded && file.is_risky(*id));
        let is_same = old.as_ref().is_some_and(|old| old.text == stamp.text);
        let departed = file.departed();
        if due.is_empty() && departed.is_empty() && is_same {
            self.notes.push((&step.path, standing.version.as_deref(), stamp));
            self.outcome.current.push(step.path.clone());
            return Ok(());
        }
        self.turn.caller.progress(format!("Loading {}", step.ns));
        let relinks = old.as_ref().is_none_or(|old| old.links != stamp.links);
        let is_sent = |id: &FormId| {
            let form = self.code.form(*id);
            let is_link = relinks && form.is_statement() && !form.requires.is_empty();
            due.contains(id) || Reloading::is_scenery(form) || is_link
        };
        let (path, resource) = (step.path.to_string_lossy(), self.classpath.resource(&step.path, &step.ns));
        // The REPL must be able to find the file by that name, or its errors would have no place in the workspace.
        let is_found = match self.survey.copies.get(&step.path) {
            _ if unit.has_ns_form => self.found.get(&step.ns) == Some(&step.path),
            copy => copy.is_none_or(|copy| copy.file.is_some()),
        };
        let args = json!({
            "ns": step.ns,
            "file": path,
            "resource": resource,
            "source": resource.as_deref().filter(|_| is_found).unwrap_or(&path),
            "forms": Vec::from_iter(all().filter(is_sent).map(|id| file.written(id))),
            "goes-on": is_same,
            "relinks": relinks,
            "is-alone": unit.has_ns_form && self.code.files_of(&step.ns).len() <= 1,
            "departed": departed,
            "declared": Vec::from_iter(unit.forms.iter().flat_map(|form| &form.declares)),
            "swept": Vec::from_iter(file.lost_entries().into_iter().map(|(table, _)| table)),
            "moved": old.as_ref().map(|old| file.moved(old, &due)),
            "version": standing.version,
            "meanwhile": old.as_ref().map(|old| old.mixed_with(&stamp).write()),
            "stamp": stamp.write(),
        });
        let result = repl.run_script(&LOAD, &args, self.limits, &mut self.outcome.transcript).await;
        let result: StepResult = result.with_context(|| format!("loading {}", step.ns))?;
        self.outcome.absorb(result.effects);
        self.outcome.evaluated.extend(&due);
        let label = repl.workspace.display(&step.path);
        self.outcome.passed_over.extend(risky.iter().map(|id| format!("{label}:{}", unit.places[id.1].line)));
        if !result.failures.is_empty() {
            for mut failure in result.failures {
                super::advise(&mut failure, self.classpath.snapshot);
                self.outcome.fail(failure.describe(repl));
            }
            self.outcome.broken.push(step.path.clone());
            self.failed.insert(&step.ns);
            return Ok(());
        }
        self.new.extend((!standing.loaded).then_some(&*step.ns));
        self.outcome.current.push(step.path.clone());
        let name = if unit.has_ns_form { step.ns.clone() } else { label };
        let news = due.iter().filter(|id| !Reloading::is_scenery(self.code.form(**id))).count();
        match old {
            Some(_) if file.demand != Demand::Whole && !is_same => self.outcome.changed.push(name),
            Some(_) if file.demand == Demand::Faithful => self.outcome.changed.push(name),
            Some(_) if file.demand == Demand::Changes => {
                self.outcome.updated.extend((news > 0).then(|| format!("{name} ({})", count(news, "form"))))
            }
            _ => self.outcome.loaded.push(name),
        }
        Ok(())
    }
}
