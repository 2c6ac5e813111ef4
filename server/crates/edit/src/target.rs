//! Finds what a target means: definitions by their name, or else forms by their tokens.

use std::ops::Range;

use super::name::starts_a_definition;
use super::source::Source;
use super::{Edit, Op, Reason, Target, broken, suggest};
use pillion_syntax::form::{self, Form};
use pillion_syntax::lexer::{self, Kind};
use pillion_syntax::position::Lines;
use pillion_syntax::reader::{self, FaultKind};

/// A target that matches more often is refused.
pub const MAX_MATCHES: usize = 100_000;

pub(crate) const ELLIPSES: [&str; 2] = ["...", "…"];

#[derive(Clone, Debug)]
pub(crate) struct Match<'t> {
    pub span: Range<usize>,
    /// The form that it starts with. Comments, discarded forms and fragments have none.
    pub form: Option<Form<'t>>,
    pub by: By,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum By {
    Name,
    Text,
    /// The first tokens of a form, and `...` for the rest.
    Opening,
    /// Any stretch of a form that does not balance.
    Fragment,
}

/// The tokens of `text` that are not comments.
pub(crate) fn words(text: &str) -> Vec<&str> {
    lexer::tokens(text).filter(|token| token.kind != Kind::Comment).map(|token| token.text(text)).collect()
}

pub(crate) fn same_tokens(these: &[&str], those: &[&str]) -> bool {
    these.len() == those.len() && these.iter().zip(those).all(|(this, that)| same_token(this, that))
}

/// Blanks count inside a string, except around its line breaks.
fn same_token(this: &str, that: &str) -> bool {
    fn trimmed_lines(text: &str) -> Vec<&str> {
        let lines = Lines::new(text);
        (1..=lines.count()).filter_map(|line| lines.text(line)).map(str::trim).collect()
    }
    let is_loose = |token: &str| token.starts_with(';') || (token.ends_with('"') && token.contains(['\n', '\r']));
    this == that || (is_loose(this) && is_loose(that) && trimmed_lines(this) == trimmed_lines(that))
}

/// The matches that the edit applies to.
pub(crate) fn choose<'t>(source: &Source<'t>, edit: &Edit) -> Result<Vec<Match<'t>>, Reason> {
    let target = edit.target;
    if target.text.trim().is_empty() {
        return Err(Reason::NoTarget);
    }
    let code = words(edit.code);
    let mut all = find(source, target.text);
    if !target.within.trim().is_empty() {
        let spans = definitions_called(source, target.within);
        all.retain(|found| spans.iter().any(|span| span.contains(&found.span.start)));
        if spans.is_empty() {
            return Err(Reason::NothingToBeWithin);
        }
    }
    if all.len() > MAX_MATCHES {
        return Err(Reason::Countless);
    }
    let (slips, matches): (Vec<_>, Vec<_>) = all.into_iter().partition(|found| is_a_slip(found, edit.op, &code));
    if matches.is_empty() {
        return Err(Reason::NoMatch(suggest::nearest(source, target.text, &slips)));
    }
    let mut chosen = if matches.len() == 1 { matches.clone() } else { narrow(source, &matches, target) };
    if chosen.is_empty() || (chosen.len() > 1 && !target.all) {
        return Err(Reason::Several { count: matches.len(), candidates: suggest::each(source, target.text, &matches) });
    }
    chosen.dedup_by(|inner, outer| inner.span.start < outer.span.end);
    Ok(chosen)
}

pub(crate) fn definitions_called(source: &Source, name: &str) -> Vec<Range<usize>> {
    let wanted = words(name);
    source.definitions().filter(|it| it.is_called(&wanted)).map(|it| it.form.span()).collect()
}

fn narrow<'t>(source: &Source<'t>, matches: &[Match<'t>], target: Target) -> Vec<Match<'t>> {
    let Some(line) = target.line else { return matches.to_vec() };
    let lines = source.lines();
    let those = |keep: &dyn Fn(&Range<usize>) -> bool| -> Vec<_> {
        matches.iter().filter(|found| keep(&found.span)).cloned().collect()
    };
    let starting = those(&|span| lines.line(span.start) == line);
    match target.column {
        Some(column) if starting.len() > 1 => {
            let offset = lines.offset(pillion_syntax::position::Position { line, column });
            those(&|span| Some(span.start) == offset)
        }
        _ if starting.is_empty() => those(&|span| (lines.line(span.start)..=lines.line(span.end)).contains(&line)),
        _ => starting,
    }
}

/// Whether a target that starts with a bare word has hit a mention of what was meant: the head of a list in place of
/// the list, or a use of a name in place of its definition.
fn is_a_slip(found: &Match, op: Op, code: &[&str]) -> bool {
    let is_word = |form: &Form| matches!(form.kind(), form::Kind::Symbol | form::Kind::Keyword);
    let Some(word) = found.form.filter(is_word) else { return false };
    let is_head = word.parent().is_some_and(|list| list.kind() == form::Kind::List && list.child(0) == Some(word));
    let head_of_code = if let ["(", head, ..] = code { Some(*head) } else { None };
    let misplaces_a_definition = word.kind() == form::Kind::Symbol && starts_a_definition(code);
    let breaks_the_list = match op {
        Op::Replace => head_of_code == Some(word.bare_text()),
        Op::InsertAfter => false,
        Op::InsertBefore | Op::Delete | Op::Append => true,
    };
    misplaces_a_definition || (is_head && breaks_the_list)
}

/// Every match, in the text's order, or more than [`MAX_MATCHES`] of them.
pub(crate) fn find<'t>(source: &Source<'t>, target: &str) -> Vec<Match<'t>> {
    let wanted = words(target);
    let named = source.definitions().filter(|definition| definition.is_called(&wanted));
    let named: Vec<_> = named
        .map(|it| Match { span: it.form.bare_span(), form: Some(it.form), by: By::Name })
        .take(MAX_MATCHES + 1)
        .collect();
    if !named.is_empty() {
        return named;
    }
    let mut found = match reader::faults(target).iter().all(|fault| !cuts_a_form(&fault.kind)) {
        true if wanted.is_empty() => comments(source, target),
        true => {
            runs(source, &wanted).filter_map(|span| whole_forms(source, span, &wanted)).take(MAX_MATCHES + 1).collect()
        }
        false => Vec::new(),
    };
    if found.is_empty()
        && let Some(dots) = wanted.iter().rposition(|word| !matches!(*word, ")" | "]" | "}"))
        && ELLIPSES.contains(&wanted[dots])
    {
        found = opening_with(source, &wanted[..dots]);
    }
    let fragments = source.broken.iter().flat_map(|form| broken::fragments(source.text, form.clone(), target));
    found.extend(fragments.take(MAX_MATCHES + 1).map(|span| Match { span, form: None, by: By::Fragment }));
    found.sort_by_key(|found| found.span.start);
    found
}

