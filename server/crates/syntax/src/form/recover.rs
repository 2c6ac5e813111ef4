//! A tree for text that does not balance, in which one bad form spoils no other.
//!
//! Each `(` in the first column starts a top-level form. tree-sitter guesses at one that does not balance; where it
//! finds no form there, the missing closers are taken to stand at the end.

use std::cell::RefCell;

use tree_sitter::{Node, Parser};

use super::build::Builder;
use super::nodes::{Nodes, ROOT};
use super::{Kind, MAX_DEPTH};
use crate::lexer;
use crate::position::bom_len;

/// The bytes of one text that tree-sitter gets. Its recovery takes time with the square of the faults.
const BUDGET: usize = 12 * 1024;

pub(super) fn form_by_form(text: &str) -> Builder<'_> {
    let (mut builder, mut start, mut budget) = (Builder::new(text), bom_len(text), BUDGET);
    for end in memchr::memmem::find_iter(text.as_bytes(), "\n(").map(|at| at + 1).chain([text.len()]) {
        let (piece, first) = (&text[start..end], builder.nodes.next_index());
        lexer::tokens_from(&text[..end], start).for_each(|token| builder.take(token));
        builder.close_all();
        if std::mem::take(&mut builder.is_unbalanced) && piece.len() <= budget {
            budget -= piece.len();
            let guess = run_parser(piece);
            if is_usable(guess.root_node()) {
                builder.nodes.truncate(first);
                Copier { nodes: &mut builder.nodes, text, offset: start }.parts(guess.root_node(), ROOT);
            }
        }
        start = end;
    }
    builder
}

/// Runs tree-sitter alone, as the baseline for benchmarks. Says whether the text parsed.
pub fn parse_and_discard(text: &str) -> bool {
    !run_parser(text).root_node().has_error()
}

/// The nodes that tree-sitter gives for all of `text`, if it finds no fault in it.
#[cfg(test)]
pub(super) fn by_tree_sitter(text: &str) -> Option<Nodes> {
    let (parsed, mut nodes) = (run_parser(text), Nodes::for_text(text));
    Copier { nodes: &mut nodes, text, offset: 0 }.parts(parsed.root_node(), ROOT);
    nodes.close(ROOT, text.len());
    (!parsed.root_node().has_error()).then_some(nodes)
}

fn run_parser(text: &str) -> tree_sitter::Tree {
    thread_local! {
        static PARSER: RefCell<Parser> = RefCell::new({
            let mut parser = Parser::new();
            let language = tree_sitter_clojure_orchard::LANGUAGE.into();
            parser.set_language(&language).expect("the grammar is built for this tree-sitter");
            parser
        });
    }
    PARSER.with_borrow_mut(|parser| parser.parse(text, None)).expect("the parser has a language and no deadline")
}

/// Whether the guess starts with a whole form, and is not too deep.
fn is_usable(root: Node) -> bool {
    fn fits(node: Node, levels: usize) -> bool {
        levels > 0 && node.children(&mut node.walk()).all(|child| fits(child, levels - 1))
    }
    let first = root.children(&mut root.walk()).find(|child| kind_of(*child) != Some(Kind::Comment));
    !root.is_error() && first.is_some_and(|first| !first.is_error()) && fits(root, MAX_DEPTH)
}

struct Copier<'a> {
    nodes: &'a mut Nodes,
    text: &'a str,
    /// Where the piece that tree-sitter got starts in the text.
    offset: usize,
}

impl Copier<'_> {
    fn parts(&mut self, node: Node, parent: u32) {
        let tag = node.child_by_field_name("tag").or(node.child_by_field_name("prefix"));
        for part in node.children(&mut node.walk()) {
            if let Some(kind) = kind_of(part) {
                let index = self.node(part, kind, parent);
                if tag == Some(part) {
                    self.nodes.set_tag(index);
                }
            }
        }
    }

    fn node(&mut self, node: Node, kind: Kind, parent: u32) -> u32 {
        let (start, end) = (self.offset + node.start_byte(), self.offset + node.end_byte());
        let is_ahead = |part: &Node| kind_of(*part).is_some_and(|kind| kind == Kind::Meta || kind.is_trivia());
        let is_annotated = kind != Kind::Error && node.child(0).and_then(kind_of) == Some(Kind::Meta);
        let index = match kind {
            Kind::Comment => {
                let line = self.text[start..end].trim_end_matches(['\r', '\n']);
                return self.nodes.add_token(kind, start..start + line.len(), parent);
            }
            Kind::SymbolicValue => return self.nodes.add_token(kind, start..end, parent),
            _ if is_annotated => self.nodes.open_annotated(start, parent),
            _ => self.nodes.open(kind, start, parent),
        };
        if is_annotated {
            let bare = node.children(&mut node.walk()).find(|part| !is_ahead(part));
            self.nodes.set_target(index, kind, bare.map_or(end, |bare| self.offset + bare.start_byte()));
        }
        self.parts(node, index);
        self.nodes.close(index, end);
        index
    }
}

/// Nothing for punctuation, the parts of names, and what tree-sitter has made up.
fn kind_of(node: Node) -> Option<Kind> {
    Some(match node.kind() {
        _ if node.is_missing() => return None,
        "list_lit" => Kind::List,
        "vec_lit" => Kind::Vector,
        "map_lit" => Kind::Map,
        "set_lit" => Kind::Set,
        "anon_fn_lit" => Kind::Fn,
        "ns_map_lit" => Kind::NamespacedMap,
        "read_cond_lit" => Kind::Conditional,
        "splicing_read_cond_lit" => Kind::SplicingConditional,
        "sym_lit" => Kind::Symbol,
        "kwd_lit" | "auto_res_mark" => Kind::Keyword,
        "str_lit" => Kind::String,
        "char_lit" => Kind::Char,
        "regex_lit" => Kind::Regex,
        "num_lit" => Kind::Number,
        "nil_lit" => Kind::Nil,
        "bool_lit" => Kind::Bool,
        "sym_val_lit" => Kind::SymbolicValue,
        "quoting_lit" => Kind::Quote,
        "syn_quoting_lit" => Kind::SyntaxQuote,
        "unquoting_lit" => Kind::Unquote,
        "unquote_splicing_lit" => Kind::UnquoteSplicing,
        "derefing_lit" => Kind::Deref,
        "var_quoting_lit" => Kind::Var,
        "evaling_lit" => Kind::ReadEval,
        "tagged_or_ctor_lit" => Kind::Tagged,
        "meta_lit" | "old_meta_lit" => Kind::Meta,
        "comment" => Kind::Comment,
        "dis_expr" => Kind::Discard,
        "ERROR" => Kind::Error,
        _ => return None,
    })
}
