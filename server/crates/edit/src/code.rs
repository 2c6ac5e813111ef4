//! New code: checked, repaired where that is sure, and shifted to where it goes.

use super::Reason;
use super::name::is_definer;
use super::source::BLANKS;
use super::truncated::is_truncated;
use pillion_repair::{Outcome, Repair};
use pillion_syntax::lexer::{self, Collection, Kind, Token};
use pillion_syntax::reader;

pub(crate) struct Code {
    /// From the first token to the last, with LF for every line end.
    pub text: String,
    pub tokens: Vec<Token>,
    pub repair: Option<Repair>,
    /// How many blanks stood before the first token on its line.
    margin: usize,
}

pub(crate) fn with_line_feeds(text: &str) -> String {
    text.replace("\r\n", "\n").replace('\r', "\n")
}

impl Code {
    pub fn read(given: &str) -> Result<Self, Reason> {
        let (mut faults, mut repair) = (reader::faults(given), None);
        if faults.iter().any(|fault| fault.kind.is_imbalance()) {
            match pillion_repair::repair(given) {
                Outcome::Repaired(repaired) if is_truncated(given, &repaired) => return Err(Reason::Truncated),
                Outcome::Repaired(repaired) => faults = reader::faults(&repair.insert(repaired).text),
                unsure => return Err(Reason::Unbalanced(unsure)),
            }
        }
        // What any platform reads passes here. The file's own readers judge the text that it lands in.
        if let Some(fault) = faults.into_iter().next() {
            return Err(Reason::Unreadable(fault));
        }
        let code = Self::as_given(repair.as_ref().map_or(given, |repair: &Repair| &repair.text));
        if code.tokens.is_empty() { Err(Reason::NoCode) } else { Ok(Code { repair, ..code }) }
    }

    pub fn as_given(given: &str) -> Self {
        let given = with_line_feeds(given);
        let mut tokens: Vec<_> = lexer::tokens(&given).collect();
        let (start, end) = (tokens.first().map_or(0, |first| first.start), tokens.last().map_or(0, |last| last.end));
        for token in &mut tokens {
            (token.start, token.end) = (token.start - start, token.end - start);
        }
        let margin = start - given[..start].trim_end_matches(BLANKS).len();
        Code { text: given[start..end].to_owned(), tokens, repair: None, margin }
    }

    /// Its first token that is not a comment.
    pub fn opening(&self) -> Option<Kind> {
        self.tokens.iter().map(|token| token.kind).find(|kind| *kind != Kind::Comment)
    }

    pub fn starts_with_comment(&self) -> bool {
        self.tokens.first().is_some_and(|first| first.kind == Kind::Comment)
    }

    pub fn ends_with_comment(&self) -> bool {
        self.tokens.last().is_some_and(|last| last.kind == Kind::Comment)
    }

    pub fn is_one_line(&self) -> bool {
        !self.text.contains('\n')
    }

    pub fn count_forms(&self) -> usize {
        reader::read(&self.text).map_or(1, |forms| forms.len())
    }

    /// The text for a place with this indentation. `old` is what stood there.
    pub fn shifted(&self, indentation: &str, line_ending: &str, old: &str) -> String {
        let margin = self.written_at(indentation.len(), old);
        let (mut shifted, mut end) = (String::with_capacity(self.text.len()), 0);
        for token in &self.tokens {
            match self.text[end..token.start].rsplit_once('\n') {
                Some((above, blanks)) if margin != indentation.len() => {
                    let kept = blanks.trim_start_matches(BLANKS).len().max(blanks.len().saturating_sub(margin));
                    shifted.extend([above, "\n", indentation, &blanks[blanks.len() - kept..]]);
                }
                _ => shifted.push_str(&self.text[end..token.start]),
            }
            shifted.push_str(token.text(&self.text));
            end = token.end;
        }
        if line_ending == "\n" { shifted } else { shifted.replace('\n', line_ending) }
    }

    /// The column that the code was laid out for. It may be written from the first column, or be copied from the file
    /// with or without its first line's indentation; the second line tells which.
    fn written_at(&self, column: usize, old: &str) -> usize {
        let Some((indent, usual)) = self.second_line() else { return column };
        let is_usual = |margin: &usize| indent.checked_sub(*margin).is_some_and(|rest| usual.contains(&rest));
        if self.margin > 0 {
            return [self.margin, 0].into_iter().find(is_usual).unwrap_or(self.margin);
        }
        let old = Code::as_given(old);
        let is_copied = old.text.split_whitespace().next() == self.text.split_whitespace().next()
            && old.second_line().is_some_and(|(old_indent, _)| old_indent == indent);
        let fallback = if indent > column { column } else { 0 };
        if is_copied { column } else { [0, column].into_iter().find(is_usual).unwrap_or(fallback) }
    }

    /// The indentation of the first token that starts a later line, and those that would be usual for it.
    fn second_line(&self) -> Option<(usize, Vec<usize>)> {
        // For each open bracket, the columns that suit a line inside it, and whether it may line up with an argument.
        let mut open = vec![(vec![0], false)];
        let (mut end, mut column) = (0, 0);
        for (index, token) in self.tokens.iter().enumerate() {
            let (gap, text) = (&self.text[end..token.start], token.text(&self.text));
            if let Some((_, blanks)) = gap.rsplit_once('\n') {
                return Some((blanks.len(), open.pop().unwrap_or_default().0));
            }
            column += gap.len();
            if let Some((columns, true)) = open.last_mut() {
                columns.push(column);
            }
            let inside = column + text.chars().count();
            match token.kind {
                Kind::Open(Collection::List | Collection::Function) => {
                    let has_body = self.tokens.get(index + 1).is_some_and(|head| takes_a_body(head.text(&self.text)));
                    open.push((vec![inside + 1], !has_body));
                }
                Kind::Open(_) => open.push((vec![inside], false)),
                Kind::Close(_) => drop(open.pop()),
                _ => {}
            }
            (end, column) = (token.end, inside);
        }
        None
    }
}

/// Whether the lines after this head are indented by two, and not lined up with its arguments.
fn takes_a_body(head: &str) -> bool {
    const HEADS: &str =
        "binding case catch cond condp do doseq dotimes fn for go if let letfn loop testing try when with";
    is_definer(head) || HEADS.split(' ').any(|known| head.split('-').next() == Some(known))
}
