//! The symbols of one file that may name vars, kept so that finding references parses nothing.

use pillion_analysis::scope::{self, Role, Use};
use pillion_syntax::form::{Name, Tree};

pub(super) struct Uses {
    /// Each symbol once.
    words: Box<str>,
    /// Sorted by name.
    groups: Box<[Group]>,
    ends: Box<[u32]>,
}

type Span = (u32, u32);

/// The uses of one symbol in one role.
struct Group {
    symbol: Span,
    role: StoredRole,
    ends: Span,
}

enum StoredRole {
    Plain(&'static Role<'static>),
    Method(Span),
    Sought(Span),
}

impl Uses {
    pub fn of(tree: &Tree) -> Self {
        let mut all = scope::uses_alone(tree);
        all.sort_by_key(|it| (it.name.name, it.name.namespace));
        let (mut words, mut groups, mut start) = (String::new(), Vec::new(), 0);
        let mut keep = |name: Name| {
            let start = words.len() as u32;
            words.extend(name.namespace.into_iter().flat_map(|namespace| [namespace, "/"]).chain([name.name]));
            (start, words.len() as u32)
        };
        for alike in all.chunk_by(|one, other| (one.name, one.role) == (other.name, other.role)) {
            let role = match alike[0].role {
                Role::Code => StoredRole::Plain(&Role::Code),
                Role::Core => StoredRole::Plain(&Role::Core),
                Role::Sought(namespace) => StoredRole::Sought(keep(namespace)),
                Role::Var => StoredRole::Plain(&Role::Var),
                Role::Template => StoredRole::Plain(&Role::Template),
                Role::Quoted => StoredRole::Plain(&Role::Quoted),
                Role::Definition => StoredRole::Plain(&Role::Definition),
                Role::Method(owner) => StoredRole::Method(keep(owner)),
            };
            groups.push(Group { symbol: keep(alike[0].name), role, ends: (start, start + alike.len() as u32) });
            start += alike.len() as u32;
        }
        Self { words: words.into(), groups: groups.into(), ends: all.iter().map(|it| it.end as u32).collect() }
    }

    fn word(&self, (start, end): Span) -> Name<'_> {
        Name::parse(&self.words[start as usize..end as usize])
    }

    /// Those of the symbols with this name, whatever stands before their slash.
    pub fn named<'a>(&'a self, name: &'a str) -> impl Iterator<Item = Use<'a>> {
        let first = self.groups.partition_point(|group| self.word(group.symbol).name < name);
        self.groups[first..].iter().take_while(move |group| self.word(group.symbol).name == name).flat_map(|group| {
            let role = match group.role {
                StoredRole::Plain(role) => *role,
                StoredRole::Sought(namespace) => Role::Sought(self.word(namespace)),
                StoredRole::Method(owner) => Role::Method(self.word(owner)),
            };
            let (symbol, ends) = (self.word(group.symbol), &self.ends[group.ends.0 as usize..group.ends.1 as usize]);
            ends.iter().map(move |&end| Use { name: symbol, role, end: end as usize })
        })
    }
}
