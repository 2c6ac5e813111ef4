//! Structural edits of one text: finds the targets, and changes their bytes and no others.
//!
//! Every edit of a batch is resolved against the text as it was. Files, and wording for the user, are the server's.

mod broken;
mod code;
#[cfg(test)]
mod model;
mod name;
mod ns_form;
mod place;
mod refusal;
mod source;
mod splice;
mod suggest;
mod target;
#[cfg(test)]
mod tests;
mod truncated;

use std::ops::Range;

pub use ns_form::{Libspec, NsForm};
pub use refusal::{Candidate, Reason, Refusal};
pub use source::line_ending;
pub use target::MAX_MATCHES;

use code::Code;
use pillion_repair::Repair;
use pillion_syntax::form::{Detached, Form, Tree};
use pillion_syntax::reader::{Fault, Readers};
use source::Source;
use splice::Splice;

/// Once this many edits are refused, the rest are not looked at.
const MAX_REFUSALS: usize = 10;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Op {
    Replace,
    InsertBefore,
    InsertAfter,
    Delete,
    /// Adds at the end of the target, or of the text when there is no target.
    Append,
}

/// Which forms an edit means.
#[derive(Clone, Copy, Debug, Default)]
pub struct Target<'a> {
    /// A definition's name, or the text of a form or of several neighbours.
    pub text: &'a str,
    /// The name of the definition that it must be inside, or nothing.
    pub within: &'a str,
    /// With `column`, chooses among several matches.
    pub line: Option<usize>,
    pub column: Option<usize>,
    pub all: bool,
}

#[derive(Clone, Copy, Debug)]
pub struct Edit<'a> {
    pub op: Op,
    pub target: Target<'a>,
    pub code: &'a str,
}

/// New text for some bytes, as a refactoring has worked it out. It yields to an edit that takes the form around it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Respelling {
    pub span: Range<usize>,
    pub text: String,
}

#[derive(Debug)]
pub struct Edited {
    pub text: String,
    /// The tree of `text`, which was built in checking that it reads.
    pub tree: Detached,
    /// The spans of the old text that were replaced or deleted, in order. Outside them only blanks and respelt names go.
    pub removed: Vec<Range<usize>>,
    /// The edits whose code had to be repaired, by their index.
    pub repairs: Vec<(usize, Repair)>,
    /// Why the text does not read. It is only ever there when the text did not read before either.
    pub fault: Option<Fault>,
}

/// Applies all of `edits` to the text of `tree`, or says why not.
pub fn apply(tree: &Tree, edits: &[Edit], respellings: &[Respelling]) -> Result<Edited, Vec<Refusal>> {
    let of_the_batch = |reason| vec![Refusal { edit: None, reason }];
    let text = tree.text();
    let faults = &tree.verdict().faults;
    let broken = if faults.iter().any(|fault| fault.kind.is_imbalance()) { broken::forms(text) } else { Vec::new() };
    let past_limit = |limit| of_the_batch(Reason::PastLimit(limit));
    let draft = if broken.is_empty() {
        apply_to(&Source::new(text, tree, &[]), edits, respellings)?
    } else {
        let masked = broken::mask(text, &broken);
        let tree = Tree::parse(&masked).map_err(past_limit)?;
        apply_to(&Source::new(text, &tree, &broken), edits, respellings)?
    };

    let Draft { text, removed, repairs } = draft;
    let after = Tree::parse_on(&text, tree.readers()).map_err(past_limit)?;
    let left = &after.verdict().faults;
    let imbalance = left.iter().find(|fault| fault.kind.is_imbalance());
    let unacceptable = match imbalance {
        Some(_) => imbalance.filter(|_| broken::forms(&text).len() >= broken.len()),
        None => first_new(left, faults),
    };
    match unacceptable.cloned() {
        Some(fault) if imbalance.is_some() && !broken.is_empty() => Err(of_the_batch(Reason::StillBroken(fault))),
        Some(fault) => Err(of_the_batch(Reason::WouldNotRead { fault, text })),
        None => Ok(Edited { fault: imbalance.or(left.first()).cloned(), tree: after.detach(), text, removed, repairs }),
    }
}

/// The bytes of each definition that `name` names, as in a target.
pub fn definitions_called(tree: &Tree, name: &str) -> Vec<Range<usize>> {
    target::definitions_called(&Source::new(tree.text(), tree, &[]), name)
}

/// The bytes of a top-level form with the comments that belong to it.
pub fn with_comments(tree: &Tree, form: Form) -> Range<usize> {
    let found = target::Match { span: form.span(), form: Some(form), by: target::By::Text };
    place::to_delete(&Source::new(tree.text(), tree, &[]), &found)
}

/// The text of a new file that holds `code`.
pub fn create(code: &str, readers: Readers) -> Result<Edited, Reason> {
    let repair = Code::read(code)?.repair;
    let mut text = repair.as_ref().map_or(code, |repair| &repair.text).to_owned();
    if !text.ends_with(['\n', '\r']) {
        text.push_str(source::line_ending(&text));
    }
    let tree = Tree::read(&text, readers).map_err(Reason::Unreadable)?.detach();
    let repairs = repair.into_iter().map(|repair| (0, repair)).collect();
    Ok(Edited { text, tree, removed: Vec::new(), repairs, fault: None })
}

/// An [`Edited`] that has not been read yet.
struct Draft {
    text: String,
    removed: Vec<Range<usize>>,
    repairs: Vec<(usize, Repair)>,
}

fn first_new<'f>(after: &'f [Fault], before: &[Fault]) -> Option<&'f Fault> {
    let mut old = before.iter();
    after.iter().find(|fault| !old.any(|old| old.kind == fault.kind))
}

fn apply_to(source: &Source, edits: &[Edit], respellings: &[Respelling]) -> Result<Draft, Vec<Refusal>> {
    let (mut splices, mut repairs, mut refusals) = (Vec::new(), Vec::new(), Vec::new());
    for (index, edit) in edits.iter().enumerate() {
        match plan(source, index, edit, &mut splices) {
            Ok(repair) => repairs.extend(repair.map(|repair| (index, repair))),
            Err(reason) => refusals.push(Refusal { edit: Some(index), reason }),
        }
        if refusals.len() == MAX_REFUSALS {
            break;
        }
    }
    if !refusals.is_empty() {
        return Err(refusals);
    }
    let (text, removed) = splice::join(source, splices, respellings).map_err(|refusal| vec![refusal])?;
    Ok(Draft { text, removed, repairs })
}

/// Adds the splices of one edit, and gives the repair that its code needed.
fn plan(source: &Source, index: usize, edit: &Edit, splices: &mut Vec<Splice>) -> Result<Option<Repair>, Reason> {
    match (edit.op, edit.code.trim().is_empty()) {
        (Op::Delete, false) => return Err(Reason::NeedlessCode),
        (Op::Delete, true) | (_, false) => {}
        (_, true) => return Err(Reason::NoCode),
    }
    if edit.op == Op::Append && edit.target.text.trim().is_empty() {
        let code = Code::read(edit.code)?;
        splices.push(place::at_end(source, index, &code, splices.is_empty()));
        return Ok(code.repair);
    }
    let matches = target::choose(source, edit)?;
    // What mends a form that does not balance need not balance itself.
    let as_given = edit.op == Op::Delete || matches.iter().all(|found| found.by == target::By::Fragment);
    let code = if as_given { Code::as_given(edit.code) } else { Code::read(edit.code)? };
    for found in &matches {
        splices.push(place::splice(source, index, edit.op, found, &code)?);
    }
    Ok(code.repair)
}
