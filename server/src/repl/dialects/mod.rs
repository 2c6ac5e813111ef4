//! How each dialect is asked to evaluate, and how its answer is read.

mod babashka;
mod basilisp;
mod jvm;
mod nbb;
mod shadow;

pub use shadow::{BUILDS, enter_build};

use super::report::{Failure, Report};
use super::script::edn;
use pillion_nrepl::{Dialect, Request};
use pillion_syntax::lexer;
use pillion_syntax::position::Position;
use serde_json::json;

const HOSTED_RUNTIME: &str = concat!(include_str!("../clj/runtime.cljc"), include_str!("../clj/hosted.cljc"));

/// One top-level form of an agent's code.
pub struct Form<'a> {
    pub code: &'a str,
    pub position: Position,
    pub ns: &'a str,
    /// Names the agent's session where the REPL does not tell sessions apart.
    pub session: &'a str,
    pub stdin: Option<&'a str>,
    pub is_first: bool,
    /// The most items of a collection, and the most characters, to print.
    pub items: usize,
    pub limit: usize,
}

impl Form<'_> {
    fn options(&self) -> String {
        let Self { session, ns, code, items, limit, .. } = self;
        let stdin = self.is_first.then(|| self.stdin.unwrap_or_default());
        edn(&json!({"session": session, "ns": ns, "code": code, "items": items, "limit": limit, "stdin": stdin}))
    }

    fn head(&self) -> Option<&str> {
        let mut words = lexer::tokens(self.code).map(|token| token.text(self.code));
        words.next().filter(|opener| *opener == "(").and(words.next())
    }

    /// ClojureScript takes these only at the top level, so nothing can be wrapped around them.
    fn loads_code(&self) -> bool {
        matches!(
            self.head(),
            Some("ns" | "require" | "require-macros" | "use" | "import" | "refer-clojure" | "load-file")
        )
    }
}

/// What the server sent for one request, apart from its output.
#[derive(Default)]
pub struct Returned {
    pub value: Option<String>,
    pub ns: Option<String>,
    pub threw: bool,
    /// The start of what came on `err`.
    pub stderr: String,
}

pub enum Plan {
    /// The request's value is a report.
    Reported(Request),
    /// The form goes as it is, and the server prints its value.
    Bare(Request),
}

pub trait Driver: Sync {
    /// The source of `pillion.runtime`, where scripts can run.
    fn runtime(&self) -> Option<&'static str> {
        Some(HOSTED_RUNTIME)
    }

    /// Whether it is Clojure on the JVM, whose reader, compiler and classes the guard and the loader rely on.
    fn is_jvm(&self) -> bool {
        false
    }

    /// Whether it runs on JavaScript, and so reads the `:cljs` arms of a .cljc file.
    fn is_javascript(&self) -> bool {
        false
    }

    /// Whether a session can be named from any connection, and so tells that two connections reach one process.
    fn keeps_sessions(&self) -> bool {
        false
    }

    /// Whether even a script changes the person's `*1`.
    fn shares_last_values(&self) -> bool {
        false
    }

    fn script(&self, call: String) -> Request {
        Request::eval(format!("(pillion.runtime/answer {call})"))
    }

    /// What to send once the runtime is in place.
    fn on_connect(&self) -> Option<Request> {
        None
    }

    fn form(&self, form: &Form) -> Plan {
        Plan::Reported(Request::eval(format!("(pillion.runtime/run {})", form.options())))
    }

    /// The report's JSON, from the value as the server printed it.
    fn unwrap(&self, printed: &str) -> Option<String> {
        serde_json::from_str(printed).ok()
    }

    /// Whether a request has nothing left to say after its value, so that its `done` need not be waited for.
    fn ends_at_value(&self) -> bool {
        false
    }

    /// Whether the session has stopped being what it was opened as.
    fn is_lost(&self, _returned: &Returned) -> bool {
        false
    }

    /// Whether a bare form failed.
    fn has_failed(&self, returned: &Returned) -> bool {
        returned.threw
    }

    /// Where all sessions share one `*ns*`, which is then the person's and must be put back: the code that sets it.
    fn shared_namespace(&self, _ns: &str) -> Option<String> {
        None
    }

    /// Code that loads a namespace again, where the runtime's own loader does not work.
    fn load_code(&self, _ns: &str, file: &str) -> String {
        format!("(load-file {})", edn(&json!(file)))
    }

    /// The namespace that has `run-tests`.
    fn test_library(&self) -> Option<&'static str> {
        Some("clojure.test")
    }

    /// What becomes of code that is given up on, where it cannot be interrupted.
    fn when_abandoned(&self) -> &'static str {
        "It may still be running there."
    }

    fn report(&self, returned: &Returned) -> Report {
        let report = returned.value.as_deref().and_then(|printed| self.unwrap(printed));
        report.and_then(|json| serde_json::from_str(&json).ok()).unwrap_or_else(|| {
            let said = if returned.stderr.trim().is_empty() { "the REPL gave no value" } else { &returned.stderr };
            Report { failure: Some(Failure::plain(said)), ..Report::default() }
        })
    }
}

pub fn driver(dialect: Dialect) -> &'static dyn Driver {
    match dialect {
        Dialect::Jvm => &jvm::Jvm,
        Dialect::Babashka => &babashka::Babashka,
        Dialect::Nbb => &nbb::Nbb,
        Dialect::Basilisp => &basilisp::Basilisp,
        Dialect::Shadow => &shadow::Shadow,
    }
}

fn require_again(ns: &str) -> String {
    format!("(require '{ns} :reload)")
}
