//! Reads an exception that was printed as text: by the JVM, the REPL, `pst`, clojure.test, CIDER or Pillion.

use super::{Frame, Thrown, pattern};
use crate::text::head;
use regex_lite::Regex;
use std::mem::{replace, take};
use std::sync::LazyLock;

/// More of a message than this is never shown.
const MESSAGE_LIMIT: usize = 4000;

/// From the outermost exception to the root cause. Of several traces, the first.
pub(super) fn chain(text: &str) -> Vec<Thrown> {
    let (mut chain, mut suppressed_at, mut cause_follows) = (Vec::<Thrown>::new(), None, false);
    for raw in text.lines().filter(|line| !line.trim().is_empty()) {
        let (line, indent) = (head(raw.trim(), MESSAGE_LIMIT), raw.len() - raw.trim_start().len());
        suppressed_at = suppressed_at.filter(|at| indent >= *at).or(line.starts_with("Suppressed: ").then_some(indent));
        // `eval` ends its answers with the namespace.
        if suppressed_at.is_some() || raw.starts_with("ns: ") {
            continue;
        }
        if line.starts_with("Full report at:") {
            break;
        }
        if let Some(frame) = frame(line) {
            if chain.is_empty() {
                chain.push(Thrown {
                    message: "(not in the trace, which starts at a frame)".into(),
                    ..Thrown::default()
                });
            }
            if let Some(thrown) = chain.last_mut() {
                thrown.frames.push(frame);
            }
            continue;
        }
        let cause = ["Caused by:", "Caused by ", "caused by "].iter().find_map(|mark| line.split_once(mark));
        let cause = cause.filter(|(before, _)| !before.contains(char::is_alphabetic)).map(|(_, rest)| rest.trim());
        let is_cause = replace(&mut cause_follows, cause == Some("")) || cause.is_some();
        let has_frames = chain.last().is_some_and(|thrown| !thrown.frames.is_empty());
        match (chain.last_mut(), summary(line).or_else(|| header(cause.unwrap_or(line), is_cause))) {
            (None, next) => chain.extend(next),
            (_, Some(next)) if is_cause => chain.push(next),
            (_, Some(next)) if has_frames && !next.class.is_empty() && !line.starts_with("at ") => break,
            // A log's own words may name an exception before the trace does.
            (Some(last), Some(next)) if !has_frames && line.starts_with(&next.class) && next.class.contains('.') => {
                match last.message.contains(" at (") {
                    true => chain.push(next),
                    false => *last = next,
                }
            }
            (Some(last), _) if !has_frames && last.message.len() < MESSAGE_LIMIT && cause.is_none() => {
                last.message = format!("{}\n{line}", last.message);
            }
            _ => {}
        }
    }
    // The REPL's summary says where, and the lines after it say what.
    if let Some(last) = chain.last_mut()
        && let Some((place, message)) = last.message.split_once('\n').filter(|(first, _)| summary(first).is_some())
    {
        let root = Thrown { class: take(&mut last.class), message: message.into(), frames: take(&mut last.frames) };
        last.message.truncate(place.len());
        chain.push(root);
    }
    chain
}

/// The REPL's first line. Its place is found later, with those in the compiler's messages.
fn summary(line: &str) -> Option<Thrown> {
    static SUMMARY: LazyLock<Regex> = LazyLock::new(|| {
        pattern(concat!(
            r#"^(?:Exception in thread ".*" |Caused by: )?"#,
            r"((?:(?:Execution|Syntax|Unexpected) error|Error (?:printing|reading))(?: \((\w+)\))?.* at .*\(.*)"
        ))
    });
    let found = line.contains("rror").then(|| SUMMARY.captures(line))??;
    let class = found.get(2).map_or("", |class| class.as_str());
    Some(Thrown { class: class.into(), message: found[1].replacen(&format!(" ({class})"), "", 1), frames: Vec::new() })
}

/// A class and its message. After "Caused by", any class will do; elsewhere it must be named like an exception.
fn header(line: &str, is_cause: bool) -> Option<Thrown> {
    static CLASS: LazyLock<Regex> = LazyLock::new(|| {
        pattern(concat!(
            r#"(?:^|[\s"])((?:[a-z][\w$]*\.)+(?:[A-Z][\w$]*)?(?:Exception|Error|Throwable|ExceptionInfo)"#,
            r"|^[A-Z][\w$]*(?:Exception|Error)|^ExceptionInfo)(?::\s*|\s+|$)"
        ))
    });
    let (class, message) = match ["Exception", "Error", "Throwable"].iter().any(|word| line.contains(word)) {
        _ if is_cause && !line.is_empty() => line.split_once([':', ' ']).unwrap_or((line, "")),
        true => CLASS.captures(line).and_then(|found| Some((found.get(1)?.as_str(), &line[found.get(0)?.end()..])))?,
        false => return None,
    };
    Some(Thrown { class: class.into(), message: message.trim().into(), frames: Vec::new() })
}

/// `at a.b$c.invoke(b.clj:1)`, `a.b/c (b.clj:1)`, or CIDER's `b.clj: 1 a.b/c`.
fn frame(line: &str) -> Option<Frame> {
    let is_file = |file: &str| {
        file.contains(".clj") || file.ends_with(".java") || file.starts_with("NO_SOURCE") || file == "REPL"
    };
    let (name, file, number) = match Vec::from_iter(line.split_whitespace().take(4))[..] {
        [file, number, name] if file.strip_suffix(':').is_some_and(is_file) => {
            (name, file.trim_end_matches(':'), number)
        }
        _ => {
            let after_mark = line.strip_prefix("at ").or_else(|| Some(line.split_once("\tat ")?.1));
            let (name, place) = after_mark.unwrap_or(line).split_once('(')?;
            let place = place.split_once(')')?.0;
            let (file, number) = place.rsplit_once(':').unwrap_or((place, ""));
            let name = name.trim_end();
            (!name.is_empty() && !name.contains(' ') && (after_mark.is_some() || is_file(file)))
                .then_some((name, file, number))?
        }
    };
    // In `java.base/java.lang.Thread.run` and `app//a.b$c.invoke`, the slash ends a module or a class loader.
    let jvm_name = name.rsplit('/').next().filter(|last| !name.contains('/') || last.contains('.'));
    let (code, method) = jvm_name.and_then(|name| name.rsplit_once('.')).unwrap_or((name, ""));
    Some(Frame { code: code.into(), method: method.into(), file: file.into(), line: number.parse().unwrap_or(0) })
}
