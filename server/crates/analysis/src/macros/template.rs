//! Fills in a syntax quote.

use super::{Scope, Traced, Tracer};
use crate::model::{Link, standard};
use crate::node::{Kind, Node};
use crate::resolve::Meaning;
use pillion_syntax::form::Name;

impl<'a> Tracer<'a, '_> {
    pub(super) fn template(&mut self, node: &Node<'a>, scope: Scope<'a>) -> Traced<'a> {
        let filled = match (node.kind, node.items) {
            (Kind::Unquote, [inner]) => return self.value(inner, scope),
            (Kind::Symbol, _) => Node::symbol(self.qualify(node.text, scope)),
            // A macro that writes a macro.
            (Kind::SyntaxQuote | Kind::UnquoteSplicing, _) => return Ok(Node::UNKNOWN),
            (_, []) => *node,
            (kind, items) => {
                let items = self.fill(items, scope)?;
                node.with_items(self.make(kind, &items).items)
            }
        };
        if node.meta.is_empty() {
            return Ok(filled);
        }
        let meta = self.fill(node.meta, scope)?;
        Ok(filled.with_meta(self.make(Kind::List, &meta).items))
    }

    fn fill(&mut self, items: &[Node<'a>], scope: Scope<'a>) -> Result<Vec<Node<'a>>, super::Stop<'a>> {
        let mut filled = Vec::with_capacity(items.len());
        for item in items {
            if let (Kind::UnquoteSplicing, [inner]) = (item.kind, item.items) {
                let spliced = self.value(inner, scope)?;
                self.splice(&spliced, &mut filled);
            } else {
                filled.push(self.template(item, scope)?);
            }
        }
        Ok(filled)
    }

    /// A symbol as the reader resolves it in the macro's namespace.
    fn qualify(&self, symbol: &'a str, scope: Scope<'a>) -> &'a str {
        let (home, arena) = (self.scene.home(scope.home), self.scene.shelf.arena());
        let full = |qualifier: &str, separator: &str, name: &str| {
            let mut text = bumpalo::collections::String::with_capacity_in(qualifier.len() + 1 + name.len(), arena);
            text.extend([qualifier, separator, name]);
            text.into_bump_str()
        };
        let class = |name: &str| home.imports.get(name).map(|class| &**class).or(standard::default_import(name));
        match Name::parse(symbol) {
            Name { namespace: Some(qualifier), name } => {
                home.aliased(qualifier).or_else(|| class(qualifier)).map_or(symbol, |real| full(real, "/", name))
            }
            _ if symbol.ends_with('#') || symbol.starts_with('%') || standard::is_special(symbol) => symbol,
            _ if symbol.contains('.') && symbol != ".." => {
                symbol.strip_suffix('.').and_then(class).map_or(symbol, |class| full(class, ".", ""))
            }
            _ if let Some((Link::Namespace(from), name)) = home.refers.get(symbol) => full(from, "/", name),
            _ if let Some(class) = class(symbol) => full(class, "", ""),
            _ => match self.scene.meaning_in(scope.home, self.platform(), symbol) {
                Meaning::Var(named) => full(named.namespace, "/", named.name),
                Meaning::Unknown(Some(namespace)) => full(namespace, "/", symbol),
                _ => full(&home.name, "/", symbol),
            },
        }
    }
}
