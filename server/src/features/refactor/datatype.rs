//! Renames a record, type, interface or protocol: its class, and the vars that come with it.
//!
//! Before: `(defrecord Box [x])`, `(->Box 1)` and `(:import [shop Box])`. After: `Crate`, `->Crate` and `[shop Crate]`.

use super::Refactoring;
use super::changes::to;
use crate::index::Family;
use anyhow::{Result, bail};
use pillion_analysis::munge::package_of;
use pillion_analysis::scope::Meant;
use pillion_syntax::form::{Kind, Name};

const MAKERS: [&str; 3] = ["", "->", "map->"];

impl<'r> Refactoring<'r> {
    pub(super) fn rename_datatype(&mut self, family: &Family<'r>, namespace: &str, old: &str, new: &str) -> Result<()> {
        let class = format!("{}.{old}", package_of(namespace));
        let mut strings = Vec::new();
        // A class can be used without a require.
        let all = self.snapshot.meaning(&Vec::from_iter(self.snapshot.files()), namespace, &family.files);
        for opened in self.open_all(&all, &[old])? {
            let is_meant = |meant: &Meant| match meant {
                Meant::Var(home, name) => {
                    home == namespace && name.strip_suffix(old).is_some_and(|it| MAKERS.contains(&it))
                }
                Meant::Class(full) => *full == class,
                _ => false,
            };
            let uses = opened.mentions.iter().filter(|it| is_meant(&it.meant) && opened.written(it).ends_with(old));
            let mut respellings = Vec::from_iter(uses.clone().map(|it| to(it.span.end - old.len()..it.span.end, new)));
            let is_bare = uses.clone().any(|it| !opened.written(it).contains(['/', '.']));
            let is_new = |text: &str| text.strip_suffix(new).is_some_and(|it| MAKERS.contains(&it));
            if let Some(other) = opened.mentions.iter().find(|it| is_bare && is_new(opened.written(it))) {
                bail!("`{new}` means something else at {}. Choose another name.", opened.place(other.span.start));
            }
            for form in opened.tree()?.root().descendants_with_trivia() {
                let (text, end) = (form.bare_text(), form.bare_span().end);
                let is_changed =
                    || respellings.iter().any(|it| it.span.start >= form.bare_span().start && it.span.end <= end);
                match form.kind() {
                    // The tag of a record's literal, or a quoted class.
                    Kind::Symbol if text == class && !is_changed() => respellings.push(to(end - old.len()..end, new)),
                    Kind::Symbol if Name::parse(text).name == old && is_bare && !is_changed() => {
                        strings.push(opened.place(end))
                    }
                    Kind::String | Kind::Regex if text.contains(&class) => strings.push(opened.place(end)),
                    _ => {}
                }
            }
            self.changes.respell(&opened, respellings)?;
        }
        let data = self
            .snapshot
            .edn_files
            .iter()
            .filter(|path| self.index.workspace.read(path).is_ok_and(|it| it.contains(&class)));
        strings.extend(data.map(|path| self.index.workspace.display(path)));
        self.changes.leave(&format!("`{old}` in strings or data"), strings);
        Ok(())
    }
}
