//! The special forms, and the vars of clojure.core that are written in Java. No source describes them.

/// Name, usage, and what it does.
const SPECIAL_FORMS: &[(&str, &str, &str)] = &[
    (
        "def",
        "(def name doc? value?)",
        "Makes or finds the var `name` in the current namespace, and sets its root value if one is given.",
    ),
    (
        "if",
        "(if test then else?)",
        "Gives `then` unless `test` is nil or false, and otherwise `else` or nil. Only one branch runs.",
    ),
    ("do", "(do form*)", "Runs the forms in order and gives the last one's value."),
    ("quote", "(quote form)", "Gives the form without evaluating it. Also written 'form."),
    ("var", "(var name)", "Gives the var itself instead of its value. Also written #'name."),
    (
        "recur",
        "(recur value*)",
        "Jumps back to the nearest `loop` or `fn` with new values, using no stack. It must be in tail position.",
    ),
    ("throw", "(throw exception)", "Throws the value, which on the JVM must be a Throwable."),
    (
        "try",
        "(try form* (catch Class name form*)* (finally form*)?)",
        "Runs the forms. The first `catch` whose class fits handles what they throw; `finally` runs last in any case.",
    ),
    ("catch", "(catch Class name form*)", "In `try`: handles a thrown instance of the class, bound to `name`."),
    ("finally", "(finally form*)", "Last in `try`: runs whether or not anything was thrown. Its value is dropped."),
    ("new", "(new Class argument*)", "Calls a constructor. Also written (Class. argument*)."),
    (
        ".",
        "(. target member argument*)",
        "Calls a method or reads a field. Also written (.method target), (.-field target) or (Class/member).",
    ),
    ("set!", "(set! place value)", "Assigns to a field, or to a dynamic var that `binding` has bound in this thread."),
    ("monitor-enter", "(monitor-enter object)", "Takes the object's lock. Use `locking` instead."),
    ("monitor-exit", "(monitor-exit object)", "Releases the object's lock. Use `locking` instead."),
    ("&", "[parameter* & rest]", "In parameters or destructuring: binds the remaining items as a sequence, or nil."),
    ("let*", "(let* [name value ...] form*)", "What `let` expands to. It does not destructure."),
    ("loop*", "(loop* [name value ...] form*)", "What `loop` expands to. It does not destructure."),
    ("fn*", "(fn* name? ([parameter*] form*)+)", "What `fn` and #(...) expand to. It does not destructure."),
    ("letfn*", "(letfn* [name function ...] form*)", "What `letfn` expands to."),
    ("case*", "(case* ...)", "What `case` expands to; not for direct use."),
    ("deftype*", "(deftype* ...)", "What `deftype` and `defrecord` expand to; not for direct use."),
    ("reify*", "(reify* ...)", "What `reify` expands to; not for direct use."),
];

const IN_JAVA: &[(&str, &str, &str)] = &[
    ("*assert*", "", "While it is false, `assert` and :pre and :post conditions compile to nothing."),
    ("*agent*", "", "The agent whose action this thread is running, or nil."),
    ("*math-context*", "", "The precision and rounding of BigDecimal arithmetic, which `with-precision` binds."),
    (
        "in-ns",
        " ([name])",
        "Makes the namespace named by the symbol the current one. A new one is created without clojure.core's names.",
    ),
    ("load-file", " ([name])", "Reads and evaluates each form of the file at that path."),
];

pub(super) fn names() -> impl Iterator<Item = &'static str> {
    SPECIAL_FORMS.iter().chain(IN_JAVA).map(|(name, ..)| *name)
}

pub(super) fn describe(name: &str) -> Option<String> {
    let (_, usage, doc) = SPECIAL_FORMS.iter().find(|(known, ..)| *known == name)?;
    Some(format!("{name} {usage}\nspecial form\n{doc}"))
}

pub(super) fn describe_in_java(name: &str) -> Option<String> {
    let (_, arglists, doc) = IN_JAVA.iter().find(|(known, ..)| *known == name)?;
    Some(format!("clojure.core/{name}{arglists}\nvar, written in Java\n{doc}"))
}
