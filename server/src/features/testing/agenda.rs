//! What a request comes to: which tests to run, and which files to load for them.

use super::choice::{self, Printer, Trial, What};
use super::files::Resources;
use super::{Request, Selection, Testing, elsewhere};
use crate::features::reload::{self, Classpath, Code, FormId};
use crate::index::SourceFile;
use crate::repl::Repl;
use crate::text::shorten;
use crate::threads::blocking;
use crate::workspace::files::is_source;
use crate::workspace::project::Holds;
use anyhow::{Result, ensure};
use std::collections::{BTreeSet, HashMap};
use std::path::PathBuf;
use std::sync::Arc;

/// The namespaces with tests that a request may mean.
pub struct Candidates {
    pub namespaces: BTreeSet<String>,
    /// Lines on the test files that this REPL does not run.
    pub left_out: Option<String>,
}

pub struct Agenda {
    pub code: Arc<Code>,
    pub before: Option<Arc<Code>>,
    pub classpath: Vec<PathBuf>,
    pub resources: Resources,
    /// The folders of tests that are not on the classpath.
    pub folders: Vec<PathBuf>,
    pub selection: Selection,
    pub trials: Vec<Trial>,
    /// The files to require, in this order.
    pub roots: Vec<usize>,
    /// How many tests there were to choose from.
    pub total: usize,
    pub uncovered: Vec<String>,
    pub left_out: Option<String>,
}

/// `has_tests` knows of tests that the index does not.
pub async fn candidates(
    testing: &Testing,
    repl: &Repl,
    request: &Request,
    has_tests: impl Fn(&SourceFile) -> bool,
) -> Result<Candidates> {
    if !request.selection.0.is_empty() {
        return Ok(Candidates { namespaces: request.selection.0.keys().cloned().collect(), left_out: None });
    }
    let (snapshot, running) = (testing.reloader.index.snapshot().await, testing.repls.running().await);
    let classpath = Classpath::of(&snapshot, repl);
    let is_ours = |file: &&Arc<SourceFile>| {
        elsewhere::suits(repl, file, &running) && (snapshot.has_tests(file) || has_tests(file))
    };
    let edited =
        request.edited.iter().filter_map(|(path, _)| Some((&**path, &*snapshot.file(path)?.outline.namespace()?.name)));
    let dependents = snapshot.dependents_of(edited.collect());
    let is_dependent = |file: &SourceFile| dependents.iter().any(|(path, _)| *path == file.origin.path);
    let is_inside = |file: &SourceFile| file.origin.path.starts_with(&repl.folder);
    // On the JVM the graph of forms chooses among them all.
    let is_meant = |file: &SourceFile| match request.edited.is_empty() {
        true => is_inside(file),
        false => is_dependent(file) || (repl.driver().is_jvm() && is_inside(file) && classpath.admits(file)),
    };
    let files = snapshot.files().filter(is_ours).filter(|file| is_meant(file));
    let (files, left_out): (Vec<_>, Vec<_>) = files.partition(|file| classpath.admits(file));
    let namespaces = BTreeSet::from_iter(files.iter().filter_map(|file| Some(file.outline.namespace()?.name.clone())));
    let mut remarks =
        if request.edited.is_empty() { elsewhere::remarks(&snapshot, repl, &running) } else { Vec::new() };
    ensure!(
        !namespaces.is_empty() || !request.edited.is_empty(),
        "No tests found: no file under {} that `{}` can load has a test. For tests defined at the REPL, pass `namespaces`.{}",
        repl.folder.display(),
        repl.name,
        String::from_iter(remarks.iter().map(|remark| format!("\n{remark}")))
    );
    let lead = match request.edited.is_empty() {
        true => "Left out, as the REPL's classpath does not have their projects",
        false => "Not run, being in projects that have no REPL",
    };
    let labels = Vec::from_iter(left_out.iter().map(|file| file.label.as_str())).join(", ");
    remarks.extend((!labels.is_empty()).then(|| format!("{lead}: {}", shorten(&labels, 400))));
    Ok(Candidates { namespaces, left_out: (!remarks.is_empty()).then(|| remarks.join("\n")) })
}

