//! Finds the workspace of a relay that was given none: upward from its working directory, then at the client's roots.
//! A client that has neither leaves it to the agent to name one.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use serde::Deserialize;
use serde_json::{Value, json};

use crate::framing::{Id, Message, json_line};
use crate::offline;
use crate::rendezvous::{Absent, Rendezvous};
use crate::session::Outbox;
use crate::summon::{self, Summoned};

/// Our name for the question, as a request's id or among a result's input requests.
const ROOTS: &str = "pillion-relay/roots";
/// How long calls wait for a client that has said it can list its roots.
const PATIENCE: Duration = Duration::from_secs(3);

#[derive(Default)]
pub struct Search {
    start: Option<PathBuf>,
    roots: Option<Vec<PathBuf>>,
    can_list_roots: bool,
    asked_at: Option<Instant>,
    /// Calls that came while the roots were awaited.
    held: Vec<Message>,
    /// The `workspace` that the agent last gave to `get_session_info`.
    named: Option<PathBuf>,
    /// Whether the client is in no project, which alone lets its agent choose one.
    is_adrift: bool,
}

impl Search {
    pub fn starting_at(start: Option<PathBuf>) -> Self {
        Self { start, ..Self::default() }
    }

    fn folders(&self) -> impl Iterator<Item = &PathBuf> {
        self.start.iter().chain(self.roots.iter().flatten())
    }

    /// The error is worded for a model.
    pub fn find(&self) -> Result<Rendezvous, String> {
        // Whether a summoned server further up is this folder's too, only `summon` can say.
        let is_sure = |place: &Rendezvous, folder: &PathBuf| match place.read() {
            Ok(record) => !record.is_summoned || place.workspace() == folder,
            Err(absent) => matches!(absent, Absent::Untrusted { .. }),
        };
        let served = |folder: &PathBuf| Rendezvous::above(folder).filter(|place| is_sure(place, folder));
        self.folders().find_map(served).ok_or_else(|| {
            format!(
                "The Pillion server is not running in or above {}. Ask the person to start it, from their editor or \
                 with `pillion serve` in the project's folder, then call again. If the project is elsewhere, \
                 `relay` needs that folder as its argument.",
                self.listed()
            )
        })
    }

    fn listed(&self) -> String {
        Vec::from_iter(self.folders().map(|folder| folder.display().to_string())).join(" or ")
    }

    /// Finds the workspace, and sees that it has a server. The error is worded for a model.
    pub fn summon(&mut self) -> Result<Rendezvous, String> {
        let mut summoned = summon::around(self.folders());
        self.is_adrift = matches!(summoned, Summoned::NoProject);
        if self.is_adrift && self.named.is_some() {
            summoned = summon::around(self.named.iter());
        }
        match summoned {
            Summoned::Serving(workspace) => Ok(Rendezvous::of(workspace)),
            Summoned::Refused(trouble) => Err(trouble),
            Summoned::NoProject => Err(format!(
                "Pillion does not know which project you are in: it found none at {}. Call get_session_info with \
                 `workspace`, the absolute path of the project's folder, and then call again.",
                self.named.as_ref().map_or_else(|| self.listed(), |named| named.display().to_string())
            )),
        }
    }

    /// Whether, by this message, the agent chooses another workspace and may do so.
    pub fn is_redirected_by(&mut self, message: &Message) -> bool {
        let is_naming = message.method.as_deref() == Some("tools/call") && message.body["name"] == "get_session_info";
        let named = message.body["arguments"]["workspace"].as_str().filter(|_| is_naming).map(PathBuf::from);
        let Some(named) = named.filter(|named| named.is_absolute()) else { return false };
        self.named.replace(named) != self.named && self.is_adrift
    }

    /// Takes note of what the message says about the client's roots.
    pub fn observe(&mut self, message: &Message) {
        let answer = match (message.method.as_deref(), &message.id) {
            (Some("initialize"), _) => return self.can_list_roots = message.body["capabilities"]["roots"].is_object(),
            (None, Some(Id::Text(id))) if id == ROOTS => Some(&message.body),
            _ => message.body["inputResponses"].get(ROOTS),
        };
        if let Some(answer) = answer {
            self.asked_at = None;
            self.roots = Some(answer["roots"].as_array().into_iter().flatten().filter_map(folder_of).collect());
        }
    }

    /// Asks for the roots when the message is the cue, and hands the message back unless it must wait for them.
    pub fn intercept(&mut self, message: Message, out: &mut Outbox) -> Option<Message> {
        let offers_roots = message.body["_meta"]["io.modelcontextprotocol/clientCapabilities"]["roots"].is_object();
        match (message.method.as_deref(), &message.id) {
            (Some("notifications/initialized" | "notifications/roots/list_changed"), _) if self.can_list_roots => {
                self.asked_at = Some(Instant::now());
                out.client.extend(json_line(&json!({"jsonrpc": "2.0", "id": ROOTS, "method": "roots/list"})));
            }
            (Some("notifications/cancelled"), _) => {
                let cancelled = Id::deserialize(&message.body["requestId"]).ok();
                self.held.retain(|call| call.id != cancelled);
            }
            (Some("tools/call"), Some(_)) if self.is_waiting() => {
                self.held.push(message);
                return None;
            }
            // From 2026-07-28 a server asks by way of a result, and the client repeats its call with the answer.
            (Some("tools/call"), Some(id)) if offers_roots && message.body["inputResponses"].is_null() => {
                let asked = json!({ROOTS: {"method": "roots/list"}});
                let result =
                    json!({"resultType": "input_required", "inputRequests": asked, "_meta": offline::signature()});
                out.client.extend(json_line(&json!({"jsonrpc": "2.0", "id": id, "result": result})));
                return None;
            }
            _ => {}
        }
        Some(message)
    }

    fn is_waiting(&self) -> bool {
        self.asked_at.is_some_and(|asked_at| asked_at.elapsed() < PATIENCE)
    }

    /// The held calls, once there is no more reason to hold them.
    pub fn release(&mut self, is_found: bool) -> Vec<Message> {
        if is_found || !self.is_waiting() { std::mem::take(&mut self.held) } else { Vec::new() }
    }
}

/// The folder that a root's `file:` URI names.
fn folder_of(root: &Value) -> Option<PathBuf> {
    let path = root["uri"].as_str()?.strip_prefix("file://")?;
    let path = path.trim_prefix("localhost");
    let path = percent_encoding::percent_decode_str(path).decode_utf8().ok()?;
    // Windows has `/C:/app`.
    let path = PathBuf::from(if cfg!(windows) { path.strip_prefix('/')? } else { &path });
    path.is_absolute().then_some(path)
}
