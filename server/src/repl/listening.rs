//! Carrying what the app taps and prints into the output log. That changes the app, so it lasts only as long as `dev`.

use super::link::Repl;
use super::output::Origin;
use super::script::{Script, script};
use crate::workspace::mode::Mode;
use serde::Deserialize;
use serde_json::json;
use std::hash::{BuildHasher, RandomState};
use std::time::{Duration, Instant};

static TAPS: Script = Script::new(include_str!("clj/taps.cljc"));
static STOP_TAPPING: Script = Script::new("(fn [{:keys [id]}] (stop-tapping! id))");
static LISTEN: Script = script!("listen!" in "streams");
static LEAVE: Script = script!("leave!" in "streams");

/// Only a JVM notices that this server was killed. Elsewhere a tap that is not renewed for so long removes itself.
const LEASE: Duration = Duration::from_mins(30);

pub(super) struct Listener {
    /// Tells this server's from those of others at the same REPL.
    id: String,
    renewed: Instant,
}

#[derive(Deserialize)]
struct Taps {
    count: usize,
    values: Vec<String>,
}

impl Repl {
    /// As [`Self::listen`], at no cost when it already does.
    pub(super) async fn keep_listening(&self) {
        let is_due = |listener: &Option<Listener>| listener.as_ref().is_none_or(|it| it.renewed.elapsed() > LEASE / 3);
        if self.output.mode() == Mode::Dev && self.listener.try_lock().is_ok_and(|listener| is_due(&listener)) {
            Box::pin(self.listen()).await;
        }
    }

    /// In `dev`, begins to listen if need be, and logs the values tapped since the last time.
    pub async fn listen(&self) {
        let mut listener = self.listener.lock().await;
        if self.output.mode() != Mode::Dev || !self.runs_scripts() {
            return;
        }
        let (is_new, is_jvm) = (listener.is_none(), self.driver().is_jvm());
        let id = listener.take().map_or_else(|| format!("{:x}", RandomState::new().hash_one(())), |it| it.id);
        let args = json!({"id": id, "lease-ms": (!is_jvm).then_some(LEASE.as_millis())});
        *listener = Some(Listener { id, renewed: Instant::now() });
        if is_new && is_jvm {
            let _ = self.query_at_anchor(&LISTEN, &args).await;
        }
        let Ok(taps) = self.query::<Taps>(&TAPS, args).await else { return };
        let lost = taps.count.saturating_sub(taps.values.len());
        let mark = (lost > 0).then(|| format!("[cut: {lost} values. Only the latest are kept between two reads.]"));
        for value in mark.into_iter().chain(taps.values) {
            self.output.add(Origin { agent: None, label: format!("{} tap>", self.name) }, &value);
        }
    }

    /// Takes out of the app all that [`Self::listen`] put in.
    pub(super) async fn stop_listening(&self) {
        let mut listener = self.listener.lock().await;
        if let Some(Listener { id, .. }) = listener.take() {
            let script = if self.driver().is_jvm() { &LEAVE } else { &STOP_TAPPING };
            let _ = self.query::<()>(script, json!({"id": id})).await;
        }
    }
}
