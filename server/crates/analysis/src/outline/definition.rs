//! Reads one `def...` form.

use std::ops::Range;

use super::{Place, docstring, is_truthy};
use pillion_syntax::form::{Form, Kind};
use pillion_syntax::position::Lines;

/// Something that a file defines.
#[derive(Clone, Debug, PartialEq)]
pub struct Definition {
    /// For a `defmethod`, the multimethod as written, perhaps with an alias.
    pub name: String,
    pub kind: DefinitionKind,
    /// The head of the form as written: `defn-`, `s/defn`.
    pub definer: String,
    /// The whole form with its metadata. For a protocol's method, its signature.
    pub span: Range<usize>,
    /// The name without its metadata. For a constructor, the name of its type.
    pub name_span: Range<usize>,
    /// The line of the opening bracket.
    pub line: usize,
    pub doc: Option<String>,
    /// As `:arglists` prints: `([x] [x y])`.
    pub arglists: Option<String>,
    /// A `defmethod`'s dispatch value, in [`Form::compact`] form.
    pub dispatch: Option<String>,
    /// The protocol that it is a method of.
    pub protocol: Option<String>,
    /// The var that it re-exports with its doc and arglists, as written: by `import-vars`, or `(defalias f other/f)`.
    pub original: Option<String>,
    pub private: bool,
    pub dynamic: bool,
    /// The version or reason given; empty when there is none.
    pub deprecated: Option<String>,
    /// The arm of the reader conditional that holds it: `clj`, `cljs`, `default`.
    pub feature: Option<String>,
    pub in_comment: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum DefinitionKind {
    /// `def`, `defonce`, `defstruct`
    Var,
    Function,
    Macro,
    Multimethod,
    /// `defmethod`
    Method,
    Protocol,
    ProtocolMethod,
    Record,
    Type,
    Interface,
    /// The `->T` and `map->T` that `defrecord` or `deftype` makes.
    Constructor,
    Test,
    /// One name of a `declare`.
    Declaration,
    /// Made by some other macro whose name starts with `def`.
    Other,
}

impl DefinitionKind {
    /// Whether it gives its namespace a var on the JVM.
    pub fn is_var(self) -> bool {
        !matches!(self, Self::Method | Self::Record | Self::Type | Self::Interface)
    }

    /// Whether it comes with another definition and has no `def...` form of its own.
    pub fn is_derived(self) -> bool {
        matches!(self, Self::ProtocolMethod | Self::Constructor)
    }

