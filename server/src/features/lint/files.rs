//! Lints the files under some paths, and words the result.

use super::kondo::{Hooks, Kondo};
use super::{Finding, Level, check};
use crate::index::in_parallel;
use crate::text::{ANSWER_LIMIT, count};
use crate::threads::blocking;
use crate::workspace::Workspace;
use crate::workspace::files::is_source_or_edn;
use crate::workspace::project::walk;
use anyhow::{Result, ensure};
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

type Findings = Vec<(PathBuf, Finding)>;

/// The findings in these files and folders, or in the whole workspace, errors first.
pub async fn report(workspace: &Workspace, paths: Vec<String>, hooks: Hooks) -> Result<String> {
    let own = workspace.clone();
    let (kondo, files, mut findings, for_kondo) = blocking(move || {
        let (kondo, files) = (Kondo::find(&own, hooks), files_under(&own, &paths)?);
        let (findings, for_kondo) = built_in(&own, &files, kondo.as_ref());
        anyhow::Ok((kondo, files.len(), findings, for_kondo))
    })
    .await?;

    let mut linter = "the built-in rules".to_owned();
    if let Some(kondo) = kondo.filter(|_| !for_kondo.is_empty()) {
        match kondo.lint(workspace, &for_kondo).await {
            Ok(found) => {
                findings.extend(found);
                linter = "clj-kondo".into();
                if kondo.lacks_hooks() {
                    linter += ", without the project's hooks and the unresolved-name checks, which need `dev` mode";
                }
                if for_kondo.len() < files {
                    linter += &format!("; {} by the built-in rules", count(files - for_kondo.len(), "file"));
                }
            }
            Err(error) => {
                let own = workspace.clone();
                findings.extend(blocking(move || built_in(&own, &for_kondo, None).0).await);
                linter += &format!(", as clj-kondo failed: {error:#}");
            }
        }
    }
    Ok(words(workspace, findings, &format!("{} checked by {linter}", count(files, "file"))))
}

fn files_under(workspace: &Workspace, paths: &[String]) -> Result<Vec<PathBuf>> {
    let mut files = BTreeSet::new();
    for given in paths.iter().map(String::as_str).chain(paths.is_empty().then_some(".")) {
        let path = workspace.resolve(given)?;
        ensure!(path.exists(), "there is no file or folder {given}");
        if path.is_dir() {
            files.extend(walk::list(&path, is_source_or_edn).files);
        } else {
            ensure!(is_source_or_edn(&path), "{given} is not a .clj, .cljs, .cljc, .bb or .edn file");
            files.insert(path);
        }
    }
    Ok(files.into_iter().collect())
}

/// Lints the files that `kondo` cannot be given, and returns the others.
fn built_in(workspace: &Workspace, files: &[PathBuf], kondo: Option<&Kondo>) -> (Findings, Vec<PathBuf>) {
    // clj-kondo takes a path that holds the system's separator for a list of paths.
    let is_one_path = |path: &Path| std::env::split_paths(path).count() == 1;
    let lint = |path: &PathBuf| {
        let findings = match workspace.read(path) {
            Ok(text) if kondo.is_some_and(|kondo| kondo.may_read(&text) && is_one_path(path)) => None,
            Ok(text) => Some(check(path, &text)),
            Err(error) => {
                Some(vec![Finding { line: 1, column: 1, level: Level::Error, message: format!("{error:#}") }])
            }
        };
        (path.clone(), findings)
    };
    let (mut all, mut left) = (Vec::new(), Vec::new());
    for (path, findings) in in_parallel(files, lint) {
        match findings {
            Some(findings) => all.extend(findings.into_iter().map(|finding| (path.clone(), finding))),
            None => left.push(path),
        }
    }
    left.sort();
    (all, left)
}

fn words(workspace: &Workspace, mut findings: Findings, checked: &str) -> String {
    findings.sort_by(|(a, first), (b, second)| {
        (first.level, a, first.line, first.column).cmp(&(second.level, b, second.line, second.column))
    });
    let mut text = String::new();
    for (shown, (path, finding)) in findings.iter().enumerate() {
        if text.len() > ANSWER_LIMIT - 2048 {
            text += &format!("[cut: {}. Give fewer `paths`.]\n", count(findings.len() - shown, "more finding"));
            break;
        }
        text += &format!("{}:{finding}\n", workspace.display(path));
    }
    let errors = findings.iter().filter(|(_, finding)| finding.level == Level::Error).count();
    match findings.len() {
        0 => format!("No findings in {checked}."),
        all => format!("{text}{} and {} in {checked}.", count(errors, "error"), count(all - errors, "warning")),
    }
}
