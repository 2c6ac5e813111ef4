//! Telling from `describe` which Clojure an nREPL server runs.

use crate::bencode::Value;
use crate::{Connection, Error, Request};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dialect {
    Jvm,
    Babashka,
    Nbb,
    Basilisp,
    /// A ClojureScript build, reached through the JVM that runs shadow-cljs.
    Shadow,
    /// One that ClojureScript's own compiler runs in a JVM, set up by Piggieback or figwheel-main.
    Piggieback,
}

impl Dialect {
    pub fn name(self) -> &'static str {
        match self {
            Self::Jvm => "clj",
            Self::Babashka => "bb",
            Self::Nbb => "nbb",
            Self::Basilisp => "basilisp",
            Self::Shadow | Self::Piggieback => "cljs",
        }
    }

    /// The file extensions that it loads.
    pub fn extensions(self) -> &'static [&'static str] {
        match self {
            Self::Jvm => &["clj", "cljc"],
            Self::Babashka => &["bb", "clj", "cljc"],
            Self::Nbb | Self::Shadow | Self::Piggieback => &["cljs", "cljc"],
            Self::Basilisp => &["lpy", "cljc"],
        }
    }
}

#[derive(Clone, Debug)]
pub struct Description {
    pub ops: Vec<String>,
    /// Each component's name and version; the version is empty where the server gives none.
    pub versions: Vec<(String, String)>,
}

impl Description {
    /// The handshake that tells an nREPL server from anything else on a port.
    pub async fn ask(connection: &Connection) -> Result<Self, Error> {
        let reply = connection.ask(Request::new("describe"), "ops").await?.ok_or(Error::Unexpected("describe"))?;
        let entries = |key| reply.0.get(key).map_or(&[][..], Value::entries).iter();
        let version = |value: &Value| {
            let text = value.get("version-string").unwrap_or(value).text().unwrap_or_default();
            if text.contains(|c: char| c.is_ascii_digit()) { text.to_owned() } else { String::new() }
        };
        Ok(Self {
            ops: entries("ops").map(|(op, _)| op.clone()).collect(),
            versions: entries("versions").map(|(name, value)| (name.clone(), version(value))).collect(),
        })
    }

    pub fn supports(&self, op: &str) -> bool {
        self.ops.iter().any(|known| known == op)
    }

    pub fn version(&self, component: &str) -> Option<&str> {
        self.versions.iter().find(|(name, _)| name == component).map(|(_, version)| version.as_str())
    }

    pub fn dialect(&self) -> Option<Dialect> {
        let marks = [
            ("babashka", Dialect::Babashka),
            ("nbb-nrepl", Dialect::Nbb),
            ("basilisp", Dialect::Basilisp),
            ("java", Dialect::Jvm),
        ];
        marks.into_iter().find(|(component, _)| self.version(component).is_some()).map(|(_, dialect)| dialect)
    }

    pub fn hosts_shadow(&self) -> bool {
        self.supports("shadow-remote-init")
    }
}
