//! Which module requires which, and the cycles among them.

use super::{bases, is_under, sources};
use crate::features::project::Settings;
use crate::index::Snapshot;
use crate::text::{ANSWER_LIMIT, count};
use std::collections::{BTreeMap, BTreeSet, HashMap, VecDeque};

const MOST_CYCLES: usize = 10;

pub struct Graph<'s> {
    /// Sorted by name. An index into this stands for the module.
    modules: Vec<Module<'s>>,
}

struct Module<'s> {
    name: &'s str,
    size: usize,
    /// Each with the first pair of namespaces that makes it so.
    requires: BTreeMap<usize, (&'s str, &'s str)>,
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
        let names = Vec::from_iter(BTreeSet::from_iter(namespaces.iter().map(|namespace| module_of(namespace))));
        let place = |namespace| names.partition_point(|name| *name < module_of(namespace));
        let places: HashMap<&str, usize> = namespaces.iter().map(|&namespace| (namespace, place(namespace))).collect();
        let mut modules = Vec::from_iter(names.iter().map(|name| Module { name, size: 0, requires: BTreeMap::new() }));
        for namespace in namespaces {
            let from = places[namespace];
            modules[from].size += 1;
            for required in snapshot.requirements(namespace) {
                if let Some(&to) = places.get(required).filter(|to| **to != from) {
                    modules[from].requires.entry(to).or_insert((namespace, required));
                }
            }
        }
        Self { modules }
    }

    pub fn names(&self) -> impl Iterator<Item = &'s str> {
        self.modules.iter().map(|module| module.name)
    }

    /// For each module, a number that it shares with just those that it is in a cycle with (Kosaraju's algorithm).
    fn components(&self) -> Vec<usize> {
        let size = self.modules.len();
        let (mut seen, mut finished, mut required_by) = (vec![false; size], Vec::new(), vec![Vec::new(); size]);
        let mut steps = Vec::from_iter((0..size).map(|module| (module, false)));
        while let Some((module, leaving)) = steps.pop() {
            if leaving {
                finished.push(module);
            } else if !std::mem::replace(&mut seen[module], true) {
                steps.push((module, true));
                for &next in self.modules[module].requires.keys() {
                    required_by[next].push(module);
                    steps.push((next, false));
                }
            }
        }
        let mut components = vec![None; size];
        for root in finished.into_iter().rev() {
            let mut pending = vec![root];
            while let Some(module) = pending.pop() {
                if components[module].is_none() {
                    components[module] = Some(root);
                    pending.extend(&required_by[module]);
                }
            }
        }
        components.into_iter().flatten().collect()
    }

    /// The shortest way from `start` back to it, with `start` at both ends.
    fn cycle_through(&self, start: usize) -> Vec<usize> {
        let (mut came_from, mut pending) = (HashMap::new(), VecDeque::from([start]));
        while let Some(module) = pending.pop_front().filter(|_| !came_from.contains_key(&start)) {
            for &next in self.modules[module].requires.keys() {
                came_from.entry(next).or_insert_with(|| {
                    pending.push_back(next);
                    module
                });
            }
        }
        let back = |module: &usize| came_from.get(module).copied().filter(|before| *before != start);
        let mut cycle = Vec::from_iter(std::iter::successors(Some(start), back).chain([start]));
        cycle.reverse();
        cycle
    }

    fn cycles(&self) -> Vec<String> {
        let mut groups = BTreeMap::<usize, Vec<usize>>::new();
        for (module, component) in self.components().into_iter().enumerate() {
            groups.entry(component).or_default().push(module);
        }
        let mut groups = Vec::from_iter(groups.into_values().filter(|group| group.len() > 1));
        groups.sort();
        let names = |modules: &[usize]| Vec::from_iter(modules.iter().map(|&module| self.modules[module].name));
        let describe = |group: &Vec<usize>| {
            let cycle = self.cycle_through(group[0]);
            let mut text = format!("Cycle: {}", names(&cycle).join(" -> "));
            for (from, to) in cycle.windows(2).map(|step| self.modules[step[0]].requires[&step[1]]) {
                text += &format!("\n  {from} requires {to}");
            }
            let others = Vec::from_iter(group.iter().copied().filter(|module| !cycle.contains(module)));
            if !others.is_empty() {
                text += &format!("\n  also caught up in it: {}", crate::text::shorten(&names(&others).join(", "), 500));
            }
            text
        };
        let mut cycles = Vec::from_iter(groups.iter().take(MOST_CYCLES).map(describe));
        cycles.extend((groups.len() > MOST_CYCLES).then(|| format!("And {} more cycles.", groups.len() - MOST_CYCLES)));
        cycles
    }

    pub fn text(&self) -> String {
        let cycles = self.cycles();
        let verdict = if cycles.is_empty() { " No cycles." } else { "" };
        let headline = format!("{}, without tests.{verdict}", count(self.modules.len(), "module"));
        let line = |module: &Module| {
            let required = Vec::from_iter(module.requires.keys().map(|&other| self.modules[other].name)).join(", ");
            let arrow = if required.is_empty() { "" } else { " -> " };
            format!("{} ({}){arrow}{required}", module.name, count(module.size, "namespace"))
        };
        Vec::from_iter([headline].into_iter().chain(cycles).chain(self.modules.iter().map(line))).join("\n")
    }

    /// Arrows that are part of a cycle are thick. A graph too large for an answer ends early, and is still valid.
    pub fn mermaid(&self) -> String {
        let (components, mut named) = (self.components(), vec![false; self.modules.len()]);
        let mut node = |module: usize| match std::mem::replace(&mut named[module], true) {
            true => format!("m{module}"),
            false => format!("m{module}[\"{}\"]", self.modules[module].name.replace('<', "#lt;").replace('>', "#gt;")),
        };
        let mut text = "flowchart LR".to_owned();
        for (from, module) in self.modules.iter().enumerate() {
            let mut lines = format!("\n  {}", node(from));
            for &to in module.requires.keys() {
                let arrow = if components[from] == components[to] { "==>|cycle|" } else { "-->" };
                lines += &format!("\n  m{from} {arrow} {}", node(to));
            }
            if text.len() + lines.len() > ANSWER_LIMIT - 200 {
                let left = count(self.modules.len() - from, "module");
                return format!(
                    "{text}\n  %% cut: the arrows from {left}. :modules in .pillion.edn makes larger ones."
                );
            }
            text += &lines;
        }
        text
    }
}
