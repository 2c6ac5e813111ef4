//! The relay between an MCP client's stdio and a workspace's server, and what the two programs share: how the server
//! is found, how each proves itself to the other, and how a client's bytes are cut into messages.

pub mod framing;
pub mod proof;
pub mod rendezvous;
