//! What the relay remembers of its client's session, so that servers can come and go under it. No I/O.

use std::collections::{HashMap, HashSet};

use serde::Deserialize;
use serde_json::{Value, json};

use crate::framing::{Id, Message, json_line};
use crate::offline;

/// The id under which a new server is sent the client's `initialize`.
const REPLAY_ID: &str = "pillion-relay/initialize";

/// A server's notice to its relays, when another takes its place. It answers what it has been sent, and the relay then
/// hangs up and takes all later requests to the next.
pub const GIVING_WAY: &str = "notifications/pillion/giving-way";

const OUTCOME_UNKNOWN: &str = "The Pillion server stopped during this call, so its outcome is unknown: it may have run \
    in full, in part or not at all. It was not sent again. Check its effects before you repeat it.";

/// Whole lines to write.
#[derive(Default)]
pub struct Outbox {
    pub client: Vec<u8>,
    pub server: Vec<u8>,
}

struct Subscription {
    request: Vec<u8>,
    wants_tools: bool,
    is_acknowledged: bool,
}

#[derive(Default)]
pub struct Session {
    is_online: bool,
    /// The `params` of the client's `initialize`.
    initialize: Option<Value>,
    is_initialized: bool,
    subscriptions: HashMap<Id, Subscription>,
    /// Requests that the server has yet to answer. Their lines are gone, so they cannot be sent twice.
    in_flight: HashMap<Id, Message>,
    /// Requests of the present server that the client has yet to answer.
    asked: HashSet<Id>,
    /// From when the present server is to get no more requests: those that wait for the next.
    postponed: Option<Vec<Message>>,
}

/// As much of a server's message as routing needs.
#[derive(Deserialize)]
struct Route {
    id: Option<Id>,
    method: Option<String>,
    #[serde(default)]
    params: Value,
}

impl Session {
    pub fn is_online(&self) -> bool {
        self.is_online
    }

    pub fn is_idle(&self) -> bool {
        self.in_flight.is_empty() && self.postponed.as_ref().is_none_or(Vec::is_empty)
    }

    /// Sends the present server no more requests.
    pub fn leave(&mut self) {
        self.postponed.get_or_insert_default();
    }

    /// Whether it is time to hang up.
    pub fn has_left(&self) -> bool {
        self.postponed.is_some() && self.in_flight.is_empty()
    }

    /// The requests that waited for the last server to finish. Call it while there is none.
    pub fn resume(&mut self) -> Vec<Message> {
        self.postponed.take().unwrap_or_default()
    }

    /// Passes the message on, or with no server answers it; `trouble` then says why there is none.
    pub fn on_client(&mut self, mut message: Message, trouble: &str, out: &mut Outbox) {
        if let (Some(postponed), Some(_), Some(_)) = (&mut self.postponed, &message.method, &message.id) {
            return postponed.push(message);
        }
        match (message.method.as_deref(), &message.id) {
            (None, id) if !id.as_ref().is_some_and(|id| self.asked.remove(id)) => return,
            (Some("initialize"), Some(_)) => self.initialize = Some(message.body.clone()),
            (Some("notifications/initialized"), None) => self.is_initialized = true,
            (Some("notifications/cancelled"), None) => {
                if let Ok(id) = Id::deserialize(&message.body["requestId"]) {
                    self.in_flight.remove(&id);
                    self.subscriptions.remove(&id);
                    self.postponed.iter_mut().for_each(|all| all.retain(|request| request.id.as_ref() != Some(&id)));
                }
            }
            (Some("subscriptions/listen"), Some(id)) => return self.subscribe(id.clone(), &message, out),
            _ => {}
        }
        if self.is_online {
            out.server.extend(std::mem::take(&mut message.line));
        }
        match message.id.clone().filter(|_| message.method.is_some()) {
            Some(id) if self.is_online => drop(self.in_flight.insert(id, message)),
            Some(id) => out.client.extend(offline::answer(&id, &message, trouble)),
            None => {}
        }
    }

    fn subscribe(&mut self, id: Id, request: &Message, out: &mut Outbox) {
        let wants_tools = request.body["notifications"]["toolsListChanged"] == true;
        if self.is_online {
            out.server.extend(&request.line);
        } else {
            out.client.extend(offline::acknowledgement(&id, wants_tools));
        }
        let subscription =
            Subscription { request: request.line.clone(), wants_tools, is_acknowledged: !self.is_online };
        self.subscriptions.insert(id, subscription);
    }

    /// Whether the client is to see this line of the server's.
    pub fn on_server(&mut self, line: &[u8]) -> bool {
        let Ok(Route { id, method, params }) = serde_json::from_slice(line) else { return false };
        let subscription = |id: &Value| Id::deserialize(id).ok();
        match (method.as_deref(), id) {
            (None, Some(Id::Text(id))) if id == REPLAY_ID => false,
            (Some(GIVING_WAY), None) => {
                self.leave();
                false
            }
            // A server ends its subscriptions as it stops, but the client's go on with the next one.
            (None, Some(id)) if self.subscriptions.get(&id).is_some_and(|known| known.is_acknowledged) => false,
            (Some("notifications/cancelled"), None) => {
                !subscription(&params["requestId"]).is_some_and(|id| self.subscriptions.contains_key(&id))
            }
            (Some(offline::ACKNOWLEDGED), None) => subscription(&params["_meta"][offline::SUBSCRIPTION_ID])
                .and_then(|id| self.subscriptions.get_mut(&id))
                .is_some_and(|known| !std::mem::replace(&mut known.is_acknowledged, true)),
            (None, Some(id)) => {
                self.in_flight.remove(&id);
                self.subscriptions.remove(&id);
                true
            }
            (Some(_), Some(id)) => {
                self.asked.insert(id);
                true
            }
            (_, None) => true,
        }
    }

    /// Brings a new server up to date, and tells the client that its tools may differ from those it was told of.
    pub fn on_connect(&mut self, out: &mut Outbox) {
        self.is_online = true;
        if let Some(params) = &self.initialize {
            let replay = json!({"jsonrpc": "2.0", "id": REPLAY_ID, "method": "initialize", "params": params});
            out.server.extend(json_line(&replay));
            if self.is_initialized {
                out.server.extend(json_line(&json!({"jsonrpc": "2.0", "method": "notifications/initialized"})));
                out.client.extend(offline::tools_changed(None));
            }
        }
        for (id, subscription) in &self.subscriptions {
            out.server.extend(&subscription.request);
            if subscription.wants_tools {
                out.client.extend(offline::tools_changed(Some(id)));
            }
        }
    }

    /// Answers all that the lost server did not.
    pub fn on_disconnect(&mut self, out: &mut Outbox) {
        self.is_online = false;
        self.asked.clear();
        for (id, request) in self.in_flight.drain() {
            out.client.extend(offline::answer(&id, &request, OUTCOME_UNKNOWN));
        }
        for (id, subscription) in &mut self.subscriptions {
            if !std::mem::replace(&mut subscription.is_acknowledged, true) {
                out.client.extend(offline::acknowledgement(id, subscription.wants_tools));
            }
        }
    }
}
