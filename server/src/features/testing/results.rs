//! The results of a test run, in words: counts, then each failure.

use super::{Standing, Tested};
use crate::repl::{Failure, Place, Repl, Transcript};
use crate::text::count;
use serde::Deserialize;

/// The bytes that the failures may take, which leaves room for the output and what was loaded.
const PROBLEMS_LIMIT: usize = 10_000;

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

impl Problem {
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
        lines.join("\n  ")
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

    pub fn describe(&self, repl: &Repl, output: &Transcript) -> Tested {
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
        lines.extend(self.runner.clone());
        let mut size = 0;
        let problems = self.problems.iter().map(|problem| problem.describe(repl));
        let shown = Vec::from_iter(problems.take_while(|text| {
            size += text.len();
            size < PROBLEMS_LIMIT || size == text.len()
        }));
        let hidden = bad.saturating_sub(shown.len());
        lines.extend(shown);
        if hidden > 0 {
            lines.push(format!("[cut: {hidden} more. Run fewer tests at a time, by `vars`.]"));
        }
        let output = output.render_within(if standing == Standing::Passed { 600 } else { 2_000 });
        Tested { text: format!("{}\n{output}", lines.join("\n")).trim_end().to_owned(), standing }
    }
}
