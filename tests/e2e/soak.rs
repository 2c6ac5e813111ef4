//! 50 agents make mixed calls while the server and the REPL are killed at seeded moments: 4,000 calls, and with
//! `tests/run --all` 20,000.

use crate::harness::*;
use proptest::prelude::Rng;
use proptest::test_runner::{RngAlgorithm, TestRng};
use std::collections::HashSet;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

const AGENTS: usize = 50;
const FILES: usize = 5;

fn seeded(seed: usize) -> TestRng {
    TestRng::from_seed(RngAlgorithm::ChaCha, &[seed as u8; 32])
}

struct Agent {
    number: usize,
    client: Client,
    random: TestRng,
    calls: usize,
    /// The marks of the evaluations that it was told had run.
    evaluated: Vec<String>,
    /// What its var may hold: the last acknowledged edit, or a later one of unknown outcome.
    written: Vec<usize>,
}

impl Agent {
    /// Sends two calls at once, so that crossed answers would show. Gives how many failed.
    fn call_twice(&mut self) -> usize {
        let first = self.random.next_u32() % 10;
        // An agent's own two edits would race each other.
        let sent = [first, 1 + self.random.next_u32() % 9].map(|kind| self.start(kind));
        let mut failed = 0;
        for (id, kind, serial, expected) in sent {
            let answer = self.client.answer(id);
            if answer.is_error {
                let outages = [
                    "is not running",
                    "Nothing was sent",
                    "outcome is unknown",
                    "No REPL is running",
                    "lost the REPL",
                    "cannot open a session",
                ];
                assert!(outages.iter().any(|outage| answer.text.contains(outage)), "{}", answer.text);
                failed += 1;
            } else {
                answer.text.has(&expected);
            }
            match (kind, answer.is_error) {
                (0, false) => self.written = vec![serial],
                (0, true) => self.written.push(serial),
                (1..=4, false) => self.evaluated.push(format!("m{}-{serial}", self.number)),
                _ => {}
            }
        }
        failed
    }

