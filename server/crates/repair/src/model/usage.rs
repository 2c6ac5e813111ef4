//! What a text shows about its own functions: how they are defined, and how they are called elsewhere.

use rustc_hash::{FxHashMap, FxHashSet};

use super::word::Name;
use crate::chunks::{Chunk, Chunks};
use crate::layout::placed;
use pillion_syntax::lexer::{Collection, Kind, Prefix, Token};

/// Calls are surveyed this far around the broken chunks. Beyond that, only the definitions of what those name.
const NEAR_BYTES: usize = 24_000;
/// A form so deep or so long is data, and the rest of it tells nothing.
const MAX_PENDING: usize = 100_000;

/// Something seen of a call to some function.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Fact {
    Called,
    Takes(u8),
    /// The kind of token that starts the argument at an index.
    Argument(u8, Kind),
    EndsAfter(Name),
    GoesOnAfter(Name),
}

#[derive(Clone, Copy)]
struct Sightings {
    lines: u8,
    last_line: u32,
}

/// The numbers of arguments that a function takes, one bit each.
#[derive(Clone, Copy, Default)]
pub(super) struct Arities(u32);

impl Arities {
    pub fn allow(self, count: u8) -> bool {
        self.0 >> count.min(31) & 1 == 1
    }
}

#[derive(Default)]
pub(crate) struct Usage {
    facts: FxHashMap<(Name, Fact), Sightings>,
    arities: FxHashMap<Name, Arities>,
    /// Symbols that are bound, with the offset of the chunk that binds them.
    locals: FxHashSet<(usize, Name)>,
}

/// What the head of a list means for the forms in it.
#[derive(Clone, Copy, PartialEq)]
enum Role {
    Plain,
    Threads,
    ThreadsEveryOther,
    Defines,
    /// A list of one arity of a function, or the parameters themselves.
    Arity(Name),
    Binds,
    /// A vector or map whose symbols are all bound, or every other one.
    Targets,
    Bindings,
}

struct Open {
    collection: Collection,
    line: u32,
    role: Role,
    /// Set for a call to a function that matters.
    callee: Option<Name>,
    is_threaded: bool,
    is_spliced: bool,
    count: u8,
    last: Name,
    /// The name that a definition defines, until its parameters have come.
    defined: Option<Name>,
    fixed_parameters: Option<u8>,
    /// Where its facts begin in [`Survey::facts`].
    facts: usize,
}

struct Survey<'a> {
    text: &'a str,
    wanted: FxHashSet<Name>,
    usage: Usage,
    stack: Vec<Open>,
    facts: Vec<Fact>,
    /// How many of the next forms are metadata or discarded.
    skipped: u32,
}

impl Usage {
    /// Surveys the functions that the broken chunks name.
    pub fn survey(text: &str, chunks: &Chunks) -> Usage {
        let broken = chunks.broken().flat_map(|chunk| placed(text, chunk.range.clone()));
        let wanted =
            broken.filter(|it| it.token.kind == Kind::Symbol).map(|it| Name::of(it.token.text(text))).collect();
        let mut survey =
            Survey { text, wanted, usage: Usage::default(), stack: Vec::new(), facts: Vec::new(), skipped: 0 };
        let near = chunks.span_with(std::iter::empty());
        let near = near.start.saturating_sub(NEAR_BYTES)..near.end + NEAR_BYTES;
        for chunk in &chunks.all {
            let mut name = text[chunk.range.clone()].split_ascii_whitespace().skip(1).take(2);
            if !near.contains(&chunk.range.start) && !name.any(|word| survey.wanted.contains(&Name::of(word))) {
                continue;
            }
            survey.stack.clear();
            survey.facts.clear();
            for it in placed(text, chunk.range.clone()) {
                survey.take(it.token, it.line, chunk);
                if survey.stack.len() + survey.facts.len() > MAX_PENDING {
                    break;
                }
            }
        }
        survey.usage
    }

    /// On how many lines, other than this one, a fact was seen.
    pub(super) fn seen(&self, callee: Name, fact: Fact, line: u32) -> u8 {
        self.facts.get(&(callee, fact)).map_or(0, |seen| seen.lines - u8::from(seen.last_line == line))
    }

    pub(super) fn arities(&self, function: Name) -> Option<Arities> {
        self.arities.get(&function).copied()
    }

    pub(super) fn is_function(&self, name: Name) -> bool {
        self.arities.contains_key(&name) || self.facts.contains_key(&(name, Fact::Called))
    }

    pub fn is_local(&self, chunk: &Chunk, symbol: &str) -> bool {
        self.locals.contains(&(chunk.range.start, Name::of(symbol)))
    }
}