    /// The kind that a form with this head defines, whatever namespace the head is from.
    pub(crate) fn of(definer: &str) -> Self {
        match definer {
            "def" | "defonce" | "defstruct" | CORE_DOCUMENTER => Self::Var,
            "defn" | "defn-" | "definline" => Self::Function,
            "defmacro" => Self::Macro,
            "defmulti" => Self::Multimethod,
            "defmethod" => Self::Method,
            "defprotocol" => Self::Protocol,
            "defrecord" => Self::Record,
            "deftype" => Self::Type,
            "definterface" => Self::Interface,
            "deftest" | "deftest-" | "defspec" => Self::Test,
            "declare" => Self::Declaration,
            _ => Self::Other,
        }
    }
}

/// What clojure.core documents `*out*` and the other vars of the Java runtime with.
const CORE_DOCUMENTER: &str = "add-doc-and-meta";

/// Whether a form with this head defines something, going by the convention that such names start with `def`.
pub fn is_definer(name: &str) -> bool {
    const PLAIN_WORDS: [&str; 6] = ["default", "defer", "deflat", "defined", "definition", "defrag"];
    matches!(name, "declare" | CORE_DOCUMENTER)
        || (name.starts_with("def") && !PLAIN_WORDS.iter().any(|word| name.starts_with(word)))
}

impl Definition {
    /// What one form defines, wherever it stands: first the definition proper, then those that come with it.
    pub fn of(form: Form, lines: &Lines) -> Vec<Definition> {
        let (place, mut found) = (Place { feature: None, in_comment: false }, Vec::new());
        if form.kind() == Kind::List && super::head(form, place).is_some_and(|head| is_definer(head.name)) {
            read(form, place, lines, &mut found);
        }
        found
    }
}

/// Adds what `form` defines.
pub(super) fn read(form: Form, place: Place, lines: &Lines, found: &mut Vec<Definition>) {
    let before = found.len();
    read_for(place.feature.unwrap_or("clj"), form, place, lines, found);
    // The name itself may differ between platforms.
    if place.feature.is_none() && form.child(1).is_some_and(|name| name.kind().is_conditional()) {
        let mut others = Vec::new();
        read_for("cljs", form, Place { feature: Some("cljs"), ..place }, lines, &mut others);
        others.retain(|other| found[before..].iter().all(|known| known.name != other.name));
        found.append(&mut others);
    }
}

fn read_for(feature: &str, form: Form, place: Place, lines: &Lines, found: &mut Vec<Definition>) {
    use DefinitionKind::*;
    let parts = form.children_for(feature);
    let [head, name, rest @ ..] = parts.as_slice() else { return };
    let (Some(definer), Some(symbol)) = (head.symbol(), name.symbol()) else { return };
    let kind = DefinitionKind::of(definer.name);
    if symbol.namespace.is_some() && kind != Method {
        return;
    }
    let start = |kind, form: Form, name: Form| Definition::start(kind, *head, form, name, place, lines);
    let described = |kind, form: Form, name: Form| {
        let mut definition = start(kind, form, name);
        definition.take_metadata(|key| name.meta_value(key));
        definition
    };

    let mut definition = described(kind, form, *name);
    let rest = skip_return_schema(rest);
    let mut derived = Vec::new();
    match kind {
        Var if rest.len() == 2 => definition.doc = docstring(rest[0]).or(definition.doc),
        Other if matches!(rest, [only] if only.symbol().is_some_and(|name| name.namespace.is_some())) => {
            definition.original = Some(rest[0].bare_text().into());
        }
        Function | Macro | Multimethod | Other => definition.take_function(rest, feature),
        Method => {
            definition.dispatch = rest.first().map(|value| value.compact());
            let after_dispatch = rest.get(1..).unwrap_or_default();
            let unnamed = after_dispatch.iter().position(|part| part.kind() != Kind::Symbol).unwrap_or_default();
            definition.arglists = arglists(parameters(&after_dispatch[unnamed..], feature));
        }
        Protocol => {
            definition.doc = rest.first().copied().and_then(docstring).or(definition.doc);
            for &signature in rest.iter().filter(|part| part.kind() == Kind::List) {
                let parts = signature.children_for(feature);
                let Some(&name) = parts.first().filter(|name| name.kind() == Kind::Symbol) else { continue };
                let mut method = described(ProtocolMethod, signature, name);
                method.doc = parts.iter().copied().find_map(docstring).or(method.doc);
                method.arglists = arglists(parts.into_iter().filter(|part| part.kind() == Kind::Vector).collect());
                method.protocol = Some(definition.name.clone());
                derived.push(method);
            }
        }
        Record | Type => {
            definition.arglists =
                arglists(rest.iter().copied().find(|part| part.kind() == Kind::Vector).into_iter().collect());
            let constructor = |prefix: &str, arglists| Definition {
                name: format!("{prefix}{}", symbol.name),
                arglists,
                ..start(Constructor, form, *name)
            };
            derived.push(constructor("->", definition.arglists.clone()));
            derived.extend((kind == Record).then(|| constructor("map->", Some("([m])".into()))));
        }
        Declaration => {
            let names = rest.iter().filter(|name| name.kind() == Kind::Symbol);
            derived.extend(names.map(|&name| described(Declaration, form, name)));
        }
        Var | Test | Interface | ProtocolMethod | Constructor => {}
    }
    found.push(definition);
    found.append(&mut derived);
}

/// Adds the vars of potemkin's `(import-vars [a.b f g] c.d/h)`.
pub(super) fn read_imports(form: Form, place: Place, lines: &Lines, found: &mut Vec<Definition>) {
    let Some(head) = form.child(0) else { return };
    for spec in form.children().skip(1) {
        let library = spec.child(0).map(Form::bare_text);
        for name in spec.children().skip(1).chain([spec]) {
            let Some(symbol) = name.symbol() else { continue };
            let Some(namespace) = symbol.namespace.or(library) else { continue };
            let start = Definition::start(DefinitionKind::Other, head, form, name, place, lines);
            let (end, original) = (name.span().end, Some(format!("{namespace}/{}", symbol.name)));
            found.push(Definition {
                name: symbol.name.into(),
                name_span: end - symbol.name.len()..end,
                original,
                ..start
            });
        }
    }
}

impl Definition {
    fn start(kind: DefinitionKind, head: Form, form: Form, name: Form, place: Place, lines: &Lines) -> Self {
        use DefinitionKind::*;
        Definition {
            name: name.bare_text().into(),
            kind,
            definer: head.bare_text().into(),
            span: form.span(),
            name_span: name.bare_span(),
            line: lines.line(form.bare_span().start),
            doc: None,
            arglists: None,
            dispatch: None,
            protocol: None,
            original: None,
            private: matches!(kind, Function | Macro | Test | Other) && head.bare_text().ends_with('-'),
            dynamic: false,
            deprecated: None,
            feature: place.feature.map(String::from),
            in_comment: place.in_comment,
        }
    }

