//! What the refactorings of one batch do to each file.

use super::opened::{Opened, namespace_of};
use crate::text::{count, shorten};
use anyhow::{Result, ensure};
use pillion_edit::{NsForm, Respelling, line_ending};
use std::collections::BTreeMap;
use std::ops::Range;
use std::path::{Path, PathBuf};

const PLACES_SHOWN: usize = 30;

#[derive(Default)]
pub struct Changes {
    pub files: BTreeMap<PathBuf, FileChanges>,
    /// Each new file with its text.
    pub created: BTreeMap<PathBuf, String>,
    /// In words, what may be concerned and is not changed.
    pub left_alone: Vec<String>,
    /// How many of the refactorings give a var another name, and do no more.
    pub renamed_vars: usize,
}

#[derive(Default)]
pub struct FileChanges {
    label: String,
    /// As it was read.
    pub text: String,
    pub respellings: Vec<Respelling>,
    pub moves_to: Option<PathBuf>,
    /// The place of the `ns` form, and what is to stand there.
    ns_form: Option<(Range<usize>, NsForm)>,
}

impl Changes {
    pub(super) fn of(&mut self, path: &Path, label: &str, text: &str) -> Result<&mut FileChanges> {
        let new = || FileChanges { label: label.to_owned(), text: text.to_owned(), ..FileChanges::default() };
        let changes = self.files.entry(path.to_owned()).or_insert_with(new);
        ensure!(changes.text == text, "{label} changed during this call. Try again.");
        Ok(changes)
    }

    pub(super) fn respell(&mut self, opened: &Opened, respellings: impl IntoIterator<Item = Respelling>) -> Result<()> {
        let mut respellings = respellings.into_iter().peekable();
        if respellings.peek().is_some() {
            self.of(&opened.file.origin.path, &opened.file.label, &opened.text)?.respellings.extend(respellings);
        }
        Ok(())
    }

    pub(super) fn ns_form(&mut self, opened: &Opened) -> Result<&mut NsForm> {
        let (span, text) = (namespace_of(opened.file)?.span.clone(), &opened.text);
        let changes = self.of(&opened.file.origin.path, &opened.file.label, text)?;
        Ok(&mut changes.ns_form.get_or_insert_with(|| (span.clone(), NsForm::new(&text[span], line_ending(text)))).1)
    }

    /// Notes places that only running the code could tell from a use.
    pub(super) fn leave(&mut self, what: &str, mut places: Vec<String>) {
        places.dedup();
        let more = places.len().saturating_sub(PLACES_SHOWN);
        let more = if more > 0 { format!(" and {}", count(more, "more place")) } else { String::new() };
        places.truncate(PLACES_SHOWN);
        let line = format!("Left alone: {what}: {}{more}", shorten(&places.join(", "), 2000));
        let is_news = !places.is_empty() && !self.left_alone.contains(&line);
        self.left_alone.extend(is_news.then_some(line));
    }

    pub(super) fn finished(mut self) -> Result<Self> {
        for FileChanges { label, text, respellings, ns_form, .. } in self.files.values_mut() {
            respellings.extend(ns_form.take().and_then(|(span, new)| new.respelling(&text[span.clone()], span.start)));
            respellings.sort_by_key(|respelling| (respelling.span.start, respelling.span.end));
            respellings.dedup();
            ensure!(
                respellings.windows(2).all(|pair| pair[0].span.end <= pair[1].span.start),
                "two edits of this batch change the same code in {label}. Make them in two calls."
            );
        }
        Ok(self)
    }
}

pub fn to(span: Range<usize>, text: impl Into<String>) -> Respelling {
    Respelling { span, text: text.into() }
}

/// `text` is what starts at `start` in the file that the respellings are for.
pub fn respelt(text: &str, start: usize, respellings: &[Respelling]) -> String {
    let mut new = text.to_owned();
    let inside = respellings.iter().filter(|it| (start..start + text.len()).contains(&it.span.start));
    inside.rev().for_each(|it| new.replace_range(it.span.start - start..it.span.end - start, &it.text));
    new
}
