//! One open form, as some reading of the text has it, and how well each next form suits it.

mod neighbours;
mod precedent;

use super::axis::{Callee, Class, Group, Oddity, Options, Shape, Slot, Spot, Weight};
use super::clue::{Clue, Tally};
use super::margin::{Gap, Margin, Site};
use super::signatures::{Pattern, Point, SIGNATURES};
use super::usage::Usage;
use super::word::{Name, Word};
use pillion_syntax::lexer::{Collection, Kind, Prefix};

/// From this many forms on, one that is like the form two before it is routine.
const ROUTINE_AFTER: u8 = 6;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Frame {
    /// `None` for the top level.
    pub collection: Option<Collection>,
    shape: Shape,
    point: Point,
    margin: Margin,
    /// Forms so far, the head included.
    count: u8,
    head: Option<Name>,
    callee: Callee,
    /// The slot that it fills in its parent.
    role: Slot,
    last: Option<Class>,
    before_last: Group,
    last_name: Name,
    options: Options,
    /// What the last form ended with, if it was a collection.
    last_inside: Option<Class>,
    /// The outermost prefix that waits for its form, and how many coming forms are metadata or discarded.
    prefix: Option<Prefix>,
    skipped: u8,
    /// Whether the next form has been placed already, by its prefix.
    is_placed: bool,
    in_function: bool,
}

fn odd(oddity: Oddity) -> Clue {
    Clue::Odd(oddity, Weight::Cost)
}

impl Frame {
    pub fn top_level(first: Site) -> Frame {
        let opener = Site { column: first.column - 1, line: u32::MAX, ..first };
        Frame::new(None, Slot::TopLevel, Shape::TopLevel, Pattern::TopLevel, opener)
    }

    fn new(collection: Option<Collection>, role: Slot, shape: Shape, pattern: Pattern, opener: Site) -> Frame {
        Frame {
            collection,
            shape,
            point: SIGNATURES.start(pattern),
            margin: Margin::new(opener),
            count: 0,
            head: None,
            callee: Callee::Computed,
            role,
            last: None,
            before_last: Group::Edge,
            last_name: Name::default(),
            options: Options::None,
            last_inside: None,
            prefix: None,
            skipped: 0,
            is_placed: false,
            in_function: false,
        }
    }

    pub fn spot(&self, site: Site) -> Spot {
        self.margin.spot(site)
    }

    /// Judges where the next form starts, unless its prefix has been judged already.
    pub fn place(&mut self, site: Site, tally: &mut Tally<'_>) {
        if self.is_placed && !site.starts_line {
            return;
        }
        tally.unless_routine(self.count >= ROUTINE_AFTER && self.margin.repeats(site), |tally| {
            if !self.is_placed {
                tally.add(Clue::Starts(SIGNATURES.at(self.point).slot, self.spot(site)));
            }
            if site.starts_line {
                self.margin.start_line(self.shape, site, tally);
            }
        });
        match (self.count, site.gap) {
            _ if site.starts_line => {}
            (0, Gap::None) => {}
            (0, _) => tally.add(odd(Oddity::BlankAfterOpener)),
            (_, Gap::None) => tally.add(odd(Oddity::NoBlankBetween)),
            _ => {}
        }
        self.margin.place(site, self.count == 1);
        self.is_placed = true;
    }

    pub fn prefix(&mut self, prefix: Prefix, site: Site, tally: &mut Tally<'_>) {
        self.place(site, tally);
        match prefix {
            Prefix::Metadata | Prefix::Discard => self.skipped = self.skipped.saturating_add(1),
            _ if self.skipped > 0 => {}
            Prefix::UnquoteSplicing | Prefix::ConditionalSplicing => self.prefix = Some(prefix),
            _ => self.prefix = self.prefix.or(Some(prefix)),
        }
    }

