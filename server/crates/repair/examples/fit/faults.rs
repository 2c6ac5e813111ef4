//! Seeds bracket faults into real code.

use std::ops::Range;

use fastrand::Rng;
use pillion_syntax::lexer::{self, Bracket, Kind, Token};
use pillion_syntax::reader;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Place {
    FormEnd,
    LineEnd,
    MidLine,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fault {
    Missing(Place),
    Extra(Place),
    WrongKind(Place),
    /// Two or more closers of one run are missing.
    ShortRun,
    /// A closer that repeats none beside it.
    Stray,
    Swapped,
    MissingOpener,
    ExtraOpener,
    WrongOpener,
    /// Faults at the ends of lines, in one form.
    Two,
    Three,
    /// One fault in each of three forms.
    ThreeForms,
    /// A fault in mid-line, with the lines below it aligned to the faulty text.
    Realigned,
}

/// Each fault with its share of the cases. Miscounted closers at the end of a form or line are by far the commonest.
pub const FAULTS: &[(Fault, usize)] = &[
    (Fault::Missing(Place::FormEnd), 22),
    (Fault::Extra(Place::FormEnd), 11),
    (Fault::WrongKind(Place::FormEnd), 1),
    (Fault::Missing(Place::LineEnd), 22),
    (Fault::Extra(Place::LineEnd), 9),
    (Fault::WrongKind(Place::LineEnd), 5),
    (Fault::Missing(Place::MidLine), 10),
    (Fault::Extra(Place::MidLine), 5),
    (Fault::WrongKind(Place::MidLine), 3),
    (Fault::ShortRun, 4),
    (Fault::Stray, 2),
    (Fault::Swapped, 1),
    (Fault::MissingOpener, 5),
    (Fault::ExtraOpener, 1),
    (Fault::WrongOpener, 1),
    (Fault::Two, 6),
    (Fault::Three, 2),
    (Fault::ThreeForms, 1),
    (Fault::Realigned, 2),
];

/// How the code around a fault is presented.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Style {
    AsWritten,
    OneLine,
    Unindented,
    /// The same step for each level, with nothing aligned.
    Stepped,
}

pub struct Case {
    pub broken: String,
    pub original: String,
}

/// The top-level forms of many files.
pub struct Corpus<'a> {
    forms: Vec<(&'a str, Range<usize>)>,
}

impl<'a> Corpus<'a> {
    pub fn new(files: &'a [String]) -> Self {
        let forms = files.iter().filter(|text| text.len() < 60_000).flat_map(|text| {
            let spans = reader::read(text).unwrap_or_default().into_iter();
            spans.filter(|span| text[span.clone()].ends_with(')')).map(move |span| (text.as_str(), span))
        });
        Corpus { forms: forms.collect() }
    }

    /// A case that does not balance: a form alone, or with its file around it.
    pub fn case(&self, fault: Fault, style: Style, rng: &mut Rng) -> Case {
        loop {
            let index = rng.usize(..self.forms.len());
            let (file, span) = self.forms[index].clone();
            let case = if fault == Fault::ThreeForms {
                self.three_forms(index, rng)
            } else {
                let form = restyle(&file[span.clone()], style, rng);
                let is_alone = style != Style::AsWritten || rng.bool();
                let (before, after) = if is_alone { ("", "\n") } else { (&file[..span.start], &file[span.end..]) };
                let around = |form: &str| format!("{before}{form}{after}");
                seed(&form, fault, rng).map(|broken| Case { broken: around(&broken), original: around(&form) })
            };
            if let Some(case) = case.filter(|case| reader::imbalance(&case.broken).is_some()) {
                return case;
            }
        }
    }

    fn three_forms(&self, first: usize, rng: &mut Rng) -> Option<Case> {
        let file = self.forms[first].0;
        let second = first + rng.usize(1..4);
        let mut broken = file.to_owned();
        for index in [second + rng.usize(1..4), second, first] {
            let (_, span) = self.forms.get(index).filter(|(other, _)| std::ptr::eq(*other, file))?;
            broken.replace_range(span.clone(), &seed(&file[span.clone()], miscount(rng), rng)?);
        }
        Some(Case { broken, original: file.to_owned() })
    }
}

fn restyle(form: &str, style: Style, rng: &mut Rng) -> String {
    if style == Style::AsWritten || style == Style::OneLine && form.len() > 300 {
        return form.to_owned();
    }
    let step = ["  ", "  ", "    ", "\t"][rng.usize(..4)];
    let (mut text, mut end, mut depth) = (String::new(), 0, 0);
    for token in lexer::tokens(form).filter(|token| token.kind != Kind::Comment) {
        match (&form[end..token.start], style) {
            (gap, _) if !gap.contains('\n') => text.push_str(gap),
            (_, Style::OneLine) => text.push(' '),
            (_, Style::Unindented) => text.push('\n'),
            _ => text.extend(["\n", &step.repeat(depth)]),
        }
        text.push_str(token.text(form));
        end = token.end;
        depth = depth + usize::from(matches!(token.kind, Kind::Open(_))) - usize::from(is_closer(&token));
    }
    text
}

