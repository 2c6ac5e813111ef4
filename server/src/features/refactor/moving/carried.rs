//! How the moved code is written in its new namespace so that it means the same, and what that must require.

use super::super::Refactoring;
use super::super::changes::to;
use super::super::keyword::shortest;
use super::Move;
use anyhow::{Result, bail};
use pillion_analysis::keywords;
use pillion_analysis::munge;
use pillion_analysis::outline::Require;
use pillion_analysis::resolve::Role;
use pillion_analysis::scope::{Meant, Mention, is_core};
use pillion_edit::{Libspec, NsForm, Respelling};
use pillion_syntax::form::{Form, Kind, Name};
use std::collections::BTreeMap;

#[derive(Default)]
pub struct Carried {
    /// In the source's text, in order.
    pub respellings: Vec<Respelling>,
    libspecs: Vec<Libspec>,
    imports: Vec<String>,
    /// The core's names that the moved definitions hide.
    excluded: Vec<String>,
}

impl Carried {
    pub fn add_to(&self, ns: &mut NsForm) {
        // Those for all platforms come first, and make the clause that the others join.
        let (common, others): (Vec<_>, Vec<_>) = self.libspecs.iter().partition(|spec| spec.feature.is_none());
        common.into_iter().chain(others).for_each(|spec| ns.require(spec));
        self.imports.iter().for_each(|class| ns.import(class));
        self.excluded.iter().for_each(|name| ns.exclude(name));
    }

    fn aliases(&self, except: &str) -> Vec<String> {
        let options = self.libspecs.iter().filter(|it| it.namespace != except).flat_map(|it| &it.options);
        options.filter(|(key, _)| key.starts_with(":as")).map(|(_, alias)| alias.clone()).collect()
    }
}

