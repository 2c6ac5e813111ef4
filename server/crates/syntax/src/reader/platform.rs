//! Whose reader a text has to suit.

use std::path::Path;

/// A reader, with the features that it takes in reader conditionals.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Platform {
    Clojure,
    /// The compiler on the JVM, and shadow-cljs.
    ClojureScript,
    Babashka,
    Basilisp,
    /// nbb, ClojureDart and the rest. It takes `:cljs` and every feature that is not named here.
    Other,
}

impl Platform {
    pub(super) const ALL: [Platform; 5] =
        [Self::Clojure, Self::ClojureScript, Self::Babashka, Self::Basilisp, Self::Other];

    /// The platform that a feature such as `:clj` names.
    pub(super) fn named(feature: &str) -> Option<Platform> {
        match feature {
            ":default" => None,
            ":clj" => Some(Self::Clojure),
            ":cljs" => Some(Self::ClojureScript),
            ":bb" => Some(Self::Babashka),
            ":lpy" => Some(Self::Basilisp),
            _ => Some(Self::Other),
        }
    }

    pub(super) fn takes(self, feature: &str) -> bool {
        Self::named(feature).is_none_or(|named| {
            named == self
                || matches!((self, named), (Self::Babashka, Self::Clojure) | (Self::Other, Self::ClojureScript))
        })
    }

    /// Whether its reader is Clojure's own or the close copy in tools.reader. The others check less.
    pub(super) fn is_strict(self) -> bool {
        matches!(self, Self::Clojure | Self::ClojureScript)
    }
}

/// The readers that a text may be meant for. It reads if one of them reads it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Readers {
    Any,
    Only(Platform),
    /// Clojure with no reader conditionals; or babashka, if the text starts with `#!` or has a `:bb` branch.
    Clj,
    /// ClojureScript or nbb.
    Cljs,
    /// Clojure, ClojureScript, and each platform that has a branch in the text.
    Cljc,
}

impl Readers {
    /// Going by the file's extension. An .edn file may be read by any platform, and may hold code, as bb.edn does.
    pub fn of_file(path: impl AsRef<Path>) -> Readers {
        match path.as_ref().extension().and_then(|extension| extension.to_str()) {
            Some("clj") => Self::Clj,
            Some("cljs") => Self::Cljs,
            Some("cljc" | "edn") => Self::Cljc,
            Some("bb") => Self::Only(Platform::Babashka),
            Some("lpy") => Self::Only(Platform::Basilisp),
            Some("cljd") => Self::Only(Platform::Other),
            _ => Self::Any,
        }
    }

    /// The one that is asked first.
    pub(super) fn likeliest(self) -> Platform {
        match self {
            Self::Any | Self::Clj | Self::Cljc => Platform::Clojure,
            Self::Cljs => Platform::ClojureScript,
            Self::Only(platform) => platform,
        }
    }

    /// Whether `platform` is asked too, for a `text` that has branches for those `named`.
    pub(super) fn also(self, platform: Platform, text: &str, named: &[Platform]) -> bool {
        let is_script = || platform == Platform::Babashka && text.trim_prefix('\u{feff}').starts_with("#!");
        match self {
            _ if platform == self.likeliest() => false,
            Self::Any => true,
            Self::Only(_) => false,
            Self::Clj => is_script() || (platform == Platform::Babashka && named.contains(&platform)),
            Self::Cljs => platform == Platform::Other,
            Self::Cljc => is_script() || platform == Platform::ClojureScript || named.contains(&platform),
        }
    }
}
