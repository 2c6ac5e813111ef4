//! REPLs in tmux that a person and several agents share. Knows nothing of MCP.
//!
//! A session is a tmux pane, piped to a log. To submit code, [`Session::send`] takes its turn, waits for an empty
//! prompt, writes the code and a small driver to a private folder, types the one line that loads the driver, and reads
//! the log from the opening marker to the closing one. All that differs between runtimes is in [`Runtime`].

mod error;
mod launch;
mod log;
mod output;
mod parcel;
mod private;
mod processes;
mod runtime;
mod screen;
mod script;
mod send;
mod session;
mod sessions;
mod tmux;
mod transcript;
mod turn;

pub use error::Error;
pub use parcel::Echo;
pub use runtime::Runtime;
pub use screen::State;
pub use send::{Answer, Ending, Submission};
pub use session::{Glance, Session};
pub use sessions::{Origin, Sessions};
