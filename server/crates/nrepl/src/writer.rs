//! The sending half of a connection.
//!
//! A server with Nagle's algorithm on holds `done` back until `value` is acknowledged, which a system puts off for 40 ms
//! or more unless it has something to send. A nudge gives it something: the next byte of the next request, which for
//! that purpose starts with a field that means nothing. Unlike a socket option, that passes through a port forwarder.

use std::io;
use tokio::io::AsyncWriteExt;
use tokio::net::tcp::OwnedWriteHalf;

/// The start of a request that was begun by a nudge. Its length bounds the nudges between two requests.
const PADDING: &[u8] = b"d1:_60:............................................................";

pub(crate) struct Writer {
    socket: OwnedWriteHalf,
    pub nudges: bool,
    /// How much of the padding has been sent.
    padded: usize,
}

impl Writer {
    pub fn new(socket: OwnedWriteHalf) -> Self {
        Self { socket, nudges: false, padded: 0 }
    }

    pub fn nudge(&mut self) {
        if self.nudges && self.padded < PADDING.len() {
            self.padded += self.socket.try_write(&PADDING[self.padded..=self.padded]).unwrap_or(0);
        }
    }

    /// What is left to send of `request`, which is a dictionary.
    fn rest_of(&mut self, request: Vec<u8>) -> Vec<u8> {
        match std::mem::take(&mut self.padded) {
            0 => request,
            padded => [&PADDING[padded..], &request[1..]].concat(),
        }
    }

    pub async fn send(&mut self, request: Vec<u8>) -> io::Result<()> {
        let rest = self.rest_of(request);
        self.socket.write_all(&rest).await
    }

    pub fn send_now(&mut self, request: Vec<u8>) -> io::Result<usize> {
        let rest = self.rest_of(request);
        self.socket.try_write(&rest)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::bencode::Decoder;
    use crate::{Address, Connection, Reply, Request};
    use std::io::{Read, Write};
    use std::net::TcpListener;
    use std::sync::Arc;

    /// The server sends a reply only after a byte has come for the one before, for as long as the padding lasts.
    #[tokio::test]
    async fn nudges_release_replies_and_leave_requests_whole() {
        const REPLIES: [usize; 5] = [1, 0, 5, PADDING.len() + 9, 2];
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let address = Address { host: "127.0.0.1".to_owned(), port: listener.local_addr().unwrap().port() };
        let server = std::thread::spawn(move || {
            let (mut socket, mut decoder) = (listener.accept().unwrap().0, Decoder::default());
            let mut source = socket.try_clone().unwrap();
            source.set_read_timeout(Some(std::time::Duration::from_secs(120))).unwrap();
            let mut take_byte = || {
                let mut byte = [0];
                source.read_exact(&mut byte).unwrap();
                decoder.next(&mut &byte[..]).unwrap().map(Reply)
            };
            for replies in REPLIES {
                let request = std::iter::repeat_with(&mut take_byte).flatten().next().unwrap();
                assert_eq!(request.text("code"), Some(replies.to_string().as_str()));
                let id = request.text("id").unwrap();
                for sent in 0..replies {
                    socket.write_all(format!("d2:id{}:{id}3:out1:xe", id.len()).as_bytes()).unwrap();
                    assert!(sent >= PADDING.len() || take_byte().is_none());
                }
                socket.write_all(format!("d2:id{}:{id}6:statusl4:doneee", id.len()).as_bytes()).unwrap();
            }
        });
        let connection = Connection::open(&address, Arc::new(drop)).await.unwrap();
        connection.nudge_from_now_on().await;
        for replies in REPLIES {
            connection.ask(Request::eval(replies.to_string()), "out").await.unwrap();
        }
        server.join().unwrap();
    }
}
