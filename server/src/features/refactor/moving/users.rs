//! Points the code that uses what has moved to its new namespace, and drops the requires that nothing needs any more.

use super::super::changes::to;
use super::super::opened::namespace_of;
use super::super::{Opened, Refactoring};
use super::Move;
use anyhow::{Result, bail};
use pillion_analysis::munge::package_of;
use pillion_analysis::outline::{DefinitionKind, Require};
use pillion_analysis::resolve::Role;
use pillion_analysis::scope::{Meant, Mention};
use pillion_edit::Libspec;
use pillion_syntax::form::Name;

impl Refactoring<'_> {
    pub(super) fn redirect(&mut self, this: &Move, user: &Opened) -> Result<()> {
        let is_source = user.file.label == this.source.file.label;
        let stays = |it: &&Mention| !(is_source && this.cargo.holds(it.span.start)) && it.role != Role::Definition;
        let uses =
            Vec::from_iter(user.mentions.iter().filter(stays).filter_map(|it| Some((it, this.moved(&it.meant)?))));
        if uses.is_empty() {
            return Ok(());
        }
        let (from, there) = (&this.from.name, &this.to.name);
        let here = namespace_of(user.file)
            .map_err(|error| error.context(format!("cannot change the uses in {}", user.file.label)))?;
        let (is_destination, alias) = (here.name == *there, self.alias_for(here, there, &user.file.outline.qualifiers));
        let feature = here.requires.iter().find(|it| it.namespace == *from).and_then(|it| it.feature.clone());
        let (mut respellings, mut options, mut needs_it) = (Vec::new(), Vec::new(), false);
        for &(mention, name) in &uses {
            let written = user.written(mention);
            let is_referred = here.requires.iter().any(|it| it.namespace == *from && it.refers(name) == Some(name));
            let in_ns_form = here.span.contains(&mention.span.start);
            if matches!(mention.role, Role::Referred | Role::Imported) && !in_ns_form {
                bail!("{} requires `{name}` outside its `ns` form", user.place(mention.span.start));
            }
            needs_it |= mention.role != Role::Quoted;
            let text = match (&mention.meant, mention.role) {
                (Meant::Class(full), _) => {
                    let new = format!("{}.{name}", package_of(there));
                    let is_short = written != full || in_ns_form;
                    let is_in_full = is_short && user.file.extension() == "cljc" && !is_destination;
                    if is_short {
                        let ns = self.changes.ns_form(user)?;
                        ns.unimport(full);
                        if !is_destination && !is_in_full {
                            ns.import(&new);
                        }
                    }
                    (!in_ns_form && (!is_short || is_in_full)).then_some(new)
                }
                (_, Role::Referred) => {
                    if !is_referred {
                        bail!("{} renames `{name}` as it refers it", user.place(mention.span.start));
                    }
                    self.changes.ns_form(user)?.unrefer(from, name);
                    options.push((":refer".to_owned(), name.to_owned()));
                    None
                }
                (_, Role::Quoted) => Some(format!("{there}/{name}")),
                _ if is_referred && written == name => None,
                _ if is_destination => Some(if mention.is_shadowed { format!("{there}/{name}") } else { name.into() }),
                _ => {
                    options.push((":as".to_owned(), alias.clone()));
                    Some(format!("{alias}/{name}"))
                }
            };
            respellings.extend(text.map(|text| to(mention.span.clone(), text)));
        }
        if needs_it && !is_destination {
            options.sort();
            self.changes.ns_form(user)?.require(&Libspec {
                namespace: there.clone(),
                options,
                feature,
                is_for_macros: false,
            });
        }
        let is_left = |it: &&Mention| this.moved(&it.meant).is_none();
        // The destination's code is about to include what moves, which may use what stays.
        let is_the_way_back =
            is_destination && this.mentions(true).filter(is_left).any(|it| this.in_source(&it.meant).is_some());
        let is_needed = |it: &Require| {
            is_the_way_back || it.refers_all || is_used(user, it, user.mentions.iter().filter(is_left), |_| true)
        };
        let mut of_source = here.requires.iter().filter(|it| it.namespace == *from).peekable();
        // Loading the source may be what gives a multimethod its methods.
        if of_source.peek().is_some() && !of_source.any(is_needed) && (is_destination || this.only_defines()?) {
            self.changes.ns_form(user)?.unrequire(from);
        }
        self.changes.respell(user, respellings)
    }

    pub(super) fn drop_what_only_the_cargo_used(&mut self, this: &Move) -> Result<()> {
        let (source, stays) = (this.source, |at| !this.cargo.holds(at));
        let gives_to = |require: &Require, is_moving| {
            is_used(source, require, this.mentions(is_moving), |at| stays(at) != is_moving)
        };
        // What stays may need the destination for what has moved there.
        let is_the_way = |require: &Require| {
            require.namespace == this.to.name && this.mentions(false).any(|it| this.moved(&it.meant).is_some())
        };
        for require in this.from.requires.iter().filter(|it| it.in_ns_form && gives_to(it, true) && !is_the_way(it)) {
            let mut alike = this.from.requires.iter().filter(|it| it.namespace == require.namespace);
            if !alike.any(|it| it.refers_all || gives_to(it, false)) {
                self.changes.ns_form(source)?.unrequire(&require.namespace);
                continue;
            }
            let is_in = |name: &str, is_moving| this.mentions(is_moving).any(|it| source.written(it) == name);
            for referred in require
                .referred
                .iter()
                .filter(|it| it.local == it.name && is_in(&it.name, true) && !is_in(&it.name, false))
            {
                self.changes.ns_form(source)?.unrefer(&require.namespace, &referred.name);
            }
        }
        let has =
            |class: &String, is_moving| this.mentions(is_moving).any(|it| it.meant == Meant::Class(class.clone()));
        for class in this.from.imports.iter().filter(|class| has(class, true) && !has(class, false)) {
            self.changes.ns_form(source)?.unimport(class);
        }
        Ok(())
    }
}

/// Whether one of `mentions`, or a keyword at an offset that `counts`, needs `require`.
fn is_used<'m>(
    opened: &Opened,
    require: &Require,
    mut mentions: impl Iterator<Item = &'m Mention>,
    counts: impl Fn(usize) -> bool,
) -> bool {
    let package = format!("{}.", package_of(&require.namespace));
    let in_keyword = |alias: &String| opened.text.match_indices(&format!("::{alias}")).any(|(at, _)| counts(at));
    let needs_it = |mention: &Mention| {
        let Name { namespace: qualifier, name } = Name::parse(opened.written(mention));
        match &mention.meant {
            Meant::Local(..) => false,
            Meant::Class(full) => full.starts_with(&package),
            Meant::Var(namespace, _) if *namespace == require.namespace => true,
            _ => {
                require.aliases.iter().any(|it| it == qualifier.unwrap_or(name))
                    || qualifier.is_none() && require.refers(name).is_some()
            }
        }
    };
    mentions.any(needs_it) || require.aliases.iter().any(in_keyword)
}

impl Move<'_, '_> {
    /// Whether loading the source does nothing but give its vars their values.
    fn only_defines(&self) -> Result<bool> {
        let definitions = &self.source.file.outline.definitions;
        let defines = |span| definitions.iter().any(|it| it.span == span && it.kind != DefinitionKind::Method);
        let is_inert = |head| matches!(head, Some("ns" | "comment" | "set!"));
        Ok(self.source.tree()?.forms().all(|form| defines(form.span()) || is_inert(form.core_head())))
    }
}
