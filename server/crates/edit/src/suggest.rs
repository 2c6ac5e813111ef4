//! Candidates for a target that matched nothing or too much, each with a retry that finds it.

use super::Candidate;
use super::name::{Definition, is_definer};
use super::source::{LINE_ENDS, Source};
use super::target::{self, Match};
use pillion_syntax::form::{Form, Kind, Tree};
use pillion_syntax::lexer;

const MAX_MATCHES: usize = 20;
const MAX_NEAREST: usize = 5;
const MAX_EXCERPT_BYTES: usize = 80;
/// A longer form is suggested by its opening and `...`.
const MAX_TARGET_BYTES: usize = 240;
/// Forms less alike than this are not suggested.
const MIN_LIKENESS: f32 = 0.4;

pub(crate) fn each(source: &Source, target: &str, matches: &[Match]) -> Vec<Candidate> {
    matches.iter().take(MAX_MATCHES).map(|found| candidate(source, target, found, matches)).collect()
}

/// `slips` are mentions of the target, which stand for the lists around them.
pub(crate) fn nearest(source: &Source, target: &str, slips: &[Match]) -> Vec<Candidate> {
    let words = target::words(target);
    let heads = slips.iter().filter_map(|slip| slip.form?.parent().filter(|list| list.child(0) == slip.form));
    let openings = target::opening_with(source, &words).into_iter().filter_map(|found| found.form);
    let (definitions, others) = (like_definitions(source, &words), like_forms(source, target));
    let is_a_name = lexer::tokens(target).next().is_some_and(|first| first.kind == lexer::Kind::Symbol);
    let (first, second) = if is_a_name { (definitions, others) } else { (others, definitions) };
    let forms = openings.chain(heads.take(MAX_NEAREST - 2)).map(|form| (form.span().start, retry_for(form)));

    let mut candidates: Vec<Candidate> = Vec::new();
    for (start, retry) in forms.chain(first).chain(second).take(4 * MAX_NEAREST) {
        let matches = target::find(source, &retry);
        let found = matches.iter().find(|found| found.form.is_some_and(|form| form.span().start == start));
        let new = found.map(|found| candidate(source, &retry, found, &matches));
        candidates.extend(new.filter(|new| !candidates.contains(new) && retry != target));
    }
    candidates.truncate(MAX_NEAREST);
    candidates
}

fn candidate(source: &Source, target: &str, found: &Match, matches: &[Match]) -> Candidate {
    let lines = source.lines();
    let position = lines.position(found.span.start);
    let on_its_line = matches.iter().filter(|other| lines.line(other.span.start) == position.line);
    let line = source.text[found.span.start..].split(LINE_ENDS).next().unwrap_or_default();
    let top = source.tree.forms().find(|top| top.span().contains(&found.span.start) && Some(*top) != found.form);
    Candidate {
        target: target.to_owned(),
        position,
        needs_column: on_its_line.count() > 1,
        excerpt: line[..line.floor_char_boundary(MAX_EXCERPT_BYTES)].trim_end().to_owned(),
        within: top.and_then(|top| Definition::of(top).map(Definition::label).or(Some(top.head()?.to_string()))),
    }
}

/// A form's start and a target for it.
type Suggestion = (usize, String);

fn like_definitions(source: &Source, words: &[&str]) -> Vec<Suggestion> {
    let name = match words {
        ["(", head, name, ..] | [head, name, ..] if is_definer(head) => name,
        [name, ..] if name.starts_with(|c: char| !"([{#\"^'@`~:".contains(c)) => name,
        _ => return Vec::new(),
    };
    let (name, whole) = (pairs(name.rsplit('/').next().unwrap_or(name)), pairs(&words.concat()));
    let scored = source.definitions().map(|definition| {
        let by_name = likeness(&name, &pairs(definition.name.bare_text()));
        (by_name + likeness(&whole, &pairs(&definition.label())) / 4.0, definition.form)
    });
    best(scored).map(|form| (form.span().start, retry_for(form))).collect()
}

