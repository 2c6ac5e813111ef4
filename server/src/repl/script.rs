//! Clojure that the server runs in a REPL, and its arguments as data.

use pillion_syntax::edn::{self, Value as Edn};
use serde_json::Value;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::OnceLock;

/// A function of one argument, which a REPL compiles once.
/// The argument is a map with keyword keys; the result comes back as JSON.
pub struct Script {
    code: Code,
    /// What stands in for it in a ClojureScript build: one of those in `pillion.cljs.jobs`.
    pub(super) job: Option<&'static str>,
    /// A further argument, before the usual one, which is sent only with the source.
    given: Option<fn() -> Value>,
    key: OnceLock<String>,
}

enum Code {
    Form(&'static str),
    Function { name: &'static str, files: Files, is_portable: bool },
}

/// Each as its path and its text.
type Files = &'static [(&'static str, &'static str)];

/// A function of a namespace under src/pillion, for the JVM: `script!("run!" in "a/helpers" as "cljc", "a/main")`.
/// The files come in load order, and the function is in the last. They require each other with `:as`.
/// With `portable` before the name, it is for the other dialects.
macro_rules! script {
    (portable $name:literal in $($files:tt)+) => { $crate::repl::Script::function($name, $crate::repl::script!(@files $($files)+), true) };
    ($name:literal in $($files:tt)+) => { $crate::repl::Script::function($name, $crate::repl::script!(@files $($files)+), false) };
    (@files $($file:literal $(as $extension:literal)?),+) => { &[$($crate::repl::script!(@file $file $($extension)?)),+] };
    (@file $file:literal) => { $crate::repl::script!(@file $file "clj") };
    (@file $file:literal $extension:literal) => {(
        concat!("pillion/", $file, ".", $extension),
        include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/src/pillion/", $file, ".", $extension)),
    )};
}
pub(crate) use script;

impl Script {
    const fn of(code: Code) -> Self {
        Self { code, job: None, given: None, key: OnceLock::new() }
    }

    /// One form that gives the function, compiled in `pillion.runtime`. Every dialect but a build takes this.
    pub const fn new(source: &'static str) -> Self {
        Self::of(Code::Form(source))
    }

    /// For [`script!`].
    pub const fn function(name: &'static str, files: Files, is_portable: bool) -> Self {
        Self::of(Code::Function { name, files, is_portable })
    }

    /// A question that only a build is asked.
    pub const fn job(job: &'static str) -> Self {
        Self::new("(fn [_])").or_job(job)
    }

    pub const fn or_job(mut self, job: &'static str) -> Self {
        self.job = Some(job);
        self
    }

    pub(super) const fn given(mut self, given: fn() -> Value) -> Self {
        self.given = Some(given);
        self
    }

    /// The argument of the runtime's `answer`.
    pub(super) fn call(&self, args: &Value, with_source: bool) -> String {
        let key = self.key.get_or_init(|| fingerprint(&self.source()));
        let source = if with_source { self.source().as_str().into() } else { Edn::Nil };
        format!("{{:script \"{key}\" :args {} :source {source}}}", data(args))
    }

    fn source(&self) -> String {
        let function = match self.code {
            Code::Form(source) => source.to_owned(),
            Code::Function { name, files, is_portable } => loading(name, files, is_portable),
        };
        match self.given {
            Some(given) => format!("(partial {function} {})", data(&given())),
            None => function,
        }
    }
}

/// The form that loads `files` and gives the function `name` of the last.
fn loading(name: &str, files: Files, is_portable: bool) -> String {
    let (mut namespace, mut entries) = (String::new(), String::new());
    for (path, text) in files {
        namespace = path.split('.').next().unwrap_or_default().replace('/', ".").replace('_', "-");
        let source = Edn::from(*text);
        entries += &match is_portable {
            true => source.to_string(),
            false => format!("[{namespace} \"{path}\" \"{}\" {source}]", fingerprint(text)),
        };
    }
    let loader = if is_portable { include_str!("portable.cljc") } else { include_str!("script.clj") };
    format!("({loader} '{namespace}/{name} '[{entries}])")
}

pub(super) fn fingerprint(source: &str) -> String {
    let mut hasher = DefaultHasher::new();
    source.hash(&mut hasher);
    format!("{:x}", hasher.finish())
}

/// `value` as a Clojure literal that holds no symbol or list, so that evaluating it runs nothing.
pub fn edn(value: &Value) -> String {
    data(value).to_string()
}

fn data(value: &Value) -> Edn {
    match value {
        Value::Null => Edn::Nil,
        Value::Bool(truth) => Edn::Bool(*truth),
        Value::Number(number) => match number.as_i64() {
            Some(whole) => Edn::Integer(whole),
            None => edn::read(&number.to_string()).unwrap_or(Edn::Nil),
        },
        Value::String(text) => text.as_str().into(),
        Value::Array(items) => Edn::Vector(items.iter().map(data).collect()),
        Value::Object(fields) => {
            let key = |name: &str| Edn::keyword(name).unwrap_or_else(|_| name.into());
            Edn::Map(fields.iter().map(|(name, item)| (key(name), data(item))).collect())
        }
    }
}
