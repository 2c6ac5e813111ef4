//! What a load did, in words.

use super::classpath::Classpath;
use super::code::FormId;
use super::plan::{Role, Step};
use crate::repl::{Files, Repl, Transcript};
use serde::Deserialize;
use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

/// How many names a line lists.
const LISTED: usize = 20;

#[derive(Default)]
pub struct Loaded {
    /// Empty when there was nothing to do.
    pub text: String,
    /// The same without the errors.
    pub summary: String,
    /// Whether all that was asked for is loaded.
    pub ok: bool,
    /// Whether code failed to load, as against being refused.
    pub is_broken: bool,
    /// The files asked for that were kept out of the REPL.
    pub refused: Vec<PathBuf>,
    /// Whether the REPL has files of its own that are not as in the workspace.
    pub copy_differs: bool,
    /// The namespaces asked for that are known to be current, even if others failed.
    pub sound: Vec<String>,
    /// Whether all was as on disk already.
    pub is_idle: bool,
    /// Whether it was interrupted, or ran out of time.
    pub is_halted: bool,
    /// The rest is for the JVM alone. These files have had every form evaluated as it is now.
    pub current: Vec<PathBuf>,
    /// The files in which a form failed.
    pub broken: Vec<PathBuf>,
    /// By namespace, the file that `require` would load.
    pub found: HashMap<String, PathBuf>,
    /// When the JVM started.
    pub started: Option<SystemTime>,
}

/// What pillion.reload.load says of one file, besides its failures.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Effects {
    pub reset: Vec<String>,
    pub removed: Vec<String>,
    pub spared: Vec<String>,
}

#[derive(Default)]
pub struct Outcome {
    pub transcript: Transcript,
    pub loaded: Vec<String>,
    pub changed: Vec<String>,
    pub updated: Vec<String>,
    pub frozen: Vec<String>,
    pub held: Vec<String>,
    pub behind: Vec<String>,
    pub redefined: Vec<String>,
    pub sound: Vec<String>,
    pub shadowed: Vec<String>,
    /// Those that only code requires, which would then get a copy that differs.
    pub left_to_copy: Vec<String>,
    pub copy_differs: bool,
    pub refused: Vec<PathBuf>,
    pub evaluated: HashSet<FormId>,
    /// The places of the forms that may have run already, and were not run again.
    pub passed_over: Vec<String>,
    pub is_halted: bool,
    pub current: Vec<PathBuf>,
    pub broken: Vec<PathBuf>,
    pub found: HashMap<String, PathBuf>,
    pub started: Option<SystemTime>,
    refusals: Vec<String>,
    effects: Effects,
    remarks: Vec<String>,
    failures: Vec<String>,
}

impl Outcome {
    pub fn remark(&mut self, remark: String) {
        self.remarks.push(remark);
    }

    pub fn fail(&mut self, failure: String) {
        self.failures.push(format!("error: {failure}"));
    }

    pub fn refuse(&mut self, repl: &Repl, path: &Path, why: &str) {
        self.refused.push(path.to_owned());
        self.refusals.push(format!("{} was not loaded: {why}.", repl.workspace.display(path)));
    }

    /// Whether the step's file may be loaded. If not, that is said where it matters. `found` is what the REPL has instead.
    pub fn admit(&mut self, classpath: &Classpath, step: &Step, found: Option<&Path>) -> bool {
        let Some(why) = classpath.obstacle(&step.path, &step.ns, found) else { return true };
        match step.role {
            Role::Asked => self.refuse(classpath.repl, &step.path, &why),
            Role::Required => self.shadowed.push(classpath.repl.workspace.display(&step.path)),
            Role::Optional | Role::Dependent => {}
        }
        false
    }

    pub fn is_ok(&self) -> bool {
        self.failures.is_empty() && self.refused.is_empty()
    }

    pub fn absorb(&mut self, effects: Effects) {
        self.effects.reset.extend(effects.reset);
        self.effects.removed.extend(effects.removed);
        self.effects.spared.extend(effects.spared);
    }

    pub fn finish(self, repl: &Repl) -> Loaded {
        let (ok, is_broken) = (self.is_ok(), !self.failures.is_empty());
        let busy = [&self.loaded, &self.changed, &self.updated, &self.frozen, &self.remarks];
        let is_idle = ok && busy.iter().all(|names| names.is_empty());
        let lists = [
            ("Loaded", &self.loaded),
            ("Loaded the changes in", &self.changed),
            ("Updated what depends on that in", &self.updated),
            ("Removed, as they left the file:", &self.effects.removed),
            ("State was reset:", &self.effects.reset),
            ("State was kept, though it may be outdated (`reload_all` resets it):", &self.effects.spared),
            ("Not run, as they may have run already (`reload_all` runs them):", &self.passed_over),
            ("Not as on disk, since redefined at the REPL (load_namespace undoes that):", &self.redefined),
            ("Not reloaded, as their metadata forbids it:", &self.frozen),
            ("Not updated, as it is unknown which version is loaded (load_namespace does it):", &self.behind),
            ("Not loaded, as what they require failed:", &self.held),
            ("Not loaded, as the REPL's classpath does not have them:", &self.shadowed),
            ("Not sent, as nothing has required them yet, and the REPL's copy differs:", &self.left_to_copy),
        ];
        let line = |(lead, names): (&str, &Vec<String>)| {
            let mut seen = HashSet::new();
            let names = Vec::from_iter(names.iter().map(String::as_str).filter(|name| seen.insert(*name)));
            let more = if names.len() > LISTED { format!(" and {} more", names.len() - LISTED) } else { String::new() };
            format!("{lead} {}{more}.", names[..names.len().min(LISTED)].join(", "))
        };
        let output = Some(self.transcript.render_within(3_000).trim_end().to_owned()).filter(|text| !text.is_empty());
        let lists = lists.into_iter().filter(|(_, names)| !names.is_empty()).map(line);
        let copy = (repl.site.files == Files::Copied && repl.driver().is_jvm()).then(|| {
            let directory = repl.site.directory.display();
            format!("note: the REPL runs on a copy, in {directory}. It is sent the workspace's code, but no resources.")
        });
        let refusals = self.refusals.into_iter().take(LISTED / 2);
        let summary = Vec::from_iter(refusals.chain(self.remarks).chain(lists).chain(copy)).join("\n");
        let parts = self.failures.into_iter().take(LISTED / 2).chain([summary.clone()]).chain(output);
        let text = Vec::from_iter(parts.filter(|part| !part.is_empty())).join("\n");
        let Self { refused, copy_differs, sound, is_halted, current, broken, found, started, .. } = self;
        Loaded {
            text,
            summary,
            ok,
            is_broken,
            is_idle,
            refused,
            copy_differs,
            sound,
            is_halted,
            current,
            broken,
            found,
            started,
        }
    }
}
