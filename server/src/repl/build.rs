//! A ClojureScript build as a REPL: the jobs that its JVM does for it, its runtimes and the state of its watch.

use super::exchange::Limits;
use super::link::Repl;
use super::report::{Report, Warning};
use super::script::{Script, script};
use super::transcript::Transcript;
use anyhow::{Context, Result};
use parking_lot::Mutex;
use pillion_nrepl::{Dialect, Session};
use serde::Deserialize;
use serde_json::{Value, json};
use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

static ALL: Script = script!("all" in "cljs/builds");
/// Spares the other JVMs from compiling that.
static MAY_HAVE_ANY: Script =
    Script::new("(fn [_] (boolean (some find-ns '[cider.piggieback figwheel.main shadow.cljs.devtools.api])))");
static STATUS: Script = Script::job("status");

/// A JVM that is silent for longer keeps the builds that it had.
const PATIENCE: Duration = Duration::from_secs(5);
/// The first job compiles the namespaces for all.
const FIRST_JOB: Duration = Duration::from_secs(20);
const TABS_KEPT: usize = 16;

#[derive(Clone, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) struct Listed {
    pub name: String,
    host: String,
    has_runtime: bool,
}

pub struct Build {
    pub name: String,
    /// The tool that compiles it, as people write it.
    pub host: String,
    /// The page or process that was chosen. Without one, it is the one that the person's REPL would use.
    runtime: Option<String>,
    has_runtime: AtomicBool,
    tabs: Mutex<VecDeque<Arc<Repl>>>,
}

impl Build {
    fn new(Listed { name, host, has_runtime }: Listed, runtime: Option<String>) -> Self {
        Self { name, host, runtime, has_runtime: has_runtime.into(), tabs: Mutex::default() }
    }

    pub(super) fn dialect(&self) -> Dialect {
        if self.host == "shadow-cljs" { Dialect::Shadow } else { Dialect::Piggieback }
    }

    pub(super) fn has_runtime(&self) -> bool {
        self.has_runtime.load(Ordering::Relaxed)
    }

    /// Takes the news of it, if `listed` is this build.
    pub(super) fn follow(&self, listed: &Listed) -> bool {
        let is_same = (&self.name, &self.host) == (&listed.name, &listed.host);
        if is_same {
            self.has_runtime.store(listed.has_runtime, Ordering::Relaxed);
        }
        is_same
    }
}

#[derive(Deserialize)]
pub struct BuildStatus {
    watch: Option<Watch>,
    runtimes: Vec<Runtime>,
}

#[derive(Deserialize)]
#[serde(tag = "state", rename_all = "lowercase")]
enum Watch {
    Ok,
    Compiling,
    Failed { report: Option<String> },
    Warnings { warnings: Vec<Warning> },
}

#[derive(Deserialize)]
struct Runtime {
    id: String,
    description: Option<String>,
}

impl BuildStatus {
    /// Why the watch does not bring changes to the app, if it does not.
    pub fn trouble(&self, repl: &Repl) -> Option<String> {
        let watch = format!("the watch of `{}`", repl.name);
        match self.watch.as_ref()? {
            Watch::Ok | Watch::Compiling => None,
            Watch::Failed { report } => {
                Some(format!("{watch} has failed:\n{}", report.as_deref().unwrap_or_default()).trim_end().to_owned())
            }
            Watch::Warnings { warnings } => {
                Some(format!("{watch} reloads nothing while it has warnings:{}", Warning::list(warnings, repl)))
            }
        }
    }

    /// Lines for `get_session_info`. None while all is well with one runtime.
    pub fn notes(&self, repl: &Repl) -> Vec<String> {
        let name = &repl.name;
        let mut notes = Vec::from_iter(self.trouble(repl).map(|trouble| format!("warning: {trouble}")));
        if matches!(self.watch, Some(Watch::Compiling)) {
            notes.push(format!("note: the watch of `{name}` is compiling."));
        }
        let describe = |Runtime { id, description }: &Runtime| {
            format!("`{name}#{id}`{}", description.as_ref().map_or_default(|text| format!(" ({text})")))
        };
        match &self.runtimes[..] {
            [] => notes.push(format!(
                "warning: `{name}` has no runtime, so only look-ups work. Ask the person to open its page or start its script."
            )),
            [_] => {}
            several => notes.push(format!(
                "note: `{name}` has several runtimes, and uses the first unless `repl` names another: {}",
                Vec::from_iter(several.iter().map(describe)).join(", ")
            )),
        }
        notes
    }
}

impl Repl {
    /// The builds of this JVM. None if it does not say. Only a `thorough` look asks again one that had no tool for any.
    pub(super) async fn builds(&self, thorough: bool) -> Option<Vec<Listed>> {
        let known = *self.may_have_builds.lock();
        let may_have_any = match known.filter(|may| *may || !thorough) {
            Some(may) => may,
            None => self.query_promptly(&MAY_HAVE_ANY, json!({}), PATIENCE).await.ok()?,
        };
        *self.may_have_builds.lock() = Some(may_have_any);
        if may_have_any { self.query_promptly(&ALL, json!({}), PATIENCE).await.ok() } else { Some(Vec::new()) }
    }

    pub(super) fn for_build(&self, name: String, listed: Listed) -> Self {
        self.beside(name, Build::new(listed, None))
    }

    /// This build with one of its runtimes chosen. Whether there is such a runtime shows when it is used.
    pub(super) fn tab(&self, runtime: &str) -> Option<Arc<Self>> {
        let (build, name) = (self.build.as_ref()?, format!("{}#{runtime}", self.name));
        let mut tabs = build.tabs.lock();
        if let Some(tab) = tabs.iter().find(|tab| tab.name == name) {
            return Some(tab.clone());
        }
        let listed = Listed { name: build.name.clone(), host: build.host.clone(), has_runtime: true };
        tabs.truncate(TABS_KEPT);
        tabs.push_front(Arc::new(self.beside(name, Build::new(listed, Some(runtime.to_owned())))));
        tabs.front().cloned()
    }

    /// None for a REPL that is no build.
    pub async fn build_status(&self) -> Option<Result<BuildStatus>> {
        self.build.as_ref()?;
        Some(self.query_promptly(&STATUS, json!({}), FIRST_JOB).await)
    }

    /// Has the JVM do `job` for this build.
    pub(super) async fn do_job(
        &self,
        session: &Session,
        job: &str,
        args: &Value,
        limits: &Limits<'_>,
        transcript: &mut Transcript,
    ) -> Result<Report> {
        let (build, jobs) = self.build.as_ref().zip(self.driver().jobs()).context("this REPL is no build")?;
        let request = json!({"job": job, "build": build.name, "runtime": build.runtime, "args": args});
        let report = self.call(session, jobs, &request, limits, transcript).await?;
        if report.failure.is_some() { Ok(report) } else { Report::of(report.data) }
    }
}