    /// Takes the next form, and gives the slot that it fills. `kind` is that of its first token after any prefix.
    pub fn take(&mut self, kind: Kind, word: &Word, site: Site, usage: &Usage, tally: &mut Tally<'_>) -> Slot {
        self.place(site, tally);
        if word.is_argument && !self.in_function {
            tally.add(odd(Oddity::ArgumentOutsideFunction));
        }
        if self.skipped > 0 {
            self.skipped -= 1;
            return Slot::Unknown;
        }
        self.is_placed = false;
        let prefix = self.prefix.take();
        let class = match prefix {
            None | Some(Prefix::NamespacedMap) => word.class,
            Some(Prefix::Quote | Prefix::SyntaxQuote | Prefix::Var) => Class::Quoted,
            Some(_) => Class::Opaque,
        };
        let expected = SIGNATURES.at(self.point);
        let is_splice = matches!(prefix, Some(Prefix::UnquoteSplicing | Prefix::ConditionalSplicing));
        let slot = if is_splice { Slot::Unknown } else { expected.slot };
        let is_routine = self.count >= ROUTINE_AFTER && self.before_last == class.group() && slot != Slot::Surplus;
        tally.unless_routine(is_routine, |tally| {
            tally.add(Clue::Fills(slot, class));
            if expected.slot != Slot::Head {
                self.judge_neighbours(class, site, tally);
                self.judge_echo(kind, word, tally);
                self.recall_argument(kind, usage, tally);
            }
        });
        let follows_let = self.last_name == Name::of(":let");
        (self.point, self.last_inside) = (expected.next, None);
        if expected.slot == Slot::Head {
            self.call(&if prefix.is_none() { *word } else { Word::of_class(class) });
        } else {
            self.follow_options(class, site);
            (self.before_last, self.last, self.last_name) = (self.last(), Some(class), word.name);
        }
        self.count = self.count.saturating_add(1);
        let slot = match (slot, kind) {
            (Slot::FunctionTail, _) => self.function_tail(kind, class),
            (Slot::Bound, _) if follows_let => Slot::Bindings,
            (Slot::Head, Kind::Open(Collection::Vector)) => Slot::Parameters,
            _ => slot,
        };
        if let Some(pattern) = self.announced_by(word, expected.slot) {
            self.point = SIGNATURES.start(pattern);
        }
        if is_splice {
            (self.point, self.head) = (SIGNATURES.start(Pattern::Unknown), None);
        }
        if prefix == Some(Prefix::Quote) { Slot::Data } else { slot }
    }

    /// What must follow a marker that has just filled `slot`.
    fn announced_by(&self, marker: &Word, slot: Slot) -> Option<Pattern> {
        if !matches!(marker.class, Class::Keyword | Class::Ampersand) {
            return None;
        }
        let is = |text| marker.name == Name::of(text);
        match slot {
            Slot::Parameter | Slot::Rest if is("&") || is(":as") => Some(Pattern::Rest),
            Slot::Parameter | Slot::Rest if is(":-") => Some(Pattern::TypedParameter),
            Slot::FunctionTail if is(":-") => Some(Pattern::TypedFunctionTail),
            Slot::Data if self.role == Slot::Directive && is(":require") => Some(Pattern::Libraries),
            _ => None,
        }
    }

    /// A vector starts the body and a list the arities. Anything else is a name, a docstring or the like.
    fn function_tail(&mut self, kind: Kind, class: Class) -> Slot {
        let (pattern, slot) = match kind {
            _ if class == Class::Opaque => (Pattern::Unknown, Slot::Unknown),
            Kind::Open(Collection::Vector) => (Pattern::Body, Slot::Parameters),
            Kind::Open(Collection::List) => (Pattern::Arities, Slot::Arity),
            _ => (Pattern::FunctionTail, Slot::Data),
        };
        self.point = SIGNATURES.start(pattern);
        slot
    }

    fn call(&mut self, head: &Word) {
        let start = |pattern| SIGNATURES.start(pattern);
        (self.shape, self.point) = match (head.signature, head.class) {
            (Some(signature), _) => (signature.shape, signature.start),
            (_, Class::Keyword) => (Shape::CoreCall, start(Pattern::Lookup)),
            (_, Class::Vector) => (Shape::Arity, start(Pattern::Body)),
            _ => (Shape::Call, start(Pattern::Call)),
        };
        self.callee = head.callee;
        self.head = (head.callee != Callee::Computed).then_some(head.name);
        if self.role == Slot::ThreadFirst {
            self.point = SIGNATURES.at(self.point).next;
        }
    }

    fn last(&self) -> Group {
        self.last.map_or(Group::Edge, Class::group)
    }

