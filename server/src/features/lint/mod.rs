//! Lints files with the built-in rules, and adds what an installed clj-kondo finds besides.

mod changes;
mod closers;
mod files;
mod kondo;
mod saved;

pub use changes::{Change, caused_by, caused_in};
pub use files::{Report, Request};
pub use kondo::Hooks;
pub use pillion_analysis::lint::{Finding, Level};
pub use saved::{Saved, Told, after_saving, declared};

use crate::index::Program;
use crate::workspace::files::is_source;
use crate::workspace::project::{Holds, Tool};
use pillion_analysis::lint::{Check, Checked};
use pillion_analysis::model::Platform;
use std::path::Path;

/// Why a file is not checked.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Skipped {
    Excluded,
    Template,
}

/// The built-in findings for `text`, as if it were saved at the absolute `path`. Runs no program.
fn check(program: &Program, path: &Path, text: &str, with_info: bool) -> Result<Checked, Skipped> {
    let (world, projects) = (program.seen_from(path), program.files.projects());
    let declared = || {
        projects.owner(path).into_iter().flat_map(|owner| &owner.paths).filter(|it| path.starts_with(&it.item.folder))
    };
    let inside = path.strip_prefix(program.workspace.root()).unwrap_or(path);
    let is_resource =
        declared().any(|it| it.item.holds == Holds::Resources) || inside.iter().any(|part| part == "resources");
    if world.is_excluded() {
        return Err(Skipped::Excluded);
    }
    if is_resource && is_template(text) {
        return Err(Skipped::Template);
    }
    let check = Check { path: &path.to_string_lossy(), world: &world, host: host(program, path), with_info };
    let mut checked = check.text(text);
    // Resources have hooks, samples and settings, which run in other programs if at all.
    if is_resource {
        checked.findings.retain(|finding| finding.rule == "syntax");
        checked.unseen.clear();
    } else if is_source(path) {
        closers::add(text, &mut checked.findings);
    }
    Ok(checked)
}

/// What a .clj file at `path` runs on.
fn host(program: &Program, path: &Path) -> Platform {
    let Some(owner) = program.files.projects().owner(path) else { return Platform::Jvm };
    let mut tools = owner.paths.iter().filter(|it| path.starts_with(&it.item.folder)).map(|it| it.tool).peekable();
    let is_script = tools.peek().is_some() && tools.all(|tool| tool == Tool::Babashka);
    if is_script || owner.tools == [Tool::Babashka] { Platform::Babashka } else { Platform::Jvm }
}

/// Whether it has a placeholder such as `{{name}}`, which no Clojure has: that would be a map with one form.
fn is_template(text: &str) -> bool {
    let is_placeholder = |after: &str| {
        let inside = after.split_once("}}").map_or("", |(inside, _)| inside.trim());
        !inside.is_empty() && !inside.contains(char::is_whitespace)
    };
    text.split("{{").skip(1).any(is_placeholder) || text.contains("{% ")
}
