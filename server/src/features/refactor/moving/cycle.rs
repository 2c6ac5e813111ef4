//! Refuses a move after which namespaces would require each other.

use super::super::{Opened, Refactoring};
use super::Move;
use anyhow::{Result, bail};
use pillion_analysis::resolve::Role;
use pillion_analysis::scope::{Meant, Mention};
use std::collections::{BTreeSet, VecDeque};

impl Refactoring<'_> {
    pub(super) fn ensure_no_cycle(&self, this: &Move, users: &[Opened]) -> Result<()> {
        let (from, there) = (this.from.name.as_str(), this.to.name.as_str());
        let is_use = |user: &Opened, it: &Mention| {
            let is_cargo = user.file.label == this.source.file.label && this.cargo.holds(it.span.start);
            !is_cargo && !matches!(it.role, Role::Quoted | Role::Definition) && this.moved(&it.meant).is_some()
        };
        let users = users.iter().filter(|user| user.mentions.iter().any(|it| is_use(user, it)));
        let users = BTreeSet::from_iter(users.filter_map(|user| Some(user.file.outline.namespace()?.name.as_str())));
        let needed = this.mentions(true).filter(|it| it.role != Role::Quoted && this.moved(&it.meant).is_none());
        let needed = BTreeSet::from_iter(needed.filter_map(|it| match &it.meant {
            meant if this.in_source(meant).is_some() => Some(from),
            Meant::Var(namespace, _) => Some(namespace.as_str()).filter(|it| *it != there),
            _ => None,
        }));
        // The destination stops requiring the source if it did so only for what moves.
        let still_uses = |there: &Opened| {
            there.mentions.iter().any(|it| this.in_source(&it.meant).is_some() && this.moved(&it.meant).is_none())
        };
        let drops_it = users.contains(there) && !this.destination.is_some_and(still_uses);
        let had = this
            .to
            .requires
            .iter()
            .filter(|it| it.loads && !(drops_it && it.namespace == from))
            .map(|it| it.namespace.as_str());

        let mut pending = VecDeque::from_iter(had.chain(needed.iter().copied()).map(|name| vec![there, name]));
        let mut seen = BTreeSet::new();
        while let Some(way) = pending.pop_front() {
            let last = way[way.len() - 1];
            if last == there || users.contains(last) {
                let (way, others) = (way.join(" -> "), this.cargo.also(this, false));
                let back = if last == there { String::new() } else { format!(" -> {there}") };
                let can_follow = needed.contains(from) && !others.is_empty();
                let fix =
                    if can_follow { format!("Also move: {others}") } else { "Move it to a new namespace.".into() };
                bail!("the requires would form a cycle, {way}{back}. {fix}");
            }
            if seen.insert(last) {
                pending.extend(self.snapshot.requirements(last).into_iter().map(|next| [&way[..], &[next]].concat()));
            }
        }
        Ok(())
    }
}
