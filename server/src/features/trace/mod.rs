//! One run of some code or a test, with the calls and locals that explain its result.
//!
//! The recording is Clojure, in `pillion/trace`. `sources` says what it covers, and `story` words what it found.

mod hosted;
mod jvm;
mod sources;
mod story;

use crate::features::reload::{self, DEFAULT_TIMEOUT, Reloader};
use crate::repl::{Evaluated, Evaluation, Limits, Outcome, Repl, Turn};
use crate::text::{head, shorten, tail};
use anyhow::{Context, Result, ensure};
use parking_lot::Mutex;
use pillion_syntax::form::Tree;
use serde_json::json;
use std::collections::{BTreeSet, HashMap};
use std::hash::{BuildHasher, RandomState};
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};
use story::Story;

/// The size that an answer keeps to, and what its calls get however long the rest is.
const BUDGET: usize = 3_900;
const LEAST_FOR_CALLS: usize = 1_200;
/// How long the frames of a trace are kept.
const KEPT: Duration = Duration::from_mins(10);

pub enum Subject {
    Code(String),
    /// One test, or all of the namespace.
    Tests {
        ns: String,
        name: Option<String>,
    },
}

pub struct Request {
    pub subject: Subject,
    /// With none of these two, all is covered that the subject can reach in the project.
    pub namespaces: Vec<String>,
    pub vars: Vec<String>,
    pub timeout: Duration,
}

impl Request {
    fn code(&self) -> Option<&str> {
        if let Subject::Code(code) = &self.subject { Some(code) } else { None }
    }

    fn is_wide(&self) -> bool {
        self.namespaces.is_empty() && self.vars.is_empty()
    }

    fn asked(&self) -> Vec<&str> {
        self.namespaces.iter().chain(&self.vars).map(String::as_str).collect()
    }

    fn symbols(&self) -> BTreeSet<&str> {
        let code = self.code().unwrap_or_default();
        let Ok(tree) = Tree::parse(code) else { return BTreeSet::new() };
        tree.root().descendants().filter(|form| form.symbol().is_some()).map(|form| &code[form.bare_span()]).collect()
    }

    /// What may be the name of a namespace that the run needs.
    pub fn named_namespaces(&self) -> BTreeSet<String> {
        let test = if let Subject::Tests { ns, .. } = &self.subject { Some(ns.as_str()) } else { None };
        let written = self.symbols().into_iter().filter(|symbol| symbol.contains(['/', '.']));
        let names = self.asked().into_iter().chain(test).chain(written);
        names.filter_map(|name| name.split('/').next()).map(String::from).collect()
    }
}

/// What came of a run.
struct Ran {
    is_fine: bool,
    verdict: String,
    /// Whole lines.
    notes: String,
    output: String,
    story: Option<Story>,
    /// For each frame of the story that has locals, the namespace of its code.
    homes: Vec<String>,
}

impl Ran {
    async fn of(reloader: &Reloader, repl: &Repl, evaluated: &mut Evaluated, notes: String) -> Self {
        if let Outcome::Threw(failure) = &mut evaluated.outcome {
            reload::advise(failure, &*reloader.index.snapshot().await);
        }
        let problem = evaluated.problem(repl);
        let (is_fine, verdict) = (problem.is_none(), problem.map_or_default(|problem| format!("error: {problem}")));
        Self { is_fine, verdict, notes, output: evaluated.events.output(), story: None, homes: Vec::new() }
    }
}

/// Brings those of the `namespaces` up to date that are the workspace's, and gives a note of what that did.
async fn load(reloader: &Reloader, turn: &mut Turn, namespaces: &BTreeSet<String>) -> Result<String> {
    let (snapshot, cancel) = (reloader.index.snapshot().await, turn.caller.cancel.clone());
    let own = Vec::from_iter(namespaces.iter().filter(|ns| !snapshot.files_of(ns).is_empty()).cloned());
    if own.is_empty() {
        return Ok(String::new());
    }
    let loaded = reload::current(reloader, turn, &own, &Limits::new(DEFAULT_TIMEOUT, &cancel)).await?;
    ensure!(loaded.ok, "nothing was run, as the code does not load.\n{}", loaded.text);
    Ok(loaded.summary.lines().map(|line| format!("note: {}\n", shorten(line, 200))).collect())
}

/// An agent's last trace.
struct Last {
    id: String,
    repl: Weak<Repl>,
    ended: Instant,
    /// By its number less one, each frame's index in the REPL and its namespace.
    frames: Vec<(usize, String)>,
}

