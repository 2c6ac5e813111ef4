//! Moves definitions to another namespace, which need not exist.
//!
//! Before: `(defn tax [n] (m/round n))` in shop.cart, and `(cart/tax 1)` elsewhere. After: the same form in shop.tax, which
//! now requires `m`, and `(tax/tax 1)` with its require.

mod cargo;
mod carried;
mod cycle;
mod users;

use super::changes::{respelt, to};
use super::namespace::place_for;
use super::opened::namespace_of;
use super::{Ask, Opened, Refactoring, ensure_name};
use anyhow::{Context, Result, bail, ensure};
use cargo::Cargo;
use pillion_analysis::munge::package_of;
use pillion_analysis::outline::Namespace;
use pillion_analysis::resolve::Role;
use pillion_analysis::scope::{Meant, Mention};
use pillion_edit::{NsForm, line_ending};
use pillion_syntax::form::Form;

/// One move, with both of its ends.
struct Move<'m, 'r> {
    source: &'m Opened<'r>,
    from: &'r Namespace,
    /// Nothing if it is new.
    destination: Option<&'m Opened<'r>>,
    to: &'m Namespace,
    cargo: Cargo,
}

impl Move<'_, '_> {
    /// The name of what moves, if that is what is meant.
    fn moved<'n>(&self, meant: &'n Meant) -> Option<&'n str> {
        self.in_source(meant).filter(|name| self.cargo.names.contains(*name))
    }

    /// The name of the source's var or class that is meant.
    fn in_source<'n>(&self, meant: &'n Meant) -> Option<&'n str> {
        match meant {
            Meant::Var(namespace, name) if *namespace == self.from.name => Some(name),
            Meant::Class(full) => {
                full.rsplit_once('.').filter(|(it, _)| *it == package_of(&self.from.name)).map(|it| it.1)
            }
            _ => None,
        }
    }

    /// The mentions in the source that move, or those that stay.
    fn mentions(&self, is_moving: bool) -> impl Iterator<Item = &Mention> {
        let is_code = |it: &&Mention| it.role != Role::Definition && !self.from.span.contains(&it.span.start);
        self.source.mentions.iter().filter(is_code).filter(move |it| self.cargo.holds(it.span.start) == is_moving)
    }
}

impl<'r> Refactoring<'r> {
    /// `ask.target` has the names of the definitions, and `ask.code` the namespace.
    pub fn move_definitions(&mut self, ask: Ask) -> Result<()> {
        self.ensure_all_listed()?;
        let (file, name) = (self.file(ask.path)?, ask.code.trim());
        ensure_name(name, "the namespace's", true)?;
        let (source, from) = (self.open(file)?, namespace_of(file)?);
        ensure!(from.name != name, "the definitions are in {name} already");
        let mut homes = self.snapshot.files_meant(ask.path, name);
        homes.retain(|home| home.declares(name));
        let fits = homes.iter().find(|home| home.extension() == file.extension());
        if let Some(other) = homes.first().filter(|_| fits.is_none()) {
            bail!("{} is for other platforms than {}", other.label, file.label);
        }
        let (destination, new) =
            (fits.map(|home| self.open(home)).transpose()?, Namespace { name: name.into(), ..Namespace::default() });
        let to = destination.as_ref().map_or(Ok(&new), |it| namespace_of(it.file))?;
        let cargo = Cargo::of(&source, ask.target)?;
        let this = Move { source: &source, from, destination: destination.as_ref(), to, cargo };

        let family = self.snapshot.family(ask.path, &from.name);
        let words = Vec::from_iter(this.cargo.names.iter().map(String::as_str));
        words.iter().try_for_each(|word| self.ensure_all_read(word))?;
        let users = self.open_all(&family.users, &words)?;
        self.ensure_movable(&this, &users)?;
        self.ensure_no_cycle(&this, &users)?;
        self.leave_reflection(&family);

        let ending = line_ending(destination.as_ref().map_or(&source.text, |it| &it.text));
        let mut new_form = NsForm::new(&format!("(ns {name})"), ending);
        let carried = self.carry(&this)?;
        carried.add_to(match this.destination {
            Some(destination) => self.changes.ns_form(destination)?,
            None => &mut new_form,
        });
        let forms =
            this.cargo.spans.iter().map(|span| respelt(&source.text[span.clone()], span.start, &carried.respellings));
        let forms = Vec::from_iter(this.cargo.declaration(&this).into_iter().chain(forms)).join("\n\n");
        let forms = forms.replace("\r\n", "\n").replace('\n', ending);
        match this.destination {
            Some(destination) => self.insert(&this, destination, &forms, ending)?,
            None => {
                let path = place_for(ask.path, &from.name, name);
                let path =
                    path.with_context(|| format!("{} is not where `require` looks for {}", file.label, from.name))?;
                let text = [new_form.text(), ending, ending, &forms, ending].concat();
                ensure!(self.changes.created.insert(path, text).is_none(), "move all that goes to {name} in one edit");
            }
        }
        self.changes.respell(&source, this.cargo.removals())?;
        self.drop_what_only_the_cargo_used(&this)?;
        users.iter().try_for_each(|user| self.redirect(&this, user))
    }

