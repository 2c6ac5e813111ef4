//! The results of a test run, in words: counts, then the new failures, then the rest by cause.

use super::{Standing, Tested};
use crate::repl::{Failure, Place, Repl};
use crate::text::{count, shorten, without_colours};
use serde::Deserialize;
use std::collections::{BTreeMap, HashMap};

/// The bytes that the failures may take in detail and by name, which leaves room for the output and what was loaded.
const DETAILS_LIMIT: usize = 7_000;
const NAMES_LIMIT: usize = 1_500;

#[derive(Deserialize)]
struct Problem {
    test: Option<String>,
    place: Option<Place>,
    context: Option<String>,
    message: Option<String>,
    form: Option<String>,
    expected: Option<String>,
    actual: Option<String>,
    diff: Option<Vec<String>>,
    failure: Option<Failure>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Results {
    tests: usize,
    pass: usize,
    fail: usize,
    error: usize,
    problems: Vec<Problem>,
    /// Names that were asked for and are no tests.
    unknown: Vec<String>,
    /// In a report of progress, the test that has begun.
    pub running: Option<String>,
    #[serde(skip)]
    pub cut_short: Option<String>,
    /// Which runner ran them, when the project has one of its own.
    #[serde(skip)]
    pub runner: Option<String>,
}

/// The tests that fail for one cause, each with its problems.
struct Group<'r> {
    cause: &'r str,
    is_old: bool,
    tests: Vec<(&'r str, Vec<&'r Problem>)>,
}

/// As many of the tests' names as fit in `limit` bytes, and then how many more each namespace has.
fn roll(tests: &[&str], limit: usize) -> String {
    let mut size = 0;
    let fitting = tests.iter().take_while(|name| {
        size += name.len() + 2;
        size <= limit
    });
    let (named, rest) = tests.split_at(fitting.count());
    let mut counts = BTreeMap::<&str, usize>::new();
    rest.iter().for_each(|name| *counts.entry(name.split('/').next().unwrap_or(name)).or_default() += 1);
    let counts = Vec::from_iter(counts.iter().map(|(ns, number)| format!("{number} in {ns}"))).join(", ");
    let more = (!rest.is_empty()).then(|| format!("and {} more ({})", rest.len(), shorten(&counts, 400)));
    Vec::from_iter(named.iter().map(|name| name.to_string()).chain(more)).join(", ")
}

impl Problem {
    /// What is the same when the same thing is wrong.
    fn cause(&self) -> String {
        let words = match self.failure.as_ref().and_then(|failure| failure.causes.last()) {
            Some(cause) => format!("{}: {}", cause.class, cause.message),
            None => Vec::from_iter([&self.form, &self.expected, &self.actual].into_iter().flatten().cloned()).join(" "),
        };
        // An object's address differs from run to run.
        let is_address =
            |word: &&str| word.len() >= 6 && word.trim_prefix("0x").bytes().all(|it| it.is_ascii_hexdigit());
        let kept = words.split_inclusive(|c: char| !c.is_alphanumeric());
        let is_lasting =
            |part: &&str| !is_address(&part.trim_end_matches(|c: char| !c.is_alphanumeric())) || self.failure.is_none();
        without_colours(&String::from_iter(kept.filter(is_lasting)))
    }

    fn describe(&self, repl: &Repl) -> String {
        let verdict = if self.failure.is_some() { "ERROR" } else { "FAIL" };
        let place = self.place.as_ref().map(|place| format!(" ({})", place.describe(repl))).unwrap_or_default();
        let mut lines = vec![format!("{verdict} {}{place}", self.test.as_deref().unwrap_or_default())];
        let parts = [
            ("", &self.context),
            ("", &self.message),
            ("", &self.form),
            ("expected: ", &self.expected),
            ("actual: ", &self.actual),
        ];
        lines.extend(parts.into_iter().filter_map(|(label, text)| Some(format!("{label}{}", text.as_ref()?))));
        lines.extend(self.diff.iter().flatten().map(|line| format!("diff: {line}")));
        lines.extend(self.failure.iter().map(|failure| failure.describe(repl).replace('\n', "\n  ")));
        without_colours(&lines.join("\n  "))
    }
}

impl Results {
    /// Takes a report of progress, which has the counts so far and only the new problems.
    pub fn advance(&mut self, mut news: Self) {
        self.problems.append(&mut news.problems);
        let (problems, running) = (std::mem::take(&mut self.problems), news.running.or(self.running.take()));
        *self = Self { problems, running, ..news };
    }

    pub fn absorb(&mut self, ns: &str, mut more: Self) {
        self.tests += more.tests;
        self.pass += more.pass;
        self.fail += more.fail;
        self.error += more.error;
        more.problems.iter_mut().for_each(|problem| _ = problem.test.get_or_insert_with(|| ns.to_owned()));
        self.problems.extend(more.problems);
        self.unknown.extend(more.unknown.iter().map(|name| format!("{ns}/{name}")));
    }

