//! The `ns` form, and the calls that do its work outside one.

use super::{Event, Meaning, Reach, Role, Walker};
use crate::model::{Link, Namespace, Platform};
use crate::node::{Kind, Node};

/// The aliases that babashka's `user` starts with.
const BABASHKA_ALIASES: [(&str, &str); 14] = [
    ("str", "clojure.string"),
    ("set", "clojure.set"),
    ("edn", "clojure.edn"),
    ("shell", "clojure.java.shell"),
    ("io", "clojure.java.io"),
    ("async", "clojure.core.async"),
    ("csv", "clojure.data.csv"),
    ("json", "cheshire.core"),
    ("xml", "clojure.data.xml"),
    ("yaml", "clj-yaml.core"),
    ("curl", "babashka.curl"),
    ("fs", "babashka.fs"),
    ("tools.cli", "clojure.tools.cli"),
    ("transit", "cognitect.transit"),
];

/// The namespace that a file is in before its `ns` form.
pub(super) fn first_namespace(platform: Platform) -> Namespace {
    let mut user = Namespace::new("user");
    if platform == Platform::Babashka {
        user.aliases.extend(BABASHKA_ALIASES.map(|(alias, name)| (alias.into(), Link::Namespace(name.into()))));
        user.refers_all.extend(["clojure.repl", "clojure.pprint"].map(|name| (name.into(), Vec::new())));
    }
    user
}

/// How the libraries of one clause are taken in.
#[derive(Clone, Copy)]
struct Clause {
    refers_all: bool,
    is_for_macros: bool,
    loads: bool,
}

