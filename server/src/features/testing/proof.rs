//! Whether tests that are run in the live REPL give what they would in a fresh JVM, and leave the app alone.
//!
//! Analysis shows that loading the files only defines things, and what the tests reach. pillion.testing.audit then
//! checks that the REPL has just those definitions, and that none of them holds state. Each failure is a doubt, in words.

use super::files::Resources;
use crate::features::reload::{Closure, Code, FormId, Loaded, Reached, Running};
use crate::repl::{Repl, Script, script};
use pillion_analysis::forms::{Effect, Kind, TopForm, Use, is_known_library, is_preloaded, known_libraries};
use pillion_analysis::munge;
use serde_json::{Value, json};
use std::collections::{BTreeSet, HashSet};
use std::path::PathBuf;

static AUDIT: Script =
    script!("audit" in "reload/live", "reload/ledger", "reload/survey", "reload/names", "reload/load", "testing/audit");

/// Tables that any test may use without naming them.
const UNNAMED_TABLES: [&str; 2] = ["clojure.core/print-method", "clojure.test/assert-expr"];

type Doubt = String;

/// Some tests, and all that a fresh JVM would load for them.
pub struct Case<'c> {
    pub code: &'c Code,
    pub repl: &'c Repl,
    pub loaded: Closure,
    /// The forms that the tests start from.
    pub run: Vec<FormId>,
    /// The folders of tests that count as part of the classpath.
    pub folders: &'c [PathBuf],
}

/// What is left to check in the JVM.
pub struct Obligations {
    reached: Reached,
    /// The libraries whose functions the tests may call.
    called: BTreeSet<String>,
}

