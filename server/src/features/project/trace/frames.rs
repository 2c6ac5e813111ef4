//! Finds the frames of a trace that are the project's own, and shows each with its line of source.

use super::{Frame, Thrown, pattern};
use crate::index::{Snapshot, SourceFile};
use crate::text::{head, shorten};
use pillion_analysis::outline::Definition;
use pillion_syntax::position::Lines;
use regex_lite::Regex;
use std::collections::HashSet;
use std::sync::LazyLock;

const MOST_FRAMES: usize = 10;

const MUNGED: [(&str, &str); 13] = [
    ("_QMARK_", "?"),
    ("_BANG_", "!"),
    ("_STAR_", "*"),
    ("_PLUS_", "+"),
    ("_GT_", ">"),
    ("_LT_", "<"),
    ("_EQ_", "="),
    ("_SLASH_", "/"),
    ("_SINGLEQUOTE_", "'"),
    ("_AMPERSAND_", "&"),
    ("_PERCENT_", "%"),
    ("_COLON_", ":"),
    ("_SHARP_", "#"),
];

fn demunge(name: &str) -> String {
    MUNGED.iter().fold(name.to_owned(), |name, (munged, plain)| name.replace(munged, plain)).replace('_', "-")
}

/// `chain` goes from the root cause outwards.
pub(super) fn describe(snapshot: &Snapshot, chain: &[&Thrown]) -> Vec<String> {
    let named = Vec::from_iter(chain.iter().flat_map(|thrown| places_in(&thrown.message)));
    let stacks = chain.iter().flat_map(|thrown| {
        // One call is two frames: invokeStatic with its line, then invoke with the definition's.
        let calls = thrown.frames.chunk_by(|first, next| {
            first.code == next.code
                && next.method != "invokeStatic"
                && !first.code.rsplit('.').next().is_some_and(is_type)
        });
        calls.map(|call| &call[0])
    });
    // The compiler wraps an error to say where it was, which matters more than who asked it to compile.
    let mut seen = HashSet::new();
    let distinct = named.iter().chain(stacks).filter(|frame| seen.insert((&frame.code, &frame.file, frame.line)));
    let mut places = HashSet::new();
    let own = distinct.filter_map(|frame| Some((frame, file_of(snapshot, frame)?)));
    let mut own = own.filter(|(frame, file)| places.insert((&file.label, frame.line)));

    let shown = Vec::from_iter(own.by_ref().take(MOST_FRAMES).map(|(frame, file)| show(frame, file)));
    let more = Some(own.count()).filter(|more| *more > 0).map(|more| format!("  [cut: {more} more]"));
    if !shown.is_empty() {
        return ["In the project, innermost first:".to_owned()].into_iter().chain(shown).chain(more).collect();
    }
    let mut all = chain.iter().flat_map(|thrown| &thrown.frames);
    match all.clone().find(|frame| !frame.file.ends_with(".java")).or(all.next()) {
        Some(frame) => {
            let name = demunge(&frame.code.replace('$', "/"));
            vec![format!(
                "No frame is in the workspace's files. It was thrown in {name} ({}:{}).",
                frame.file, frame.line
            )]
        }
        None => Vec::new(),
    }
}

fn is_type(name: &str) -> bool {
    name.starts_with(char::is_uppercase) && !name.contains(['$', '/'])
}

/// "compiling at (a/b.clj:3:1)", "at a.b/c (b.clj:3)" and "while compiling a/b.clj:3:1".
fn places_in(message: &str) -> Option<Frame> {
    static PLACE: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"(?: at (?:(\S+) )?\(|compiling:\(|while [a-z ]+ )([^()\n]+\.clj[cs]?):(\d+)"));
    let found = message.contains(".clj").then(|| PLACE.captures(head(message, 4000)))??;
    let code = found.get(1).map_or("", |name| name.as_str()).to_owned();
    Some(Frame { code, method: String::new(), file: found[2].to_owned(), line: found[3].parse().ok()? })
}

