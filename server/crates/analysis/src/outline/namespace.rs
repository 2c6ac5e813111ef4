//! Reads an `ns` form, and the calls such as `require` that do the same work outside one.

use std::ops::Range;

use super::{Place, docstring, is_truthy};
use pillion_syntax::form::{Form, Kind};
use pillion_syntax::position::Lines;

/// A namespace as one file declares or enters it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Namespace {
    pub name: String,
    pub declaration: Declaration,
    /// The `ns` or `in-ns` form.
    pub span: Range<usize>,
    pub name_span: Range<usize>,
    /// Where it holds unless a later one takes over.
    pub extent: Range<usize>,
    pub line: usize,
    pub doc: Option<String>,
    /// One entry for each mention, so a namespace may be there twice.
    pub requires: Vec<Require>,
    /// What `:refer-clojure` changes; nothing when all of the core is referred.
    pub core: Option<Require>,
    /// Imported classes, by their full names.
    pub imports: Vec<String>,
    /// The paths given to `load`, as written.
    pub loads: Vec<String>,
    /// Its metadata asks tools.namespace, clj-reload, shadow-cljs or Figwheel not to load it again.
    pub no_reload: bool,
    /// Its metadata asks that it is not removed before it is loaded again.
    pub no_unload: bool,
    pub in_comment: bool,
}

/// How a file came to be in a namespace.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Declaration {
    Ns,
    InNs,
    /// `user`, before any `ns` form.
    #[default]
    Implicit,
}

/// One library in `:require`, `:use` or their like.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Require {
    /// In full, also when written in a prefix list. A JavaScript module keeps its quotes.
    pub namespace: String,
    pub aliases: Vec<String>,
    /// The vars named in `:refer`, `:only` or `:rename`.
    pub referred: Vec<Referred>,
    /// `:refer :all`, or `:use` without `:only`.
    pub refers_all: bool,
    /// The vars named in `:exclude`, or renamed.
    pub excluded: Vec<String>,
    /// Every place that names one of the library's vars: in `:refer`, `:only`, `:exclude` and `:rename`.
    pub mentions: Vec<(String, Range<usize>)>,
    /// Whether loading the file loads the library: not for `:as-alias`, `alias`, or inside `(comment ...)`.
    pub loads: bool,
    /// It stands in the `ns` form. A call of `require` comes after other forms, and perhaps under `try` or `when`.
    pub in_ns_form: bool,
    /// The arm of the reader conditional that holds it.
    pub feature: Option<String>,
}

/// A var that may be written without its namespace.
#[derive(Clone, Debug, PartialEq)]
pub struct Referred {
    pub name: String,
    /// What it is called here, which differs from `name` after `:rename`.
    pub local: String,
}

impl Require {
    /// The library's var that the bare symbol `local` is said to be.
    pub fn refers(&self, local: &str) -> Option<&str> {
        self.referred.iter().find(|referred| referred.local == local).map(|referred| referred.name.as_str())
    }

    /// Whether the bare symbol `name` is the library's var of that name, if the library has one.
    pub fn may_refer(&self, name: &str) -> bool {
        self.refers_all && !self.excluded.iter().any(|excluded| excluded == name)
    }

