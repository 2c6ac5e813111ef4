//! Follows a text token by token as one platform's reader does, on a stack of its own.

use std::ops::Range;

use super::conditional::Branches;
use super::fault::{FaultKind, excerpt};
use super::value::{self, Sort, Value};
use super::{MAX_FAULTS, MAX_NESTING, Platform, tagged, token};
use crate::lexer::{Bracket, Collection, Kind, Prefix, Token};
use crate::position::Position;

/// The items of longer splices are not followed, which keeps time and memory in step with the text.
const MAX_SPLICED: usize = 1024;
/// Longer syntax quotes are not compared as keys, which keeps deep nesting linear.
const MAX_TEMPLATE_KEY_BYTES: usize = 256;

/// Something that waits for values.
struct Frame {
    awaits: Awaits,
    /// The opener or prefix.
    token: Token,
    /// It lies in a branch that is not taken, where tags are not looked up.
    is_skipped: bool,
    /// It lies in what may be a key, so its values need their identities.
    is_compared: bool,
}

enum Awaits {
    Items(Items),
    Branches(Branches),
    Operand(Prefix),
    /// `^` after its metadata.
    Target,
}

struct Items {
    collection: Collection,
    /// The `#:ns` of a map, or the `#?` of a conditional that is left as it is.
    mark: Option<Token>,
    /// Nothing after a splice of unknown length.
    count: Option<usize>,
    /// Where its keys begin in [`Scan::keys`].
    keys: usize,
    identity: Option<u64>,
    /// The identity of a map's latest key.
    key: Option<u64>,
    /// It is the chosen branch of `#?@`.
    is_spliced: bool,
}

impl Items {
    fn awaits_key(&self) -> bool {
        match self.collection {
            Collection::Set => true,
            Collection::Map => self.count.is_some_and(|count| count.is_multiple_of(2)),
            _ => false,
        }
    }
}

pub(super) struct Scan<'t> {
    text: &'t str,
    platform: Platform,
    pub refuses_conditionals: bool,
    stack: Vec<Frame>,
    /// A `#?` or `#:ns`, which its opener has to follow at once.
    mark: Option<Token>,
    /// The identities and spans of the keys of every open map and set.
    keys: Vec<(u64, usize, usize)>,
    spliced: Vec<Value>,
    open_functions: usize,
    structure_is_lost: bool,
    /// From the start of the top-level form to the end of the latest token.
    span: Range<usize>,
    pub forms: Option<Vec<Range<usize>>>,
    /// The platforms that have a branch.
    pub named: Vec<Platform>,
    pub faults: Vec<(usize, FaultKind)>,
}

impl<'t> Scan<'t> {
    pub fn new(text: &'t str, platform: Platform, keeps_spans: bool) -> Self {
        Scan {
            text,
            platform,
            refuses_conditionals: false,
            stack: Vec::new(),
            mark: None,
            keys: Vec::new(),
            spliced: Vec::new(),
            open_functions: 0,
            structure_is_lost: false,
            span: 0..0,
            forms: keeps_spans.then(Vec::new),
            named: Vec::new(),
            faults: Vec::new(),
        }
    }

    #[inline]
    pub fn take(&mut self, token: Token) {
        let text = token.text(self.text);
        self.check(token, text);
        if self.structure_is_lost || (token.kind == Kind::Comment && !self.platform.is_strict()) {
            return;
        }
        if self.stack.is_empty() && self.mark.is_none() {
            self.span.start = token.start;
        }
        self.span.end = token.end;
        let mark = self.mark.take().filter(|&mark| self.is_opened_by(mark, Some(token.kind)));
        match token.kind {
            Kind::Comment => {}
            Kind::UnclosedString => self.structure_is_lost = true,
            Kind::Open(collection) => self.open(collection, token, mark),
            Kind::Close(bracket) => self.close(bracket, token),
            Kind::Prefix(Prefix::Conditional | Prefix::ConditionalSplicing | Prefix::NamespacedMap) => {
                self.mark = Some(token);
            }
            Kind::Prefix(prefix) => self.push(Awaits::Operand(prefix), token),
            kind => {
                let identity = if self.compares_next() { self.identity(kind, text) } else { None };
                self.give(Value { sort: Sort::of_token(kind, text), start: token.start, end: token.end, identity });
            }
        }
    }