/// The namespace and the names within it: the function, then those inside it.
fn names(frame: &Frame) -> (&str, Vec<String>) {
    let code = frame.code.trim_end_matches("__init");
    let (owner, inner) = code.split_once(['/', '$']).unwrap_or((code, ""));
    let (namespace, of_type) = match owner.rsplit_once('.') {
        Some((namespace, last)) if is_type(last) => (namespace, Some(last)),
        _ => (owner, None),
    };
    let method = Some(frame.method.as_str()).filter(|method| !method.starts_with("invoke") && *method != "doInvoke");
    let parts =
        of_type.into_iter().chain(inner.split(['/', '$'])).chain(method.filter(|_| code.len() == frame.code.len()));
    let is_eval = |name: &str| name.strip_prefix("eval").is_some_and(|id| id.parse::<u64>().is_ok());
    let without_id = |name: &str| {
        let name = if code.contains('/') { name.to_owned() } else { demunge(name) };
        name.rsplit_once("--")
            .filter(|(_, id)| id.parse::<u64>().is_ok())
            .map_or(name.as_str(), |(name, _)| name)
            .to_owned()
    };
    (namespace, parts.filter(|name| !name.is_empty() && !is_eval(name)).map(without_id).collect())
}

fn file_of<'s>(snapshot: &'s Snapshot, frame: &Frame) -> Option<&'s SourceFile> {
    if frame.line == 0 || !frame.file.contains(".clj") {
        return None;
    }
    let path = format!("/{}", frame.file.replace('\\', "/"));
    let fits = |file: &&SourceFile| {
        let label = format!("/{}", file.label);
        label.ends_with(&path) || path.ends_with(&label)
    };
    if frame.code.is_empty() {
        let name = path.rsplit('/').next()?;
        let mut all = snapshot.files().map(|file| &**file).filter(|file| file.label.ends_with(name)).filter(fits);
        return all.next().filter(|_| all.next().is_none());
    }
    let namespace = names(frame).0;
    let candidates = snapshot.files_of(&demunge(namespace)).iter().chain(snapshot.files_of(namespace));
    candidates.map(|file| &**file).find(fits)
}

fn show(frame: &Frame, file: &SourceFile) -> String {
    let text = file.text().unwrap_or_default();
    let lines = Lines::new(&text);
    let holds_line =
        |found: &&Definition| (found.line..=lines.line(found.span.end.min(text.len()))).contains(&frame.line);
    let definitions = || file.outline.definitions.iter().filter(|found| !found.in_comment && !found.kind.is_derived());

    let mut inner = names(frame).1;
    let enclosing = definitions().find(holds_line);
    let named = inner.first().and_then(|name| definitions().rfind(|found| found.name == *name));
    let moved = named.filter(|named| enclosing.is_none_or(|enclosing| enclosing.name != named.name));
    // The functions of deftest and defmethod have no name of their own.
    if let Some(enclosing) = enclosing.filter(|_| inner.first().is_none_or(|name| name == "fn")) {
        let dispatch = enclosing.dispatch.as_ref().map(|value| format!(" {value}")).unwrap_or_default();
        inner = vec![format!("{}{dispatch}", enclosing.name)];
    }
    let namespace = file.outline.namespace().map_or("user", |namespace| &namespace.name);
    let name = Vec::from_iter([namespace].into_iter().chain(inner.iter().map(String::as_str))).join("/");
    let source = match (moved, lines.text(frame.line)) {
        (Some(moved), _) => {
            format!("The file has changed since it was loaded: {} is now at line {}.", moved.name, moved.line)
        }
        (None, Some(line)) => shorten(line.trim_start_matches('\u{feff}').trim(), 200),
        (None, None) => "The file has changed since it was loaded: it has no such line.".to_owned(),
    };
    format!("  {name} ({}:{})\n    {source}", file.label, frame.line)
}
