//! The names that come with Clojure and ClojureScript, so that code can be checked where neither is installed.
//!
//! standard/generate.clj writes the table from the real ones.

use super::{Arities, Namespace, Platform, Var};
use rustc_hash::FxHashMap;
use std::sync::{LazyLock, OnceLock};

/// For the JVM and for JavaScript, by name: a namespace's lines, which are read when it is first asked for.
type Sections = [FxHashMap<&'static str, (&'static str, OnceLock<Namespace>)>; 2];

static SECTIONS: LazyLock<Sections> = LazyLock::new(|| {
    let mut sections = Sections::default();
    for section in include_str!("../../standard/vars.txt").trim_prefix("# ").split("\n# ") {
        if let Some((title, lines)) = section.split_once('\n')
            && let Some((platform, name)) = title.trim().split_once(' ')
        {
            sections[usize::from(platform == "js")].insert(name, (lines, OnceLock::new()));
        }
    }
    sections
});

pub fn namespace(name: &str, platform: Platform) -> Option<&'static Namespace> {
    let (lines, read) = SECTIONS[usize::from(platform == Platform::JavaScript)].get(name)?;
    Some(read.get_or_init(|| Namespace { vars: lines.lines().filter_map(var).collect(), ..Namespace::new(name) }))
}

pub fn names(platform: Platform) -> impl Iterator<Item = &'static str> {
    SECTIONS[usize::from(platform == Platform::JavaScript)].keys().copied()
}

fn var(line: &str) -> Option<(Box<str>, Var)> {
    let mut words = line.split_whitespace();
    let (name, arities, flags) = (words.next()?, Arities::parse(words.next()?), words.next().unwrap_or_default());
    let [is_macro, is_private, is_recent] = ['m', 'p', 'n'].map(|flag| flags.contains(flag));
    Some((name.into(), Var { arities, is_macro, is_private, is_recent, ..Var::PLAIN }))
}

/// The class that every namespace on the JVM has under this short name.
pub fn default_import(name: &str) -> Option<&'static str> {
    const JAVA_LANG: &str = "AbstractMethodError Appendable ArithmeticException ArrayIndexOutOfBoundsException \
        ArrayStoreException AssertionError Boolean Byte CharSequence Character Class ClassCastException \
        ClassCircularityError ClassFormatError ClassLoader ClassNotFoundException CloneNotSupportedException Cloneable \
        Comparable Deprecated Double Enum EnumConstantNotPresentException Error Exception ExceptionInInitializerError \
        Float IllegalAccessError IllegalAccessException IllegalArgumentException IllegalMonitorStateException \
        IllegalStateException IllegalThreadStateException IncompatibleClassChangeError IndexOutOfBoundsException \
        InheritableThreadLocal InstantiationError InstantiationException Integer InternalError InterruptedException \
        Iterable LinkageError Long Math NegativeArraySizeException NoClassDefFoundError NoSuchFieldError \
        NoSuchFieldException NoSuchMethodError NoSuchMethodException NullPointerException Number \
        NumberFormatException Object OutOfMemoryError Override Package Process ProcessBuilder Readable Runnable \
        Runtime RuntimeException RuntimePermission SecurityException SecurityManager Short StackOverflowError \
        StackTraceElement StrictMath String StringBuffer StringBuilder StringIndexOutOfBoundsException \
        SuppressWarnings System Thread Thread$State Thread$UncaughtExceptionHandler ThreadDeath ThreadGroup \
        ThreadLocal Throwable TypeNotPresentException UnknownError UnsatisfiedLinkError UnsupportedClassVersionError \
        UnsupportedOperationException VerifyError VirtualMachineError Void";
    const OTHERS: [&str; 4] =
        ["clojure.lang.Compiler", "java.math.BigDecimal", "java.math.BigInteger", "java.util.concurrent.Callable"];
    static IMPORTS: LazyLock<FxHashMap<String, String>> = LazyLock::new(|| {
        let full = JAVA_LANG.split(' ').map(|name| format!("java.lang.{name}")).chain(OTHERS.map(String::from));
        full.map(|full| (full.rsplit('.').next().unwrap_or_default().to_owned(), full)).collect()
    });
    IMPORTS.get(name).map(String::as_str)
}

/// The namespace that most code means by `alias`.
pub fn customary_namespace(alias: &str) -> Option<&'static str> {
    Some(match alias {
        "str" | "string" => "clojure.string",
        "set" => "clojure.set",
        "io" => "clojure.java.io",
        "edn" => "clojure.edn",
        "walk" => "clojure.walk",
        "pp" | "pprint" => "clojure.pprint",
        "zip" => "clojure.zip",
        "math" => "clojure.math",
        "async" => "clojure.core.async",
        "s" => "clojure.spec.alpha",
        _ => return None,
    })
}

/// Whether the compiler itself gives `symbol` its meaning, as `special-symbol?` says.
pub fn is_special(symbol: &str) -> bool {
    matches!(
        symbol,
        "&" | "."
            | "case*"
            | "catch"
            | "def"
            | "deftype*"
            | "do"
            | "finally"
            | "fn*"
            | "if"
            | "let*"
            | "letfn*"
            | "loop*"
            | "monitor-enter"
            | "monitor-exit"
            | "new"
            | "quote"
            | "recur"
            | "reify*"
            | "set!"
            | "throw"
            | "try"
            | "var"
    )
}

/// Whether it is the namespace that every other refers to unasked.
pub fn is_core(namespace: &str) -> bool {
    matches!(namespace, "clojure.core" | "cljs.core")
}
