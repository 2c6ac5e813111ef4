//! Forms as sequences.

use super::Tracer;
use super::values::{number, same};
use crate::node::{Kind, Node, has_gap};

/// How much of an endless sequence is made. A gap stands for the rest.
const SAMPLE: usize = 64;

impl<'a> Tracer<'a, '_> {
    /// What `seq` gives, perhaps with gaps.
    pub(super) fn items(&mut self, node: &Node<'a>) -> Option<&'a [Node<'a>]> {
        match node.kind {
            Kind::Nil | Kind::List | Kind::Vector | Kind::Set => Some(node.items),
            Kind::Map if !has_gap(node.items) => {
                let entries = Vec::from_iter(node.pairs().iter().map(|entry| Node::of(Kind::Vector, entry)));
                Some(self.make(Kind::List, &entries).items)
            }
            _ => None,
        }
    }

    /// The same, if there is no gap.
    pub(super) fn whole(&mut self, node: &Node<'a>) -> Option<&'a [Node<'a>]> {
        self.items(node).filter(|items| !has_gap(items))
    }

    pub(super) fn splice(&mut self, node: &Node<'a>, into: &mut Vec<Node<'a>>) {
        match self.items(node) {
            Some(items) => into.extend(items),
            None => into.push(self.make(Kind::Gap, &[*node])),
        }
    }

    /// The first `count` items, or all if there are fewer. Nothing if a gap comes among them.
    fn leading(&mut self, node: &Node<'a>, count: usize) -> Option<(&'a [Node<'a>], &'a [Node<'a>])> {
        let items = self.items(node)?;
        Some(items.split_at(count.min(items.len()))).filter(|(leading, _)| !has_gap(leading))
    }

    pub(super) fn list(&mut self, items: impl IntoIterator<Item = Node<'a>>) -> Node<'a> {
        self.make(Kind::List, &Vec::from_iter(items))
    }

    /// The functions that take sequences and no function.
    pub(super) fn on_sequences(&mut self, function: &str, arguments: &[Node<'a>]) -> Option<Node<'a>> {
        let list = |items| Node::of(Kind::List, items);
        let or_nil = |items: &'a [Node<'a>]| if items.is_empty() { Node::NIL } else { list(items) };
        let count = |node: &Node| usize::try_from(number(node)?.max(0)).ok();
        let gap = Node::of(Kind::Gap, &[]);
        Some(match (function, arguments) {
            ("list", _) => self.make(Kind::List, arguments),
            ("vector", _) => self.make(Kind::Vector, arguments),
            ("hash-set", _) => self.make(Kind::Set, arguments),
            ("hash-map" | "array-map", _) => self.changed(&Node::NIL, &[], arguments)?,
            ("concat" | "vec" | "set" | "list*" | "cons", _) => {
                let singles = if matches!(function, "list*" | "cons") { arguments.len().saturating_sub(1) } else { 0 };
                let mut items = arguments[..singles].to_vec();
                arguments[singles..].iter().for_each(|part| self.splice(part, &mut items));
                let kind = [("vec", Kind::Vector), ("set", Kind::Set)].into_iter().find(|(name, _)| *name == function);
                self.make(kind.map_or(Kind::List, |(_, kind)| kind), &items)
            }
            ("doall" | "sequence" | "identity" | "force", [value]) => *value,
            ("seq" | "not-empty", [all]) => match self.leading(all, 1)?.0 {
                [] => Node::NIL,
                _ if all.kind == Kind::List || function == "not-empty" => *all,
                _ => list(self.items(all)?),
            },
            ("empty?", [all]) => Node::bool(self.leading(all, 1)?.0.is_empty()),
            ("empty", [all]) if !all.is_unknown() => Node::of(all.kind, &[]),
            ("count", [all]) => {
                let count = if all.kind == Kind::String { all.text.len() } else { self.whole(all)?.len() };
                self.token(Kind::Number, &count.to_string())
            }
            ("first" | "key", [all]) => self.leading(all, 1)?.0.first().copied().unwrap_or(Node::NIL),
            ("second" | "val" | "fnext", [all]) => self.leading(all, 2)?.0.get(1).copied().unwrap_or(Node::NIL),
            ("ffirst", _) => {
                return self.on_sequences("first", arguments).and_then(|it| self.on_sequences("first", &[it]));
            }
            ("nth", [all, index, default @ ..]) => {
                *self.leading(all, count(index)? + 1)?.0.get(count(index)?).or(default.first())?
            }
            ("rest", [all]) => list(self.leading(all, 1)?.1),
            ("next", [all]) => or_nil(self.leading(all, 1)?.1),
            ("nnext", [all]) => or_nil(self.leading(all, 2)?.1),
            ("take", [n, all]) => list(self.leading(all, count(n)?)?.0),
            ("drop", [n, all]) | ("nthrest", [all, n]) => list(self.leading(all, count(n)?)?.1),
            ("nthnext", [all, n]) => or_nil(self.leading(all, count(n)?)?.1),
            ("split-at", [n, all]) => {
                let (before, after) = self.leading(all, count(n)?)?;
                self.make(Kind::Vector, &[list(before), list(after)])
            }
            ("subvec", [all, start, end @ ..]) => {
                let items = self.whole(all)?;
                Node::of(Kind::Vector, items.get(count(start)?..end.first().map_or(Some(items.len()), count)?)?)
            }
            ("last" | "peek", [all]) if function == "last" || all.kind == Kind::Vector => {
                self.whole(all)?.last().copied().unwrap_or(Node::NIL)
            }
            ("butlast" | "drop-last", [all]) => or_nil(self.whole(all)?.split_last().map_or(&[], |(_, others)| others)),
            ("pop", [all]) if all.kind == Kind::Vector => Node::of(Kind::Vector, self.whole(all)?.split_last()?.1),
            ("reverse" | "rseq", [all]) => self.items(all).map(|items| self.list(items.iter().rev().copied()))?,
            ("take-nth", [n, all]) => {
                let (items, step) = (self.whole(all)?, count(n)?.max(1));
                self.list(items.iter().step_by(step).copied())
            }
            ("partition" | "partition-all", [n, all]) => {
                let (items, width) = (self.whole(all)?, count(n)?.max(1));
                self.list(items.chunks(width).filter(|part| part.len() == width || function != "partition").map(list))
            }
            ("keys" | "vals", [map]) if matches!(map.kind, Kind::Map | Kind::Nil) && !has_gap(map.items) => {
                or_nil(self.list(map.pairs().iter().map(|entry| entry[usize::from(function == "vals")])).items)
            }
            ("distinct", [all]) => {
                let items = self.whole(all).filter(|items| items.len() <= SAMPLE)?;
                let is_new = |index: &usize| items[..*index].iter().all(|it| same(it, &items[*index]) != Some(true));
                self.list((0..items.len()).filter(is_new).map(|index| items[index]))
            }
            ("interpose", [separator, all]) => {
                let items = self.whole(all)?;
                self.list(items.iter().flat_map(|item| [*separator, *item]).skip(1))
            }
            ("interleave" | "zipmap", _) => {
                let rows = self.rows(arguments)?;
                self.make(if function == "zipmap" { Kind::Map } else { Kind::List }, &rows.concat())
            }
            ("repeat", [value]) => self.list([*value; SAMPLE].into_iter().chain([gap])),
            ("repeat", [n, value]) => self.list(std::iter::repeat_n(*value, count(n).filter(|n| *n <= 1000)?)),
            ("range", [] | [_] | [_, _]) => {
                let end = arguments.last().map_or(Some(SAMPLE), count).filter(|end| *end <= 1000)?;
                let start = if arguments.len() == 2 { count(&arguments[0])? } else { 0 };
                let numbers = Vec::from_iter((start..end).map(|number| self.token(Kind::Number, &number.to_string())));
                self.list(numbers.into_iter().chain(arguments.is_empty().then_some(gap)))
            }
            ("conj", [into, added @ ..]) => self.conj(into, added)?,
            ("into", [into, from]) => {
                let mut added = Vec::new();
                self.splice(from, &mut added);
                self.conj(into, &added)?
            }
            _ => return None,
        })
    }

    pub(super) fn conj(&mut self, into: &Node<'a>, added: &[Node<'a>]) -> Option<Node<'a>> {
        let all = match into.kind {
            Kind::Vector | Kind::Set => self.make(into.kind, &[into.items, added].concat()),
            Kind::List | Kind::Nil => self.list(added.iter().rev().chain(into.items).copied()),
            Kind::Map if added.iter().all(|entry| !entry.is_unknown() && !has_gap(entry.items)) => {
                self.changed(into, &[], &Vec::from_iter(added.iter().flat_map(|entry| entry.items).copied()))?
            }
            _ => return None,
        };
        Some(all.with_meta(into.meta))
    }

    /// The first items of each sequence, then the second, up to the end of the shortest.
    pub(super) fn rows(&mut self, sequences: &[Node<'a>]) -> Option<Vec<Vec<Node<'a>>>> {
        let all: Vec<_> = sequences.iter().map(|sequence| self.items(sequence)).collect::<Option<_>>()?;
        let length = all.iter().filter(|items| !has_gap(items)).map(|items| items.len()).min()?;
        let is_known = all.iter().all(|items| items.get(..length).is_some_and(|items| !has_gap(items)));
        is_known.then(|| (0..length).map(|index| all.iter().map(|items| items[index]).collect()).collect())
    }
}