impl Case<'_> {
    fn forms(&self) -> impl Iterator<Item = (FormId, &TopForm)> {
        self.loaded.units.iter().flat_map(|unit| self.code.forms(*unit))
    }

    fn place(&self, (unit, form): FormId) -> String {
        let unit = &self.code.units[unit];
        format!("{}:{}", self.repl.workspace.display(&unit.path), unit.places[form].line)
    }

    /// The libraries that the `ns` forms require, in their order.
    pub fn libraries(&self) -> Vec<String> {
        let mut seen = HashSet::new();
        let required =
            self.forms().filter(|(_, form)| form.kind == Kind::Namespace).flat_map(|(_, form)| &form.requires);
        required.filter(|ns| self.code.files_of(ns).is_empty() && seen.insert(*ns)).cloned().collect()
    }

    /// A use that compiles only if something else has loaded its namespace first.
    pub fn unrequired(&self) -> Option<Doubt> {
        self.loaded.units.iter().find_map(|&unit| {
            let within = self.code.closure(unit);
            let required =
                HashSet::<&str>::from_iter(within.units.iter().flat_map(|it| self.code.units[*it].requires()));
            let is_missing = |used: &&Use| match self.code.definers(&used.name) {
                _ if !used.now && !used.later && !used.held => false,
                [] if !self.code.files_of(used.namespace()).is_empty() => {
                    !within.has(self.code.files_of(used.namespace())[0])
                }
                [] => used.written && !is_preloaded(used.namespace()) && !required.contains(used.namespace()),
                _ => self.code.targets(used, Some(within)).next().is_none(),
            };
            self.code.forms(unit).find_map(|(id, form)| {
                let used = form.uses.iter().find(is_missing)?;
                Some(format!("{} uses {} without requiring it", self.place(id), used.name))
            })
        })
    }

    pub fn analyse(&self) -> Result<Obligations, Doubt> {
        self.loaded.units.iter().try_for_each(|unit| self.check_file(*unit))?;
        let mut entries = HashSet::new();
        for (id, form) in self.forms() {
            let is_repeated = !form.registers.iter().all(|it| entries.insert(it));
            self.check_form(form, is_repeated).map_err(|what| format!("{} {what}", self.place(id)))?;
        }
        self.unrequired().map_or(Ok(()), Err)?;
        let mut reached = self.check_loading()?;
        let mut called = BTreeSet::new();
        let run =
            self.code.reach(self.run.iter().copied(), (Running::Anything, Some(&self.loaded)), &mut Reached::default());
        for (id, used) in run.iter().flat_map(|id| self.code.form(*id).uses.iter().map(move |used| (*id, used))) {
            match self.code.effect(used) {
                Effect::Shared | Effect::Dynamic => return Err(format!("{} uses {}", self.place(id), short(used))),
                Effect::Library => _ = called.insert(used.namespace().to_owned()),
                _ => {}
            }
        }
        reached.extend(run);
        Ok(Obligations { reached, called })
    }

    fn check_file(&self, unit: usize) -> Result<(), Doubt> {
        let file = &self.code.units[unit];
        let flaws = [
            (file.fault.is_some(), "does not read"),
            (file.text.starts_with('\u{feff}'), "starts with a byte order mark"),
            (file.forms.first().is_none_or(|form| form.kind != Kind::Namespace), "does not start with `ns`"),
            (file.forms.iter().filter(|form| form.kind == Kind::Namespace).count() > 1, "has several namespaces"),
            (file.ns == "user", "is the REPL's own namespace"),
        ];
        let flaw = flaws.into_iter().find(|(holds, _)| *holds);
        flaw.map_or(Ok(()), |(_, flaw)| Err(format!("{} {flaw}", self.repl.workspace.display(&file.path))))
    }

    fn check_form(&self, form: &TopForm, is_repeated: bool) -> Result<(), &'static str> {
        let is_layered = |name: &String| self.code.definers(name).iter().filter(|id| self.loaded.has(id.0)).count() > 1;
        let differs_later = |used: &Use| {
            let mut later = self.code.targets(used, Some(&self.loaded)).map(|id| self.code.form(id));
            used.early && later.any(|it| it.is_compiled_in || it.is_dynamic)
        };
        let flaws = [
            (form.is_unresolved, "has a name that is not defined"),
            (form.is_opaque, "cannot be followed by analysis"),
            (form.kind != Kind::Code && !form.strangers.is_empty(), "has a name that may not be defined"),
            (form.is_conditional, "defines a var under a condition"),
            (form.defines.iter().any(is_layered), "defines a var that another form also sets"),
            (is_repeated, "replaces a method that another form gives"),
            (form.uses.iter().any(differs_later), "is compiled before the definition of a var that it uses"),
        ];
        flaws.into_iter().find(|(holds, _)| *holds).map_or(Ok(()), |(_, flaw)| Err(flaw))
    }

    /// Gives the forms that run while the files load.
    fn check_loading(&self) -> Result<Reached, Doubt> {
        let (code, within) = (self.code, Some(&self.loaded));
        let (mut by_values, mut by_macros) = (Reached::default(), Reached::default());
        for (id, form) in self.forms() {
            let taken = code.taken(form, form.kind == Kind::Other).flat_map(|used| code.targets(used, within));
            let called = taken.filter(|_| form.runs_code);
            let values = code.reach(called, (Running::Anything, within), &mut by_values);
            let macros = code.reach(code.compiled_with(form, &self.loaded), (Running::Macro, within), &mut by_macros);
            if values.iter().chain(&macros).any(|other| self.loaded.rank(*other) > self.loaded.rank(id)) {
                return Err(format!("{} may run code that is defined after it", self.place(id)));
            }
            let in_macros = macros.iter().flat_map(|id| &code.form(*id).uses).filter(|used| used.now || used.later);
            let uses =
                code.taken(form, false).chain(values.iter().flat_map(|id| &code.form(*id).uses)).chain(in_macros);
            if let Some(used) = uses.into_iter().find(|used| code.effect(used) > Effect::Mutates) {
                return Err(format!("{} uses {} while it loads", self.place(id), short(used)));
            }
            if let Some(used) = form.uses.iter().find(|used| used.unbound) {
                return Err(format!("{} uses {} before it has a value", self.place(id), used.name));
            }
        }
        Ok(by_values.into_iter().chain(by_macros).collect())
    }

    /// The rest of the proof, once the REPL has `loaded` the files.
    pub async fn audit(&self, left: &Obligations, loaded: &Loaded, resources: &Resources) -> Result<(), Doubt> {
        for file in self.loaded.units.iter().map(|unit| &self.code.units[*unit]) {
            let label = self.repl.workspace.display(&file.path);
            let resource = PathBuf::from(munge::stem_of(&file.ns));
            let is_among_tests = |folder: &PathBuf| folder.join(&resource) == file.path.with_extension("");
            if !loaded.found.get(&file.ns).map_or(self.folders.iter().any(is_among_tests), |found| *found == file.path)
            {
                return Err(format!("`require` would not find {label}"));
            }
            if !loaded.current.contains(&file.path) {
                return Err(format!("the REPL does not have {label} as it is on disk"));
            }
        }
        let has_library = self.libraries().iter().any(|ns| !is_known_library(ns));
        if let Some(path) = loaded.started.and_then(|started| resources.changed_since(started, has_library)) {
            return Err(format!("{} is newer than the REPL", self.repl.workspace.display(path)));
        }
        let doubt: Option<String> =
            self.repl.query(&AUDIT, self.question(left)).await.map_err(|error| format!("{error:#}"))?;
        doubt.map_or(Ok(()), Err)
    }

    fn question(&self, left: &Obligations) -> Value {
        let code = self.code;
        let mut reached = Vec::from_iter(left.reached.iter().copied());
        reached.sort_by_key(|id| self.loaded.rank(*id));
        let vars = reached.iter().flat_map(|&id| {
            let (file, form) = (&code.units[id.0], code.form(id));
            let (text, place) = (&file.text[form.span.clone()], file.places[id.1]);
            let written =
                (form.kind == Kind::Other).then(|| json!({"text": text, "line": place.line, "column": place.column}));
            form.vars().map(move |name| json!({"name": name, "form": written}))
        });
        let namespaces = self.loaded.units.iter().map(|&unit| {
            let forms = || code.forms(unit).map(|(_, form)| form);
            let (strangers, tests) = (forms().flat_map(|it| &it.strangers), forms().flat_map(|it| &it.tests));
            let is_tested = self.run.iter().any(|id| id.0 == unit && !code.form(*id).tests.is_empty());
            let tests = (is_tested || forms().all(|form| form.tests.is_empty())).then(|| Vec::from_iter(tests));
            json!({"ns": code.units[unit].ns, "strangers": BTreeSet::from_iter(strangers), "tests": tests})
        });
        let own =
            reached.iter().map(|id| code.form(*id)).filter(|form| form.kind != Kind::Code).flat_map(|form| form.vars());
        let foreign = code.tables().map(|(table, _)| table).filter(|table| code.definers(table).is_empty());
        let tables = BTreeSet::from_iter(own.chain(foreign).chain(UNNAMED_TABLES)).into_iter().map(|name| {
            let size = self.forms().flat_map(|(_, form)| &form.registers).filter(|it| it.table == name).count();
            json!({"name": name, "size": size, "is-own": !code.definers(name).is_empty()})
        });
        let uses = self.forms().flat_map(|(_, form)| &form.uses);
        let classes = uses.filter(|used| used.is_class() && code.definers(&used.name).is_empty());
        json!({
            "vars": Vec::from_iter(vars),
            "namespaces": Vec::from_iter(namespaces),
            "tables": Vec::from_iter(tables),
            "classes": BTreeSet::from_iter(classes.map(|used| &used.name)),
            "required": self.libraries(),
            "called": left.called,
            "known": known_libraries(),
        })
    }
}

fn short(used: &Use) -> String {
    format!("`{}`", used.name.trim_prefix("clojure.core/").trim_prefix("java.lang.Object"))
}
