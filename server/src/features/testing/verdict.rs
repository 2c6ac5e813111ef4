//! From a request to its verdict: in the live REPL where that is proved to be as a fresh JVM, and else in a fresh one.

use super::agenda::{self, Agenda, Candidates};
use super::proof::Case;
use super::results::Results;
use super::runner::{self, Jvm};
use super::spares::Order;
use super::{Request, Selection, Standing, Tested, Testing, uses_kaocha};
use crate::features::reload::{self, Goal, Loaded};
use crate::repl::{Failure, Halt, Limits, Recipe, Script, Spare, Transcript, Turn, script};
use crate::text::{count, shorten, without_colours};
use crate::workspace::project::Project;
use anyhow::{Result, ensure};
use pillion_syntax::edn;
use serde_json::json;
use std::path::PathBuf;

static LOAD: Script = script!("load!" in "testing/fresh");

const IN_PLACE: &str = "in the REPL";

/// One request on its way, at a JVM.
struct Hearing<'a> {
    testing: &'a Testing,
    turn: &'a mut Turn,
    request: &'a Request,
    limits: &'a Limits<'a>,
    agenda: Agenda,
    edited: Vec<PathBuf>,
    /// The namespaces that do not load, and why.
    unloaded: Vec<String>,
    load_errors: Vec<String>,
    /// What the loads in the REPL have said, with their errors and without.
    loads: Vec<(String, String)>,
    remarks: Vec<String>,
    at_best: Standing,
}

pub async fn reach(testing: &Testing, turn: &mut Turn, request: &Request, limits: &Limits<'_>) -> Result<Tested> {
    request.selection.0.keys().try_for_each(|ns| edn::Value::symbol(ns).map(drop))?;
    let edited = agenda::edited_code(testing, request).await;
    if !turn.repl.driver().is_jvm() {
        return hosted(testing, turn, request, edited, limits).await;
    }
    let agenda = Agenda::of(testing, &turn.repl, request).await?;
    let ((unloaded, load_errors, loads, remarks), at_best) = (Default::default(), Standing::Passed);
    Hearing { testing, turn, request, limits, agenda, edited, unloaded, load_errors, loads, remarks, at_best }
        .hold()
        .await
}

/// The other dialects have only the one process.
async fn hosted(
    testing: &Testing,
    turn: &mut Turn,
    request: &Request,
    edited: Vec<PathBuf>,
    limits: &Limits<'_>,
) -> Result<Tested> {
    ensure!(!request.fresh, "`fresh` needs a JVM REPL, and `{}` is {}", turn.repl.name, turn.repl.dialect.name());
    let Candidates { namespaces, left_out } = agenda::candidates(testing, &turn.repl, request, |_| false).await?;
    let (asked, texts_before) = (Vec::from_iter(namespaces.iter().cloned()), request.edited.clone());
    let goal = Goal { files: edited, namespaces: asked, texts_before, ..Goal::default() };
    let loaded = reload::reach(&testing.reloader, turn, goal, limits).await?;
    let selection =
        if request.selection.0.is_empty() { Selection::namespaces(namespaces) } else { request.selection.clone() };
    let mut tested = match (loaded.ok, loaded.is_broken) {
        (true, _) if selection.0.is_empty() => Tested::new(Standing::NoTests, String::new()),
        (true, _) => super::hosted::run(turn, &selection, limits).await?,
        (_, is_broken) => {
            let standing =
                if is_broken && !limits.remaining().is_zero() { Standing::LoadFailed } else { Standing::Unfinished };
            Tested::new(standing, "No tests ran, because the code does not load.".to_owned())
        }
    };
    tested.text = lines([tested.text, left_out.unwrap_or_default(), loaded.text]);
    Ok(Tested { venue: format!(" Ran {IN_PLACE}."), ..tested })
}

fn lines(parts: impl IntoIterator<Item = String>) -> String {
    Vec::from_iter(parts.into_iter().filter(|part| !part.is_empty())).join("\n")
}

