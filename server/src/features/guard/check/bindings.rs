//! Locals and destructuring. Each local gets a new name, so that none can shadow a var or a special form.

use super::interrupts::heed;
use super::{Checked, Checker, list, name_at, own};
use crate::features::guard::code::{Bracket, MAX_DEPTH, Node};
use crate::features::guard::refusal::Why;
use pillion_syntax::edn::Value;
use pillion_syntax::form::Name;

impl Checker<'_> {
    /// A name that no other local has. It keeps the letters of `name` for the compiler's messages.
    pub(super) fn fresh(&mut self, name: &str) -> Value {
        self.renamed += 1;
        let letters: String = name.chars().filter(char::is_ascii_alphabetic).take(20).collect();
        own(&format!("{letters}_{}", self.renamed))
    }

    pub(super) fn bind(&mut self, place: &Node, name: &str) -> Checked {
        if self.locals.len() >= MAX_DEPTH {
            return Err(place.refuse(Why::TooComplex));
        }
        let ours = self.fresh(name);
        self.locals.push((name.to_owned(), ours.clone()));
        Ok(ours)
    }

    /// The vector of a `let`.
    pub(super) fn bindings(&mut self, vector: &Node) -> Checked {
        let pairs = pairs(vector, Bracket::Vector)?.map(|(pattern, value)| self.binding(pattern, value));
        Ok(Value::Vector(pairs.collect::<Checked<Vec<_>>>()?.concat()))
    }

    /// The vector of a `for`.
    pub(super) fn clauses(&mut self, vector: &Node) -> Checked {
        let pairs = pairs(vector, Bracket::Vector)?.map(|(left, right)| match left.as_keyword() {
            Some("let") => Ok(vec![self.quoted(left)?, self.bindings(right)?]),
            Some("when" | "while") => Ok(vec![self.quoted(left)?, self.expression(right)?]),
            _ => Ok([self.binding(left, right)?, [name_at(left, Value::keyword, "when")?, heed()]].concat()),
        });
        Ok(Value::Vector(pairs.collect::<Checked<Vec<_>>>()?.concat()))
    }

    fn binding(&mut self, pattern: &Node, value: &Node) -> Checked<[Value; 2]> {
        let value = self.expression(value)?;
        Ok([self.pattern(pattern)?, value])
    }

    pub(super) fn pattern(&mut self, node: &Node) -> Checked {
        if let Some(name) = node.as_symbol().filter(|name| Name::parse(name).namespace.is_none()) {
            return self.bind(node, name);
        }
        if let Some(items) = node.items(Bracket::Vector) {
            let items = items.iter().map(|item| match (item.as_symbol(), item.as_keyword()) {
                (Some("&"), _) | (_, Some("as")) => self.quoted(item),
                _ => self.pattern(item),
            });
            return items.collect::<Checked<_>>().map(Value::Vector);
        }
        match node.items(Bracket::Map) {
            Some(_) => self.map_pattern(node),
            None => Err(node.refuse(Why::Expected("a name, vector or map to bind"))),
        }
    }

    /// `:keys` and its like are spelled out, since a local no longer has its key's name. The order is Clojure's, so
    /// that a default sees the locals that it would have seen.
    fn map_pattern(&mut self, node: &Node) -> Checked {
        let (mut entries, mut defaults) = (Vec::new(), Vec::new());
        let (mut wanted, mut shorthands, mut fallbacks) = (Vec::new(), Vec::new(), Vec::new());
        for (left, right) in pairs(node, Bracket::Map)? {
            match self.quoted(left).ok().as_ref().and_then(Value::as_keyword) {
                None => wanted.push((left.clone(), Key::Expression(right))),
                Some("as") if right.as_symbol().is_some() => entries.push((self.quoted(left)?, self.pattern(right)?)),
                Some("or") => fallbacks.extend(pairs(right, Bracket::Map)?),
                Some(directive) => shorthands.extend(self.shorthand(left, Name::parse(directive), right)?),
            }
        }
        for (pattern, key) in wanted.into_iter().chain(shorthands) {
            let key = match key {
                Key::Expression(node) => self.expression(node)?,
                Key::Constant(value) => value,
            };
            let fallback = fallbacks
                .iter()
                .position(|(name, _)| name.as_symbol().is_some_and(|name| Some(name) == pattern.as_symbol()));
            let default = fallback.map(|index| self.expression(fallbacks.swap_remove(index).1)).transpose()?;
            let local = self.pattern(&pattern)?;
            defaults.extend(default.map(|default| (local.clone(), default)));
            entries.push((local, key));
        }
        if let Some((unused, _)) = fallbacks.first() {
            return Err(unused.refuse(Why::Expected("a name that this pattern binds")));
        }
        if !defaults.is_empty() {
            entries.push((name_at(node, Value::keyword, "or")?, Value::Map(defaults)));
        }
        Ok(Value::Map(entries))
    }

    /// The locals and keys that `:keys [a b]`, `:strs` or `:syms` stand for.
    fn shorthand<'n>(&self, place: &Node, directive: Name, names: &Node) -> Checked<Vec<(Node, Key<'n>)>> {
        let names = names.items(Bracket::Vector).ok_or_else(|| names.refuse(Why::Expected("a vector of names")))?;
        let spell_out = |node: &Node| {
            let written = self.quoted(node)?;
            let text = written.as_symbol().or(written.as_keyword());
            let name = Name::parse(text.ok_or_else(|| node.refuse(Why::Expected("a name")))?);
            let full = Name { namespace: directive.namespace.or(name.namespace), ..name }.to_string();
            let key = match directive.name {
                "keys" => name_at(node, Value::keyword, &full)?,
                "syms" => list([own("quote"), name_at(node, Value::symbol, &full)?]),
                "strs" => written.to_string().into(),
                _ => return Err(place.refuse(Why::Expected("`:keys`, `:strs`, `:syms`, `:or` or `:as`"))),
            };
            Ok((Node::symbol(node.at, name.name), Key::Constant(key)))
        };
        names.iter().map(spell_out).collect()
    }
}

/// What a map pattern looks up.
enum Key<'n> {
    Expression(&'n Node),
    Constant(Value),
}

fn pairs(node: &Node, bracket: Bracket) -> Checked<impl Iterator<Item = (&Node, &Node)>> {
    let what = if bracket == Bracket::Map { "a map" } else { "a vector of pairs" };
    let items = node.items(bracket).filter(|items| items.len() % 2 == 0);
    Ok(items.ok_or_else(|| node.refuse(Why::Expected(what)))?.chunks(2).map(|pair| (&pair[0], &pair[1])))
}
