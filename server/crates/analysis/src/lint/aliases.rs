//! Aliases that nothing in the file makes.

use std::collections::HashSet;

use super::{Found, Level};
use crate::outline::{Declaration, DefinitionKind, Namespace, Outline, Require};
use crate::scope::{Role, Use};
use pillion_syntax::form::{Form, Kind, Tree};

/// Qualifiers that need no `require` on some platform.
const ALWAYS_THERE: [&str; 5] = ["js", "goog", "user", "python", "dart"];

/// The first use of each unknown alias.
pub(super) fn unknown(tree: &Tree, outline: &Outline, uses: &[Use]) -> Vec<Found> {
    let symbols = uses.iter().filter(|found| matches!(found.role, Role::Code | Role::Var)).filter_map(|found| {
        let qualifier = found.name.namespace?;
        // A name with a dot or a capital may be a namespace loaded elsewhere, or a class; `long/1` is an array type.
        let is_free = qualifier.contains('.')
            || !qualifier.starts_with(char::is_lowercase)
            || found.name.name.starts_with(char::is_numeric)
            || ALWAYS_THERE.contains(&qualifier);
        (!is_free).then_some((found.form, qualifier, Level::Warning))
    });
    let keywords = tree.root().descendants().filter(|form| form.is_auto_resolved()).filter_map(|form| {
        let keyword = form.keyword()?;
        let is_prefix = || form.parent().and_then(Form::tag) == Some(form) && !keyword.name.is_empty();
        Some((form, keyword.namespace.or_else(|| is_prefix().then_some(keyword.name))?, Level::Error))
    });

    let macros = outline.definitions.iter().filter(|definition| definition.kind == DefinitionKind::Macro);
    let macros: HashSet<&str> = macros.map(|definition| definition.name.as_str()).collect();
    let mut judged = HashSet::new();
    let mut made_at_run_time = None;
    let mut found = Vec::new();
    for (form, alias, level) in keywords.chain(symbols) {
        let offset = form.bare_span().start;
        let namespace = outline.namespace_at(offset);
        // A file without an `ns` form runs in a namespace that was set up elsewhere.
        let is_exempt = namespace.declaration != Declaration::Ns
            || judged.contains(&(&namespace.name, alias))
            || (form.kind() == Kind::Symbol && may_be_data(form, namespace, &macros));
        if !is_exempt
            && judged.insert((&namespace.name, alias))
            && !is_known(alias, namespace, outline)
            && !made_at_run_time.get_or_insert_with(|| names_in_calls(tree)).contains(alias)
        {
            found.push((offset, level, format!("unknown alias `{alias}`: the `ns` form has no `:as {alias}`")));
        }
    }
    found
}

/// Whether `symbol` is an argument of what may be a macro from outside the core, which need not evaluate it.
fn may_be_data(symbol: Form, namespace: &Namespace, own_macros: &HashSet<&str>) -> bool {
    let mut around = symbol.ancestors().skip(1);
    let call = around.find(|form| matches!(form.kind(), Kind::List | Kind::Fn));
    call.filter(|call| call.child(0) != Some(symbol)).and_then(Form::head).is_some_and(|head| {
        head.in_core().is_none_or(|name| {
            let is_referred = |require: &Require| require.refers(name).is_some() || require.may_refer(name);
            own_macros.contains(name) || namespace.requires.iter().any(is_referred)
        })
    })
}

fn is_known(alias: &str, namespace: &Namespace, outline: &Outline) -> bool {
    let is_class = |class: &String| class.rsplit('.').next() == Some(alias);
    !namespace.loads.is_empty()
        || outline.namespaces.iter().filter(|other| other.name == namespace.name).any(|namespace| {
            namespace.aliased(alias).next().is_some()
                || namespace.imports.iter().any(is_class)
                || namespace
                    .requires
                    .iter()
                    .any(|require| require.namespace.trim_matches('"') == alias || require.refers(alias).is_some())
        })
        || outline.namespaces.iter().any(|other| other.name == alias)
        || outline.definitions.iter().any(|definition| definition.name == alias && !definition.kind.is_var())
}

/// The symbols that follow an `:as`, or stand in a call such as `require` or `alias`, anywhere in the file.
fn names_in_calls<'t>(tree: &'t Tree) -> HashSet<&'t str> {
    let mut names = HashSet::new();
    for form in tree.root().descendants() {
        if form.head().is_some_and(|head| head.name.contains("require") || head.name.contains("alias")) {
            names.extend(form.descendants().filter(|inner| inner.kind() == Kind::Symbol).map(Form::bare_text));
        } else if matches!(form.kind(), Kind::Quote | Kind::SyntaxQuote) {
            let after = form.descendants().zip(form.descendants().skip(1));
            names.extend(after.filter(|(key, _)| key.is_keyword(":as")).map(|(_, alias)| alias.bare_text()));
        }
    }
    names
}
