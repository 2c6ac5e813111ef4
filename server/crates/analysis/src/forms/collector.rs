//! Watches the resolver, and sorts what it tells by top-level form.

use super::effects::{self, Effect};
use super::{Kind, Registration, TopForm, Use};
use crate::model::Var;
use crate::munge;
use crate::node::{Kind as NodeKind, Node};
use crate::resolve::{Certainty, Event, Meaning, Observer, Role, Scene};
use pillion_syntax::form::Tree;
use rustc_hash::FxBuildHasher;
use std::collections::{BTreeMap, BTreeSet};
use std::hash::{BuildHasher, DefaultHasher, Hash, Hasher};
use std::ops::Range;

/// The forms whose function bodies do not run when they are evaluated.
const STORING: [&str; 12] = [
    "defn",
    "defn-",
    "defmacro",
    "definline",
    "defmethod",
    "defmulti",
    "defrecord",
    "deftype",
    "extend-type",
    "extend-protocol",
    "deftest",
    "deftest-",
];
/// The other heads that call no function which they are given.
const HOLDING: &str = "def defonce declare defprotocol definterface do let fn fn* quote var extend use-fixtures ns import \
    comment with-test atom partial comp memoize";
/// What `load` binds, so that a `set!` of it ends with the file.
const FILE_SETTINGS: [&str; 2] = ["*warn-on-reflection*", "*unchecked-math*"];

pub(super) struct Collector {
    /// The place of each of the root's children, unless it is one that the reader passes over. The last comes first.
    spans: Vec<Option<Range<usize>>>,
    forms: Vec<TopForm>,
    form: TopForm,
    uses: BTreeMap<String, Use>,
    /// What its aliases, refers and imports stand for.
    links: BTreeSet<u64>,
    /// Of the forms so far that changed how the compiler works.
    settings: u64,
    changes_settings: bool,
    /// A macro has been called outside any function, and nothing has been seen of its expansion.
    awaits_expansion: bool,
    /// How much was unknown of the namespace after the form before.
    unknowns: (usize, bool),
}

fn digest(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

fn digest_of(node: &Node) -> u64 {
    let parts = |nodes: &[Node]| Vec::from_iter(nodes.iter().map(digest_of));
    digest((node.kind as u8, node.text, parts(node.items), parts(node.meta)))
}

fn standard_name<'a>(callee: &Meaning<'a>) -> Option<&'a str> {
    callee.in_core().or(callee.in_test())
}

/// Whether code here runs only after the top-level form has been evaluated.
fn is_stored(scene: &Scene) -> bool {
    let stores = |(_, callee): &(Node, Meaning)| standard_name(callee).is_some_and(|name| STORING.contains(&name));
    let is_test_body = |(_, callee): &(Node, Meaning)| callee.in_test().is_some_and(|it| matches!(it, "is" | "are"));
    let has_own_test =
        scene.around.iter().any(|(_, callee)| matches!(callee.in_test(), Some("with-test" | "set-test")));
    (scene.mood.in_function && scene.around.iter().any(stores))
        || (has_own_test && scene.around.iter().any(is_test_body))
}

impl Collector {
    pub fn new(tree: &Tree) -> Self {
        let read = BTreeSet::from_iter(tree.forms().map(|form| form.span().start));
        let span = |span: Range<usize>| read.contains(&span.start).then_some(span);
        let mut spans = Vec::from_iter(tree.root().children_with_trivia().map(|form| span(form.span())));
        spans.reverse();
        let (forms, form, uses, links, unknowns) = Default::default();
        Self {
            spans,
            forms,
            form,
            uses,
            links,
            settings: 0,
            changes_settings: false,
            awaits_expansion: false,
            unknowns,
        }
    }

    pub fn finish(mut self) -> Vec<TopForm> {
        // A discarded form at the end may have an alias that stops the reader.
        if let Some(last) = self.forms.last_mut() {
            last.is_opaque |= self.form.is_unresolved;
        }
        self.forms
    }

    fn end_form(&mut self, scene: &Scene) {
        let Some(span) = self.spans.pop().flatten() else { return };
        let mut form = std::mem::take(&mut self.form);
        let text = Vec::from_iter(scene.text[span.clone()].lines());
        form.digest = digest((&text, std::mem::take(&mut self.links), self.settings, &scene.namespace.name));
        if std::mem::take(&mut self.changes_settings) {
            self.settings = form.digest;
        }
        let unknowns = (scene.namespace.stems.len(), scene.namespace.has_unknown_vars);
        let before = std::mem::replace(&mut self.unknowns, unknowns);
        let has_grown = (unknowns.0 > before.0 && form.kind != Kind::Namespace) || (unknowns.1 && !before.1);
        form.is_opaque |= std::mem::take(&mut self.awaits_expansion) || has_grown;
        form.uses = std::mem::take(&mut self.uses).into_values().collect();
        for names in [&mut form.defines, &mut form.tests, &mut form.strangers] {
            names.sort();
            names.dedup();
        }
        form.registers.dedup();
        self.forms.push(TopForm { span, ..form });
    }

