//! Looks for the one move of a closer that would end a finding, and adds it to the finding's fix.

use super::super::{Finding, Level};
use super::{Move, offset, top_of};
use pillion_analysis::lint::weight;
use pillion_syntax::form::{Form, Tree};
use pillion_syntax::position::Lines;

/// The bytes of code that are weighed for one file.
const BUDGET: usize = 1 << 20;
/// How many forms a closer is moved over, and how many levels from the finding it may be.
const FARTHEST: usize = 6;
const LEVELS: usize = 3;

pub fn may_be_a_closer(finding: &Finding) -> bool {
    let is_of_shape = matches!(
        finding.rule.as_str(),
        "malformed" | "invalid-arity" | "not-a-function" | "unexpected-recur" | "missing-body" | "unused-value"
    );
    is_of_shape && finding.level != Level::Info && !finding.fix.contains("belong")
}

/// `shown` are the top-level forms whose indentation has told already.
pub fn place_closers(found: &mut [Finding], shown: &[(usize, Finding)], tree: &Tree, lines: &Lines) {
    let mut budget = BUDGET;
    for finding in found.iter_mut().filter(|finding| may_be_a_closer(finding)) {
        let Some(form) = offset(lines, finding.line, finding.column).and_then(|at| tree.form_at(at)) else { continue };
        let (top, moves) = (top_of(form).span(), moves_near(form));
        if shown.iter().all(|(start, _)| *start != top.start)
            && let Some(left) = budget.checked_sub(2 * moves.len() * top.len())
        {
            budget = left;
            // A form that lacks something may take what follows it. Any other move must end a second finding too.
            let is_surplus = finding.rule == "unused-value";
            let is_own = |change: &Move| Some(change.form) == form.parent() && change.to > change.form.span().end;
            let least = |change: &Move| finding.level.weight() + usize::from(is_surplus || !is_own(change));
            if let Some(best) = only_best(moves, least) {
                let advice = (finding.level == Level::Error).then_some(finding.fix.as_str());
                let advice = advice.filter(|fix| !fix.is_empty()).map_or_default(|fix| format!("{fix}; "));
                finding.fix = format!("{advice}if a closer is misplaced, {}", best.words(lines));
            }
        }
    }
}

/// The moves of the closers around `form`, and of those just before it, each by the number of forms that it passes.
fn moves_near(form: Form<'_>) -> Vec<(usize, Move<'_>)> {
    let mut moves = Vec::new();
    let around = form.ancestors().filter(|it| it.kind().is_bracketed() && *it != top_of(form));
    for outermost in around.filter(|it| it.parent().is_some()).take(LEVELS) {
        let children = Vec::from_iter(outermost.children());
        let ends = (1..).zip(children.iter().rev().skip(1).take(FARTHEST));
        moves.extend(ends.map(|(passed, last)| (passed, Move { form: outermost, outermost, to: last.span().end })));
        moves.extend(later(outermost, outermost));
    }
    for inner in form.ancestors().take(2) {
        let siblings = inner.parent().into_iter().flat_map(Form::children);
        let before = siblings.take_while(|it| *it != inner).last();
        let Some(before) = before.filter(|it| it.head().is_some()) else { continue };
        let spine = std::iter::successors(Some(before), |it| it.children().last());
        moves.extend(spine.take_while(|it| it.kind().is_bracketed()).take(LEVELS).flat_map(|it| later(it, before)));
    }
    // Too many forms in a list may be the fault of any list among them.
    let lists = form.ancestors().take(2).flat_map(Form::children).filter(|it| it.head().is_some());
    moves.extend(lists.take(FARTHEST).flat_map(|list| later(list, list)));
    moves
}

/// At the top level a closer passes only what is indented.
fn later<'t>(form: Form<'t>, outermost: Form<'t>) -> impl Iterator<Item = (usize, Move<'t>)> {
    let siblings = outermost.parent().into_iter().flat_map(Form::children);
    let following = siblings.filter(move |it| it.span().start > outermost.span().start);
    let following = following.take_while(|it| !it.source()[..it.span().start].ends_with('\n')).take(FARTHEST);
    (1..).zip(following).map(move |(passed, last)| (passed, Move { form, outermost, to: last.span().end }))
}

/// The move that gains the most. Of several it is the one that the indentation bears out best, if that is one.
fn only_best<'t>(moves: Vec<(usize, Move<'t>)>, least_gain: impl Fn(&Move) -> usize) -> Option<Move<'t>> {
    let mut before = (0, 0);
    let mut rank = |change: Move<'_>| {
        let (old, new) = change.texts()?;
        if before.0 != old.len() {
            before = (old.len(), weight(old).total);
        }
        let gain = before.1.checked_sub(weight(&new).total).filter(|gain| *gain >= least_gain(&change))?;
        Some((std::cmp::Reverse(gain), pillion_repair::notes(&new).len()))
    };
    let mut ranked =
        Vec::from_iter(moves.into_iter().filter_map(|(passed, change)| Some((rank(change)?, passed, change))));
    ranked.sort_by_key(|(rank, passed, _)| (*rank, *passed));
    let (best, _, change) = *ranked.first()?;
    ranked.iter().all(|(rank, _, other)| *rank != best || other.form == change.form).then_some(change)
}
