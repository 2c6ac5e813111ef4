//! A local, a require or a private var that nothing uses.

use super::{Found, Level};
use crate::resolve::{Certainty, Event, Meaning, Role, Scene};
use rustc_hash::{FxHashMap, FxHashSet};

#[derive(Default)]
pub struct Unused<'a> {
    /// By where it is bound. A macro may bind one name in two places, and use it in one.
    locals: FxHashMap<usize, (&'a str, bool)>,
    /// Each with the aliases and referred names that it brings.
    requires: Vec<(usize, &'a str, Vec<&'a str>)>,
    private: Vec<(usize, &'a str)>,
    /// What stands before a slash, and bare names that are no locals.
    words: FxHashSet<&'a str>,
}

impl<'a> Unused<'a> {
    pub fn see(&mut self, scene: &Scene<'a>, event: &Event<'a, '_>) {
        let is_sure = scene.mood.certainty == Certainty::Sure && !scene.mood.in_comment;
        match *event {
            Event::Unbound(local) if let Some(at) = local.at => {
                let is_needed = local.is_used || local.is_given || !is_sure || local.name.starts_with(['_', '&']);
                self.locals.entry(at).or_insert((local.name, false)).1 |= is_needed;
            }
            Event::Symbol { role: Role::Definition | Role::Referred, .. }
            | Event::Symbol { meaning: Meaning::Local(_), .. } => {}
            Event::Symbol { node, .. } => {
                let name = node.name();
                self.words.extend(name.namespace.into_iter().chain([name.name.trim_suffix('.')]));
            }
            Event::Alias { alias, .. } => drop(self.words.insert(alias)),
            Event::Defined { name, var, .. } if var.is_private && is_sure && !name.is_marked(":test") => {
                self.private.extend(name.at().map(|at| (at, name.text)));
            }
            // One that gives no names is there for what loading it does.
            Event::Required { node, namespace, options, .. } if is_sure && !options.is_empty() => {
                let values = options.iter().skip(1).step_by(2);
                let names = values.flat_map(|value| value.items.iter().chain([value])).map(|name| name.text);
                let names = Vec::from_iter(names.chain([namespace]));
                self.requires.extend(node.at().filter(|_| !names.contains(&":all")).map(|at| (at, namespace, names)));
            }
            _ => {}
        }
    }

    pub fn finish(self) -> Vec<Found> {
        let info = |at, rule, message| Found::new(at, Level::Info, rule, message);
        let locals = self.locals.iter().filter(|(_, (_, is_needed))| !is_needed);
        let requires = self.requires.iter().filter(|(_, _, names)| !names.iter().any(|name| self.words.contains(name)));
        let private = self.private.iter().filter(|(_, name)| !self.words.contains(name));
        (locals.map(|(at, (name, _))| info(*at, "unused-binding", format!("`{name}` is never used"))))
            .chain(
                requires
                    .map(|(at, name, _)| info(*at, "unused-namespace", format!("{name} is required and never used"))),
            )
            .chain(
                private
                    .map(|(at, name)| info(*at, "unused-private-var", format!("`{name}` is private and never used"))),
            )
            .collect()
    }
}
