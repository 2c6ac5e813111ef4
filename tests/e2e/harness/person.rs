//! A person's own session at a REPL, as their editor holds it.

use pillion_nrepl::bencode::{Decoder, Value};
use std::io::{Read, Write};
use std::net::TcpStream;

pub struct Person {
    socket: TcpStream,
    decoder: Decoder,
    session: String,
}

impl Person {
    pub fn at(port: u16) -> Self {
        let socket = TcpStream::connect(("127.0.0.1", port)).unwrap();
        socket.set_read_timeout(Some(2 * super::PATIENCE)).unwrap();
        let mut person = Self { socket, decoder: Decoder::default(), session: String::new() };
        let replies = person.ask("2:op5:clone");
        let id = replies.iter().find_map(|reply| reply.get("new-session")?.text()).unwrap();
        person.session = format!("7:session{}:{id}", id.len());
        person
    }

    fn ask(&mut self, fields: &str) -> Vec<Value> {
        self.socket.write_all(format!("d2:id1:1{fields}{}e", self.session).as_bytes()).unwrap();
        let (mut replies, mut buffer) = (Vec::<Value>::new(), [0; 16384]);
        let is_done =
            |reply: &Value| reply.get("status").is_some_and(|it| it.items().iter().any(|it| it.text() == Some("done")));
        while !replies.iter().any(is_done) {
            let length = self.socket.read(&mut buffer).unwrap();
            assert_ne!(length, 0, "the REPL hung up");
            let mut input = &buffer[..length];
            replies.extend(std::iter::from_fn(|| self.decoder.next(&mut input).unwrap()));
        }
        replies
    }

    /// The last value, as printed.
    #[track_caller]
    pub fn value(&mut self, code: &str) -> String {
        let replies = self.ask(&format!("4:code{}:{code}2:op4:eval", code.len()));
        let value = replies.iter().rev().find_map(|reply| reply.get("value")?.text());
        value.unwrap_or_else(|| panic!("no value in {replies:?}")).to_owned()
    }
}
