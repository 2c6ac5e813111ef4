//! MCP, through rmcp. Nothing outside this module knows rmcp's types.

pub mod client;
mod handler;
pub mod http;
mod identity;
mod resources;
mod stream;

pub use resources::templates as resource_templates;
pub use stream::{serve, serve_stdio};
