//! One live REPL: the handshake, the runtime inside it, and sessions for the server's own questions.

use super::belonging::{self, Claim};
use super::build::Build;
use super::dialects::{self, Driver};
use super::exchange::{self, Ended, Limits};
use super::listening::Listener;
use super::output::{Origin, OutputLog};
use super::report::{Missing, Report};
use super::script::{Script, fingerprint};
use super::silence::Silence;
use super::site::{Bare, Site};
use super::transcript::Transcript;
use crate::workspace::Workspace;
use anyhow::{Context, Result, anyhow, bail, ensure};
use parking_lot::Mutex;
use pillion_nrepl::{Address, Connection, Description, Dialect, Reply, Session, Stray};
use serde::de::DeserializeOwned;
use serde_json::Value;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;
use tokio::time::timeout;
use tokio_util::sync::CancellationToken;

/// How long a port has to show that it is an nREPL, or to open a session.
const HANDSHAKE: Duration = Duration::from_secs(5);
/// How long compiling the runtime may take. basilisp needs seconds for that even on an idle machine.
const INSTALLING: Duration = Duration::from_secs(120);
/// How long answering a question may take.
pub(super) const PATIENCE: Duration = Duration::from_secs(30);
const IDLE_SESSIONS: usize = 4;

pub struct Repl {
    /// New for each process, while the name outlasts a restart.
    pub id: u64,
    pub name: String,
    /// The project that it runs for.
    pub folder: PathBuf,
    pub site: Arc<Site>,
    pub address: Address,
    pub dialect: Dialect,
    pub description: Description,
    /// The ClojureScript build that it stands for. The rest then describes the JVM that compiles that.
    pub build: Option<Build>,
    /// Whether it is the JVM of shadow-cljs itself, which runs none of the project but its macros.
    pub only_compiles: bool,
    /// Whether a tool for builds is loaded, once that has been asked.
    pub(super) may_have_builds: Mutex<Option<bool>>,
    /// The namespace that a session starts in.
    pub home: String,
    pub workspace: Workspace,
    pub(super) output: Arc<OutputLog>,
    pub(super) listener: tokio::sync::Mutex<Option<Listener>>,
    /// Held open to notice the REPL's end at once, and to receive `System/out`.
    pub(super) anchor: Arc<Session>,
    pub(super) silence: Silence,
    idle: Mutex<Vec<Session>>,
}

/// A port that has answered as an nREPL.
pub(super) struct Greeted {
    address: Address,
    description: Description,
    dialect: Dialect,
    anchor: Arc<Session>,
    home: String,
    site: Arc<Site>,
}

fn logging(output: &Arc<OutputLog>, agent: Option<u64>, label: String) -> Stray {
    let output = output.clone();
    Arc::new(move |reply: Reply| {
        for (key, stream) in [("out", "stdout"), ("err", "stderr")] {
            if let Some(text) = reply.text(key) {
                output.append(Origin { agent, label: format!("{label} {stream}") }, text);
            }
        }
    })
}

impl Greeted {
    /// Also gives which of the claims to the port holds.
    pub async fn at(
        address: &Address,
        workspace: &Workspace,
        claims: &[Claim],
        output: &Arc<OutputLog>,
    ) -> Result<(usize, Self)> {
        let greeting = async {
            let connection = Connection::open(address, logging(output, None, "system".to_owned())).await?;
            let description = Description::ask(&connection).await?;
            anyhow::Ok((description, Session::open(connection).await?))
        };
        let silent = || anyhow!("it does not answer within {} s: it is frozen, or not an nREPL", HANDSHAKE.as_secs());
        let (description, anchor) = timeout(HANDSHAKE, greeting).await.map_err(|_| silent())??;
        let dialect = description.dialect().context("it runs none of Clojure, babashka, nbb and basilisp")?;
        let (driver, is_guessed) = (dialects::driver(dialect), claims.iter().all(|claim| claim.is_guess));
        let settled = match is_guessed && dialect != Dialect::Babashka {
            true => Err(anyhow!("that REPL is not babashka")),
            false => belonging::settle(Bare { session: &anchor, driver }, workspace, claims).await,
        };
        let (claim, site) = match settled {
            Ok(settled) => settled,
            Err(error) => {
                // nbb dies of a connection that ends with its answer unread.
                drop(anchor);
                pillion_nrepl::sessions_closed().await;
                return Err(error);
            }
        };
        let home = install(&anchor, driver).await.context("it cannot load Pillion's runtime")?;
        let (address, anchor, site) = (address.clone(), Arc::new(anchor), Arc::new(site));
        Ok((claim, Self { address, description, dialect, anchor, home, site }))
    }

