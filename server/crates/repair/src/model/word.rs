//! What a single token says about itself.

use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;

use super::axis::{Callee, Class, Shape};
use super::signatures::{SIGNATURES, Signature};
use super::usage::Usage;
use pillion_syntax::lexer::{Collection, Kind};

/// Stands for a token's text. A collision only blurs a little evidence.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Name(u32);

impl Name {
    pub fn of(text: &str) -> Name {
        Name(FxBuildHasher.hash_one(text.as_bytes()) as u32)
    }

    /// Stands for any call to this name.
    pub fn called(self) -> Name {
        Name(!self.0)
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Word {
    pub name: Name,
    pub class: Class,
    /// These two say what to expect if the word is called.
    pub signature: Option<Signature>,
    pub callee: Callee,
    /// `%`, `%1` or `%&`.
    pub is_argument: bool,
}

impl Word {
    /// A form that is not looked into.
    pub fn of_class(class: Class) -> Word {
        Word { name: Name::default(), class, signature: None, callee: Callee::Computed, is_argument: false }
    }

    /// A collection whose first token is `head`.
    pub fn of_collection(collection: Collection, head: &Word) -> Word {
        let is_call = collection == Collection::List && head.name != Name::default();
        let name = if is_call { head.name.called() } else { Name::default() };
        let class = match collection {
            Collection::List => head.called(),
            Collection::Function => Class::Lambda,
            Collection::Vector => Class::Vector,
            Collection::Map => Class::Map,
            Collection::Set => Class::Set,
        };
        Word { name, ..Word::of_class(class) }
    }

    pub fn new(kind: Kind, text: &str, is_local: bool, usage: &Usage) -> Word {
        let name = Name::of(text);
        let class = match (kind, text) {
            (Kind::Keyword, _) => Class::Keyword,
            (Kind::Number | Kind::SymbolicValue, _) => Class::Number,
            (Kind::Symbol, "nil" | "true" | "false") => Class::Constant,
            (Kind::Symbol, "&") => Class::Ampersand,
            (Kind::Symbol, _) => return Word::symbol(name, text, is_local, usage),
            _ => Class::Text,
        };
        Word { name, ..Word::of_class(class) }
    }

    fn symbol(name: Name, text: &str, is_local: bool, usage: &Usage) -> Word {
        let is_argument = text.starts_with('%');
        let signature = SIGNATURES.find(text);
        let is_macro = signature.is_some_and(|signature| signature.shape != Shape::CoreCall);
        if !is_macro && (is_local || is_argument || text.ends_with('#')) {
            return Word { name, class: Class::Local, signature: None, callee: Callee::Local, is_argument };
        }
        let signature = signature.filter(|_| is_macro || usage.arities(name).is_none());
        let callee = callee(text);
        let class = match callee {
            _ if is_macro => Class::Macro,
            Callee::Getter | Callee::Setter | Callee::Method | Callee::Constructor if text.contains('.') => {
                Class::Member
            }
            _ if signature.is_some() => Class::CoreFunction,
            _ if usage.is_function(name) => Class::Called,
            Callee::Static => Class::Member,
            Callee::Qualified => Class::Qualified,
            _ if text.rsplit('.').next().is_some_and(is_capitalized) => Class::Type,
            _ => Class::Symbol,
        };
        Word { name, class, signature, callee, is_argument }
    }

    /// The class of a list that starts with this word.
    fn called(&self) -> Class {
        match (self.signature, self.class, self.callee) {
            (Some(signature), ..) => signature.gives,
            (_, Class::Keyword, _) => Class::Lookup,
            (.., Callee::Predicate) => Class::TestCall,
            (.., Callee::Macro) => Class::Block,
            _ => Class::Call,
        }
    }
}

fn is_capitalized(text: &str) -> bool {
    text.starts_with(|c: char| c.is_ascii_uppercase())
}

fn callee(symbol: &str) -> Callee {
    let (namespace, name) = symbol.split_once('/').unwrap_or(("", symbol));
    let starts = |prefixes: &[&str]| prefixes.iter().any(|prefix| name.starts_with(prefix));
    if starts(&[".-", ".get", ".is", ".to", ".has"]) && name != ".get"
        || name.starts_with('.') && name.ends_with("Value")
    {
        Callee::Getter
    } else if starts(&[".set", ".add", ".with"]) {
        Callee::Setter
    } else if starts(&["."]) {
        Callee::Method
    } else if name.ends_with('.') || starts(&["->"]) && is_capitalized(&name[2..]) {
        Callee::Constructor
    } else if namespace.rsplit('.').next().is_some_and(is_capitalized) {
        Callee::Static
    } else if name.ends_with('?') {
        Callee::Predicate
    } else if starts(&["def", "with-", "when-", "if-", "let-", "for-", "do-", "try"]) && !starts(&["default"]) {
        Callee::Macro
    } else if name.ends_with('!') {
        Callee::Effect
    } else if name.contains("->") || starts(&["to-", "as-", "parse-"]) {
        Callee::Conversion
    } else if namespace.is_empty() {
        Callee::Plain
    } else {
        Callee::Qualified
    }
}