fn cuts_a_form(fault: &FaultKind) -> bool {
    fault.is_imbalance() || matches!(fault, FaultKind::MissingForm(_))
}

/// The forms that start with the tokens `opening` and go on.
pub(crate) fn opening_with<'t>(source: &Source<'t>, opening: &[&str]) -> Vec<Match<'t>> {
    let forms = runs(source, opening).filter_map(|span| {
        let form = source.tree.form_at(span.start).filter(|form| form.span().end > span.end)?;
        Some(Match { span: span.start..form.span().end, form: Some(form), by: By::Opening })
    });
    forms.take(MAX_MATCHES + 1).collect()
}

/// Where the tokens `wanted` stand in a row, comments aside.
pub(crate) fn runs<'s>(source: &'s Source, wanted: &'s [&str]) -> impl Iterator<Item = Range<usize>> + 's {
    // The longest token tends to be rare, and searching for bytes is much faster than comparing at every token.
    let by_length = |(_, word): &(usize, &&str)| if word.contains(['\n', '\r']) { 0 } else { word.len() };
    let (anchor, word) = wanted.iter().enumerate().max_by_key(by_length).map_or((0, ""), |(at, word)| (at, *word));
    let needle = word.split(['\n', '\r']).next().unwrap_or(word).trim_end();
    let text = source.tree.text();
    let haystack = if wanted.is_empty() { "" } else { text };
    memchr::memmem::find_iter(haystack.as_bytes(), needle.as_bytes()).filter_map(move |offset| {
        source.starts_token(offset).then(|| source.token_after(offset))?.filter(|token| token.kind != Kind::Comment)?;
        let is_code = |token: &lexer::Token| token.kind != Kind::Comment;
        let mut span = offset..offset;
        let mut before = source.tokens_before(offset).filter(is_code);
        for word in wanted[..anchor].iter().rev() {
            span.start = before.next().filter(|token| same_token(token.text(text), word))?.start;
        }
        let mut after = source.tokens_after(offset).filter(is_code);
        for word in &wanted[anchor..] {
            span.end = after.next().filter(|token| same_token(token.text(text), word))?.end;
        }
        Some(span).filter(|span| !span.is_empty() && !source.is_broken_at(span.start))
    })
}

fn whole_forms<'t>(source: &Source<'t>, span: Range<usize>, wanted: &[&str]) -> Option<Match<'t>> {
    let form = source.tree.form_at(span.start);
    let is_whole = match form {
        // `a b` does not match in `'a b`, where the two are no neighbours.
        Some(form) => form.span().end == span.end || form.parent().is_some_and(|parent| parent.span().end >= span.end),
        // The second mark of `#_#_ a b` cannot go without the first.
        None => {
            let is_stacked = source.token_before(span.start).is_some_and(|token| token.text(source.text) == "#_");
            wanted.first() == Some(&"#_") && !is_stacked
        }
    };
    is_whole.then_some(Match { span, form, by: By::Text })
}

/// The matches of a target that is nothing but comments.
fn comments<'t>(source: &Source<'t>, target: &str) -> Vec<Match<'t>> {
    let wanted: Vec<_> = lexer::tokens(target).map(|token| token.text(target)).collect();
    let is_same = |token: &lexer::Token, text: &str| same_token(token.text(source.text), text);
    let firsts = source.tokens_after(0).filter(|token| wanted.first().is_some_and(|text| is_same(token, text)));
    let rows = firsts.filter_map(|first| {
        let mut row = source.tokens_after(first.start);
        let last = wanted.iter().try_fold(first, |_, text| row.next().filter(|token| is_same(token, text)))?;
        Some(Match { span: first.start..last.end, form: None, by: By::Text })
    });
    rows.take(MAX_MATCHES + 1).collect()
}
