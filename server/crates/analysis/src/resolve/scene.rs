//! Where the resolver stands, and what a symbol means there.

use super::{Home, Locals, Meaning, Missing, Named, Shelf};
use crate::model::standard::{self, is_core};
use crate::model::{Class, Known, Link, Namespace, Platform};
use crate::munge;
use crate::node::{Kind, Node};
use pillion_syntax::form::Name;

/// What ClojureScript lets stand before a slash or a dot without a require.
const JS_QUALIFIERS: [&str; 4] = ["js", "goog", "Math", "String"];
const PRIMITIVES: [&str; 9] = ["long", "double", "int", "float", "char", "short", "byte", "boolean", "void"];

pub struct Scene<'a> {
    pub platform: Platform,
    pub text: &'a str,
    pub shelf: Shelf<'a>,
    /// As the forms so far have left it.
    pub namespace: Namespace,
    pub(super) name: &'a str,
    pub locals: Locals<'a>,
    pub mood: Mood,
    /// The lists around, outermost first, each with what its head means.
    pub around: Vec<(Node<'a>, Meaning<'a>)>,
    pub(super) core: &'static Namespace,
}

/// What holds for a form because of those around it.
#[derive(Clone, Copy, Debug)]
pub struct Mood {
    pub certainty: Certainty,
    /// It is unsure only because something around it has no known shape. Most such things are functions.
    pub is_guessed: bool,
    pub target: Target,
    pub in_comment: bool,
    pub in_function: bool,
    /// It may not run when the file loads.
    pub is_conditional: bool,
}

/// How sure it is that a form is compiled as it stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Certainty {
    Sure,
    /// It is code, under a macro that may bind more names or rewrite parts of it.
    Likely,
    /// It may be data.
    Unsure,
}

/// What `recur` would jump to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Target {
    Unknown,
    Function(usize),
    Loop(usize),
}

impl<'a> Scene<'a> {
    /// What a symbol means where it is evaluated.
    pub fn meaning(&self, symbol: &'a str) -> Meaning<'a> {
        match self.locals.take(symbol) {
            Some(local) => Meaning::Local(local),
            None => self.global(symbol),
        }
    }

    /// What it means if no local has its name.
    pub fn global(&self, symbol: &'a str) -> Meaning<'a> {
        self.meaning_in(Home::Here, self.platform, symbol)
    }

    pub(crate) fn home(&self, home: Home<'a>) -> &Namespace {
        match home {
            Home::Here => &self.namespace,
            Home::Other(namespace) => namespace,
        }
    }

    pub(crate) fn name_of(&self, home: Home<'a>) -> &'a str {
        match home {
            Home::Here => self.name,
            Home::Other(namespace) => &namespace.name,
        }
    }

    pub(crate) fn meaning_in(&self, home: Home<'a>, platform: Platform, symbol: &'a str) -> Meaning<'a> {
        match Name::parse(symbol) {
            Name { namespace: Some(qualifier), name } => self.qualified(home, platform, qualifier, name),
            _ => self.bare(home, platform, symbol),
        }
    }

    fn bare(&self, home: Home<'a>, platform: Platform, name: &'a str) -> Meaning<'a> {
        let here = self.home(home);
        if let Some(named) = self.own_var(home, name) {
            return Meaning::Var(named);
        }
        if let Some((link, original)) = here.refers.get(name) {
            let original = if **original == *name { name } else { self.shelf.keep(original) };
            return match self.through(link, platform, original) {
                // The `:refer` is where that is said.
                Meaning::Missing(_) => Meaning::Unknown(None),
                meaning => meaning,
            };
        }
        let mut unknown = None;
        for (namespace, _) in here.refers_all.iter().rev().filter(|(_, left)| !left.iter().any(|it| **it == *name)) {
            match self.var(namespace, platform, name) {
                Meaning::Var(named) if !named.var.is_private => return Meaning::Var(named),
                meaning @ Meaning::Unknown(_) => unknown = Some(meaning),
                _ => {}
            }
        }
        let has_core = !here.lacks_core && !here.core_excluded.iter().any(|excluded| **excluded == *name);
        let in_core = |only_listed| match self.core_var(platform, name, only_listed) {
            // ClojureScript only warns of a private one.
            Some(named) if has_core && (!named.var.is_private || platform == Platform::JavaScript) => {
                Some(Meaning::Var(named))
            }
            _ => None,
        };
        let found = in_core(true).or_else(|| self.of_the_host(home, platform, name)).or_else(|| in_core(false));
        match found.or(unknown) {
            Some(meaning) => meaning,
            None if here.has_unknown_links || here.may_define(name) => Meaning::Unknown(None),
            None => Meaning::Missing(Missing::Name),
        }
    }

    fn own_var(&self, home: Home<'a>, name: &'a str) -> Option<Named<'a>> {
        let is_seen = self.mood.in_comment && matches!(home, Home::Here);
        let var = *self.home(home).vars.get(name).filter(|var| is_seen || !var.in_comment)?;
        Some(Named { namespace: self.name_of(home), name, var, home })
    }

