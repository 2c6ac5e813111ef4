//! Lints the files under some paths, and words the result.

use super::kondo::{Hooks, Kondo};
use super::{Finding, Level, Skipped, check};
use crate::index::Program;
use crate::text::{ANSWER_LIMIT, count, shorten};
use crate::threads::in_parallel;
use crate::workspace::Workspace;
use crate::workspace::files::is_source_or_edn;
use crate::workspace::project::walk;
use anyhow::{Result, ensure};
use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::{Path, PathBuf};

pub struct Request {
    /// Files and folders. With none, the whole workspace.
    pub paths: Vec<PathBuf>,
    pub with_info: bool,
    pub hooks: Hooks,
}

#[derive(Default)]
pub struct Report {
    /// The gravest first, then in the order of the files.
    pub findings: Vec<(PathBuf, Finding)>,
    checked: usize,
    skipped: BTreeMap<Skipped, usize>,
    unseen: BTreeSet<String>,
    lacks_jdk: bool,
    with_info: bool,
    /// An installed clj-kondo, and the files that it may be given.
    kondo: Option<(Kondo, Vec<PathBuf>)>,
    /// What became of its run.
    kondo_note: String,
}

impl Request {
    /// The findings of the built-in rules. It may block.
    pub fn run(&self, program: &Program) -> Result<Report> {
        let (workspace, files) = (program.workspace, self.files(program)?);
        let kondo = Kondo::find(workspace, self.hooks);
        let lint = |path: &PathBuf| {
            let text = workspace.read(path);
            let is_for_kondo = text.as_ref().is_ok_and(|text| kondo.as_ref().is_some_and(|it| it.may_read(path, text)));
            (path.clone(), is_for_kondo, text.map(|text| check(program, path, &text, self.with_info)))
        };
        let (mut report, mut for_kondo) = (Report { with_info: self.with_info, ..Report::default() }, Vec::new());
        for (path, is_for_kondo, checked) in in_parallel(&files, lint) {
            let findings = match checked {
                Ok(Err(skipped)) => {
                    *report.skipped.entry(skipped).or_default() += 1;
                    continue;
                }
                Ok(Ok(checked)) => {
                    report.unseen.extend(checked.unseen);
                    checked.findings
                }
                Err(error) => {
                    let (rule, message) = ("syntax".into(), format!("{error:#}"));
                    vec![Finding { line: 1, column: 1, level: Level::Error, rule, message, fix: String::new() }]
                }
            };
            report.checked += 1;
            report.findings.extend(findings.into_iter().map(|finding| (path.clone(), finding)));
            for_kondo.extend(is_for_kondo.then_some(path));
        }
        let on_jvm = files.iter().find(|path| path.extension().is_some_and(|ending| ending == "clj"));
        report.lacks_jdk = on_jvm.is_some_and(|path| !program.seen_from(path).has_jdk());
        for_kondo.sort();
        report.kondo = kondo.zip(Some(for_kondo).filter(|files| !files.is_empty()));
        report.sort();
        Ok(report)
    }

    fn files(&self, program: &Program) -> Result<Vec<PathBuf>> {
        let mut files = BTreeSet::new();
        for given in self.paths.iter().map(PathBuf::as_path).chain(self.paths.is_empty().then_some(Path::new("."))) {
            let path = program.workspace.resolve(given)?;
            ensure!(path.exists(), "there is no file or folder {}", given.display());
            if path == program.workspace.root() {
                files.extend(program.files.all().into_iter().map(Path::to_owned));
            } else if path.is_dir() {
                files.extend(walk::list(&path, is_source_or_edn).files);
            } else {
                ensure!(is_source_or_edn(&path), "{} is not a .clj, .cljs, .cljc, .bb or .edn file", given.display());
                files.insert(path);
            }
        }
        Ok(files.into_iter().collect())
    }
}

impl Report {
    /// Adds what an installed clj-kondo finds and the built-in rules do not look for.
    pub async fn with_kondo(mut self, workspace: &Workspace) -> Self {
        let Some((kondo, files)) = self.kondo.take() else { return self };
        match kondo.lint(workspace, &files).await {
            Ok(mut found) => {
                let place = |(path, finding): &(PathBuf, Finding)| (path.clone(), finding.line, finding.column);
                let known: HashSet<_> = self.findings.iter().map(place).collect();
                found.retain(|it| !known.contains(&place(it)) && (self.with_info || it.1.level != Level::Info));
                self.findings.extend(found);
                self.kondo_note = " by the built-in rules and clj-kondo".into();
                if kondo.lacks_hooks() {
                    self.kondo_note += ", without the project's hooks, which need `dev` mode";
                }
            }
            Err(error) => self.kondo_note = format!(" by the built-in rules alone, as clj-kondo failed: {error:#}"),
        }
        self.sort();
        self
    }

    fn sort(&mut self) {
        self.findings.sort_by(|(a, first), (b, second)| {
            (first.level, a, first.line, first.column).cmp(&(second.level, b, second.line, second.column))
        });
    }

    pub fn count(&self, level: Level) -> usize {
        self.findings.iter().filter(|(_, finding)| finding.level == level).count()
    }

    /// How much was found, and what was not checked.
    pub fn summary(&self) -> String {
        let checked = format!("{} checked{}", count(self.checked, "file"), self.kondo_note);
        let (errors, warnings) =
            (count(self.count(Level::Error), "error"), count(self.count(Level::Warning), "warning"));
        let mut text = match self.count(Level::Info) {
            _ if self.findings.is_empty() => format!("No findings in {checked}."),
            0 => format!("{errors} and {warnings} in {checked}."),
            others => format!("{errors}, {warnings} and {others} info in {checked}."),
        };
        for (why, files) in &self.skipped {
            let why = match why {
                Skipped::Excluded => "that .clj-kondo/config.edn excludes",
                Skipped::Template => "of templates",
            };
            text += &format!(" Left out: {} {why}.", count(*files, "file"));
        }
        if !self.unseen.is_empty() {
            let names = shorten(&Vec::from_iter(self.unseen.iter().map(String::as_str)).join(", "), 120);
            text += &format!(
                "\nNot checked: what comes from {} not on any known classpath ({names}). \
                 A REPL, or one run of `clojure -Spath` or shadow-cljs, makes the classpath known.",
                count(self.unseen.len(), "namespace")
            );
        }
        if self.lacks_jdk {
            text += "\nNot checked: Java's classes, as neither JAVA_HOME nor the PATH leads to a JDK.";
        }
        text
    }

    /// As a tool answers.
    pub fn words(&self, workspace: &Workspace) -> String {
        let mut text = String::new();
        for (shown, (path, finding)) in self.findings.iter().enumerate() {
            if text.len() > ANSWER_LIMIT - 2048 {
                text +=
                    &format!("[cut: {}. Give fewer `paths`.]\n", count(self.findings.len() - shown, "more finding"));
                break;
            }
            text += &format!("{}:{finding}\n", workspace.display(path));
        }
        text + &self.summary()
    }
}
