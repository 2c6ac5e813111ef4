//! What a load did, in words.

use super::classpath::Classpath;
use super::plan::{Role, Step};
use crate::repl::{Files, Repl, Transcript};
use serde::Deserialize;
use std::collections::HashSet;
use std::path::{Path, PathBuf};

/// How many names a line lists.
const LISTED: usize = 20;

pub struct Loaded {
    /// Empty when there was nothing to do.
    pub text: String,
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
}

/// What pillion.reload.load says of one file, besides its failures.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Effects {
    pub reset: Vec<String>,
    pub removed: Vec<String>,
    pub kept: Vec<String>,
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
    pub redefined: Vec<String>,
    pub sound: Vec<String>,
    pub shadowed: Vec<String>,
    /// Those that only code requires, which would then get a copy that differs.
    pub left_to_copy: Vec<String>,
    pub copy_differs: bool,
    pub refused: Vec<PathBuf>,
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
        self.effects.kept.extend(effects.kept);
        self.effects.spared.extend(effects.spared);
    }

    pub fn finish(self, repl: &Repl) -> Loaded {
        let (ok, is_broken) = (self.is_ok(), !self.failures.is_empty());
        let lists = [
            ("Loaded", &self.loaded),
            ("Loaded the changes in", &self.changed),
            ("Updated what depends on that in", &self.updated),
            ("Removed, as they left the file:", &self.effects.removed),
            ("State was reset:", &self.effects.reset),
            ("State was kept, though its `def` may have changed (load_namespace resets it):", &self.effects.spared),
            ("Kept, though defined only at the REPL:", &self.effects.kept),
            ("Not as on disk, since redefined at the REPL (load_namespace undoes that):", &self.redefined),
            ("Not reloaded, as their metadata forbids it:", &self.frozen),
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
        let faults = self.failures.into_iter().chain(self.refusals).take(LISTED / 2);
        let text = Vec::from_iter(faults.chain(self.remarks).chain(lists).chain(copy).chain(output)).join("\n");
        Loaded { text, ok, is_broken, refused: self.refused, copy_differs: self.copy_differs, sound: self.sound }
    }
}
