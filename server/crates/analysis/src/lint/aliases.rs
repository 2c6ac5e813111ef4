//! Aliases that nothing in the file makes.
//!
//! The alias of `a/b` is looked up when the code is compiled. That of `::a/b` or `#::a{}` is looked up by the reader:
//! before any of its top-level form has run, and also in what is discarded or meant for another platform.

use std::cell::OnceCell;
use std::collections::{BTreeMap, HashMap, HashSet};

use super::{Found, Level};
use crate::outline::{Declaration, DefinitionKind, Namespace, Outline, Require};
use crate::scope::{Role, Use};
use pillion_syntax::form::{Form, Kind, Name, Tree};
use pillion_syntax::lexer::{self, Prefix};
use pillion_syntax::reader::{MAX_FAULTS, Readers};

/// Qualifiers that need no `require` on some platform.
const ALWAYS_THERE: [&str; 5] = ["js", "goog", "user", "python", "dart"];

/// The alias that a keyword such as `::a/b`, or a map's prefix such as `::a`, needs.
fn needed(text: &str, is_map_prefix: bool) -> Option<&str> {
    let name = text.strip_prefix("::")?;
    if is_map_prefix { Some(name).filter(|name| !name.is_empty()) } else { Name::parse(name).namespace }
}

/// The first use of an alias in EDN, which has no way to make one.
pub(super) fn in_data(text: &str) -> Option<Found> {
    lexer::tokens(if text.contains("::") { text } else { "" }).find_map(|token| {
        let alias = match token.kind {
            lexer::Kind::Keyword => needed(token.text(text), false)?,
            lexer::Kind::Prefix(Prefix::NamespacedMap) => needed(&token.text(text)[1..], true)?,
            _ => return None,
        };
        Some((token.start, Level::Error, format!("unknown alias `{alias}`: data has no aliases; write the namespace")))
    })
}

pub(super) struct Aliases<'a> {
    tree: &'a Tree<'a>,
    outline: &'a Outline,
    own_macros: HashSet<&'a str>,
    calls: OnceCell<HashMap<&'a str, usize>>,
    /// For each namespace and alias that has been judged, its first use if it is unknown.
    judged: BTreeMap<(&'a str, &'a str), Option<Found>>,
}

impl<'a> Aliases<'a> {
    /// With the keywords judged.
    pub fn of(tree: &'a Tree<'a>, outline: &'a Outline) -> Self {
        let macros = outline.definitions.iter().filter(|definition| definition.kind == DefinitionKind::Macro);
        let own_macros = macros.map(|definition| definition.name.as_str()).collect();
        let mut aliases = Aliases { tree, outline, own_macros, calls: OnceCell::new(), judged: BTreeMap::new() };
        tree.root()
            .descendants_with_trivia()
            .filter(|it| it.is_auto_resolved())
            .for_each(|it| aliases.take_keyword(it));
        aliases
    }

    /// The first use of each unknown alias.
    pub fn unknown(self) -> impl Iterator<Item = Found> {
        self.judged.into_values().flatten()
    }

    fn take_keyword(&mut self, keyword: Form<'a>) {
        let is_map_prefix = keyword.parent().and_then(Form::tag) == Some(keyword);
        let Some(alias) = needed(keyword.bare_text(), is_map_prefix) else { return };
        let offset = keyword.bare_span().start;
        let namespace = self.outline.namespace_at(offset);
        // `in-ns` enters a namespace that was set up elsewhere, and `load` brings in more of one.
        let is_exempt = namespace.declaration == Declaration::InNs || !namespace.loads.is_empty();
        if !is_exempt && self.is_new(namespace, alias) {
            let why = self.why_unreadable(alias, namespace, offset);
            let found = why.map(|why| (offset, Level::Error, format!("unknown alias `{alias}`: {why}")));
            self.judged.insert((&namespace.name, alias), found);
        }
    }

