//! Turns an operation on a match into a splice: which bytes go, and how new code is set off from its neighbours.

use std::ops::Range;

use super::code::{Code, with_line_feeds};
use super::name::starts_a_definition;
use super::source::{Source, line_breaks};
use super::splice::{Action, Splice};
use super::target::{By, ELLIPSES, Match, words};
use super::{Op, Reason};
use pillion_analysis::lint::BINDING_FORMS;
use pillion_syntax::form::{Form, Kind, Tree};
use pillion_syntax::lexer::{self, Collection, Prefix};

/// Whole neighbours in a collection or at the top level.
struct Slot<'t> {
    span: Range<usize>,
    parent: Option<Form<'t>>,
}

pub(crate) fn splice(source: &Source, edit: usize, op: Op, found: &Match, code: &Code) -> Result<Splice, Reason> {
    if op == Op::Replace && leaves_out(source, found, code) {
        return Err(Reason::Abbreviated);
    }
    let (span, action) = match op {
        Op::Replace => replace(source, found, code)?,
        Op::Delete => (to_delete(source, found), Action::Delete),
        Op::InsertBefore => before(source, &beside(found, code), code),
        Op::InsertAfter => after(source, &beside(found, code), code),
        Op::Append => append(source, found, code)?,
    };
    // An append needs the closing bracket to stay.
    let anchor = if op == Op::Append { found.span.end - 1..found.span.end } else { found.span.clone() };
    Ok(Splice { edit, anchor, span, action })
}

/// Whether `...` in the new code stands for a part of the old. It is also a word of Datalog's and of pattern languages.
fn leaves_out(source: &Source, found: &Match, code: &Code) -> bool {
    let has_dots = |text: &str| words(text).iter().any(|word| ELLIPSES.contains(word));
    has_dots(&code.text)
        && match found.by {
            By::Opening => !has_dots(&source.text[found.span.clone()]),
            _ => Tree::parse(&code.text).is_ok_and(|code| evaluates_dots(&code)) && !evaluates_dots(source.tree),
        }
}

/// Whether `...` is an item of some call.
fn evaluates_dots(tree: &Tree) -> bool {
    let is_inert = |form: Form| form.quoted().is_some() || form.core_head() == Some("comment");
    let dots = tree.root().descendants().filter(|form| ELLIPSES.iter().any(|dots| form.is_symbol(dots)));
    dots.filter_map(Form::parent)
        .any(|list| matches!(list.kind(), Kind::List | Kind::Fn) && !list.ancestors().any(is_inert))
}

/// Adds to the end of the text, before the line ends that close it.
pub(crate) fn at_end(source: &Source, edit: usize, code: &Code, is_first: bool) -> Splice {
    let ending = source.line_ending;
    let code = code.shifted("", ending, "");
    let (at, text) = match source.token_before(source.text.len()) {
        Some(last) => (source.end_of_line_after(last.end).unwrap_or(last.end), format!("{ending}{ending}{code}")),
        None => (source.text.len(), format!("{}{code}{ending}", if is_first { "" } else { ending })),
    };
    Splice { edit, anchor: usize::MAX..usize::MAX, span: at..at, action: Action::After(text) }
}

/// The match with the metadata and the marks such as `'` and `@` that apply to it.
fn slot<'t>(found: &Match<'t>) -> Slot<'t> {
    let Some(mut form) = found.form else { return Slot { span: found.span.clone(), parent: None } };
    while form.kind() != Kind::Meta
        && let Some(parent) = form.parent()
        && !parent.kind().is_bracketed()
        && !matches!(parent.kind(), Kind::Root | Kind::Error)
    {
        form = parent;
    }
    let span = form.span().start..found.span.end.max(form.span().end);
    Slot { span, parent: form.parent() }
}

/// When the slot is just the form of one arm of a reader conditional: the conditional, and the arm's feature.
fn arm<'t>(slot: &Slot<'t>) -> Option<(Form<'t>, Form<'t>)> {
    let conditional = slot.parent.filter(|parent| parent.kind().is_conditional())?;
    let (feature, _) = conditional.pairs().find(|(_, form)| form.span() == slot.span)?;
    Some((conditional, feature))
}

fn whole(form: Form) -> Match {
    Match { span: form.span(), form: Some(form), by: By::Text }
}

/// What new code goes next to. An arm has no room for a neighbour, unless that is another arm.
fn beside<'t>(found: &Match<'t>, code: &Code) -> Slot<'t> {
    let slot = slot(found);
    match arm(&slot) {
        Some((_, feature)) if code.opening() == Some(lexer::Kind::Keyword) => {
            Slot { span: feature.span().start..slot.span.end, ..slot }
        }
        Some((conditional, _)) => beside(&whole(conditional), code),
        None if code.count_forms() > 0 && code.count_forms().is_multiple_of(2) => whole_pairs(slot),
        None => slot,
    }
}

/// In a map or in bindings, the slot widened so that nothing comes between a key and its value.
fn whole_pairs(mut slot: Slot) -> Slot {
    let binds = |vector: Form| {
        let call = vector.parent().filter(|call| call.child(1) == Some(vector));
        call.and_then(Form::core_head).is_some_and(|head| BINDING_FORMS.contains(&head))
    };
    let holds_pairs = |parent: &Form| {
        (matches!(parent.kind(), Kind::Map | Kind::NamespacedMap) || (parent.kind() == Kind::Vector && binds(*parent)))
            && parent.children().count().is_multiple_of(2)
            && !parent.children().any(|child| child.kind().is_conditional())
    };
    for (key, value) in slot.parent.filter(holds_pairs).into_iter().flat_map(Form::pairs) {
        if value.span().start == slot.span.start {
            slot.span.start = key.span().start;
        }
        if key.span().end == slot.span.end {
            slot.span.end = value.span().end;
        }
    }
    slot
}

