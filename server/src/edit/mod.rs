//! Not built yet.

mod unsaved;

pub use unsaved::Unsaved;

#[derive(Default)]
pub struct Edits {
    pub unsaved: Unsaved,
}