    /// The project's own Clojure may be newer than the table, or older.
    fn core_var(&self, platform: Platform, name: &'a str, only_listed: bool) -> Option<Named<'a>> {
        let listed =
            if platform == self.platform { self.core } else { standard::namespace(platform.core(), platform)? };
        let real = || self.shelf.namespace(platform.core(), platform).found();
        match listed.vars.get(name) {
            Some(var) if var.is_recent && real().is_some_and(|it| !it.is_doubtful && !it.vars.contains_key(name)) => {
                None
            }
            Some(_) => self.own_var(Home::Other(listed), name),
            None if only_listed => None,
            None => self.own_var(Home::Other(real()?), name),
        }
    }

    /// A bare name as a class, or in ClojureScript as a module or a path of properties.
    fn of_the_host(&self, home: Home<'a>, platform: Platform, name: &'a str) -> Option<Meaning<'a>> {
        let here = self.home(home);
        if platform != Platform::JavaScript {
            let is_class = name.contains('.') || here.imports.contains_key(name);
            let is_built_in = platform == Platform::Babashka && name.starts_with(['*', 'F']);
            let class = (is_class || standard::default_import(name).is_some()).then(|| self.class_in(home, name));
            return class.or(is_built_in.then_some(Meaning::Host));
        }
        let is_module = here.aliases.contains_key(name) || here.imports.contains_key(name);
        let is_required = || here.requires.iter().any(|required| **required == *name);
        (is_module || name.contains('.') || JS_QUALIFIERS.contains(&name) || is_required()).then(|| {
            // `x.y` is a property of the local `x`.
            name.split_once('.').and_then(|(first, _)| self.locals.take(first));
            Meaning::Host
        })
    }

    /// Whether no bare name can come from a namespace that is referred whole, or from another file of this one.
    pub fn has_only_known_refers(&self) -> bool {
        self.namespace.refers_all.is_empty() && !self.namespace.has_unknown_links && !self.namespace.has_unknown_vars
    }

    /// What a symbol means where only a class will do.
    pub fn class(&self, name: &'a str) -> Meaning<'a> {
        self.class_in(Home::Here, name)
    }

    fn class_in(&self, home: Home<'a>, name: &'a str) -> Meaning<'a> {
        let here = self.home(home);
        let imported = here.imports.get(name).map(|full| self.shelf.keep(full));
        let Some(full) = imported.or(standard::default_import(name)).or(name.contains('.').then_some(name)) else {
            let may_exist = here.has_unknown_links || here.may_define(name) || self.platform == Platform::Babashka;
            return if may_exist { Meaning::Unknown(None) } else { Meaning::Missing(Missing::Class(name)) };
        };
        match self.class_named(full) {
            Known::Found(class) => Meaning::Class(full, Some(class)),
            // The `:import` is where that is said.
            Known::Missing if imported.is_none() => Meaning::Missing(Missing::Class(full)),
            _ => Meaning::Class(full, None),
        }
    }

