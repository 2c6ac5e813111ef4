//! What is newly wrong after another program has saved, moved or deleted some files.

use super::{Change, Level, caused_by, host};
use crate::index::{Origin, Program};
use crate::threads::in_parallel;
use crate::workspace::files::is_source;
use pillion_analysis::model::{Platform, World};
use pillion_analysis::outline::Outline;
use pillion_syntax::form::Tree;
use pillion_syntax::position::Positions;
use serde::{Deserialize, Serialize};
use std::collections::HashSet;
use std::path::{Path, PathBuf};

/// A file with its text before and now. It has none where it does not exist.
#[derive(Clone, Serialize, Deserialize)]
pub struct Saved {
    /// Absolute, with symlinks resolved.
    pub path: PathBuf,
    pub old: Option<String>,
    pub new: Option<String>,
}

/// A finding, as it goes from one process to another.
#[derive(Serialize, Deserialize)]
pub struct Told {
    pub path: PathBuf,
    line: usize,
    pub is_error: bool,
    pub is_syntax: bool,
    /// From the line number on.
    pub words: String,
}

pub fn after_saving(program: &Program, files: &[Saved]) -> Vec<Told> {
    let gone = Vec::from_iter(files.iter().filter(|file| file.new.is_none()));
    let mut unmatched = gone.clone();
    let changes = files.iter().filter_map(|file| {
        // What was wrong in a file is not new for its having moved.
        let same_text = || unmatched.iter().position(|gone| gone.old == file.new);
        let same_name = || unmatched.iter().position(|gone| gone.path.file_stem() == file.path.file_stem());
        let moved = (file.old.is_none() && file.new.is_some()).then(|| same_text().or_else(same_name)).flatten();
        let source = moved.map_or(file, |index| unmatched.swap_remove(index));
        Some(Change { path: &file.path, from: &source.path, old: source.old.as_deref(), new: file.new.as_deref()? })
    });
    let found = caused_by(program, &Vec::from_iter(changes)).into_iter().map(|(path, finding)| Told {
        path,
        line: finding.line,
        is_error: finding.level == Level::Error,
        is_syntax: finding.rule == "syntax",
        words: finding.to_string(),
    });
    let mut found = Vec::from_iter(found);
    let known: HashSet<_> = found.iter().map(|told| (told.path.clone(), told.line)).collect();
    found.extend(stranded(program, &gone).into_iter().filter(|told| !known.contains(&(told.path.clone(), told.line))));
    found
}

/// The namespace of a file that had this `text`.
pub fn declared(path: &Path, text: &str) -> Option<String> {
    let tree = is_source(path).then(|| Tree::parse(text))?.ok()?;
    Some(Outline::of(&tree).namespace()?.name.clone())
}

/// The requires of namespaces whose files are `gone`. The rules cannot tell of these unless they know the whole classpath.
fn stranded(program: &Program, gone: &[&Saved]) -> Vec<Told> {
    let lost = Vec::from_iter(gone.iter().filter_map(|file| declared(&file.path, file.old.as_deref()?)));
    let before = program.with(gone.iter().map(|file| (&*file.path, file.old.as_deref())).collect());
    let mut users = Vec::from_iter(lost.iter().flat_map(|namespace| program.files.mentioning(namespace)));
    users.sort();
    users.dedup();
    let found = in_parallel(&users, |path| {
        let text = Origin::file(path.to_path_buf()).read().ok()?;
        let place = |name: &str| text.find(name).or_else(|| text.find(name.rsplit('.').next()?));
        lost.iter().find_map(|name| place(name))?;
        let (outline, ending) = (Outline::of(&Tree::parse(&text).ok()?), path.extension().unwrap_or_default());
        let is_lost = |name: &str| {
            let platforms = [host(program, path), Platform::JavaScript].into_iter();
            platforms.filter(|platform| platform.extensions().iter().any(|it| ending == *it)).any(|platform| {
                let has = |program: &Program| program.seen_from(path).namespace(name, platform).found().is_some();
                has(&before) && !has(program)
            })
        };
        let required = outline.namespaces.iter().flat_map(|namespace| &namespace.requires).filter(|it| it.loads);
        let required = required.map(|require| &require.namespace).filter(|name| lost.contains(name) && is_lost(name));
        let told = required.filter_map(|name| {
            let at = Positions::new(&text).at(place(name)?);
            let words = format!("{}:{}: error: it requires {name}, whose file is gone", at.line, at.column);
            Some(Told { path: path.to_path_buf(), line: at.line, is_error: true, is_syntax: false, words })
        });
        Some(Vec::from_iter(told))
    });
    let mut found = Vec::from_iter(found.into_iter().flatten().flatten());
    found.sort_by(|one, other| (&one.path, one.line).cmp(&(&other.path, other.line)));
    found
}
