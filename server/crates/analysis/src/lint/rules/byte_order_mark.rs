//! A file that starts with a byte order mark, which Clojure reads as a symbol.

use super::{Found, Level};
use crate::model::Platform;

pub fn find(text: &str, platform: Platform) -> Option<Found> {
    let message = "the file starts with a byte order mark, which Clojure refuses".to_owned();
    let found =
        Found { fix: "save it as UTF-8 without one".into(), ..Found::new(0, Level::Error, "byte-order-mark", message) };
    (platform == Platform::Jvm && text.starts_with('\u{feff}')).then_some(found)
}
