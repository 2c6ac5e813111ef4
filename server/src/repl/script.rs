//! Clojure that the server runs in a REPL, and its arguments as data.

use pillion_syntax::edn::{self, Value as Edn};
use serde_json::Value;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::OnceLock;

/// A function of one argument, which a REPL compiles once.
/// The argument is a map with keyword keys; the result comes back as JSON.
pub struct Script {
    code: Code,
    key: OnceLock<String>,
}

enum Code {
    Form(&'static str),
    Function { name: &'static str, files: &'static [(&'static str, &'static str)] },
}

/// A function of a namespace under src/pillion, for the JVM: `script!("run!" in "a/helpers", "a/main")`.
/// The files come in load order, and the function is in the last. They require each other with `:as`.
macro_rules! script {
    ($name:literal in $($file:literal),+) => {
        $crate::repl::Script::function($name, &[$((
            concat!("pillion/", $file),
            include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/src/pillion/", $file, ".clj")),
        )),+])
    };
}
pub(crate) use script;

impl Script {
    /// One form that gives the function, compiled in `pillion.runtime`. Every dialect that runs scripts takes this.
    pub const fn new(source: &'static str) -> Self {
        Self { code: Code::Form(source), key: OnceLock::new() }
    }

    /// For [`script!`]. Each file is its path without the extension, and its text.
    pub const fn function(name: &'static str, files: &'static [(&'static str, &'static str)]) -> Self {
        Self { code: Code::Function { name, files }, key: OnceLock::new() }
    }

    /// The argument of the runtime's `answer`.
    pub(super) fn call(&self, args: &Value, with_source: bool) -> String {
        let key = self.key.get_or_init(|| fingerprint(&self.source()));
        let source = if with_source { self.source().as_str().into() } else { Edn::Nil };
        format!("{{:script \"{key}\" :args {} :source {source}}}", data(args))
    }

    fn source(&self) -> String {
        let (name, files) = match self.code {
            Code::Form(source) => return source.to_owned(),
            Code::Function { name, files } => (name, files),
        };
        let (mut namespace, mut entries) = (String::new(), String::new());
        for (path, text) in files {
            namespace = path.replace('/', ".").replace('_', "-");
            entries += &format!("[{namespace} \"{path}.clj\" \"{}\" {}]", fingerprint(text), Edn::from(*text));
        }
        format!("({} '{namespace}/{name} '[{entries}])", include_str!("script.clj"))
    }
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
