//! Follows the structure of a text token by token, on a stack of its own.

use std::ops::Range;

use super::fault::{FaultKind, excerpt};
use super::literal;
use crate::lexer::{Bracket, Collection, Kind, Prefix, Token};
use crate::position::Position;

/// Longer collections are not compared as keys, which keeps deep nesting linear.
const MAX_COLLECTION_KEY_BYTES: usize = 256;

/// Something that waits for forms.
enum Frame {
    Collection(Open),
    Prefix(Prefix, Token),
    /// `^` after its metadata.
    Annotated(Token),
}

struct Open {
    collection: Collection,
    start: usize,
    count: usize,
    first: Option<Kind>,
    /// Where its keys begin in [`Scan::keys`].
    keys: usize,
    /// A reader conditional stands for any number of forms.
    count_is_known: bool,
}

/// A finished form. Its kind is that of its first token, metadata aside.
#[derive(Clone, Copy)]
struct Form {
    kind: Kind,
    start: usize,
    end: usize,
    is_conditional: bool,
}

pub(super) struct Scan<'a> {
    text: &'a str,
    stack: Vec<Frame>,
    /// The keys of every open map and set, with their offsets.
    keys: Vec<(&'a str, usize)>,
    open_functions: usize,
    structure_is_lost: bool,
    pub forms: Vec<Range<usize>>,
    pub faults: Vec<(usize, FaultKind)>,
}

impl<'a> Scan<'a> {
    pub fn new(text: &'a str) -> Self {
        let (stack, keys, forms, faults) = Default::default();
        Scan { text, stack, keys, open_functions: 0, structure_is_lost: false, forms, faults }
    }

    pub fn take(&mut self, token: Token) {
        self.check(token);
        match token.kind {
            _ if self.structure_is_lost => {}
            Kind::Comment => {}
            Kind::UnclosedString => self.structure_is_lost = true,
            Kind::Open(collection) => self.open(collection, token.start),
            Kind::Close(bracket) => self.close(bracket, token),
            Kind::Prefix(prefix) => self.stack.push(Frame::Prefix(prefix, token)),
            kind => self.complete(Form { kind, start: token.start, end: token.end, is_conditional: false }),
        }
    }

    pub fn finish(&mut self) {
        if self.structure_is_lost {
            return;
        }
        self.drop_prefixes();
        if let Some(Frame::Collection(open)) = self.stack.last() {
            self.faults.push((open.start, FaultKind::Unclosed(open.collection)));
        }
    }

    fn check(&mut self, token: Token) {
        let text = token.text(self.text);
        match token.kind {
            Kind::Open(_) | Kind::Close(_) => {}
            Kind::UnclosedString => self.faults.push((token.start, FaultKind::UnclosedString)),
            // basilisp's byte strings have escapes of their own.
            Kind::String if self.follows_tag("#b") => {}
            Kind::String => self.faults.extend(literal::bad_escapes(text).map(|(at, kind)| (token.start + at, kind))),
            Kind::Symbol if self.open_functions > 0 && text.starts_with('%') && !literal::is_argument(text) => {
                self.faults.push((token.start, FaultKind::BadArgument(excerpt(text))));
            }
            kind => self.faults.extend(literal::fault(kind, text).map(|kind| (token.start, kind))),
        }
    }

    fn follows_tag(&self, tag: &str) -> bool {
        matches!(self.stack.last(), Some(Frame::Prefix(Prefix::Tag, token)) if token.text(self.text) == tag)
    }

    fn open(&mut self, collection: Collection, start: usize) {
        if collection == Collection::Function {
            if self.open_functions > 0 {
                self.faults.push((start, FaultKind::NestedFunction));
            }
            self.open_functions += 1;
        }
        let open = Open { collection, start, count: 0, first: None, keys: self.keys.len(), count_is_known: true };
        self.stack.push(Frame::Collection(open));
    }

    fn close(&mut self, found: Bracket, token: Token) {
        self.drop_prefixes();
        let Some(Frame::Collection(open)) = self.stack.pop() else {
            return self.faults.push((token.start, FaultKind::Unopened(found)));
        };
        if open.collection.bracket() != found {
            let opened_at = Position::of(self.text, open.start);
            self.faults.push((token.start, FaultKind::Mismatched { found, open: open.collection, opened_at }));
            self.structure_is_lost = true;
            self.open_functions = 0;
            return;
        }
        match open.collection {
            Collection::Function => self.open_functions -= 1,
            Collection::Map if open.count_is_known && open.count % 2 == 1 => {
                self.faults.push((open.start, FaultKind::OddMap));
            }
            Collection::Map => self.find_duplicates(open.keys, FaultKind::DuplicateKey),
            Collection::Set => self.find_duplicates(open.keys, FaultKind::DuplicateElement),
            Collection::List => self.check_conditional(&open),
            Collection::Vector => {}
        }
        self.keys.truncate(open.keys);
        let kind = Kind::Open(open.collection);
        self.complete(Form { kind, start: open.start, end: token.end, is_conditional: false });
    }

