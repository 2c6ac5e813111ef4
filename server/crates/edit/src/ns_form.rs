//! Adds to an `ns` form and takes from it, in the form's own layout and order.

use super::{Respelling, apply};
use pillion_syntax::form::{Form, Kind, Tree};
use pillion_syntax::position::Position;
use std::ops::Range;

/// A library, and the names that it is to be given.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Libspec {
    /// A JavaScript module keeps its quotes.
    pub namespace: String,
    /// Keys and values as written, such as `(":as", "str")`. The value of `:refer` is one name.
    pub options: Vec<(String, String)>,
    /// The only platform that it is for.
    pub feature: Option<String>,
    pub is_for_macros: bool,
}

/// The text of one `ns` form, as the changes so far have left it.
pub struct NsForm {
    text: String,
    line_ending: &'static str,
}

impl NsForm {
    pub fn new(text: &str, line_ending: &'static str) -> Self {
        Self { text: text.to_owned(), line_ending }
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    /// What turns `old`, which starts at `at` in its file, into this form.
    pub fn respelling(&self, old: &str, at: usize) -> Option<Respelling> {
        let is_gap = |c: char| c.is_whitespace();
        let same = |a: &mut dyn Iterator<Item = (char, char)>| {
            a.take_while(|(a, b)| a == b).map(|it| it.0.len_utf8()).sum::<usize>()
        };
        let start = old[..same(&mut old.chars().zip(self.text.chars()))].rfind(is_gap).unwrap_or(0);
        let (rest, new) = (&old[start..], &self.text[start..]);
        let tail = &rest[rest.len() - same(&mut rest.chars().rev().zip(new.chars().rev()))..];
        let kept = tail.find(is_gap).map_or(0, |gap| tail.len() - gap).min(new.len().saturating_sub(1));
        let text = new[..new.len() - kept].to_owned();
        (old != self.text).then(|| Respelling { span: at + start..at + old.len() - kept, text })
    }

    pub fn require(&mut self, spec: &Libspec) {
        let key = if spec.is_for_macros { ":require-macros" } else { ":require" };
        let is_its =
            |form: &Form| form.kind() != Kind::List && name_of(*form) == spec.namespace && spec.feature.is_none();
        let is_there = self.look(|ns| clauses(ns, key).flat_map(Form::children).find(is_its).map(drop)).is_some();
        if !is_there {
            let entry = format!("[{}]", spec.namespace);
            let has_clause = self.look(|ns| clauses(ns, key).next().map(drop)).is_some();
            let entry = match &spec.feature {
                Some(feature) if !has_clause => {
                    let clause = format!("#?(:{feature} ({key} {}))", self.with_options(&entry, spec));
                    let is_new = !self.text.contains(&clause);
                    return self.change(|this, ns| is_new.then(|| this.new_clause(ns, &clause, &[":import"])));
                }
                Some(feature) => format!("#?(:{feature} {})", self.with_options(&entry, spec)),
                None => self.with_options(&entry, spec),
            };
            return self.add_entry(key, &spec.namespace, &entry);
        }
        self.change(|this, ns| {
            let form = clauses(ns, key).flat_map(Form::children).find(is_its)?;
            let is_bare = !form.kind().is_bracketed();
            let old = if is_bare { format!("[{}]", form.text()) } else { form.text().to_owned() };
            Some((form.span(), this.with_options(&old, spec))).filter(|(_, new)| *new != old)
        });
    }

    fn with_options(&self, entry: &str, spec: &Libspec) -> String {
        let mut entry = Self::new(entry, self.line_ending);
        // A namespace needs no alias to go by its own name.
        for (key, value) in spec.options.iter().filter(|(key, value)| (&**key, value) != (":as", &spec.namespace)) {
            entry.change(|this, form| {
                let (end, is_list) = (form.children().last()?.span().end, key.starts_with(":refer"));
                let is_said =
                    form.children().zip(form.children().skip(1)).any(|(k, v)| k.text() == key && v.text() == value);
                match form.option(key).filter(|_| is_list) {
                    Some(names) if names.kind().is_bracketed() => this.among(names, 0, value, value, false),
                    Some(_) => None,
                    None if is_list => Some((end..end, format!(" {key} [{value}]"))),
                    None => (!is_said).then(|| (end..end, format!(" {key} {value}"))),
                }
            });
        }
        entry.text
    }

    /// By its full name.
    pub fn import(&mut self, class: &str) {
        let (package, short) = class.rsplit_once('.').unwrap_or(("", class));
        let is_its = |form: &Form| form.kind().is_bracketed() && name_of(*form) == package;
        if self.look(|ns| clauses(ns, ":import").flat_map(Form::children).find(is_its).map(drop)).is_some() {
            return self.change(|this, ns| {
                let list = clauses(ns, ":import").flat_map(Form::children).find(is_its)?;
                this.among(list, 1, short, short, false)
            });
        }
        let entry =
            match self.look(|ns| clauses(ns, ":import").flat_map(|it| it.children().skip(1)).last().map(Form::kind)) {
                Some(Kind::Symbol) => class.to_owned(),
                Some(Kind::Vector) => format!("[{package} {short}]"),
                _ => format!("({package} {short})"),
            };
        self.add_entry(":import", package, &entry);
    }

    pub fn exclude(&mut self, name: &str) {
        self.change(|this, ns| match clauses(ns, ":refer-clojure").next() {
            Some(clause) => this.among(clause.option(":exclude")?, 0, name, name, false),
            None => Some(this.new_clause(
                ns,
                &format!("(:refer-clojure :exclude [{name}])"),
                &[":require", ":use", ":import"],
            )),
        });
    }

    /// Takes a name out of what is referred from `namespace`.
    pub fn unrefer(&mut self, namespace: &str, name: &str) {
        while self.remove(|ns| {
            let lists = libspecs(ns, namespace).flat_map(|spec| spec.children().zip(spec.children().skip(1)));
            let mut lists = lists.filter(|(key, _)| matches!(key.text(), ":refer" | ":only" | ":refer-macros"));
            lists.find_map(|(key, names)| {
                let found = names.children().find(|it| it.is_symbol(name))?;
                // `:use` with no `:only` would refer all.
                let is_last = names.children().count() == 1 && key.text() != ":only";
                Some(if is_last { key.span().start..names.span().end } else { found.span() })
            })
        }) {}
    }

    /// It stays if only entries for some platforms would be left, as Clojure refuses a clause that reads as empty.
    pub fn unrequire(&mut self, namespace: &str) {
        let can_go = |spec: &Form| {
            let others =
                Vec::from_iter(spec.parent().into_iter().flat_map(Form::children).skip(1).filter(|it| it != spec));
            others.is_empty() || others.iter().any(|it| !it.kind().is_conditional())
        };
        while self.remove(|ns| libspecs(ns, namespace).find(can_go).map(with_emptied)) {}
    }

    pub fn unimport(&mut self, class: &str) {
        let is_it = |form: &Form| {
            let package = form.parent().map_or("", name_of);
            form.is_symbol(class) || form.symbol().is_some() && class == format!("{package}.{}", form.text())
        };
        let imports = |clause: &Form| name_of(*clause) == ":import";
        while self
            .remove(|ns| ns.descendants().filter(imports).flat_map(Form::descendants).find(is_it).map(with_emptied))
        {
        }
    }

    fn add_entry(&mut self, key: &str, name: &str, entry: &str) {
        self.change(|this, ns| match clauses(ns, key).next() {
            Some(clause) => this.among(clause, 1, name, entry, true),
            None => {
                // A clause whose first entry is on a line of its own shows that the others are too.
                let other =
                    ns.children().skip(2).find(|it| it.kind() == Kind::List && name_of(*it) != ":refer-clojure");
                let gap = other.and_then(|it| Some(&this.text[it.child(0)?.span().end..it.child(1)?.span().start]));
                let gap = gap.filter(|gap| gap.trim().is_empty()).unwrap_or(" ");
                Some(this.new_clause(
                    ns,
                    &format!("({key}{gap}{entry})"),
                    if key == ":import" { &[] } else { &[":import"] },
                ))
            }
        });
    }

    /// `entry` goes before the first of `later`, or else last.
    fn new_clause(&self, ns: Form, entry: &str, later: &[&str]) -> (Range<usize>, String) {
        let before = ns.children().take_while(|it| !later.contains(&name_of(*it)) || !it.kind().is_bracketed());
        let end = before.last().map_or(0, |last| last.span().end);
        (end..end, format!("{}  {entry}", self.line_ending))
    }

    /// Puts `entry` among the items of `list` after the first `skipped`: by `name` if those are in order, or else last.
    fn among(
        &self,
        list: Form,
        skipped: usize,
        name: &str,
        entry: &str,
        is_tall: bool,
    ) -> Option<(Range<usize>, String)> {
        let items = Vec::from_iter(list.children().skip(skipped).filter(|it| it.kind() != Kind::Keyword));
        let Some(last) = items.last().filter(|_| items.iter().all(|it| it.text() != entry)) else {
            let end = list.span().end - 1;
            return items.is_empty().then(|| (end..end, format!("{}{entry}", if skipped > 0 { " " } else { "" })));
        };
        let named = Vec::from_iter(items.iter().filter(|it| !it.kind().is_conditional()));
        let is_sorted = named.is_sorted_by_key(|it| name_of(**it).trim_matches('"'));
        let next = named.iter().find(|it| is_sorted && name_of(***it).trim_matches('"') > name.trim_matches('"'));
        let beside = next.map_or(*last, |next| **next).span();
        let is_tall =
            self.text[items[0].span().start..last.span().start].contains(['\n', '\r']) || is_tall && items.len() == 1;
        let margin = " ".repeat(Position::of(&self.text, items[0].span().start).column - 1);
        let gap = if is_tall { format!("{}{margin}", self.line_ending) } else { " ".into() };
        // A comment after the last item stays on that item's line.
        let rest = self.text[beside.end..].split(['\n', '\r']).next().unwrap_or_default();
        let end = beside.end + if is_tall && rest.trim_start().starts_with(';') { rest.len() } else { 0 };
        Some(if next.is_some() {
            (beside.start..beside.start, format!("{entry}{gap}"))
        } else {
            (end..end, format!("{gap}{entry}"))
        })
    }

    fn look<T>(&self, find: impl FnOnce(Form) -> Option<T>) -> Option<T> {
        find(Tree::parse(&self.text).ok()?.forms().next()?)
    }

    fn change(&mut self, find: impl FnOnce(&Self, Form) -> Option<(Range<usize>, String)>) {
        if let Some((span, text)) = self.look(|form| find(self, form)) {
            self.text.replace_range(span, &text);
        }
    }

    fn remove(&mut self, find: impl FnOnce(Form) -> Option<Range<usize>>) -> bool {
        let without = self.look(find).and_then(|span| {
            apply(&Tree::parse(&self.text).ok()?, &[], &[Respelling { span, text: String::new() }]).ok()
        });
        without.map(|edited| self.text = edited.text).is_some()
    }
}

/// The symbol or keyword that it is or starts with.
fn name_of(form: Form<'_>) -> &str {
    if form.kind().is_bracketed() { form.child(0).map_or("", Form::bare_text) } else { form.bare_text() }
}

/// Those outside reader conditionals.
fn clauses<'t>(ns: Form<'t>, key: &str) -> impl Iterator<Item = Form<'t>> {
    ns.children().filter(move |clause| matches!(clause.kind(), Kind::List | Kind::Vector) && name_of(*clause) == key)
}