    pub fn hosts_shadow(&self) -> bool {
        self.description.hosts_shadow()
    }

    pub fn kind(&self) -> &'static str {
        if self.description.hosts_shadow() { "shadow" } else { self.dialect.name() }
    }
}

/// Loads the runtime unless this very one is there, and gives the session's namespace.
async fn install(session: &Session, driver: &dyn Driver) -> Result<String> {
    let source = driver.runtime();
    let version = format!("\"{}\"", fingerprint(source));
    let found = exchange::plain(session, driver.bare(include_str!("clj/version.cljc")), PATIENCE).await?;
    let home = found.ns.unwrap_or("user".to_owned());
    if found.value.as_deref().map(|printed| driver.bare_value(printed)) != Some(&version) {
        let loaded = exchange::plain(session, driver.install(source), INSTALLING).await?;
        ensure!(!loaded.threw, "{}", loaded.stderr.trim());
        let mark = format!("(str (intern 'pillion.runtime 'version {version}))");
        exchange::plain(session, driver.bare(&mark), PATIENCE).await?;
    }
    if let Some(request) = driver.on_connect() {
        exchange::plain(session, request, PATIENCE).await?;
    }
    Ok(home)
}

impl Repl {
    pub(super) fn new(
        greeted: Greeted,
        name: String,
        folder: PathBuf,
        workspace: &Workspace,
        output: &Arc<OutputLog>,
    ) -> Self {
        let Greeted { address, description, dialect, anchor, home, site } = greeted;
        let (workspace, output) = (workspace.clone(), output.clone());
        let (listener, idle) = Default::default();
        static NEXT: AtomicU64 = AtomicU64::new(1);
        Self {
            id: NEXT.fetch_add(1, Ordering::Relaxed),
            name,
            folder,
            site,
            address,
            dialect,
            description,
            build: None,
            only_compiles: false,
            may_have_builds: Mutex::default(),
            home,
            workspace,
            output,
            listener,
            anchor,
            silence: Silence::default(),
            idle,
        }
    }

    /// A REPL for a build of the same JVM.
    pub(super) fn beside(&self, name: String, build: Build) -> Self {
        let (address, description, anchor) = (self.address.clone(), self.description.clone(), self.anchor.clone());
        let (home, site) = ("cljs.user".to_owned(), self.site.clone());
        let greeted = Greeted { address, description, dialect: build.dialect(), anchor, home, site };
        Self { build: Some(build), ..Self::new(greeted, name, self.folder.clone(), &self.workspace, &self.output) }
    }

    pub fn is_alive(&self) -> bool {
        self.anchor.is_open() && !self.site.is_replaced()
    }

    pub(super) fn ended(&self) -> impl Future<Output = ()> + use<> {
        self.anchor.disconnected()
    }

