//! What is sent to an nREPL server, and what comes back.

use crate::bencode::Value;

#[derive(Clone, Debug)]
pub struct Request(Vec<(String, Value)>);

impl Request {
    pub fn new(op: &str) -> Self {
        Self(Vec::with_capacity(12)).with("op", op)
    }

    pub fn eval(code: impl Into<Value>) -> Self {
        Self::new("eval").with("code", code)
    }

    pub fn with(mut self, key: &str, value: impl Into<Value>) -> Self {
        self.0.push((key.to_owned(), value.into()));
        self
    }

    pub fn with_some(self, key: &str, value: Option<impl Into<Value>>) -> Self {
        value.into_iter().fold(self, |request, value| request.with(key, value))
    }

    pub(crate) fn encode(mut self) -> Vec<u8> {
        let mut bytes = Vec::with_capacity(512);
        self.0.sort_by(|a, b| a.0.cmp(&b.0));
        Value::Dictionary(self.0).encode(&mut bytes);
        bytes
    }
}

#[derive(Clone, Debug)]
pub struct Reply(pub Value);

impl Reply {
    pub fn text(&self, key: &str) -> Option<&str> {
        self.0.get(key)?.text()
    }

    pub fn statuses(&self) -> impl Iterator<Item = &str> {
        self.0.get("status").map_or(&[][..], Value::items).iter().filter_map(Value::text)
    }

    pub fn has(&self, status: &str) -> bool {
        self.statuses().any(|other| other == status)
    }
}
