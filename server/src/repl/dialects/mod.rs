//! How each dialect is asked to evaluate, and how its answer is read.

mod babashka;
mod basilisp;
mod compiled;
mod jvm;
mod nbb;

use super::report::{Failure, Report};
use super::script::{Script, edn};
use pillion_nrepl::{Dialect, Request};
use pillion_syntax::lexer;
use pillion_syntax::position::Position;
use serde_json::{Value, json};

/// The runtime of the interpreters and basilisp, and then what one of them adds.
macro_rules! hosted_runtime {
    ($($more:expr),*) => {
        concat!(
            include_str!("../clj/runtime.cljc"),
            include_str!("../clj/scripts.cljc"),
            include_str!("../clj/sessions.cljc"),
            include_str!("../clj/advice.cljc"),
            include_str!("../clj/hosted.cljc"),
            $($more),*
        )
    };
}
use hosted_runtime;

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
        let mut options = json!({"session": session, "ns": ns, "code": code, "items": items, "limit": limit});
        // The REPL has to read and compile each of these, so what is unset is left out.
        if let Some(stdin) = self.stdin {
            options["stdin"] = if self.is_first { stdin.into() } else { true.into() };
        }
        if self.loads_code() {
            options["loads"] = true.into();
        }
        edn(&options)
    }

    fn head(&self) -> Option<&str> {
        let mut words = lexer::tokens(self.code).map(|token| token.text(self.code));
        words.next().filter(|opener| *opener == "(").and(words.next())
    }

    /// ClojureScript takes these only at the top level, so nothing can be wrapped around them.
    fn loads_code(&self) -> bool {
        matches!(
            self.head(),
            Some(
                "ns" | "require"
                    | "require-macros"
                    | "use"
                    | "import"
                    | "refer-clojure"
                    | "use-macros"
                    | "require-global"
                    | "refer-global"
            )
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
    /// Its value is a report.
    Request(Request),
    /// The arguments of a build's job `evaluate`.
    Job(Value),
}

/// What can be learnt of code once the server has taken an interrupt for it.
pub enum Stopping {
    /// Its thread can be watched, and stopped by force.
    Thread,
    /// The script says whether it has ended.
    Asked(&'static Script),
    /// Only the waiting for it has ended, and this is what to say.
    Never(&'static str),
}

pub trait Driver: Sync {
    /// The source of `pillion.runtime` in the process of the nREPL server.
    fn runtime(&self) -> &'static str {
        hosted_runtime!()
    }

    /// For a build, the script that does each job in its JVM.
    fn jobs(&self) -> Option<&'static Script> {
        None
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

    /// The arm of a reader conditional that it is sure to read.
    fn feature(&self) -> &'static str {
        "clj"
    }

    /// Evaluates one form where there may be no runtime.
    fn bare(&self, form: &str) -> Request {
        Request::eval(form)
    }

    /// The value of such a form, from what the server printed.
    fn bare_value<'a>(&self, printed: &'a str) -> &'a str {
        printed
    }

    /// Loads the runtime's source.
    fn install(&self, source: &str) -> Request {
        Request::eval(source)
    }

    fn script(&self, call: String) -> Request {
        Request::eval(format!("(pillion.runtime/answer {call})"))
    }

    /// What to send once the runtime is in place.
    fn on_connect(&self) -> Option<Request> {
        None
    }

    /// What to send first in each new session.
    fn on_session(&self) -> Option<Request> {
        None
    }

    fn form(&self, form: &Form) -> Plan {
        Plan::Request(Request::eval(format!("(pillion.runtime/run {})", form.options())))
    }

    /// The report's JSON, from the value as the server printed it.
    fn unwrap(&self, printed: &str) -> Option<String> {
        serde_json::from_str(self.bare_value(printed)).ok()
    }

    /// Whether a request has nothing left to say after its value, so that its `done` need not be waited for.
    fn ends_at_value(&self) -> bool {
        false
    }

    /// Whether its server holds a reply back until the one before is acknowledged, and cannot be told not to.
    fn needs_nudges(&self) -> bool {
        false
    }

    /// The command that runs its tests, where they do not run in the REPL.
    fn outside_tests(&self) -> Option<&'static str> {
        None
    }

    /// Whether a call goes to the function that its name has at the time, so that a trace can put another there.
    fn replaces_functions(&self) -> bool {
        true
    }

    /// The function that runs a task of the project's build file.
    fn task_runner(&self) -> Option<&'static str> {
        None
    }

    fn stopping(&self) -> Stopping {
        Stopping::Never(self.when_abandoned())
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
        Dialect::Shadow => &compiled::SHADOW,
        Dialect::Piggieback => &compiled::PIGGIEBACK,
    }
}