/// Where an evaluation among the locals of a frame takes place.
pub struct Among {
    pub repl: Arc<Repl>,
    pub ns: String,
    opener: String,
}

impl Among {
    pub fn wrap(&self, evaluation: &Evaluation) -> String {
        evaluation.forms().map(|form| format!("{} {form})\n", self.opener)).collect()
    }
}

#[derive(Default)]
pub struct Traces {
    /// By agent.
    last: Mutex<HashMap<u64, Last>>,
}

impl Traces {
    /// The answer, as an error if the code threw or a test failed.
    pub async fn run(&self, reloader: &Reloader, turn: &mut Turn, request: &Request) -> Result<String> {
        let (agent, id) = (turn.caller.agent.id, format!("{:x}", RandomState::new().hash_one(())));
        let earlier = self.last.lock().remove(&agent).map(|last| last.id);
        let ran = match turn.repl.driver().is_jvm() {
            true => Box::pin(jvm::run(reloader, turn, request, (&id, earlier.as_deref()))).await?,
            false => Box::pin(hosted::run(reloader, turn, request, &id)).await?,
        };
        let (is_fine, homes) = (ran.is_fine, ran.homes.clone());
        let (answer, frames) = tell(ran, request);
        let frames = frames.into_iter().filter_map(|index| Some((index, homes.get(index)?.clone()))).collect();
        let mut last = self.last.lock();
        last.retain(|_, last| last.ended.elapsed() < KEPT);
        last.insert(agent, Last { id, repl: Arc::downgrade(&turn.repl), ended: Instant::now(), frames });
        ensure!(is_fine, answer);
        Ok(answer)
    }

    pub async fn among(&self, agent: u64, frame: usize) -> Result<Among> {
        let minutes = KEPT.as_secs() / 60;
        let gone =
            || format!("you have no trace whose frames are kept; that is for {minutes} minutes. Call trace first.");
        let (id, repl, (index, ns)) = {
            let all = self.last.lock();
            let last = all.get(&agent).with_context(gone)?;
            let repl = last.repl.upgrade().filter(|repl| repl.is_alive()).with_context(gone)?;
            ensure!(repl.driver().is_jvm(), "only a trace on the JVM keeps locals");
            ensure!(!last.frames.is_empty(), "your last trace has no frames");
            let found = frame.checked_sub(1).and_then(|index| last.frames.get(index));
            let found = found.with_context(|| format!("your last trace has the frames 1 to {}", last.frames.len()))?;
            (last.id.clone(), repl, found.clone())
        };
        ensure!(repl.query::<bool>(&jvm::IS_KEPT, json!({"id": id})).await?, gone());
        Ok(Among { repl, ns, opener: format!("(pillion.trace.run/among \"{id}\" {index}") })
    }
}

/// The answer, and the frames that it numbers.
fn tell(ran: Ran, request: &Request) -> (String, Vec<usize>) {
    let lines = Vec::from_iter(ran.verdict.lines().map(|line| shorten(line, if ran.is_fine { 800 } else { 300 })));
    let verdict = match lines.join("\n") {
        long if long.len() > 1_500 => format!("{}\n  [cut]\n{}", head(&long, 900), tail(&long, 500)),
        verdict => verdict,
    };
    let output = match ran.output.trim_end() {
        "" => String::new(),
        printed if printed.len() > 400 => format!("output, the end of it:\n{}\n", tail(printed, 400)),
        printed => format!("output:\n{printed}\n"),
    };
    let Some(story) = ran.story else {
        return (format!("{verdict}\n{output}{}", ran.notes).trim_end().to_owned(), Vec::new());
    };
    let mut closing = story.summary();
    if !request.is_wide() {
        closing += &format!(" Only in {}.", shorten(&request.asked().join(", "), 200));
    } else if story.calls == 0 && ran.is_fine {
        closing += " It called no function of the project; `ns` or `vars` adds a library's.";
    }
    let hint = if ran.homes.is_empty() { "" } else { " eval with `frame` has the locals of a numbered line." };
    let rest = verdict.len() + output.len() + ran.notes.len() + closing.len() + hint.len();
    let told = story.tell(BUDGET.saturating_sub(rest).max(LEAST_FOR_CALLS));
    (format!("{verdict}\n{}{output}{}{closing}{hint}", told.text, ran.notes), told.frames)
}
