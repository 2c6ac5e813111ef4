//! Forms as data: truth, equality, kinds, names, maps and metadata.

use super::Tracer;
use crate::model::Platform;
use crate::node::{Kind, Node, has_gap};
use crate::resolve::Meaning;

pub(super) fn truth(node: &Node) -> Option<bool> {
    match (node.kind, node.items) {
        (Kind::Either, [one, other]) => truth(one).filter(|one| Some(*one) == truth(other)),
        _ => (!node.is_unknown()).then(|| node.is_truthy()),
    }
}

pub(super) fn same(one: &Node, other: &Node) -> Option<bool> {
    let is_sequence = |node: &Node| matches!(node.kind, Kind::List | Kind::Vector);
    let is_vague = |node: &Node| node.is_unknown() || has_gap(node.items) || node.kind == Kind::SyntaxQuote;
    match one.kind {
        _ if is_vague(one) || is_vague(other) => None,
        _ if is_sequence(one) && is_sequence(other) => {
            let mut pairs = one.items.iter().zip(other.items);
            pairs.try_fold(one.items.len() == other.items.len(), |all, (one, other)| Some(all && same(one, other)?))
        }
        kind if kind != other.kind => Some(false),
        Kind::Map | Kind::Set | Kind::Function | Kind::Tagged => None,
        // `::k` may be the same as a keyword that is written otherwise.
        Kind::Keyword if one.text.starts_with("::") || other.text.starts_with("::") => {
            (one.name().name != other.name().name).then_some(false).or((one.text == other.text).then_some(true))
        }
        _ => Some(one.text == other.text),
    }
}

pub(super) fn number(node: &Node) -> Option<i64> {
    node.text.parse().ok().filter(|_| node.kind == Kind::Number)
}

/// What a predicate such as `vector?` says of `node`.
pub(super) fn test(predicate: &str, node: &Node) -> Option<bool> {
    use Kind::*;
    let is_qualified = node.name().namespace.is_some() || node.text.starts_with("::");
    let (kinds, holds): (&[Kind], bool) = match predicate {
        "not" => return truth(node).map(|truth| !truth),
        "boolean" => return truth(node),
        _ if node.is_unknown() || node.kind == SyntaxQuote => return None,
        // It is what `resolve` gave.
        _ if node.head() == Some("var") && node.at().is_none() && !node.meta.is_empty() => {
            let holds = matches!(predicate, "var?" | "some?" | "clojure.lang.Var" | "clojure.lang.IMeta");
            return (holds || predicate.ends_with('?')).then_some(holds);
        }
        "some?" => return Some(node.kind != Nil),
        "nil?" => (&[Nil], true),
        "true?" | "false?" => (&[Bool], predicate.starts_with(node.text)),
        "boolean?" => (&[Bool], true),
        "symbol?" | "clojure.lang.Symbol" => (&[Symbol], true),
        "simple-symbol?" | "qualified-symbol?" => (&[Symbol], is_qualified == predicate.starts_with('q')),
        "keyword?" | "clojure.lang.Keyword" => (&[Keyword], true),
        "simple-keyword?" | "qualified-keyword?" => (&[Keyword], is_qualified == predicate.starts_with('q')),
        "ident?" | "clojure.lang.Named" => (&[Symbol, Keyword], true),
        "string?" | "java.lang.String" => (&[String], true),
        "number?" | "java.lang.Number" => (&[Number], true),
        "integer?" | "int?" => (&[Number], number(node).is_some()),
        "list?" | "seq?" | "clojure.lang.ISeq" => (&[List], true),
        "vector?" => (&[Vector], true),
        "sequential?" => (&[List, Vector], true),
        "map?" => (&[Map], true),
        "set?" => (&[Set], true),
        "coll?" => (&[List, Vector, Map, Set], true),
        "clojure.lang.IObj" | "clojure.lang.IMeta" => (&[Symbol, List, Vector, Map, Set], true),
        "fn?" => (&[Function], true),
        "class?" if node.kind != Constant => (&[], false),
        "record?" | "var?" | "char?" | "java.util.regex.Pattern" if node.kind != Constant => (&[], false),
        _ => return None,
    };
    Some(holds && kinds.contains(&node.kind))
}

