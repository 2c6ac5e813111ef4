//! A var's page, and the search for a word that names no var.

use super::export::{Export, Post, Var};
use crate::text::{ANSWER_LIMIT, count, shorten, unindent};
use anyhow::{Result, ensure};
use pillion_analysis::near::near_names;
use pillion_syntax::form::Name;

/// Examples and notes go on a page until it has this many bytes.
const PAGE: usize = 6 * 1024;
const MOST_HITS: usize = 20;

impl Export {
    /// A page, from 1, of the var that `symbol` names. Without a namespace that is clojure.core's, if it has one.
    pub fn page(&self, symbol: Name, page: usize) -> Option<Result<String>> {
        // ClojureDocs has only Clojure's namespaces, which ClojureScript's mirror.
        let wanted =
            symbol.namespace.map(|ns| ns.strip_prefix("cljs.").map_or(ns.into(), |rest| format!("clojure.{rest}")));
        let namesakes = self.named(symbol.name);
        let var = match wanted {
            Some(ns) => namesakes.iter().find(|var| var.ns == ns)?,
            None => namesakes.first().filter(|first| first.ns == "clojure.core" || namesakes.len() == 1)?,
        };
        Some(var.page(page))
    }

    /// The vars that have every one of the words in their full name or doc, then in an example, else those with a name near the text.
    pub fn search(&self, text: &str) -> Option<String> {
        let text = text.to_lowercase();
        let (name, words) = (Name::parse(&text).name, Vec::from_iter(text.split_whitespace()));
        let rank = |var: &Var| {
            let (own, doc) = (var.name.to_lowercase(), var.doc.as_deref().unwrap_or_default().to_lowercase());
            let in_name = words.iter().filter(|word| own.contains(**word)).count();
            let has_all = words.iter().all(|word| own.contains(word) || var.ns.contains(word) || doc.contains(word));
            let popularity = var.examples.as_ref().map_or(0, Vec::len);
            let shows_it =
                |body: &String| Some(body.to_lowercase()).is_some_and(|it| words.iter().all(|word| it.contains(word)));
            let is_hit =
                own == name || has_all || var.examples.iter().flatten().filter_map(|it| it.body.as_ref()).any(shows_it);
            is_hit.then_some((own != name, !has_all, words.len() - in_name, usize::MAX - popularity))
        };
        let mut hits = Vec::from_iter(self.vars.iter().filter_map(|var| Some((rank(var)?, var))));
        hits.sort_by_key(|(rank, _)| *rank);
        let mut hits = Vec::from_iter(hits.into_iter().map(|(_, var)| var));
        if hits.is_empty() {
            let near = near_names(name, self.vars.iter().map(|var| var.name.as_str()));
            hits.extend(near.into_iter().flat_map(|name| self.named(name)));
        }
        let mut lines = Vec::from_iter(hits.iter().take(MOST_HITS).map(|var| {
            let doc = Vec::from_iter(var.doc.as_deref().unwrap_or_default().split_whitespace()).join(" ");
            format!("{}/{} {}", var.ns, var.name, shorten(&doc, 80)).trim_end().to_owned()
        }));
        if hits.len() > MOST_HITS {
            lines.push(format!("[cut: {}. Give more words.]", count(hits.len() - MOST_HITS, "more var")));
        }
        (!lines.is_empty()).then(|| lines.join("\n"))
    }
}

impl Var {
    fn page(&self, number: usize) -> Result<String> {
        let mut pages = vec![self.heading()];
        for post in posts("example", &self.examples).chain(posts("note", &self.notes)) {
            match pages.last_mut().filter(|page| page.len() + post.len() <= PAGE) {
                Some(page) => page.extend(["\n\n", &post]),
                None => pages.push(post),
            }
        }
        let total = pages.len();
        ensure!((1..=total).contains(&number), "{}/{} has {}", self.ns, self.name, count(total, "page"));
        let more = format!("\n\n[page {number} of {total}. Ask with `page` {} for more.]", number + 1);
        Ok(pages.swap_remove(number - 1) + if number < total { &more } else { "" })
    }

    fn heading(&self) -> String {
        let mut text = format!("{}/{}", self.ns, self.name);
        let arglists = Vec::from_iter(self.arglists.iter().flatten().map(|arguments| format!("[{arguments}]")));
        if !arglists.is_empty() {
            text += &format!(" ({})", arglists.join(" "));
        }
        text.extend(self.doc.iter().map(|doc| format!("\n{}", unindent(doc))));
        let links = self.see_alsos.iter().flatten().filter_map(|also| {
            let link = also.to_var.as_ref()?;
            let namespace = link.ns.as_deref().filter(|ns| *ns != "clojure.core");
            Some(Name { namespace, name: link.name.as_ref()? }.to_string())
        });
        let links = Vec::from_iter(links);
        if !links.is_empty() {
            text += &format!("\nsee also: {}", links.join(" "));
        }
        text + "\n(from ClojureDocs, where anyone may post examples and notes)"
    }
}

fn posts<'a>(kind: &'a str, posts: &'a Option<Vec<Post>>) -> impl Iterator<Item = String> + 'a {
    let bodies = posts.iter().flatten().filter_map(|post| post.body.as_deref());
    bodies.enumerate().map(move |(index, body)| {
        format!("{kind} {}:\n{}", index + 1, shorten(body.replace("\r\n", "\n").trim(), ANSWER_LIMIT - 1024))
    })
}
