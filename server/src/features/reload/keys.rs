//! A form's key stands for all that its evaluation depends on. A form is due when the REPL lacks its key.

use super::code::{Code, FormId, Reached, Running, digest};
use pillion_analysis::forms::{Effect, Kind, Use};
use rustc_hash::FxHashMap;

/// By a form's digest, how often it was evaluated with no change to call for that. What holds on to it must follow.
pub type Salts = FxHashMap<u64, u32>;

pub struct Keys<'c> {
    code: &'c Code,
    salts: &'c Salts,
    keys: FxHashMap<FormId, u64>,
    /// By the file from which it is seen.
    depths: FxHashMap<(usize, FormId, Running), u64>,
    /// Whether calls go straight to functions, and not through their vars.
    is_linked: bool,
}

impl<'c> Keys<'c> {
    pub fn new(code: &'c Code, salts: &'c Salts, is_linked: bool) -> Self {
        Self { code, salts, keys: FxHashMap::default(), depths: FxHashMap::default(), is_linked }
    }

    pub fn of_unit(&mut self, unit: usize) -> Vec<u64> {
        // Without this a long chain of values would be followed by recursion.
        for &earlier in &self.code.closure(unit).units {
            self.code.forms(earlier).for_each(|(id, _)| _ = self.key(id));
        }
        self.code.forms(unit).map(|(id, _)| self.key(id)).collect()
    }

    /// Of the form alone.
    fn own(&self, id: FormId) -> u64 {
        let form = self.code.form(id);
        digest((form.digest, self.salts.get(&form.digest)))
    }

    /// Of all that running a form may run.
    fn depth(&mut self, from: usize, id: FormId, running: Running) -> u64 {
        if let Some(known) = self.depths.get(&(from, id, running)) {
            return *known;
        }
        let run = self.code.reach([id], (running, Some(self.code.closure(from))), &mut Reached::default());
        let sum = run.into_iter().fold(0, |sum: u64, id| sum.wrapping_add(self.own(id)));
        *self.depths.entry((from, id, running)).or_insert(sum)
    }

    fn key(&mut self, id: FormId) -> u64 {
        if let Some(known) = self.keys.get(&id) {
            return *known;
        }
        // What a form that leads back to this one goes by.
        self.keys.insert(id, self.own(id));
        let (code, form) = (self.code, self.code.form(id));
        let within = code.closure(id.0);
        let mut parts = vec![self.own(id), u64::from(form.is_unresolved)];
        for used in form.uses.iter().filter(|used| used.now || used.later || used.held || used.altered) {
            for target in code.targets(used, Some(within)).filter(|target| *target != id) {
                parts.push(digest((&used.name, self.compiled(id, used, target))));
            }
        }
        // A server that was given `#'handler` must not be started again, while a mere value is worked out again.
        let has_held = form.runs_code && form.uses.iter().any(|used| used.held);
        let with_held = has_held && code.effect_of_loading(id) == Effect::None;
        for target in code.taken(form, with_held).flat_map(|used| code.targets(used, Some(within))) {
            let is_run = form.runs_code || form.is_opaque;
            parts.push(if is_run { self.depth(id.0, target, Running::Anything) } else { self.key(target) });
        }
        // Forms that define one name are layers, of which none can be changed alone.
        let layers = form.defines.iter().flat_map(|name| code.definers(name)).filter(|other| other.0 == id.0);
        for &layer in layers.filter(|other| **other != id) {
            parts.push(if layer < id { self.key(layer) } else { self.own(layer) });
        }
        // A failed assertion gives its line from the compiled code.
        let line = (!form.tests.is_empty() && form.kind == Kind::Code).then(|| code.units[id.0].places[id.1].line);
        let strangers = (form.kind == Kind::Code).then_some(&form.strangers);
        let key = digest((parts, line, strangers));
        self.keys.insert(id, key);
        key
    }

    /// What the compiled code of the form `id` has of `target`, besides its var.
    fn compiled(&mut self, id: FormId, used: &Use, target: FormId) -> u64 {
        let (code, form) = (self.code, self.code.form(target));
        let is_type = form.kind == Kind::Type && (used.is_class() || form.is_compiled_in);
        let is_table = code.form(id).registers.iter().any(|it| it.table == used.name);
        if is_type || used.altered || (self.is_linked && !is_table) {
            return self.key(target);
        }
        if form.is_compiled_in && code.form(id).kind != Kind::Namespace {
            return self.depth(id.0, target, Running::Macro);
        }
        // A hint on what a function returns is compiled into its callers.
        let hinted = form.uses.iter().filter(|used| used.is_class() && form.signature != 0);
        let classes = Vec::from_iter(hinted.flat_map(|used| code.targets(used, Some(code.closure(target.0)))));
        digest((form.signature, Vec::from_iter(classes.into_iter().map(|class| self.key(class)))))
    }
}
