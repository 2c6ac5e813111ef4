//! MCP, through rmcp. Nothing outside this module knows rmcp's types.

mod handler;
mod resources;
mod stream;

pub use stream::{serve, serve_stdio};