    /// The arguments so far, with the one that a threading macro supplies.
    fn arguments(&self) -> u8 {
        self.count.saturating_sub(1) + u8::from(matches!(self.role, Slot::ThreadFirst | Slot::ThreadLast))
    }

    /// Takes a collection as the next form, and gives its frame. `head` is the word after the opener.
    pub fn open(
        &mut self,
        collection: Collection,
        head: &Word,
        site: Site,
        usage: &Usage,
        tally: &mut Tally<'_>,
    ) -> Frame {
        let prefix = self.prefix.filter(|_| self.skipped == 0);
        let is_conditional = matches!(prefix, Some(Prefix::Conditional | Prefix::ConditionalSplicing));
        if is_conditional && collection != Collection::List {
            tally.add(odd(Oddity::BadPrefixTarget));
        }
        if collection == Collection::Function && self.in_function {
            tally.add(odd(Oddity::NestedFunction));
        }
        let role = self.take(Kind::Open(collection), &Word::of_collection(collection, head), site, usage, tally);
        let is_evaluated = matches!(prefix, Some(Prefix::Unquote | Prefix::UnquoteSplicing));
        let role = if is_evaluated { Slot::Value } else { role };
        let (shape, pattern) = match (collection, role) {
            (Collection::List, _) if is_conditional => (Shape::Wrapper, Pattern::Conditional),
            (Collection::List, Slot::Data | Slot::Directive | Slot::Library) => (Shape::Data, Pattern::Data),
            (Collection::List, Slot::Method) => (Shape::Block, Pattern::Method),
            (Collection::List, Slot::Arity) => (Shape::Arity, Pattern::Arity),
            (Collection::List | Collection::Function, _) => (Shape::Data, Pattern::List),
            (Collection::Vector, Slot::Bindings) => (Shape::Bindings, Pattern::Bindings),
            (Collection::Vector, Slot::Parameters | Slot::Parameter | Slot::Rest | Slot::Target) => {
                (Shape::Parameters, Pattern::Parameters)
            }
            (Collection::Vector, Slot::Library) => (Shape::Library, Pattern::Library),
            (Collection::Vector, Slot::Path) => (Shape::Path, Pattern::Path),
            (Collection::Vector, Slot::Functions) => (Shape::Vector, Pattern::Functions),
            (Collection::Vector, Slot::Data) => (Shape::Vector, Pattern::Data),
            (Collection::Vector, _) => (Shape::Vector, Pattern::Elements),
            (Collection::Map, _) => (Shape::Map, Pattern::Map),
            (Collection::Set, _) => (Shape::Set, Pattern::Elements),
        };
        let bracket = Site { column: site.column + collection.opener().len() as i32 - 1, ..site };
        let in_function = self.in_function || collection == Collection::Function;
        Frame { in_function, ..Frame::new(Some(collection), role, shape, pattern, bracket) }
    }

    /// This frame once its child has closed.
    pub fn after(self, child: &Frame) -> Frame {
        Frame { last_inside: child.last, ..self }
    }

    /// Judges the form's ending here, given the token after it.
    pub fn close(&self, next: Option<Site>, usage: &Usage, tally: &mut Tally<'_>) {
        if self.prefix.is_some() || self.skipped > 0 {
            tally.add(odd(Oddity::DanglingPrefix));
        }
        let point = if self.role == Slot::ThreadLast { SIGNATURES.at(self.point).next } else { self.point };
        let expected = SIGNATURES.at(point);
        tally.add(Clue::Ends(self.shape, expected.stop));
        tally.add(Clue::EndsWith(self.shape, self.last()));
        match self.shape {
            _ if expected.slot == Slot::Unknown => {}
            Shape::Call => {
                tally.add(Clue::Takes(self.callee, self.arguments().into()));
                tally.add(Clue::TakesAs(self.setting(), self.arguments().into()));
            }
            Shape::CoreCall => tally.add(Clue::EndsAs(self.setting(), expected.stop)),
            Shape::Vector | Shape::Set => tally.add(Clue::Holds(self.last(), self.count.into())),
            _ => {}
        }
        if self.count == 1 && self.last() == Group::Collection && self.collection == Some(Collection::Vector) {
            tally.add(odd(Oddity::Rewrapped));
        }
        self.judge_options(Group::Edge, tally);
        self.recall_end(usage, tally);
        self.margin.close(self.shape, next, tally);
    }
}