    pub fn take_symbol(&mut self, symbol: &Use<'a>) {
        let Some(alias) = symbol.name.namespace.filter(|_| matches!(symbol.role, Role::Code | Role::Var)) else {
            return;
        };
        let offset = symbol.form.bare_span().start;
        let namespace = self.outline.namespace_at(offset);
        // A name with a dot or a capital may be a namespace loaded elsewhere, or a class; `long/1` is an array type.
        let is_exempt = alias.contains('.')
            || !alias.starts_with(char::is_lowercase)
            || symbol.name.name.starts_with(char::is_numeric)
            || ALWAYS_THERE.contains(&alias)
            // A file without an `ns` form may run in a namespace that was set up elsewhere.
            || namespace.declaration != Declaration::Ns;
        if !is_exempt && self.is_new(namespace, alias) && !may_be_data(symbol.form, namespace, &self.own_macros) {
            let is_unknown = !is_known(alias, namespace, self.outline) && self.made_at(alias).is_none();
            let message = || format!("unknown alias `{alias}`: the `ns` form has no `:as {alias}`");
            self.judged.insert((&namespace.name, alias), is_unknown.then(|| (offset, Level::Warning, message())));
        }
    }

    fn is_new(&self, namespace: &'a Namespace, alias: &'a str) -> bool {
        self.judged.len() < MAX_FAULTS && !self.judged.contains_key(&(&namespace.name, alias))
    }

    fn why_unreadable(&self, alias: &str, namespace: &Namespace, offset: usize) -> Option<String> {
        let earlier = self.outline.namespaces.iter().filter(|it| it.name == namespace.name && it.span.end <= offset);
        let declared = Vec::from_iter(earlier.flat_map(|it| it.aliased(alias)).filter(|require| require.in_ns_form));
        let is_for_the_jvm = matches!(self.tree.readers(), Readers::Clj | Readers::Cljc);
        let is_for_cljs = |require: &&Require| require.feature.as_deref() == Some("cljs");
        let why = match self.made_at(alias) {
            Some(made) if made <= offset => return None,
            _ if !declared.iter().all(is_for_cljs) => return None,
            _ if !declared.is_empty() && !(is_for_the_jvm && self.has_only_clj_and_cljs()) => return None,
            _ if !declared.is_empty() => "only ClojureScript has it, and Clojure reads every branch; use `:as-alias`",
            Some(_) => "a form is read before it runs, so the alias must come from an earlier one outside `comment`",
            // ClojureScript also takes a required namespace's full name.
            None if !is_for_the_jvm && is_known(alias, namespace, self.outline) => return None,
            None if namespace.declaration == Declaration::Implicit => "no `ns` form or `require` comes before it",
            None => return Some(format!("the `ns` form has no `:as {alias}`")),
        };
        Some(why.to_owned())
    }

    fn has_only_clj_and_cljs(&self) -> bool {
        let mut arms = self.tree.root().descendants().flat_map(Form::arms);
        arms.all(|(feature, _)| matches!(feature, "clj" | "cljs" | "default"))
    }

    /// From where on a call may have made the alias.
    fn made_at(&self, alias: &str) -> Option<usize> {
        self.calls.get_or_init(|| names_in_calls(self.tree)).get(alias).copied()
    }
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

/// The symbols that follow a quoted `:as` or stand in a call such as `require` or `alias`, each with the end of the
/// first top-level form that has it so. What stands in `(comment ...)` never runs, and gets the end of the text.
fn names_in_calls<'t>(tree: &'t Tree) -> HashMap<&'t str, usize> {
    let mut names = HashMap::new();
    for top in tree.forms() {
        let end = if top.core_head() == Some("comment") { tree.text().len() } else { top.span().end };
        let mut add = |name: Form<'t>| {
            let earliest = names.entry(name.bare_text()).or_insert(end);
            *earliest = end.min(*earliest);
        };
        for form in std::iter::once(top).chain(top.descendants()) {
            if form.head().is_some_and(|head| head.name.contains("require") || head.name.contains("alias")) {
                form.descendants().filter(|inner| inner.kind() == Kind::Symbol).for_each(&mut add);
            } else if matches!(form.kind(), Kind::Quote | Kind::SyntaxQuote) {
                let after = form.descendants().zip(form.descendants().skip(1));
                after
                    .filter(|(key, _)| key.is_keyword(":as") || key.is_keyword(":as-alias"))
                    .for_each(|(_, it)| add(it));
            }
        }
    }
    names
}
