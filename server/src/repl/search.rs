//! Keeping the list of live REPLs in step with the port files, the flags or the launched command.

use super::belonging::{Claim, Stranger};
use super::discovery::{self, Folders, Hint};
use super::launch::Launch;
use super::link::{Greeted, Repl};
use super::output::OutputLog;
use super::own::{self, Own};
use crate::threads::blocking;
use crate::workspace::Workspace;
use futures::future::join_all;
use parking_lot::Mutex;
use pillion_nrepl::{Address, Error};
use serde::Serialize;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};
use tokio::sync::watch;

/// How long live REPLs are trusted to be all there are, and the sub-projects likewise.
const LIST_AGE: Duration = Duration::from_millis(500);
const FOLDERS_AGE: Duration = Duration::from_secs(10);
/// How long a quick search passes over a listener that was no nREPL, since asking it may take seconds.
const REJECTION_AGE: Duration = Duration::from_secs(60);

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
    claim: Claim,
    address: Result<Address, String>,
    written: Option<std::time::SystemTime>,
    is_own: bool,
}

#[derive(Clone)]
struct Rejection {
    /// All that name one port. Never empty.
    leads: Vec<Lead>,
    reason: String,
    is_stranger: bool,
    /// When, if asking again would be slow.
    slow_at: Option<Instant>,
}

impl Rejection {
    fn describe(&self) -> String {
        let (Lead { from, address, .. }, reason) = (&self.leads[0], &self.reason);
        match address {
            Ok(address) => format!("{from} gives {address}, but {reason}"),
            Err(_) => format!("{from}: {reason}"),
        }
    }
}

#[derive(Default)]
struct Found {
    /// Each with the `from` of its lead.
    repls: Vec<(String, Arc<Repl>)>,
    rejections: Vec<Rejection>,
    listed: Option<Instant>,
    folders: Arc<Folders>,
    walked: Option<Instant>,
}

