//! Why the guard refuses code, in words that tell an agent what it can do instead.

use super::code::{MAX_DEPTH, MAX_LENGTH};
use crate::text::{count, shorten};
use crate::workspace::mode::Mode;
use pillion_syntax::position::Position;
use std::fmt;

/// The error of a call that the guard stopped.
#[derive(Debug)]
pub struct Refused {
    pub(super) mode: Mode,
    pub(super) place: Option<Position>,
    pub(super) why: Why,
}

impl fmt::Display for Refused {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let place = self.place.map(|place| format!(" at {place}")).unwrap_or_default();
        write!(f, "Refused in the `{}` mode{place}: {}. Nothing was run.", self.mode, self.why)?;
        match (&self.why, self.mode) {
            (Why::NotListed(_), _) => f.write_str(" Only the person can change the policy."),
            (Why::NotPure(_) | Why::Blocked(_) | Why::Dialect(_), Mode::Readonly) => {
                f.write_str(" If you need it, ask the person for the `dev` mode.")
            }
            _ => Ok(()),
        }
    }
}

impl std::error::Error for Refused {}

#[derive(Debug, PartialEq)]
pub struct Refusal {
    /// An offset in the caller's text.
    pub at: usize,
    pub why: Why,
}

#[derive(Debug, PartialEq)]
pub enum Why {
    /// Reader syntax that is never let through.
    Syntax(&'static str),
    /// What a form should have looked like.
    Expected(&'static str),
    TooLong,
    TooComplex,
    Dialect(&'static str),
    Interop(String),
    Unresolved(String),
    Hidden(String),
    Blocked(String),
    NotPure(String),
    NotListed(String),
    UnknownMacro(String),
    MacroAsValue(String),
    Arity(String, usize),
    LocalCalled(String),
    DataCalled(String),
    ComputedCalled,
    PassesOnCalls(String),
    NotTransducer,
}

impl fmt::Display for Why {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        const CALLABLE: &str = "Only allowed functions, keywords, collection literals and `fn` literals are called; \
                                to look something up, use `get`";
        let code = |name: &str| format!("`{}`", shorten(name, 100));
        match self {
            Self::Syntax(what) => write!(f, "the guard does not allow {what}"),
            Self::Expected(what) => write!(f, "the guard expects {what} here"),
            Self::TooLong => write!(f, "the code is over the guard's limit of {} KB", MAX_LENGTH / 1024),
            Self::Dialect(name) => write!(f, "the guard works on JVM Clojure only, and this REPL is {name}"),
            Self::TooComplex => write!(f, "the code has over {MAX_DEPTH} levels of nesting or locals; split it up"),
            Self::Interop(name) => write!(f, "{} is Java interop, which is never allowed", code(name)),
            Self::Unresolved(name) => {
                write!(f, "{} names nothing that is loaded, and the guard loads no namespace or class", code(name))
            }
            Self::Hidden(name) => write!(
                f,
                "the full name of {} means something else in this namespace, because of an alias or a reload; \
                 give another `ns`",
                code(name)
            ),
            Self::Blocked(name) => write!(f, "{} is always blocked", code(name)),
            Self::NotPure(name) => write!(f, "{} is not known to be a pure read, so it cannot be called", code(name)),
            Self::NotListed(name) => write!(f, "{} is not in the policy's :allowed-forms", code(name)),
            Self::UnknownMacro(name) => {
                write!(f, "{} is a macro or special form that the guard cannot see through", code(name))
            }
            Self::MacroAsValue(name) => write!(f, "{} is a macro, which has no value", code(name)),
            Self::Arity(name, given) => write!(f, "{} is not allowed with {}", code(name), count(*given, "argument")),
            Self::LocalCalled(name) => write!(f, "the local {} would be called. {CALLABLE}", code(name)),
            Self::DataCalled(name) => write!(f, "the value of {} would be called. {CALLABLE}", code(name)),
            Self::ComputedCalled => write!(f, "this value would be called. {CALLABLE}"),
            Self::PassesOnCalls(name) => {
                write!(f, "{} calls its arguments, so it cannot be passed on; call it inside `#()`", code(name))
            }
            Self::NotTransducer => {
                f.write_str("a transducer must be written in place, such as `(map f)` or a `comp` of those")
            }
        }
    }
}
