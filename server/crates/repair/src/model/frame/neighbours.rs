//! How well a form suits the forms beside it.

use super::{Frame, odd};
use crate::model::axis::{Class, Group, Oddity, Options, Setting, Shape, Slot, Weight};
use crate::model::clue::{Clue, Tally};
use crate::model::margin::Site;
use crate::model::word::{Name, Word};
use pillion_syntax::lexer::{Collection, Kind};

impl Frame {
    pub(super) fn follow_options(&mut self, class: Class, site: Site) {
        self.options = match (self.options, class) {
            (Options::Key | Options::KeyOnNewLine, _) => Options::Value,
            (Options::NextKey, _) => Options::NextValue,
            (Options::Value | Options::NextValue, Class::Keyword) => Options::NextKey,
            (_, Class::Keyword) if site.starts_line => Options::KeyOnNewLine,
            (_, Class::Keyword) => Options::Key,
            _ => Options::None,
        };
    }

    pub(super) fn judge_options(&self, next: Group, tally: &mut Tally<'_>) {
        match self.shape {
            _ if self.options == Options::None => {}
            Shape::Call | Shape::Definition => tally.add(Clue::InOptions(self.options, next)),
            Shape::Vector | Shape::Data => tally.add(Clue::InVectorOptions(self.options, next)),
            _ => {}
        }
    }

    /// Calls to one function stand side by side more often than one inside the other.
    pub(super) fn judge_echo(&self, kind: Kind, word: &Word, tally: &mut Tally<'_>) {
        if kind != Kind::Open(Collection::List) || word.name == Name::default() {
            return;
        }
        if self.head.is_some_and(|head| head.called() == word.name) {
            tally.add(odd(Oddity::HeadOfParent));
        } else if self.last_name == word.name {
            tally.add(odd(Oddity::HeadOfSibling));
        }
    }

    pub(super) fn setting(&self) -> Setting {
        match self.role {
            Slot::TopLevel | Slot::Body | Slot::Guarded | Slot::Branch | Slot::Outcome => Setting::Statement,
            Slot::Bound | Slot::MapValue => Setting::Bound,
            Slot::Argument => Setting::Argument,
            Slot::Test | Slot::Clause => Setting::Test,
            Slot::Element => Setting::Element,
            Slot::ThreadFirst | Slot::ThreadLast => Setting::Threaded,
            _ => Setting::CoreArgument,
        }
    }

    pub(super) fn judge_neighbours(&self, class: Class, site: Site, tally: &mut Tally<'_>) {
        let next = class.group();
        if self.last_inside == Some(class) && !site.starts_line {
            tally.add(Clue::Resumes(class, Weight::Cost));
        }
        self.judge_options(next, tally);
        match self.shape {
            Shape::Call if self.arguments() == 0 => tally.add(Clue::TakesFirst(self.callee, next)),
            Shape::Call => tally.add(Clue::NextArgument(self.last(), next)),
            Shape::CoreCall => tally.add(Clue::NextCoreArgument(self.last(), next)),
            Shape::Vector | Shape::Set | Shape::Data => tally.add(Clue::NextElement(self.last(), next)),
            Shape::Block | Shape::Arity | Shape::Wrapper | Shape::Definition => {
                tally.add(Clue::NextInBody(self.last(), next))
            }
            _ => {}
        }
    }
}
