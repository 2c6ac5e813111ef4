//! What a JVM is known to have of one file. The JVM keeps it, in pillion.reload.ledger.

use super::code::{Code, digest};
use super::keys::Salts;
use pillion_analysis::forms::Kind;
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};

/// Keys that another version of the server worked out may mean something else.
const FORMAT: &str = concat!(env!("CARGO_PKG_VERSION"), "/1");

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Stamp {
    pub format: String,
    /// Of the file's text.
    pub text: u64,
    /// Of all that its keys were worked out from. While that stays, so do they.
    pub around: u64,
    /// The forms whose effect is in place.
    pub keys: BTreeSet<u64>,
    /// By a form's digest, the line that it had.
    pub lines: BTreeMap<u64, usize>,
    /// Of the forms that give the namespace its aliases, refers and imports.
    pub links: u64,
    pub vars: BTreeSet<String>,
    /// What it has put into multimethods and protocols.
    pub entries: BTreeSet<(String, u64)>,
}

pub fn around(code: &Code, unit: usize, salts: &Salts) -> u64 {
    let texts = code.closure(unit).units.iter().map(|unit| code.units[*unit].digest);
    digest((Vec::from_iter(texts), salts.values().sum::<u32>()))
}

impl Stamp {
    pub fn of(code: &Code, unit: usize, keys: &[u64], salts: &Salts) -> Self {
        let file = &code.units[unit];
        let links = file.forms.iter().filter(|form| matches!(form.kind, Kind::Namespace | Kind::Setting));
        let entries = file.forms.iter().flat_map(|form| &form.registers);
        Self {
            format: FORMAT.to_owned(),
            text: file.digest,
            around: around(code, unit, salts),
            keys: keys.iter().copied().collect(),
            lines: file.forms.iter().zip(&file.places).map(|(form, place)| (form.digest, place.line)).collect(),
            links: digest(Vec::from_iter(links.map(|form| form.digest))),
            vars: file.forms.iter().flat_map(|form| form.vars()).map(str::to_owned).collect(),
            entries: entries.map(|it| (it.table.clone(), it.entry)).collect(),
        }
    }

    pub fn read(text: &str) -> Option<Self> {
        serde_json::from_str(text).ok().filter(|stamp: &Self| stamp.format == FORMAT)
    }

    pub fn write(&self) -> String {
        serde_json::to_string(self).unwrap_or_default()
    }

    /// When the JVM may have any mix of the two, as after a failed load, only what both have is sure.
    pub fn mixed_with(&self, attempted: &Self) -> Self {
        let mut mixed = Self { text: 0, around: 0, keys: &self.keys & &attempted.keys, ..self.clone() };
        mixed.links = if self.links == attempted.links { self.links } else { 0 };
        mixed.vars.extend(attempted.vars.iter().cloned());
        mixed.entries.extend(attempted.entries.iter().cloned());
        mixed
    }
}
