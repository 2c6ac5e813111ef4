//! How well a call agrees with the definition of its function, and with the text's other calls to it.

use super::Frame;
use crate::model::axis::{Familiarity, Precedent, Shape};
use crate::model::clue::{Clue, Tally};
use crate::model::usage::{Fact, Usage};
use crate::model::word::Name;
use pillion_syntax::lexer::Kind;

impl Frame {
    fn recall(&self, precedent: Precedent) -> Clue {
        Clue::Recalls(precedent, if self.shape == Shape::Call { Familiarity::Other } else { Familiarity::Core })
    }

    /// Asks what other lines show of this form's function, if they call it at all.
    fn witness<'a>(&self, usage: &'a Usage) -> Option<impl Fn(Fact) -> u8 + 'a> {
        let (head, line) =
            (self.head.filter(|_| matches!(self.shape, Shape::Call | Shape::CoreCall))?, self.margin.line);
        Some(move |fact| usage.seen(head, fact, line)).filter(|seen| seen(Fact::Called) > 0)
    }

    pub(super) fn recall_argument(&self, kind: Kind, usage: &Usage, tally: &mut Tally<'_>) {
        let Some(seen) = self.witness(usage) else { return };
        let is_seen = seen(Fact::Argument(self.arguments().saturating_add(1), kind)) > 0;
        tally.add(self.recall(if is_seen { Precedent::ArgumentSeen } else { Precedent::ArgumentNew }));
        if self.last_name == Name::default() {
            return;
        }
        if seen(Fact::GoesOnAfter(self.last_name)) > 0 {
            tally.add(self.recall(Precedent::WentOnHere));
        } else if seen(Fact::EndsAfter(self.last_name)) > 0 {
            tally.add(self.recall(Precedent::GoesOnInsteadOfEnding));
        }
    }

    pub(super) fn recall_end(&self, usage: &Usage, tally: &mut Tally<'_>) {
        if let Some(arities) = self.head.and_then(|head| usage.arities(head)) {
            let fits = arities.allow(self.arguments());
            tally.add(self.recall(if fits { Precedent::FitsDefinition } else { Precedent::DefiesDefinition }));
        }
        let Some(seen) = self.witness(usage) else { return };
        tally.add(self.recall(match (seen(Fact::Takes(self.arguments())), seen(Fact::Called)) {
            (1.., _) => Precedent::CountSeen,
            (0, ..3) => Precedent::CountNewAmongFew,
            (0, 3..) => Precedent::CountNewAmongMany,
        }));
        if self.last_name == Name::default() {
            return;
        }
        if seen(Fact::EndsAfter(self.last_name)) > 0 {
            tally.add(self.recall(Precedent::EndedHere));
        } else if seen(Fact::GoesOnAfter(self.last_name)) > 0 {
            tally.add(self.recall(Precedent::EndsInsteadOfGoingOn));
        }
    }
}
