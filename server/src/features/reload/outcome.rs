//! What a load did, in words.

use crate::repl::Transcript;
use serde::Deserialize;

/// How many names a line lists.
const LISTED: usize = 20;

pub struct Loaded {
    /// Empty when there was nothing to do.
    pub text: String,
    pub ok: bool,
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

    pub fn absorb(&mut self, effects: Effects) {
        self.effects.reset.extend(effects.reset);
        self.effects.removed.extend(effects.removed);
        self.effects.kept.extend(effects.kept);
        self.effects.spared.extend(effects.spared);
    }

    pub fn finish(self) -> Loaded {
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
        ];
        let line = |(lead, names): (&str, &Vec<String>)| {
            let more = if names.len() > LISTED { format!(" and {} more", names.len() - LISTED) } else { String::new() };
            format!("{lead} {}{more}.", names[..names.len().min(LISTED)].join(", "))
        };
        let (ok, output) = (self.failures.is_empty(), self.transcript.render_within(3_000));
        let output = Some(output.trim_end().to_owned()).filter(|output| !output.is_empty());
        let lists = lists.into_iter().filter(|(_, names)| !names.is_empty()).map(line);
        let lines = self.failures.into_iter().take(LISTED / 2).chain(self.remarks).chain(lists).chain(output);
        Loaded { text: Vec::from_iter(lines).join("\n"), ok, sound: self.sound }
    }
}
