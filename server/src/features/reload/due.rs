//! Which forms of one file to evaluate, and what to take away that has left it.

use super::code::{Code, FormId};
use super::stamp::Stamp;
use super::survey::{Drift, Standing};
use pillion_analysis::forms::{Effect, Kind, TopForm};
use serde::Serialize;
use std::collections::BTreeSet;

/// What the caller wants of a file, beyond that its changes are loaded.
#[derive(Clone, Copy, PartialEq)]
pub enum Demand {
    Changes,
    /// What was redefined at the REPL is to be as on disk too.
    Faithful,
    Whole,
}

/// A file of a namespace that the JVM has.
pub struct Reloading<'a> {
    pub code: &'a Code,
    pub unit: usize,
    pub standing: &'a Standing,
    pub demand: Demand,
}

/// A form as pillion.reload.load takes it.
#[derive(Serialize)]
#[serde(rename_all = "kebab-case")]
pub struct Written<'a> {
    text: &'a str,
    line: usize,
    column: usize,
    defines: Vec<&'a str>,
    declares: &'a [String],
    /// The vars that it names and that a fresh JVM would not have yet.
    hidden: Vec<&'a str>,
    reopens: bool,
    is_gentle: bool,
    is_once: bool,
}

impl<'a> Reloading<'a> {
    /// Its entries in multimethods and protocols that no form gives any more.
    pub fn lost_entries(&self) -> Vec<&'a (String, u64)> {
        let given = || self.code.forms(self.unit).flat_map(|(_, form)| &form.registers);
        let old = self.standing.stamp.iter().flat_map(|stamp| &stamp.entries);
        old.filter(|(table, entry)| !given().any(|it| it.table == *table && it.entry == *entry)).collect()
    }

    /// Whether evaluating it a second time might fill or start something twice.
    pub fn is_risky(&self, id: FormId) -> bool {
        let acts = || matches!(self.code.effect_of_loading(id), Effect::Mutates | Effect::Outside);
        self.standing.stamp.is_none() && self.demand != Demand::Whole && self.code.form(id).is_statement() && acts()
    }

    /// The forms to evaluate whatever their keys say.
    pub fn forced(&self) -> Vec<FormId> {
        let (Standing { drift, vars, touched, stamp, .. }, lost) = (self.standing, self.lost_entries());
        let is_faithful = self.demand == Demand::Faithful;
        let has_drifted = |name: &str| {
            let matters = |drift: Drift| is_faithful || (*touched && drift == Drift::Reloaded);
            drift.iter().any(|(other, drift)| other == name && matters(*drift))
        };
        let is_absent = |name: &str| {
            let is_own = name.split_once('/').is_some_and(|(ns, _)| ns == self.code.units[self.unit].ns);
            is_own && vars.as_ref().is_some_and(|vars| !vars.iter().any(|(other, _)| other == name))
        };
        let is_forced = |form: &TopForm| match stamp {
            Some(stamp) if self.demand != Demand::Whole => {
                let was_there = stamp.lines.contains_key(&form.digest);
                let is_sure = !form.is_conditional && !form.is_opaque;
                // Only by giving the others again can the JVM tell which entries are the lost ones.
                let is_sibling = form.registers.iter().any(|it| lost.iter().any(|(table, _)| *table == it.table));
                was_there && (is_sibling || form.vars().any(|name| has_drifted(name) || (is_sure && is_absent(name))))
            }
            _ => true,
        };
        let forms = self.code.forms(self.unit);
        forms.filter(|(id, form)| is_forced(form) && !self.is_risky(*id)).map(|(id, _)| id).collect()
    }

    /// Whether the form is among those that set the scene, which are evaluated along with any other.
    pub fn is_scenery(form: &TopForm) -> bool {
        matches!(form.kind, Kind::Namespace | Kind::Setting | Kind::Fixture)
    }

    pub fn written(&self, id: FormId) -> Written<'a> {
        let (file, form) = (&self.code.units[self.unit], self.code.form(id));
        let (text, (earlier, later)) = (&file.text[form.span.clone()], file.forms.split_at(id.1 + 1));
        let is_known = self.standing.loaded && !earlier.iter().any(|form| form.is_opaque);
        let is_named = |name: &&str| name.split_once('/').is_some_and(|(_, short)| text.contains(short));
        let exists = |name: &&str| earlier.iter().any(|it| it.defines.iter().chain(&it.declares).any(|it| it == name));
        let hidden = later.iter().filter(|_| is_known).flat_map(TopForm::vars).filter(is_named);
        let may_be_as_loaded = self.standing.stamp.as_ref().is_none_or(|stamp| stamp.lines.contains_key(&form.digest));
        Written {
            text,
            line: file.places[id.1].line,
            column: file.places[id.1].column,
            defines: form.vars().collect(),
            declares: &form.declares,
            hidden: Vec::from_iter(BTreeSet::from_iter(hidden.filter(|name| !exists(name)))),
            reopens: form.kind == Kind::Namespace && !earlier[..id.1].iter().any(|it| it.kind == Kind::Namespace),
            is_gentle: self.standing.loaded && may_be_as_loaded && self.demand != Demand::Whole && !form.is_unresolved,
            is_once: form.is_once,
        }
    }

    /// The vars that the JVM has from this file, and that no file defines any more.
    pub fn departed(&self) -> BTreeSet<&'a str> {
        let file = &self.code.units[self.unit];
        // What a macro defines unseen cannot be told from what has left.
        let is_all_seen = !file.forms.iter().any(|form| form.is_opaque && form.kind == Kind::Other);
        let from_file = self.standing.vars.iter().flatten().filter(|(_, is_from_file)| *is_from_file && is_all_seen);
        let stamped = self.standing.stamp.iter().flat_map(|stamp| &stamp.vars);
        let only_declared = |name: &String| file.forms.iter().any(|form| form.declares.contains(name));
        let had = from_file.map(|(name, _)| name).filter(|name| !only_declared(name)).chain(stamped);
        had.map(String::as_str).filter(|name| self.code.definers(name).is_empty()).collect()
    }

    /// By how many lines each var has moved whose form is not `due`.
    pub fn moved(&self, old: &Stamp, due: &[FormId]) -> Vec<(&'a str, isize)> {
        let places = &self.code.units[self.unit].places;
        let left = self.code.forms(self.unit).filter(|(id, _)| !due.contains(id));
        let shifted = left.filter_map(|(id, form)| {
            Some((form, places[id.1].line.cast_signed() - old.lines.get(&form.digest)?.cast_signed()))
        });
        shifted.filter(|(_, by)| *by != 0).flat_map(|(form, by)| form.vars().map(move |name| (name, by))).collect()
    }
}