fn replace(source: &Source, found: &Match, code: &Code) -> Result<(Range<usize>, Action), Reason> {
    let (slot, mut span) = (slot(found), found.span.clone());
    let may_define =
        matches!(code.opening(), None | Some(lexer::Kind::Open(Collection::List) | lexer::Kind::Prefix(_)));
    if found.by == By::Name && !may_define {
        return Err(Reason::NotADefinition);
    }
    match (code.opening(), found.form) {
        (Some(lexer::Kind::Prefix(Prefix::Metadata)), Some(form)) => span.start = form.span().start,
        (Some(_), _) if code.count_forms() > 0 => {}
        // With no form in its place, a mark would fall on the next one.
        _ => span = slot.span.clone(),
    }
    if arm(&slot).is_some() && code.count_forms() != 1 {
        return Err(Reason::ArmTakesOneForm);
    }
    if found.form.is_some() && code.opening().is_some() {
        if code.starts_with_comment() {
            span.start = source.start_with_comments(span.start);
        }
        if let Some(comment) = source.comment_after(span.end).filter(|_| code.ends_with_comment()) {
            span.end = comment.end;
        }
    }
    let old = &source.text[span.clone()];
    let text = if with_line_feeds(old) == code.text { old.to_owned() } else { fit(source, code, span.start, old) };
    Ok((span, Action::Replace(text)))
}

fn fit(source: &Source, code: &Code, at: usize, old: &str) -> String {
    if code.is_one_line() { code.text.clone() } else { code.shifted(&source.indentation(at), source.line_ending, old) }
}

pub(crate) fn to_delete(source: &Source, found: &Match) -> Range<usize> {
    let slot = slot(found);
    let mut span = match arm(&slot) {
        Some((conditional, _)) if conditional.pairs().count() == 1 => return to_delete(source, &whole(conditional)),
        Some((_, feature)) => feature.span().start..slot.span.end,
        None => slot.span,
    };
    if found.form.is_some() && source.starts_line(span.start) {
        let next = source.token_after(span.end).map(|next| next.kind);
        let is_alone = source.end_of_line_after(span.end).is_some() || matches!(next, Some(lexer::Kind::Close(_)));
        if is_alone {
            span.start = source.start_with_comments(span.start);
            span.end = source.comment_after(span.end).map_or(span.end, |comment| comment.end);
        }
    }
    span
}

/// What stands between the slot and a new neighbour: a blank, a line break or an empty line, as between the others.
fn separator(source: &Source, slot: &Slot, code: &Code) -> String {
    let Range { start, end } = slot.span;
    let breaks_to = |gap: Option<Range<usize>>| gap.and_then(|gap| source.text.get(gap)).map_or(0, line_breaks);
    let (top, bottom) = (source.start_with_comments(start), source.comment_after(end).map_or(end, |it| it.end));
    let above = breaks_to(source.token_before(top).map(|token| token.end..top));
    let next = source.token_after(bottom).filter(|token| !matches!(token.kind, lexer::Kind::Close(_)));
    let below = breaks_to(next.map(|token| bottom..token.start));

    let first = slot.parent.and_then(|parent| parent.child(0));
    let is_clause = first.is_some_and(|first| first.is_keyword(":require") || first.is_keyword(":import"));
    let heads_a_column =
        below > 0 && next.is_some_and(|next| source.indentation(next.start) == source.indentation(start));
    let needs_lines = !code.is_one_line() || code.ends_with_comment();
    let is_alone = source.starts_line(start) && (below > 0 || next.is_none());
    let breaks = match slot.parent.map(Form::kind) {
        Some(Kind::Root) if code.opening().is_some() => 2,
        _ if is_alone || heads_a_column || is_clause || needs_lines => above.max(below).clamp(1, 2),
        _ => return " ".to_owned(),
    };
    source.line_ending.repeat(breaks) + &source.indentation(start)
}

fn before(source: &Source, slot: &Slot, code: &Code) -> (Range<usize>, Action) {
    let at = source.start_with_comments(slot.span.start);
    (at..at, Action::Before(fit(source, code, at, "") + &separator(source, slot, code)))
}

fn after(source: &Source, slot: &Slot, code: &Code) -> (Range<usize>, Action) {
    let (separator, end) = (separator(source, slot, code), slot.span.end);
    let at = source.end_of_line_after(end).filter(|_| separator != " ").unwrap_or(end);
    (at..at, Action::After(separator + &fit(source, code, slot.span.start, "")))
}

fn append(source: &Source, found: &Match, code: &Code) -> Result<(Range<usize>, Action), Reason> {
    let is_collection = |form: &Form| form.kind().is_bracketed() && form.span().end == found.span.end;
    let form = found.form.filter(is_collection).ok_or(Reason::NotACollection)?;
    if found.by == By::Name && starts_a_definition(&words(&code.text)) {
        return Err(Reason::NestsADefinition);
    }
    let children = form.children_with_trivia().filter(|child| child.kind() != Kind::Comment);
    let [Some(last), before_last] = children.fold([None; 2], |[last, _], child| [Some(child), last]) else {
        let at = found.span.end - 1;
        return Ok((at..at, Action::After(fit(source, code, at, ""))));
    };
    // New code lines up with the last row, which in a map or in bindings starts at a key.
    let starts = [last].into_iter().chain(before_last).map(|child| child.span().start);
    let key = starts.clone().next_back().filter(|_| matches!(form.kind(), Kind::Map | Kind::NamespacedMap));
    let start = key.or(starts.into_iter().find(|start| source.starts_line(*start))).unwrap_or(last.span().start);
    Ok(after(source, &Slot { span: start..last.span().end, parent: Some(form) }, code))
}