    pub fn finish(&mut self) {
        if self.structure_is_lost {
            return;
        }
        if let Some(mark) = self.mark.take() {
            self.is_opened_by(mark, None);
        }
        self.drop_prefixes();
        if let Some(&Frame { token: Token { kind: Kind::Open(collection), start, .. }, .. }) = self.stack.last() {
            self.fault(start, FaultKind::Unclosed(collection));
        }
    }

    #[cold]
    fn fault(&mut self, offset: usize, kind: FaultKind) {
        if self.faults.len() < MAX_FAULTS || (self.faults.len() == MAX_FAULTS && kind.hides_structure()) {
            self.faults.push((offset, kind));
        }
    }

    fn excerpt(&self, start: usize, end: usize) -> String {
        excerpt(&self.text[start..end])
    }

    #[inline]
    fn check(&mut self, token: Token, text: &str) {
        match token.kind {
            Kind::Open(_) | Kind::Close(_) => {}
            Kind::UnclosedString => self.fault(token.start, FaultKind::UnclosedString),
            // basilisp's byte strings and f-strings have escapes of their own.
            Kind::String if self.platform == Platform::Basilisp && self.follows_string_tag() => {}
            Kind::String => {
                token::bad_escapes(text, self.platform).for_each(|(at, kind)| self.fault(token.start + at, kind));
            }
            Kind::Symbol if self.open_functions > 0 && text.starts_with('%') => {
                if !token::is_argument(text, self.platform) {
                    self.fault(token.start, FaultKind::BadArgument(excerpt(text)));
                }
            }
            kind => {
                if let Some(fault) = token::fault(kind, text, self.platform) {
                    self.fault(token.start, fault);
                }
            }
        }
    }

    fn follows_string_tag(&self) -> bool {
        self.stack.last().is_some_and(|frame| matches!(frame.token.text(self.text), "#b" | "#f"))
    }

    /// Whether `next` is the opener that `mark` needs. If not, that is a fault.
    fn is_opened_by(&mut self, mark: Token, next: Option<Kind>) -> bool {
        let is_for_a_map = mark.kind == Kind::Prefix(Prefix::NamespacedMap);
        let is_opener = next == Some(Kind::Open(if is_for_a_map { Collection::Map } else { Collection::List }));
        match next {
            _ if is_opener => {}
            None | Some(Kind::Close(_)) => {
                self.fault(mark.start, FaultKind::MissingForm(excerpt(mark.text(self.text))))
            }
            _ if is_for_a_map => self.fault(mark.start, FaultKind::BadNamespacedMap(excerpt(mark.text(self.text)))),
            _ => self.fault(mark.start, FaultKind::BadConditional),
        }
        is_opener
    }

    #[inline]
    fn compares_next(&self) -> bool {
        self.stack.last().is_some_and(|frame| {
            frame.is_compared || matches!(&frame.awaits, Awaits::Items(items) if items.awaits_key())
        })
    }

    fn skips_next(&self) -> bool {
        self.stack.last().is_some_and(|frame| {
            frame.is_skipped || matches!(&frame.awaits, Awaits::Branches(branches) if branches.skips_next())
        })
    }

    fn identity(&self, kind: Kind, text: &str) -> Option<u64> {
        // Clojure has one NaN object and takes identical keys for equal, but not always what holds them.
        let is_a_whole_key = self.platform == Platform::Clojure && self.stack.last().is_some_and(|it| !it.is_compared);
        match text {
            "%" if self.open_functions > 0 => value::of_token(kind, "%1"),
            _ if kind == Kind::SymbolicValue && text.ends_with("NaN") && !is_a_whole_key => None,
            _ => value::of_token(kind, text),
        }
    }