    /// Takes what a name's metadata or an attribute map says.
    fn take_metadata<'t>(&mut self, value: impl Fn(&str) -> Option<Form<'t>>) {
        self.private = value(":private").map_or(self.private, is_truthy);
        self.dynamic = value(":dynamic").map_or(self.dynamic, is_truthy);
        if value(":macro").is_some_and(is_truthy) {
            self.kind = DefinitionKind::Macro;
        }
        if let Some(doc) = value(":doc").and_then(docstring) {
            self.doc = Some(doc);
        }
        if let Some(arglists) = value(":arglists").and_then(Form::quoted) {
            self.arglists = Some(arglists.compact());
        }
        if let Some(since) = value(":deprecated").filter(|&since| is_truthy(since)) {
            self.deprecated = Some(docstring(since).unwrap_or_default());
        }
    }

    /// Takes `doc? attributes? arities attributes?`.
    fn take_function(&mut self, mut rest: &[Form], feature: &str) {
        // In an unknown macro the last form may be a plain value.
        let least = if self.kind == DefinitionKind::Other { 2 } else { 1 };
        if let Some(doc) = rest.first().copied().and_then(docstring).filter(|_| rest.len() >= least) {
            self.doc = Some(doc);
            rest = &rest[1..];
        }
        if let Some(&attributes) = rest.first().filter(|form| form.kind() == Kind::Map && rest.len() >= least) {
            self.take_metadata(|key| attributes.get(key));
            rest = &rest[1..];
        }
        if let [first, .., attributes] = *rest
            && first.kind() == Kind::List
            && self.kind != DefinitionKind::Other
        {
            self.take_metadata(|key| attributes.get(key));
        }
        let has_body = rest.len() >= least || rest.first().is_some_and(|arity| arity.kind() == Kind::List);
        if self.arglists.is_none() && self.kind != DefinitionKind::Multimethod && has_body {
            self.arglists = arglists(parameters(rest, feature));
        }
    }
}

/// Passes the `:- Schema` that Schema and Malli allow after a name.
fn skip_return_schema<'a, 't>(rest: &'a [Form<'t>]) -> &'a [Form<'t>] {
    match rest {
        [marker, _, rest @ ..] if marker.is_keyword(":-") => rest,
        _ => rest,
    }
}

/// The parameter vectors of `[x] body` or `([x] body) ([x y] body)`.
fn parameters<'t>(arities: &[Form<'t>], feature: &str) -> Vec<Form<'t>> {
    let is_vector = |form: &Form| form.kind() == Kind::Vector;
    match arities.first() {
        Some(only) if is_vector(only) => vec![*only],
        _ => arities
            .iter()
            .take_while(|arity| arity.kind() == Kind::List)
            .filter_map(|arity| arity.children_for(feature).first().copied().filter(is_vector))
            .collect(),
    }
}

fn arglists(vectors: Vec<Form>) -> Option<String> {
    let printed: Vec<String> = vectors.into_iter().map(Form::compact).collect();
    (!printed.is_empty()).then(|| format!("({})", printed.join(" ")))
}