    fn take_options<'t>(&mut self, options: &[(Form<'t>, Option<&str>)]) {
        let mut renamed = Vec::new();
        let (mut has_real_use, mut has_as_alias) = (false, false);
        // The arms of one conditional stand for one key or value, as in `#?(:clj :as-alias :cljs :as) x`.
        let conditional = |form: Form<'t>| form.parent().filter(|parent| parent.kind() == Kind::Conditional);
        let mut places = options.chunk_by(|a, b| conditional(a.0).is_some() && conditional(a.0) == conditional(b.0));
        while let (Some(keys), Some(values)) = (places.next(), places.next()) {
            let (key, value) = (keys[0].0.bare_text(), unquoted(values[0].0));
            let values = || values.iter().map(|&(value, _)| unquoted(value));
            let names =
                || values().flat_map(|it| items(it, None)).map(|it| it.0).filter(|it| it.kind() == Kind::Symbol);
            has_as_alias |= key == ":as-alias";
            has_real_use |= key != ":as-alias";
            match key {
                ":as" | ":as-alias" | ":default" => {
                    self.aliases.extend(values().map(|alias| alias.bare_text().into()));
                }
                ":refer" if value.is_keyword(":all") => self.refers_all = true,
                ":refer" | ":refer-macros" | ":only" => {
                    self.refers_all = false;
                    for name in names() {
                        let name = self.mention(name);
                        self.referred.push(Referred { local: name.clone(), name });
                    }
                }
                ":exclude" => names().for_each(|name| {
                    let name = self.mention(name);
                    self.excluded.push(name);
                }),
                ":rename" => renamed.extend(value.pairs()),
                _ => {}
            }
        }
        for (name, local) in renamed {
            let name = self.mention(name);
            self.referred.retain(|referred| referred.local != name || referred.name != name);
            self.referred.push(Referred { name: name.clone(), local: local.bare_text().into() });
            self.excluded.push(name);
        }
        self.loads &= has_real_use || !has_as_alias;
    }

    fn mention(&mut self, name: Form) -> String {
        self.mentions.push((name.bare_text().into(), name.bare_span()));
        name.bare_text().into()
    }
}

