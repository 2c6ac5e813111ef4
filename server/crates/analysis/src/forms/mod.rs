//! A file as the JVM loads it: its top-level forms, each with what it defines, uses and registers.

mod collector;
mod effects;
#[cfg(test)]
mod tests;

pub use effects::{Effect, is_known_library, is_preloaded, known_libraries};

use crate::model::{Platform, World, standard};
use crate::resolve::{Reach, Store, Walk};
use pillion_syntax::form::{self, Form, Tree};
use std::ops::Range;

/// Vars go by `namespace/name`, and classes by their full names.
#[derive(Debug, Default)]
pub struct TopForm {
    pub span: Range<usize>,
    pub kind: Kind,
    /// Of its text, of the aliases, refers and imports that it goes by, and of the compiler's settings.
    pub digest: u64,
    /// What it gives a value. Altering a var of its own namespace counts.
    pub defines: Vec<String>,
    pub declares: Vec<String>,
    /// The vars that it makes tests of.
    pub tests: Vec<String>,
    /// Of the core and the JDK, only what has an effect is here.
    pub uses: Vec<Use>,
    pub registers: Vec<Registration>,
    /// The namespaces that it may load, in their order.
    pub requires: Vec<String>,
    /// The symbols that name nothing where it stands. Under a macro they may be data.
    pub strangers: Vec<String>,
    /// Of the hints and flags that callers are compiled with. It is 0 if there are none.
    pub signature: u64,
    /// One of its `strangers` is surely compiled.
    pub is_unresolved: bool,
    /// It runs a macro that could not be followed, or has a name that may mean anything.
    pub is_opaque: bool,
    /// Its users hold on to more than its var: it is a macro, a constant, inlined, or a protocol.
    pub is_compiled_in: bool,
    pub is_dynamic: bool,
    /// Evaluating it may call the functions that it names. If not, it only holds on to them.
    pub runs_code: bool,
    /// It has a `defonce`.
    pub is_once: bool,
    /// It may define less than it names.
    pub is_conditional: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Kind {
    Namespace,
    /// It sets the scene for the forms after it: `require`, `import`, `set!`.
    Setting,
    /// It installs fixtures.
    Fixture,
    /// It only stores code: `defn`, `defmacro`, `deftest`, `defmethod`, `extend-type`.
    Code,
    /// `defrecord`, `deftype`, `defprotocol`, `definterface`.
    Type,
    #[default]
    Other,
}

#[derive(Debug, Default)]
pub struct Use {
    pub name: String,
    pub effect: Effect,
    /// Its value is taken while the form is evaluated.
    pub now: bool,
    /// It is in the body of a function that the form stores, or is a macro that the form calls.
    pub later: bool,
    /// It is in a syntax quote or a plain one.
    pub quoted: bool,
    /// It is passed on as `#'x` while the form is evaluated.
    pub held: bool,
    /// It is in the file's own text, and did not come from a macro.
    pub written: bool,
    /// It is only declared so far.
    pub early: bool,
    /// Its value is taken outside any function, when it has none yet.
    pub unbound: bool,
    /// The form gives this var of another namespace a new value.
    pub altered: bool,
}

/// An entry that a form puts into a multimethod or a protocol.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Registration {
    pub table: String,
    /// Of the dispatch value or the type.
    pub entry: u64,
}

impl TopForm {
    /// The vars among `defines`.
    pub fn vars(&self) -> impl Iterator<Item = &str> {
        self.defines.iter().map(String::as_str).filter(|name| name.contains('/'))
    }

    /// Whether it is evaluated for what that does, and gives no name or entry a value.
    pub fn is_statement(&self) -> bool {
        self.kind == Kind::Other && self.defines.is_empty() && self.declares.is_empty() && self.registers.is_empty()
    }
}

impl Use {
    /// For a class, its package.
    pub fn namespace(&self) -> &str {
        self.name.split_once('/').or(self.name.rsplit_once('.')).map_or("", |(namespace, _)| namespace)
    }

    pub fn is_class(&self) -> bool {
        !self.name.contains('/')
    }
}

pub fn top_forms(tree: &Tree, world: &dyn World) -> Vec<TopForm> {
    let mut collector = collector::Collector::new(tree);
    let walked = Walk::new(tree, Platform::Jvm, Reach::Everything, world).run(&Store::default(), &mut collector);
    let mut forms = collector.finish();
    let is_cut = |form: &&mut TopForm| walked.cut.is_some_and(|cut| form.span.end > cut);
    forms.iter_mut().filter(is_cut).for_each(|form| form.is_opaque = true);
    for (form, _) in forms.iter_mut().zip(tree.forms()).filter(|(_, written)| has_own_reader(*written)) {
        let name = "clojure.core/*data-readers*".to_owned();
        form.uses.push(Use { name, effect: Effect::Dynamic, now: true, ..Use::default() });
    }
    forms
}

/// Whether it only gives literals to a function of the core that has no effect, as in `#=(int \a)`.
fn is_plain_call(form: Form) -> bool {
    let is_literal = |it: Form| matches!(it.kind(), form::Kind::Number | form::Kind::Char | form::Kind::String);
    let core = standard::namespace("clojure.core", Platform::Jvm);
    let is_pure = |name: &str| {
        core.is_some_and(|it| it.vars.contains_key(name)) && effects::of_var("clojure.core", name) == Effect::None
    };
    form.core_head().is_some_and(is_pure) && form.children().skip(1).all(is_literal)
}

/// Whether reading it may run any code: it has `#=`, or a tag other than Clojure's own.
fn has_own_reader(form: Form) -> bool {
    let runs_code = |form: Form| match form.kind() {
        form::Kind::Tagged => form.tag().is_some_and(|tag| !matches!(tag.text(), "inst" | "uuid")),
        form::Kind::ReadEval => !form.children().last().is_some_and(is_plain_call),
        _ => false,
    };
    fn any(form: Form, test: &impl Fn(Form) -> bool) -> bool {
        test(form) || form.children_for("clj").into_iter().any(|child| any(child, test))
    }
    form.text().contains('#') && form.read_for("clj").into_iter().any(|form| any(form, &runs_code))
}
