//! An nREPL client. It knows nothing of MCP, workspaces or what is evaluated.

pub mod bencode;
mod connection;
mod dialect;
mod message;
mod session;
mod writer;

pub use connection::{Address, Connection, Exchange, Stray};
pub use dialect::{Description, Dialect};
pub use message::{Reply, Request};
pub use session::{Session, sessions_closed};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("nothing accepts connections there ({0})")]
    Connect(std::io::Error),
    #[error("the connection closed")]
    Closed,
    #[error("what it sends is not nREPL ({0})")]
    Garbage(#[from] bencode::Error),
    #[error("its answer to `{0}` is not nREPL's")]
    Unexpected(&'static str),
}