impl<'a> Tracer<'a, '_> {
    pub(super) fn token(&self, kind: Kind, text: &str) -> Node<'a> {
        Node::token(kind, self.scene.shelf.keep(text))
    }

    /// As `str` prints it.
    pub(super) fn text(&self, node: &Node<'a>) -> Option<&'a str> {
        match node.kind {
            Kind::Nil => Some(""),
            Kind::Constant if node.text == "*ns*" => Some(self.scene.name_of(crate::resolve::Home::Here)),
            Kind::Keyword if node.text.starts_with("::") => None,
            Kind::Symbol | Kind::String | Kind::Keyword | Kind::Number | Kind::Bool => Some(node.text),
            _ => None,
        }
    }

    /// The functions on names and strings.
    pub(super) fn on_text(&mut self, function: &str, arguments: &[Node<'a>]) -> Option<Node<'a>> {
        let string = |text: &str| Some(self.token(Kind::String, text));
        let is_named = |node: &Node| matches!(node.kind, Kind::Symbol | Kind::Keyword);
        match (function, arguments) {
            ("gensym", _) => return Some(self.token(Kind::Symbol, &format!("G__{}", self.steps))),
            ("name", [named]) if is_named(named) => return Some(Node::token(Kind::String, named.name().name)),
            ("namespace", [named]) if is_named(named) && !named.text.starts_with("::") => {
                return Some(named.name().namespace.map_or(Node::NIL, |text| Node::token(Kind::String, text)));
            }
            ("symbol", [symbol]) if symbol.kind == Kind::Symbol => return Some(*symbol),
            ("join", [separator @ .., parts]) if parts.kind != Kind::String => {
                let parts: Option<Vec<_>> = self.whole(parts)?.iter().map(|part| self.text(part)).collect();
                let separator = separator.first().map_or(Some(""), |separator| self.text(separator))?;
                return Some(self.token(Kind::String, &parts?.join(separator)));
            }
            _ => {}
        }
        let texts: Vec<&str> = arguments.iter().map(|argument| self.text(argument)).collect::<Option<_>>()?;
        // Text can double at each step.
        if texts.iter().map(|text| text.len()).sum::<usize>() > 1000 {
            return None;
        }
        match (function, texts.as_slice()) {
            ("str" | "name" | ".toString", _) => string(&texts.concat()),
            ("symbol" | "keyword" | "ns-name", [qualifier @ .., name]) if !name.is_empty() => {
                let (kind, colon) = if function == "keyword" { (Kind::Keyword, ":") } else { (Kind::Symbol, "") };
                let qualifier =
                    qualifier.first().filter(|it| !it.is_empty()).map_or(String::new(), |it| format!("{it}/"));
                Some(self.token(kind, &format!("{colon}{qualifier}{}", name.trim_prefix(':'))))
            }
            ("namespace-munge" | "munge", [text]) if text.chars().all(|c| c.is_alphanumeric() || "-_.".contains(c)) => {
                string(&text.replace('-', "_"))
            }
            ("starts-with?" | ".startsWith", [text, part]) => Some(Node::bool(text.starts_with(part))),
            ("ends-with?" | ".endsWith", [text, part]) => Some(Node::bool(text.ends_with(part))),
            ("includes?" | ".contains", [text, part]) => Some(Node::bool(text.contains(part))),
            ("upper-case" | ".toUpperCase", [text]) => string(&text.to_uppercase()),
            ("lower-case" | ".toLowerCase", [text]) => string(&text.to_lowercase()),
            ("text/replace" | ".replace", [text, old, new]) => string(&text.replace(old, new)),
            ("subs" | ".substring", [text, start, end @ ..]) => {
                string(text.get(start.parse().ok()?..end.first().map_or(Ok(text.len()), |end| end.parse()).ok()?)?)
            }
            ("format", [pattern, values @ ..]) if pattern.matches('%').count() == pattern.matches("%s").count() => {
                string(&values.iter().fold(pattern.to_string(), |text, value| text.replacen("%s", value, 1)))
            }
            _ => None,
        }
    }

    /// The value under `key`, with `Some(None)` if there is surely none.
    pub(super) fn entry(&self, collection: &Node<'a>, key: &Node<'a>) -> Option<Option<Node<'a>>> {
        let width = match collection.kind {
            // `(:ns &env)` is how a macro tells ClojureScript from Clojure.
            Kind::Constant if collection.text == "&env" && key.kind == Kind::Keyword => {
                return Some((self.scene.platform == Platform::JavaScript).then_some(Node::VALUE));
            }
            // What stands after the last gap of a map is sure, if a whole entry's gaps come first.
            Kind::Map
                if collection.items.iter().take(2).all(|it| it.kind == Kind::Gap)
                    && !has_gap(collection.items.get(2..).unwrap_or_default()) =>
            {
                2
            }
            _ if collection.is_unknown() || collection.kind == Kind::Constant || has_gap(collection.items) => {
                return None;
            }
            Kind::Vector => return Some(collection.items.get(usize::try_from(number(key)?).ok()?).copied()),
            Kind::Map => 2,
            Kind::Set => 1,
            _ => return Some(None),
        };
        for entry in collection.items.chunks_exact(width).rev() {
            if same(&entry[0], key)? {
                return Some(Some(entry[width - 1]));
            }
        }
        Some(None)
    }

    pub(super) fn lookup(&self, collection: &Node<'a>, key: &Node<'a>, default: Option<&Node<'a>>) -> Option<Node<'a>> {
        Some(self.entry(collection, key)?.or(default.copied()).unwrap_or(Node::NIL))
    }

    /// `map` without `removed`, and with the keys and values `added`.
    pub(super) fn changed(&mut self, map: &Node<'a>, removed: &[Node<'a>], added: &[Node<'a>]) -> Option<Node<'a>> {
        if !matches!(map.kind, Kind::Map | Kind::Nil) || has_gap(map.items) || added.len() % 2 == 1 {
            return None;
        }
        let mut entries = map.pairs().to_vec();
        self.steps = self.steps.saturating_sub(entries.len());
        for key in removed {
            entries.retain(|[other, _]| same(other, key) != Some(true));
        }
        for entry @ [key, _] in added.as_chunks::<2>().0 {
            match entries.iter_mut().find(|[other, _]| same(other, key) == Some(true)) {
                Some(found) => *found = *entry,
                None => entries.push(*entry),
            }
        }
        Some(self.make(Kind::Map, entries.as_flattened()))
    }

    /// The var that `symbol` names where the macro is called, as the form `#'full/name`.
    pub(super) fn var(&mut self, symbol: &'a str) -> Option<Node<'a>> {
        let Meaning::Var(named) = self.scene.global(symbol) else { return None };
        let full = self.token(Kind::Symbol, &format!("{}/{}", named.namespace, named.name));
        let entries = [
            (":name", Node::symbol(named.name)),
            (":ns", Node::symbol(named.namespace)),
            (":macro", if named.var.is_opaque { Node::UNKNOWN } else { Node::bool(named.var.is_macro) }),
            (":dynamic", Node::bool(named.var.is_dynamic)),
            (":private", Node::bool(named.var.is_private)),
        ];
        // The gap stands for the other keys.
        let entries = entries.into_iter().flat_map(|(key, value)| [Node::token(Kind::Keyword, key), value]);
        let meta = self.make(Kind::Map, &Vec::from_iter([Node::of(Kind::Gap, &[]); 2].into_iter().chain(entries)));
        let meta = self.make(Kind::List, &[meta]).items;
        Some(self.make(Kind::List, &[Node::symbol("var"), full]).with_meta(meta))
    }

    /// As `meta` gives it.
    pub(super) fn metadata(&mut self, node: &Node<'a>) -> Option<Node<'a>> {
        let mut entries = Vec::new();
        for meta in node.meta.iter().rev() {
            match meta.kind {
                Kind::Keyword => entries.extend([*meta, Node::bool(true)]),
                Kind::Map => entries.extend(meta.items),
                Kind::Nil => {}
                _ if meta.is_unknown() => return None,
                _ => entries.extend([Node::token(Kind::Keyword, ":tag"), *meta]),
            }
        }
        (!node.is_unknown()).then(|| if entries.is_empty() { Node::NIL } else { self.make(Kind::Map, &entries) })
    }
}