/// The edited files that are code with a namespace.
pub async fn edited_code(testing: &Testing, request: &Request) -> Vec<PathBuf> {
    let snapshot = testing.reloader.index.snapshot().await;
    let is_code =
        |path: &&PathBuf| snapshot.file(path).map_or(is_source(path), |file| file.outline.namespace().is_some());
    request.edited.iter().map(|(path, _)| path).filter(is_code).cloned().collect()
}

fn roots_of<'n>(code: &Code, namespaces: impl IntoIterator<Item = &'n String>) -> Vec<usize> {
    namespaces.into_iter().filter_map(|ns| code.files_of(ns).first().copied()).collect()
}

impl Agenda {
    pub async fn of(testing: &Testing, repl: &Repl, request: &Request) -> Result<Self> {
        let (reloader, edited) = (&testing.reloader, edited_code(testing, request).await);
        let (code, classpath) = (reloader.code(repl, &[], &[]).await?, reload::classpath_of(repl).await?);
        let has_tests = |file: &SourceFile| {
            code.at(&file.origin.path).is_some_and(|unit| code.forms(unit).any(|(_, it)| !it.tests.is_empty()))
        };
        let Candidates { namespaces, left_out } = candidates(testing, repl, request, has_tests).await?;
        let before = match request.edited.is_empty() {
            true => None,
            false => Some(reloader.code(repl, &[], &request.edited).await?),
        };
        let (tested, touched) =
            (roots_of(&code, &namespaces), Vec::from_iter(edited.iter().filter_map(|it| code.at(it))));
        let folders = test_folders(testing, repl, &code, &tested).await;
        let has_new_data = edited.len() < request.edited.len();
        let inputs =
            (code.clone(), before.clone(), [&classpath[..], &folders].concat(), repl.folder.clone(), touched.clone());
        let (resources, mut trials, old) = blocking(move || {
            let (code, before, entries, folder, touched) = inputs;
            let resources = Resources::of(&entries, &code);
            let outside = resources.with_data(&folder, &code);
            let old = before.map(|before| {
                let (tested, loaded) =
                    (roots_of(&before, &namespaces), touched.iter().filter_map(|it| before.at(&code.units[*it].path)));
                let trials =
                    Printer::new(&before, outside ^ u64::from(has_new_data)).trials(&tested, &Vec::from_iter(loaded));
                HashMap::<_, _>::from_iter(trials.into_iter().map(|trial| (trial.what, trial.print)))
            });
            (resources, Printer::new(&code, outside).trials(&tested, &touched), old)
        })
        .await;

        trials.retain(|trial| is_selected(&request.selection, trial));
        let total = trials.iter().filter(|trial| !matches!(trial.what, What::Load(_))).count();
        let mut histories = testing.histories.lock();
        let history = histories.entry(repl.name.clone()).or_default();
        let is_narrowed = request.changed || request.failed || old.is_some();
        trials.retain(|trial| {
            let is_edited = old.as_ref().is_some_and(|old| old.get(&trial.what) != Some(&trial.print));
            !is_narrowed
                || (is_edited && !request.changed)
                || (request.changed && (is_edited || old.is_none()) && !history.has_passed(trial))
                || (request.failed && history.has_failed(trial))
        });
        drop(histories);
        let selection = selection_of(&code, &trials, &request.selection, is_narrowed);
        let mut roots = roots_of(&code, selection.0.keys());
        for trial in &trials {
            let is_loaded = |path: &PathBuf| {
                code.at(path).is_some_and(|unit| roots.iter().any(|root| code.closure(*root).has(unit)))
            };
            if matches!(&trial.what, What::Load(path) if !is_loaded(path)) {
                roots.push(trial.root);
            }
        }
        let mut agenda = Self {
            code,
            before,
            classpath,
            resources,
            folders,
            selection,
            trials,
            roots,
            total,
            uncovered: Vec::new(),
            left_out,
        };
        if let Some(before) = &agenda.before {
            agenda.uncovered = choice::uncovered(&agenda.code, before, &touched, agenda.run());
        }
        Ok(agenda)
    }

