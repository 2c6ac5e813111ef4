//! The people's way in: an owner-only local socket that alone can change the mode or stop the server.
//! docs/control-protocol.md describes what it carries.

mod connection;
mod diagnostics;
mod hub;
mod link;
pub mod protocol;
mod socket;
mod start;

pub use hub::Hub;
pub use link::Link;
pub use socket::{Listener, Stream, remove_if_dead};
pub use start::{Attached, Started, attach, crash_words, look_on};
