//! Which module requires which, and the cycles among them.

use super::{bases, is_under, sources};
use crate::features::project::Settings;
use crate::index::Snapshot;
use crate::text::{ANSWER_LIMIT, count};
use petgraph::algo::{astar, kosaraju_scc};
use petgraph::graphmap::DiGraphMap;
use std::collections::{BTreeMap, HashMap};

const MOST_CYCLES: usize = 10;

pub struct Graph<'s> {
    /// Each module's number of namespaces.
    sizes: BTreeMap<&'s str, usize>,
    /// Each arrow with the first pair of namespaces that makes it so.
    requires: DiGraphMap<&'s str, (&'s str, &'s str)>,
}

impl<'s> Graph<'s> {
    pub fn of(snapshot: &'s Snapshot, settings: &Settings) -> Self {
        let namespaces = sources(snapshot);
        let bases = bases(&namespaces);
        let module_of = |namespace: &'s str| {
            let listed = settings.modules.iter().filter(|prefix| is_under(namespace, prefix)).map(String::len).max();
            let found = || &bases[namespace.split('.').next().unwrap_or_default()].0;
            let base = settings.base_ns.as_ref().filter(|base| is_under(namespace, base)).unwrap_or_else(found);
            let next_dot = namespace.match_indices('.').map(|(at, _)| at).find(|at| *at > base.len());
            &namespace[..listed.or(next_dot).unwrap_or(namespace.len())]
        };
        let modules: HashMap<&str, &str> = namespaces.iter().map(|&name| (name, module_of(name))).collect();
        let (mut sizes, mut requires) = (BTreeMap::new(), DiGraphMap::new());
        for namespace in namespaces {
            let from = requires.add_node(modules[namespace]);
            *sizes.entry(from).or_default() += 1;
            for required in snapshot.requirements(namespace) {
                if let Some(&to) = modules.get(required).filter(|to| **to != from && !requires.contains_edge(from, to))
                {
                    requires.add_edge(from, to, (namespace, required));
                }
            }
        }
        Self { sizes, requires }
    }

    /// Sorted.
    pub fn names(&self) -> impl Iterator<Item = &'s str> {
        self.sizes.keys().copied()
    }

    fn required_by(&self, module: &'s str) -> Vec<&'s str> {
        sorted(self.requires.neighbors(module).collect())
    }

    /// The groups of modules that all lead to each other.
    fn knots(&self) -> Vec<Vec<&'s str>> {
        sorted(kosaraju_scc(&self.requires).into_iter().filter(|group| group.len() > 1).map(sorted).collect())
    }

    /// The shortest way from `start` back to it, with `start` at both ends.
    fn cycle_through(&self, start: &'s str) -> Vec<&'s str> {
        let leads_back = |module| self.requires.contains_edge(module, start);
        let (_, way) = astar(&self.requires, start, leads_back, |_| 1, |_| 0).unwrap_or_default();
        way.into_iter().chain([start]).collect()
    }

    fn cycles(&self) -> Vec<String> {
        let describe = |knot: &Vec<&'s str>| {
            let cycle = self.cycle_through(knot[0]);
            let mut text = format!("Cycle: {}", cycle.join(" -> "));
            for (from, to) in cycle.windows(2).map(|step| self.requires[(step[0], step[1])]) {
                text += &format!("\n  {from} requires {to}");
            }
            let others = Vec::from_iter(knot.iter().copied().filter(|module| !cycle.contains(module)));
            if !others.is_empty() {
                text += &format!("\n  also caught up in it: {}", crate::text::shorten(&others.join(", "), 500));
            }
            text
        };
        let knots = self.knots();
        let mut cycles = Vec::from_iter(knots.iter().take(MOST_CYCLES).map(describe));
        cycles.extend((knots.len() > MOST_CYCLES).then(|| format!("And {} more cycles.", knots.len() - MOST_CYCLES)));
        cycles
    }

    pub fn text(&self) -> String {
        let cycles = self.cycles();
        let verdict = if cycles.is_empty() { " No cycles." } else { "" };
        let headline = format!("{}, without tests.{verdict}", count(self.sizes.len(), "module"));
        let line = |module| {
            let required = self.required_by(module).join(", ");
            let arrow = if required.is_empty() { "" } else { " -> " };
            format!("{module} ({}){arrow}{required}", count(self.sizes[module], "namespace"))
        };
        Vec::from_iter([headline].into_iter().chain(cycles).chain(self.names().map(line))).join("\n")
    }

    /// Arrows that are part of a cycle are thick. A graph too large for an answer ends early, and is still valid.
    pub fn mermaid(&self) -> String {
        let knots = self.knots().into_iter().enumerate();
        let knot_of: HashMap<_, _> = knots.flat_map(|(at, knot)| knot.into_iter().map(move |it| (it, at))).collect();
        let names = Vec::from_iter(self.names());
        let mut named = vec![false; names.len()];
        let mut node = |module: &str| {
            let number = names.partition_point(|name| *name < module);
            match std::mem::replace(&mut named[number], true) {
                true => format!("m{number}"),
                false => format!("m{number}[\"{}\"]", module.replace('<', "#lt;").replace('>', "#gt;")),
            }
        };
        let mut text = "flowchart LR".to_owned();
        for (number, from) in self.names().enumerate() {
            let mut lines = format!("\n  {}", node(from));
            for to in self.required_by(from) {
                let is_in_cycle = knot_of.get(from).is_some_and(|knot| knot_of.get(to) == Some(knot));
                lines += &format!("\n  m{number} {} {}", if is_in_cycle { "==>|cycle|" } else { "-->" }, node(to));
            }
            if text.len() + lines.len() > ANSWER_LIMIT - 200 {
                let left = count(names.len() - number, "module");
                return format!(
                    "{text}\n  %% cut: the arrows from {left}. :modules in .pillion.edn makes larger ones."
                );
            }
            text += &lines;
        }
        text
    }
}

fn sorted<T: Ord>(mut items: Vec<T>) -> Vec<T> {
    items.sort_unstable();
    items
}
