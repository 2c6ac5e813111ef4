//! The calls of a run, in words that fit a budget: the chain that led to its end, then a tree of other calls.

use crate::text::count;
use serde::Deserialize;
use std::collections::{BTreeMap, HashMap, HashSet};
use std::fmt::Write;

/// A value that is printed longer than this is named, if it is shown again.
const WORTH_A_NAME: usize = 24;
/// A shorter time is mostly that of the recording.
const WORTH_A_TIME: u64 = 5_000_000;

/// What `pillion.trace.story` gives.
#[derive(Deserialize)]
pub struct Story {
    end: End,
    pub calls: usize,
    /// The innermost first.
    chain: Vec<Call>,
    /// After how many of the chain how many are left out.
    skipped: Option<(usize, usize)>,
    /// In the order of their beginnings.
    tree: Vec<Call>,
    /// As a call's, for the roots of the tree.
    #[serde(default)]
    called: BTreeMap<String, usize>,
    /// Each printed briefly and at length. Calls refer to them by index.
    values: Vec<[String; 2]>,
    #[serde(default)]
    slowest: Vec<Total>,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
enum End {
    Value,
    Throw,
    Assertion,
    Halt,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Call {
    name: String,
    /// It is the traced code or test, and no call.
    start: bool,
    /// Its source is not known, so it has only its arguments for locals.
    opaque: bool,
    args: Vec<usize>,
    rest: Option<usize>,
    result: Option<usize>,
    threw: bool,
    nanos: Option<u64>,
    locals: Vec<(String, usize)>,
    /// The lower, the more it is worth its room. A call ranks after its caller.
    rank: usize,
    depth: usize,
    /// How many calls it made, by name. Those under no name are of several.
    called: BTreeMap<String, usize>,
    elsewhere: bool,
}

#[derive(Deserialize)]
struct Total {
    name: String,
    calls: usize,
    nanos: u64,
}

/// How much is printed at length.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Detail {
    Nothing,
    /// Results, and the innermost frame.
    Results,
    Everything,
}

pub struct Told {
    pub text: String,
    /// For each numbered line, its place in the chain followed by the tree.
    pub frames: Vec<usize>,
}

/// Text with holes for values, which are filled once it is known which of them recur.
enum Piece {
    Text(String),
    Value { index: usize, at_length: bool },
}

struct Draft<'s> {
    story: &'s Story,
    detail: Detail,
    pieces: Vec<Piece>,
    frames: Vec<usize>,
}

fn duration(nanos: u64) -> String {
    format!("{} ms", nanos / 1_000_000)
}

impl Story {
    /// As many calls as fit in `budget` bytes, at length if all of them do.
    pub fn tell(mut self, budget: usize) -> Told {
        self.merge_equal_values();
        let all = self.tree.len();
        let fits = |detail, ranks| Some(self.draft(detail, ranks)).filter(|told| told.text.len() <= budget);
        let most = |detail| {
            let over = Vec::from_iter(0..=all).partition_point(|ranks| fits(detail, *ranks).is_some());
            fits(detail, over.checked_sub(1)?)
        };
        (fits(Detail::Everything, all).or_else(|| most(Detail::Results)).or_else(|| most(Detail::Nothing)))
            .unwrap_or_else(|| self.draft(Detail::Nothing, 0))
    }

    /// Equal printings stand for equal values, unless something was left out of them.
    fn merge_equal_values(&mut self) {
        let mut firsts = HashMap::new();
        let is_whole = |text: &str| !["...", "<lazy>", "#"].iter().any(|mark| text.replace("#{", "").contains(mark));
        let same = Vec::from_iter(self.values.iter().enumerate().map(|(index, [_, text])| match is_whole(text) {
            true => *firsts.entry(text).or_insert(index),
            false => index,
        }));
        for call in self.chain.iter_mut().chain(&mut self.tree) {
            let locals = call.locals.iter_mut().map(|(_, value)| value);
            for value in call.args.iter_mut().chain(&mut call.rest).chain(&mut call.result).chain(locals) {
                *value = same[*value];
            }
        }
    }

    fn draft(&self, detail: Detail, ranks: usize) -> Told {
        let mut draft = Draft { story: self, detail, pieces: Vec::new(), frames: Vec::new() };
        draft.chain();
        let shown = self.shown(ranks);
        if !shown.is_empty() {
            draft.say(match self.end {
                End::Value => "Calls:\n",
                End::Assertion => "Calls for the first failed assertion:\n",
                End::Throw | End::Halt => "Calls that had returned:\n",
            });
            draft.calls(&shown, None);
        }
        draft.finish()
    }

    /// The places in the tree of the calls with the first `ranks`, without those that only repeat an earlier one.
    fn shown(&self, ranks: usize) -> Vec<usize> {
        let (mut seen, mut repeated_at) = (HashSet::new(), None);
        let is_new = |place: &usize| {
            let call = &self.tree[*place];
            if repeated_at.is_some_and(|depth| call.depth > depth) {
                return false;
            }
            let is_new = seen.insert((&call.name, &call.args, call.rest, call.result));
            repeated_at = (!is_new).then_some(call.depth);
            is_new
        };
        (0..self.tree.len()).filter(|place| self.tree[*place].rank < ranks).filter(is_new).collect()
    }

    /// How many calls there were, and where the time went.
    pub fn summary(&self) -> String {
        let slow = self.slowest.iter().filter(|total| total.nanos >= WORTH_A_TIME);
        let slow = slow.map(|it| format!("{} {} in {}", it.name, duration(it.nanos), count(it.calls, "call")));
        let slow = Vec::from_iter(slow).join(", ");
        let calls = count(self.calls, "call");
        if slow.is_empty() { format!("{calls} traced.") } else { format!("{calls} traced. Most time spent in {slow}.") }
    }
}

