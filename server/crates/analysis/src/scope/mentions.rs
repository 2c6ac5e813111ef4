//! Each symbol of a file with what it means, for changes that must keep that meaning.

use super::{on_each_platform, stem};
use crate::model::{Platform, World, standard};
use crate::node::Kind;
use crate::resolve::{Certainty, Event, Meaning, Missing, Observer, Role, Scene};
use pillion_syntax::form::{Name, Tree};
use std::ops::Range;

#[derive(Clone, Debug, PartialEq)]
pub struct Mention {
    /// The symbol, without what follows the name in `Box.`, `Box/new` or `options.size`.
    pub span: Range<usize>,
    pub meant: Meant,
    pub role: Role<'static>,
    /// A local has its name, so that it cannot be written bare here.
    pub is_shadowed: bool,
    /// It is under a macro that may take it for something else.
    pub is_unsure: bool,
    pub in_comment: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Meant {
    /// By its namespace and its own name. It need not exist.
    Var(String, String),
    Class(String),
    /// By the offset of its binding, with the list that binds it. The binding itself has the role of a definition.
    Local(usize, Range<usize>),
    Other,
}

/// In the order of the text. A symbol that differs between platforms comes once for each meaning.
pub fn mentions(tree: &Tree, world: &dyn World) -> Vec<Mention> {
    let mut collector = Mentions(Vec::new());
    on_each_platform(tree, world, &mut collector);
    let mut found = collector.0;
    found.sort_by_key(|mention| (mention.span.start, mention.is_unsure));
    found.dedup_by(|later, first| {
        later.span == first.span && (later.meant == first.meant || later.is_unsure && !first.is_unsure)
    });
    found
}

struct Mentions(Vec<Mention>);

impl<'a> Observer<'a> for Mentions {
    fn see(&mut self, scene: &Scene<'a>, event: &Event<'a, '_>) {
        let (is_unsure, in_comment) = (scene.mood.certainty == Certainty::Unsure, scene.mood.in_comment);
        let (span, meant, role, name) = match *event {
            Event::Unbound(local) if let Some(at) = local.at => {
                // In `:keys` the name may follow a namespace or a colon.
                let token = scene.text[at..].split(|c: char| c.is_whitespace() || ",()[]{}\";".contains(c)).next();
                (
                    at..at + token.unwrap_or_default().len(),
                    meant(scene, local.name, Meaning::Local(local)),
                    Role::Definition,
                    "",
                )
            }
            Event::Symbol { role: Role::Method(_), .. } => return,
            Event::Symbol { node, role, meaning } if let Some(at) = node.at().filter(|_| node.kind == Kind::Symbol) => {
                let stem = stem(node.text, scene.platform, &meaning).filter(|_| role != Role::Imported);
                let text = stem.unwrap_or(if matches!(meaning, Meaning::Var(_)) {
                    node.text
                } else {
                    node.text.trim_suffix('.')
                });
                let meant = match (role, Name::parse(text)) {
                    (Role::Definition, Name { name, .. }) => Meant::Var(scene.namespace.name.clone(), name.into()),
                    (Role::Quoted, Name { namespace: Some(namespace), name }) => {
                        Meant::Var(namespace.into(), name.into())
                    }
                    _ if stem.is_some() && scene.platform == Platform::JavaScript => {
                        meant(scene, text, scene.meaning(text))
                    }
                    _ => meant(scene, text, meaning),
                };
                (at..at + text.len(), meant, without_owner(role), Name::parse(text).name)
            }
            _ => return,
        };
        self.0.push(Mention { span, meant, role, is_shadowed: scene.locals.contains(name), is_unsure, in_comment });
    }
}

fn meant(scene: &Scene, text: &str, meaning: Meaning) -> Meant {
    let (here, Name { namespace: qualifier, name }) = (&scene.namespace, Name::parse(text));
    let is_class = scene.platform != Platform::JavaScript && qualifier.is_none();
    match meaning {
        Meaning::Local(local) => {
            local.at.zip(local.binder).map_or(Meant::Other, |(at, it)| Meant::Local(at, it.0..it.1))
        }
        Meaning::Var(named) => Meant::Var(named.namespace.into(), named.name.into()),
        Meaning::Special => Meant::Other,
        Meaning::Class(full, _) if qualifier.is_none() && full.ends_with(name) => Meant::Class(full.into()),
        _ if let Some(full) = here.imports.get(text) => Meant::Class(full.to_string()),
        _ if let Some(full) = standard::default_import(text).filter(|_| is_class) => Meant::Class(full.into()),
        _ if is_class && text.find('.').is_some_and(|dot| dot > 0) => Meant::Class(text.into()),
        Meaning::Unknown(Some(namespace)) | Meaning::Missing(Missing::Var(namespace, _)) => {
            let original = here.refers.get(text).map_or(name, |(_, original)| original);
            Meant::Var(namespace.into(), original.into())
        }
        _ => Meant::Other,
    }
}

fn without_owner(role: Role) -> Role<'static> {
    match role {
        Role::Value | Role::Method(_) => Role::Value,
        Role::Head => Role::Head,
        Role::Var => Role::Var,
        Role::Class => Role::Class,
        Role::Hint { is_checked } => Role::Hint { is_checked },
        Role::Referred => Role::Referred,
        Role::Imported => Role::Imported,
        Role::Template => Role::Template,
        Role::Quoted => Role::Quoted,
        Role::Definition => Role::Definition,
    }
}
