//! Which tests a change matters to. A trial's print stands for all that its result depends on.

use crate::features::reload::{Code, FormId, Keys, Reached, Running, digest};
use pillion_analysis::forms::{Effect, Kind};
use rustc_hash::FxHashMap;
use std::collections::BTreeSet;

/// Something that can pass or fail by itself.
pub struct Trial {
    /// The file that is required for it.
    pub root: usize,
    pub what: What,
    pub print: u64,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum What {
    /// That this file loads.
    Load(std::path::PathBuf),
    /// By its full name.
    Test(String),
    /// All the tests of a namespace in which they cannot be told apart.
    Namespace(String),
}

/// The forms that all of a namespace's tests depend on, and the strongest effect among them.
type Surroundings = (u64, Effect);

pub struct Printer<'c> {
    code: &'c Code,
    /// Of the files that are not code.
    outside: u64,
    /// By file, the forms whose evaluation may leave traces beyond their own vars.
    acting: FxHashMap<usize, Vec<FormId>>,
}

/// The forms of a namespace, from all its files.
fn forms_of(code: &Code, root: usize) -> impl Iterator<Item = FormId> {
    let parts = code.files_of(&code.units[root].ns).iter().copied().filter(move |unit| *unit != root);
    [root].into_iter().chain(parts).flat_map(|unit| code.forms(unit).map(|(id, _)| id))
}

/// What runs with any test of the namespace: its fixtures, and the methods that libraries may call.
pub fn always_run(code: &Code, root: usize) -> Vec<FormId> {
    let fixtures = forms_of(code, root).filter(|id| code.form(*id).kind == Kind::Fixture);
    let foreign = code.tables().filter(|(table, _)| code.definers(table).is_empty()).flat_map(|(_, forms)| forms);
    fixtures.chain(foreign.copied().filter(|(unit, _)| code.closure(root).has(*unit))).collect()
}

/// The namespace's tests, each with the forms that it starts from.
pub fn tests_in(code: &Code, root: usize) -> Vec<(What, Vec<FormId>)> {
    let ns = &code.units[root].ns;
    let has_hook = !code.definers(&format!("{ns}/test-ns-hook")).is_empty();
    // A macro that could not be followed may make tests.
    let may_hide_tests = |id: FormId| code.form(id).is_opaque && code.form(id).kind == Kind::Other;
    if has_hook || forms_of(code, root).any(may_hide_tests) {
        return vec![(What::Namespace(ns.clone()), forms_of(code, root).collect())];
    }
    let names = BTreeSet::from_iter(forms_of(code, root).flat_map(|id| &code.form(id).tests));
    let own =
        |name: &String| Vec::from_iter(code.definers(name).iter().copied().filter(|id| code.closure(root).has(id.0)));
    names.into_iter().map(|name| (What::Test(name.clone()), own(name))).collect()
}

impl<'c> Printer<'c> {
    pub fn new(code: &'c Code, outside: u64) -> Self {
        Self { code, outside, acting: FxHashMap::default() }
    }

    /// The tests of `tested`, and the loads of all that they and `loaded` need.
    pub fn trials(&mut self, tested: &[usize], loaded: &[usize]) -> Vec<Trial> {
        let (code, salts, mut seen) = (self.code, Default::default(), BTreeSet::new());
        let (mut keys, mut trials) = (Keys::new(code, &salts, false), Vec::new());
        for &root in tested.iter().chain(loaded) {
            for &unit in code.closure(root).units.iter().filter(|unit| seen.insert(**unit)) {
                let own = (code.units[unit].digest, keys.of_unit(unit));
                let around = self.surroundings(unit);
                let print = self.finish(digest(own), around);
                trials.push(Trial { root, what: What::Load(code.units[unit].path.clone()), print });
            }
        }
        for &root in tested {
            let (shared, always) = (self.surroundings(root), always_run(code, root));
            for (what, start) in tests_in(code, root) {
                let (own, effect) = self.of_all_run(start.into_iter().chain(always.iter().copied()));
                trials.push(Trial { root, what, print: self.finish(own, (shared.0, shared.1.max(effect))) });
            }
        }
        trials
    }

