//! The sessions of the revisions before 2026-07-28, bounded in number and idle time.

use parking_lot::Mutex;
use rmcp::transport::streamable_http_server::SessionManager;
use rmcp::transport::streamable_http_server::session::local::LocalSessionManager;
use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

const LIMIT: usize = 256;
const IDLE_LIMIT: Duration = Duration::from_secs(30 * 60);

pub struct Sessions {
    pub open: Arc<LocalSessionManager>,
    last_used: Mutex<HashMap<String, Instant>>,
}

impl Sessions {
    pub fn new() -> Self {
        let mut open = LocalSessionManager::default();
        open.session_config.keep_alive = Some(IDLE_LIMIT);
        // Answers are not kept for resuming: rmcp would walk all those of the last minute at every message.
        (open.session_config.sse_retry, open.session_config.completed_cache_ttl) = (None, Duration::ZERO);
        Self { open: Arc::new(open), last_used: Mutex::default() }
    }

    pub fn used(&self, id: &str) {
        if let Some(last) = self.last_used.lock().get_mut(id) {
            *last = Instant::now();
        }
    }

    /// Makes room by closing the session that has waited longest. Most clients never close theirs, so refusing the new
    /// one would lock everybody out.
    pub async fn opened(&self, id: &str) {
        let surplus = {
            let open = self.open.sessions.read().await;
            let mut last_used = self.last_used.lock();
            last_used.retain(|id, _| open.contains_key(id.as_str()));
            last_used.insert(id.to_owned(), Instant::now());
            let oldest = last_used.iter().min_by_key(|(_, last)| **last).map(|(id, _)| id.as_str().into());
            oldest.filter(|_| last_used.len() > LIMIT)
        };
        if let Some(id) = surplus {
            let _ = self.open.close_session(&id).await;
        }
    }
}
