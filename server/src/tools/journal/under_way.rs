//! The calls that have begun and not ended, so that the person can see a long one and interrupt it.

use crate::text::shorten;
use crate::workspace::agents::Agent;
use parking_lot::Mutex;
use serde_json::Value;
use std::sync::{Arc, Weak};
use std::time::Instant;
use tokio_util::sync::CancellationToken;

/// It is listed for as long as its caller holds it.
pub struct Running {
    pub agent: Arc<Agent>,
    pub tool: String,
    /// The start of its code, if it has any.
    pub code: String,
    pub since: Instant,
    pub cancel: CancellationToken,
}

#[derive(Default)]
pub struct UnderWay(Mutex<Vec<Weak<Running>>>);

impl UnderWay {
    pub fn begin(&self, agent: &Arc<Agent>, tool: &str, input: &Value, cancel: &CancellationToken) -> Arc<Running> {
        let (tool, code) = (shorten(tool, 80), shorten(input["code"].as_str().unwrap_or_default().trim(), 200));
        let call =
            Arc::new(Running { agent: agent.clone(), tool, code, since: Instant::now(), cancel: cancel.clone() });
        let mut calls = self.0.lock();
        calls.retain(|call| call.strong_count() > 0);
        calls.push(Arc::downgrade(&call));
        call
    }

    /// The oldest first.
    pub fn list(&self) -> Vec<Arc<Running>> {
        self.0.lock().iter().filter_map(Weak::upgrade).collect()
    }
}
