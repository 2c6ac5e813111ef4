//! A bare MCP client on a program's stdio. The official clients are driven from tests/node.

use super::Process;
use serde_json::{Value, json};
use std::process::Command;

#[derive(Debug)]
pub struct Answer {
    pub text: String,
    pub is_error: bool,
}

pub struct Client {
    pub process: Process,
    /// Notifications, and replies not yet asked for.
    pub inbox: Vec<Value>,
    last_id: u64,
}

impl Client {
    /// With no handshake.
    pub fn spawn(command: &mut Command) -> Self {
        Self { process: Process::spawn(command), inbox: Vec::new(), last_id: 0 }
    }

    pub fn connect(command: &mut Command) -> Self {
        let mut client = Self::spawn(command);
        let info = json!({"name": "tester", "version": "1"});
        let reply = client
            .request("initialize", json!({"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": info}));
        assert_eq!(reply["result"]["serverInfo"]["name"], "pillion", "{reply}");
        client.notify("notifications/initialized", json!({}));
        client
    }

    pub fn notify(&mut self, method: &str, params: Value) {
        self.process.send(&json!({"jsonrpc": "2.0", "method": method, "params": params}).to_string());
    }

    /// Sends a request without waiting, and gives its id.
    pub fn send(&mut self, method: &str, params: Value) -> u64 {
        self.last_id += 1;
        self.process
            .send(&json!({"jsonrpc": "2.0", "id": self.last_id, "method": method, "params": params}).to_string());
        self.last_id
    }

    /// Takes the first message that is `wanted`, waiting for it if need be.
    #[track_caller]
    pub fn receive(&mut self, wanted: impl Fn(&Value) -> bool) -> Value {
        loop {
            if let Some(found) = self.inbox.iter().position(&wanted) {
                return self.inbox.remove(found);
            }
            let line = self.process.next_line().expect("the program closed its stdout");
            self.inbox.push(serde_json::from_str(&line).expect("stdout carries protocol only"));
        }
    }

    #[track_caller]
    pub fn reply(&mut self, id: u64) -> Value {
        self.receive(|message| message["id"] == id && message.get("method").is_none())
    }

    #[track_caller]
    pub fn request(&mut self, method: &str, params: Value) -> Value {
        let id = self.send(method, params);
        self.reply(id)
    }

    pub fn tools(&mut self) -> Vec<Value> {
        self.request("tools/list", json!({}))["result"]["tools"].as_array().unwrap().clone()
    }

    /// Starts a tool call, asking for progress; `answer` waits for it.
    pub fn start(&mut self, tool: &str, input: Value) -> u64 {
        self.send("tools/call", json!({"name": tool, "arguments": input, "_meta": {"progressToken": self.last_id + 1}}))
    }

    #[track_caller]
    pub fn answer(&mut self, id: u64) -> Answer {
        let reply = self.reply(id);
        let Some(text) = reply["result"]["content"][0]["text"].as_str() else { panic!("not a tool's answer: {reply}") };
        Answer { text: text.to_owned(), is_error: reply["result"]["isError"] == true }
    }

    #[track_caller]
    pub fn call(&mut self, tool: &str, input: Value) -> Answer {
        let id = self.start(tool, input);
        self.answer(id)
    }

    /// The text of a call that must succeed.
    #[track_caller]
    pub fn ok(&mut self, tool: &str, input: Value) -> String {
        let answer = self.call(tool, input);
        assert!(!answer.is_error, "{tool} failed:\n{}", answer.text);
        answer.text
    }

    /// The text of a call that must fail.
    #[track_caller]
    pub fn err(&mut self, tool: &str, input: Value) -> String {
        let answer = self.call(tool, input);
        assert!(answer.is_error, "{tool} succeeded:\n{}", answer.text);
        answer.text
    }

    /// The message of the protocol error that a call of an unknown tool must get.
    #[track_caller]
    pub fn unknown(&mut self, tool: &str) -> String {
        let reply = self.request("tools/call", json!({"name": tool}));
        assert_eq!(reply["error"]["code"], -32602, "{reply}");
        reply["error"]["message"].as_str().unwrap().to_owned()
    }

    /// The last value of `code`, as printed.
    #[track_caller]
    pub fn value(&mut self, code: &str) -> String {
        let text = self.ok("eval", json!({"code": code, "timeout_ms": super::PATIENCE.as_millis() as u64 / 2}));
        let value = text.lines().rev().find_map(|line| line.strip_prefix("=> "));
        value.unwrap_or_else(|| panic!("no value in:\n{text}")).to_owned()
    }
}