    /// A class by its full name, be it compiled or made by a namespace.
    pub fn class_named(&self, full: &str) -> Known<&'a Class> {
        let (package, short) = full.rsplit_once('.').unwrap_or(("", full));
        let maker = munge::namespace_of(package);
        let is_here = munge::namespace_of(self.name) == maker;
        if let Some(class) = self.namespace.types.get(short).filter(|_| is_here) {
            return Known::Found(self.shelf.keep_class(class.clone()));
        }
        if self.platform == Platform::Babashka {
            return Known::Unseen;
        }
        let is_jdk = package.starts_with("java.") || package == "clojure.lang";
        let made = (!is_jdk && !is_here).then(|| self.shelf.namespace(&maker, Platform::Jvm).found()).flatten();
        if let Some(class) = made.and_then(|maker| maker.types.get(short)) {
            return Known::Found(self.shelf.keep_class(class.clone()));
        }
        let maker = made.or(is_here.then_some(&self.namespace));
        // `gen-class` makes a class of its namespace's name.
        let is_generated = || self.shelf.namespace(&munge::namespace_of(full), Platform::Jvm).found().is_some();
        match self.shelf.class(full) {
            Known::Missing if !is_jdk && (maker.is_some_and(|it| it.may_define(short)) || is_generated()) => {
                Known::Unseen
            }
            found => found,
        }
    }

    fn qualified(&self, home: Home<'a>, platform: Platform, qualifier: &'a str, name: &'a str) -> Meaning<'a> {
        let here = self.home(home);
        let for_macros = here.macro_aliases.get(qualifier).map(|namespace| self.macro_for_js(namespace, name));
        match (for_macros, here.aliases.get(qualifier)) {
            (Some(meaning @ Meaning::Var(_)), _) => return meaning,
            (Some(meaning), None) if here.aliased(qualifier) != Some(qualifier) => return meaning,
            (Some(unknown @ Meaning::Unknown(_)), None) => return unknown,
            (Some(unknown @ Meaning::Unknown(_)), Some(link)) => {
                let meaning = self.through(link, platform, name);
                return if matches!(meaning, Meaning::Var(_)) { meaning } else { unknown };
            }
            (_, Some(link)) => return self.through(link, platform, name),
            _ => {}
        }
        if is_core(qualifier) {
            return self.var(qualifier, platform, name);
        }
        let is_capital = qualifier.rsplit('.').next().is_some_and(|last| last.starts_with(char::is_uppercase));
        if platform == Platform::JavaScript {
            let is_value = || is_capital && !matches!(self.bare(home, platform, qualifier), Meaning::Missing(_));
            if JS_QUALIFIERS.contains(&qualifier) || here.refers.contains_key(qualifier) || is_value() {
                return Meaning::Host;
            }
        } else if name.bytes().all(|byte| byte.is_ascii_digit()) {
            let is_primitive = PRIMITIVES.contains(&qualifier);
            return match self.class_in(home, qualifier) {
                missing @ Meaning::Missing(_) if !is_primitive => missing,
                _ => Meaning::Class(qualifier, None),
            };
        } else if (is_capital && qualifier != here.name) || here.imports.contains_key(qualifier) {
            return match self.class_in(home, qualifier) {
                Meaning::Class(_, Some(class)) => Meaning::Member(class, name),
                Meaning::Class(_, None) => Meaning::Host,
                missing if self.shelf.namespace(qualifier, platform).found().is_none() => missing,
                _ => self.var(qualifier, platform, name),
            };
        }
        let is_required = here.requires.iter().any(|required| **required == *qualifier);
        let is_absent = || match self.shelf.namespace(qualifier, platform) {
            Known::Found(_) => false,
            Known::Missing => standard::namespace(qualifier, platform).is_none() && qualifier.contains('.'),
            Known::Unseen => false,
        };
        let is_no_namespace = || {
            let may_be_one = qualifier.contains('.') || qualifier == "user";
            if may_be_one { is_absent() } else { self.shelf.namespace(qualifier, platform).found().is_none() }
        };
        if is_required || qualifier == here.name || here.has_unknown_links || !is_no_namespace() {
            return self.var(qualifier, platform, name);
        }
        // A macro's own namespace may be one that only the JVM has.
        match (platform == Platform::JavaScript).then(|| self.macro_for_js(qualifier, name)) {
            Some(meaning @ Meaning::Var(_)) => meaning,
            _ => Meaning::Missing(Missing::Qualifier(qualifier)),
        }
    }

    pub(super) fn through(&self, link: &Link, platform: Platform, name: &'a str) -> Meaning<'a> {
        match link {
            Link::Namespace(namespace) => self.var(namespace, platform, name),
            Link::Macros(namespace) => self.macro_for_js(namespace, name),
            Link::Host => Meaning::Host,
        }
    }

    /// The var `namespace/name`.
    pub fn var(&self, namespace: &str, platform: Platform, name: &'a str) -> Meaning<'a> {
        if platform != Platform::JavaScript {
            return self.var_on(namespace, platform, name);
        }
        if namespace == "goog" || namespace.starts_with("goog.") {
            return Meaning::Host;
        }
        let twin = self.twin(namespace);
        let namespace = twin.as_deref().unwrap_or(namespace);
        let (first, property) = name.split_once('.').filter(|(first, _)| !first.is_empty()).unwrap_or((name, ""));
        match self.var_on(namespace, platform, first) {
            Meaning::Var(_) if !property.is_empty() => Meaning::Host,
            Meaning::Var(named) if !named.var.is_macro && !self.has_own_macros(named.home) => Meaning::Var(named),
            Meaning::Var(named) if named.var.is_macro && !named.var.has_source => Meaning::Var(named),
            found => match (found, self.macro_for_js(namespace, name)) {
                (_, meaning @ Meaning::Var(_)) => meaning,
                (Meaning::Missing(_), Meaning::Unknown(_)) if self.is_known_on_jvm(namespace) => Meaning::Unknown(None),
                _ => found,
            },
        }
    }

    fn is_known_on_jvm(&self, namespace: &str) -> bool {
        self.shelf.namespace(namespace, Platform::Jvm).found().is_some()
    }

    fn has_own_macros(&self, home: Home<'a>) -> bool {
        let namespace = self.home(home);
        namespace.macro_aliases.contains_key(&*namespace.name)
    }

    /// ClojureScript takes `clojure.test` for `cljs.test`, and the like.
    pub fn twin(&self, namespace: &str) -> Option<String> {
        let rest = namespace.strip_prefix("clojure.")?;
        let exists = |name: &str| {
            standard::namespace(name, Platform::JavaScript).is_some()
                || self.shelf.namespace(name, Platform::JavaScript).found().is_some()
        };
        Some(format!("cljs.{rest}")).filter(|twin| rest == "core" || (!exists(namespace) && exists(twin)))
    }

    fn macro_for_js(&self, namespace: &str, name: &'a str) -> Meaning<'a> {
        let twin = self.twin(namespace);
        let namespace = twin.as_deref().unwrap_or(namespace);
        if standard::namespace(namespace, Platform::JavaScript).is_some() {
            return self.var_on(namespace, Platform::JavaScript, name);
        }
        match self.var_on(namespace, Platform::Jvm, name) {
            Meaning::Var(named) if !named.var.is_macro && !named.var.is_opaque => {
                Meaning::Missing(Missing::Var(named.namespace, name))
            }
            meaning => meaning,
        }
    }

    fn var_on(&self, namespace: &str, platform: Platform, name: &'a str) -> Meaning<'a> {
        let listed = standard::namespace(namespace, platform);
        let found = match listed {
            _ if namespace == self.name && platform == self.platform => Some(Home::Here),
            Some(listed) if is_core(namespace) => {
                let missing = Meaning::Missing(Missing::Var(&listed.name, name));
                return self.core_var(platform, name, false).map_or(missing, Meaning::Var);
            }
            // Only a macro needs its source.
            Some(listed) if listed.vars.get(name).is_some_and(|var| !var.is_macro) => Some(Home::Other(listed)),
            _ => {
                let real = self.shelf.namespace(namespace, platform).found();
                real.filter(|real| listed.is_none() || real.vars.contains_key(name)).or(listed).map(Home::Other)
            }
        };
        let Some(home) = found else { return Meaning::Unknown(Some(self.shelf.keep(namespace))) };
        match self.own_var(home, name) {
            Some(named) => Meaning::Var(named),
            None if self.home(home).may_define(name) => Meaning::Unknown(Some(self.name_of(home))),
            None => Meaning::Missing(Missing::Var(self.name_of(home), name)),
        }
    }

    /// A class and all that it inherits from. Nothing if one of them is not wholly known.
    pub fn lineage(&self, class: &'a Class) -> Option<Vec<&'a Class>> {
        let (mut all, mut next) = (vec![class], 0);
        while let Some(&class) = all.get(next) {
            for name in &class.supers {
                if all.iter().all(|known| known.name != *name) {
                    all.push(self.class_named(name).found()?);
                }
            }
            next += 1;
        }
        all.iter().all(|class| !class.is_open).then_some(all)
    }

    /// The namespaces that this one has loaded so far, directly or not, each with what is known of it.
    pub fn loaded(&self) -> impl Iterator<Item = (&str, Option<&Namespace>)> {
        let mut pending = Vec::from_iter(self.namespace.requires.iter().map(|name| &**name));
        let mut seen = rustc_hash::FxHashSet::from_iter(pending.iter().copied());
        std::iter::from_fn(move || {
            let name = pending.pop()?;
            let twin = (self.platform == Platform::JavaScript).then(|| self.twin(name)).flatten();
            let real = twin.as_deref().unwrap_or(name);
            let found = self.shelf.namespace(real, self.platform).found().or(standard::namespace(real, self.platform));
            pending.extend(found.iter().flat_map(|it| &it.requires).map(|it| &**it).filter(|it| seen.insert(it)));
            Some((name, found))
        })
    }

    /// Whether a macro around, whose shape is only partly known, may bind this name: it stands elsewhere in its call.
    pub fn may_be_bound(&self, symbol: &Node) -> bool {
        let name = symbol.name().name;
        let mut calls = self.around.iter().filter(|(list, callee)| {
            list.at().is_some()
                && match callee {
                    Meaning::Var(named) => named.var.is_macro || named.var.is_opaque,
                    other => matches!(other, Meaning::Unknown(_) | Meaning::Missing(_)),
                }
                && callee.in_core().is_none()
        });
        let is_binder = |node: &Node| {
            matches!(node.kind, Kind::Symbol | Kind::Keyword | Kind::String)
                && node.text.ends_with(name)
                && node.name().name == name
                && node.at() != symbol.at()
        };
        calls.any(|(call, callee)| {
            let source = if let Meaning::Var(named) = callee { self.text_of(named.home) } else { None };
            source.is_some_and(|text| text.contains(&format!("'{name}")))
                || call.any(&mut |node| node.items.iter().skip(usize::from(node.head().is_some())).any(is_binder))
        })
    }

    pub(crate) fn text_of(&self, home: Home<'a>) -> Option<&'a str> {
        match home {
            Home::Here => Some(self.text),
            Home::Other(namespace) => namespace.text.as_deref(),
        }
    }
}
