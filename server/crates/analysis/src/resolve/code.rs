//! Evaluated forms: symbols, calls, quotes and the special forms.

use super::{Certainty, Event, Meaning, Place, Reach, Role, Target, Walker};
use crate::model::Platform;
use crate::model::standard::is_special;
use crate::node::{Kind, Node, has_gap};

/// Deeper code is not walked. Text is never as deep; only macros make it so.
const DEEPEST: usize = 600;

impl<'a> Walker<'a, '_> {
    pub(super) fn code(&mut self, node: &Node<'a>, place: Place) {
        if !self.enter(node) || self.depth == DEEPEST {
            return;
        }
        self.depth += 1;
        self.fuel = self.fuel.saturating_sub(1);
        if !node.meta.is_empty() {
            self.metadata(node, false);
        }
        match node.kind {
            Kind::Symbol => drop(self.symbol(node, Role::Value)),
            Kind::List if !node.items.is_empty() => self.call(node, place),
            Kind::Vector | Kind::Map | Kind::Set => self.values(node.items),
            Kind::SyntaxQuote => self.template(node, 0),
            Kind::Tagged if node.text == "js" => self.values(node.items),
            Kind::Tagged | Kind::Unquote | Kind::UnquoteSplicing => self.unsure(node.items),
            Kind::Unknown | Kind::Gap => self.computed(node),
            Kind::Either => self.either(node, |walker, one| {
                walker.branches([one], if place == Place::Statement { Place::Value } else { place });
            }),
            _ => {}
        }
        if place == Place::Statement && node.kind != Kind::List {
            self.tell(Event::Discarded { node, is_direct: false });
        }
        self.depth -= 1;
    }

    pub(super) fn values(&mut self, nodes: &[Node<'a>]) {
        nodes.iter().for_each(|node| self.code(node, Place::Value));
    }

    /// Walks forms that run one after another, the last of which gives the value.
    pub(super) fn body(&mut self, nodes: &[Node<'a>], place: Place) {
        for (index, node) in nodes.iter().enumerate() {
            match nodes.get(index + 1) {
                None => self.code(node, place),
                // A macro may well drop the value of what it is given.
                Some(next) if next.at().is_none() => self.code(node, Place::Value),
                Some(_) if node.kind == Kind::List => self.code(node, Place::Statement),
                Some(_) => {
                    self.code(node, Place::Value);
                    self.tell(Event::Discarded { node, is_direct: true });
                }
            }
        }
    }

    /// Walks forms that may be data.
    pub(super) fn unsure(&mut self, nodes: &[Node<'a>]) {
        self.scoped(|walker| {
            walker.doubt(Certainty::Unsure);
            walker.values(nodes);
        });
    }

    pub(super) fn symbol(&mut self, node: &Node<'a>, role: Role<'a>) -> Meaning<'a> {
        if node.kind != Kind::Symbol {
            return Meaning::Unknown(None);
        }
        self.seen.note(node);
        let meaning = match role {
            // Looking a name up may read another file, which only a macro is worth.
            _ if self.reach == Reach::Definitions && role != Role::Head => return Meaning::Unknown(None),
            Role::Head if self.is_special_form(node.text) => return Meaning::Special,
            Role::Head => self.head(node.text),
            Role::Value => self.scene.meaning(node.text),
            Role::Var | Role::Template => self.scene.global(node.text),
            Role::Class | Role::Hint { .. } => self.type_named(node.text),
            _ => Meaning::Unknown(None),
        };
        self.tell(Event::Symbol { node, role, meaning });
        meaning
    }

    /// A namespace may have a var called `def`, but the special form comes first.
    fn is_special_form(&self, head: &str) -> bool {
        match head {
            "catch" | "finally" | "&" => false,
            "js*" | "defrecord*" | "ns*" => self.scene.platform == Platform::JavaScript,
            _ => is_special(head) || head == "clojure.core/import*",
        }
    }

    fn call(&mut self, list: &Node<'a>, place: Place) {
        let (head, arguments) = (&list.items[0], &list.items[1..]);
        let callee = match head.kind {
            Kind::Symbol if self.is_sweeping && self.seen.has(head) => Meaning::Host,
            Kind::Symbol => self.symbol(head, Role::Head),
            _ => {
                self.code(head, Place::Value);
                if head.is_unknown() { Meaning::Unknown(None) } else { Meaning::Host }
            }
        };
        self.tell(Event::Call { list, callee, place });
        self.scene.around.push((*list, callee));
        let was_lenient = std::mem::replace(&mut self.is_lenient, has_gap(arguments));
        match callee {
            Meaning::Special => self.special_form(list, place),
            Meaning::Var(named) => self.call_var(list, named, place),
            Meaning::Unknown(namespace) => self.call_unknown(list, namespace, place),
            Meaning::Missing(_) => self.guess(list),
            _ => self.arguments(list),
        }
        self.is_lenient = was_lenient;
        self.scene.around.pop();
    }

    /// Walks what a function is given.
    pub(super) fn arguments(&mut self, list: &Node<'a>) {
        if !self.may_skip(list) {
            self.values(&list.items[1..]);
        }
    }

    /// Whether only definitions are sought, and this form has none inside it.
    pub(super) fn may_skip(&self, list: &Node<'a>) -> bool {
        let is_in_code = self.scene.mood.in_function || self.scene.around.len() > 1;
        let defines = |node: &Node| {
            let name = node.items.first().filter(|_| node.kind == Kind::List).map_or("", |head| head.name().name);
            name.starts_with("def")
                || matches!(name, "intern" | "eval" | "declare" | "alter-meta!" | "load" | "require")
        };
        self.reach == Reach::Definitions && is_in_code && !list.items.iter().any(|item| item.any(&mut |it| defines(it)))
    }

    fn special_form(&mut self, list: &Node<'a>, place: Place) {
        let (name, arguments) = (list.items[0].text, &list.items[1..]);
        let allowed = match name {
            "if" => 2..=3,
            "def" => 1..=3,
            "set!" => 2..=2 + usize::from(self.scene.platform == Platform::JavaScript),
            "quote" | "var" | "throw" | "monitor-enter" | "monitor-exit" => 1..=1,
            "new" | "let*" | "loop*" => 1..=usize::MAX,
            "." => 2..=usize::MAX,
            _ => 0..=usize::MAX,
        };
        if !allowed.contains(&arguments.len()) {
            let (problem, count) = (if arguments.len() < *allowed.start() { "few" } else { "many" }, arguments.len());
            let fix = if name == "if" && count > 3 { "; put a branch of several forms in `do`" } else { "" };
            self.malformed(list, &format!("`{name}` has too {problem} forms, {count}{fix}"));
        }
        match (name, arguments) {
            ("quote", _) => self.quoted(arguments),
            ("var", [name, ..]) => drop(self.symbol(name, Role::Var)),
            ("do", _) => self.body(arguments, place),
            ("if", [test, branches @ ..]) => {
                self.code(test, Place::Value);
                self.branches(branches, place);
            }
            // `(set! object -property value)`
            ("set!", [object, _, value]) => self.values(&[*object, *value]),
            ("def", _) => self.def(list),
            ("fn*", _) => self.function(list, arguments),
            ("let*", _) => self.let_form(list, place),
            ("loop*", _) => self.loop_form(list),
            ("letfn*" | "case*" | "deftype*" | "defrecord*" | "reify*" | "ns*" | "clojure.core/import*", _) => {
                self.scene.namespace.has_unknown_vars |= name.starts_with("def");
                self.unsure(arguments);
            }
            ("try", _) => self.try_form(arguments),
            ("new", [class, rest @ ..]) => self.construct(list, class, rest),
            (".", [target, member, rest @ ..]) => self.dot(list, target, member, rest),
            _ => self.values(arguments),
        }
    }

    /// Walks forms of which at most one runs.
    pub(super) fn branches<'n>(&mut self, branches: impl IntoIterator<Item = &'n Node<'a>>, place: Place)
    where
        'a: 'n,
    {
        let outer = std::mem::replace(&mut self.scene.mood.is_conditional, true);
        branches.into_iter().for_each(|branch| self.code(branch, place));
        self.scene.mood.is_conditional = outer;
    }

    pub(super) fn try_form(&mut self, forms: &[Node<'a>]) {
        let is_clause = |node: &Node| matches!(node.head(), Some("catch" | "finally"));
        let (body, clauses) = forms.split_at(forms.iter().position(is_clause).unwrap_or(forms.len()));
        self.scoped(|walker| {
            walker.scene.mood.is_conditional = true;
            walker.body(body, Place::Value);
        });
        for (index, clause) in clauses.iter().enumerate().filter(|(_, clause)| !clause.is_unknown()) {
            if !self.enter(clause) {
                continue;
            }
            self.scene.around.push((*clause, Meaning::Special));
            self.scoped(|walker| {
                walker.scene.mood.is_conditional = true;
                walker.clause(clause, index + 1 == clauses.len());
            });
            self.scene.around.pop();
        }
    }

    fn clause(&mut self, clause: &Node<'a>, is_last: bool) {
        match (clause.head(), clause.items) {
            (Some("catch"), [_, class, name, body @ ..]) if name.kind == Kind::Symbol && class.kind != Kind::List => {
                if class.kind == Kind::Keyword && self.scene.platform == Platform::Jvm {
                    self.malformed(class, "`catch` takes a class on the JVM, such as `Exception`");
                }
                self.symbol(class, Role::Class);
                self.bind_given(name);
                self.body(body, Place::Value);
            }
            (Some("catch"), [_, rest @ ..]) => {
                if !rest.iter().take(2).any(Node::is_unknown) && self.scene.platform != Platform::JavaScript {
                    self.malformed(clause, "`catch` takes a class and a name before its body");
                }
                self.unsure(rest);
            }
            (Some("finally"), [_, body @ ..]) => {
                if !is_last {
                    self.malformed(clause, "`finally` must be the last form of `try`");
                }
                self.body(body, Place::Value);
            }
            _ => {
                self.malformed(clause, "only `catch` or `finally` may follow `catch` in `try`");
                self.code(clause, Place::Value);
            }
        }
    }

    /// Metadata maps are evaluated, and a symbol there is a class.
    pub(super) fn metadata(&mut self, node: &Node<'a>, is_checked: bool) {
        if self.reach == Reach::Definitions {
            return;
        }
        for meta in node.meta {
            match meta.kind {
                Kind::Symbol => drop(self.symbol(meta, Role::Hint { is_checked })),
                // Only a collection's metadata is sure to be evaluated.
                Kind::Map => self.unsure(meta.items),
                _ => {}
            }
        }
    }

    pub(super) fn quoted(&mut self, nodes: &[Node<'a>]) {
        if self.reach != Reach::Everything {
            return;
        }
        for node in nodes {
            self.seen.note(node);
            if node.kind == Kind::Symbol && node.name().namespace.is_some() {
                self.symbol(node, Role::Quoted);
            }
            self.quoted(node.items);
        }
    }

    /// Walks `node`, which is inside `depth` syntax quotes.
    fn template(&mut self, node: &Node<'a>, depth: usize) {
        let inner_depth = match node.kind {
            _ if self.reach == Reach::Definitions => return,
            Kind::SyntaxQuote => depth + 1,
            _ if depth == 0 => return self.code(node, Place::Value),
            Kind::Symbol if node.text.ends_with('#') || is_special(node.text) => depth,
            Kind::Symbol => {
                self.symbol(node, Role::Template);
                depth
            }
            Kind::Unquote | Kind::UnquoteSplicing => depth - 1,
            _ => depth,
        };
        let target = std::mem::replace(&mut self.scene.mood.target, Target::Unknown);
        node.meta.iter().filter(|_| depth > 0).for_each(|meta| self.template(meta, depth));
        node.items.iter().for_each(|item| self.template(item, inner_depth));
        self.scene.mood.target = target;
    }
}