pub struct Search {
    pub workspace: Workspace,
    pub place: Where,
    /// What `repl: "new"` has started.
    pub own: Mutex<Vec<Own>>,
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
        let (own, status, found, searching) = Default::default();
        Arc::new(Self { workspace: workspace.clone(), place, output: output.clone(), own, status, found, searching })
    }

    pub fn live(&self) -> Vec<Arc<Repl>> {
        self.found.lock().repls.iter().map(|(_, repl)| repl).filter(|repl| repl.is_alive()).cloned().collect()
    }

    /// Why each port that was tried gave no REPL.
    pub fn rejections(&self) -> Vec<String> {
        self.found.lock().rejections.iter().map(Rejection::describe).collect()
    }

    /// What to know of the live REPLs: which run elsewhere, and which port files name another project's beside them.
    pub fn notes(&self) -> Vec<String> {
        let (live, found) = (self.live(), self.found.lock());
        let site = |repl: &Arc<Repl>| Some(format!("`{}` {}.", repl.name, repl.site.describe(self.workspace.root())?));
        let strangers = found.rejections.iter().filter(|rejection| rejection.is_stranger && !live.is_empty());
        let caveat = |own: &Own| Some(format!("`{}` {}.", self.name(&own.folder, own::NAME), own.caveat.as_ref()?));
        live.iter()
            .filter(|repl| repl.build.is_none())
            .filter_map(site)
            .chain(self.own.lock().iter().filter(|own| own.launch.port().is_some()).filter_map(caveat))
            .chain(strangers.map(Rejection::describe))
            .collect()
    }

    /// The command that would start a REPL here.
    pub fn start_command(&self) -> String {
        let root = self.workspace.root();
        discovery::start_command(root, self.found.lock().folders.of_babashka.iter().any(|folder| folder == root))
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
        let mut ports: Vec<Vec<Lead>> = Vec::new();
        for lead in leads {
            let port = lead.address.as_ref().map(|address| address.port);
            match ports.iter_mut().find(|others| port.is_ok() && others[0].address == lead.address) {
                _ if live.iter().any(|repl| Ok(repl.address.port) == port) => {}
                Some(others) => others.push(lead),
                None => ports.push(vec![lead]),
            }
        }
        let mut rejections = self.found.lock().rejections.clone();
        rejections.retain(|old| effort == Effort::Quick && old.slow_at.is_some() && ports.contains(&old.leads));
        ports.retain(|leads| rejections.iter().all(|old| old.leads != *leads));
        rejections.iter_mut().for_each(|old| self.ask_again_if_aged(old));
        for greeting in join_all(ports.into_iter().map(|leads| self.greet(leads))).await {
            match greeting {
                Ok((lead, greeted)) => self.admit(lead, greeted),
                Err(rejection) => rejections.push(rejection),
            }
        }
        let jvms = Vec::from_iter(self.live().into_iter().filter(|repl| repl.driver().is_jvm()));
        join_all(jvms.iter().map(|jvm| self.follow_builds(jvm, effort))).await;
        let mut found = self.found.lock();
        (found.rejections, found.listed) = (rejections, Some(Instant::now()));
        drop(found);
        self.publish();
    }

    /// Its listener is asked while nobody waits.
    fn ask_again_if_aged(self: &Arc<Self>, old: &mut Rejection) {
        if old.slow_at.is_some_and(|at| at.elapsed() < REJECTION_AGE) {
            return;
        }
        old.slow_at = Some(Instant::now());
        let (search, leads) = (self.clone(), old.leads.clone());
        tokio::spawn(async move {
            if search.greet(leads.clone()).await.is_ok() {
                // With the rejection gone, the next search admits it.
                let _alone = search.searching.lock().await;
                search.found.lock().rejections.retain(|rejection| rejection.leads != leads);
            }
        });
    }

    async fn leads(self: &Arc<Self>, effort: Effort) -> Vec<Lead> {
        let root = self.workspace.root();
        let given = |from: &str, address| Lead {
            from: from.to_owned(),
            claim: Claim { folder: root.to_owned(), port_file: None, is_guess: false },
            address: Ok(address),
            written: None,
            is_own: false,
        };
        let hinted = |Hint { file, folder, port, written }| Lead {
            from: self.workspace.display(&file),
            claim: Claim { folder, port_file: Some(file), is_guess: false },
            address: port.map(loopback),
            written,
            is_own: false,
        };
        let guessed = |folder: &PathBuf| Lead {
            claim: Claim { folder: folder.clone(), port_file: None, is_guess: true },
            ..given("babashka's usual port", loopback(discovery::babashka_port()))
        };
        let found = match &self.place {
            Where::Address(address) => vec![given("--port", address.clone())],
            Where::Launched(launch) => Vec::from_iter(launch.port().map(|port| given("--launch", loopback(port)))),
            Where::PortFile(file) => Vec::from_iter(Hint::read(file.clone(), root).map(hinted)),
            Where::Workspace => {
                let folders = self.folders(effort).await;
                let guesses = folders.of_babashka.iter().filter(|_| discovery::babashka_port() != 0).map(guessed);
                discovery::hints(&folders.all).into_iter().map(hinted).chain(guesses).collect()
            }
        };
        let ours = |own: &Own| {
            let claim = Claim { folder: own.folder.clone(), port_file: None, is_guess: false };
            Some(Lead {
                claim,
                is_own: true,
                ..given(&self.name(&own.folder, own::NAME), loopback(own.launch.port()?))
            })
        };
        // First, so that they keep their name where a port file leads to them too.
        self.own.lock().iter().filter_map(ours).chain(found).collect()
    }

    /// A quick search makes do with the last walk, and starts the next in the background.
    async fn folders(self: &Arc<Self>, effort: Effort) -> Arc<Folders> {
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

    /// Gives the one of `leads` whose project the REPL runs for.
    async fn greet(&self, mut leads: Vec<Lead>) -> Result<(Lead, Greeted), Rejection> {
        let address = match &leads[0].address {
            Ok(address) => address.clone(),
            Err(reason) => return Err(Rejection { reason: reason.clone(), leads, is_stranger: false, slow_at: None }),
        };
        let claims = Vec::from_iter(leads.iter().map(|lead| lead.claim.clone()));
        let greet = async |address| Greeted::at(&address, &self.workspace, &claims, &self.output).await;
        let refused = |error: &anyhow::Error| matches!(error.downcast_ref(), Some(Error::Connect(_)));
        let mut greeting = greet(address.clone()).await;
        if greeting.as_ref().is_err_and(refused) && !matches!(self.place, Where::Address(_)) {
            // A REPL bound to "localhost" may listen on IPv6 alone.
            let second = greet(Address { host: "::1".to_owned(), ..address }).await;
            if !second.as_ref().is_err_and(refused) {
                greeting = second;
            }
        }
        match greeting {
            Ok((index, greeted)) => Ok((leads.swap_remove(index), greeted)),
            Err(error) => {
                // Another project's babashka at the usual port is nothing to remark on.
                let is_stranger = error.is::<Stranger>() && !leads[0].claim.is_guess;
                let slow_at = (!refused(&error)).then(Instant::now);
                Err(Rejection { leads, reason: format!("{error:#}"), is_stranger, slow_at })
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
        let first = self.name(&lead.claim.folder, if lead.is_own { own::NAME } else { greeted.kind() });
        let names = std::iter::once(first.clone()).chain((2..).map(|number| format!("{first}-{number}")));
        let name =
            names.into_iter().find(|name| found.repls.iter().all(|(_, repl)| repl.name != *name)).unwrap_or_default();
        let (hosts_shadow, own_port) = (greeted.hosts_shadow(), discovery::shadow_port(&lead.claim.folder));
        let mut repl = Repl::new(greeted, name, lead.claim.folder, &self.workspace, &self.output);
        // An app's own nREPL may have shadow's middleware too.
        repl.only_compiles = hosts_shadow && own_port.is_none_or(|port| port == repl.address.port);
        let (ended, search) = (repl.ended(), Arc::downgrade(self));
        tokio::spawn(async move {
            ended.await;
            search.upgrade().inspect(|search| search.publish());
        });
        found.repls.push((lead.from, Arc::new(repl)));
    }

    async fn follow_builds(&self, host: &Arc<Repl>, effort: Effort) {
        let Some(builds) = host.builds(effort == Effort::Thorough).await else { return };
        let mut found = self.found.lock();
        let Some((from, _)) = found.repls.iter().find(|(_, repl)| Arc::ptr_eq(repl, host)).cloned() else { return };
        let goes_on = |repl: &Repl| repl.build.as_ref().is_none_or(|build| builds.iter().any(|it| build.follow(it)));
        found.repls.retain(|(other, repl)| *other != from || goes_on(repl));
        for build in builds {
            // A JVM with two nREPL servers lists its builds at both.
            let name = self.name(&host.folder, &format!("cljs:{}", build.name));
            if found.repls.iter().all(|(_, repl)| repl.name != name || !repl.is_alive()) {
                let repl = Arc::new(host.for_build(name, build));
                found.repls.push((from.clone(), repl.clone()));
                // The first job compiles the code for all, which a look-up would not wait for.
                tokio::spawn(async move { repl.build_status().await.map(drop) });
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
