//! Runs tree-sitter and copies its tree, without recursion, into a flat vector that is cheap to walk.

use std::cell::RefCell;
use std::sync::LazyLock;

use tree_sitter::{Language, Parser};

use super::plain::Plain;
use super::{Kind, Node, Role, Tree};
use crate::reader::{self, FaultKind};

/// The deepest nesting that a tree may have. Each bracket and each prefix such as `'` or `^` is one level.
pub const MAX_DEPTH: usize = 400;

/// In bytes. Other text that does not parse becomes one [`Kind::Error`] with nothing in it.
const LONGEST_RECOVERY: usize = 12 * 1024;

/// Why a text has no tree. Text that merely does not read still has one; see [`Tree::error`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ParseError {
    #[error("forms are nested more than {MAX_DEPTH} deep")]
    TooDeep { offset: usize },
    #[error("the text is larger than 2 GiB")]
    TooLarge,
}

impl ParseError {
    /// Where the limit was passed.
    pub fn offset(self) -> usize {
        match self {
            ParseError::TooDeep { offset } => offset,
            ParseError::TooLarge => 0,
        }
    }
}

static LANGUAGE: LazyLock<Language> = LazyLock::new(|| tree_sitter_clojure_orchard::LANGUAGE.into());

/// The kind for each of the grammar's symbols; nothing for punctuation and the parts of names.
static KINDS: LazyLock<Vec<Option<Kind>>> = LazyLock::new(|| {
    (0..LANGUAGE.node_kind_count() as u16).map(|id| LANGUAGE.node_kind_for_id(id).and_then(kind_named)).collect()
});

fn kind_named(name: &str) -> Option<Kind> {
    Some(match name {
        "list_lit" => Kind::List,
        "vec_lit" => Kind::Vector,
        "map_lit" => Kind::Map,
        "set_lit" => Kind::Set,
        "anon_fn_lit" => Kind::Fn,
        "ns_map_lit" => Kind::NamespacedMap,
        "read_cond_lit" => Kind::Conditional,
        "splicing_read_cond_lit" => Kind::SplicingConditional,
        "sym_lit" => Kind::Symbol,
        "kwd_lit" => Kind::Keyword,
        "str_lit" => Kind::String,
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
        "tagged_or_ctor_lit" => Kind::Tagged,
        "meta_lit" | "old_meta_lit" => Kind::Meta,
        "comment" => Kind::Comment,
        "dis_expr" => Kind::Discard,
        _ => return None,
    })
}

fn run_parser(text: &[u8]) -> tree_sitter::Tree {
    thread_local! {
        static PARSER: RefCell<Parser> = RefCell::new({
            let mut parser = Parser::new();
            parser.set_language(&LANGUAGE).expect("the grammar is built for this tree-sitter");
            parser
        });
    }
    PARSER.with_borrow_mut(|parser| parser.parse(text, None)).expect("the parser has a language and no deadline")
}

/// Where a piece has a fault that tree-sitter would have to recover from.
fn structural_fault(piece: &str) -> Option<usize> {
    use FaultKind::*;
    let faults = reader::faults(piece);
    let is_literal = |kind: &_| matches!(kind, BadNumber(_) | BadCharacter(_) | BadEscape(_) | BadSymbol(_));
    let is_content = |kind: &_| matches!(kind, OddMap | DuplicateKey(_) | DuplicateElement(_) | NestedFunction);
    faults.iter().find(|fault| !is_literal(&fault.kind) && !is_content(&fault.kind)).map(|fault| fault.offset)
}

/// Runs tree-sitter alone, as the baseline for benchmarks. Says whether the text parsed.
pub fn parse_and_discard(text: &str) -> bool {
    !run_parser(text.as_bytes()).root_node().has_error()
}

impl<'t> Tree<'t> {
    /// Parses `text`, which may start with a byte order mark. Spans are offsets into `text` as given.
    pub fn parse(text: &'t str) -> Result<Self, ParseError> {
        let end = i32::try_from(text.len()).map_err(|_| ParseError::TooLarge)? as u32;
        let plain = Plain::of(text)?;
        let root = Node { kind: Kind::Root, role: Role::Child, start: 0, bare_start: 0, end, parent: 0, after: 0 };
        let mut nodes = Vec::with_capacity(text.len() / 8 + 1);
        nodes.push(root);
        let mut builder = Builder { tree: Tree { text, nodes, error: None }, open: Vec::new() };
        for (offset, piece) in plain.pieces() {
            builder.open.push(Open::at(0));
            // Recovery takes time with the square of the faults and stack with their number, so it gets one short piece.
            let may_recover = piece.len() <= LONGEST_RECOVERY && builder.tree.error.is_none();
            match (!may_recover).then(|| structural_fault(&text[offset..offset + piece.len()])).flatten() {
                None => builder.copy(&run_parser(piece), offset)?,
                Some(error) => {
                    builder.tree.error.get_or_insert(offset + error);
                    builder.add(Kind::Error, offset, offset + piece.len());
                    builder.close();
                }
            }
        }
        if builder.tree.error.is_some() {
            builder.tree.align();
        }
        Ok(builder.tree)
    }