    #[inline]
    fn push(&mut self, awaits: Awaits, token: Token) {
        if self.stack.len() == MAX_NESTING {
            self.fault(token.start, FaultKind::TooDeep(MAX_NESTING));
            self.structure_is_lost = true;
        }
        // Where the values of a conditional will land is not known yet.
        let is_compared = self.compares_next() || matches!(awaits, Awaits::Branches(_));
        self.stack.push(Frame { awaits, token, is_skipped: self.skips_next(), is_compared });
    }

    #[inline]
    fn open(&mut self, collection: Collection, token: Token, mark: Option<Token>) {
        if let Some(mark) = mark.filter(|_| collection == Collection::List) {
            if self.refuses_conditionals {
                self.fault(mark.start, FaultKind::ConditionalInClj);
            }
            // In a branch that it does not take, ClojureScript leaves a conditional as one value.
            if self.platform != Platform::ClojureScript || !self.skips_next() {
                let splices = mark.kind == Kind::Prefix(Prefix::ConditionalSplicing);
                return self.push(Awaits::Branches(Branches::new(splices, mark.start)), token);
            }
        }
        if collection == Collection::Function {
            if self.open_functions > 0 {
                self.fault(token.start, FaultKind::NestedFunction);
            }
            self.open_functions += 1;
        }
        let mut is_spliced = false;
        if let Some(Frame { awaits: Awaits::Branches(branches), .. }) = self.stack.last_mut()
            && branches.splices
            && branches.awaits_chosen()
            && matches!(collection, Collection::List | Collection::Vector)
        {
            (is_spliced, branches.items) = (true, Some(self.spliced.len()));
        }
        let identity = self.compares_next().then(|| value::of_empty(collection));
        let items = Items { collection, mark, count: Some(0), keys: self.keys.len(), identity, key: None, is_spliced };
        self.push(Awaits::Items(items), token);
    }

    #[inline]
    fn close(&mut self, found: Bracket, token: Token) {
        self.drop_prefixes();
        let Some(Frame { awaits, token: Token { kind: Kind::Open(open), start, .. }, .. }) = self.stack.pop() else {
            return self.fault(token.start, FaultKind::Unopened(found));
        };
        match awaits {
            _ if open.bracket() != found => {
                let opened_at = Position::of(self.text, start);
                self.fault(token.start, FaultKind::Mismatched { found, open, opened_at });
                (self.structure_is_lost, self.open_functions) = (true, 0);
            }
            Awaits::Items(items) => self.close_items(items, start..token.end),
            Awaits::Branches(branches) => self.close_branches(branches),
            Awaits::Operand(_) | Awaits::Target => {}
        }
    }

    #[inline]
    fn close_items(&mut self, items: Items, Range { start, end }: Range<usize>) {
        let mut value = Value { sort: Sort::of_collection(items.collection), start, end, identity: items.identity };
        match items.collection {
            Collection::Function => {
                self.open_functions -= 1;
                // Each function's arguments get names of their own.
                value.identity =
                    value.identity.filter(|_| self.open_functions == 0 && !self.text[start..end].contains('%'));
            }
            Collection::Map if items.count.is_some_and(|count| count % 2 == 1) => self.fault(start, FaultKind::OddMap),
            Collection::Map | Collection::Set => self.find_duplicates(items.collection, items.keys),
            Collection::List if items.mark.is_some() => (value.sort, value.identity) = (Sort::Unknown, None),
            Collection::List | Collection::Vector => {}
        }
        self.keys.truncate(items.keys);
        self.give(value);
    }

    fn close_branches(&mut self, branches: Branches) {
        if branches.awaits_chosen() {
            self.fault(branches.start, FaultKind::BadConditional);
        }
        let Some(chosen) = branches.chosen else { return self.end_top_level_form() };
        if !branches.splices {
            return self.give(chosen);
        }
        if self.platform.is_strict() {
            if !chosen.sort.is_list() && !chosen.sort.is_unknown() && chosen.sort != Sort::Vector {
                self.fault(chosen.start, FaultKind::BadSplice(self.excerpt(chosen.start, chosen.end)));
            } else if self.stack.is_empty() {
                self.fault(branches.start, FaultKind::TopLevelSplice);
            }
        }
        match branches.items {
            Some(from) => self.spliced.split_off(from).into_iter().for_each(|item| self.give(item)),
            None => self.give(Value { sort: Sort::Several, identity: None, ..chosen }),
        }
    }

