//! Makes a text that does not balance fit for targeting, so that it can be mended.
//!
//! Brackets cannot say where a broken form ends, so layout does: at the next form in the first column.

use std::ops::Range;

use super::MAX_MATCHES;
use super::source::LINE_ENDS;
use pillion_syntax::lexer::{self, Kind};
use pillion_syntax::reader;

/// The top-level forms that do not balance.
pub(crate) fn forms(text: &str) -> Vec<Range<usize>> {
    let (mut broken, mut from) = (Vec::new(), pillion_syntax::position::bom_len(text));
    while let Some(first) = lexer::tokens_from(text, from).find(|token| token.kind != Kind::Comment) {
        let mut form = first.start..end_by_layout(text, first.start);
        if reader::imbalance(&text[form.clone()]).is_some() {
            // A string that lacks a quote swallows the forms after it.
            let body = &text[form.clone()];
            let ran_away = lexer::tokens(body).any(|token| match token.kind {
                Kind::String | Kind::Regex => token.text(body).contains("\n(def"),
                kind => kind == Kind::UnclosedString,
            });
            if ran_away {
                form.end = form.start + without_trailing_comments(body.split("\n(").next().unwrap_or(body)).len();
            }
            broken.push(form.clone());
        }
        from = form.end.max(text.ceil_char_boundary(form.start + 1));
    }
    broken
}

/// The end of the last token before the next form in the first column.
fn end_by_layout(text: &str, start: usize) -> usize {
    let mut end = start;
    for token in lexer::tokens_from(text, start).filter(|token| token.kind != Kind::Comment) {
        let opens = matches!(token.kind, Kind::Open(_) | Kind::Prefix(_));
        if end > start && opens && text[..token.start].ends_with(LINE_ENDS) {
            break;
        }
        end = token.end;
    }
    end
}

fn without_trailing_comments(mut text: &str) -> &str {
    while let Some((above, last)) = text.trim_end().rsplit_once(LINE_ENDS)
        && last.trim_start().starts_with(';')
    {
        text = above;
    }
    text.trim_end()
}

/// The text with each broken form reduced to a list of the same extent that holds only what names it.
pub(crate) fn mask(text: &str, broken: &[Range<usize>]) -> String {
    let mut masked = String::with_capacity(text.len());
    for form in broken {
        masked.push_str(&text[masked.len()..form.start]);
        let kept = header(&text[form.clone()]);
        masked.push_str(kept);
        let closer = if kept.is_empty() { "" } else { ")" };
        masked.extend(std::iter::repeat_n(' ', form.len() - kept.len() - closer.len()));
        masked.push_str(closer);
    }
    masked.push_str(&text[masked.len()..]);
    masked
}

/// The start of a list through its third child, or as many as are whole and leave room for a closer.
fn header(form: &str) -> &str {
    const MAX_TOKENS: usize = 200;
    let mut kept = "";
    for token in lexer::tokens(form).take(MAX_TOKENS).skip(1).filter(|_| form.starts_with('(')) {
        if token.end < form.len()
            && token.kind != Kind::Comment
            && let Ok(children) = reader::read(&form[1..token.end])
            && children.len() <= 3
        {
            kept = &form[..token.end];
        }
    }
    kept
}

/// Where `target` stands inside a broken form, blanks aside. Tokens are no guide there.
pub(crate) fn fragments(text: &str, form: Range<usize>, target: &str) -> Vec<Range<usize>> {
    let is_solid = |byte: &u8| !byte.is_ascii_whitespace();
    let offsets: Vec<u32> = form.filter(|&at| is_solid(&text.as_bytes()[at])).map(|at| at as u32).collect();
    let solid: Vec<u8> = offsets.iter().map(|&at| text.as_bytes()[at as usize]).collect();
    let wanted: Vec<u8> = target.bytes().filter(is_solid).collect();
    let in_word = |c: char| !c.is_whitespace() && !"()[]{}\",;@^`~'".contains(c);
    let splits_a_word = |at: usize| text[..at].ends_with(in_word) && text[at..].starts_with(in_word);
    let found = memchr::memmem::find_iter(&solid, &wanted);
    let spans = found.map(|at| offsets[at] as usize..offsets[at + wanted.len() - 1] as usize + 1);
    spans.filter(|span| !splits_a_word(span.start) && !splits_a_word(span.end)).take(MAX_MATCHES + 1).collect()
}
