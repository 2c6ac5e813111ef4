//! What still names a var that a batch deletes or renames.

use super::delta::Var;
use super::plan::FileChange;
use crate::features::lint::{Finding, Level};
use crate::index::{Program, Snapshot, Usage};
use crate::threads::in_parallel;
use crate::workspace::files::is_edn;
use crate::workspace::project::other_checkout;
use pillion_analysis::outline::Outline;
use pillion_analysis::scope::{Context, Role, Target};
use pillion_syntax::form::{Form, Kind, Name, Tree};
use pillion_syntax::position::{Lines, Position};
use std::borrow::Cow;
use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};

/// A warning for each place, the sure ones first. The files are not saved yet.
pub fn of(files: &[FileChange], snapshot: &Snapshot, program: &Program) -> Warnings {
    if files.iter().all(|file| file.delta.removed.is_empty()) {
        return Vec::new();
    }
    let workspace = program.workspace;
    let settings = workspace.resolve(".pillion.edn");
    let checkouts: HashMap<_, _> =
        files.iter().map(|file| (&file.path, other_checkout(workspace, workspace.root(), &file.path))).collect();
    let checkout = |path| checkouts[path];
    let mut suspects = BTreeMap::<_, BTreeMap<_, _>>::new();
    for (owner, var) in files.iter().flat_map(|file| file.delta.removed.iter().map(move |var| (file, var))) {
        let namespace = var.namespace.as_str();
        let (meant, owners_checkout) = (snapshot.files_meant(&owner.path, namespace), checkout(&owner.path));
        let is_user = |path: &&PathBuf| snapshot.means(path, namespace, &meant);
        let changed = files.iter().filter(|file| checkout(&file.path) == owners_checkout && is_user(&&file.path));
        let mut others = meant.iter().filter(|other| owners_checkout.is_none() && other.origin.path != owner.path);
        if others.any(|other| other.definitions_of(namespace, &var.name).next().is_some())
            || changed.clone().any(|file| file.delta.added.contains(var))
        {
            continue;
        }
        let mut users = Vec::from_iter(changed.map(|file| &file.path).chain([&owner.path]));
        // The index knows nothing of another checkout.
        if owners_checkout.is_none() {
            let indexed = snapshot.meaning(&snapshot.files_mentioning(namespace), namespace, &meant);
            users.extend(indexed.into_iter().map(|file| &file.origin.path));
            users.extend(snapshot.edn_files.iter().chain(&settings).filter(is_user));
        }
        for path in users {
            suspects.entry(path).or_default().insert(var, &owner.path);
        }
    }

    let drafts = HashMap::<_, _>::from_iter(files.iter().map(|file| (&file.path, file.new.as_str())));
    let search = |(path, vars): &(&PathBuf, BTreeMap<&Var, &PathBuf>)| {
        let saved = || Cow::Owned(workspace.read(path).unwrap_or_default());
        let text = drafts.get(path).map_or_else(saved, |new| Cow::Borrowed(*new));
        let named = vars.iter().filter(|(var, _)| may_name(path, &text, var));
        let targets = Vec::from_iter(named.map(|(var, home)| snapshot.target(home, &var.namespace, &var.name)));
        in_file(path, &text, &targets, snapshot, program)
    };
    let (sure, doubtful): (Vec<_>, Vec<_>) = in_parallel(&Vec::from_iter(suspects), search).into_iter().unzip();
    sure.into_iter().chain(doubtful).flatten().collect()
}

/// A quick look, which spares most files their analysis. `total` is not in `subtotal` or `total-tax`.
fn may_name(path: &Path, text: &str, Var { namespace, name }: &Var) -> bool {
    let has = |word: &str| {
        let goes_on = |c: char| c.is_alphanumeric() || c == '_';
        let is_whole = |at: usize| {
            let after = &text[at + word.len()..];
            !text[..at].ends_with(char::is_alphabetic) && !after.starts_with(|c| goes_on(c) || c == '-')
        };
        text.match_indices(word).any(|(at, _)| is_whole(at))
    };
    if is_edn(path) { has(&format!("{namespace}/{name}")) } else { has(name) || has(&name.replace('-', "_")) }
}