    fn start(&mut self, kind: u32) -> (u64, u32, usize, String) {
        self.calls += 1;
        let (number, serial) = (self.number, self.calls);
        let (mark, var, file) = (format!("m{number}-{serial}"), format!("v{number}"), number % FILES);
        let (tool, input, expected) = match kind {
            0 => {
                let code = format!("(def {var} {serial})");
                let edit = json!({"path": format!("src/f{file}.clj"), "op": "replace", "target": var, "code": code});
                ("edit_forms", json!({"edits": [edit]}), code)
            }
            1..=4 => {
                let code = format!(r#"(do (spit "marks" "{mark}\n" :append true) :{mark})"#);
                ("eval", json!({"code": code, "timeout_ms": 100_000}), format!("=> :{mark}\n"))
            }
            5 | 6 => ("balance_brackets", json!({"text": format!("(inc {mark}")}), format!("(inc {mark})")),
            7 | 8 => ("symbol_info", json!({"symbol": format!("f{file}/{var}")}), format!("f{file}/{var}")),
            _ => ("output_log", json!({}), "Next: since=".to_owned()),
        };
        (self.client.start(tool, input), kind, serial, expected)
    }
}

/// Has each agent make `calls` calls while `meanwhile` runs. Gives how many failed.
fn spell(agents: &mut [Agent], calls: usize, meanwhile: impl FnOnce(&dyn Fn() -> usize)) -> usize {
    let (made, failed) = (AtomicUsize::new(0), AtomicUsize::new(0));
    std::thread::scope(|scope| {
        let work = |agent: &mut Agent| {
            for _ in 0..calls / 2 {
                let failures = agent.call_twice();
                failed.fetch_add(failures, Ordering::Relaxed);
                made.fetch_add(2, Ordering::Relaxed);
                // An outage answers at once, and would use the calls up.
                std::thread::sleep(Duration::from_millis(100) * failures as u32);
            }
        };
        let threads = Vec::from_iter(agents.iter_mut().map(|agent| scope.spawn(move || work(agent))));
        meanwhile(&|| {
            if threads.iter().all(|thread| thread.is_finished()) { usize::MAX } else { made.load(Ordering::Relaxed) }
        });
    });
    failed.into_inner()
}

/// Resident kilobytes and open descriptors.
fn footprint(process: &Process) -> (usize, usize) {
    let folder = format!("/proc/{}", process.child.id());
    let status = std::fs::read_to_string(format!("{folder}/status")).unwrap();
    let resident = status.split("RssAnon:").nth(1).unwrap().split_whitespace().next().unwrap();
    (resident.parse().unwrap(), std::fs::read_dir(format!("{folder}/fd")).unwrap().count())
}

#[test]
fn every_request_gets_its_own_answer_once_and_nothing_is_damaged() {
    // The calls that each agent makes during the kills, and in each of the two calm spells after them.
    let (stormy, calm, kills) =
        if std::env::var_os("PILLION_TEST_ALL").is_some() { (200, 100, 12) } else { (40, 20, 3) };
    let project = Project::new();
    let source = |file: usize, value: &dyn Fn(usize) -> usize| {
        let definitions =
            (file..AGENTS).step_by(FILES).map(|number| format!("\n;; Kept.\n(def v{number} {})\n", value(number)));
        format!("(ns f{file})\n{}", String::from_iter(definitions))
    };
    (0..FILES).for_each(|file| _ = project.write(format!("src/f{file}.clj"), source(file, &|_| 0)));
    let (mut nrepl, mut server) = (project.nrepl(), project.serve(&["--mode", "dev"]));
    let agent = |number| Agent {
        number,
        client: project.relay(),
        random: seeded(number),
        calls: 0,
        evaluated: vec![],
        written: vec![0],
    };
    let mut agents = Vec::from_iter((0..AGENTS).map(agent));

    let failed = spell(&mut agents, stormy, |made| {
        let mut random = seeded(AGENTS);
        for kill in 0..kills {
            let moment = kill * AGENTS * stormy / kills + random.next_u32() as usize % 600;
            wait_until("the next kill is due", || made() > moment);
            if kill % 4 == 1 {
                nrepl.process.kill();
                nrepl = project.nrepl();
            } else {
                server.kill();
                server = project.serve(&["--mode", "dev"]);
            }
        }
    });
    assert!((1..AGENTS * stormy * 3 / 4).contains(&failed), "{failed} calls failed");
    for agent in &mut agents {
        wait_until("it is back", || !agent.client.call("eval", json!({"code": "1"})).is_error);
    }

    let mut calm_spell = || {
        assert_eq!(spell(&mut agents, calm, |_| ()), 0);
        [footprint(&server), footprint(&agents[0].client.process)]
    };
    for ((memory, descriptors), (memory_later, descriptors_later)) in calm_spell().into_iter().zip(calm_spell()) {
        assert!(memory_later < memory + memory / 4 + 2048, "memory grew from {memory} to {memory_later} KB");
        assert!(
            descriptors_later <= descriptors + AGENTS / 2,
            "descriptors grew from {descriptors} to {descriptors_later}"
        );
    }

    let marks = project.read("marks");
    let ran: HashSet<&str> = marks.lines().collect();
    assert_eq!(ran.len(), marks.lines().count(), "an evaluation ran twice");
    for agent in &mut agents {
        assert!(agent.evaluated.iter().all(|mark| ran.contains(mark.as_str())));
        agent.client.request("ping", json!({}));
        assert_eq!(agent.client.inbox.iter().find(|message| message.get("method").is_none()), None, "a second answer");
    }
    for file in 0..FILES {
        let text = project.read(format!("src/f{file}.clj"));
        let saved = |number: usize| {
            agents[number].written.iter().copied().find(|value| text.contains(&format!("(def v{number} {value})")))
        };
        assert_eq!(text, source(file, &|number| saved(number).expect("an edit was lost")));
    }
}
