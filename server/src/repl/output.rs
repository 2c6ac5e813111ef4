//! The log that `output_log` reads: who ran what, and output that belongs to no answer.

use super::app_log::{Echoes, Errors, Route};
use super::transcript::Clipped;
use crate::text::{shorten, without_colours};
use crate::workspace::mode::{Mode, Needs};
use parking_lot::Mutex;
use std::collections::VecDeque;
use std::fmt::Write;
use tokio::sync::watch;

const ENTRIES_KEPT: usize = 500;
const ENTRY_LIMIT: usize = 3_000;
/// How many entries a reader without a cursor gets, and how many bytes any reader gets.
const LATEST: usize = 20;
const PAGE_LIMIT: usize = 14_000;

/// Where an entry comes from.
#[derive(Clone, PartialEq)]
pub struct Origin {
    /// The agent that it belongs to, if any.
    pub agent: Option<u64>,
    pub label: String,
}

struct Entry {
    number: u64,
    time: jiff::Timestamp,
    origin: Origin,
    text: Clipped,
}

#[derive(Default)]
struct Entries {
    kept: VecDeque<Entry>,
    last: u64,
    /// Entries up to this number will not grow: a reader may be past them.
    sealed: u64,
}

pub struct OutputLog {
    entries: Mutex<Entries>,
    /// None until a launched command prints.
    echoes: Mutex<Option<Echoes>>,
    errors: Mutex<Errors>,
    mode: watch::Receiver<Mode>,
}

impl OutputLog {
    pub(super) fn new(mode: watch::Receiver<Mode>) -> Self {
        Self { entries: Mutex::default(), echoes: Mutex::default(), errors: Mutex::default(), mode }
    }

    /// The mode decides what may be taken from the app.
    pub(super) fn mode(&self) -> Mode {
        *self.mode.borrow()
    }

    pub fn add(&self, origin: Origin, text: &str) {
        let mut entries = self.entries.lock();
        entries.begin(origin).push(text);
    }

    /// Adds output that came by a REPL's connection.
    pub fn append(&self, origin: Origin, text: &str) {
        let sifted =
            self.echoes.lock().as_mut().filter(|_| origin.agent.is_none()).map(|it| it.sift(Route::Repl, text));
        self.extend(origin, sifted.as_deref().unwrap_or(text));
    }

    /// A function that takes what a launched command writes to `stream`, and logs each line when it is whole.
    pub(super) fn pipe(&self, stream: &str) -> impl FnMut(&[u8]) {
        let (origin, mut pending) = (Origin { agent: None, label: format!("system {stream}") }, Vec::new());
        move |bytes| {
            pending.extend_from_slice(bytes);
            let end = pending.iter().rposition(|byte| *byte == b'\n').map_or(0, |at| at + 1);
            let lines =
                Vec::from_iter(pending.drain(..if pending.len() - end > ENTRY_LIMIT { pending.len() } else { end }));
            if self.mode() == Mode::Dev {
                let text =
                    self.echoes.lock().get_or_insert_default().sift(Route::Pipe, &String::from_utf8_lossy(&lines));
                self.extend(origin.clone(), &without_colours(&text));
            }
        }
    }

    /// Gives what `work` gives, and a note if the app logs an error meanwhile.
    pub async fn heeding<T>(&self, agent: u64, work: impl Future<Output = T>) -> (T, Option<String>) {
        self.errors.lock().begin_call(agent);
        let done = work.await;
        (done, self.errors.lock().end_call(agent))
    }

    /// Adds to the origin's recent entry, so that a flood fills one entry and not the log.
    fn extend(&self, origin: Origin, text: &str) {
        if text.is_empty() || !self.mode().allows(Needs::Evaluate) {
            return;
        }
        self.errors.lock().notice(text);
        let mut entries = self.entries.lock();
        let sealed = entries.sealed;
        let open = entries.kept.iter_mut().rev().take(8).find(|entry| entry.number > sealed && entry.origin == origin);
        match open {
            Some(entry) => entry.text.push(text),
            None => entries.begin(origin).push(text),
        }
    }

    /// Output that an editor saw in the person's own REPL session.
    pub fn add_outside(&self, who: &str, category: &str, text: &str) {
        let label = shorten(&format!("{who} {category}").replace(char::is_control, " "), 120);
        self.add(Origin { agent: None, label }, text);
    }

    /// The entries after the cursor `since`, or the latest. With `only`, just that agent's.
    pub fn read(&self, since: Option<u64>, only: Option<u64>) -> String {
        let mut entries = self.entries.lock();
        entries.sealed = entries.last;
        let mut page = String::new();
        let since = since.map(|since| {
            let oldest = entries.kept.front().map_or(1, |entry| entry.number);
            if since > entries.last {
                page += "That cursor is from before the server restarted; this is the log from its start.\n";
                return 0;
            }
            if since + 1 < oldest {
                let _ = writeln!(page, "Entries before [{oldest}] are no longer kept.");
            }
            since
        });
        let visible = |entry: &&Entry| {
            entry.number > since.unwrap_or(0) && only.is_none_or(|own| entry.origin.agent == Some(own))
        };
        let mut wanted = Vec::from_iter(entries.kept.iter().filter(visible));
        if since.is_none() {
            let mut size = 0;
            let fitting = wanted.iter().rev().take(LATEST).take_while(|entry| {
                size += entry.text.size() + 200;
                size < PAGE_LIMIT
            });
            let earlier = wanted.len() - fitting.count();
            wanted.drain(..earlier);
        }
        if wanted.is_empty() {
            page += "Nothing new.\n";
        }
        for entry in wanted {
            let time = entry.time.to_zoned_datetime(jiff::tz::TimeZone::system()).strftime("%H:%M:%S");
            let text = format!(
                "[{}] {time} {}\n{}\n",
                entry.number,
                entry.origin.label,
                entry.text.show(ENTRY_LIMIT).trim_end()
            );
            if page.len() + text.len() > PAGE_LIMIT {
                return format!("{page}There is more. Next: since={}", entry.number - 1);
            }
            page += &text;
        }
        format!("{page}Next: since={}", entries.last)
    }
}

impl Entries {
    fn begin(&mut self, origin: Origin) -> &mut Clipped {
        if self.kept.len() == ENTRIES_KEPT {
            self.kept.pop_front();
        }
        self.last += 1;
        let entry = Entry { number: self.last, time: jiff::Timestamp::now(), origin, text: Clipped::new(ENTRY_LIMIT) };
        &mut self.kept.push_back_mut(entry).text
    }
}