impl Refactoring<'_> {
    pub(super) fn carry(&mut self, this: &Move) -> Result<Carried> {
        let mut carried = Carried::default();
        let mut spellings = BTreeMap::new();
        for mention in this.mentions(true) {
            let written = this.source.written(mention);
            let text = self.spell(this, mention, &mut carried)?.unwrap_or(written.to_owned());
            match spellings.insert(mention.span.start, text.clone()) {
                Some(other) if other != text => {
                    let place = this.source.place(mention.span.start);
                    bail!("`{written}` at {place} differs between platforms. Move what defines it too.");
                }
                None if text != written => carried.respellings.push(to(mention.span.clone(), text)),
                _ => {}
            }
        }
        let (tree, outline) = (this.source.tree()?, &this.source.file.outline);
        let mut doubtful = Vec::new();
        for form in tree.root().descendants_with_trivia().filter(|form| this.cargo.holds(form.span().start)) {
            if form.is_auto_resolved() {
                let is_prefix = form.parent().and_then(Form::tag) == Some(form);
                let text = match is_prefix {
                    true => keywords::prefix(form, outline).map(|namespace| format!(":{namespace}")),
                    // The destination may be about to lose its alias for the source.
                    false => {
                        keywords::in_full(form, outline).map(|name| match name.namespace == Some(&this.from.name) {
                            true => format!(":{name}"),
                            false => shortest(name, this.to),
                        })
                    }
                };
                carried.respellings.extend(text.map(|text| to(form.bare_span(), text)));
            }
            let is_of_its_namespace =
                matches!(form.core_head(), Some("resolve" | "ns-resolve" | "eval" | "load" | "intern"));
            if is_of_its_namespace
                || form.is_symbol("*ns*")
                || form.kind() == Kind::Unquote && form.child(0).and_then(Form::quoted).is_some()
            {
                doubtful.push(this.source.place(form.span().start));
            }
        }
        self.changes.leave("code that may depend on the namespace that it is in", doubtful);
        let settings =
            tree.forms().filter(|form| form.core_head() == Some("set!") && !form.text().contains("warn-on-reflection"));
        self.changes.leave(
            "a setting that held for the moved code",
            settings.map(|it| this.source.place(it.span().start)).collect(),
        );
        let hidden = this.from.core.iter().flat_map(|core| &core.excluded);
        carried.excluded.extend(hidden.filter(|name| this.cargo.names.contains(*name)).cloned());
        carried.respellings.sort_by_key(|it| it.span.start);
        Ok(carried)
    }

    /// What a symbol of the moved code becomes. Nothing if it stays.
    fn spell(&self, this: &Move, mention: &Mention, carried: &mut Carried) -> Result<Option<String>> {
        let (from, there, written) = (this.from, this.to, this.source.written(mention));
        let Name { namespace: qualifier, name: bare } = Name::parse(written);
        let own = |name: &str| {
            if mention.is_shadowed || mention.role == Role::Quoted {
                format!("{}/{name}", there.name)
            } else {
                name.into()
            }
        };
        // Whether `name` would mean something else there than `meant`.
        let is_taken = |name: &str, meant: &Meant| {
            let there = this.destination.iter().flat_map(|it| it.mentions.iter().map(move |other| (it, other)));
            let mut others = there.filter(|(_, it)| it.meant != *meant && !matches!(it.meant, Meant::Local(..)));
            others.any(|(opened, other)| opened.written(other) == name && this.moved(&other.meant).is_none())
                || this.to.core.iter().any(|core| core.excluded.iter().any(|it| it == name))
        };
        Ok(match &mention.meant {
            Meant::Local(..) => None,
            Meant::Class(_) if let Some(name) = this.moved(&mention.meant) => Some(name.into()),
            _ if let Some(name) = this.moved(&mention.meant) => qualifier.map(|_| own(name)),
            _ if mention.role == Role::Quoted => None,
            Meant::Var(namespace, name) if *namespace == there.name => Some(own(name)),
            Meant::Var(namespace, name) if is_core(namespace) && qualifier.is_none_or(is_core) => (qualifier.is_none()
                && (bare != name || is_taken(name, &mention.meant)))
            .then(|| format!("clojure.core/{name}")),
            Meant::Class(full) => {
                let maker = munge::namespace_of(full.rsplit_once('.').map_or("", |(package, _)| package));
                let makers = from.requires.iter().filter(|it| it.namespace == maker && it.namespace != there.name);
                carried.libspecs.extend(makers.map(|it| self.libspec_like(this, it, None)));
                if this.in_source(&mention.meant).is_some() {
                    carried.libspecs.push(Libspec { namespace: from.name.clone(), ..Libspec::default() });
                }
                let is_imported =
                    written != full && (from.imports.contains(full) || this.in_source(&mention.meant).is_some());
                let is_refused =
                    is_imported && (is_taken(written, &mention.meant) || this.source.file.extension() == "cljc");
                carried.imports.extend((is_imported && !is_refused && maker != there.name).then(|| full.clone()));
                is_refused.then(|| full.clone())
            }
            Meant::Var(namespace, name) if *namespace == from.name => {
                let alias = self.alias_for(there, namespace, &carried.aliases(namespace));
                carried.libspecs.push(Libspec {
                    namespace: namespace.clone(),
                    options: vec![(":as".into(), alias.clone())],
                    ..Libspec::default()
                });
                Some(format!("{alias}/{name}"))
            }
            meant => {
                let referring = Vec::from_iter(from.requires.iter().filter(|it| match meant {
                    _ if qualifier.is_some() => false,
                    Meant::Var(namespace, _) if it.may_refer(bare) => it.namespace == *namespace,
                    _ => it.refers(bare).is_some(),
                }));
                match referring.first() {
                    Some(first) if first.refers(bare).is_some_and(|it| it != bare) || is_taken(bare, meant) => {
                        let alias = self.carry_alias(this, &referring, None, carried);
                        Some(format!("{alias}/{}", first.refers(bare).unwrap_or(bare)))
                    }
                    Some(_) => {
                        carried
                            .libspecs
                            .extend(referring.iter().map(|it| self.libspec_like(this, it, Some((":refer", bare)))));
                        None
                    }
                    None => self.spell_qualified(this, mention, carried),
                }
            }
        })
    }

    fn spell_qualified(&self, this: &Move, mention: &Mention, carried: &mut Carried) -> Option<String> {
        let written = this.source.written(mention);
        let Name { namespace: qualifier, name } = Name::parse(written);
        // In ClojureScript an alias may stand alone, for its module.
        let alias = qualifier.or((this.source.file.extension() != "clj").then_some(name)).unwrap_or_default();
        let aliased = Vec::from_iter(this.from.aliased(alias));
        if !aliased.is_empty() {
            return Some(self.carry_alias(this, &aliased, Some(alias), carried) + &written[alias.len()..]);
        }
        let required = this.from.requires.iter().filter(|it| it.namespace == qualifier.unwrap_or(name));
        carried.libspecs.extend(required.map(|it| self.libspec_like(this, it, None)));
        // A syntax quote gives a name that means nothing the namespace that it is read in.
        let is_plain = qualifier.is_none() && !name.contains('.') && !name.starts_with(['%', '&']);
        (mention.role == Role::Template && is_plain).then(|| format!("{}/{name}", this.from.name))
    }

    /// Has the destination require these under one alias, which is `wished` if that can be.
    fn carry_alias(&self, this: &Move, requires: &[&Require], wished: Option<&str>, carried: &mut Carried) -> String {
        let namespace = &requires[0].namespace;
        let taken = carried.aliases(namespace);
        let is_known = this.to.requires.iter().any(|it| it.namespace == *namespace && !it.aliases.is_empty());
        let is_free = |alias: &&str| {
            this.to.aliased(alias).next().is_none() && (requires.len() > 1 || !taken.iter().any(|it| it == alias))
        };
        let alias = wished
            .filter(|alias| !is_known && is_free(alias))
            .map_or_else(|| self.alias_for(this.to, namespace, &taken), String::from);
        let is_there = |require: &&&Require| {
            this.to.aliased(&alias).any(|it| it.namespace == require.namespace && (it.loads || !require.loads))
        };
        let key = |require: &Require| if require.loads { ":as" } else { ":as-alias" };
        carried.libspecs.extend(
            requires.iter().filter(|it| !is_there(it)).map(|it| self.libspec_like(this, it, Some((key(it), &alias)))),
        );
        alias
    }

    /// For the platform and in the clause that the source has it in.
    fn libspec_like(&self, this: &Move, require: &Require, option: Option<(&str, &str)>) -> Libspec {
        let text = &this.source.text[this.from.span.clone()];
        let clause =
            text.find(&require.namespace).and_then(|at| text[..at].rsplit_once(":require")).map_or("", |(_, it)| it);
        let is_macro = |name: &str| {
            text.split(":refer-macros").skip(1).any(|it| it.split(']').next().is_some_and(|names| names.contains(name)))
        };
        let option =
            option.map(|(key, value)| (if key == ":refer" && is_macro(value) { ":refer-macros" } else { key }, value));
        let options = option.into_iter().map(|(key, value)| (key.to_owned(), value.to_owned())).collect();
        let (namespace, feature) = (require.namespace.clone(), require.feature.clone());
        Libspec { namespace, options, feature, is_for_macros: clause.starts_with("-macros") }
    }
}
