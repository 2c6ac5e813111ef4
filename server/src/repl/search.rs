//! Keeping the list of live REPLs in step with the port files, the flags or the launched command.

use super::dialects::BUILDS;
use super::discovery::{self, Hint};
use super::launch::Launch;
use super::link::{Greeted, Repl};
use super::output::OutputLog;
use crate::threads::blocking;
use crate::workspace::Workspace;
use futures::future::join_all;
use parking_lot::Mutex;
use pillion_nrepl::{Address, Error};
use serde::Serialize;
use serde_json::json;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};
use tokio::sync::watch;

/// How long live REPLs are trusted to be all there are, and the sub-projects likewise.
const LIST_AGE: Duration = Duration::from_millis(500);
const FOLDERS_AGE: Duration = Duration::from_secs(10);
/// How long a quick search passes over a listener that was no nREPL, since asking it may take seconds.
const REJECTION_AGE: Duration = Duration::from_secs(60);
/// A shadow-cljs server that is silent for longer keeps the builds that it had.
const BUILDS_WAIT: Duration = Duration::from_secs(5);

pub enum Where {
    Workspace,
    PortFile(PathBuf),
    Address(Address),
    Launched(Arc<Launch>),
}

#[derive(Clone, Copy, PartialEq)]
pub enum Effort {
    Quick,
    Thorough,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Status {
    pub name: String,
    pub address: String,
    pub description: String,
}

#[derive(Clone, PartialEq)]
struct Lead {
    /// The port file, or the flag.
    from: String,
    folder: PathBuf,
    address: Result<Address, String>,
    written: Option<std::time::SystemTime>,
}

#[derive(Clone)]
struct Rejection {
    lead: Lead,
    reason: String,
    /// When, if asking again would be slow.
    slow_at: Option<Instant>,
}

#[derive(Default)]
struct Found {
    /// Each with the `from` of its lead.
    repls: Vec<(String, Arc<Repl>)>,
    rejections: Vec<Rejection>,
    listed: Option<Instant>,
    folders: Arc<Vec<PathBuf>>,
    walked: Option<Instant>,
}

pub struct Search {
    pub workspace: Workspace,
    pub place: Where,
    pub status: watch::Sender<Vec<Status>>,
    output: Arc<OutputLog>,
    found: Mutex<Found>,
    searching: tokio::sync::Mutex<()>,
}

fn loopback(port: u16) -> Address {
    Address { host: "127.0.0.1".to_owned(), port }
}

impl Search {
    pub fn new(workspace: &Workspace, place: Where, output: &Arc<OutputLog>) -> Arc<Self> {
        let (status, found, searching) = Default::default();
        Arc::new(Self { workspace: workspace.clone(), place, output: output.clone(), status, found, searching })
    }

    pub fn live(&self) -> Vec<Arc<Repl>> {
        self.found.lock().repls.iter().map(|(_, repl)| repl).filter(|repl| repl.is_alive()).cloned().collect()
    }

    /// Why each port that was tried gave no REPL.
    pub fn rejections(&self) -> Vec<String> {
        let describe = |Rejection { lead, reason, .. }: &Rejection| match &lead.address {
            Ok(address) => format!("{} gives {address}, but {reason}", lead.from),
            Err(_) => format!("{}: {reason}", lead.from),
        };
        self.found.lock().rejections.iter().map(describe).collect()
    }

    pub fn clear(&self) {
        self.found.lock().repls.clear();
    }

    pub async fn find(self: &Arc<Self>, effort: Effort) -> Vec<Arc<Repl>> {
        let live = self.live();
        let fresh = self.found.lock().listed.is_some_and(|at| at.elapsed() < LIST_AGE);
        if effort == Effort::Quick && !live.is_empty() && (fresh || self.searching.try_lock().is_err()) {
            return live;
        }
        // In a task, so that a caller who stops waiting wastes no handshake.
        let _ = tokio::spawn(self.clone().search(effort)).await;
        self.live()
    }

    async fn search(self: Arc<Self>, effort: Effort) {
        let _alone = self.searching.lock().await;
        let (leads, live) = (self.leads(effort).await, self.live());
        let mut rejections = Vec::new();
        let mut new: Vec<Lead> = Vec::new();
        for lead in leads {
            let port = lead.address.as_ref().map(|address| address.port);
            let same_port = |other: &Lead| other.address.as_ref().map(|address| address.port) == port && port.is_ok();
            if live.iter().any(|repl| Ok(repl.address.port) == port) || new.iter().any(same_port) {
                continue;
            }
            let was_slow = |old: &&Rejection| effort == Effort::Quick && old.lead == lead && old.slow_at.is_some();
            match self.found.lock().rejections.iter().find(was_slow) {
                Some(old) => rejections.push(self.passed_over(old)),
                None => new.push(lead),
            }
        }
        for greeting in join_all(new.into_iter().map(|lead| self.greet(lead))).await {
            match greeting {
                Ok((lead, greeted)) => self.admit(lead, greeted),
                Err(rejection) => rejections.push(rejection),
            }
        }
        for host in self.live().iter().filter(|repl| repl.description.hosts_shadow() && repl.build.is_none()) {
            self.follow_builds(host).await;
        }
        let mut found = self.found.lock();
        (found.rejections, found.listed) = (rejections, Some(Instant::now()));
        drop(found);
        self.publish();
    }

