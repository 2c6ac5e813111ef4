//! The tree of an edited text, made from the tree before the edit: only the top-level forms that differ are parsed.

use std::collections::HashMap;
use std::ops::Range;

use super::{Node, ParseError, Tree};
use crate::reader;

impl Tree<'_> {
    /// The same as `Tree::parse(text)`, and much faster when `text` has most of this tree's forms.
    pub fn reparse<'n>(&self, text: &'n str) -> Result<Tree<'n>, ParseError> {
        self.reuse(text).map_or_else(|| Tree::parse(text), Ok)
    }

    fn reuse<'n>(&self, text: &'n str) -> Option<Tree<'n>> {
        let spans = reader::read(text).ok().filter(|_| self.error.is_none())?;
        let known: HashMap<_, _> = self.forms().map(|form| (form.text(), form)).collect();
        let mut tree = Tree { text, nodes: Vec::with_capacity(self.nodes.len() + 256), error: None };
        tree.nodes.push(Node { end: i32::try_from(text.len()).ok()? as u32, ..self.nodes[0] });
        let mut done = 0;
        for span in spans {
            if let Some(form) = known.get(&text[span.clone()]) {
                tree.parse_part(done..span.start)?;
                tree.graft(self, form.index..form.node().after, form.span().start, span.start);
                done = span.end;
            }
        }
        tree.parse_part(done..text.len())?;
        tree.nodes[0].after = tree.nodes.len() as u32;
        Some(tree)
    }

    fn parse_part(&mut self, part: Range<usize>) -> Option<()> {
        let text = &self.text[part.clone()];
        if !text.trim_ascii().is_empty() {
            let parsed = Tree::parse(text).ok().filter(|parsed| parsed.error.is_none())?;
            self.graft(&parsed, 1..parsed.nodes.len() as u32, 0, part.start);
        }
        Some(())
    }

    /// Adds whole top-level forms of `other`, whose offset `from` is `to` in this text.
    fn graft(&mut self, other: &Tree, nodes: Range<u32>, from: usize, to: usize) {
        let first = self.nodes.len() as u32;
        let (offset, index) = (|at: u32| at - from as u32 + to as u32, |at: u32| at - nodes.start + first);
        self.nodes.extend(other.nodes[nodes.start as usize..nodes.end as usize].iter().map(|node| Node {
            start: offset(node.start),
            bare_start: offset(node.bare_start),
            end: offset(node.end),
            parent: if node.parent == 0 { 0 } else { index(node.parent) },
            after: index(node.after),
            ..*node
        }));
    }
}

#[test]
fn it_gives_the_tree_that_a_parse_gives() {
    let old = Tree::parse("(ns a) ; c\n^:m (def b [1 #_2])\n#_(c)\n#?(:clj 'd)\r\ne").unwrap();
    for text in [
        old.text(),
        "\u{feff}(x (ns a)) #?(:clj 'd) ;; é\r(ns a)e #_#_ e (ns a) ^:m (def b [1 #_2]) (def b [1 #_2])",
        "(ns a) (",
        "",
    ] {
        assert_eq!(format!("{:?}", old.reparse(text)), format!("{:?}", Tree::parse(text)));
    }
}