impl Hearing<'_> {
    async fn hold(mut self) -> Result<Tested> {
        let is_lost = |agenda: &Agenda, unit: usize| {
            agenda.code.units[unit].fault.is_some() || agenda.code.forms(unit).any(|(_, form)| form.is_unresolved)
        };
        if !self.request.fresh && self.case().loaded.units.iter().any(|unit| is_lost(&self.agenda, *unit)) {
            // Where analysis and the REPL's compiler both refuse a file, a fresh JVM need not be asked.
            let (loaded, code) = (self.load(false).await?, self.agenda.code.clone());
            let lost =
                loaded.broken.iter().filter_map(|path| code.at(path)).filter(|unit| is_lost(&self.agenda, *unit));
            let lost = Vec::from_iter(lost.filter(|_| !loaded.is_halted));
            self.unloaded = self.agenda.drop_broken(|unit| lost.contains(&unit));
            if !self.unloaded.is_empty() {
                self.load_errors.extend(self.loads.pop().map(|(text, _)| text));
            }
            if !self.unloaded.is_empty() && (self.agenda.selection.0.is_empty() || self.request.is_all_or_nothing()) {
                return Ok(self.conclude(None, IN_PLACE.to_owned(), None));
            }
        }
        let Err(doubt) = self.prove().await? else { return self.in_place(IN_PLACE.to_owned()).await };
        if self.limits.is_reached() {
            return Ok(self.conclude(None, String::new(), None));
        }
        let has_no_files = self.agenda.roots.is_empty() && !self.agenda.selection.0.is_empty();
        let started = match has_no_files && !self.request.fresh {
            true => Err(anyhow::anyhow!("they are in no file of the workspace")),
            false => self.start_fresh().await,
        };
        match started {
            Ok((spare, order)) => {
                let tested = self.in_fresh(spare, &doubt).await;
                self.testing.spares.warm(&self.turn.repl, order);
                tested
            }
            Err(error) if self.request.fresh || self.limits.is_reached() => {
                Err(self.turn.tell_fate(error).context("no fresh JVM was started"))
            }
            Err(error) => {
                let loaded = self.load(false).await?;
                let is_unsound = |root: &usize| !loaded.ok && !loaded.sound.contains(&self.agenda.code.units[*root].ns);
                let unsound = Vec::from_iter(self.agenda.roots.iter().copied().filter(is_unsound));
                self.unloaded.extend(self.agenda.drop_roots(&unsound));
                self.remarks.push(format!("No fresh JVM could be used: {error:#}."));
                self.in_place(format!("{IN_PLACE}, where a fresh JVM may differ: {doubt}")).await
            }
        }
    }

    fn case(&self) -> Case<'_> {
        let Agenda { code, roots, folders, .. } = &self.agenda;
        Case {
            code,
            repl: &self.turn.repl,
            loaded: code.closure_of(roots.iter().copied()),
            run: self.agenda.run(),
            folders,
        }
    }

    /// Loads what has changed into the REPL, and says why the tests may not run there, if they may not.
    async fn prove(&mut self) -> Result<Result<(), String>> {
        if self.request.fresh {
            return Ok(Err(String::new()));
        }
        let repl = self.turn.repl.clone();
        let is_by_kaocha = uses_kaocha(&Project::read(&repl.workspace, &repl.folder))
            && !self.agenda.selection.0.is_empty()
            && reload::is_on_classpath(&repl, "kaocha.api").await;
        let unfiled = self.agenda.selection.0.keys().find(|ns| self.agenda.code.files_of(ns).is_empty());
        let analysed = match unfiled {
            Some(ns) => Err(format!("{ns} has no file in the workspace")),
            None if is_by_kaocha => Err("Kaocha's plugins and hooks may do anything".to_owned()),
            None => self.case().analyse(),
        };
        let loaded = self.load(analysed.is_err()).await?;
        Ok(match analysed {
            Ok(left) => self.case().audit(&left, &loaded, &self.agenda.resources).await,
            Err(doubt) => Err(doubt),
        })
    }

    /// With `only_loaded`, the REPL gets no namespace that it lacks, unless that was edited.
    async fn load(&mut self, only_loaded: bool) -> Result<Loaded> {
        let Agenda { code, roots, selection, before, .. } = &self.agenda;
        let names = roots.iter().map(|root| &code.units[*root].ns).chain(selection.0.keys());
        let (files, namespaces) = (self.edited.clone(), names.cloned().collect());
        let goal = Goal { files, namespaces, before: before.clone(), only_loaded, ..Goal::default() };
        let loaded = reload::reach(&self.testing.reloader, self.turn, goal, self.limits).await?;
        // What the tests do not need is not loaded in a fresh JVM, so there the REPL has the last word.
        let needed = code.closure_of(roots.iter().copied());
        let is_apart = |path: &PathBuf| code.at(path).is_none_or(|unit| !needed.has(unit));
        self.at_best = self.at_best.max(match &loaded {
            Loaded { is_halted: true, .. } => Standing::Unfinished,
            Loaded { broken, .. } if !self.request.edited.is_empty() && broken.iter().any(is_apart) => {
                Standing::LoadFailed
            }
            Loaded { refused, .. } if !refused.is_empty() => Standing::Unfinished,
            _ => Standing::Passed,
        });
        self.loads.push((loaded.text.clone(), loaded.summary.clone()));
        Ok(loaded)
    }

    async fn start_fresh(&self) -> Result<(Spare, Order)> {
        let (repl, case) = (&self.turn.repl, self.case());
        let recipe = Recipe::of(repl, self.agenda.classpath.clone()).await?;
        let libraries = if case.unrequired().is_some() { Vec::new() } else { case.libraries() };
        let order = Order { recipe, resources: self.agenda.resources.digest(), libraries };
        self.turn.caller.progress("Starting a fresh JVM");
        Ok((self.testing.spares.take(repl, &order, self.limits).await?, order))
    }

    async fn in_place(&mut self, venue: String) -> Result<Tested> {
        let repl = self.turn.repl.clone();
        // Left to itself, Kaocha would look for tests in the REPL's copy of the files.
        self.run(Jvm { repl: &repl, spare: None, printed: Transcript::default() }, venue, repl.site.is_local()).await
    }

    async fn in_fresh(&mut self, spare: Spare, doubt: &str) -> Result<Tested> {
        let (repl, code) = (self.turn.repl.clone(), self.agenda.code.clone());
        let mut jvm = Jvm { repl: &repl, spare: Some(spare), printed: Transcript::default() };
        let venue =
            if doubt.is_empty() { "in a fresh JVM".to_owned() } else { format!("in a fresh JVM, since {doubt}") };
        let roots = self.fresh_roots();
        let on_classpath = repl.site.classpath();
        let described = roots.iter().map(|&root| {
            let (file, folders) = (&code.units[root], on_classpath.iter().chain(&self.agenda.folders));
            let is_found = file.ns != "user" && folders.into_iter().any(|folder| file.path.starts_with(folder));
            json!({"ns": file.ns, "file": (!is_found).then(|| file.path.to_string_lossy())})
        });
        let args = json!({"folders": self.agenda.folders, "roots": Vec::from_iter(described)});
        self.turn.caller.progress("Loading the code in a fresh JVM");
        let failures: Vec<Option<Failure>> = match jvm.run(&LOAD, &args, self.limits).await {
            Ok(failures) => failures,
            Err(error) => {
                let is_stopped = error.is::<Halt>() && self.limits.is_reached();
                self.at_best = self.at_best.max(if is_stopped { Standing::Unfinished } else { Standing::LoadFailed });
                self.load_errors.push(format!("error: loading: {:#}", self.turn.tell_fate(error)));
                return Ok(self.conclude(None, venue, Some(&jvm.printed)));
            }
        };
        let failed = Vec::from_iter(roots.iter().zip(failures).filter_map(|(root, failure)| Some((*root, failure?))));
        for words in failed.iter().map(|(_, failure)| format!("error: {}", failure.describe(&repl))) {
            self.load_errors.extend((!self.load_errors.contains(&words)).then_some(words));
        }
        self.unloaded.extend(self.agenda.drop_roots(&Vec::from_iter(failed.iter().map(|(root, _)| *root))));
        for (text, summary) in self.loads.iter_mut().filter(|(text, _)| text.starts_with("error: ")) {
            // The REPL's account of a failure that the fresh JVM had too adds nothing.
            *text = if failed.is_empty() { format!("Loading into the REPL failed:\n{text}") } else { summary.clone() };
        }
        let is_user = |root: &usize| code.units[*root].ns == "user";
        if roots.iter().any(is_user) {
            self.remarks.push(
                "note: the fresh JVM loaded user.clj, which the tests require, and so did whatever that does.".into(),
            );
        } else if on_classpath.iter().any(|folder| folder.join("user.clj").is_file()) {
            self.remarks.push("note: the fresh JVM did not load user.clj, which may start the app.".into());
        }
        self.run(jvm, venue, true).await
    }

    /// `user` comes first, as in any JVM, but only if tests need it.
    fn fresh_roots(&self) -> Vec<usize> {
        let Agenda { code, roots, selection, .. } = &self.agenda;
        let tested =
            code.closure_of(roots.iter().copied().filter(|root| selection.0.contains_key(&code.units[*root].ns)));
        let user = code.files_of("user").first().copied().filter(|user| tested.has(*user));
        user.into_iter().chain(roots.iter().copied().filter(|root| code.units[*root].ns != "user")).collect()
    }

    async fn run(&mut self, mut jvm: Jvm<'_>, venue: String, may_search: bool) -> Result<Tested> {
        let is_stopped =
            !self.unloaded.is_empty() && (self.agenda.selection.0.is_empty() || self.request.is_all_or_nothing());
        if is_stopped {
            return Ok(self.conclude(None, venue, Some(&jvm.printed)));
        }
        let Request { selection, edited, changed, failed, .. } = self.request;
        let is_all = may_search
            && selection.0.is_empty()
            && edited.is_empty()
            && !changed
            && !failed
            && self.unloaded.is_empty();
        let results = match self.agenda.selection.0.is_empty() {
            true => Results::default(),
            false => runner::on_jvm(&mut jvm, self.turn, self.agenda.selection.clone(), is_all, self.limits).await,
        };
        Ok(self.conclude(Some(results), venue, Some(&jvm.printed)))
    }

    /// With no `results`, it did not come to running tests.
    fn conclude(&mut self, results: Option<Results>, venue: String, printed: Option<&Transcript>) -> Tested {
        let (repl, request) = (&self.turn.repl, self.request);
        let mut histories = self.testing.histories.lock();
        let history = histories.entry(repl.name.clone()).or_default();
        let verb = if results.is_some() && !self.agenda.selection.0.is_empty() { "Ran" } else { "Tried" };
        let venue = if venue.is_empty() { venue } else { format!(" {verb} {venue}.") };
        let whence = if request.edited.is_empty() { venue.clone() } else { String::new() };
        let mut tested = match &results {
            None if self.limits.is_reached() => {
                Tested::new(Standing::Unfinished, "No tests ran, as the load was cut short.".into())
            }
            None => Tested::new(Standing::Unfinished, format!("No tests ran, because the code does not load.{whence}")),
            Some(_) if self.agenda.selection.0.is_empty() => self.nothing_to_run(&whence),
            Some(results) => results.describe(repl, &whence, &history.causes),
        };
        let mut causes = results.as_ref().map_or_default(Results::causes);
        let is_edited = |ns: &String| {
            let code = &self.agenda.code;
            self.edited.iter().filter_map(|path| code.at(path)).any(|unit| code.units[unit].ns == *ns)
        };
        let newly_unloaded = self.unloaded.iter().filter(|ns| !history.causes.contains_key(*ns) || is_edited(ns));
        tested.new_failures += newly_unloaded.count() + usize::from(self.at_best == Standing::LoadFailed);
        causes.extend(self.unloaded.iter().map(|ns| (ns.clone(), "it does not load".to_owned())));
        let has_ended = results.is_some_and(|results| results.cut_short.is_none());
        history.note(self.agenda.trials.iter().filter(|_| has_ended), causes);
        if !self.unloaded.is_empty() {
            let lead =
                format!("Not run, because the code does not load: {}.", shorten(&self.unloaded.join(", "), 1000));
            tested.text = if has_ended { format!("{lead} The rest: {}", tested.text) } else { tested.text };
            tested.standing = Standing::LoadFailed;
        }
        let output = printed
            .map_or_default(|it| it.render_within(if tested.standing == Standing::Passed { 600 } else { 2_000 }));
        let errors = shorten(&self.load_errors.join("\n"), 4_000);
        let mut remarks = Vec::from_iter(self.loads.drain(..).map(|(text, _)| text).chain(self.remarks.drain(..)));
        remarks.dedup();
        let (left_out, remarks) = (self.agenda.left_out.clone().unwrap_or_default(), shorten(&lines(remarks), 3_000));
        let text = lines([tested.text, errors, without_colours(output.trim_end()), left_out, remarks]);
        Tested {
            standing: tested.standing.max(self.at_best),
            text,
            venue,
            uncovered: self.agenda.uncovered.clone(),
            ..tested
        }
    }

    fn nothing_to_run(&self, whence: &str) -> Tested {
        let tests = count(self.agenda.total, "test");
        match self.request {
            Request { edited, .. } if !edited.is_empty() => Tested::new(Standing::NoTests, String::new()),
            _ if self.agenda.total == 0 => Tested::new(Standing::NoTests, "No tests found.".to_owned()),
            Request { changed: true, .. } => Tested::new(
                Standing::Passed,
                format!(
                    "No test is affected: the code loads, and nothing has changed for the {tests} that passed.{whence}"
                ),
            ),
            _ => Tested::new(
                Standing::NoTests,
                "No test failed when it last ran. Leave out `failed` to run them.".to_owned(),
            ),
        }
    }
}
