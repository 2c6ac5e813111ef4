//! Which agent a request is from.

use crate::text::head;
use crate::workspace::agents::{Agent, Agents, Seat};
use std::sync::{Arc, OnceLock};

/// How much of a client's name tells it from others.
const NAME_LIMIT: usize = 256;

pub trait Identity: Send + Sync + 'static {
    /// The client has made the handshake of the revisions before 2026-07-28.
    fn greet(&self, agents: &Agents, name: &str);

    /// `name` gives the client's name, which since 2026-07-28 comes with each request.
    fn agent(&self, agents: &Agents, name: impl FnOnce() -> Option<String>) -> Arc<Agent>;
}

/// A stream has one agent for its life.
impl Identity for Arc<Agent> {
    fn greet(&self, _: &Agents, name: &str) {
        self.introduce(name);
    }

    fn agent(&self, _: &Agents, name: impl FnOnce() -> Option<String>) -> Arc<Agent> {
        if !self.is_named() {
            self.introduce(&name().unwrap_or_default());
        }
        self.clone()
    }
}

/// Over HTTP a handshake opens a session, which is an agent of its own. A request without one goes by its client's name.
#[derive(Default)]
pub struct Visitor(OnceLock<Seat>);

impl Identity for Visitor {
    fn greet(&self, agents: &Agents, name: &str) {
        self.0.get_or_init(|| agents.join(Some(name)));
    }

    fn agent(&self, agents: &Agents, name: impl FnOnce() -> Option<String>) -> Arc<Agent> {
        match self.0.get() {
            Some(Seat(agent)) => agent.clone(),
            None => agents.by_name(head(&name().unwrap_or_default(), NAME_LIMIT)),
        }
    }
}
