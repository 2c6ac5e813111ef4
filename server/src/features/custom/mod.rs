//! The person's own tools: functions in a REPL whose vars carry `:pillion/tool`. This file keeps their list fresh.

/// A script that can call data.cljc's function as `data`.
macro_rules! script_with_data {
    ($file:literal) => {
        Script::new(concat!("(let [data\n", include_str!("data.cljc"), "]\n", include_str!($file), ")"))
    };
}

mod catalog;
mod definition;
mod input;
mod run;

pub use definition::CustomTool;

use crate::features::listing::Listing;
use crate::repl::{Repl, Repls, Script, Wanted};
use crate::workspace::agents::Caller;
use crate::workspace::mode::Mode;
use anyhow::{Result, bail};
use catalog::Catalog;
use definition::Marked;
use futures::future::join_all;
use parking_lot::Mutex;
use serde_json::json;
use std::sync::Arc;
use std::time::{Duration, Instant};
use tokio::sync::{Notify, watch};

static MARKED: Script = script_with_data!("marked.cljc");

pub const NARROW: &str = "Ask the tool for less at a time.";
/// Nothing in a REPL announces a `def`, so it is asked this often while a client wants to be told.
const LOOK_EVERY: Duration = Duration::from_secs(1);
/// Where looking is slow, it takes at most one part in this many of the REPL's time.
const LOOK_SHARE: u32 = 10;
/// A REPL that is silent for longer keeps the tools that it had.
const PATIENCE: Duration = Duration::from_secs(10);

/// The marked vars of each REPL.
type Seen = Vec<(Arc<Repl>, Vec<Marked>)>;

pub struct CustomTools {
    repls: Arc<Repls>,
    /// Whether a name is that of a built-in tool.
    is_taken: fn(&str) -> bool,
    mode: watch::Receiver<Mode>,
    /// Locked for the whole of a look, so that an older one never overwrites a newer.
    seen: tokio::sync::Mutex<Seen>,
    catalog: Mutex<Catalog>,
    changes: watch::Sender<()>,
    code_has_run: Notify,
}

impl CustomTools {
    pub fn start(repls: Arc<Repls>, mode: watch::Receiver<Mode>, is_taken: fn(&str) -> bool) -> Arc<Self> {
        let (seen, catalog, changes, code_has_run) = Default::default();
        let tools = Arc::new(Self { repls, is_taken, mode, seen, catalog, changes, code_has_run });
        tokio::spawn(tools.clone().keep_looking());
        tools
    }

    /// The tools as they are now, or outside `dev` as they were last seen.
    pub async fn list(&self) -> Vec<Listing> {
        self.look(None).await;
        self.known()
    }

    pub fn known(&self) -> Vec<Listing> {
        self.catalog.lock().listings()
    }

    pub fn listing(&self, name: &str) -> Option<Listing> {
        self.catalog.lock().tools.get(name).map(|tool| tool.listing.clone())
    }

    pub fn changes(&self) -> watch::Receiver<()> {
        self.changes.subscribe()
    }

    /// An agent may just have defined a tool.
    pub fn code_has_run(&self) {
        self.code_has_run.notify_one();
    }

    /// The tool as it is defined now. It is an error when a var asks for the name and cannot have it.
    pub async fn find(&self, name: &str, caller: &Caller) -> Result<Option<CustomTool>> {
        if self.repls.launch_note().is_some() {
            self.repls.pick(Wanted::default(), caller).await?;
        }
        let looking = async {
            // A known tool is nearly always where it was, and a large app has a thousand other namespaces.
            let home = || self.catalog.lock().tools.get(name).map(|tool| tool.ns.clone());
            if let Some(home) = home() {
                self.look(Some(&home)).await;
            }
            if home().is_none() {
                self.look(None).await;
            }
        };
        if caller.cancel.run_until_cancelled(looking).await.is_none() {
            bail!("cancelled. Nothing was run.");
        }
        let catalog = self.catalog.lock();
        match (catalog.tools.get(name), catalog.rejected.iter().find(|rejected| rejected.name == name)) {
            (None, Some(rejected)) => bail!("{rejected}"),
            (tool, _) => Ok(tool.cloned()),
        }
    }

    async fn keep_looking(self: Arc<Self>) {
        let (mut mode, mut pause) = (self.mode.clone(), LOOK_EVERY);
        while mode.wait_for(|mode| *mode == Mode::Dev).await.is_ok() {
            tokio::select! {
                () = self.code_has_run.notified() => {}
                () = tokio::time::sleep(pause) => {}
            }
            if self.changes.receiver_count() > 0 {
                let started = Instant::now();
                self.look(None).await;
                let rest = (started.elapsed() * LOOK_SHARE).min(PATIENCE);
                pause = LOOK_EVERY.max(rest);
                // A run of quick evaluations gets one look, not one each.
                tokio::time::sleep(rest.min(LOOK_EVERY)).await;
            }
        }
    }

    /// Asks each REPL about one namespace, or all.
    async fn look(&self, only: Option<&str>) {
        if *self.mode.borrow() != Mode::Dev {
            return;
        }
        let mut seen = self.seen.lock().await;
        let repls = self.repls.running().await.into_iter().filter(|repl| repl.runs_scripts());
        let now = join_all(repls.map(|repl| async {
            let before = seen.iter().find(|(other, _)| Arc::ptr_eq(other, &repl)).map(|(_, vars)| vars.clone());
            let only = only.filter(|_| before.is_some());
            let mut vars = before.unwrap_or_default();
            if let Some(found) = ask(&repl, only).await {
                vars.retain(|marked| only.is_some_and(|ns| marked.ns != ns));
                vars.extend(found);
                vars.sort_by_cached_key(Marked::var);
            }
            (repl, vars)
        }));
        *seen = now.await;
        self.publish(Catalog::of(&seen, self.is_taken));
    }

    fn publish(&self, new: Catalog) {
        let mut catalog = self.catalog.lock();
        for rejected in new.rejected.iter().filter(|rejected| !catalog.rejected.contains(rejected)) {
            self.repls.output.add_outside("pillion", "custom tools", &rejected.to_string());
            log::warn!("{rejected}");
        }
        if new.listings() != catalog.listings() {
            self.changes.send_replace(());
        }
        *catalog = new;
    }
}

async fn ask(repl: &Repl, only: Option<&str>) -> Option<Vec<Marked>> {
    repl.query_promptly(&MARKED, json!({"only": only}), PATIENCE).await.ok()
}
