//! What the functions of Clojure and the classes of the JDK do, besides computing a value from their arguments.

/// From the mildest.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Effect {
    #[default]
    None,
    /// It changes a reference that it is given.
    Mutates,
    /// It deals with files, the clock or the like, which are the same for any JVM.
    Outside,
    /// It reads data, and so may call the project's data readers.
    Reads,
    /// It is a function of a library.
    Library,
    /// It reads or changes what the whole JVM shares, or is a class that may.
    Shared,
    /// It finds or runs code by names that only exist when it runs.
    Dynamic,
}

const MUTATES: &str = "swap! swap-vals! reset! reset-vals! compare-and-set! alter commute ref-set deliver vswap! vreset! \
    add-watch remove-watch set-validator! aset send send-off send-via";
const OUTSIDE: &str = "slurp spit file-seq read-line future future-call";
const SHARED: &str = "alter-var-root with-redefs with-redefs-fn intern alter-meta! reset-meta! ns-unmap ns-unalias \
    remove-ns create-ns derive underive isa? parents ancestors descendants prefer-method remove-method \
    remove-all-methods add-tap remove-tap shutdown-agents set-agent-send-executor! set-agent-send-off-executor! \
    *command-line-args* *1 *2 *3 *e *repl*";
const DYNAMIC: &str = "eval resolve requiring-resolve ns-resolve find-var load load-file load-string load-reader \
    require use refer alias in-ns compile find-ns the-ns all-ns loaded-libs ns-map ns-publics ns-interns ns-refers \
    ns-aliases ns-imports macroexpand macroexpand-1 macroexpand-all run-tests run-all-tests run-test test-ns \
    test-all-vars";
const REGISTERS: &str = "defmethod extend extend-type extend-protocol";
/// Methods that are so on whichever object they are called.
const SHARED_METHODS: &str =
    ".addMethod .removeMethod .bindRoot .alterRoot .unbindRoot .setMacro .setDynamic .alterMeta";
const OUTSIDE_METHODS: &str = ".getResource .getResources .getResourceAsStream";

const PRELOADED: &str = "core core.protocols core.server edn instant java.io main spec.alpha stacktrace string template \
    test uuid walk";
const STATELESS: &str = "core core.protocols core.reducers data edn instant java.io java.shell math pprint set \
    stacktrace string template test uuid walk zip";

pub(super) fn has(words: &str, word: &str) -> bool {
    words.split(' ').any(|it| it == word)
}

/// Whether a JVM that runs tests has this namespace, though nothing requires it.
pub fn is_preloaded(namespace: &str) -> bool {
    namespace.strip_prefix("clojure.").is_some_and(|rest| has(PRELOADED, rest))
}

/// Whether [`Effect`] tells all that the functions of this namespace do.
pub fn is_known_library(namespace: &str) -> bool {
    namespace.strip_prefix("clojure.").is_some_and(|rest| has(STATELESS, rest))
}

pub fn known_libraries() -> Vec<String> {
    STATELESS.split(' ').map(|rest| format!("clojure.{rest}")).collect()
}

/// Whether this name of the core adds to a multimethod or a protocol.
pub(super) fn registers(name: &str) -> bool {
    has(REGISTERS, name)
}

pub(super) fn of_var(namespace: &str, name: &str) -> Effect {
    match namespace {
        "clojure.java.io" | "clojure.java.shell" => Effect::Outside,
        "clojure.core" if has(MUTATES, name) => Effect::Mutates,
        "clojure.core" if has(OUTSIDE, name) => Effect::Outside,
        "clojure.core" if has("read read-string read+string", name) => Effect::Reads,
        "clojure.core" if has(SHARED, name) => Effect::Shared,
        "clojure.core" | "clojure.walk" | "clojure.test" if has(DYNAMIC, name) => Effect::Dynamic,
        _ => Effect::None,
    }
}

pub(super) fn of_method(method: &str) -> Effect {
    match method {
        _ if has(SHARED_METHODS, method) => Effect::Shared,
        _ if has(OUTSIDE_METHODS, method) => Effect::Outside,
        _ => Effect::None,
    }
}

pub(super) fn is_of_the_platform(class: &str) -> bool {
    ["java.", "javax.", "clojure.lang."].iter().any(|start| class.starts_with(start))
}

/// Of a constructor, which is called `new`, or a static member.
pub(super) fn of_member(class: &str, member: &str) -> Effect {
    let (package, short) = class.rsplit_once('.').unwrap_or(("", class));
    let is_default = member.contains("Default") || member.contains("Propert");
    match (package, short) {
        _ if !is_of_the_platform(class) => Effect::Shared,
        _ if is_default => Effect::Shared,
        _ if short.ends_with("Exception") || short.ends_with("Error") => Effect::None,
        ("java.lang", "System") if has("lineSeparator arraycopy identityHashCode", member) => Effect::None,
        ("java.lang", "System") if has("currentTimeMillis nanoTime getenv out err", member) => Effect::Outside,
        ("java.lang", "System" | "Runtime") | ("java.util.logging" | "java.lang.management", _) => Effect::Shared,
        ("java.lang", "Class") | ("clojure.lang", "Compiler" | "Namespace" | "Var") => Effect::Dynamic,
        ("clojure.lang", "RT") if member == "var" || member.contains("oad") || member.contains("ForName") => {
            Effect::Dynamic
        }
        // A port or a connection that the running app holds is not free for a second JVM, and the other way round.
        ("java.net", "ServerSocket") | ("java.sql", "DriverManager") => Effect::Shared,
        ("java.lang", "Thread" | "ClassLoader" | "ProcessBuilder") => Effect::Outside,
        ("java.util", "ResourceBundle" | "ServiceLoader" | "Timer" | "Scanner" | "Formatter") => Effect::Outside,
        ("java.lang" | "java.math" | "java.text" | "java.util" | "java.util.regex" | "java.nio.charset", _) => {
            Effect::None
        }
        _ if package.starts_with("java.time") && member != "now" && short != "Clock" => Effect::None,
        ("clojure.lang", _) | ("java.io", "StringWriter" | "StringReader" | "PushbackReader") => Effect::None,
        _ => Effect::Outside,
    }
}
