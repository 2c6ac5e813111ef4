//! The rules. Each file opens with an example of what it finds.

mod aliases;
mod arity;
mod byte_order_mark;
mod discarded;
mod empty_body;
mod guessed;
mod lazy_assertions;
mod libraries;
mod lone_comparison;
mod members;
mod methods;
mod misplaced_docstring;
mod nested_definition;
mod no_assertion;
mod not_required;
mod placement;
mod private;
mod recur;
mod redefinition;
mod stray_message;
mod templates;
mod unresolved;
mod unused;

pub use empty_body::BINDING_FORMS;

use super::report::Report;
use super::{Check, Found, Level, Pass};
use crate::model::{Namespace, Platform};
use crate::near::nearest as near;
use crate::node::Node;
use crate::resolve::{Event, Observer, Scene};
use pillion_syntax::form::Tree;
use pillion_syntax::position::Position;
use pillion_syntax::reader::MAX_FAULTS;

#[derive(Default)]
pub(super) struct Rules<'a> {
    report: Report,
    path: &'a str,
    unresolved: unresolved::Unresolved<'a>,
    aliases: aliases::Aliases<'a>,
    libraries: libraries::Libraries,
    not_required: not_required::NotRequired<'a>,
    no_assertion: no_assertion::NoAssertion<'a>,
    placement: placement::Placement<'a>,
    templates: templates::Templates<'a>,
    unused: Option<unused::Unused<'a>>,
}

impl<'a> Observer<'a> for Rules<'a> {
    fn see(&mut self, scene: &Scene<'a>, event: &Event<'a, '_>) {
        let report = &mut self.report;
        self.no_assertion.see(scene, event, report);
        self.unused.iter_mut().for_each(|unused| unused.see(scene, event));
        match *event {
            Event::Fork(fork) => report.fork(fork),
            Event::Finished => self.unresolved.finish_form(),
            Event::Alias { at, alias, namespace: None } => self.aliases.see(scene, at, alias),
            Event::Symbol { node, role, meaning } if !report.is_code(scene) && scene.mood.is_guessed => {
                self.unresolved.see_doubtful(scene, node, role, meaning);
            }
            _ if !report.is_code(scene) && scene.mood.is_guessed => guessed::see(scene, event, report),
            _ if !report.is_code(scene) => {}
            Event::Symbol { node, role, meaning } if node.at().is_none() => {
                self.templates.see(scene, node, role, meaning, report);
            }
            Event::Symbol { node, role, meaning } => {
                self.templates.see(scene, node, role, meaning, report);
                self.unresolved.see(scene, node, role, meaning, report);
                self.not_required.see(scene, node, role, meaning, report);
                private::see(scene, node, role, meaning, report);
                members::see(scene, node, meaning, report);
            }
            Event::Call { list, callee, place } if list.items[0].at().is_some() => {
                arity::see(scene, list, callee, report);
                recur::see(scene, list, callee, place, report);
                empty_body::see(scene, list, callee, report);
                nested_definition::see(scene, list, callee, report);
                lone_comparison::see(scene, list, callee, report);
                stray_message::see(scene, list, callee, report);
                lazy_assertions::see(scene, list, callee, report);
                discarded::see_call(scene, list, callee, place, report);
                self.placement.see(scene, list, callee);
            }
            Event::Discarded { node, is_direct } => discarded::see(scene, node, is_direct, report),
            Event::Defined { name, var, earlier, .. } => redefinition::see(scene, name, var, earlier, report),
            Event::Arity { parameters, body } => {
                misplaced_docstring::see(scene, parameters, body, report);
                empty_body::see_function(scene, parameters, body, report);
            }
            Event::Method { name, takes, owners: Some(owners), is_inline } => {
                methods::see(scene, name, takes, owners, is_inline, report);
            }
            Event::Required { node, namespace, loads: true, is_for_macros, .. } => {
                self.libraries.see(scene, node, namespace, is_for_macros, report);
            }
            Event::Unbound(local) => self.unresolved.unbound(local),
            Event::Malformed { node, fault } => malformed(scene, node, fault, report),
            _ => {}
        }
    }
}

fn malformed(scene: &Scene, node: &Node, fault: &str, report: &mut Report) {
    let (message, fix) = fault.split_once("; ").unwrap_or((fault, ""));
    report.add(scene, node, Level::Error, "malformed", message.into(), fix.into());
}

impl<'a> Rules<'a> {
    /// Rules that take every call for one of a function.
    pub fn for_weighing() -> Self {
        Self { report: Report::for_weighing(), ..Self::default() }
    }

    pub fn new(check: &Check<'a>) -> Self {
        Self { path: check.path, unused: check.with_info.then(Default::default), ..Self::default() }
    }

    pub fn finish(self, tree: &Tree, platform: Platform, namespaces: &[Namespace]) -> Pass {
        let is_for_javascript = self.unresolved.is_for_javascript || self.libraries.is_for_javascript;
        let mut found = self.report.found;
        self.unresolved.finish(tree.text(), namespaces, &mut found);
        found.extend(self.aliases.finish(tree, platform, namespaces));
        found.extend(self.placement.finish(self.path, platform));
        found.extend(byte_order_mark::find(tree.text(), platform));
        found.extend(self.unused.into_iter().flat_map(unused::Unused::finish));
        // A macro may use a form twice, and two rules may object to one form.
        found.sort_by_key(|found| (found.at, found.level));
        found.dedup_by_key(|found| found.at);
        if let Some(at) = found.get(MAX_FAULTS).map(|next| next.at) {
            found.truncate(MAX_FAULTS);
            let message = format!("the findings after the first {MAX_FAULTS} are not listed");
            found.push(Found::new(at, Level::Warning, "limit", message));
        }
        Pass { platform, found, unseen: self.libraries.unseen, is_for_javascript }
    }
}

fn line_of(scene: &Scene, offset: usize) -> usize {
    Position::of(scene.text, offset).line
}

fn did_you_mean(name: impl std::fmt::Display) -> String {
    format!("did you mean `{name}`?")
}
