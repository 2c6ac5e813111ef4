//! Which keywords a file has, and what it defines under them.

use pillion_analysis::keywords::keywords;
use pillion_analysis::outline::Outline;
use pillion_syntax::form::{Name, Tree};
use std::hash::BuildHasher;
use std::ops::Range;

pub struct Keywords {
    /// The hash of each one's full name, with its offset. They are sorted.
    uses: Box<[(u64, u32)]>,
    pub definitions: Vec<Registration>,
}

/// A spec, a re-frame event, an Integrant key or the like.
pub struct Registration {
    /// In full, with its colon.
    pub keyword: String,
    /// As written: `s/def`, `defmethod ig/init-key`.
    pub definer: String,
    pub span: Range<usize>,
}

fn hash(name: Name) -> u64 {
    rustc_hash::FxBuildHasher.hash_one((name.namespace, name.name))
}

impl Keywords {
    pub fn of(tree: &Tree, outline: &Outline) -> Self {
        let (mut uses, mut definitions) = (Vec::new(), Vec::new());
        for keyword in keywords(tree, outline) {
            uses.push((hash(keyword.name), keyword.form.bare_span().start as u32));
            definitions.extend(keyword.definition().map(|form| {
                let words = form.children().take_while(|it| *it != keyword.form).map(|it| it.bare_text());
                let definer = Vec::from_iter(words).join(" ");
                Registration { keyword: format!(":{}", keyword.name), definer, span: form.span() }
            }));
        }
        uses.sort_unstable();
        Self { uses: uses.into(), definitions }
    }

    /// In the order of the text.
    pub fn offsets(&self, name: Name) -> impl Iterator<Item = usize> {
        let hash = hash(name);
        let from_first = &self.uses[self.uses.partition_point(|(other, _)| *other < hash)..];
        from_first.iter().take_while(move |(other, _)| *other == hash).map(|(_, at)| *at as usize)
    }
}
