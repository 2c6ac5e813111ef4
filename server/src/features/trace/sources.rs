//! What a JVM needs to know of the project for one trace: the namespaces to cover, and the source of what it can reach.

use crate::features::reload::{Closure, Code, FormId, Reached, Running};
use pillion_analysis::forms::{Effect, Kind};
use pillion_analysis::model::{Platform, standard};
use pillion_syntax::form::{self, Form, Tree};
use pillion_syntax::lexer::tokens;
use serde_json::{Value, json};
use std::collections::BTreeSet;

pub struct Sources {
    /// All that the roots may load. What is called there beyond the reach of analysis has no source, and so no locals.
    pub namespaces: BTreeSet<String>,
    pub forms: Vec<Value>,
    /// The multimethods and protocols that those namespaces add to.
    pub tables: BTreeSet<String>,
    /// The functions that code compares with something, which a stand-in would not be equal to.
    pub compared: BTreeSet<String>,
}

/// `is_root` takes the full name of a var in one of the `namespaces`.
pub fn gather(code: &Code, namespaces: &BTreeSet<String>, is_root: impl Fn(&str) -> bool) -> Sources {
    let units = Vec::from_iter(namespaces.iter().flat_map(|ns| code.files_of(ns)).copied());
    let closure = code.closure_of(units.iter().copied());
    let everything = || closure.units.iter().flat_map(|unit| code.forms(*unit));
    let roots = units.iter().flat_map(|unit| code.forms(*unit));
    let roots = roots.filter(|(_, form)| form.kind == Kind::Fixture || form.vars().any(&is_root)).map(|(id, _)| id);
    // What is registered while loading is called by no name.
    let registered = everything()
        .filter(|(_, form)| form.is_statement() || form.kind == Kind::Type || !form.registers.is_empty())
        .map(|(id, _)| id);
    let (within, mut seen) = ((Running::Anything, Some(&closure)), Reached::default());
    let mut reached = code.reach(roots.chain(registered), within, &mut seen);
    if reached.iter().flat_map(|id| &code.form(*id).uses).any(|used| code.effect(used) == Effect::Dynamic) {
        reached.extend(everything().map(|(id, _)| id).filter(|id| !seen.contains(id)));
    }
    reached.sort_by_key(|id| closure.rank(*id));
    Sources {
        namespaces: closure.units.iter().map(|unit| code.units[*unit].ns.clone()).collect(),
        forms: reached.iter().filter_map(|id| source(code, &closure, *id)).collect(),
        tables: everything().flat_map(|(_, form)| &form.registers).map(|it| it.table.clone()).collect(),
        compared: reached.iter().flat_map(|id| compared(code, *id)).collect(),
    }
}

fn text(code: &Code, id: FormId) -> &str {
    &code.units[id.0].text[code.form(id).span.clone()]
}

fn source(code: &Code, closure: &Closure, id: FormId) -> Option<Value> {
    let (unit, form) = (&code.units[id.0], code.form(id));
    let is_last = |name: &&str| code.definers(name).iter().filter(|it| closure.has(it.0)).all(|it| *it <= id);
    let defines = Vec::from_iter(form.defines.iter().map(String::as_str).filter(is_last));
    let tables = BTreeSet::from_iter(form.registers.iter().map(|it| &it.table));
    let settings = (0..id.1).map(|earlier| (id.0, earlier)).filter(|earlier| code.form(*earlier).kind == Kind::Setting);
    let settings = settings
        .map(|setting| text(code, setting))
        .filter(|text| text.contains("set!") && (text.contains("*unchecked-math*") || text.contains("*assert*")));
    ((!defines.is_empty() || !tables.is_empty()) && !is_shadowed_later(code, id)).then(|| {
        json!({
            "ns": unit.ns, "file": unit.path.file_name().map(|name| name.to_string_lossy()),
            "line": unit.places[id.1].line, "text": text(code, id), "defines": defines, "tables": tables,
            "settings": Vec::from_iter(settings),
        })
    })
}

/// Whether the form may name a var of the core that its file replaces further down. Compiled now, it would get that one.
fn is_shadowed_later(code: &Code, id: FormId) -> bool {
    let (forms, core) = (&code.units[id.0].forms, standard::namespace("clojure.core", Platform::Jvm));
    let has_word = |id, word: &str| tokens(text(code, id)).any(|token| token.text(text(code, id)) == word);
    let is_own =
        |full: &str| code.form(id).vars().chain(code.form(id).uses.iter().map(|used| &*used.name)).any(|it| it == full);
    forms[id.1 + 1..].iter().flat_map(|form| form.vars()).any(|full| {
        let short = full.split_once('/').map_or(full, |(_, short)| short);
        // The `ns` form names a var of the core only to exclude it.
        let is_excluded = || forms[0].kind == Kind::Namespace && has_word((id.0, 0), short);
        core.is_some_and(|core| core.vars.contains_key(short)) && !is_own(full) && !is_excluded() && has_word(id, short)
    })
}

/// The vars that the form gives to `=` or `identical?`, or puts in a set.
fn compared(code: &Code, id: FormId) -> Vec<String> {
    let Ok(tree) = Tree::parse(text(code, id)) else { return Vec::new() };
    let compares = |form: &Form| {
        form.kind() == form::Kind::Set || matches!(form.core_head(), Some("=" | "not=" | "identical?" | "condp"))
    };
    let operands = tree
        .root()
        .descendants()
        .filter(compares)
        .flat_map(|form| form.children().skip(usize::from(form.kind() != form::Kind::Set)));
    let names = BTreeSet::from_iter(operands.filter_map(|operand| Some(operand.symbol()?.name)));
    let is_named = |full: &&String| full.split_once('/').is_some_and(|(_, short)| names.contains(short));
    code.form(id).uses.iter().map(|used| &used.name).filter(is_named).cloned().collect()
}
