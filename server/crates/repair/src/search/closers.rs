//! The fewest changes that turn a typed run of closers into the run that a reading needs.

use super::steps::Closer;
use crate::Edit;
use crate::model::axis::Slip;
use pillion_syntax::lexer::Bracket;

/// Calls `found` with each slip and the edits that mend it. `after` is the end of the token before the run.
pub(super) fn align(typed: &[Closer], wanted: &[Bracket], after: usize, mut found: impl FnMut(Slip, &[(usize, Edit)])) {
    let replace =
        |old: &Closer, new: &Bracket| (old.offset, Edit::Replace { old: old.bracket.closer(), new: new.closer() });
    let mut missing = if typed.is_empty() { Slip::MissingAlone } else { Slip::Missing };
    let (mut has_deleted, mut previous) = (false, None::<&Closer>);
    let (mut typed, mut wanted) = (typed, wanted);
    loop {
        let (used, met) = match (typed, wanted) {
            ([], []) => return,
            ([closer, ..], [bracket, rest @ ..]) if closer.bracket == *bracket && !can_wait(typed, rest) => (1, 1),
            (_, [bracket, ..]) if wanted.len() > typed.len() => {
                found(missing, &[(previous.map_or(after, |closer| closer.offset + 1), Edit::Insert(bracket.closer()))]);
                missing = Slip::MissingAgain;
                (0, 1)
            }
            ([first, second, ..], [one, other, ..])
                if typed.len() == wanted.len() && (first.bracket, second.bracket) == (*other, *one) =>
            {
                found(Slip::Swapped, &[replace(first, one), replace(second, other)]);
                (2, 2)
            }
            ([closer, ..], [bracket, ..]) if typed.len() == wanted.len() => {
                found(Slip::WrongKind, &[replace(closer, bracket)]);
                (1, 1)
            }
            ([closer, ..], _) => {
                let slip = match previous {
                    _ if closer.is_apart && !has_deleted => Slip::StrayApart,
                    Some(previous) if previous.bracket == closer.bracket && has_deleted => Slip::ExtraAgain,
                    Some(previous) if previous.bracket == closer.bracket => Slip::Repeated,
                    _ => Slip::Stray,
                };
                found(slip, &[(closer.offset, Edit::Delete(closer.bracket.closer()))]);
                has_deleted = true;
                (1, 0)
            }
            ([], [_, ..]) => unreachable!("more are wanted than typed"),
        };
        previous = typed[..used].last().or(previous);
        (typed, wanted) = (&typed[used..], &wanted[met..]);
    }
}

/// A closer on a line of its own is meant for the outer form, so what is missing goes before it if it can.
fn can_wait(typed: &[Closer], later: &[Bracket]) -> bool {
    let mut later = later.iter();
    typed[0].site.starts_line && typed.iter().all(|closer| later.any(|bracket| *bracket == closer.bracket))
}