    /// The forms that the chosen tests start from.
    pub fn run(&self) -> Vec<FormId> {
        let chosen = |root: usize| {
            let names = self.selection.0.get(&self.code.units[root].ns).cloned().flatten();
            let tests = choice::tests_in(&self.code, root).into_iter();
            let tests = tests.filter(move |(what, _)| names.as_ref().is_none_or(|names| is_among(what, names)));
            tests.flat_map(|(_, forms)| forms).chain(choice::always_run(&self.code, root))
        };
        roots_of(&self.code, self.selection.0.keys()).into_iter().flat_map(chosen).collect()
    }

    /// Takes out the roots that need one of the files that `is_broken` holds for, and gives their namespaces.
    pub fn drop_broken(&mut self, is_broken: impl Fn(usize) -> bool) -> Vec<String> {
        let code = &self.code;
        let dropped =
            Vec::from_iter(self.roots.extract_if(.., |root| code.closure(*root).units.iter().any(|it| is_broken(*it))));
        self.drop_roots(&dropped)
    }

    pub fn drop_roots(&mut self, dropped: &[usize]) -> Vec<String> {
        self.roots.retain(|root| !dropped.contains(root));
        let loaded = self.code.closure_of(self.roots.iter().copied());
        self.trials.retain(|trial| {
            !dropped.contains(&trial.root) && loaded.has(trial.root) || {
                matches!(&trial.what, What::Load(path) if self.code.at(path).is_some_and(|unit| loaded.has(unit)))
            }
        });
        let names = Vec::from_iter(dropped.iter().map(|root| self.code.units[*root].ns.clone()));
        self.selection.0.retain(|ns, _| !names.contains(ns));
        names
    }
}

fn is_among(what: &What, names: &[String]) -> bool {
    !matches!(what, What::Test(test) if !names.iter().any(|name| test.split_once('/').is_some_and(|(_, it)| it == name)))
}

fn is_selected(selection: &Selection, trial: &Trial) -> bool {
    match &trial.what {
        What::Test(test) => {
            let names = test.split_once('/').and_then(|(ns, _)| selection.0.get(ns)?.as_ref());
            names.is_none_or(|names| is_among(&trial.what, names))
        }
        _ => true,
    }
}

/// What was `asked` for by name stays as it is unless it `is_narrowed`, so that a wrong name is answered.
fn selection_of(code: &Code, trials: &[Trial], asked: &Selection, is_narrowed: bool) -> Selection {
    let mut selection = asked.clone();
    selection.0.retain(|ns, _| !is_narrowed || code.files_of(ns).is_empty());
    for trial in trials.iter().filter(|_| is_narrowed || asked.0.is_empty()) {
        match &trial.what {
            What::Load(_) => {}
            What::Test(test) if is_narrowed => drop(selection.add_var(test)),
            _ => {
                let ns = &code.units[trial.root].ns;
                selection.0.insert(ns.clone(), asked.0.get(ns).cloned().flatten());
            }
        }
    }
    selection
}

/// A REPL is often started without its project's test paths, which a test runner would have.
async fn test_folders(testing: &Testing, repl: &Repl, code: &Code, tested: &[usize]) -> Vec<PathBuf> {
    let (snapshot, mut folders) = (testing.reloader.index.snapshot().await, BTreeSet::new());
    for file in tested.iter().map(|unit| &code.units[*unit]) {
        let declared = snapshot.projects.owner(&file.path).into_iter().flat_map(|owner| &owner.paths);
        folders.extend(declared.filter(|path| path.item.holds == Holds::Tests).map(|path| path.item.folder.clone()));
        folders.extend(file.path.ancestors().nth(file.ns.split('.').count()).map(PathBuf::from));
    }
    let classpath = repl.site.classpath();
    folders
        .into_iter()
        .filter(|folder| !classpath.contains(folder) && folder.starts_with(repl.workspace.root()))
        .collect()
}