impl Draft<'_> {
    fn say(&mut self, text: impl Into<String>) {
        self.pieces.push(Piece::Text(text.into()));
    }

    fn value(&mut self, lead: &str, index: usize, from: Detail) {
        self.say(lead);
        self.pieces.push(Piece::Value { index, at_length: self.detail >= from });
    }

    fn head(&mut self, frame: usize, call: &Call, name: &str, from: Detail) {
        self.frames.push(frame);
        self.say(format!("{} {}", self.frames.len(), " ".repeat(call.depth)));
        if call.start {
            return self.say(name);
        }
        self.say(format!("({name}"));
        call.args.iter().for_each(|arg| self.value(" ", *arg, from));
        call.rest.iter().for_each(|rest| self.value(" & ", *rest, from));
        self.say(")");
    }

    fn locals(&mut self, call: &Call, from: Detail) {
        let most = if self.detail == Detail::Nothing { 8 } else { usize::MAX };
        let lead = format!("{}locals: ", " ".repeat(4 + call.depth));
        let shown = &call.locals[call.locals.len().saturating_sub(most)..];
        for (index, (name, value)) in shown.iter().enumerate() {
            self.value(&format!("{}{name} = ", if index == 0 { &lead } else { "; " }), *value, from);
        }
        if !shown.is_empty() {
            self.say("\n");
        }
    }

    fn chain(&mut self) {
        let Story { chain, end, skipped, .. } = self.story;
        if !chain.is_empty() {
            self.say(match end {
                End::Throw => "Frames at the throw, innermost first:\n",
                End::Halt => "Frames when it was stopped, innermost first:\n",
                End::Assertion | End::Value => "Frames at the first failed assertion:\n",
            });
        }
        for (place, call) in chain.iter().enumerate() {
            if let Some((_, frames)) = skipped.filter(|(after, _)| *after == place) {
                self.say(format!("  ... {} ...\n", count(frames, "more frame")));
            }
            let from = if place == 0 && *end != End::Assertion { Detail::Results } else { Detail::Everything };
            self.head(place, call, &call.name, from);
            self.say(if call.opaque && place < 3 { " [arguments only: its source is not known]\n" } else { "\n" });
            self.locals(call, from);
        }
    }

    /// `shown` has the calls that `caller` made, each followed by its own.
    fn calls(&mut self, mut shown: &[usize], caller: Option<&Call>) {
        let story = self.story;
        let mut untold = caller.map_or(&story.called, |caller| &caller.called).clone();
        while let [place, later @ ..] = shown {
            let call = &story.tree[*place];
            let (own, after) =
                later.split_at(later.iter().take_while(|it| story.tree[**it].depth > call.depth).count());
            untold.entry(call.name.clone()).and_modify(|left| *left = left.saturating_sub(1));
            self.head(story.chain.len() + place, call, seen_from(&call.name, caller), Detail::Everything);
            let arrow = if call.threw { " threw " } else { " => " };
            call.result.iter().for_each(|result| self.value(arrow, *result, Detail::Results));
            call.nanos
                .iter()
                .filter(|it| **it >= WORTH_A_TIME)
                .for_each(|it| self.say(format!(" [{}]", duration(*it))));
            if call.elsewhere {
                self.say(" [on another thread]");
            }
            match call.called.values().sum() {
                hidden @ 1.. if own.is_empty() => self.say(format!(" [+{}]\n", count(hidden, "call"))),
                _ => self.say("\n"),
            }
            if self.detail == Detail::Everything && call.locals.len() > call.args.len() {
                self.locals(call, Detail::Everything);
            }
            if !own.is_empty() {
                self.calls(own, Some(call));
            }
            shown = after;
        }
        untold.retain(|_, left| *left > 0);
        let of = untold.keys().next().filter(|name| untold.len() == 1 && !name.is_empty());
        let of = of.map_or_default(|name| format!(" of {}", seen_from(name, caller)));
        if let left @ 1.. = untold.values().sum() {
            let indent = " ".repeat(caller.map_or(2, |caller| 3 + caller.depth));
            self.say(format!("{indent}... {}{of}\n", count(left, "more call")));
        }
    }

    fn finish(self) -> Told {
        let mut uses = HashMap::<usize, (usize, bool)>::new();
        for piece in &self.pieces {
            if let Piece::Value { index, at_length } = piece {
                let (times, is_long) = uses.entry(*index).or_default();
                (*times, *is_long) = (*times + 1, *is_long || *at_length);
            }
        }
        let (mut text, mut names) = (String::new(), HashMap::new());
        for piece in self.pieces {
            let index = match piece {
                Piece::Text(words) => {
                    text += &words;
                    continue;
                }
                Piece::Value { index, .. } => index,
            };
            let (times, at_length) = uses[&index];
            let printed = &self.story.values[index][usize::from(at_length)];
            let _ = match names.get(&index) {
                Some(name) => write!(text, "${name}"),
                None if times > 1 && printed.len() > WORTH_A_NAME => {
                    names.insert(index, names.len() + 1);
                    write!(text, "${}={printed}", names.len())
                }
                None => write!(text, "{printed}"),
            };
        }
        Told { text, frames: self.frames }
    }
}

/// Without its namespace, if that is the caller's.
fn seen_from<'n>(name: &'n str, caller: Option<&Call>) -> &'n str {
    let own = caller.and_then(|caller| caller.name.split_once('/')).map(|(ns, _)| ns);
    name.split_once('/').filter(|(ns, _)| Some(*ns) == own).map_or(name, |(_, short)| short)
}