fn is_closer(token: &Token) -> bool {
    matches!(token.kind, Kind::Close(_))
}

fn place(form: &str, closer: usize) -> Place {
    match form[closer..].trim_start_matches([')', ']', '}', ' ', '\t', ',']).chars().next() {
        None => Place::FormEnd,
        Some('\n' | '\r' | ';') => Place::LineEnd,
        Some(_) => Place::MidLine,
    }
}

fn miscount(rng: &mut Rng) -> Fault {
    let place = if rng.u8(..3) == 0 { Place::FormEnd } else { Place::LineEnd };
    if rng.bool() { Fault::Missing(place) } else { Fault::Extra(place) }
}

fn seed(form: &str, fault: Fault, rng: &mut Rng) -> Option<String> {
    let is_last = rng.bool();
    let mut pick = |wanted: &dyn Fn(&Token) -> bool| {
        rng.choice(lexer::tokens(form).filter(wanted).map(|token| token.end - 1).collect::<Vec<_>>())
    };
    let run = |at: usize| form[at..].bytes().take_while(|byte| b")]}".contains(byte)).count();
    let at = match fault {
        Fault::Missing(wanted) | Fault::Extra(wanted) | Fault::WrongKind(wanted) => {
            pick(&|token| is_closer(token) && place(form, token.start) == wanted)?
        }
        Fault::ShortRun => {
            pick(&|token| is_closer(token) && run(token.start) > 1 && place(form, token.start) != Place::MidLine)?
        }
        Fault::Stray if is_last => form.len() - 1,
        Fault::Stray => {
            pick(&|token| is_closer(token) || token.kind == Kind::Symbol && form[token.end..].starts_with('\n'))?
        }
        Fault::Swapped => pick(&|token| is_closer(token) && run(token.start) > 1)?,
        Fault::MissingOpener => pick(&|token| matches!(token.kind, Kind::Open(_)))?,
        Fault::ExtraOpener | Fault::WrongOpener => pick(&|token| matches!(token.text(form), "(" | "[" | "{"))?,
        Fault::Two => return seed(&seed(form, miscount(rng), rng)?, miscount(rng), rng),
        Fault::Three => return seed(&seed(form, Fault::Two, rng)?, miscount(rng), rng),
        Fault::ThreeForms => return None,
        Fault::Realigned => {
            let fault = if rng.bool() { Fault::Missing(Place::MidLine) } else { Fault::Extra(Place::MidLine) };
            return seed(form, fault, rng).map(|broken| realign(form, &broken));
        }
    };
    let typed = form.get(at..=at)?;
    let other = Bracket::ALL[rng.usize(..3)];
    let (length, new) = match fault {
        Fault::Extra(_) => (1, typed.repeat([2, 2, 2, 2, 2, 3, 3, 4][rng.usize(..8)])),
        Fault::ExtraOpener => (1, typed.repeat(2)),
        Fault::WrongKind(_) => (1, other.closer().into()),
        Fault::WrongOpener => (1, other.opener().into()),
        Fault::Stray if at + 1 == form.len() => {
            (1, format!("{typed}{}{}", ["", " ", "\n"][rng.usize(..3)], other.closer()))
        }
        Fault::Stray => (1, format!("{typed}{}", other.closer())),
        Fault::ShortRun => (run(at), String::new()),
        Fault::Swapped => (2, form[at..at + 2].chars().rev().collect()),
        _ => (1, String::new()),
    };
    let broken = format!("{}{new}{}", &form[..at], &form[at + length..]);
    // Two names that ran together cannot be told from one.
    let words = |text| {
        lexer::tokens(text).filter(|token| matches!(token.kind, Kind::Symbol | Kind::Keyword | Kind::Prefix(_))).count()
    };
    (words(&broken) >= words(form)).then_some(broken.clone())
}

/// Moves the lines that hang to the right of a fault as far as the fault moved the rest of its own line.
fn realign(form: &str, broken: &str) -> String {
    let at = form.bytes().zip(broken.bytes()).take_while(|(one, other)| one == other).count();
    let column = at - broken[..at].rfind('\n').map_or(0, |end| end + 1);
    let mut lines = broken[at..].split_inclusive('\n');
    let mut text = format!("{}{}", &broken[..at], lines.next().unwrap_or_default());
    let mut hangs = true;
    for line in lines {
        let code = line.trim_start_matches(' ');
        let indent = line.len() - code.len();
        hangs &= indent > column;
        text.extend([&" ".repeat(if hangs { indent + broken.len() - form.len() } else { indent }), code]);
    }
    text
}

/// Whether two texts have the same tokens, blanks in them aside.
pub fn same_code(one: &str, other: &str) -> bool {
    let code = |text| {
        lexer::tokens(text)
            .filter(|token| token.kind != Kind::Comment)
            .flat_map(move |token| token.text(text).split_whitespace())
    };
    one == other || code(one).eq(code(other))
}
