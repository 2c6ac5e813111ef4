//! Carrying `tap>` values from a REPL into the output log.

use super::link::Repl;
use super::output::Origin;
use super::script::Script;
use serde::Deserialize;
use serde_json::json;

static TAPS: Script = Script::new(include_str!("clj/taps.cljc"));

#[derive(Deserialize)]
struct Taps {
    count: u64,
    values: Vec<String>,
}

impl Repl {
    /// Values are kept only from here on, so that a guarded REPL is never made to hold any.
    pub async fn start_keeping_taps(&self) {
        if self.taps_seen.try_lock().is_ok_and(|seen| seen.is_none()) {
            Box::pin(self.collect_taps()).await;
        }
    }

    pub async fn collect_taps(&self) {
        let mut seen = self.taps_seen.lock().await;
        // After a failure, start anew: a value that cannot be printed must not block all later ones.
        let before = seen.take();
        let Ok(taps) = self.query::<Taps>(&TAPS, json!({"seen": before})).await else { return };
        *seen = Some(taps.count);
        let lost = taps.count.saturating_sub(before.unwrap_or(taps.count) + taps.values.len() as u64);
        let mark = (lost > 0).then(|| format!("[cut: {lost} values. Only the latest are kept between two reads.]"));
        for value in mark.into_iter().chain(taps.values) {
            self.output.add(Origin { agent: None, label: format!("{} tap>", self.name) }, &value);
        }
    }
}