    fn note(&mut self, name: String, effect: Effect) -> &mut Use {
        let found = self.uses.entry(name.clone()).or_insert_with(|| Use { name, ..Use::default() });
        found.effect = found.effect.max(effect);
        found
    }

    /// Notes something that is run where it stands.
    fn run(&mut self, scene: &Scene, name: String, effect: Effect) -> &mut Use {
        let (found, is_stored) = (self.note(name, effect), is_stored(scene));
        found.later |= is_stored;
        found.now |= !is_stored;
        found
    }

    fn symbol(&mut self, scene: &Scene, node: &Node, role: Role, meaning: Meaning) {
        if matches!(meaning, Meaning::Local(_)) || matches!(role, Role::Definition | Role::Method(_)) {
            return;
        }
        self.link(scene, node);
        match meaning {
            _ if role == Role::Quoted => self.note(node.text.to_owned(), Effect::None).quoted = true,
            Meaning::Var(named) => self.var(scene, node, role, named.namespace, named.name, named.var),
            Meaning::Unknown(Some(namespace)) => self.var(scene, node, role, namespace, node.name().name, Var::PLAIN),
            Meaning::Class(class, _) => self.class(scene, class, role, None),
            Meaning::Member(class, member) => self.class(scene, &class.name, role, Some(member)),
            Meaning::Host => self.host(scene, node, role),
            _ if role == Role::Template => {}
            Meaning::Missing(_) => {
                self.form.strangers.push(node.text.to_owned());
                let is_looked_up = !matches!(role, Role::Hint { is_checked: false });
                self.form.is_unresolved |= is_looked_up && scene.mood.certainty == Certainty::Sure;
            }
            Meaning::Unknown(None) => {
                // Another file of the namespace, or a macro, may have defined it.
                self.run(scene, format!("{}/{}", scene.namespace.name, node.name().name), Effect::None);
                self.form.is_opaque = true;
            }
            Meaning::Special | Meaning::Local(_) => {}
        }
    }

    fn link(&mut self, scene: &Scene, node: &Node) {
        let (here, name) = (&scene.namespace, node.name());
        let first = name.namespace.unwrap_or(name.name.trim_end_matches('.'));
        let referred = here.refers.get(first).map(|link| format!("{link:?}"));
        let link = (name.namespace.and_then(|alias| here.aliased(alias)), here.imports.get(first), referred);
        if node.at().is_some() && link != (None, None, None) {
            self.links.insert(FxBuildHasher.hash_one((first, link)));
        }
    }

    fn var(&mut self, scene: &Scene, node: &Node, role: Role, namespace: &str, name: &str, var: Var) {
        let is_core = namespace == "clojure.core";
        // An entry that is added outside a top-level form is one that nothing keeps track of.
        let adds_entry = is_core && effects::registers(name) && (role != Role::Head || is_stored(scene));
        let effect = match effects::of_var(namespace, name) {
            _ if adds_entry && role != Role::Template => Effect::Shared,
            effect => effect,
        };
        if is_core && effect == Effect::None {
            return;
        }
        let (full, is_stored) = (format!("{namespace}/{name}"), is_stored(scene));
        let is_only_named = role == Role::Referred || (var.is_macro && effect == Effect::None);
        let found = match role {
            Role::Template => self.note(full, effect),
            _ if is_only_named => self.note(full, effect),
            Role::Var if !is_stored && !is_taken(scene) => self.note(full, effect),
            _ => self.run(scene, full, effect),
        };
        found.quoted |= role == Role::Template;
        found.later |= role != Role::Template && is_only_named;
        found.held |= role == Role::Var && !is_stored;
        found.written |= node.at().is_some() && role != Role::Template;
        found.unbound |= var.is_declared && role == Role::Value && !scene.mood.in_function;
        found.early |= var.is_declared && role != Role::Template;
    }

    fn class(&mut self, scene: &Scene, class: &str, role: Role, member: Option<&str>) {
        let is_made = |(list, _): &(Node, Meaning)| list.items[0].is_symbol("new") && role == Role::Class;
        let member = member.or(scene.around.last().is_some_and(is_made).then_some("new"));
        let effect = member.map_or(Effect::None, |member| effects::of_member(class, member));
        match role {
            _ if effect == Effect::None && effects::is_of_the_platform(class) => {}
            Role::Template => self.note(class.to_owned(), effect).quoted = true,
            _ if member.is_some() => _ = self.run(scene, class.to_owned(), effect),
            _ => self.note(class.to_owned(), effect).later = true,
        }
    }

