//! A shadow-cljs build. A session on its JVM enters the build, and from then on evaluates in the browser or Node.js.

use super::{Driver, Form, Plan, Returned, require_again};
use crate::repl::Script;
use anyhow::Result;
use pillion_nrepl::Request;
use pillion_syntax::edn;

pub struct Shadow;

/// The names of the builds being watched.
pub static BUILDS: Script = Script::new(include_str!("../clj/shadow_builds.clj"));

/// The request that enters `build`, and the value that says it did.
pub fn enter_build(build: &str) -> Result<(Request, String)> {
    let build = edn::Value::keyword(build)?;
    Ok((Request::eval(format!("(shadow.cljs.devtools.api/repl {build})")), format!("[:selected {build}]")))
}

impl Driver for Shadow {
    fn runtime(&self) -> Option<&'static str> {
        None
    }

    fn is_javascript(&self) -> bool {
        true
    }

    fn keeps_sessions(&self) -> bool {
        true
    }

    fn form(&self, form: &Form) -> Plan {
        // A session whose build has stopped is back on the JVM, which reads nothing of `#?(:cljs ...)`.
        let request = |code: &str| Request::eval(format!("#?(:cljs {code}\n)")).with("ns", form.ns);
        if form.loads_code() || form.head() == Some("in-ns") {
            return Plan::Bare(request(form.code));
        }
        let run = include_str!("../clj/shadow.cljs");
        Plan::Reported(request(&format!("({run} {} (fn* [] {}\n))", form.options(), form.code)))
    }

    fn is_lost(&self, returned: &Returned) -> bool {
        returned.stderr.contains("You are now in CLJ again")
    }

    /// A compile error or a missing browser comes as words on `err` and a value of nil.
    fn has_failed(&self, returned: &Returned) -> bool {
        let complained = !returned.stderr.trim().is_empty() && !returned.stderr.contains("WARNING");
        returned.threw || complained || returned.value.is_none()
    }

    fn load_code(&self, ns: &str, _file: &str) -> String {
        require_again(ns)
    }

    fn test_library(&self) -> Option<&'static str> {
        Some("cljs.test")
    }
}