type Warnings = Vec<(PathBuf, Finding)>;

/// The sure places, and the doubtful ones.
fn in_file(path: &Path, text: &str, vars: &[Target], snapshot: &Snapshot, program: &Program) -> (Warnings, Warnings) {
    let (mut sure, mut doubtful) = (Vec::new(), Vec::new());
    let Some(tree) = (!vars.is_empty()).then(|| Tree::parse(text).ok()).flatten() else { return (sure, doubtful) };
    let (outline, lines) = (Outline::of(&tree), Lines::new(text));
    let is_comment = |form: &Form| form.core_head() == Some("comment");
    let comments = Vec::from_iter(tree.forms().filter(is_comment).map(Form::span));
    let warning = |offset: usize, message: String| {
        let Position { line, column } = lines.position(offset);
        let (level, rule, fix) = (Level::Warning, "unresolved-var".to_owned(), String::new());
        let runs = !comments.iter().any(|comment| comment.contains(&offset));
        runs.then(|| (path.to_owned(), Finding { line, column, level, rule, message, fix }))
    };
    for &var in vars.iter().filter(|var| snapshot.may_use(path, text, &outline, **var)) {
        let (uses, gone) =
            (uses(var, path, &tree, &outline, snapshot, program), format!("`{}/{}`", var.namespace, var.name));
        sure.extend(uses.iter().filter_map(|&offset| warning(offset, format!("{gone} is no longer defined"))));
        let is_a_use = |form: &Form| uses.iter().any(|offset| form.bare_span().contains(offset));
        doubtful.extend(mentions(var, &tree, &outline).filter(|form| !is_a_use(form)).filter_map(|form| {
            let words = format!("`{}` may mean {gone}, which is no longer defined", form.bare_text());
            warning(form.bare_span().start, words)
        }));
    }
    (sure, doubtful)
}

/// Where code means the var.
fn uses(
    var: Target,
    path: &Path,
    tree: &Tree,
    outline: &Outline,
    snapshot: &Snapshot,
    program: &Program,
) -> Vec<usize> {
    let mut references = snapshot.references_in(path, tree, outline, var, &program.seen_from(path));
    references.retain(|reference| {
        // A var that has moved to another namespace may be referred back under its old name.
        let mut requires = outline.namespace_at(reference.span.start).requires.iter();
        let has_moved = requires.any(|it| it.namespace != var.namespace && it.refers(var.name).is_some());
        !(has_moved && reference.usage == Usage::Bare)
    });
    references.into_iter().map(|reference| reference.span.start).collect()
}

/// What only running the code could tell from a use: a quoted name, a string that `symbol` is given, and for a
/// protocol's method a call of `.name`, or `:name` in a map that `extend` may be given.
fn mentions<'t>(var: Target<'t>, tree: &'t Tree, outline: &'t Outline) -> impl Iterator<Item = Form<'t>> {
    let is_method = var.protocol.is_some();
    let extends = is_method && tree.root().descendants().any(|form| form.core_head() == Some("extend"));
    tree.root().descendants().filter(move |&form| match form.symbol() {
        Some(name) if name.name == var.name => {
            let is_data =
                |it: Form| it.quoted().is_some() && it.parent().and_then(|map| map.get(":arglists")) != Some(it);
            let is_quoted = form.ancestors().skip(1).any(is_data);
            let context = Context { namespace: outline.namespace_at(form.span().start), has_namesake: false };
            is_quoted && var.is_meant_by(name, Role::Code, context)
        }
        Some(name) => {
            let member = name.name.strip_prefix('.').filter(|_| is_method);
            member.is_some_and(|member| member.replace('_', "-") == var.name)
        }
        None if form.parent().is_some_and(|call| call.core_head() == Some("symbol")) => {
            let text = form.bare_text().strip_circumfix('"', '"');
            text.map(Name::parse)
                .is_some_and(|it| it.name == var.name && it.namespace.is_none_or(|it| it == var.namespace))
        }
        None => {
            extends
                && form.keyword() == Some(Name::parse(var.name))
                && form.parent().is_some_and(|parent| parent.kind() == Kind::Map)
        }
    })
}