    /// Reports and forgets the repeats among the keys from `from` on.
    fn find_duplicates(&mut self, collection: Collection, from: usize) {
        let fault = if collection == Collection::Set { FaultKind::DuplicateElement } else { FaultKind::DuplicateKey };
        self.keys[from..].sort_unstable();
        let mut kept = from;
        for index in from..self.keys.len() {
            let (identity, start, end) = self.keys[index];
            if kept > from && self.keys[kept - 1].0 == identity {
                self.fault(start, fault(self.excerpt(start, end)));
            } else {
                self.keys[kept] = self.keys[index];
                kept += 1;
            }
        }
        self.keys.truncate(kept);
    }

    /// Reports the innermost of the prefixes that a closer or the end of the text leaves without a form.
    #[inline]
    fn drop_prefixes(&mut self) {
        let is_prefix = |frame: &mut Frame| matches!(frame.awaits, Awaits::Operand(_) | Awaits::Target);
        if let Some(Frame { token, .. }) = self.stack.pop_if(is_prefix) {
            self.fault(token.start, FaultKind::MissingForm(excerpt(token.text(self.text))));
            while self.stack.pop_if(is_prefix).is_some() {}
        }
    }

    fn end_top_level_form(&mut self) {
        if let Some(forms) = &mut self.forms
            && self.stack.is_empty()
            && forms.last() != Some(&self.span)
        {
            forms.push(self.span.clone());
        }
    }

    /// Hands a finished value to the prefixes that wait for it, and then to what encloses them.
    #[inline]
    fn give(&mut self, mut value: Value) {
        while let Some(frame) = self.stack.last_mut() {
            let (token, is_skipped) = (frame.token, frame.is_skipped);
            match &mut frame.awaits {
                Awaits::Items(items) if !frame.is_compared && !items.awaits_key() && value.sort != Sort::Several => {
                    return items.count = items.count.map(|count| count + 1);
                }
                Awaits::Items(_) => return self.add_item(value),
                Awaits::Branches(branches) => {
                    let (text, start) = (&self.text[value.start..value.end], branches.start);
                    let taken = branches.take(value, text, self.platform, &mut self.named);
                    return taken.unwrap_or_else(|fault| self.fault(start, fault));
                }
                Awaits::Operand(Prefix::Metadata) if value.sort != Sort::Several => {
                    frame.awaits = Awaits::Target;
                    if !value.sort.can_be_metadata() {
                        self.fault(token.start, FaultKind::BadMetadata);
                    }
                    return;
                }
                Awaits::Target if !value.sort.can_carry_metadata() => {
                    self.fault(value.start, FaultKind::BadMetadataTarget(self.excerpt(value.start, value.end)));
                }
                Awaits::Target => {}
                Awaits::Operand(_) if value.sort == Sort::Several => {}
                Awaits::Operand(Prefix::Discard) => {
                    self.stack.pop();
                    return;
                }
                &mut Awaits::Operand(prefix) => value = self.prefixed(prefix, token, value, is_skipped),
            }
            self.stack.pop();
        }
        self.end_top_level_form();
    }