    /// Above the first form that uses them, or else below all but the comments at the end.
    fn insert(&mut self, this: &Move, destination: &Opened, forms: &str, ending: &str) -> Result<()> {
        let tree = destination.tree()?;
        let uses = |form: &Form| {
            let mut inside = destination.mentions.iter().filter(|it| form.span().contains(&it.span.start));
            form.span() != this.to.span && inside.any(|it| this.moved(&it.meant).is_some())
        };
        let before = tree.forms().take_while(|form| !uses(form)).filter(|form| form.core_head() != Some("comment"));
        let end = before.last().map_or(this.to.span.end, |last| pillion_edit::with_comments(&tree, last).end);
        self.changes.respell(destination, [to(end..end, [ending, ending, forms].concat())])
    }

    fn ensure_movable(&self, this: &Move, users: &[Opened]) -> Result<()> {
        let (Move { source, from, to, cargo, .. }, is_private) =
            (this, |name: &str| this.cargo.is_private(this.source, name));
        for name in &cargo.names {
            let mut others = users.iter().filter(|it| it.file.label != source.file.label);
            if let Some(twin) = others.find(|it| it.file.definitions_of(&from.name, name).next().is_some()) {
                bail!("{} defines `{name}` too, for another platform or project", twin.file.label);
            }
            let is_other = |it: &&Mention| this.moved(&it.meant).is_none() && !matches!(it.meant, Meant::Local(..));
            if let Some(there) = this.destination
                && let Some(other) = there.mentions.iter().filter(is_other).find(|it| there.written(it) == name)
            {
                bail!(
                    "`{name}` means something else in {}, at {}. Rename one first.",
                    to.name,
                    there.place(other.span.start)
                );
            }
        }
        let needs_access = |it: &&Mention| !matches!(it.role, Role::Var | Role::Quoted) && !it.in_comment;
        let helpers = this.mentions(true).filter(needs_access).filter(|it| this.moved(&it.meant).is_none());
        if let Some(helper) = helpers.filter_map(|it| this.in_source(&it.meant)).find(|name| is_private(name)) {
            bail!(
                "the code uses `{helper}`, which is private. Make that public, or also move: {}",
                cargo.also(this, true)
            );
        }
        if let Some(user) =
            this.mentions(false).filter(needs_access).find(|it| this.moved(&it.meant).is_some_and(is_private))
        {
            let (name, other) = (
                source.written(user),
                source.file.definition_at(user.span.start).unwrap_or(source.place(user.span.start)),
            );
            let others = cargo.also(this, true);
            let others = if others.is_empty() { ".".into() } else { format!(", or also move: {others}") };
            bail!("`{name}` is private, and `{other}` uses it. Make it public{others}");
        }
        Ok(())
    }
}