    /// Recovery from an error may cut the plain spelling in the middle of what is one character in the text.
    pub(super) fn align(&mut self) {
        self.error = self.error.map(|offset| self.text.floor_char_boundary(offset));
        for offset in self.nodes.iter_mut().flat_map(|node| [&mut node.start, &mut node.bare_start, &mut node.end]) {
            *offset = self.text.floor_char_boundary(*offset as usize) as u32;
        }
    }
}

/// A node whose children are being copied.
struct Open {
    index: u32,
    in_metadata: bool,
    has_tag: bool,
}

impl Open {
    fn at(index: u32) -> Self {
        Open { index, in_metadata: false, has_tag: false }
    }
}

struct Builder<'t> {
    tree: Tree<'t>,
    open: Vec<Open>,
}

impl Builder<'_> {
    /// Adds the forms of a piece that starts at `offset` to the root.
    fn copy(&mut self, parsed: &tree_sitter::Tree, offset: usize) -> Result<(), ParseError> {
        let kinds = KINDS.as_slice();
        let root = parsed.root_node();
        let broken = root.has_error();
        let mut cursor = parsed.walk();
        let mut more = cursor.goto_first_child();
        while more {
            let node = cursor.node();
            let start = offset + node.start_byte();
            let kind = match kinds.get(usize::from(node.kind_id())) {
                Some(&kind) => kind,
                None => Some(Kind::Error),
            };
            if broken && self.tree.error.is_none() && is_fault(node, kind) {
                self.tree.error = Some(start);
            }
            self.end_metadata(start, kind);
            if let Some(kind) = kind.filter(|_| !(broken && node.is_missing()))
                && let Some(index) = self.add(kind, start, offset + node.end_byte())
                && cursor.goto_first_child()
            {
                if self.open.len() > MAX_DEPTH {
                    return Err(ParseError::TooDeep { offset: start });
                }
                self.open.push(Open::at(index));
                continue;
            }
            while more && !cursor.goto_next_sibling() {
                self.close();
                more = cursor.goto_parent() && !self.open.is_empty();
            }
        }
        self.close();
        if broken {
            self.tree.error.get_or_insert(offset + root.start_byte());
        }
        Ok(())
    }

    /// Notes where a form proper starts, at the first thing in it that follows its metadata.
    fn end_metadata(&mut self, start: usize, kind: Option<Kind>) {
        let Some(open) = self.open.last_mut() else { return };
        match kind {
            Some(Kind::Meta) => open.in_metadata = open.index != 0,
            Some(Kind::Comment | Kind::Discard) => {}
            _ if open.in_metadata => {
                open.in_metadata = false;
                self.tree.nodes[open.index as usize].bare_start = start as u32;
            }
            _ => {}
        }
    }

    /// Adds a node, and gives its index if there may be forms inside it.
    fn add(&mut self, kind: Kind, start: usize, mut end: usize) -> Option<u32> {
        let Tree { text, nodes, .. } = &mut self.tree;
        let open = self.open.last_mut()?;
        let source = text.get(start..end).unwrap_or_default();
        let kind = match kind {
            Kind::String if source.starts_with('\\') => Kind::Char,
            _ => kind,
        };
        if kind == Kind::Comment {
            end = start + source.trim_end_matches(['\r', '\n']).len();
        }
        let role = match kind {
            Kind::Meta => Role::Meta,
            Kind::Comment | Kind::Discard => Role::Trivia,
            _ if !open.has_tag && matches!(nodes[open.index as usize].kind, Kind::Tagged | Kind::NamespacedMap) => {
                open.has_tag = true;
                Role::Tag
            }
            _ => Role::Child,
        };
        let (index, start) = (nodes.len() as u32, start as u32);
        nodes.push(Node {
            kind,
            role,
            start,
            bare_start: start,
            end: end as u32,
            parent: open.index,
            after: index + 1,
        });
        let has_metadata = source.starts_with(['^', '#']);
        (!is_token(kind) || (kind == Kind::Symbol && has_metadata)).then_some(index)
    }

    fn close(&mut self) {
        if let Some(open) = self.open.pop() {
            let after = self.tree.nodes.len() as u32;
            let node = &mut self.tree.nodes[open.index as usize];
            node.after = after;
            // The grammar got `#'` for `#=`, after which it would not take every form.
            if node.kind == Kind::Var && self.tree.text.as_bytes().get(node.bare_start as usize + 1) == Some(&b'=') {
                node.kind = Kind::ReadEval;
            }
        }
    }
}

fn is_token(kind: Kind) -> bool {
    use Kind::*;
    matches!(kind, Symbol | Keyword | Number | Nil | Bool | Char | String | Regex | Comment)
}

/// Tokens are not looked into, so a fault inside one counts as its own.
fn is_fault(node: tree_sitter::Node, kind: Option<Kind>) -> bool {
    node.is_error() || node.is_missing() || (kind.is_some_and(is_token) && node.has_error())
}
