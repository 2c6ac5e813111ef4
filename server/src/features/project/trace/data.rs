//! Reads an exception that was printed as data: `#error {...}`, `Throwable->map`, or clojure.main's report file.
//!
//! Pasted maps are often cut short and hold objects that do not read, so this goes by tokens.

use super::{Frame, Thrown};
use pillion_syntax::form::{Form, Tree};
use pillion_syntax::lexer::{Kind, tokens};

/// From the outermost exception to the root cause.
pub(super) fn chain(text: &str) -> Option<Vec<Thrown>> {
    let mut chain = Vec::from_iter(items_after(text, ":via").into_iter().filter_map(thrown));
    let trace = Vec::from_iter(items_after(text, ":trace").into_iter().filter_map(frame));
    let root = chain.last_mut()?;
    if !trace.is_empty() {
        root.frames = trace;
    }
    Some(chain)
}

/// The whole collections in the first vector of collections that follows `key`.
fn items_after<'t>(text: &'t str, key: &str) -> Vec<&'t str> {
    let items_in = |vector: &'t str| {
        let (mut items, mut depth, mut start) = (Vec::new(), 0, 0);
        for token in tokens(vector) {
            match (token.kind, depth) {
                (Kind::Open(_), 1) => (start, depth) = (token.start, 2),
                (Kind::Open(_), _) => depth += 1,
                (Kind::Close(_), 2) => {
                    items.push(&vector[start..token.end]);
                    depth = 1;
                }
                (_, 0 | 1) => break,
                (Kind::Close(_), _) => depth -= 1,
                _ => {}
            }
        }
        items
    };
    // Spec's problems have a :via too, of keywords.
    let vectors = text.match_indices(key).map(|(at, _)| text[at + key.len()..].trim_start());
    vectors.filter(|rest| rest.starts_with('[')).map(items_in).find(|items| !items.is_empty()).unwrap_or_default()
}

fn thrown(text: &str) -> Option<Thrown> {
    let tree = Tree::parse(text).ok()?;
    let map = tree.forms().next()?;
    let message = map.get(":message").and_then(Form::string).unwrap_or_default();
    // The compiler's data only repeats its message.
    let data = map.get(":data").map(Form::compact).filter(|data| !data.contains(":clojure.error")).unwrap_or_default();
    Some(Thrown {
        class: map.get(":type")?.text().to_owned(),
        message: format!("{message} {data}"),
        frames: Vec::from_iter(map.get(":at").and_then(|at| frame(at.text()))),
    })
}

/// `[class method "file" line]`
fn frame(text: &str) -> Option<Frame> {
    let mut parts = tokens(text).skip(1).map(|token| token.text(text));
    let (code, method) = (parts.next()?.to_owned(), parts.next()?.to_owned());
    Some(Frame {
        code,
        method,
        file: parts.next()?.trim_matches('"').to_owned(),
        line: parts.next()?.parse().unwrap_or(0),
    })
}