impl<'a> Walker<'a, '_> {
    /// Walks `list` as the core's `name`. False if that does not change the namespace.
    pub(super) fn namespace_form(&mut self, name: &str, list: &Node<'a>) -> bool {
        let arguments = &list.items[1..];
        match (name, arguments) {
            ("ns", [name, clauses @ ..]) => self.ns(list, name, clauses),
            ("in-ns", [name]) => {
                if !self.scene.mood.in_function {
                    self.enter_namespace(name.quoted().unwrap_or(&Node::UNKNOWN), false);
                }
                self.arguments(list);
            }
            ("import", _) => arguments.iter().for_each(|spec| self.import(spec.quoted().unwrap_or(spec))),
            ("require" | "require-macros" | "use" | "use-macros" | "refer" | "refer-clojure" | "alias", _) => {
                let written = |node: &Node<'a>| {
                    let is_literal = matches!(node.kind, Kind::Keyword | Kind::String) || name == "refer-clojure";
                    node.quoted().copied().or(is_literal.then_some(*node)).unwrap_or(Node::UNKNOWN)
                };
                // What a function requires is not there yet when its own body is compiled, but may be later.
                let specs = Vec::from_iter(arguments.iter().map(written));
                self.clause_named(name, list, &specs);
                if name != "refer-clojure" {
                    self.arguments(list);
                }
            }
            ("refer-global" | "require-global", _) => self.open(true),
            ("ns-unmap", [_, name]) => {
                let name = name.quoted().map(|name| name.text).filter(|_| !self.scene.mood.in_function);
                name.and_then(|name| self.scene.namespace.vars.get_mut(name))
                    .into_iter()
                    .for_each(|var| var.is_settled = false);
                self.arguments(list);
            }
            _ => return false,
        }
        true
    }

    fn ns(&mut self, list: &Node<'a>, name: &Node<'a>, clauses: &[Node<'a>]) {
        self.seen.note_all(list);
        if name.kind != Kind::Symbol {
            self.malformed(name, "a namespace's name must be a symbol");
        }
        self.enter_namespace(name, true);
        for clause in clauses.iter().filter(|clause| !matches!(clause.kind, Kind::String | Kind::Map)) {
            let key = clause.items.first().map_or("", |key| key.text);
            let is_known = matches!(
                key.trim_prefix(':'),
                "require" | "use" | "refer" | "refer-clojure" | "require-macros" | "use-macros"
            );
            match key.trim_prefix(':') {
                "import" => clause.items[1..].iter().for_each(|spec| self.import(spec)),
                "gen-class" => self.generated(clause),
                "load" | "refer-global" | "require-global" => self.open(true),
                key if is_known => self.clause_named(key, clause, &clause.items[1..]),
                _ => {
                    self.malformed(
                        clause,
                        "`ns` takes clauses such as (:require ...) and (:import ...), and this is none",
                    );
                    self.open(true);
                }
            }
            if is_known && clause.items.len() == 1 && key != ":refer-clojure" && self.scene.platform == Platform::Jvm {
                self.malformed(clause, &format!("`({key})` names no library, which Clojure refuses; remove it"));
            }
            if is_known && !key.starts_with(':') && self.scene.platform != Platform::Babashka {
                self.malformed(clause, &format!("in `ns` this clause is written `:{key}`"));
            }
        }
    }

    /// `is_new` for `ns`. After `in-ns` the namespace has whatever other files gave it.
    fn enter_namespace(&mut self, name: &Node<'a>, is_new: bool) {
        if self.is_sweeping || name.text == self.scene.name && !self.left.is_empty() {
            return;
        }
        let earlier = self.left.iter().rfind(|earlier| earlier.name == name.text).cloned();
        let next = earlier.unwrap_or_else(|| {
            let is_open = !is_new || name.kind != Kind::Symbol;
            let known = (!is_new).then(|| self.scene.shelf.namespace(name.text, self.scene.platform).found()).flatten();
            let mut next = known.cloned().unwrap_or_else(|| Namespace::new(name.text));
            // Their places are those of another file.
            next.vars.values_mut().for_each(|var| (var.has_source, var.is_settled) = (false, false));
            Namespace { has_unknown_vars: is_open, has_unknown_links: is_open, ..next }
        });
        let mut left = std::mem::replace(&mut self.scene.namespace, next);
        self.scene.name = name.text;
        if self.scene.mood.in_comment {
            return;
        }
        if !left.vars.is_empty() {
            left.text = left.vars.values().any(|var| var.is_macro).then(|| self.scene.text.into());
            self.scene.shelf.put(left.clone(), self.scene.platform);
        }
        self.left.push(left);
    }

    fn clause_named(&mut self, key: &str, list: &Node<'a>, specs: &[Node<'a>]) {
        let clause =
            Clause { refers_all: key.starts_with("use"), is_for_macros: key.ends_with("-macros"), loads: true };
        match (key, specs) {
            _ if self.is_sweeping => {}
            ("refer-clojure", options) => self.refer_clojure(options),
            ("alias", [alias, name]) if alias.kind == Kind::Symbol => {
                let link =
                    if name.kind == Kind::Symbol { Link::Namespace(name.text.into()) } else { Link::Macros("".into()) };
                self.scene.namespace.aliases.insert(alias.text.into(), link);
            }
            ("alias", _) => self.open(true),
            ("refer", _) => {
                let spec = list.with_items(self.list_of(specs));
                self.library(&spec, "", Clause { refers_all: true, loads: false, ..clause });
            }
            _ => {
                let is_flag = |spec: &&Node| matches!(spec.text, ":reload" | ":reload-all" | ":verbose");
                specs.iter().filter(|spec| !is_flag(spec)).for_each(|spec| self.library(spec, "", clause));
            }
        }
    }

    fn refer_clojure(&mut self, options: &[Node<'a>]) {
        let core = Link::Namespace(self.scene.platform.core().into());
        let here = &mut self.scene.namespace;
        for [key, value] in options.as_chunks().0 {
            let value = value.quoted().unwrap_or(value);
            match key.text {
                ":exclude" => here.core_excluded.extend(value.items.iter().map(|name| name.text.into())),
                ":only" => {
                    here.lacks_core = true;
                    here.refers.extend(value.items.iter().map(|it| (it.text.into(), (core.clone(), it.text.into()))));
                }
                ":rename" => {
                    for [name, local] in value.pairs() {
                        here.core_excluded.push(name.text.into());
                        here.refers.insert(local.text.into(), (core.clone(), name.text.into()));
                    }
                }
                _ => {}
            }
        }
    }

    /// Takes `a.b`, `[a.b :as c]` or the prefix list `(a b [c :as d])`.
    fn library(&mut self, spec: &Node<'a>, prefix: &str, clause: Clause) {
        let (name, options) = spec.items.split_first().unwrap_or((spec, &[]));
        let is_string = name.kind == Kind::String && self.scene.platform == Platform::JavaScript;
        if name.kind != Kind::Symbol && !is_string || spec.any(&mut |node| node.is_unknown()) {
            if !spec.any(&mut |node| node.is_unknown()) {
                self.malformed(name, "a library's name must be a symbol");
            }
            if !self.scene.mood.in_function {
                self.scene.namespace.has_unknown_links = true;
            }
            return;
        }
        let namespace =
            if prefix.is_empty() { name.text } else { self.scene.shelf.keep(&format!("{prefix}.{}", name.text)) };
        if options.first().is_some_and(|second| second.kind != Kind::Keyword) {
            return options.iter().for_each(|inner| self.library(inner, namespace, clause));
        }
        if options.len() % 2 == 1 {
            self.malformed(spec, &format!("an option of `{namespace}` lacks its value"));
        }
        let has = |key| options.iter().step_by(2).any(|option| option.is_keyword(key));
        let loads = clause.loads && !(has(":as-alias") && options.len() == 2);
        let is_js = self.scene.platform == Platform::JavaScript;
        // ClojureScript takes a name without dots for an npm package, if no namespace has it.
        let is_package = || {
            is_js
                && !namespace.contains('.')
                && self.scene.shelf.namespace(namespace, Platform::JavaScript).found().is_none()
        };
        let link = match clause.is_for_macros {
            true => Link::Macros(namespace.into()),
            false if is_string || is_package() => Link::Host,
            false => Link::Namespace(namespace.into()),
        };
        if link != Link::Host {
            self.tell(Event::Required { node: name, namespace, options, loads, is_for_macros: clause.is_for_macros });
        }
        let here = &mut self.scene.namespace;
        match link {
            Link::Namespace(_) if loads && !self.scene.mood.in_function => here.requires.push(namespace.into()),
            Link::Namespace(_) => {}
            Link::Macros(_) => drop(here.macro_aliases.insert(namespace.into(), namespace.into())),
            Link::Host => drop(here.aliases.insert(namespace.into(), Link::Host)),
        }
        self.options(namespace, &link, options, clause.refers_all && !has(":only") && !has(":refer"));
    }

    fn options(&mut self, namespace: &'a str, link: &Link, options: &[Node<'a>], mut refers_all: bool) {
        let mut excluded = Vec::new();
        for [key, value] in options.as_chunks().0 {
            let here = &mut self.scene.namespace;
            match key.text {
                ":as" | ":as-alias" if matches!(link, Link::Macros(_)) => {
                    here.macro_aliases.insert(value.text.into(), namespace.into());
                }
                ":as" | ":as-alias" => {
                    let earlier = here.aliases.insert(value.text.into(), link.clone());
                    let is_sure = self.scene.platform == Platform::Jvm && !self.scene.mood.is_conditional;
                    if let Some(Link::Namespace(other)) = earlier.filter(|earlier| earlier != link && is_sure) {
                        self.malformed(value, &format!("the alias `{}` stands for {other} already", value.text));
                    }
                }
                ":default" => drop(here.aliases.insert(value.text.into(), Link::Host)),
                ":refer" if value.is_keyword(":all") => refers_all = true,
                ":refer" | ":only" => value.items.iter().for_each(|name| self.refer(link, name, name)),
                ":refer-macros" => {
                    value.items.iter().for_each(|name| self.refer(&Link::Macros(namespace.into()), name, name));
                }
                ":exclude" => excluded.extend(value.items.iter().map(|name| name.text.into())),
                _ => {}
            }
        }
        for [_, renames] in options.as_chunks().0.iter().filter(|[key, _]| key.is_keyword(":rename")) {
            for [name, local] in renames.pairs() {
                let refers = &mut self.scene.namespace.refers;
                let own = refers.get(name.text).is_some_and(|(from, _)| from == link);
                own.then(|| refers.remove(name.text));
                refers.insert(local.text.into(), (link.clone(), name.text.into()));
                excluded.push(name.text.into());
            }
        }
        if refers_all {
            self.scene.namespace.refers_all.push((namespace.into(), excluded));
        }
    }

    fn refer(&mut self, link: &Link, name: &Node<'a>, local: &Node<'a>) {
        if self.reach != Reach::Definitions {
            let meaning = self.scene.through(link, self.scene.platform, name.text);
            self.tell(Event::Symbol { node: name, role: Role::Referred, meaning });
        }
        self.scene.namespace.refers.insert(local.text.into(), (link.clone(), name.text.into()));
    }

    /// Takes `a.B` or `(a B C)`.
    fn import(&mut self, spec: &Node<'a>) {
        self.seen.note_all(spec);
        let (package, classes) =
            spec.items.split_first().map_or(("", std::slice::from_ref(spec)), |(it, rest)| (it.text, rest));
        if classes.is_empty() && !package.contains(char::is_uppercase) && self.scene.platform == Platform::Jvm {
            self.malformed(spec, &format!("no class of {package} is named; add one, or remove this"));
        }
        for node in classes {
            if node.kind != Kind::Symbol {
                self.scene.namespace.has_unknown_links = true;
                continue;
            }
            let full =
                if package.is_empty() { node.text } else { self.scene.shelf.keep(&format!("{package}.{}", node.text)) };
            if self.reach != Reach::Definitions {
                let meaning = if self.scene.platform == Platform::Jvm { self.imported(full) } else { Meaning::Host };
                self.tell(Event::Symbol { node, role: Role::Imported, meaning });
            }
            self.scene.namespace.imports.insert(full.rsplit('.').next().unwrap_or(full).into(), full.into());
        }
    }
}