    pub fn driver(&self) -> &'static dyn Driver {
        dialects::driver(self.dialect)
    }

    /// Whether any script runs here. A ClojureScript build takes only those that have a job.
    pub fn runs_scripts(&self) -> bool {
        self.build.is_none()
    }

    /// "Clojure 1.12.0, Java 21.0.4, nREPL 1.3.0"
    pub fn versions(&self) -> String {
        let known =
            [("clojure", "Clojure"), ("java", "Java"), ("nrepl", "nREPL"), ("node", "Node.js"), ("python", "Python")];
        let title = |name| known.iter().find(|(key, _)| *key == name).map_or(name, |(_, title)| *title);
        let versions = self.description.versions.iter().filter(|(_, version)| !version.is_empty());
        let build = self.build.iter().map(|build| format!("ClojureScript, by {}", build.host));
        Vec::from_iter(build.chain(versions.map(|(name, version)| format!("{} {version}", title(name))))).join(", ")
    }

    /// A new session whose late output is logged for `agent` under `label`.
    pub(super) async fn open_session(&self, agent: Option<u64>, label: &str) -> Result<Session> {
        let stray = logging(&self.output, agent, format!("{label} late"));
        let opening = async {
            let connection = Connection::open(&self.address, stray).await?;
            if self.driver().needs_nudges() {
                connection.nudge_from_now_on().await;
            }
            let session = Session::open(connection).await?;
            self.ensure_same_process(&session).await?;
            if let Some(request) = self.driver().on_session() {
                exchange::plain(&session, request, HANDSHAKE).await?;
            }
            anyhow::Ok(session)
        };
        let cannot = || format!("cannot open a session on the REPL `{}` at {}", self.name, self.address);
        let session = timeout(HANDSHAKE, opening).await.ok().context("it does not answer, and may be frozen");
        session.flatten().with_context(cannot)
    }

    /// Runs `script` in a session of the server's own, so that it neither waits for nor disturbs an agent's.
    pub async fn query<T: DeserializeOwned>(&self, script: &Script, args: Value) -> Result<T> {
        let (never, mut unused) = (CancellationToken::new(), Transcript::default());
        self.run_script(script, &args, &Limits::new(PATIENCE, &never), &mut unused).await
    }

    /// As `query`, within `limits` and keeping what the script prints. A cut-short run is an [`exchange::Halt`] error.
    pub async fn run_script<T: DeserializeOwned>(
        &self,
        script: &Script,
        args: &Value,
        limits: &Limits<'_>,
        transcript: &mut Transcript,
    ) -> Result<T> {
        let job = self.build.as_ref().map(|_| script.job);
        let job =
            job.map(|job| job.with_context(|| format!("the ClojureScript REPL `{}` cannot answer this", self.name)));
        let job = job.transpose()?;
        let idle = std::iter::from_fn(|| self.idle.lock().pop()).find(|session| session.is_open());
        let session = match idle {
            Some(session) => session,
            None => Box::pin(self.open_session(None, &self.name)).await?,
        };
        let report = match job {
            Some(job) => Box::pin(self.do_job(&session, job, args, limits, transcript)).await?,
            None => self.call(&session, script, args, limits, transcript).await?,
        };
        let mut idle = self.idle.lock();
        if idle.len() < IDLE_SESSIONS {
            idle.push(session);
        }
        match report.failure {
            Some(failure) => bail!("{}", failure.describe(self)),
            None => serde_json::from_value(report.data).context("the REPL's answer has an unexpected shape"),
        }
    }

    /// Runs `script` in the session whose connection lasts as long as this REPL is in use.
    pub(super) async fn query_at_anchor(&self, script: &Script, args: &Value) -> Result<Report> {
        let never = CancellationToken::new();
        self.call(&self.anchor, script, args, &Limits::new(PATIENCE, &never), &mut Transcript::default()).await
    }

    pub(super) async fn call(
        &self,
        session: &Session,
        script: &Script,
        args: &Value,
        limits: &Limits<'_>,
        transcript: &mut Transcript,
    ) -> Result<Report> {
        let mut report = Report::default();
        for with_source in [false, true] {
            let request = self.driver().script(script.call(args, with_source));
            report = match exchange::run(self, session, request, limits, transcript).await {
                Ended::Returned(returned) => self.driver().report(&returned),
                Ended::NoNamespace => bail!("the REPL has lost its namespaces"),
                Ended::Halted(halt) => return Err(halt.into()),
            };
            if report.missing != Some(Missing::Script) {
                break;
            }
        }
        Ok(report)
    }

    /// Puts the runtime back after code in the REPL removed it.
    pub(super) async fn reinstall(&self) -> Result<()> {
        install(&self.open_session(None, &self.name).await?, self.driver()).await.map(drop)
    }
}
