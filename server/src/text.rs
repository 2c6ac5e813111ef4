//! Fitting text into an answer.

/// The most that a tool answers, in bytes.
pub const ANSWER_LIMIT: usize = 16 * 1024;

/// The longest start of `text` that has at most `limit` bytes.
pub fn head(text: &str, limit: usize) -> &str {
    &text[..text.floor_char_boundary(limit)]
}

/// The longest end of `text` that has at most `limit` bytes.
pub fn tail(text: &str, limit: usize) -> &str {
    &text[text.ceil_char_boundary(text.len().saturating_sub(limit))..]
}

/// `text`, or its first `limit` bytes and a mark.
pub fn shorten(text: &str, limit: usize) -> String {
    if text.len() <= limit { text.to_owned() } else { format!("{}...", head(text, limit)) }
}

/// "1 test", "2 tests".
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// A docstring without the indentation that its later lines share.
pub fn unindent(doc: &str) -> String {
    let indent = |line: &str| line.len() - line.trim_ascii_start().len();
    let shared = doc.lines().skip(1).filter(|line| !line.trim().is_empty()).map(indent).min().unwrap_or(0);
    Vec::from_iter(doc.lines().map(|line| line[indent(line).min(shared)..].trim_end())).join("\n").trim().into()
}

/// `text` without a terminal's escape sequences, be they raw or as Clojure prints them.
pub fn without_colours(text: &str) -> String {
    static CODES: std::sync::LazyLock<regex_lite::Regex> = std::sync::LazyLock::new(|| {
        regex_lite::Regex::new(r"(?:\x1b|\\u001[bB])\[[0-9;]*[A-Za-z]").expect("a valid pattern")
    });
    CODES.replace_all(text, "").into_owned()
}