    /// A method, or a member of a class that could not be read.
    fn host(&mut self, scene: &Scene, node: &Node, role: Role) {
        let name = node.name();
        let member =
            name.namespace.map(|class| (class, name.name)).or(node.text.strip_suffix('.').map(|it| (it, "new")));
        match (member, effects::of_method(node.text)) {
            (Some((class, member)), _) => {
                let imported = scene.namespace.imports.get(class).map(|full| &**full);
                let class = imported.or(crate::model::standard::default_import(class)).unwrap_or(class);
                self.class(scene, class, role, Some(member));
            }
            (None, Effect::None) => {}
            (None, effect) => _ = self.run(scene, format!("java.lang.Object{}", node.text), effect),
        }
    }

    fn call<'a>(&mut self, scene: &Scene<'a>, list: &Node<'a>, callee: Meaning<'a>) {
        self.awaits_expansion &= list.at().is_some() && list.items[0].at().is_some();
        if is_stored(scene) {
            return;
        }
        // `(#'f)` takes the value of `f` as `(f)` does.
        if let [quote, name] = list.items[0].items
            && quote.is_symbol("var")
            && !scene.mood.in_function
            && let Meaning::Var(named) = scene.global(name.text)
        {
            self.run(scene, format!("{}/{}", named.namespace, named.name), Effect::None);
        }
        let head = standard_name(&callee).or(matches!(callee, Meaning::Special).then_some(list.items[0].text));
        let is_macro = matches!(callee, Meaning::Var(named) if named.var.is_macro || named.var.is_opaque);
        let only_holds = head.map_or(is_macro, |head| STORING.contains(&head) || effects::has(HOLDING, head));
        self.form.runs_code |= !only_holds && !scene.mood.in_function;
        let Some(head) = head else {
            self.awaits_expansion |= (is_macro || matches!(callee, Meaning::Unknown(_))) && !scene.mood.in_function;
            return;
        };
        if scene.around.is_empty() {
            self.form.kind = kind_of(head);
        }
        let own = |name: &Node| format!("{}/{}", scene.namespace.name, name.name().name);
        match (head, &list.items[1..]) {
            ("use-fixtures", _) => self.form.kind = Kind::Fixture,
            ("set!", [target, ..]) if target.kind == NodeKind::Symbol => self.setting(scene, target),
            ("defonce", _) => self.form.is_once = true,
            ("definline", _) => self.form.is_compiled_in = true,
            ("deftest" | "deftest-", [name, ..]) => self.form.tests.push(own(name)),
            ("with-test", [definition, ..]) => self.form.tests.extend(definition.items.get(1).map(own)),
            ("set-test", [name, ..]) => {
                self.form.tests.push(own(name));
                self.form.defines.push(own(name));
            }
            ("defrecord" | "deftype" | "definterface" | "defprotocol", [name, ..]) => {
                self.form.defines.push(format!("{}.{}", munge::package_of(&scene.namespace.name), name.text));
                self.form.is_compiled_in |= head == "defprotocol";
            }
            ("alter-var-root" | "alter-meta!" | "reset-meta!", [var, rest @ ..]) if var.head() == Some("var") => {
                self.alteration(scene, var, rest);
            }
            ("defmethod", [table, entry, ..]) => self.register(scene, table, entry),
            ("extend-protocol", [table, rest @ ..]) => types(rest).for_each(|entry| self.register(scene, table, entry)),
            ("extend-type", [entry, rest @ ..]) => types(rest).for_each(|table| self.register(scene, table, entry)),
            ("extend", [entry, rest @ ..]) => rest.iter().step_by(2).for_each(|it| self.register(scene, it, entry)),
            _ => {}
        }
    }

    fn setting(&mut self, scene: &Scene, target: &Node) {
        let name = target.name().name;
        if self.form.defines.is_empty() && !scene.mood.in_function {
            self.form.kind = Kind::Setting;
        }
        self.changes_settings |= name != FILE_SETTINGS[0];
        if !FILE_SETTINGS.contains(&name) {
            self.run(scene, "clojure.core/set!".to_owned(), Effect::Shared);
        }
    }

    fn alteration<'a>(&mut self, scene: &Scene<'a>, var: &Node<'a>, arguments: &[Node<'a>]) {
        let Some(Meaning::Var(named)) = var.items.get(1).map(|name| scene.global(name.text)) else { return };
        let full = format!("{}/{}", named.namespace, named.name);
        if named.namespace != scene.namespace.name {
            self.note(full, Effect::None).altered = true;
            return;
        }
        if arguments.iter().any(|it| it.any(&mut |node| node.is_keyword(":test"))) {
            self.form.tests.push(full.clone());
        }
        self.form.defines.push(full);
    }

    fn register<'a>(&mut self, scene: &Scene<'a>, table: &Node<'a>, entry: &Node<'a>) {
        let Meaning::Var(named) = scene.global(table.text) else {
            self.form.is_opaque = true;
            return;
        };
        let is_computed = entry.any(&mut |node| node.is_unknown() || scene.locals.contains(node.text));
        // What a loop registers is known only by the text of the whole loop.
        let around = scene.around.first().filter(|_| is_computed || scene.mood.is_conditional);
        let entry = match scene.global(entry.text) {
            Meaning::Class(class, _) if entry.kind == NodeKind::Symbol => digest(class),
            _ => digest_of(entry),
        };
        let entry = digest((entry, around.map(|(list, _)| digest_of(list))));
        self.form.registers.push(Registration { table: format!("{}/{}", named.namespace, named.name), entry });
        // Two such entries may be one without looking it.
        self.form.is_opaque |= is_computed;
    }

    fn definition(&mut self, scene: &Scene, form: &Node, name: &Node, var: Var) {
        let full = format!("{}/{}", scene.namespace.name, name.name().name);
        if is_stored(scene) {
            self.run(scene, "clojure.core/def".to_owned(), Effect::Shared);
            self.form.declares.push(full);
            return;
        }
        let attributes = form.items.iter().skip(2).take(2).filter(|it| it.kind == NodeKind::Map && var.has_source);
        let maps = Vec::from_iter(name.meta.iter().chain(attributes.filter(|_| form.items.len() > 3)));
        let has = |key| maps.iter().any(|map| map.is_keyword(key) || map.get(key).is_some());
        self.form.is_compiled_in |= var.is_macro || has(":const") || has(":inline");
        self.form.is_dynamic |= var.is_dynamic;
        self.form.is_conditional |= scene.mood.is_conditional || scene.mood.in_function;
        self.form.tests.extend(has(":test").then(|| full.clone()));
        let arities =
            form.items.iter().map(|item| item.items.first().filter(|_| item.kind == NodeKind::List).unwrap_or(item));
        let vectors = Vec::from_iter(arities.filter(|it| it.kind == NodeKind::Vector));
        let hinted = vectors.iter().flat_map(|vector| std::iter::once(*vector).chain(vector.items)).chain([name]);
        let tags = maps.iter().filter_map(|map| map.get(":tag"));
        let hints = hinted.flat_map(|node| node.meta).filter(|meta| meta.kind != NodeKind::Map).chain(tags);
        let hints = Vec::from_iter(hints.map(digest_of));
        if !hints.is_empty() || var.is_private || var.is_dynamic {
            let shape = Vec::from_iter(vectors.iter().map(|it| it.items.iter().position(|it| !it.meta.is_empty())));
            self.form.signature = digest((self.form.signature, hints, shape, var.is_private, var.is_dynamic));
        }
        if var.is_declared { &mut self.form.declares } else { &mut self.form.defines }.push(full);
    }
}