impl Namespace {
    /// The namespaces that `alias` stands for: more than one when the arms of a conditional differ.
    pub fn aliased<'a>(&'a self, alias: &str) -> impl Iterator<Item = &'a Require> {
        self.requires.iter().filter(move |require| require.aliases.iter().any(|known| known == alias))
    }

    pub(super) fn implicit() -> Self {
        Namespace { name: "user".into(), extent: 0..usize::MAX, line: 1, ..Namespace::default() }
    }

    pub(super) fn read(form: Form, place: Place, lines: &Lines) -> Option<Self> {
        let parts = items(form, place.feature);
        let [(head, _), (name, _), rest @ ..] = parts.as_slice() else { return None };
        let (declaration, name) = match head.symbol()?.name {
            "ns" => (Declaration::Ns, *name),
            _ => (Declaration::InNs, name.quoted()?),
        };
        let attributes = rest.iter().map(|(part, _)| *part).find(|part| part.kind() == Kind::Map);
        let meta = |key: &str| attributes.and_then(|map| map.get(key)).or_else(|| name.meta_value(key));
        let is = |key, truth| meta(key).is_some_and(|value| is_truthy(value) == truth);
        let no_reload = is(":clojure.tools.namespace.repl/load", false)
            || [":clj-reload/no-reload", ":dev/once", ":figwheel-no-load"].into_iter().any(|key| is(key, true));
        let mut namespace = Namespace {
            name: name.symbol()?.to_string(),
            declaration,
            span: form.span(),
            name_span: name.bare_span(),
            extent: form.span().start..usize::MAX,
            line: lines.line(form.bare_span().start),
            doc: rest.first().and_then(|(doc, _)| docstring(*doc)).or_else(|| docstring(meta(":doc")?)),
            no_reload,
            no_unload: no_reload
                || is(":clojure.tools.namespace.repl/unload", false)
                || is(":clj-reload/no-unload", true),
            in_comment: place.in_comment,
            ..Namespace::default()
        };
        for &(clause, feature) in rest.iter().filter(|(part, _)| matches!(part.kind(), Kind::List | Kind::Vector)) {
            if let [(key, _), arguments @ ..] = items(clause, feature).as_slice() {
                namespace.take_clause(key.bare_text().trim_start_matches(':'), arguments, place);
            }
        }
        namespace.requires.iter_mut().for_each(|require| require.in_ns_form = true);
        Some(namespace)
    }

    /// Takes `(require '[a :as b])` and its like. Arguments that are computed are passed over.
    pub(super) fn read_call(&mut self, call: &str, form: Form, place: Place) {
        let written_out = |(argument, feature): (_, _)| {
            let is_literal = call == "import" || matches!(Form::kind(argument), Kind::Keyword | Kind::String);
            Some((argument.quoted().or(is_literal.then_some(argument))?, feature))
        };
        let arguments: Vec<_> = items(form, place.feature).into_iter().skip(1).filter_map(written_out).collect();
        self.take_clause(call, &arguments, place);
    }

    fn take_clause(&mut self, clause: &str, arguments: &[(Form, Option<&str>)], place: Place) {
        let library = |namespace: &str| Require { namespace: namespace.into(), ..Require::default() };
        match (clause, arguments) {
            ("require" | "require-macros" | "use" | "use-macros", _) => {
                let pattern =
                    Require { refers_all: clause.starts_with("use"), loads: !place.in_comment, ..library("") };
                arguments.iter().for_each(|&(spec, feature)| self.take_library(spec, feature, &pattern));
            }
            ("refer-clojure", options) => {
                let all = || Require { refers_all: true, ..library("clojure.core") };
                self.core.get_or_insert_with(all).take_options(options);
            }
            ("refer", [(name, _), options @ ..]) => {
                let mut require = Require { refers_all: true, ..library(name.bare_text()) };
                require.take_options(options);
                self.requires.push(require);
            }
            ("alias", [(alias, _), (name, _)]) => {
                self.requires.push(Require { aliases: vec![alias.bare_text().into()], ..library(name.bare_text()) });
            }
            ("import", _) => {
                for &(spec, _) in arguments {
                    match items(spec, None).as_slice() {
                        [] => self.imports.extend(spec.symbol().map(|class| class.to_string())),
                        [(package, _), classes @ ..] => self.imports.extend(
                            classes.iter().map(|(class, _)| format!("{}.{}", package.bare_text(), class.bare_text())),
                        ),
                    }
                }
            }
            ("load", _) if !place.in_comment => {
                self.loads.extend(arguments.iter().filter_map(|(path, _)| Some(path.string()?.into_owned())));
            }
            _ => {}
        }
    }

    /// Takes `a.b`, `[a.b :as c]` or the prefix list `(a b [c :as d])`. The namespace of `pattern` is the prefix.
    fn take_library(&mut self, spec: Form, feature: Option<&str>, pattern: &Require) {
        let parts = if spec.kind().is_bracketed() { items(spec, feature) } else { vec![(spec, feature)] };
        // `[#?(:clj a :cljs b) :as c]` names a library in each arm.
        let names =
            spec.child(0).filter(|first| first.kind() == Kind::Conditional).map_or(1, |first| first.arms().count());
        let (names, rest) = parts.split_at(names.min(parts.len()));
        for &(name, feature) in names.iter().filter(|(name, _)| matches!(name.kind(), Kind::Symbol | Kind::String)) {
            let separator = if pattern.namespace.is_empty() { "" } else { "." };
            let namespace = format!("{}{separator}{}", pattern.namespace, name.bare_text());
            let mut require = Require { namespace, feature: feature.map(String::from), ..pattern.clone() };
            if rest.first().is_some_and(|(second, _)| second.kind() != Kind::Keyword) {
                rest.iter().for_each(|&(spec, feature)| self.take_library(spec, feature, &require));
            } else {
                require.take_options(rest);
                self.requires.push(require);
            }
        }
    }
}

fn unquoted(form: Form) -> Form {
    form.quoted().unwrap_or(form)
}

/// The children with every arm of their conditionals in line, each with the feature that it is read for.
fn items<'t>(form: Form<'t>, feature: Option<&'t str>) -> Vec<(Form<'t>, Option<&'t str>)> {
    if form.kind() == Kind::Conditional {
        return form.arms().flat_map(|(feature, arm)| items(arm, Some(feature))).collect();
    }
    form.children().flat_map(|child| all_arms(child, feature)).collect()
}

fn all_arms<'t>(form: Form<'t>, feature: Option<&'t str>) -> Vec<(Form<'t>, Option<&'t str>)> {
    match form.kind() {
        Kind::Conditional => form.arms().flat_map(|(feature, arm)| all_arms(arm, Some(feature))).collect(),
        Kind::SplicingConditional => form.arms().flat_map(|(feature, arm)| items(arm, Some(feature))).collect(),
        _ => vec![(form, feature)],
    }
}