/// Those outside reader conditionals and prefix lists, and those that are all of a conditional.
fn libspecs<'t>(ns: Form<'t>, namespace: &str) -> impl Iterator<Item = Form<'t>> {
    let entries = [":require", ":use"].into_iter().flat_map(move |key| clauses(ns, key)).flat_map(Form::children);
    let inner =
        |entry: Form<'t>| entry.child(1).filter(|_| entry.kind() == Kind::Conditional && entry.child(2).is_none());
    let is_prefix_list = |spec: &Form| spec.child(1).is_some_and(|second| second.kind() != Kind::Keyword);
    entries
        .map(move |entry| inner(entry).unwrap_or(entry))
        .filter(move |spec| name_of(*spec) == namespace && !is_prefix_list(spec))
}

/// `form`, or the outermost list around it that would be left with its head alone.
fn with_emptied(form: Form) -> Range<usize> {
    let is_left_empty = |around: &Form| around.children().count() == 2 && name_of(*around) != "ns";
    form.ancestors().skip(1).take_while(is_left_empty).last().unwrap_or(form).span()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn changed(text: &str, change: impl FnOnce(&mut NsForm)) -> String {
        let mut form = NsForm::new(text, "\n");
        change(&mut form);
        let mut patched = text.to_owned();
        form.respelling(text, 0).into_iter().for_each(|it| patched.replace_range(it.span, &it.text));
        assert_eq!(patched, form.text);
        patched
    }

    fn spec(namespace: &str, key: &str, value: &str) -> Libspec {
        Libspec { namespace: namespace.into(), options: vec![(key.into(), value.into())], ..Libspec::default() }
    }

    #[test]
    fn a_library_is_added_in_the_layout_and_order_of_the_others() {
        for (old, new) in [
            ("(ns a)", "(ns a\n  (:require [m :as x]))"),
            ("(ns a\n  (:import\n   (p C)))", "(ns a\n  (:require\n   [m :as x])\n  (:import\n   (p C)))"),
            ("(ns a (:require [b]))", "(ns a (:require [b]\n                [m :as x]))"),
            ("(ns a (:require b z))", "(ns a (:require b [m :as x] z))"),
            (
                "(ns a\n  (:require\n   z\n   b ; why\n   ))",
                "(ns a\n  (:require\n   z\n   b ; why\n   [m :as x]\n   ))",
            ),
            ("(ns a (:require m))", "(ns a (:require [m :as x]))"),
            ("(ns a (:require [m :as x]))", "(ns a (:require [m :as x]))"),
        ] {
            assert_eq!(changed(old, |ns| ns.require(&spec("m", ":as", "x"))), new);
        }
        let referred = changed("(ns a (:require [m :refer [a z]]))", |ns| ns.require(&spec("m", ":refer", "f")));
        assert_eq!(referred, "(ns a (:require [m :refer [a f z]]))");
        assert_eq!(changed("(ns a (:import [p A]))", |ns| ns.import("p.B")), "(ns a (:import [p A B]))");
    }

    #[test]
    fn no_clause_reads_as_empty_on_some_platform() {
        let old = "(ns a (:require [b :as c] #?(:cljs d)))";
        assert_eq!(changed(old, |ns| ns.unrequire("b")), old);
        let for_one = Libspec { feature: Some("cljs".into()), ..spec("m", ":as", "x") };
        assert_eq!(changed("(ns a)", |ns| ns.require(&for_one)), "(ns a\n  #?(:cljs (:require [m :as x])))");
    }

    #[test]
    fn what_is_left_empty_goes_too() {
        let old = "(ns a\n  (:require [b :as b :refer [f]]\n            [c])\n  (:import (p C)))";
        assert_eq!(changed(old, |ns| ns.unrefer("b", "f")), old.replace(" :refer [f]", ""));
        assert_eq!(changed(old, |ns| ns.unrequire("b")), "(ns a\n  (:require [c])\n  (:import (p C)))");
        let nothing = |ns: &mut NsForm| {
            ["b", "c"].into_iter().for_each(|name| ns.unrequire(name));
            ns.unimport("p.C");
        };
        assert_eq!(changed(old, nothing), "(ns a)");
    }
}
