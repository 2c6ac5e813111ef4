//! The files that one JVM can load, as a graph of top-level forms: what each leads to, and in what order they load.

use super::unit::Unit;
use pillion_analysis::forms::{Effect, Kind, TopForm, Use, is_known_library};
use rustc_hash::{FxHashMap, FxHashSet};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

/// A file and a form of it, by their indices.
pub type FormId = (usize, usize);
pub type Reached = FxHashSet<FormId>;

pub fn digest(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

/// The files that a fresh JVM loads for some roots.
#[derive(Default)]
pub struct Closure {
    /// In the order in which their loads end.
    pub units: Vec<usize>,
    ranks: FxHashMap<usize, usize>,
}

impl Closure {
    pub fn has(&self, unit: usize) -> bool {
        self.ranks.contains_key(&unit)
    }

    /// What sorts forms in the order of their evaluation.
    pub fn rank(&self, (unit, form): FormId) -> (usize, usize) {
        (self.ranks.get(&unit).copied().unwrap_or(usize::MAX), form)
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Running {
    /// A macro, which runs its own code and not that of its templates.
    Macro,
    Anything,
}

#[derive(Default)]
pub struct Code {
    pub units: Vec<Arc<Unit>>,
    /// Whether reading data may call the project's code.
    has_data_readers: bool,
    by_path: FxHashMap<PathBuf, usize>,
    /// The file with the `ns` form, then its parts.
    by_ns: FxHashMap<String, Vec<usize>>,
    definers: FxHashMap<String, Vec<FormId>>,
    /// By multimethod or protocol.
    registrars: FxHashMap<String, Vec<FormId>>,
    closures: Vec<OnceLock<Closure>>,
}

impl Code {
    /// The first `found` of the `units` are those that `require` may find.
    pub(super) fn new(units: Vec<Arc<Unit>>, found: usize, has_data_readers: bool) -> Self {
        let mut code = Self { has_data_readers, ..Self::default() };
        for (index, unit) in units.iter().enumerate() {
            code.by_path.insert(unit.path.clone(), index);
            code.closures.push(OnceLock::new());
            if index < found {
                code.by_ns.entry(unit.ns.clone()).or_default().push(index);
            }
            for (number, form) in unit.forms.iter().enumerate() {
                let add = |table: &mut FxHashMap<String, Vec<FormId>>, name: &String| {
                    let forms = table.entry(name.clone()).or_default();
                    forms.extend((forms.last() != Some(&(index, number))).then_some((index, number)));
                };
                form.defines.iter().for_each(|name| add(&mut code.definers, name));
                form.registers.iter().for_each(|it| add(&mut code.registrars, &it.table));
            }
        }
        Self { units, ..code }
    }

    pub fn form(&self, (unit, form): FormId) -> &TopForm {
        &self.units[unit].forms[form]
    }

    pub fn forms(&self, unit: usize) -> impl Iterator<Item = (FormId, &TopForm)> {
        self.units[unit].forms.iter().enumerate().map(move |(index, form)| ((unit, index), form))
    }

    pub fn at(&self, path: &Path) -> Option<usize> {
        self.by_path.get(path).copied()
    }

    /// The files of a namespace. None for a library's.
    pub fn files_of(&self, ns: &str) -> &[usize] {
        self.by_ns.get(ns).map_or(&[], Vec::as_slice)
    }

    /// In any file.
    pub fn definers(&self, name: &str) -> &[FormId] {
        self.definers.get(name).map_or(&[], Vec::as_slice)
    }

    /// Each multimethod and protocol that some file adds to, with the forms that do.
    pub fn tables(&self) -> impl Iterator<Item = (&str, &[FormId])> {
        self.registrars.iter().map(|(table, forms)| (table.as_str(), forms.as_slice()))
    }

    pub fn closure(&self, unit: usize) -> &Closure {
        self.closures[unit].get_or_init(|| self.closure_of([unit]))
    }

    pub fn closure_of(&self, roots: impl IntoIterator<Item = usize>) -> Closure {
        let (mut closure, mut begun) = (Closure::default(), FxHashSet::default());
        let mut pending = Vec::from_iter(roots.into_iter().map(|unit| (unit, false)));
        pending.reverse();
        while let Some((unit, is_done)) = pending.pop() {
            if is_done {
                closure.ranks.insert(unit, closure.units.len());
                closure.units.push(unit);
            } else if begun.insert(unit) {
                let file = &self.units[unit];
                let own = Some(file.ns.as_str()).filter(|ns| !file.has_ns_form || self.files_of(ns).contains(&unit));
                let needed = Vec::from_iter(file.requires().chain(own).flat_map(|ns| self.files_of(ns)));
                pending.push((unit, true));
                pending.extend(needed.into_iter().rev().map(|needed| (*needed, false)));
            }
        }
        closure
    }

    /// Whether the name is of no file here, and of no library whose ways analysis knows.
    pub fn is_of_library(&self, used: &Use) -> bool {
        !used.is_class() && !is_known_library(used.namespace()) && self.files_of(used.namespace()).is_empty()
    }

    pub fn effect(&self, used: &Use) -> Effect {
        match used.effect {
            _ if !self.definers(&used.name).is_empty() => Effect::None,
            Effect::Reads if self.has_data_readers => Effect::Dynamic,
            Effect::Reads => Effect::None,
            Effect::None if self.is_of_library(used) => Effect::Library,
            effect => effect,
        }
    }

    /// The forms that give `used` its meaning, among those `within` these files or else among all.
    pub fn targets<'c>(&'c self, used: &Use, within: Option<&'c Closure>) -> impl Iterator<Item = FormId> + use<'c> {
        self.definers(&used.name).iter().copied().filter(move |(unit, _)| within.is_none_or(|it| it.has(*unit)))
    }

    /// Adds to `reached` what running `start` may run, and gives the forms that are new there.
    pub fn reach(
        &self,
        start: impl IntoIterator<Item = FormId>,
        (running, within): (Running, Option<&Closure>),
        reached: &mut Reached,
    ) -> Vec<FormId> {
        let mut found = Vec::from_iter(start.into_iter().filter(|id| reached.insert(*id)));
        let mut next = 0;
        while let Some(form) = found.get(next).map(|id| self.form(*id)) {
            next += 1;
            let used = form.uses.iter().flat_map(|used| {
                let is_run = running == Running::Anything || used.now || used.later || used.held;
                self.targets(used, within).filter(move |id| is_run || self.form(*id).is_compiled_in)
            });
            let added = form.defines.iter().filter_map(|name| self.registrars.get(name)).flatten().copied();
            let added = added.filter(|(unit, _)| within.is_none_or(|it| it.has(*unit)));
            found.extend(used.chain(added).filter(|id| reached.insert(*id)));
        }
        found
    }

    /// The uses whose values a form takes while it is evaluated. Those in `#'x` count `with_held`.
    pub fn taken<'f>(&self, form: &'f TopForm, with_held: bool) -> impl Iterator<Item = &'f Use> + use<'f> {
        let is_table = |used: &Use| form.registers.iter().any(|it| it.table == used.name);
        let is_taken =
            move |used: &Use| used.now || (with_held && used.held) || (form.is_opaque && form.kind == Kind::Other);
        form.uses.iter().filter(move |used| is_taken(used) && !is_table(used) && !used.altered)
    }

    /// The macros, constants and protocols that a form is compiled with.
    pub fn compiled_with(&self, form: &TopForm, within: &Closure) -> Vec<FormId> {
        let named = form.uses.iter().filter(|used| (used.now || used.later) && form.kind != Kind::Namespace);
        let is_run = |id: &FormId| self.form(*id).is_compiled_in && self.form(*id).kind != Kind::Type;
        named.flat_map(|used| self.targets(used, Some(within))).filter(is_run).collect()
    }

    /// The strongest effect that evaluating a form may have, by itself or by what it calls.
    pub fn effect_of_loading(&self, id: FormId) -> Effect {
        let (form, within) = (self.form(id), self.closure(id.0));
        let called = self.taken(form, true).flat_map(|used| self.targets(used, Some(within)));
        let called = called.filter(|_| form.runs_code || form.is_opaque);
        let run = self.reach(called, (Running::Anything, Some(within)), &mut Reached::default());
        let uses = self.taken(form, false).chain(run.iter().flat_map(|id| &self.form(*id).uses));
        uses.map(|used| self.effect(used)).max().unwrap_or_default()
    }
}