    /// The reader skips whatever follows the branch that it takes, so only the first branch is sure to be checked.
    fn check_conditional(&mut self, list: &Open) {
        if let Some(Frame::Prefix(Prefix::Conditional | Prefix::ConditionalSplicing, token)) = self.stack.last()
            && list.count_is_known
            && list.first.is_some_and(|first| first != Kind::Keyword || list.count == 1)
        {
            self.faults.push((token.start, FaultKind::BadConditional));
        }
    }

    fn find_duplicates(&mut self, from: usize, fault: fn(String) -> FaultKind) {
        let keys = &mut self.keys[from..];
        keys.sort_unstable();
        let repeats = keys.windows(2).filter(|pair| pair[0].0 == pair[1].0);
        self.faults.extend(repeats.map(|pair| (pair[1].1, fault(excerpt(pair[1].0)))));
    }

    /// Reports the innermost of the prefixes that a closer or the end of the text leaves without a form.
    fn drop_prefixes(&mut self) {
        if let Some(Frame::Prefix(_, token) | Frame::Annotated(token)) = self.stack.last() {
            self.faults.push((token.start, FaultKind::MissingForm(excerpt(token.text(self.text)))));
        }
        while self.stack.pop_if(|frame| !matches!(frame, Frame::Collection(_))).is_some() {}
    }

    /// Hands a finished form to the prefixes that wait for it, and then to the collection around them.
    fn complete(&mut self, mut form: Form) {
        loop {
            match self.stack.last_mut() {
                None => return self.forms.push(form.start..form.end),
                Some(Frame::Collection(open)) => {
                    open.count_is_known &= !form.is_conditional;
                    open.first.get_or_insert(form.kind);
                    open.count += 1;
                    let is_key = open.collection == Collection::Set
                        || (open.collection == Collection::Map && open.count_is_known && open.count % 2 == 1);
                    if is_key && equals_its_twin(form.kind, &self.text[form.start..form.end]) {
                        self.keys.push((&self.text[form.start..form.end], form.start));
                    }
                    return;
                }
                Some(&mut Frame::Annotated(token)) => {
                    self.stack.pop();
                    let text = &self.text[form.start..form.end];
                    if !can_carry_metadata(form.kind, text) {
                        self.faults.push((form.start, FaultKind::BadMetadataTarget(excerpt(text))));
                    }
                    form.start = token.start;
                }
                Some(&mut Frame::Prefix(prefix, token)) => {
                    self.stack.pop();
                    self.faults.extend(self.misuse(prefix, token, form.kind).map(|kind| (token.start, kind)));
                    match prefix {
                        Prefix::Discard => return,
                        Prefix::Metadata => return self.stack.push(Frame::Annotated(token)),
                        Prefix::Conditional | Prefix::ConditionalSplicing => form.is_conditional = true,
                        _ => {}
                    }
                    form = Form { kind: token.kind, start: token.start, ..form };
                }
            }
        }
    }

    fn misuse(&self, prefix: Prefix, token: Token, form: Kind) -> Option<FaultKind> {
        match prefix {
            Prefix::Metadata if !can_be_metadata(form) => Some(FaultKind::BadMetadata),
            Prefix::NamespacedMap if form != Kind::Open(Collection::Map) => {
                Some(FaultKind::BadNamespacedMap(excerpt(token.text(self.text))))
            }
            Prefix::Conditional | Prefix::ConditionalSplicing if form != Kind::Open(Collection::List) => {
                Some(FaultKind::BadConditional)
            }
            Prefix::ConditionalSplicing if self.stack.is_empty() => Some(FaultKind::TopLevelSplice),
            _ => None,
        }
    }
}

/// Whether two forms with this text are sure to be equal. Regexes, NaN, tagged values and generated symbols are not.
fn equals_its_twin(kind: Kind, text: &str) -> bool {
    match kind {
        Kind::Symbol | Kind::Keyword | Kind::Number | Kind::Character | Kind::String => true,
        _ => text.len() <= MAX_COLLECTION_KEY_BYTES && !text.contains(['#', '`']),
    }
}

fn can_be_metadata(kind: Kind) -> bool {
    use Collection::{Function, List, Set};
    !matches!(
        kind,
        Kind::Number | Kind::Character | Kind::Regex | Kind::SymbolicValue | Kind::Open(List | Set | Function)
    )
}

fn can_carry_metadata(kind: Kind, text: &str) -> bool {
    match kind {
        Kind::Symbol => !matches!(text, "nil" | "true" | "false"),
        Kind::Keyword | Kind::Number | Kind::SymbolicValue | Kind::Character | Kind::String | Kind::Regex => false,
        _ => true,
    }
}
