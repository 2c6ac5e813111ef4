//! The keywords of a file in full, however they are spelt, and the forms that define something under one.

use crate::outline::Outline;
use pillion_syntax::form::{Form, Kind, Name, Tree};

#[derive(Clone, Copy)]
pub struct Keyword<'t> {
    pub name: Name<'t>,
    /// A keyword, or a symbol in `:keys`.
    pub form: Form<'t>,
    pub spelling: Spelling<'t>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Spelling<'t> {
    /// `:k`, `:ns/k`, `::k` or `::alias/k`
    Whole,
    /// A key of `#:ns{...}`, which has this namespace unless it says otherwise.
    InMap(&'t str),
    /// An item of `:keys [...]`, with the keyword before that vector.
    Destructured(Form<'t>),
}

/// In the order of the text.
pub fn keywords<'t>(tree: &'t Tree, outline: &'t Outline) -> Vec<Keyword<'t>> {
    let mut found = Vec::new();
    for form in tree.root().descendants_with_trivia().filter(|form| form.kind() == Kind::Keyword) {
        let parent = form.parent().filter(|parent| parent.tag() != Some(form));
        let Some((parent, mut name)) = parent.zip(in_full(form, outline)) else { continue };
        if parent.kind() == Kind::Vector && keys_before(parent).is_some() {
            continue;
        }
        let mut spelling = Spelling::Whole;
        if parent.kind() == Kind::NamespacedMap
            && let Some(prefix) = parent.tag().and_then(|tag| prefix(tag, outline))
            && parent.pairs().any(|(key, _)| key == form)
        {
            name.namespace = Some(name.namespace.unwrap_or(prefix)).filter(|namespace| *namespace != "_");
            spelling = Spelling::InMap(prefix);
        }
        let is_keys = name.name.trim_suffix('!') == "keys" && parent.kind() == Kind::Map;
        match is_keys.then(|| parent.get(form.bare_text())).flatten().filter(|names| names.kind() == Kind::Vector) {
            Some(names) => found.extend(names.children().filter_map(|item| {
                let own = item.symbol().or_else(|| in_full(item, outline)).filter(|own| own.name != "&")?;
                let name = Name { namespace: own.namespace.or(name.namespace), ..own };
                Some(Keyword { name, form: item, spelling: Spelling::Destructured(form) })
            })),
            None => found.push(Keyword { name, form, spelling }),
        }
    }
    found
}

fn keys_before(vector: Form<'_>) -> Option<Form<'_>> {
    let map = vector.parent().filter(|map| map.kind() == Kind::Map)?;
    let (key, _) = map.pairs().find(|(_, value)| *value == vector)?;
    key.keyword().filter(|name| name.name.trim_suffix('!') == "keys").map(|_| key)
}

/// Nothing if it has an alias that is not known.
pub fn in_full<'t>(keyword: Form<'t>, outline: &'t Outline) -> Option<Name<'t>> {
    read(keyword.keyword().map(|_| keyword.bare_text())?, outline, keyword.span().start)
}

/// What the text of a keyword means at an offset of a file.
pub fn read<'t>(text: &'t str, outline: &'t Outline, at: usize) -> Option<Name<'t>> {
    let Some(rest) = text.strip_prefix("::") else { return text.strip_prefix(':').map(Name::parse) };
    let (Name { namespace: alias, name }, here) = (Name::parse(rest), outline.namespace_at(at));
    let namespace = match alias {
        Some(alias) => &here.aliased(alias).next()?.namespace,
        None => &here.name,
    };
    Some(Name { namespace: Some(namespace), name })
}

/// The namespace that `#:ns`, `#::` or `#::alias` gives.
pub fn prefix<'t>(tag: Form<'t>, outline: &'t Outline) -> Option<&'t str> {
    let here = outline.namespace_at(tag.span().start);
    match tag.bare_text().strip_prefix("::") {
        Some("") => Some(&here.name),
        Some(alias) => Some(&here.aliased(alias).next()?.namespace),
        None => tag.bare_text().strip_prefix(':'),
    }
}

impl<'t> Keyword<'t> {
    /// The form that defines something under it: a spec, a re-frame event, an Integrant key, a schema and their like.
    pub fn definition(&self) -> Option<Form<'t>> {
        let list = self.form.parent()?;
        let head = list.head()?.name.trim_prefix('>');
        let is_definer = ["def", "reg-", "register"].iter().any(|start| head.starts_with(start));
        let place = match head {
            "defmethod" if list.child(1)?.symbol()?.name == "init-key" => 2,
            _ if is_definer && !head.starts_with("defa") && !head.starts_with("defer") => 1,
            _ => return None,
        };
        (list.child(place) == Some(self.form)).then_some(list)
    }
}
