//! ClojureScript that a JVM compiles for a browser or Node.js. Its sessions are that JVM's own, where the namespaces
//! `pillion.cljs.*` do each job. No session ever enters the build, so the person's is left as it is.

use super::jvm::Jvm;
use super::{Driver, Form, Plan, Stopping};
use crate::repl::script::{Script, script};
use pillion_nrepl::Request;
use serde_json::{Value, json};

pub struct Compiled(&'static Script);

pub static SHADOW: Compiled = Compiled(&SHADOW_JOBS);
pub static PIGGIEBACK: Compiled = Compiled(&PIGGIEBACK_JOBS);

static SHADOW_JOBS: Script =
    script!("do-job" in "cljs/host", "cljs/frames", "cljs/page", "cljs/closure_library", "cljs/names", "cljs/jobs", "cljs/shadow")
        .given(page_sources);
static PIGGIEBACK_JOBS: Script = script!("do-job" in "cljs/builds", "cljs/host", "cljs/frames", "cljs/page",
    "cljs/closure_library", "cljs/names", "cljs/jobs", "cljs/repl_env", "cljs/piggieback")
.given(page_sources);

/// The namespaces that are compiled for the runtime. Those for tests need cljs.test, which not every page has.
fn page_sources() -> Value {
    let runtime = concat!(
        include_str!("../clj/runtime.cljc"),
        include_str!("../clj/sessions.cljc"),
        include_str!("../clj/page.cljs")
    );
    json!({
        "runtime": [["pillion.runtime", runtime]],
        "testing": [
            ["pillion.testing.differences", include_str!("../../pillion/testing/differences.cljc")],
            ["pillion.hosted.testing", include_str!("../../pillion/hosted/testing.cljc")],
        ],
    })
}

impl Driver for Compiled {
    fn runtime(&self) -> &'static str {
        Jvm.runtime()
    }

    fn jobs(&self) -> Option<&'static Script> {
        Some(self.0)
    }

    fn is_javascript(&self) -> bool {
        true
    }

    fn feature(&self) -> &'static str {
        "cljs"
    }

    fn keeps_sessions(&self) -> bool {
        true
    }

    fn script(&self, call: String) -> Request {
        Jvm.script(call)
    }

    fn form(&self, form: &Form) -> Plan {
        let Form { session, ns, code, items, limit, position, .. } = form;
        let loads = form.loads_code() || matches!(form.head(), Some("in-ns" | "load-file" | "load" | "load-namespace"));
        Plan::Job(json!({
            "session": session, "ns": ns, "code": code, "items": items, "limit": limit, "loads": loads,
            "line": position.line, "column": position.column,
        }))
    }

    fn unwrap(&self, printed: &str) -> Option<String> {
        Jvm.unwrap(printed)
    }

    fn ends_at_value(&self) -> bool {
        true
    }

    fn stopping(&self) -> Stopping {
        Stopping::Never(
            "JavaScript cannot be interrupted, so the code may still be running. An endless loop holds the runtime \
             until the person reloads the page or restarts Node.js.",
        )
    }
}
