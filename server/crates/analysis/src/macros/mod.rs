//! Works out what a macro call stands for, from the macro's source.
//!
//! Nothing is run. The source is followed symbolically, for a bounded number of steps, with the call's forms as its
//! only data. The pure functions of the core that take forms apart and put them together are modelled here; the result
//! of anything else is [`Kind::Unknown`], and where a test is unknown both branches are kept.

mod control;
mod functions;
mod patterns;
mod sequences;
mod template;
mod values;

use crate::model::{Platform, standard};
use crate::node::{Kind, Node, has_gap};
use crate::resolve::{Home, Meaning, Named, Scene};

/// The most steps for one call, beyond some for each form that it is given.
const MOST_STEPS: usize = 20_000;
const DEEPEST: usize = 200;

/// The expansion of `call`. Nothing if the macro's source is not at hand, or if it refuses the call.
pub(crate) fn expand<'a>(scene: &Scene<'a>, named: Named<'a>, call: &Node<'a>, fuel: &mut usize) -> Option<Node<'a>> {
    let steps = MOST_STEPS.min(*fuel);
    let mut tracer = Tracer { scene, steps, depth: 0, functions: Vec::new(), active: Vec::new(), doubts: 0 };
    let expansion = tracer.expand(named, call);
    *fuel -= steps - tracer.steps;
    expansion.ok()
}

struct Tracer<'a, 's> {
    scene: &'s Scene<'a>,
    steps: usize,
    depth: usize,
    functions: Vec<Function<'a>>,
    /// The functions being followed, each with the number of doubts at its call.
    active: Vec<(*const Node<'a>, usize)>,
    /// How many unknown tests the current step depends on.
    doubts: usize,
}

type Traced<'a> = Result<Node<'a>, Stop<'a>>;

enum Stop<'a> {
    Throw,
    Recur(&'a [Node<'a>]),
    /// The function or loop around cannot be followed.
    Lost,
}

#[derive(Clone, Copy)]
struct Scope<'a> {
    latest: Option<&'a Binding<'a>>,
    home: Home<'a>,
}

struct Binding<'a> {
    name: &'a str,
    value: Node<'a>,
    outer: Option<&'a Binding<'a>>,
}