    /// Adds to a collection in which more than the count matters.
    fn add_item(&mut self, mut value: Value) {
        let Some(Frame { awaits: Awaits::Items(items), .. }) = self.stack.last_mut() else { return };
        if items.is_spliced && self.spliced.len() < MAX_SPLICED {
            self.spliced.push(value);
        } else if items.is_spliced {
            self.spliced.push(Value { sort: Sort::Several, identity: None, ..value });
            items.is_spliced = false;
        }
        let is_key = items.awaits_key();
        if is_key
            && let Some(mark) = items.mark
            && matches!(value.sort, Sort::Symbol | Sort::Keyword)
        {
            let (key, prefix) = (&self.text[value.start..value.end], mark.text(self.text));
            // babashka and nbb look for repeats before they add the namespace.
            let is_qualified = !matches!(self.platform, Platform::Babashka | Platform::Other);
            value.identity = if is_qualified { Some(value::of_qualified(key, prefix)) } else { value.identity };
        }
        items.identity = items.identity.zip(value.identity).map(|(whole, item)| match items.collection {
            Collection::Map if is_key => whole,
            Collection::Map => whole.wrapping_add(value::hash((items.key, item))),
            Collection::Set => whole.wrapping_add(value::hash(item)),
            _ => value::hash((whole, item)),
        });
        items.key = value.identity;
        items.count = items.count.filter(|_| value.sort != Sort::Several).map(|count| count + 1);
        if let Some(identity) = value.identity.filter(|_| is_key && self.faults.len() < MAX_FAULTS) {
            self.keys.push((identity, value.start, value.end));
            // So that the repeats in a huge collection do not pile up.
            if items.count.is_some_and(|count| count > 1 << 16 && (count - 1).is_power_of_two()) {
                let (collection, keys) = (items.collection, items.keys);
                self.find_duplicates(collection, keys);
            }
        }
    }

    /// What a prefix other than `#_` and `^` makes of the value after it.
    fn prefixed(&mut self, prefix: Prefix, token: Token, inner: Value, is_skipped: bool) -> Value {
        let mut wanted = None;
        let wrapped = || inner.identity.map(|inner| value::of_wrapped(prefix, inner));
        let (sort, identity) = match prefix {
            Prefix::Unquote => (Sort::Unquote, wrapped()),
            Prefix::UnquoteSplicing => (Sort::UnquoteSplicing, wrapped()),
            Prefix::SyntaxQuote => self.template(token, inner),
            Prefix::Eval => {
                let is_valid = inner.sort == Sort::Symbol || inner.sort.is_list() || inner.sort.is_unknown();
                wanted = (self.platform == Platform::Clojure && !is_valid).then_some("a list or a symbol");
                (Sort::Unknown, None)
            }
            Prefix::Tag if self.platform == Platform::Clojure => {
                let tag = token::name_after(token.text(self.text), "#");
                let tagged = inner.identity.map(|inner| value::hash((tag, inner)));
                wanted = tagged::wanted(tag, inner, self.text).filter(|_| !is_skipped);
                if is_skipped || matches!(tag, "inst" | "uuid") {
                    (Sort::Opaque, tagged)
                } else {
                    (Sort::Unknown, None)
                }
            }
            Prefix::Tag => (Sort::Unknown, None),
            _ => (Sort::List, wrapped()),
        };
        if let Some(wanted) = wanted {
            self.fault(token.start, FaultKind::BadOperand { mark: excerpt(token.text(self.text)), wanted });
        }
        // A syntax quote leaves a literal as it is, and its text may yet be looked at.
        let start = if matches!(sort, Sort::Keyword | Sort::String) { inner.start } else { token.start };
        Value { sort, start, end: inner.end, identity }
    }

    /// The sort and identity of a syntax quote. With `#` in it, it may hold symbols that are new each time.
    fn template(&mut self, token: Token, inner: Value) -> (Sort, Option<u64>) {
        let text = &self.text[token.start..inner.end];
        match inner.sort {
            Sort::Keyword | Sort::String | Sort::Constant => (inner.sort, inner.identity),
            Sort::UnquoteSplicing => {
                self.fault(inner.start, FaultKind::SpliceWithoutCollection);
                (Sort::Unknown, None)
            }
            Sort::Unquote | Sort::Unknown => (Sort::Unknown, None),
            _ => {
                let is_stable = inner.identity.is_some() && text.len() <= MAX_TEMPLATE_KEY_BYTES && !text.contains('#');
                (Sort::List, is_stable.then(|| value::hash(text)))
            }
        }
    }
}
