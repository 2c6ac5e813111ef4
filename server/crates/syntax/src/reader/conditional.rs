//! Follows one reader conditional as a platform does. Everything in it is read, but only one branch is kept.

use super::Platform;
use super::fault::{FaultKind, excerpt};
use super::value::{Sort, Value};

pub(super) struct Branches {
    pub splices: bool,
    /// The offset of its `#`.
    pub start: usize,
    next: Next,
    count: usize,
    pub chosen: Option<Value>,
    /// Where the items of the chosen list or vector begin among those that wait to be spliced.
    pub items: Option<usize>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Next {
    Feature,
    Chosen,
    Other,
    /// After the chosen branch nothing is looked at, not even whether the rest comes in pairs.
    Rest,
}

impl Branches {
    pub fn new(splices: bool, start: usize) -> Self {
        Branches { splices, start, next: Next::Feature, count: 0, chosen: None, items: None }
    }

    pub fn awaits_chosen(&self) -> bool {
        self.next == Next::Chosen
    }

    pub fn skips_next(&self) -> bool {
        matches!(self.next, Next::Other | Next::Rest)
    }

    /// Takes the next value, which is written `text`, and adds to the platforms that are `named`.
    pub fn take(
        &mut self,
        value: Value,
        text: &str,
        platform: Platform,
        named: &mut Vec<Platform>,
    ) -> Result<(), FaultKind> {
        if self.count.is_multiple_of(2) && value.sort == Sort::Keyword {
            named.extend(Platform::named(text).filter(|platform| !named.contains(platform)));
        }
        self.count += 1;
        // After a fault, too, the conditional stands for who knows what.
        let unknown = Some(Value { sort: Sort::Several, identity: None, ..value });
        match std::mem::replace(&mut self.next, Next::Rest) {
            Next::Rest => {}
            Next::Chosen => self.chosen = Some(value),
            _ if value.sort == Sort::Several => self.chosen = unknown,
            Next::Other => self.next = Next::Feature,
            Next::Feature if value.sort != Sort::Keyword => {
                self.chosen = unknown;
                return if value.sort.is_unknown() { Ok(()) } else { Err(FaultKind::BadConditional) };
            }
            Next::Feature if platform.is_strict() && matches!(text, ":else" | ":none") => {
                self.chosen = unknown;
                return Err(FaultKind::ReservedFeature(excerpt(text)));
            }
            Next::Feature => self.next = if platform.takes(text) { Next::Chosen } else { Next::Other },
        }
        Ok(())
    }
}
