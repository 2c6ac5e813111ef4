//! Destructuring, where a macro's source uses it.

use super::{Scope, Stop, Tracer};
use crate::node::{Kind, Node, has_gap};

impl<'a> Tracer<'a, '_> {
    pub(super) fn bind(
        &mut self,
        pattern: &Node<'a>,
        value: Node<'a>,
        scope: Scope<'a>,
    ) -> Result<Scope<'a>, Stop<'a>> {
        match pattern.kind {
            Kind::Symbol => Ok(self.with(scope, pattern.text, value)),
            Kind::Vector => self.bind_sequence(pattern.items, value, scope),
            Kind::Map => self.bind_map(pattern, value, scope),
            _ => Err(Stop::Lost),
        }
    }

    fn bind_sequence(
        &mut self,
        mut patterns: &[Node<'a>],
        value: Node<'a>,
        mut scope: Scope<'a>,
    ) -> Result<Scope<'a>, Stop<'a>> {
        let mut items = self.items(&value);
        loop {
            let (pattern, part, rest) = match patterns {
                [marker, name, rest @ ..] if marker.is_keyword(":as") => (name, Some(value), rest),
                [marker, pattern, rest @ ..] if marker.is_symbol("&") => {
                    let others =
                        items.map(|items| if items.is_empty() { Node::NIL } else { Node::of(Kind::List, items) });
                    (pattern, others, rest)
                }
                [pattern, rest @ ..] => {
                    items = items.filter(|items| !has_gap(&items[..items.len().min(1)]));
                    let first = items.map(|items| items.first().copied().unwrap_or(Node::NIL));
                    items = items.map(|items| items.get(1..).unwrap_or_default());
                    (pattern, first, rest)
                }
                [] => return Ok(scope),
            };
            let part = part.unwrap_or_else(|| self.unknown(&[value]));
            (scope, patterns) = (self.bind(pattern, part, scope)?, rest);
        }
    }

    fn bind_map(&mut self, pattern: &Node<'a>, value: Node<'a>, mut scope: Scope<'a>) -> Result<Scope<'a>, Stop<'a>> {
        // Rest arguments are keys and values, or one map.
        let map = match value.items {
            [only] if value.kind == Kind::List => *only,
            items if value.kind == Kind::List => Node::of(Kind::Map, items),
            _ => value,
        };
        let defaults = pattern.get(":or").map_or(&[][..], Node::pairs);
        let take = |tracer: &mut Self, name: &Node<'a>, key: Node<'a>, scope: Scope<'a>| {
            let default = defaults.iter().find(|[other, _]| other.is_symbol(name.text));
            let default = default.map(|[_, default]| tracer.value(default, scope)).transpose()?;
            let found = tracer.lookup(&map, &key, default.as_ref()).unwrap_or_else(|| tracer.unknown(&[map]));
            tracer.bind(name, found, scope)
        };
        for [left, right] in pattern.pairs() {
            match (left.kind, left.text) {
                (Kind::Keyword, ":as") => scope = self.bind(right, map, scope)?,
                (Kind::Keyword, ":or") => {}
                (Kind::Keyword, ":keys") => {
                    for name in right.items {
                        let key = self.scene.shelf.keep(&format!(":{}", name.text.trim_start_matches(':')));
                        scope = take(self, &Node::symbol(name.name().name), Node::token(Kind::Keyword, key), scope)?;
                    }
                }
                (Kind::Keyword, _) => {
                    for name in right.items {
                        let unknown = self.unknown(&[map]);
                        scope = self.with(scope, name.name().name, unknown);
                    }
                }
                _ => {
                    let key = self.value(right, scope)?;
                    scope = take(self, left, key, scope)?;
                }
            }
        }
        Ok(scope)
    }
}