/// Forms of the target's kind and about its size; for a row of forms, the rows that start as it does.
fn like_forms(source: &Source, target: &str) -> Vec<Suggestion> {
    let Ok(tree) = Tree::parse(target) else { return Vec::new() };
    let (Some(first), count) = (tree.forms().next(), tree.forms().count()) else { return Vec::new() };
    if count > 1 {
        let opening = target::words(first.text());
        let rows = target::runs(source, &opening).filter_map(|span| {
            let form = source.tree.form_at(span.start)?;
            let siblings = form.parent().filter(|parent| parent.head().is_none() || parent.child(0) != Some(form))?;
            let last = siblings.children().skip_while(|sibling| *sibling != form).nth(count - 1)?;
            Some((form.span().start, one_line(&source.text[span.start..last.span().end], MAX_TARGET_BYTES).ok()?))
        });
        return rows.take(MAX_NEAREST).collect();
    }
    let wanted = pairs(target);
    let is_comparable = |form: &Form| {
        let size = form.bare_span().len();
        // The body of `#(inc %)` is often taken for a list.
        (form.kind() == first.kind() || (form.kind(), first.kind()) == (Kind::Fn, Kind::List))
            && form.kind() != Kind::Symbol
            && (target.len() / 3..target.len() * 4).contains(&size)
    };
    let forms = source.tree.root().descendants().filter(is_comparable);
    let scored = forms.map(|form| (likeness(&wanted, &pairs(form.bare_text())), form));
    best(scored.filter(|(score, _)| *score >= MIN_LIKENESS)).map(|form| (form.span().start, retry_for(form))).collect()
}

fn best<'t>(scored: impl Iterator<Item = (f32, Form<'t>)>) -> impl Iterator<Item = Form<'t>> {
    let mut best: Vec<(f32, Form)> = Vec::new();
    for (score, form) in scored {
        best.insert(best.partition_point(|&(better, _)| better >= score), (score, form));
        best.truncate(MAX_NEAREST);
    }
    best.into_iter().map(|(_, form)| form)
}

fn retry_for(form: Form) -> String {
    match Definition::of(form) {
        Some(definition) => definition.label(),
        None => one_line(form.bare_text(), MAX_TARGET_BYTES).unwrap_or_else(|opening| format!("{opening} ...")),
    }
}

/// The code without comments and with single blanks, or as the error a third of the limit's worth of its tokens.
fn one_line(code: &str, limit: usize) -> Result<String, String> {
    let (mut line, mut end, mut opening) = (String::new(), 0, 0);
    for token in lexer::tokens(code).filter(|token| token.kind != lexer::Kind::Comment) {
        line.push_str(if token.start > end { " " } else { "" });
        line.push_str(token.text(code));
        end = token.end;
        match line.len() {
            length if length <= limit / 3 => opening = length,
            length if length > limit => return Err(line[..opening].to_owned()),
            _ => {}
        }
    }
    Ok(line)
}

/// Every two neighbouring bytes, blanks aside, sorted.
fn pairs(text: &str) -> Vec<[u8; 2]> {
    let bytes: Vec<u8> = b" ".iter().copied().chain(text.bytes().filter(|b| !b.is_ascii_whitespace())).collect();
    let mut pairs: Vec<_> = bytes.windows(2).map(|pair| [pair[0], pair[1]]).collect();
    pairs.sort_unstable();
    pairs
}

/// The share of pairs that two texts have in common: Dice's coefficient.
fn likeness(these: &[[u8; 2]], those: &[[u8; 2]]) -> f32 {
    let mut rest = those.iter().peekable();
    let shared = these.iter().filter(|this| {
        while rest.next_if(|that| that < this).is_some() {}
        rest.next_if_eq(this).is_some()
    });
    2.0 * shared.count() as f32 / (these.len() + those.len()).max(1) as f32
}