    fn by_test(&self) -> Vec<(&str, Vec<&Problem>)> {
        let (mut tests, mut places) = (Vec::<(&str, Vec<&Problem>)>::new(), HashMap::new());
        for problem in &self.problems {
            let name = problem.test.as_deref().unwrap_or_default();
            let place = *places.entry(name).or_insert(tests.len());
            tests.extend((place == tests.len()).then(|| (name, Vec::new())));
            tests[place].1.push(problem);
        }
        tests
    }

    /// By each test that failed.
    pub fn causes(&self) -> HashMap<String, String> {
        let cause = |problems: Vec<&Problem>| {
            let mut causes = Vec::from_iter(problems.into_iter().map(Problem::cause));
            causes.dedup();
            causes.join("; ")
        };
        self.by_test().into_iter().map(|(test, problems)| (test.to_owned(), cause(problems))).collect()
    }

    /// What is new and rare comes first.
    fn groups<'r>(&'r self, causes: &'r HashMap<String, String>, earlier: &HashMap<String, String>) -> Vec<Group<'r>> {
        let mut groups = Vec::<Group>::new();
        for (test, problems) in self.by_test() {
            let (cause, is_old) = (causes[test].as_str(), earlier.get(test) == Some(&causes[test]));
            match groups.iter_mut().find(|group| group.cause == cause && group.is_old == is_old) {
                Some(group) => group.tests.push((test, problems)),
                None => groups.push(Group { cause, is_old, tests: vec![(test, problems)] }),
            }
        }
        groups.sort_by_key(|group| (group.is_old, group.tests.len()));
        groups
    }

    fn failures(groups: &[Group], repl: &Repl) -> Vec<String> {
        let (mut lines, mut unshown, mut room) = (Vec::new(), [Vec::new(), Vec::new()], DETAILS_LIMIT);
        let mut has_heading = groups.iter().all(|group| group.is_old);
        for (index, group) in groups.iter().enumerate() {
            let names = Vec::from_iter(group.tests.iter().map(|(name, _)| *name));
            let mut details = Vec::from_iter(group.tests[0].1.iter().map(|problem| problem.describe(repl)));
            if index > 0 && details[0].len() > room {
                unshown[usize::from(group.is_old)].extend(names);
                continue;
            }
            // One test's assertions must not take the room of the other tests.
            let (share, mut size) = (room / (groups.len() - index).min(4), 0);
            let fitting = details.iter().take_while(|text| {
                size += text.len();
                size <= share
            });
            let more = details.split_off(fitting.count().max(1)).len();
            details.extend(
                (more > 0).then(|| format!("  [cut: more failures in {}. Run it alone, by `vars`.]", names[0])),
            );
            let others = count(names.len() - 1, "more test");
            details.extend(
                (names.len() > 1).then(|| format!("  The same in {others}: {}", roll(&names[1..], NAMES_LIMIT))),
            );
            if group.is_old && !std::mem::replace(&mut has_heading, true) {
                lines.push("These failed in the same way before:".to_owned());
            }
            room = room.saturating_sub(details.iter().map(String::len).sum());
            lines.extend(details);
        }
        let leads =
            ["Also failing", "Also failing as before"].into_iter().zip(unshown).filter(|(_, names)| !names.is_empty());
        lines.extend(
            leads.map(|(lead, names)| format!("{lead} (for details, pass `vars`): {}", roll(&names, NAMES_LIMIT))),
        );
        lines
    }

    /// `whence` ends the first line. `earlier` has the causes of the last failures.
    pub fn describe(&self, repl: &Repl, whence: &str, earlier: &HashMap<String, String>) -> Tested {
        let bad = self.fail + self.error;
        let standing = match (bad, self.tests) {
            (1.., _) => Standing::Failed,
            _ if !self.unknown.is_empty() || self.cut_short.is_some() => Standing::Unfinished,
            (_, 0) => Standing::NoTests,
            _ => Standing::Passed,
        };
        let mut lines = Vec::from_iter(self.cut_short.iter().map(|why| format!("error: {why}")));
        if !self.unknown.is_empty() {
            lines.push(format!("error: no such test: {}", self.unknown.join(", ")));
        }
        if self.tests + bad > 0 {
            let (tests, assertions) = (count(self.tests, "test"), count(self.pass + bad, "assertion"));
            lines.push(format!(
                "{}{tests}, {assertions}: {}, {}.",
                if self.cut_short.is_some() { "Until then, " } else { "" },
                count(self.fail, "failure"),
                count(self.error, "error")
            ));
        } else if lines.is_empty() {
            lines.push("No tests found in the namespaces given.".to_owned());
        }
        let causes = self.causes();
        let groups = self.groups(&causes, earlier);
        let old_failures = groups.iter().filter(|group| group.is_old).map(|group| group.tests.len()).sum();
        lines[0] += whence;
        if old_failures > 0 {
            lines.push(format!("Of {} failing, {} new.", count(causes.len(), "test"), causes.len() - old_failures));
        }
        lines.extend(self.runner.clone());
        lines.extend(Self::failures(&groups, repl));
        Tested { old_failures, new_failures: causes.len() - old_failures, ..Tested::new(standing, lines.join("\n")) }
    }
}