/// Whether the `#'x` being looked at is dereferenced on the spot.
fn is_taken(scene: &Scene) -> bool {
    let [.., (_, callee), _] = &scene.around[..] else { return false };
    !scene.mood.in_function && matches!(callee.in_core(), Some("deref" | "var-get"))
}

/// What stands between the methods of `extend-type` or `extend-protocol`.
fn types<'n, 'a>(specs: &'n [Node<'a>]) -> impl Iterator<Item = &'n Node<'a>> {
    specs.iter().enumerate().filter(|(index, spec)| spec.kind != NodeKind::List || *index == 0).map(|(_, spec)| spec)
}

fn kind_of(head: &str) -> Kind {
    match head {
        "ns" => Kind::Namespace,
        "in-ns" | "require" | "use" | "import" | "alias" | "refer" | "refer-clojure" => Kind::Setting,
        "defrecord" | "deftype" | "defprotocol" | "definterface" => Kind::Type,
        "defmulti" => Kind::Other,
        _ if STORING.contains(&head) => Kind::Code,
        _ => Kind::Other,
    }
}

impl<'a> Observer<'a> for Collector {
    fn see(&mut self, scene: &Scene<'a>, event: &Event<'a, '_>) {
        match *event {
            Event::Finished => self.end_form(scene),
            Event::Alias { alias, namespace, .. } => {
                self.links.insert(FxBuildHasher.hash_one((alias, namespace)));
                self.form.is_unresolved |= namespace.is_none() && !scene.namespace.has_unknown_links;
            }
            _ if scene.mood.in_comment => {}
            Event::Symbol { node, role, meaning } => self.symbol(scene, node, role, meaning),
            Event::Call { list, callee, .. } => self.call(scene, list, callee),
            Event::Defined { form, name, var, .. } => self.definition(scene, form, name, var),
            Event::Required { namespace, loads: true, .. } => self.form.requires.push(namespace.to_owned()),
            _ => {}
        }
    }
}