    /// `old` for the next list. When it has aged, its listener is asked again while nobody waits.
    fn passed_over(self: &Arc<Self>, old: &Rejection) -> Rejection {
        if old.slow_at.is_some_and(|at| at.elapsed() < REJECTION_AGE) {
            return old.clone();
        }
        let (search, lead) = (self.clone(), old.lead.clone());
        tokio::spawn(async move {
            if search.greet(lead.clone()).await.is_ok() {
                // With the rejection gone, the next search admits it.
                let _alone = search.searching.lock().await;
                search.found.lock().rejections.retain(|rejection| rejection.lead != lead);
            }
        });
        Rejection { slow_at: Some(Instant::now()), ..old.clone() }
    }

    async fn leads(self: &Arc<Self>, effort: Effort) -> Vec<Lead> {
        let root = self.workspace.root();
        let given = |from: &str, address| Lead {
            from: from.to_owned(),
            folder: root.to_owned(),
            address: Ok(address),
            written: None,
        };
        let hinted = |Hint { file, folder, port, written }| Lead {
            from: self.workspace.display(&file),
            folder,
            address: port.map(loopback),
            written,
        };
        match &self.place {
            Where::Address(address) => vec![given("--port", address.clone())],
            Where::Launched(launch) => {
                let state = launch.state().borrow().clone();
                Vec::from_iter(
                    state.port.filter(|_| state.ended.is_none()).map(|port| given("--launch", loopback(port))),
                )
            }
            Where::PortFile(file) => Vec::from_iter(Hint::read(file.clone(), root).map(hinted)),
            Where::Workspace => discovery::hints(&self.folders(effort).await).into_iter().map(hinted).collect(),
        }
    }

    /// A quick search makes do with the last walk, and starts the next in the background.
    async fn folders(self: &Arc<Self>, effort: Effort) -> Arc<Vec<PathBuf>> {
        let walked = self.found.lock().walked;
        let must_wait = effort == Effort::Thorough || walked.is_none();
        if must_wait || walked.is_some_and(|at| at.elapsed() > FOLDERS_AGE) {
            self.found.lock().walked = Some(Instant::now());
            let search = self.clone();
            let walking = tokio::spawn(blocking(move || {
                let folders = discovery::project_folders(search.workspace.root());
                search.found.lock().folders = Arc::new(folders);
            }));
            if must_wait {
                let _ = walking.await;
            }
        }
        self.found.lock().folders.clone()
    }

    async fn greet(&self, lead: Lead) -> Result<(Lead, Greeted), Rejection> {
        let address = match &lead.address {
            Ok(address) => address.clone(),
            Err(reason) => return Err(Rejection { reason: reason.clone(), lead, slow_at: None }),
        };
        let refused = |error: &anyhow::Error| matches!(error.downcast_ref(), Some(Error::Connect(_)));
        let mut greeting = Greeted::at(&address, &self.output).await;
        if greeting.as_ref().is_err_and(refused) && !matches!(self.place, Where::Address(_)) {
            // A REPL bound to "localhost" may listen on IPv6 alone.
            greeting = Greeted::at(&Address { host: "::1".to_owned(), ..address }, &self.output).await.or(greeting);
        }
        match greeting {
            Ok(greeted) => Ok((lead, greeted)),
            Err(error) => {
                Err(Rejection { lead, reason: format!("{error:#}"), slow_at: (!refused(&error)).then(Instant::now) })
            }
        }
    }

    /// "clj" at the root, "api/clj" in a sub-project.
    fn name(&self, folder: &Path, kind: &str) -> String {
        if folder == self.workspace.root() {
            kind.to_owned()
        } else {
            format!("{}/{kind}", self.workspace.display(folder))
        }
    }

    /// A port file that names a new REPL lets go of the one that it named before.
    fn admit(self: &Arc<Self>, lead: Lead, greeted: Greeted) {
        let mut found = self.found.lock();
        found.repls.retain(|(from, repl)| *from != lead.from && repl.is_alive());
        let first = self.name(&lead.folder, greeted.kind());
        let names = std::iter::once(first.clone()).chain((2..).map(|number| format!("{first}-{number}")));
        let name =
            names.into_iter().find(|name| found.repls.iter().all(|(_, repl)| repl.name != *name)).unwrap_or_default();
        let repl = Repl::new(greeted, name, lead.folder, &self.workspace, &self.output);
        let (ended, search) = (repl.ended(), Arc::downgrade(self));
        tokio::spawn(async move {
            ended.await;
            search.upgrade().inspect(|search| search.publish());
        });
        found.repls.push((lead.from, Arc::new(repl)));
    }

    async fn follow_builds(&self, host: &Arc<Repl>) {
        let Ok(builds) = host.query_promptly::<Vec<String>>(&BUILDS, json!({}), BUILDS_WAIT).await else { return };
        let mut found = self.found.lock();
        let Some((from, _)) = found.repls.iter().find(|(_, repl)| Arc::ptr_eq(repl, host)).cloned() else { return };
        found
            .repls
            .retain(|(other, repl)| *other != from || repl.build.as_ref().is_none_or(|build| builds.contains(build)));
        for build in builds {
            if !found.repls.iter().any(|(other, repl)| *other == from && repl.build.as_ref() == Some(&build)) {
                let name = self.name(&host.folder, &format!("cljs:{build}"));
                found.repls.push((from.clone(), Arc::new(host.for_build(name, build))));
            }
        }
    }

    fn publish(&self) {
        self.found.lock().repls.retain(|(_, repl)| repl.is_alive());
        let describe = |repl: &Arc<Repl>| Status {
            name: repl.name.clone(),
            address: repl.address.to_string(),
            description: repl.versions(),
        };
        let now = Vec::from_iter(self.live().iter().map(describe));
        self.status.send_if_modified(|before| {
            *before != now && {
                *before = now;
                true
            }
        });
    }
}