impl Survey<'_> {
    fn take(&mut self, token: Token, line: u32, chunk: &Chunk) {
        match token.kind {
            Kind::Prefix(Prefix::Metadata | Prefix::Discard) => self.skipped += 1,
            Kind::Prefix(Prefix::UnquoteSplicing | Prefix::ConditionalSplicing) => {
                self.stack.last_mut().into_iter().for_each(|open| open.is_spliced = true);
            }
            Kind::Prefix(_) => {}
            Kind::Close(_) => self.close(line, chunk),
            kind => {
                let counts = self.skipped == 0;
                self.skipped = self.skipped.saturating_sub(1);
                if let Kind::Open(collection) = kind {
                    self.open(collection, line, counts, chunk);
                } else if counts {
                    self.atom(token, chunk);
                }
            }
        }
    }

    fn atom(&mut self, token: Token, chunk: &Chunk) {
        let Some(open) = self.stack.last_mut() else { return };
        let text = token.text(self.text);
        let is_symbol = token.kind == Kind::Symbol;
        let is_head = open.count == 0 && matches!(open.collection, Collection::List | Collection::Function);
        if !is_head && open.callee.is_none() && open.role == Role::Plain {
            return open.count = open.count.saturating_add(1);
        }
        let name = Name::of(text);
        match open.role {
            _ if is_head => {
                (open.role, open.count) = (role(text), 1);
                open.callee = Some(name).filter(|name| is_symbol && self.wanted.contains(name));
                return;
            }
            Role::Defines if open.count == 1 => open.defined = Some(name),
            Role::Arity(_) if text == "&" => open.fixed_parameters = Some(open.count),
            _ => {}
        }
        let binds = matches!(open.role, Role::Targets | Role::Arity(_)) && open.collection != Collection::List;
        if is_symbol && !chunk.balances() && (binds || open.role == Role::Bindings && open.count % 2 == 0) {
            self.usage.locals.insert((chunk.range.start, name));
        }
        self.argument(token.kind, name);
    }

    fn argument(&mut self, kind: Kind, name: Name) {
        let Some(open) = self.stack.last_mut() else { return };
        if open.callee.is_some() {
            self.facts.push(Fact::GoesOnAfter(open.last));
            self.facts.push(Fact::Argument(open.count.saturating_add(open.is_threaded.into()), kind));
        }
        open.count = open.count.saturating_add(1);
        open.last = name;
    }

    fn open(&mut self, collection: Collection, line: u32, counts: bool, chunk: &Chunk) {
        let (mut role, mut is_threaded) = (Role::Plain, false);
        if let Some(parent) = self.stack.last_mut().filter(|_| counts) {
            is_threaded = parent.count > 1
                && (parent.role == Role::Threads || parent.role == Role::ThreadsEveryOther && parent.count % 2 == 1);
            let in_list = parent.collection == Collection::List;
            role = match (parent.role, collection) {
                (Role::Defines, Collection::Vector) => parent.defined.take().map_or(Role::Plain, Role::Arity),
                // A fault in one arity can hide the others, and some of the arities are worse than none.
                (Role::Defines, Collection::List) if chunk.balances() => {
                    parent.defined.map_or(Role::Plain, Role::Arity)
                }
                (Role::Arity(name), Collection::Vector) if in_list && parent.count == 0 => Role::Arity(name),
                (Role::Binds, Collection::Vector) if parent.count == 1 => Role::Bindings,
                (Role::Bindings, Collection::Vector) if parent.last == Name::of(":let") => Role::Bindings,
                (Role::Bindings, Collection::Vector | Collection::Map) if parent.count % 2 == 0 => Role::Targets,
                (Role::Targets | Role::Arity(_), Collection::Vector | Collection::Map) if !in_list => Role::Targets,
                // `fn`, methods and most macros that bind take their vector early.
                (Role::Plain, Collection::Vector) if in_list && parent.count <= 3 => Role::Targets,
                _ => Role::Plain,
            };
            self.argument(Kind::Open(collection), Name::default());
        }
        self.stack.push(Open {
            collection,
            line,
            role,
            callee: None,
            is_threaded,
            is_spliced: false,
            count: 0,
            last: Name::default(),
            defined: None,
            fixed_parameters: None,
            facts: self.facts.len(),
        });
    }

    fn close(&mut self, line: u32, chunk: &Chunk) {
        let Some(open) = self.stack.pop() else { return };
        // In a broken chunk a list of several lines may well be wrong, and one of one line misleads only that line.
        let is_sound = (chunk.balances() || open.line == line) && !open.is_spliced;
        if let (Role::Arity(name), Collection::Vector, true) = (open.role, open.collection, is_sound) {
            let bits = open.fixed_parameters.map_or(1 << open.count.min(31), |fixed| u32::MAX << fixed.min(31));
            self.usage.arities.entry(name).or_default().0 |= bits;
        }
        if let (Some(parent), Some(callee)) = (self.stack.last_mut(), open.callee) {
            parent.last = callee.called();
        }
        if let Some(callee) = open.callee.filter(|_| is_sound) {
            let takes = Fact::Takes(open.count - 1 + u8::from(open.is_threaded));
            for fact in self.facts.drain(open.facts..).chain([Fact::Called, takes, Fact::EndsAfter(open.last)]) {
                let seen =
                    self.usage.facts.entry((callee, fact)).or_insert(Sightings { lines: 0, last_line: u32::MAX });
                if seen.last_line != open.line {
                    *seen = Sightings { lines: seen.lines.saturating_add(1), last_line: open.line };
                }
            }
        }
        self.facts.truncate(open.facts);
    }
}

fn role(head: &str) -> Role {
    match head {
        "->" | "->>" | "some->" | "some->>" | "doto" => Role::Threads,
        "cond->" | "cond->>" => Role::ThreadsEveryOther,
        "defn" | "defn-" | "defmacro" => Role::Defines,
        "let" | "loop" | "for" | "doseq" | "dotimes" | "with-open" | "go-loop" => Role::Binds,
        "if-let" | "when-let" | "if-some" | "when-some" | "binding" | "with-redefs" => Role::Binds,
        _ => Role::Plain,
    }
}