    /// Widens a print to all that code with this effect may get at.
    fn finish(&self, own: u64, (around, effect): Surroundings) -> u64 {
        let all_code = (effect == Effect::Dynamic).then(|| Vec::from_iter(self.code.units.iter().map(|it| it.digest)));
        digest((own, around, (effect >= Effect::Outside).then_some(self.outside), all_code))
    }

    fn of_all_run(&self, start: impl Iterator<Item = FormId>) -> Surroundings {
        let mut run = self.code.reach(start, (Running::Anything, None), &mut Reached::default());
        run.sort_unstable();
        let forms = || run.iter().map(|id| self.code.form(*id));
        let effect = forms().flat_map(|form| &form.uses).map(|used| self.code.effect(used)).max();
        (digest(Vec::from_iter(forms().map(|form| form.digest))), effect.unwrap_or_default())
    }

    fn surroundings(&mut self, unit: usize) -> Surroundings {
        let (code, mut acting, mut requires) = (self.code, Vec::new(), Vec::new());
        for &needed in &code.closure(unit).units {
            let acts = |id: &FormId| code.form(*id).is_opaque || code.effect_of_loading(*id) != Effect::None;
            let forms = self
                .acting
                .entry(needed)
                .or_insert_with(|| code.forms(needed).map(|(id, _)| id).filter(acts).collect());
            acting.extend_from_slice(forms);
            requires.extend(code.units[needed].requires().map(|ns| (ns, code.files_of(ns).len())));
        }
        let (run, effect) = self.of_all_run(acting.into_iter());
        // A library may look at resources while it loads.
        let has_library = requires.iter().any(|(ns, files)| *files == 0 && !ns.starts_with("clojure."));
        (digest((run, requires)), effect.max(if has_library { Effect::Library } else { Effect::None }))
    }
}

/// The definitions that are new in `files` since `before`, and that none of the forms `run` leads to.
pub fn uncovered(code: &Code, before: &Code, files: &[usize], run: Vec<FormId>) -> Vec<String> {
    let mut covered = Reached::default();
    code.reach(run, (Running::Anything, None), &mut covered);
    // A statement such as `(register! :a f)` leads to `f` those who use what it fills.
    let shared = |forms: &Reached| {
        let uses = forms.iter().flat_map(|id| &code.form(*id).uses);
        let is_value = |name: &str| code.definers(name).iter().any(|id| code.form(*id).kind == Kind::Other);
        let stores = uses.filter(|used| code.is_of_library(used) || is_value(&used.name));
        BTreeSet::from_iter(stores.map(|used| if code.is_of_library(used) { used.namespace() } else { &used.name }))
    };
    let (used, mut names) = (shared(&covered), Vec::new());
    let statements = (0..code.units.len()).flat_map(|unit| code.forms(unit)).filter(|(_, form)| form.is_statement());
    for (id, _) in statements {
        let mut run = Reached::default();
        code.reach([id], (Running::Anything, None), &mut run);
        if !shared(&run).is_disjoint(&used) {
            covered.extend(run);
        }
    }
    for &unit in files {
        let old = before
            .at(&code.units[unit].path)
            .map_or_default(|old| Vec::from_iter(before.forms(old).map(|(_, it)| it.digest)));
        let new = code.forms(unit).filter(|(id, form)| !old.contains(&form.digest) && !covered.contains(id));
        let named = new.filter_map(|(_, form)| form.defines.first().or(form.registers.first().map(|it| &it.table)));
        names.extend(named.map(|name| format!("`{}`", name.split_once('/').map_or(&**name, |(_, short)| short))));
    }
    names.dedup();
    names
}