#[derive(Clone, Copy)]
enum Function<'a> {
    Written {
        arities: &'a [Node<'a>],
        scope: Scope<'a>,
    },
    /// One of the core's, or of clojure.string or clojure.walk.
    Standard(&'a str),
    /// What `partial`, `comp` and their like make of these values.
    Combined(&'a str, &'a [Node<'a>]),
}

impl<'a> Tracer<'a, '_> {
    fn expand(&mut self, named: Named<'a>, call: &Node<'a>) -> Traced<'a> {
        let source = self.source(named).filter(|_| !has_gap(call.items)).ok_or(Stop::Lost)?;
        let scope = self.with(Scope { latest: None, home: named.home }, "&form", *call);
        let scope = self.with(scope, "&env", Node::token(Kind::Constant, "&env"));
        self.call_written(arities_of(&source), scope, &call.items[1..], true)
    }

    fn source(&self, named: Named<'a>) -> Option<Node<'a>> {
        let text = self.scene.text_of(named.home).filter(|_| named.var.has_source)?;
        self.scene.shelf.source(text.get(named.var.span())?, self.scene.platform)
    }

    fn platform(&self) -> Platform {
        self.scene.platform.of_macros()
    }

    fn with(&self, scope: Scope<'a>, name: &'a str, value: Node<'a>) -> Scope<'a> {
        Scope { latest: Some(self.scene.shelf.arena().alloc(Binding { name, value, outer: scope.latest })), ..scope }
    }

    fn make(&mut self, kind: Kind, items: &[Node<'a>]) -> Node<'a> {
        self.steps = self.steps.saturating_sub(items.len() / 8);
        Node::of(kind, self.scene.shelf.arena().alloc_slice_copy(items))
    }

    /// The result of something that is not followed, and was given `inputs`.
    fn unknown(&mut self, inputs: &[Node<'a>]) -> Node<'a> {
        match inputs {
            [only] if only.kind == Kind::Unknown => *only,
            _ => self.make(Kind::Unknown, inputs),
        }
    }

    fn function(&mut self, function: Function<'a>) -> Node<'a> {
        self.functions.push(function);
        Node::function(self.functions.len() - 1)
    }

    fn value(&mut self, node: &Node<'a>, scope: Scope<'a>) -> Traced<'a> {
        self.steps = self.steps.checked_sub(1).filter(|_| self.depth < DEEPEST).ok_or(Stop::Lost)?;
        self.depth += 1;
        let value = match node.kind {
            Kind::Symbol => self.named(node.text, scope),
            Kind::List if !node.items.is_empty() => self.call(node, scope),
            Kind::Vector | Kind::Map | Kind::Set => {
                self.all(node.items, scope).map(|items| self.make(node.kind, &items))
            }
            Kind::SyntaxQuote => self.template(node.items.first().unwrap_or(&Node::NIL), scope),
            Kind::Tagged | Kind::Unquote | Kind::UnquoteSplicing | Kind::Either | Kind::Gap => Ok(Node::UNKNOWN),
            _ => Ok(*node),
        };
        self.depth -= 1;
        value
    }

    fn all(&mut self, nodes: &[Node<'a>], scope: Scope<'a>) -> Result<Vec<Node<'a>>, Stop<'a>> {
        nodes.iter().map(|node| self.value(node, scope)).collect()
    }

    fn local(&self, name: &str, scope: Scope<'a>) -> Option<Node<'a>> {
        let mut bindings = std::iter::successors(scope.latest, |binding| binding.outer);
        bindings.find(|binding| binding.name == name).map(|binding| binding.value)
    }

    fn named(&mut self, name: &'a str, scope: Scope<'a>) -> Traced<'a> {
        match self.local(name, scope) {
            Some(value) => Ok(value),
            None => self.of_meaning(self.scene.meaning_in(scope.home, self.platform(), name)),
        }
    }

    fn of_meaning(&mut self, meaning: Meaning<'a>) -> Traced<'a> {
        let named = match meaning {
            Meaning::Var(named) => named,
            Meaning::Class(name, _) => return Ok(Node::token(Kind::Constant, name)),
            _ => return Ok(Node::UNKNOWN),
        };
        if standard::is_core(named.namespace) || matches!(named.namespace, "clojure.string" | "clojure.walk") {
            return Ok(match named.name {
                "*assert*" => Node::bool(true),
                "*ns*" => Node::token(Kind::Constant, "*ns*"),
                name if name.len() > 1 && name.starts_with('*') => Node::UNKNOWN,
                "replace" | "reverse" if !standard::is_core(named.namespace) => {
                    self.function(Function::Standard("text/replace"))
                }
                name => self.function(Function::Standard(name)),
            });
        }
        let scope = Scope { latest: None, home: named.home };
        match self.source(named).filter(|_| !named.var.is_dynamic) {
            Some(source) if source.head() == Some("def") && source.items.len() > 2 => {
                self.value(&source.items[source.items.len() - 1], scope)
            }
            Some(source) if source.head() != Some("def") => {
                Ok(self.function(Function::Written { arities: arities_of(&source), scope }))
            }
            _ => Ok(Node::UNKNOWN),
        }
    }

    fn call(&mut self, list: &Node<'a>, scope: Scope<'a>) -> Traced<'a> {
        let (head, arguments) = (&list.items[0], &list.items[1..]);
        let function = match list.head() {
            Some(name) if standard::is_special(name) => return self.control(name, arguments, scope),
            Some(name) if name.starts_with('.') && name != ".." => self.function(Function::Standard(name)),
            Some(name) if self.local(name, scope).is_none() => {
                match self.scene.meaning_in(scope.home, self.platform(), name) {
                    Meaning::Var(named) if named.var.is_macro && standard::is_core(named.namespace) => {
                        return self.control(named.name, arguments, scope);
                    }
                    Meaning::Var(named) if named.var.is_macro => {
                        let expansion = self.expand(named, list)?;
                        return if expansion.is_unknown() {
                            Ok(self.lost(scope))
                        } else {
                            self.value(&expansion, scope)
                        };
                    }
                    meaning => self.of_meaning(meaning)?,
                }
            }
            _ => self.value(head, scope)?,
        };
        let arguments = self.all(arguments, scope)?;
        self.apply(function, &arguments)
    }

    /// The result of code that is not followed, and may use anything in scope.
    fn lost(&mut self, scope: Scope<'a>) -> Node<'a> {
        let bindings = std::iter::successors(scope.latest, |binding| binding.outer);
        let values = Vec::from_iter(bindings.filter(|binding| binding.name != "&form").take(32).map(|it| it.value));
        self.unknown(&values)
    }

    fn apply(&mut self, function: Node<'a>, arguments: &[Node<'a>]) -> Traced<'a> {
        self.steps = self.steps.checked_sub(1).ok_or(Stop::Lost)?;
        let known = match (function.kind, arguments) {
            _ if has_gap(arguments) => None,
            (Kind::Function, _) => match *self.functions.get(function.function_index()).ok_or(Stop::Lost)? {
                Function::Written { arities, scope } => return self.call_written(arities, scope, arguments, false),
                Function::Standard(name) => self.standard(name, arguments)?,
                Function::Combined(how, parts) => Some(self.combined(how, parts, arguments)?),
            },
            (Kind::Keyword, [map, default @ ..]) => self.lookup(map, &function, default.first()),
            (Kind::Map | Kind::Set, [key, default @ ..]) => self.lookup(&function, key, default.first()),
            _ => None,
        };
        Ok(known.unwrap_or_else(|| self.unknown(arguments)))
    }

    fn call_written(
        &mut self,
        arities: &'a [Node<'a>],
        scope: Scope<'a>,
        arguments: &[Node<'a>],
        is_macro: bool,
    ) -> Traced<'a> {
        let fits = |arity: &&'a [Node<'a>]| match arity[0].items.iter().position(|it| it.is_symbol("&")) {
            Some(least) => arguments.len() >= least,
            None => arguments.len() == arity[0].items.len(),
        };
        let is_single = arities.first().is_some_and(|first| first.kind == Kind::Vector);
        let several = arities.iter().filter(|arity| arity.kind == Kind::List && !arity.items.is_empty());
        let all = is_single.then_some(arities).into_iter().chain(several.filter(|_| !is_single).map(|it| it.items));
        let chosen = all.filter(fits).min_by_key(|arity| arity[0].items.iter().any(|it| it.is_symbol("&")));
        let (parameters, body) = chosen.and_then(<[_]>::split_first).ok_or(Stop::Throw)?;

        // A function that calls itself under an unknown test might never end.
        if self.active.iter().any(|&(other, doubts)| other == body.as_ptr() && doubts < self.doubts) {
            return Ok(self.unknown(arguments));
        }
        let mut given = self.make(Kind::List, arguments);
        if is_macro {
            given = self.mark_body(parameters, given);
        }
        self.active.push((body.as_ptr(), self.doubts));
        let result = self.bind(parameters, given, scope).and_then(|inner| self.repeat(parameters.items, body, inner));
        self.active.pop();
        match result {
            Err(Stop::Lost) => Ok(self.unknown(given.items)),
            result => result,
        }
    }

    /// Marks the arguments that the macro's author calls `body`, who thereby says that they are code.
    fn mark_body(&mut self, parameters: &Node<'a>, given: Node<'a>) -> Node<'a> {
        let Some(index) = parameters.items.iter().position(|parameter| parameter.is_symbol("body")) else {
            return given;
        };
        let is_rest = index > 0 && parameters.items[index - 1].is_symbol("&");
        let range = if is_rest { index - 1..given.items.len() } else { index..index + 1 };
        let mut items = given.items.to_vec();
        items.iter_mut().take(range.end).skip(range.start).for_each(|form| form.is_body = true);
        self.make(Kind::List, &items)
    }
}

/// What follows the name, docstring and attributes in `defn` or `defmacro`.
fn arities_of<'a>(definition: &Node<'a>) -> &'a [Node<'a>] {
    let rest = definition.items.get(2..).unwrap_or_default();
    &rest[rest.iter().take_while(|node| matches!(node.kind, Kind::String | Kind::Map)).count()..]
}
