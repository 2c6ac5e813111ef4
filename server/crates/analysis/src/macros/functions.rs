//! The core's functions, above all those that take other functions.

use super::values::{number, same, test, truth};
use super::{Function, Stop, Traced, Tracer};
use crate::node::{Kind, Node};

/// A result, or `None` where it cannot be told.
type Modelled<'a> = Result<Option<Node<'a>>, Stop<'a>>;

macro_rules! known {
    ($option:expr) => {
        match $option {
            Some(value) => value,
            None => return Ok(None),
        }
    };
}

impl<'a> Tracer<'a, '_> {
    pub(super) fn standard(&mut self, function: &'a str, arguments: &[Node<'a>]) -> Modelled<'a> {
        if let Some(result) = self.on_sequences(function, arguments).or_else(|| self.on_values(function, arguments)) {
            return Ok(Some(result));
        }
        Ok(Some(match (function, arguments) {
            ("partial" | "comp" | "complement" | "constantly" | "juxt", [_, ..]) => {
                let parts = self.make(Kind::List, arguments).items;
                self.function(Function::Combined(function, parts))
            }
            ("apply", [function, leading @ .., rest]) => {
                let mut all = leading.to_vec();
                self.splice(rest, &mut all);
                self.apply(*function, &all)?
            }
            ("vary-meta", [node, change, rest @ ..]) => {
                let old = self.metadata(node).unwrap_or(Node::UNKNOWN);
                let new = self.apply(*change, &[&[old], rest].concat())?;
                node.with_meta(self.make(Kind::List, &[new]).items)
            }
            ("update", [map, key, change, rest @ ..]) => {
                let old = known!(self.lookup(map, key, None));
                let new = self.apply(*change, &[&[old], rest].concat())?;
                known!(self.changed(map, &[], &[*key, new]))
            }
            ("map" | "mapv" | "mapcat" | "keep" | "map-indexed", [change, sequences @ ..]) if !sequences.is_empty() => {
                self.map(function, *change, sequences)?
            }
            ("repeatedly", [n, make]) => {
                let count = known!(number(n).filter(|count| (0..1000).contains(count)));
                let items: Result<Vec<_>, _> = (0..count).map(|_| self.apply(*make, &[])).collect();
                self.make(Kind::List, &items?)
            }
            ("reduce", [step, start @ .., all]) => {
                let mut items = start.iter().chain(known!(self.whole(all)));
                let first = *known!(items.next());
                items.try_fold(first, |so_far, item| self.apply(*step, &[so_far, *item]))?
            }
            ("reduce-kv", [step, start, map]) => {
                let entries = known!(self.whole(map).filter(|_| map.kind != Kind::Vector));
                entries
                    .iter()
                    .try_fold(*start, |so_far, entry| self.apply(*step, &[&[so_far], entry.items].concat()))?
            }
            ("postwalk" | "prewalk", [change, form]) => self.rewrite(function == "prewalk", *change, *form, 0)?,
            ("partition-by" | "group-by", [key, all]) => return self.group(function == "group-by", *key, all),
            (_, [predicate, all]) => return self.sift(function, *predicate, all),
            _ => return Ok(None),
        }))
    }

    fn on_values(&mut self, function: &str, arguments: &[Node<'a>]) -> Option<Node<'a>> {
        let numbers = || arguments.iter().map(number).collect::<Option<Vec<_>>>();
        Some(match (function, arguments) {
            (_, [value]) if let Some(truth) = test(function, value) => Node::bool(truth),
            ("instance?", [class, value]) if class.kind == Kind::Constant => Node::bool(test(class.text, value)?),
            ("=" | "==" | "identical?" | "not=", [one, other]) => Node::bool(same(one, other)? != (function == "not=")),
            ("get", [map, key, default @ ..]) => self.lookup(map, key, default.first())?,
            ("get-in", [map, keys]) => {
                self.whole(keys)?.iter().try_fold(*map, |map, key| self.lookup(&map, key, None))?
            }
            ("contains?", [locals, name]) if locals.text == "&env" && name.kind == Kind::Symbol => {
                self.scene.locals.contains(name.text).then(|| Node::bool(true))?
            }
            ("contains?", [map, key]) => Node::bool(self.entry(map, key)?.is_some()),
            ("assoc", [map, added @ ..]) => self.changed(map, &[], added)?,
            ("dissoc", [map, removed @ ..]) => self.changed(map, removed, &[])?,
            ("merge", _) => self.conj(&Node::of(Kind::Map, &[]), arguments)?,
            ("resolve", [.., name]) if name.kind == Kind::Symbol => self.var(name.text)?,
            ("meta", [node]) => self.metadata(node)?,
            ("with-meta", [node, meta]) => node.with_meta(self.make(Kind::List, &[*meta]).items),
            ("even?" | "odd?" | "zero?" | "pos?" | "neg?" | "<" | ">" | "<=" | ">=", _) => {
                Node::bool(match (function, numbers()?.as_slice()) {
                    ("even?", [n]) => n % 2 == 0,
                    ("odd?", [n]) => n % 2 != 0,
                    ("zero?", [n]) => *n == 0,
                    ("pos?", [n]) => *n > 0,
                    ("neg?", [n]) => *n < 0,
                    (_, [one, other]) if one == other => function.ends_with('='),
                    (_, [one, other]) => (one < other) == function.starts_with('<'),
                    _ => return None,
                })
            }
            ("inc" | "dec" | "+" | "-" | "*" | "quot" | "/", _) => {
                let result = match (function, numbers()?.as_slice()) {
                    ("inc", [n]) => n.checked_add(1),
                    ("dec", [n]) => n.checked_sub(1),
                    ("+", [one, other]) => one.checked_add(*other),
                    ("-", [one, other]) => one.checked_sub(*other),
                    ("*", [one, other]) => one.checked_mul(*other),
                    (_, [one, other]) => one.checked_div(*other),
                    _ => None,
                };
                self.token(Kind::Number, &result?.to_string())
            }
            _ => return self.on_text(function, arguments),
        })
    }

    pub(super) fn combined(&mut self, how: &str, parts: &'a [Node<'a>], arguments: &[Node<'a>]) -> Traced<'a> {
        let (first, others) = (parts[0], &parts[1..]);
        match how {
            "partial" => self.apply(first, &[others, arguments].concat()),
            "constantly" => Ok(first),
            "complement" => Ok(test("not", &self.apply(first, arguments)?).map_or(Node::UNKNOWN, Node::bool)),
            "juxt" => {
                let results: Result<Vec<_>, _> = parts.iter().map(|part| self.apply(*part, arguments)).collect();
                Ok(self.make(Kind::Vector, &results?))
            }
            _ => {
                let innermost = self.apply(parts[parts.len() - 1], arguments)?;
                parts.iter().rev().skip(1).try_fold(innermost, |value, part| self.apply(*part, &[value]))
            }
        }
    }

    fn map(&mut self, function: &str, change: Node<'a>, sequences: &[Node<'a>]) -> Traced<'a> {
        let rows = self.rows(sequences);
        let is_whole = rows.is_some();
        // One round with unknown items shows what kind of form comes of them.
        let rows = rows.unwrap_or_else(|| vec![sequences.iter().map(|sequence| self.unknown(&[*sequence])).collect()]);
        let mut results = Vec::new();
        for (index, mut row) in rows.into_iter().enumerate() {
            if function == "map-indexed" {
                row.insert(0, self.token(Kind::Number, &index.to_string()));
            }
            self.doubts += usize::from(!is_whole);
            let result = self.apply(change, &row);
            self.doubts -= usize::from(!is_whole);
            match (function, result?) {
                ("mapcat", result) => self.splice(&result, &mut results),
                ("keep", result) if result.kind == Kind::Nil => {}
                ("keep", result) if result.is_unknown() => results.push(self.make(Kind::Gap, &[result])),
                (_, result) => results.push(result),
            }
        }
        if !is_whole {
            results = vec![self.make(Kind::Gap, &results)];
        }
        Ok(self.make(if function == "mapv" { Kind::Vector } else { Kind::List }, &results))
    }

    /// The functions that take a predicate and a sequence.
    fn sift(&mut self, function: &str, predicate: Node<'a>, all: &Node<'a>) -> Modelled<'a> {
        let stops_at = match function {
            "filter" | "filterv" | "remove" => None,
            "some" | "not-any?" => Some(true),
            "every?" | "take-while" | "drop-while" | "split-with" => Some(false),
            _ => return Ok(None),
        };
        let items = known!(self.whole(all));
        let (mut kept, mut stop) = (Vec::new(), None);
        for (index, item) in items.iter().enumerate() {
            let result = self.apply(predicate, &[*item])?;
            let holds = known!(truth(&result));
            if Some(holds) == stops_at {
                stop = Some((index, result));
                break;
            }
            kept.extend((holds != (function == "remove")).then_some(*item));
        }
        let (before, after) = items.split_at(stop.map_or(items.len(), |(index, _)| index));
        let [before, after] = [before, after].map(|items| Node::of(Kind::List, items));
        Ok(Some(match function {
            "some" => stop.map_or(Node::NIL, |(_, result)| result),
            "every?" | "not-any?" => Node::bool(stop.is_none()),
            "take-while" => before,
            "drop-while" => after,
            "split-with" => self.make(Kind::Vector, &[before, after]),
            _ => self.make(if function == "filterv" { Kind::Vector } else { Kind::List }, &kept),
        }))
    }

    /// `group-by`, or `partition-by`, which groups only neighbours.
    fn group(&mut self, is_map: bool, key: Node<'a>, all: &Node<'a>) -> Modelled<'a> {
        let mut groups = Vec::<(Node, Vec<Node>)>::new();
        for item in known!(self.whole(all).filter(|items| items.len() <= 256)) {
            let key = self.apply(key, &[*item])?;
            let first = if is_map { 0 } else { groups.len().saturating_sub(1) };
            let matches: Vec<_> = known!(groups[first..].iter().map(|(other, _)| same(other, &key)).collect());
            match matches.iter().position(|is_same| *is_same) {
                Some(index) => groups[first + index].1.push(*item),
                None if key.is_unknown() => return Ok(None),
                None => groups.push((key, vec![*item])),
            }
        }
        let mut parts = Vec::new();
        for (key, items) in groups {
            parts.extend(is_map.then_some(key));
            parts.push(self.make(if is_map { Kind::Vector } else { Kind::List }, &items));
        }
        Ok(Some(self.make(if is_map { Kind::Map } else { Kind::List }, &parts)))
    }

    /// `prewalk` or `postwalk`.
    fn rewrite(&mut self, is_before: bool, change: Node<'a>, form: Node<'a>, depth: usize) -> Traced<'a> {
        let mut form = if is_before { self.apply(change, &[form])? } else { form };
        if form.is_unknown() || depth == 64 {
            return Err(Stop::Lost);
        }
        if matches!(form.kind, Kind::List | Kind::Vector | Kind::Map | Kind::Set) {
            let items = form.items.iter().map(|item| self.rewrite(is_before, change, *item, depth + 1));
            let items: Vec<_> = items.collect::<Result<_, _>>()?;
            form = form.with_items(self.make(Kind::List, &items).items);
        }
        let form = if is_before { form } else { self.apply(change, &[form])? };
        if form.is_unknown() { Err(Stop::Lost) } else { Ok(form) }
    }
}
