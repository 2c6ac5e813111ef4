//! Code that was cut off, as against code with a bracket miscounted. Closing `(defn f [x]` would lose the body.

use super::name::is_definer;
use pillion_repair::{Edit, Repair};
use pillion_syntax::form::{Form, Kind, Tree};
use pillion_syntax::lexer::{self, Kind as Token};

/// Heads that take one form before their body, which is a vector of names or a test.
const LEADING: &str = "binding case cond doseq dotimes fn for if if-let if-not if-some let letfn loop testing when \
    when-let when-not when-some while with-open with-redefs";

/// Whether the brackets that `repair` adds at the end of `given` close a form that had more to come.
pub(crate) fn is_truncated(given: &str, repair: &Repair) -> bool {
    let Some(last) = lexer::tokens(given).filter(|token| token.kind != Token::Comment).last() else { return false };
    let added = repair.changes.iter().filter(|it| it.offset >= last.end && matches!(it.edit, Edit::Insert(_))).count();
    if added == 0 {
        return false;
    }
    // Whoever miscounts has at least begun to close.
    if !matches!(last.kind, Token::Close(_)) {
        return true;
    }
    let Ok(tree) = Tree::parse(&repair.text) else { return false };
    let ending = std::iter::successors(tree.forms().last(), |form| form.children().last());
    let closed = ending
        .filter(|form| form.text().ends_with([')', ']', '}']) && form.bare_text().starts_with(['(', '[', '{', '#']));
    closed.take(added).any(lacks_body)
}

fn lacks_body(form: Form) -> bool {
    let parts = Vec::from_iter(form.children());
    let ends_with_only_vector = || parts.iter().position(|part| part.kind() == Kind::Vector) == Some(parts.len() - 1);
    match form.head().map(|head| head.name) {
        _ if form.kind() != Kind::List => false,
        Some("def" | "defonce" | "defrecord" | "deftype" | "defprotocol") => false,
        Some(head) if is_definer(head) || head == "fn" => ends_with_only_vector(),
        Some(head) => parts.len() <= 2 && LEADING.split(' ').any(|known| known == head),
        // One of several arities.
        None => parts.len() == 1 && ends_with_only_vector(),
    }
}
