//! Cuts a client's bytes into JSON-RPC messages, and words the error for each line that is not one.
//!
//! MCP libraries skip what they cannot parse, which leaves the client waiting. Whatever passes here can be answered
//! by its id. No I/O: the caller pushes bytes and writes the refusals.

mod lines;
mod message;
mod salvage;
#[cfg(test)]
mod tests;

pub use lines::{Lines, MAX_LINE, TooLong};
pub use message::{Id, Message, code, error_line, json_line};
pub use salvage::request_id;

/// What became of one line.
#[derive(Debug, PartialEq)]
pub enum Screened {
    /// A well-formed message, to pass on.
    Good(Message),
    /// A JSON-RPC error, with its newline, to send back.
    Refused(Vec<u8>),
}

/// Screens one stream.
#[derive(Default)]
pub struct Screen(Lines);

impl Screen {
    /// Takes the next bytes of the stream, and returns the verdict on each line that they complete, bar blank ones.
    pub fn push(&mut self, bytes: &[u8]) -> Vec<Screened> {
        self.0.push(bytes).into_iter().map(judge).collect()
    }

    /// Call it when the stream ends, for a last line that has no newline.
    pub fn finish(&mut self) -> Option<Screened> {
        self.0.finish().map(judge)
    }
}

fn judge(line: Result<Vec<u8>, TooLong>) -> Screened {
    line.map_err(|error| error_line(error.id.as_ref(), code::INVALID_REQUEST, &error.to_string()))
        .and_then(Message::parse)
        .map_or_else(Screened::Refused, Screened::Good)
}
