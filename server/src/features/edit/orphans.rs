//! What still names a var that a batch deletes or renames.

use super::Edits;
use super::delta::Var;
use super::plan::FileChange;
use crate::index::{Snapshot, Usage};
use crate::workspace::files::is_edn;
use pillion_analysis::outline::Outline;
use pillion_analysis::scope::{Context, Role, Target};
use pillion_syntax::form::{Form, Kind, Name, Tree};
use pillion_syntax::position::{Lines, Position};
use std::collections::{BTreeMap, BTreeSet};

/// A warning for each place, the sure ones first. The files are not saved yet.
pub fn of(files: &[FileChange], edits: &Edits) -> Vec<String> {
    if files.iter().all(|file| file.delta.removed.is_empty()) {
        return Vec::new();
    }
    let (workspace, snapshot) = (&edits.index.workspace, edits.index.snapshot_blocking());
    let settings = workspace.resolve(".pillion.edn");
    let mut suspects = BTreeMap::<_, BTreeSet<_>>::new();
    for (owner, var) in files.iter().flat_map(|file| file.delta.removed.iter().map(move |var| (file, var))) {
        let mut others = snapshot.files_of(&var.namespace).iter().filter(|other| other.origin.path != owner.path);
        let is_defined_elsewhere = others.any(|other| other.definitions_of(&var.namespace, &var.name).next().is_some())
            || files.iter().any(|file| file.delta.added.contains(var));
        if !is_defined_elsewhere {
            let users = snapshot.files_mentioning(&var.namespace).into_iter().map(|file| &file.origin.path);
            for path in
                users.chain(files.iter().map(|file| &file.path)).chain(snapshot.edn_files.iter()).chain(&settings)
            {
                suspects.entry(path).or_default().insert(var);
            }
        }
    }

    let (mut sure, mut doubtful) = (Vec::new(), Vec::new());
    for (path, mut vars) in suspects {
        let changed = files.iter().find(|file| file.path == *path);
        let text = changed.map_or_else(|| workspace.read(path).unwrap_or_default(), |file| file.new.clone());
        vars.retain(|Var { namespace, name }| match is_edn(path) {
            true => text.contains(&format!("{namespace}/{name}")),
            false => text.contains(name) || text.contains(&name.replace('-', "_")),
        });
        let Some(tree) = (!vars.is_empty()).then(|| Tree::parse(&text).ok()).flatten() else { continue };
        let (outline, lines, label) = (Outline::of(&tree), Lines::new(&text), workspace.display(path));
        let is_comment = |form: &Form| form.core_head() == Some("comment");
        let comments = Vec::from_iter(tree.forms().filter(is_comment).map(Form::span));
        let warning = |offset: usize, words: String| {
            let Position { line, column } = lines.position(offset);
            let runs = !comments.iter().any(|comment| comment.contains(&offset));
            runs.then(|| format!("{label}:{line}:{column}: warning: {words}"))
        };
        for Var { namespace, name } in vars {
            let target = snapshot.target(namespace, name);
            let (uses, gone) = (uses(target, &tree, &outline, &snapshot), format!("`{namespace}/{name}`"));
            sure.extend(uses.iter().filter_map(|&offset| warning(offset, format!("{gone} is no longer defined"))));
            let is_a_use = |form: &Form| uses.iter().any(|offset| form.bare_span().contains(offset));
            doubtful.extend(mentions(target, &tree, &outline).filter(|form| !is_a_use(form)).filter_map(|form| {
                let words = format!("`{}` may mean {gone}, which is no longer defined", form.bare_text());
                warning(form.bare_span().start, words)
            }));
        }
    }
    [sure, doubtful].concat()
}

/// Where code means the var.
fn uses(var: Target, tree: &Tree, outline: &Outline, snapshot: &Snapshot) -> Vec<usize> {
    let mut references = snapshot.references_in(tree, outline, var);
    references.retain(|reference| {
        // A var that has moved to another namespace may be referred back under its old name.
        let mut requires = outline.namespace_at(reference.span.start).requires.iter();
        let has_moved = requires.any(|it| it.namespace != var.namespace && it.refers(var.name).is_some());
        !(has_moved && reference.usage == Usage::Bare)
    });
    references.into_iter().map(|reference| reference.span.start).collect()
}

/// What only running the code could tell from a use: a quoted name, and for a protocol's method a call of `.name`, or
/// `:name` in a map that `extend` may be given.
fn mentions<'t>(var: Target<'t>, tree: &'t Tree, outline: &'t Outline) -> impl Iterator<Item = Form<'t>> {
    let is_method = var.protocol.is_some();
    let extends = is_method && tree.root().descendants().any(|form| form.core_head() == Some("extend"));
    tree.root().descendants().filter(move |&form| match form.symbol() {
        Some(name) if name.name == var.name => {
            let is_quoted = form.ancestors().skip(1).any(|it| it.quoted().is_some());
            let context = Context { namespace: outline.namespace_at(form.span().start), has_namesake: false };
            is_quoted && var.is_meant_by(name, Role::Code, context)
        }
        Some(name) => {
            let member = name.name.strip_prefix('.').filter(|_| is_method);
            member.is_some_and(|member| member.replace('_', "-") == var.name)
        }
        None => {
            extends
                && form.keyword() == Some(Name::parse(var.name))
                && form.parent().is_some_and(|parent| parent.kind() == Kind::Map)
        }
    })
}
